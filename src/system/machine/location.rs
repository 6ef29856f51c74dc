//! The path that a library is loaded by. A library takes its `$ORIGIN` from that path, and not from
//! where a link leads, so the choice decides which neighbours it finds.

use std::path::{Path, PathBuf};

use super::Machine;
use super::file::File;
use crate::spec::push_new;
use crate::system::disk::parent;

/// A folder without links in it, and a name in that folder.
#[derive(Clone, PartialEq)]
pub(crate) struct Location {
    pub(crate) dir: PathBuf,
    pub(crate) name: String,
}

impl Location {
    pub(crate) fn path(&self) -> PathBuf {
        self.dir.join(&self.name)
    }
}

impl Machine {
    /// The folder that `file` was found in, without links. The file itself may be a link out of it.
    pub(crate) fn found_dir(&self, file: &File) -> PathBuf {
        self.disk
            .real_dir(parent(&file.found))
            .unwrap_or_else(|| file.dir().to_owned())
    }

    /// Where `file` was found, when it was asked for as `name`.
    pub(crate) fn found_as(&self, file: &File, name: &str) -> Location {
        Location {
            dir: self.found_dir(file),
            name: name.to_owned(),
        }
    }

    /// The ways to load `file`, the best first: from where it was found before where its links
    /// lead, and by its SONAME before its real name. In a wheel, no file is called by the
    /// SONAME.
    pub(crate) fn locations(&self, file: &File) -> Vec<Location> {
        let mut locations = Vec::new();
        for dir in [self.found_dir(file), file.dir().to_owned()] {
            let mut names = [file.own_name(), file.file_name()].into_iter();
            if let Some(name) =
                names.find(|name| self.library(&dir, name).is_some_and(|named| named.is(file)))
            {
                push_new(&mut locations, Location { dir, name });
            }
        }
        locations
    }

    /// The best way to load `file`.
    pub(crate) fn location(&self, file: &File) -> Location {
        let best = self.locations(file).into_iter().next();
        best.unwrap_or_else(|| Location {
            dir: file.dir().to_owned(),
            name: file.file_name(),
        })
    }

    /// Whether the target's loader searches `dir`, which has no links in it, without being told to.
    pub(crate) fn is_default_dir(&self, dir: &Path) -> bool {
        match self.root() {
            Some(_) => self
                .default_dirs()
                .iter()
                .any(|default| default.as_os_str() == dir.as_os_str()),
            None => dir == self.on_target(&format!("usr/lib/{}", self.target.multiarch())),
        }
    }
}
