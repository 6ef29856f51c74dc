//! Libraries on the disk, each read at most once.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::Machine;
use crate::formats::{self, ArchiveSymbols, Binary, FileError};
use crate::spec::{
    FileName, Kind, Sdk, SdkLibraryName, base_name, file_name, is_driver_library, sort,
    starts_with_any,
};
use crate::system::disk::{DirEntry, parent, real, rooted};
use crate::system::reason::Reason;

/// How many symbolic links may lead to a file, as in Linux.
const MAX_LINKS: usize = 40;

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

    /// The symbols of a static library, if it is of ELF objects that can all be read.
    pub(crate) fn archive_symbols(&self) -> Option<&ArchiveSymbols> {
        let read = || formats::archive::symbols(&self.path).ok();
        self.binary.archive_symbols.get_or_init(read).as_ref()
    }

    /// Its dependencies that are an SDK's, and not a driver's.
    pub(crate) fn needed_of_sdks(&self) -> Vec<SdkLibraryName> {
        let mut names = Vec::new();
        for needed in &self.binary.needed {
            names.extend(SdkLibraryName::of(needed).filter(|name| !is_driver_library(&name.name)));
        }
        names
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
            && formats::sample(&self.path) == formats::sample(&other.path)
    }
}

/// Whether one name is the other with more numbers: `libx.so.1` and `libx.so.1.2`.
fn extends(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| format!("{}.", name.trim_end_matches(".dylib")));
    a.starts_with(&b) || b.starts_with(&a)
}

impl Machine {
    /// Reads the library at `found`, whatever it was built for.
    pub(crate) fn open(&self, found: &Path) -> Result<File, FileError> {
        self.files.get(found, &|| {
            let path = self.follow(found)?;
            let binary = if path.as_os_str() == found.as_os_str() {
                Arc::new(formats::binary(&path, &self.target)?)
            } else {
                self.open(&path)?.binary
            };
            Ok(File {
                path,
                found: found.to_owned(),
                binary,
            })
        })
    }

    /// The library called `name` in `dir`, if the target's loader would take it.
    pub(crate) fn library(&self, dir: &Path, name: &str) -> Option<File> {
        let mut path = dir.join(name);
        if self.conventions().ignores_case {
            let listing = self.disk.list(dir);
            path = dir.join(
                &listing
                    .entries
                    .iter()
                    .find(|entry| entry.lower.eq_ignore_ascii_case(name))?
                    .name,
            );
        }
        let file = self.open(&path).ok()?;
        let built_for = file.binary.architecture;
        let is_hybrid = || {
            self.loader.is_hybrid(built_for.cpu, &self.target) && self.is_default_dir(file.dir())
        };
        (built_for == self.target.architecture || is_hybrid()).then_some(file)
    }

    /// The same from the first of `dirs` that has it.
    pub(crate) fn library_in(&self, dirs: &[PathBuf], name: &str) -> Option<File> {
        dirs.iter().find_map(|dir| self.library(dir, name))
    }

    /// The files of the library `stem` in `dirs`. In each folder, those with the highest numbers come first.
    pub(crate) fn named(
        &self,
        sdk: &Sdk,
        dirs: &[PathBuf],
        stem: &str,
    ) -> Vec<(PathBuf, FileName)> {
        let mut found = Vec::new();
        for dir in dirs {
            found.extend(self.named_in(sdk, dir, stem));
        }
        found
    }

    /// The same for one folder.
    pub(crate) fn named_in(&self, sdk: &Sdk, dir: &Path, stem: &str) -> Vec<(PathBuf, FileName)> {
        let bare = stem.to_lowercase();
        let starts = [&*bare, &format!("lib{bare}")];
        let mut found = Vec::new();
        for DirEntry { name, lower } in &self.disk.list(dir).entries {
            if starts_with_any(lower, &starts) {
                let parsed = sdk.parse_name(lower, stem);
                found.extend(parsed.map(|parsed| (dir.join(name), parsed)));
            }
        }
        found.retain(|(path, _)| self.disk.admits(dir, path));
        sort(&mut found, &|a, b| {
            (&b.1.numbers, &b.0).cmp(&(&a.1.numbers, &a.0))
        });
        found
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
                    return Ok(self.disk.in_real_dir(&path)?);
                }
                Err(_) => return Ok(real(&path)?),
            }
        }
        Err(FileError::LinkLoop)
    }
}

/// Opens a library, and refuses it unless it is of this kind and for the target.
pub(crate) fn usable(machine: &Machine, path: &Path, kind: Kind) -> Result<File, Reason> {
    let file = machine
        .open(path)
        .map_err(|fault| Reason::Unreadable(path.to_owned(), fault))?;
    if let Some((found, wanted)) = file.binary.misfit(&machine.target) {
        return Err(Reason::WrongTarget {
            file: path.to_owned(),
            found,
            wanted,
        });
    }
    if (file.binary.kind == Kind::Shared) != (kind == Kind::Shared) {
        let wanted = if kind == Kind::Shared {
            "shared"
        } else {
            "static"
        };
        return Err(Reason::WrongKind {
            file: path.to_owned(),
            wanted,
        });
    }
    Ok(file)
}
