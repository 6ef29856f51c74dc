//! Writing a plan's files. One that replaces another goes to a temporary name first, so that a linker or
//! a program that is running never sees half a file.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::formats::Edit;
use crate::spec::{Error, ErrorKind, file_name, show};
use crate::system::disk;

/// What a staged file is.
#[derive(Clone)]
pub(crate) enum Content {
    /// A link to a file, or to another name in the same folder.
    LinkTo(PathBuf),
    Bytes(Vec<u8>),
    /// A copy of a file, with some bytes changed.
    Edited(PathBuf, Vec<Edit>),
}

/// For the names of staged files.
pub(super) fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    hasher.finish()
}

/// Turns the error of a write to `path` into ours.
pub(crate) fn failed(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| {
        Error::new(
            ErrorKind::Io,
            format!("can't write {}: {error}", show(path)),
        )
    }
}

/// Has `make` write a temporary file, and then gives that the name `path`.
fn replace(path: &Path, make: &dyn Fn(&Path) -> io::Result<()>) -> Result<(), Error> {
    let temporary = path.with_file_name(format!(".{}.{}", file_name(path), std::process::id()));
    let _ = fs::remove_file(&temporary);
    make(&temporary)
        .and_then(|()| fs::rename(&temporary, path))
        .map_err(|error| {
            let _ = fs::remove_file(&temporary);
            failed(path)(error)
        })
}

pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    replace(path, &|temporary| {
        fs::File::create_new(temporary)?.write_all(bytes)
    })
}

pub(super) fn link(to: &Path, path: &Path) -> Result<(), Error> {
    // A new link is there whole or not at all; only replacing one needs care.
    #[cfg(unix)]
    return std::os::unix::fs::symlink(to, path)
        .or_else(|_| replace(path, &|temporary| std::os::unix::fs::symlink(to, temporary)));
    // Making a symbolic link is a privilege on Windows.
    #[cfg(not(unix))]
    copy(&path.with_file_name("").join(to), path)
}

pub(super) fn copy(from: &Path, path: &Path) -> Result<(), Error> {
    let stamp =
        |path: &Path| fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?)));
    let source = stamp(from).map_err(failed(path))?;
    // Windows won't let a DLL be replaced while a program that uses it runs.
    if stamp(path).is_ok_and(|present| present == source) {
        return Ok(());
    }
    replace(path, &|temporary| {
        // A GPU stack is gigabytes, and goes into several folders.
        if fs::hard_link(from, temporary).is_ok() {
            return Ok(());
        }
        let mut file = fs::File::create_new(temporary)?;
        io::copy(&mut fs::File::open(from)?, &mut file)?;
        file.set_modified(source.1)
    })
}

/// Removes what an earlier run has left in `dir`, so that no plain name leads to an old choice.
pub(super) fn remove_others(files: &[(String, Content)], dir: &Path) {
    for path in disk::entries(dir) {
        let name = file_name(&path);
        let is_being_written = name.starts_with('.');
        if !is_being_written && files.iter().all(|(wanted, _)| *wanted != name) {
            let _ = fs::remove_file(path);
        }
    }
}

/// Fills the folder that the linker searches.
pub(crate) fn for_linker(files: &[(String, Content)], dir: &Path) -> Result<(), Error> {
    fs::create_dir_all(dir).map_err(failed(dir))?;
    files
        .iter()
        .try_for_each(|(name, content)| one(content, &dir.join(name)))
}

/// Writes one file, in a folder that exists.
pub(crate) fn one(content: &Content, path: &Path) -> Result<(), Error> {
    match content {
        Content::LinkTo(file) => link(file, path),
        Content::Edited(file, edits) => replace(path, &|temporary| {
            let mut copy = fs::File::create_new(temporary)?;
            io::copy(&mut fs::File::open(file)?, &mut copy)?;
            for edit in edits {
                copy.seek(SeekFrom::Start(edit.offset))?;
                copy.write_all(&edit.bytes)?;
            }
            Ok(())
        }),
        // Nothing reads a new file before the run has succeeded, and the next run replaces it.
        Content::Bytes(bytes) => match fs::File::create_new(path) {
            Ok(mut file) => file.write_all(bytes).map_err(failed(path)),
            Err(_) => write(path, bytes),
        },
    }
}

/// Makes a link in `dir` to each of `folders`, named `prefix` and a number, and returns the links.
/// Cargo treats a folder specially only if its path is in `OUT_DIR`.
pub(super) fn folder_links(
    folders: &[PathBuf],
    dir: &Path,
    prefix: &str,
) -> Result<Vec<PathBuf>, Error> {
    let mut links = Vec::new();
    if folders.is_empty() || !cfg!(unix) {
        return Ok(links);
    }
    fs::create_dir_all(dir).map_err(failed(dir))?;
    for (index, folder) in folders.iter().enumerate() {
        links.push(dir.join(format!("{prefix}-{index:02}")));
        link(folder, &links[index])?;
    }
    Ok(links)
}
