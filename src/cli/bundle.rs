//! `--bundle`: the files that a program needs, in one folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use super::console::Console;

/// How the name of the folder starts in which files are written before they get their names.
const STAGING: &str = ".mlfind-partial-";

/// Copies each file into `dir`, under the name that it comes with. No file there is replaced.
pub(super) fn copy(
    wanted: Vec<(&str, &Path)>,
    dir: &Path,
    console: &Console,
) -> Result<(), String> {
    let failed =
        |path: &Path, error: io::Error| format!("can't bundle {}: {error}", path.display());
    // Nothing is copied until all is known to have a place.
    let mut files = BTreeMap::new();
    for (name, source) in wanted {
        let place = dir.join(name);
        let mut rival = files.insert(name, source);
        if rival.is_none() && place.symlink_metadata().is_ok() {
            rival = Some(&place);
        }
        if let Some(rival) = rival.filter(|rival| *rival != source) {
            if !same_contents(rival, source).map_err(|error| failed(rival, error))? {
                return Err(format!(
                    "{} differs from {}; nothing was copied",
                    rival.display(),
                    source.display()
                ));
            }
        }
    }
    fs::create_dir_all(dir).map_err(|error| failed(dir, error))?;

    remove_leftovers(dir);
    let staging =
        tempfile::TempDir::with_prefix_in(STAGING, dir).map_err(|error| failed(dir, error))?;
    let mut first_names = BTreeMap::new();
    for (name, source) in files {
        let first_name = *first_names.entry(source).or_insert(name);
        let place = dir.join(name);
        let partial = staging.path().join(name);
        if !place.exists() {
            // The loader would take two copies for two libraries.
            let made = if first_name == name {
                copy_file(source, &partial)
            } else {
                link(first_name, &partial)
            };
            made.and_then(|()| fs::rename(&partial, &place))
                .map_err(|error| failed(source, error))?;
        }
        console.progress(&format!("bundled {}\n", place.display()));
    }
    Ok(())
}

/// Removes the staging folders of runs that were killed.
fn remove_leftovers(dir: &Path) {
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(STAGING) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// Copies a file without its setuid and setgid bits, which would now give our own rights away.
fn copy_file(source: &Path, copy: &Path) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
        options.mode(source.metadata()?.mode() & 0o777);
    }
    let mut copy = options.write(true).create_new(true).open(copy)?;
    io::copy(&mut File::open(source)?, &mut copy).map(drop)
}

/// Gives the file called `name` in the same folder a second name.
fn link(name: &str, second: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(name, second);
    #[cfg(not(unix))]
    fs::hard_link(second.with_file_name(name), second)
}

fn same_contents(a: &Path, b: &Path) -> io::Result<bool> {
    if !a.is_file() || a.metadata()?.len() != b.metadata()?.len() {
        return Ok(false);
    }
    let mut a = BufReader::new(File::open(a)?);
    let mut b = BufReader::new(File::open(b)?);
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
