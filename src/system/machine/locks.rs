//! Which `mlfind.lock` counts for a build.

use std::path::{Path, PathBuf};

use super::Machine;
use crate::formats::project::lock::{self, Lock};
use crate::spec::Error;
use crate::system::disk;

#[derive(Default)]
pub(crate) struct Locks {
    /// The one beside the package that Cargo was told to build, or beside its workspace.
    pub(crate) project: Option<Lock>,
    /// The one that a dependency, or a package that is being installed, has come with.
    pub(crate) packaged: Option<Lock>,
}

impl Machine {
    /// The error is for a project's lock that can't be read.
    pub(crate) fn locks(&self) -> Result<&Locks, Error> {
        self.locks
            .get_or_init(|| self.read_locks())
            .as_ref()
            .map_err(Error::clone)
    }

    fn read_locks(&self) -> Result<Locks, Error> {
        let Some(package) = self.package_dir() else {
            return Ok(Locks::default());
        };
        let root_of = |package: &Path| {
            disk::real(&self.workspace_of(package).unwrap_or(package.to_owned())).ok()
        };
        let built = self.package_being_built();
        let is_projects = !self.is_downloaded(&package)
            && built
                .as_ref()
                .is_none_or(|built| root_of(built) == root_of(&package));
        let (of_own, of_built) = (
            self.lock_around(&package),
            built.and_then(|built| self.lock_around(&built)),
        );
        let (project, packaged) = if is_projects {
            (of_own.or(of_built), None)
        } else {
            (of_built, of_own)
        };
        Ok(Locks {
            project: project
                .map(|path| Lock::read(&path))
                .transpose()
                .map_err(Error::invalid)?,
            packaged: packaged
                .and_then(|path| Lock::read(&path).map_err(|why| self.note(why)).ok()),
        })
    }

    /// The lock in `start`, or beside the package or the workspace that it is in.
    pub(crate) fn lock_around(&self, start: &Path) -> Option<PathBuf> {
        let mut dirs = self.dirs_around(start).into_iter();
        dirs.find(|dir| self.disk.has_trusted(dir, lock::NAME))
            .map(|dir| dir.join(lock::NAME))
    }
}
