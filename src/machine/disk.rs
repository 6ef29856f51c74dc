//! The file system, with each folder listed and each binary read at most once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::{fs, io};

use glob::{MatchOptions, Pattern};

use super::{Machine, trust};
use crate::inspect::{self, Binary, FileError};
use crate::text::{base_name, file_name};

/// How many symbolic links may lead to a file, as in Linux.
const MAX_LINKS: usize = 40;

/// Up to this length, a path is resolved a name at a time. A hostile one would overflow the stack.
const LONGEST_SHORTCUT: usize = 512;

/// What has been read so far, by path. The keys are not `Path`s, which are slow to hash.
#[derive(Default)]
pub(super) struct Disk {
    listings: RefCell<HashMap<OsString, Rc<DirListing>>>,
    real_dirs: RefCell<HashMap<OsString, Option<PathBuf>>>,
    files: RefCell<HashMap<OsString, Result<File, FileError>>>,
    public_dirs: RefCell<HashMap<OsString, bool>>,
}

/// What a folder holds, or why it can't be read.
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

/// A library that could be read.
#[derive(Clone)]
pub(crate) struct File {
    /// Its path with no links left in it.
    pub(crate) path: PathBuf,
    /// The path that it was found by.
    pub(crate) found: PathBuf,
    pub(crate) binary: Arc<Binary>,
}

impl File {
    /// The name that it gives itself: its SONAME, or else the file's name.
    pub(crate) fn own_name(&self) -> String {
        match &self.binary.name {
            Some(name) => base_name(name).to_owned(),
            None => self.file_name(),
        }
    }

    /// The folder of the real file.
    pub(crate) fn dir(&self) -> &Path {
        parent(&self.path)
    }

    pub(crate) fn file_name(&self) -> String {
        file_name(&self.path)
    }

    /// Whether both are one library. Some packages hold a library's several names as copies instead
    /// of links.
    pub(crate) fn is(&self, other: &File) -> bool {
        if self.path.as_os_str() == other.path.as_os_str() {
            return true;
        }
        self.binary.name.is_some()
            && self.binary.name == other.binary.name
            && self.dir() == other.dir()
            && extends(&self.file_name(), &other.file_name())
            && self.has_contents_of(other)
    }

    pub(crate) fn has_contents_of(&self, other: &File) -> bool {
        self.binary.size == other.binary.size
            && inspect::sample(&self.path) == inspect::sample(&other.path)
    }
}

/// Whether one name is the other with more numbers: `libx.so.1` and `libx.so.1.2`.
fn extends(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| format!("{}.", name.trim_end_matches(".dylib")));
    a.starts_with(&b) || b.starts_with(&a)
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

