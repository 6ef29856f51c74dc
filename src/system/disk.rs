//! The file system, with each folder listed at most once.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use glob::{MatchOptions, Pattern};

use super::trust::{self, Trust, UntrustedOwner};
use crate::formats::read_text;
use crate::spec::{Cache, file_name, push_new, sort};

/// Up to this length, a path is resolved a name at a time. A hostile one would overflow the stack.
const LONGEST_SHORTCUT: usize = 512;

/// What has been read so far.
#[derive(Default)]
pub(crate) struct Disk {
    trust: Trust,
    listings: Cache<Rc<DirListing>>,
    real_dirs: Cache<Option<PathBuf>>,
    public_dirs: Cache<bool>,
    trusted_files: Cache<bool>,
    passed_over: RefCell<Vec<UntrustedOwner>>,
}

/// What a folder holds, or why it can't be read.
#[derive(Default)]
pub(crate) struct DirListing {
    pub(crate) entries: Vec<DirEntry>,
    pub(crate) error: Option<io::Error>,
}

/// One name in a folder.
pub(crate) struct DirEntry {
    pub(crate) name: OsString,
    /// The name in lower case, for matching.
    pub(crate) lower: String,
}

impl DirListing {
    pub(crate) fn read(dir: &Path) -> DirListing {
        let mut listing = DirListing::default();
        match fs::read_dir(dir) {
            Ok(mut entries) => {
                while let Some(Ok(entry)) = entries.next() {
                    let name = entry.file_name();
                    let lower = name.to_string_lossy().to_lowercase();
                    listing.entries.push(DirEntry { name, lower });
                }
            }
            Err(error) => listing.error = Some(error),
        }
        listing
    }
}

pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The `site-packages` folder that `path` is in. Debian calls it `dist-packages`.
pub(crate) fn site_packages(path: &Path) -> Option<&Path> {
    let is_site = |dir: &&Path| {
        dir.file_name()
            .is_some_and(|name| name == "site-packages" || name == "dist-packages")
    };
    path.ancestors().take(6).find(is_site)
}

/// Whether anything has this name, even a link that leads nowhere.
pub(crate) fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The paths in `dir`, as it is now.
pub(crate) fn entries(dir: &Path) -> Vec<PathBuf> {
    let entries = DirListing::read(dir).entries;
    entries.iter().map(|entry| dir.join(&entry.name)).collect()
}

/// `path` without links, in a spelling that compilers take.
pub(crate) fn real(path: &Path) -> io::Result<PathBuf> {
    let path = fs::canonicalize(path)?;
    let plain = path
        .to_str()
        .and_then(|text| text.strip_prefix(r"\\?\"))
        .filter(|text| !text.starts_with("UNC"));
    Ok(plain.map_or_else(|| path.clone(), PathBuf::from))
}

/// Where the first wildcard of `pattern` is. Unoptimized, `str::find` takes ten times as long.
fn first_wildcard(pattern: &str) -> Option<usize> {
    let mut rest = pattern.as_bytes();
    while let [byte, after @ ..] = rest {
        if matches!(byte, b'*' | b'[' | b'?') {
            return Some(pattern.len() - rest.len());
        }
        rest = after;
    }
    None
}

/// Whether one name fits one part of a pattern.
pub(crate) fn fits(pattern: &str, name: &str) -> bool {
    let Some(wild) = first_wildcard(pattern) else {
        return pattern.eq_ignore_ascii_case(name);
    };
    name.get(..wild)
        .is_some_and(|start| start.eq_ignore_ascii_case(&pattern[..wild]))
        && Pattern::new(pattern)
            .is_ok_and(|pattern| pattern.matches_with(name, MatchOptions::default()))
}

/// What is left of `path` when its end fits `pattern`.
pub(crate) fn strip<'a>(mut path: &'a Path, pattern: &str) -> Option<&'a Path> {
    for part in pattern.rsplit('/').filter(|part| !part.is_empty()) {
        if !fits(part, &file_name(path)) {
            return None;
        }
        path = path.parent()?;
    }
    Some(path)
}

impl Disk {
    pub(crate) fn new(trust: Trust) -> Disk {
        Disk {
            trust,
            ..Disk::default()
        }
    }

    /// As [`Trust::untrusted_owner`].
    pub(crate) fn untrusted_owner(&self, dir: &Path, path: &Path) -> Option<UntrustedOwner> {
        self.trust.untrusted_owner(dir, path)
    }

    /// Whether `path`, which mlfind has guessed at below the folder `dir`, counts. If it doesn't,
    /// the user will be told.
    pub(crate) fn trusts(&self, dir: &Path, path: &Path) -> bool {
        let Some(stranger) = self.untrusted_owner(dir, path) else {
            return true;
        };
        push_new(&mut self.passed_over.borrow_mut(), stranger);
        false
    }

