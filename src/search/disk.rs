//! The file system, with each folder listed and each binary read at most once.

use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::{fs, io};

use glob::{MatchOptions, Pattern};

use super::Search;
use crate::inspect::{self, Binary, Fault};

const MOST_LINKS: usize = 40;

#[derive(Default)]
pub(super) struct Disk {
    listings: RefCell<HashMap<OsString, Rc<Listing>>>,
    real_dirs: RefCell<HashMap<OsString, PathBuf>>,
    files: RefCell<HashMap<OsString, Result<File, Fault>>>,
}

pub(crate) struct Listing {
    /// Each name in lower case, and as it is.
    pub(crate) names: Vec<(String, OsString)>,
    pub(crate) error: Option<io::Error>,
}

/// A library that could be read.
#[derive(Clone)]
pub(crate) struct File {
    /// With no links left in it.
    pub(crate) path: PathBuf,
    pub(crate) found: PathBuf,
    pub(crate) binary: Arc<Binary>,
}

impl File {
    pub(crate) fn dir(&self) -> &Path {
        parent(&self.path)
    }

    pub(crate) fn file_name(&self) -> String {
        file_name(&self.path)
    }

    /// Some packages hold a library's several names as copies instead of links.
    pub(crate) fn is(&self, other: &File) -> bool {
        let (a, b) = (&self.binary, &other.binary);
        self.path.as_os_str() == other.path.as_os_str()
            || a.size == b.size
                && a.name.is_some()
                && a.name == b.name
                && a.defines == b.defines
                && self.dir() == other.dir()
                && extends(&self.file_name(), &other.file_name())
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

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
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
        path = path.parent().filter(|_| fits(part, &file_name(path)))?;
    }
    Some(path)
}

impl Search {
    pub(crate) fn list(&self, dir: &Path) -> Rc<Listing> {
        if let Some(listing) = self.disk.listings.borrow().get(dir.as_os_str()) {
            return listing.clone();
        }
        let mut listing = Listing {
            names: Vec::new(),
            error: None,
        };
        match fs::read_dir(dir) {
            Ok(entries) => {
                for name in entries.flatten().map(|entry| entry.file_name()) {
                    listing
                        .names
                        .push((name.to_string_lossy().to_lowercase(), name));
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

    /// What exists below `base` and fits `pattern`, in the order of their names. `base` is never
    /// part of a pattern, so it may hold any character.
    pub(crate) fn glob(&self, base: &Path, pattern: &str) -> Vec<PathBuf> {
        let Some(wild) = pattern.find('*').into_iter().chain(pattern.find('[')).min() else {
            let path = below(base, pattern);
            return if path.exists() {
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
        let (listing, mut compiled, mut names) = (self.list(&dir), None, Vec::new());
        for (lower, name) in &listing.names {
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
        for name in names {
            match rest {
                "" => found.push(dir.join(name)),
                _ => found.extend(self.glob(&dir.join(name), rest)),
            }
        }
        found
    }

    pub(crate) fn open(&self, found: &Path) -> Result<File, Fault> {
        if let Some(file) = self.disk.files.borrow().get(found.as_os_str()) {
            return file.clone();
        }
        let file = self.follow(found).and_then(|path| {
            let binary = match path.as_os_str() == found.as_os_str() {
                true => Arc::new(inspect::binary(&path, &self.target)?),
                false => self.open(&path)?.binary,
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
        let path = match self.target.os {
            "windows" => dir.join(
                &self
                    .list(dir)
                    .names
                    .iter()
                    .find(|(lower, _)| lower.eq_ignore_ascii_case(name))?
                    .1,
            ),
            _ => dir.join(name),
        };
        self.open(&path)
            .ok()
            .filter(|file| file.binary.machine == self.target.machine)
    }

    /// In a sysroot, a link to an absolute path means a path in the sysroot.
    fn follow(&self, found: &Path) -> Result<PathBuf, Fault> {
        let mut path = found.to_owned();
        for hop in 0..MOST_LINKS {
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
                        Fault::DanglingLink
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
        Err(Fault::LinkLoop)
    }

    /// As [`real`], for what is no link itself. Resolving a folder takes a system call for each name in it.
    fn in_real_dir(&self, path: &Path) -> io::Result<PathBuf> {
        let (Some(dir), Some(name)) = (path.parent(), path.file_name()) else {
            return real(path);
        };
        let mut dirs = self.disk.real_dirs.borrow_mut();
        Ok(match dirs.entry(dir.into()) {
            Entry::Occupied(known) => known.get().join(name),
            Entry::Vacant(new) => new.insert(real(dir)?).join(name),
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

pub(crate) fn rooted(root: &Path, absolute: &Path) -> PathBuf {
    root.join(absolute.strip_prefix("/").unwrap_or(absolute))
}
