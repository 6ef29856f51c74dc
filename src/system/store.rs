//! mlfind's folders in the user's home: the store of fetched SDKs, and those of views.

use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::env::Env;
use crate::spec::Error;

/// In a set's folder, where its wheels are unpacked together, and where an archive is.
pub(crate) const WHEELS: &str = "site-packages";
pub(crate) const ARCHIVE: &str = "archive";

/// How long what is in a folder is to last.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lasting {
    /// It is made again if it is gone.
    Cache,
    /// Programs and shells point into it.
    Data,
}

impl Lasting {
    pub(crate) fn variable(self) -> &'static str {
        match self {
            Lasting::Cache => "XDG_CACHE_HOME",
            Lasting::Data => "XDG_DATA_HOME",
        }
    }

    /// mlfind's folder of this kind. It need not exist.
    pub(crate) fn dir(self, env: &Env, disk: &Disk) -> Result<PathBuf, Error> {
        let variable = self.variable();
        let (home, usual) = match self {
            _ if cfg!(windows) => ("LOCALAPPDATA", ""),
            Lasting::Cache => ("HOME", ".cache"),
            Lasting::Data if cfg!(target_os = "macos") => ("HOME", "Library/Application Support"),
            Lasting::Data => ("HOME", ".local/share"),
        };
        let absolute = |name| {
            env.get(name)
                .map(PathBuf::from)
                .filter(|dir| dir.is_absolute())
        };
        let base = absolute(variable).or_else(|| Some(absolute(home)?.join(usual)));
        let base = base.ok_or_else(|| {
            Error::invalid(format!(
                "mlfind has no folder to keep files in: set {home} or {variable}"
            ))
        })?;
        let dir = base.join("mlfind");
        match disk.untrusted_owner(&base, &dir) {
            Some(owner) => Err(Error::incompatible(owner.to_string())
                .with_fixes(vec![format!("set {variable} to a folder of your own")])),
            None => Ok(dir),
        }
    }
}

/// The store has a folder for each set that has been fetched. One that is there is whole.
pub(crate) fn dir(env: &Env, disk: &Disk) -> Result<PathBuf, Error> {
    Ok(Lasting::Data.dir(env, disk)?.join("sdks"))
}

/// Where the SDKs of the set in `dir` may be. An archive usually has one folder at its top.
pub(crate) fn places(disk: &Disk, dir: &Path) -> Vec<PathBuf> {
    disk.globs(dir, &[WHEELS, ARCHIVE, "archive/*"])
}