/// `path` without links, in a spelling that compilers take.
pub(crate) fn real(path: &Path) -> io::Result<PathBuf> {
    let path = fs::canonicalize(path)?;
    let plain = path
        .to_str()
        .and_then(|text| text.strip_prefix(r"\\?\"))
        .filter(|text| !text.starts_with("UNC"));
    Ok(plain.map_or_else(|| path.clone(), PathBuf::from))
}

/// Whether one name fits one part of a pattern.
pub(crate) fn fits(pattern: &str, name: &str) -> bool {
    let Some(wild) = pattern.find(['*', '[', '?']) else {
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

impl Machine {
    pub(crate) fn list(&self, dir: &Path) -> Rc<DirListing> {
        if let Some(listing) = self.disk.listings.borrow().get(dir.as_os_str()) {
            return listing.clone();
        }
        let mut listing = DirListing {
            entries: Vec::new(),
            error: None,
        };
        match fs::read_dir(dir) {
            Ok(entries) => {
                for name in entries.flatten().map(|entry| entry.file_name()) {
                    listing.entries.push(DirEntry {
                        lower: name.to_string_lossy().to_lowercase(),
                        name,
                    });
                }
            }
            Err(error) => listing.error = Some(error),
        }
        let listing = Rc::new(listing);
        self.disk
            .listings
            .borrow_mut()
            .insert(dir.into(), listing.clone());
        listing
    }

    /// Whether every user can add files to `dir`, as to `/tmp`.
    pub(crate) fn is_public(&self, dir: &Path) -> bool {
        let mut known = self.disk.public_dirs.borrow_mut();
        *known
            .entry(dir.into())
            .or_insert_with(|| trust::is_public(dir))
    }

    /// What exists below `base`, fits `pattern` and is [admitted](Machine::admits), in the order of
    /// their names. `base` is never part of a pattern, so it may hold any character.
    pub(crate) fn glob(&self, base: &Path, pattern: &str) -> Vec<PathBuf> {
        let Some(wild) = pattern.find('*').into_iter().chain(pattern.find('[')).min() else {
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
        names.sort();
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

    /// Reads the library at `found`, whatever it was built for.
    pub(crate) fn open(&self, found: &Path) -> Result<File, FileError> {
        if let Some(file) = self.disk.files.borrow().get(found.as_os_str()) {
            return file.clone();
        }
        let file = self.follow(found).and_then(|path| {
            let binary = if path.as_os_str() == found.as_os_str() {
                Arc::new(inspect::binary(&path, &self.target)?)
            } else {
                self.open(&path)?.binary
            };
            Ok(File {
                path,
                found: found.to_owned(),
                binary,
            })
        });
        self.disk
            .files
            .borrow_mut()
            .insert(found.into(), file.clone());
        file
    }

    /// The library called `name` in `dir`, if the target's loader would take it.
    pub(crate) fn library(&self, dir: &Path, name: &str) -> Option<File> {
        let mut path = dir.join(name);
        if self.conventions().ignores_case {
            let listing = self.list(dir);
            path = dir.join(
                &listing
                    .entries
                    .iter()
                    .find(|entry| entry.lower.eq_ignore_ascii_case(name))?
                    .name,
            );
        }
        self.open(&path)
            .ok()
            .filter(|file| self.loader.has_right_cpu(self, file))
    }

    /// The real file that `found` leads to. In a sysroot, a link to an absolute path means a path
    /// in the sysroot.
    fn follow(&self, found: &Path) -> Result<PathBuf, FileError> {
        let mut path = found.to_owned();
        for hop in 0..MAX_LINKS {
            match fs::read_link(&path) {
                Ok(to) => {
                    let root = self
                        .sysroot()
                        .filter(|root| to.is_absolute() && path.starts_with(root));
                    path = match root.filter(|root| !to.starts_with(root)) {
                        Some(root) => rooted(root, &to),
                        None => parent(&path).join(to),
                    };
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    return Err(if hop > 0 {
                        FileError::DanglingLink
                    } else {
                        error.into()
                    });
                }
                Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
                    return Ok(self.in_real_dir(&path)?);
                }
                Err(_) => return Ok(real(&path)?),
            }
        }
        Err(FileError::LinkLoop)
    }

    /// As [`real`], for what is no link itself.
    fn in_real_dir(&self, path: &Path) -> io::Result<PathBuf> {
        match (
            path.parent().and_then(|dir| self.real_dir(dir)),
            path.file_name(),
        ) {
            (Some(dir), Some(name)) => Ok(dir.join(name)),
            _ => real(path),
        }
    }

    /// As [`real`], but remembered: resolving a folder takes a system call for each name in it.
    pub(crate) fn real_dir(&self, dir: &Path) -> Option<PathBuf> {
        if let Some(known) = self.disk.real_dirs.borrow().get(dir.as_os_str()) {
            return known.clone();
        }
        // What is no link lies where its parent does, and most folders share their parents.
        let found = match (dir.parent(), dir.file_name()) {
            (Some(parent), Some(name))
                if cfg!(unix) && dir.is_absolute() && dir.as_os_str().len() < LONGEST_SHORTCUT =>
            {
                self.real_dir(parent).and_then(|parent| {
                    let path = parent.join(name);
                    match fs::read_link(&path) {
                        Err(error) if error.kind() == io::ErrorKind::InvalidInput => Some(path),
                        Err(_) => None,
                        Ok(_) => real(&path).ok(),
                    }
                })
            }
            _ => real(dir).ok(),
        };
        self.disk
            .real_dirs
            .borrow_mut()
            .insert(dir.into(), found.clone());
        found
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
