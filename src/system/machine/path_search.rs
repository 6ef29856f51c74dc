//! Programs on `PATH`, through the `which` crate. Its own view of the system would cost every user
//! the compiling of `libc`, and would read the variables of the process, so it is given this one.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::system::env::{Env, folders};

impl Env {
    /// Each program of this name on `PATH`.
    pub(crate) fn which_all(&self, name: &str) -> Vec<PathBuf> {
        let search = which::WhichConfig::new_with_sys(SearchPathSys(self))
            .system_cwd(false)
            .binary_name(name.into());
        let mut programs = search.all_results().map_or(Vec::new(), Vec::from_iter);
        programs.retain(|program| program.is_absolute());
        programs
    }

    pub(crate) fn which(&self, name: &str) -> Option<PathBuf> {
        self.which_all(name).into_iter().next()
    }
}

struct SearchPathSys<'a>(&'a Env);

impl which::sys::Sys for SearchPathSys<'_> {
    type ReadDirEntry = fs::DirEntry;
    type Metadata = fs::Metadata;

    fn is_windows(&self) -> bool {
        cfg!(windows)
    }

    fn current_dir(&self) -> io::Result<PathBuf> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn home_dir(&self) -> Option<PathBuf> {
        None
    }

    fn env_split_paths(&self, paths: &OsStr) -> Vec<PathBuf> {
        folders(Some(paths.to_owned()))
    }

    fn env_path(&self) -> Option<OsString> {
        self.0.peek("PATH")
    }

    fn env_path_ext(&self) -> Option<OsString> {
        self.0
            .peek("PATHEXT")
            .or_else(|| Some(".EXE;.BAT;.CMD".into()))
    }

    fn metadata(&self, path: &Path) -> io::Result<fs::Metadata> {
        fs::metadata(path)
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<fs::Metadata> {
        fs::symlink_metadata(path)
    }

    fn read_dir(
        &self,
        path: &Path,
    ) -> io::Result<Box<dyn Iterator<Item = io::Result<fs::DirEntry>>>> {
        Ok(Box::new(fs::read_dir(path)?))
    }

    fn is_valid_executable(&self, path: &Path) -> io::Result<bool> {
        #[cfg(unix)]
        return Ok(std::os::unix::fs::MetadataExt::mode(&fs::metadata(path)?) & 0o111 != 0);
        #[cfg(not(unix))]
        Ok(path.extension().is_some())
    }
}
