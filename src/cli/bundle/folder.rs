//! The folder of a bundle. Files are written to a hidden folder in it, and get their places only
//! once the whole has been judged. So a failure or a kill leaves the earlier bundle as it was.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::bill::Entry;
use super::copy::sha256;
use crate::formats;
use crate::spec::{Target, quote, show};
use crate::system::{DirListing, FolderLock, disk, is_there, parent};

/// How the name of the hidden folder starts.
const STAGING: &str = ".mlfind-partial-";

pub(super) struct Folder {
    dir: PathBuf,
    /// `None` only while this is dropped.
    staging: Option<TempDir>,
    is_new: bool,
    _lock: FolderLock,
}

pub(super) fn failed(path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("can't bundle {}: {error}", show(path))
}

impl Folder {
    /// Waits for any other run into `dir`, and removes what runs that were killed have left.
    pub(super) fn open(dir: &Path) -> Result<Folder, String> {
        let is_new = !dir.exists();
        let lock = FolderLock::wait(dir).map_err(failed(dir))?;
        let dir = disk::real(dir).map_err(failed(dir))?;
        for entry in fs::read_dir(&dir).map_err(failed(&dir))?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(STAGING) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        let staging = TempDir::with_prefix_in(STAGING, &dir).map_err(failed(&dir))?;
        Ok(Folder {
            dir,
            staging: Some(staging),
            is_new,
            _lock: lock,
        })
    }

    pub(super) fn dir(&self) -> &Path {
        &self.dir
    }

    /// Where files are written.
    pub(super) fn staging(&self) -> &Path {
        self.staging.as_ref().map_or(&self.dir, TempDir::path)
    }

    /// The path to write the file `name` to, whose folder is made.
    pub(super) fn staged(&self, name: &Path) -> Result<PathBuf, String> {
        let path = self.staging().join(name);
        fs::create_dir_all(parent(&path)).map_err(failed(&self.dir))?;
        Ok(path)
    }

    fn link_above(&self, name: &Path) -> Option<PathBuf> {
        name.ancestors()
            .skip(1)
            .map(|parent| self.dir.join(parent))
            .find(|parent| parent.is_symlink())
    }

    /// Whether the file of `entry` is in the folder as mlfind wrote it.
    pub(super) fn has_unchanged(&self, entry: &Entry) -> bool {
        let path = self.dir.join(&entry.path);
        let is_plain = self.link_above(&entry.path).is_none()
            && path.symlink_metadata().is_ok_and(|file| file.is_file());
        is_plain && sha256(&path).is_ok_and(|hash| hash == entry.sha256)
    }

    /// The links beside the file `name` that give it other names.
    pub(super) fn aliases_of(&self, name: &Path) -> Vec<PathBuf> {
        let mut names = self.names_in(parent(name));
        names.retain(|alias| {
            fs::read_link(self.dir.join(alias))
                .is_ok_and(|target| alias.with_file_name(target) == name)
        });
        names
    }

    fn names_in(&self, dir: &Path) -> Vec<PathBuf> {
        let entries = DirListing::read(&self.dir.join(dir)).entries;
        entries.iter().map(|entry| dir.join(&entry.name)).collect()
    }

    /// Whether the staged file `name` must be moved to its place. It is an error if another file is
    /// there, unless that `is_ours`.
    pub(super) fn must_move(
        &self,
        name: &Path,
        is_ours: &dyn Fn() -> bool,
    ) -> Result<bool, String> {
        let place = self.dir.join(name);
        if let Some(link) = self.link_above(name) {
            return Err(format!("{} is a link; nothing was copied", show(&link)));
        } else if !is_there(&place) {
            return Ok(true);
        } else if same_contents(&place, &self.staging().join(name)).map_err(failed(&place))? {
            // A link may lead out of the folder, or to a file that is about to go.
            return Ok(place.is_symlink());
        } else if is_ours() {
            return Ok(true);
        }
        Err(format!(
            "{0} differs from the file that is to go there, and is not as mlfind left it; nothing was copied\n  fix: mv {1} {1}.mine\n   or: bundle into another folder",
            show(&place),
            quote(&show(&place))
        ))
    }

    /// Gives the hidden folder each binary in `dir` that will stay, so that it can be judged for the
    /// folder that it is to become.
    pub(super) fn mirror(
        &self,
        dir: &Path,
        going: &[PathBuf],
        target: &Target,
    ) -> Result<(), String> {
        for name in &self.names_in(dir) {
            if going.contains(name) {
                continue;
            }
            let (place, staged) = (self.dir.join(name), self.staged(name)?);
            if !is_there(&staged) && formats::program(&place, target).is_ok() {
                let real = disk::real(&place).map_err(failed(&place))?;
                fs::hard_link(&real, &staged)
                    .or_else(|_| fs::copy(&real, &staged).map(drop))
                    .map_err(failed(&place))?;
            }
        }
        Ok(())
    }

    /// Moves these staged files to their places, in this order, and then removes those that are `going`.
    pub(super) fn publish(self, moves: &[PathBuf], going: &[PathBuf]) -> Result<(), String> {
        for place in moves.iter().map(|name| self.dir.join(name)) {
            fs::create_dir_all(parent(&place)).map_err(failed(&place))?;
        }
        for name in moves {
            fs::rename(self.staging().join(name), self.dir.join(name)).map_err(failed(name))?;
        }
        for name in going {
            fs::remove_file(self.dir.join(name)).map_err(failed(name))?;
            // This stops at the first folder that is not empty.
            let _ = name
                .ancestors()
                .skip(1)
                .try_for_each(|dir| fs::remove_dir(self.dir.join(dir)));
        }
        Ok(())
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        drop(self.staging.take());
        if self.is_new {
            // This fails unless the folder is empty.
            let _ = fs::remove_dir(&self.dir);
        }
    }
}

pub(super) fn same_contents(a: &Path, b: &Path) -> io::Result<bool> {
    if !a.is_file() || a.metadata()?.len() != b.metadata()?.len() {
        return Ok(false);
    }
    let mut a = BufReader::with_capacity(1 << 18, File::open(a)?);
    let mut b = BufReader::with_capacity(1 << 18, File::open(b)?);
    loop {
        let left = a.fill_buf()?;
        let right = b.fill_buf()?;
        let size = left.len().min(right.len());
        if size == 0 || left[..size] != right[..size] {
            return Ok(size == 0);
        }
        a.consume(size);
        b.consume(size);
    }
}
