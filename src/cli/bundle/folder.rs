//! The folder of a bundle. Files are written to a hidden folder in it, and get their places only
//! once the whole has been judged. So a failure or a kill leaves nothing that looks finished.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::spec::text::show;

/// How the name of the hidden folder starts.
const STAGING: &str = ".mlfind-partial-";

pub(super) struct Folder {
    dir: PathBuf,
    /// `None` only while this is dropped.
    staging: Option<TempDir>,
    is_new: bool,
}

pub(super) fn failed(path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("can't bundle {}: {error}", show(path))
}

impl Folder {
    /// Also removes what runs that were killed have left.
    pub(super) fn open(dir: &Path) -> Result<Folder, String> {
        let is_new = !dir.exists();
        fs::create_dir_all(dir).map_err(failed(dir))?;
        let dir = crate::system::disk::real(dir).map_err(failed(dir))?;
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
        })
    }

    pub(super) fn dir(&self) -> &Path {
        &self.dir
    }

    /// Where files are written.
    pub(super) fn staging(&self) -> &Path {
        self.staging.as_ref().map_or(&self.dir, TempDir::path)
    }

    /// Moves the staged files to their places, in this order. No different file is replaced, except
    /// `replaceable`, which the command itself has written.
    pub(super) fn publish(
        self,
        names: &[PathBuf],
        replaceable: Option<&Path>,
    ) -> Result<(), String> {
        let mut moves = Vec::new();
        for name in names {
            let (staged, place) = (self.staging().join(name), self.dir.join(name));
            let mut parents = name.ancestors().skip(1).map(|parent| self.dir.join(parent));
            if let Some(link) = parents.find(|parent| parent.is_symlink()) {
                return Err(format!("{} is a link; nothing was copied", show(&link)));
            }
            let is_taken = Some(name.as_path()) != replaceable && place.symlink_metadata().is_ok();
            if is_taken && !same_contents(&place, &staged).map_err(failed(&place))? {
                return Err(format!(
                    "{} differs from the file that is to go there; nothing was copied\n  fix: bundle into an empty folder",
                    show(&place)
                ));
            }
            // A link that leads out of the folder would dangle on another machine.
            if !is_taken
                || !place
                    .canonicalize()
                    .is_ok_and(|real| real.starts_with(&self.dir))
            {
                moves.push((staged, place));
            }
        }
        for (staged, place) in moves {
            fs::create_dir_all(place.parent().unwrap_or(&self.dir))
                .and_then(|()| fs::rename(staged, &place))
                .map_err(failed(&place))?;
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