    /// Whether `path`, which mlfind has come upon from the folder `base`, counts: no name that leads
    /// there from `base` is another user's in a folder that anyone can write to.
    pub(crate) fn admits(&self, base: &Path, path: &Path) -> bool {
        let mut new_names = path
            .ancestors()
            .take_while(|entry| !base.starts_with(entry));
        new_names.all(|entry| !self.is_public(parent(entry)) || self.trusts(parent(entry), entry))
    }

    /// The text of the file `relative` below `dir`, if it is there and counts.
    pub(crate) fn read_below(&self, dir: &Path, relative: &str) -> Option<String> {
        let path = below(dir, relative);
        let text = read_text(&path)?;
        self.admits(dir, &path).then_some(text)
    }

    /// Whether `dir` has a file or folder of this name that counts.
    pub(crate) fn has_trusted(&self, dir: &Path, name: &str) -> bool {
        let path = dir.join(name);
        self.trusted_files
            .get(&path, &|| path.exists() && self.trusts(dir, &path))
    }

    pub(crate) fn passed_over(&self) -> Vec<UntrustedOwner> {
        self.passed_over.borrow().clone()
    }

    pub(crate) fn list(&self, dir: &Path) -> Rc<DirListing> {
        self.listings.get(dir, &|| Rc::new(DirListing::read(dir)))
    }

    /// Whether every user can add files to `dir`, as to `/tmp`.
    pub(crate) fn is_public(&self, dir: &Path) -> bool {
        self.public_dirs.get(dir, &|| trust::is_public(dir))
    }

    /// What exists below `base`, fits `pattern` and is [admitted](Disk::admits), in the order of
    /// their names. `base` is never part of a pattern, so it may hold any character.
    pub(crate) fn glob(&self, base: &Path, pattern: &str) -> Vec<PathBuf> {
        let Some(wild) = first_wildcard(pattern) else {
            let path = below(base, pattern);
            return if path.exists() && self.admits(base, &path) {
                vec![path]
            } else {
                Vec::new()
            };
        };
        let start = pattern[..wild].rfind('/').map_or(0, |slash| slash + 1);
        let (part, rest) = pattern[start..]
            .split_once('/')
            .unwrap_or((&pattern[start..], ""));
        let dir = below(base, &pattern[..start]);
        let literal = pattern[start..wild].to_lowercase();
        let listing = self.list(&dir);
        let mut compiled = None;
        let mut names = Vec::new();
        for DirEntry { lower, name } in &listing.entries {
            if lower.starts_with(&literal) {
                let compiled = compiled
                    .get_or_insert_with(|| Pattern::new(&part.to_lowercase()).unwrap_or_default());
                if compiled.matches(lower) {
                    names.push(name.clone());
                }
            }
        }
        sort(&mut names, &Ord::cmp);
        let mut found = Vec::new();
        for path in names.into_iter().map(|name| dir.join(name)) {
            match rest {
                _ if !self.admits(base, &path) => {}
                "" => found.push(path),
                _ => found.extend(self.glob(&path, rest)),
            }
        }
        found
    }

    /// The same for each of `patterns` in turn.
    pub(crate) fn globs(&self, base: &Path, patterns: &[&str]) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for pattern in patterns {
            found.extend(self.glob(base, pattern));
        }
        found
    }

    /// As [`real`], for what is no link itself.
    pub(crate) fn in_real_dir(&self, path: &Path) -> io::Result<PathBuf> {
        let dir = path.parent().and_then(|dir| self.real_dir(dir));
        match (dir, path.file_name()) {
            (Some(dir), Some(name)) => Ok(dir.join(name)),
            _ => real(path),
        }
    }

    /// As [`real`], but remembered: resolving a folder takes a system call for each name in it.
    pub(crate) fn real_dir(&self, dir: &Path) -> Option<PathBuf> {
        self.real_dirs.get(dir, &|| {
            let is_plain =
                cfg!(unix) && dir.is_absolute() && dir.as_os_str().len() < LONGEST_SHORTCUT;
            let (Some(above), Some(name), true) = (dir.parent(), dir.file_name(), is_plain) else {
                return real(dir).ok();
            };
            // What is no link lies where its parent does, and most folders share their parents.
            let path = self.real_dir(above)?.join(name);
            match fs::read_link(&path) {
                Err(error) if error.kind() == io::ErrorKind::InvalidInput => Some(path),
                Err(_) => None,
                Ok(_) => real(&path).ok(),
            }
        })
    }
}

/// `base` followed by the names in `relative`, where `..` takes one off.
pub(crate) fn below(base: &Path, relative: &str) -> PathBuf {
    let mut path = base.to_owned();
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(path.pop()),
            _ => path.push(part),
        }
    }
    path
}

/// Where an absolute path of the target lies in the sysroot `root`.
pub(crate) fn rooted(root: &Path, absolute: &Path) -> PathBuf {
    root.join(absolute.strip_prefix("/").unwrap_or(absolute))
}
