//! The only writes. Each goes to a temporary name first, so that an interrupted or a parallel build
//! never leaves half a file.

use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::plan::{Content, Plan};
use crate::error::{Error, ErrorKind};
use crate::machine::disk::parent;
use crate::machine::env::{Env, folders};
use crate::target::Format;
use crate::text::{file_name, push_new, show};

/// Turns the error of a write to `path` into ours.
pub(super) fn failed(path: &Path) -> impl Fn(io::Error) -> Error {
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

fn link(to: &Path, path: &Path) -> Result<(), Error> {
    // A new link is there whole or not at all; only replacing one needs care.
    #[cfg(unix)]
    return std::os::unix::fs::symlink(to, path)
        .or_else(|_| replace(path, &|temporary| std::os::unix::fs::symlink(to, temporary)));
    // Making a symbolic link is a privilege on Windows.
    #[cfg(not(unix))]
    copy(&parent(path).join(to), path)
}

fn copy(from: &Path, path: &Path) -> Result<(), Error> {
    let stamp =
        |path: &Path| fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?)));
    let source = stamp(from).map_err(failed(path))?;
    // Windows won't let a DLL be replaced while a program that uses it runs.
    if stamp(path).is_ok_and(|present| present == source) {
        return Ok(());
    }
    replace(path, &|temporary| {
        let mut file = fs::File::create(temporary)?;
        io::copy(&mut fs::File::open(from)?, &mut file)?;
        file.set_modified(source.1)
    })
}

/// Removes what an earlier run has left in `dir`, so that no plain name leads to an old choice.
pub(super) fn remove_others(files: &[(String, Content)], dir: &Path) {
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let name = file_name(&entry.path());
        let is_being_written = name.starts_with('.');
        if !is_being_written && files.iter().all(|(wanted, _)| *wanted != name) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Fills the folder that the linker searches.
pub(super) fn for_linker(files: &[(String, Content)], dir: &Path) -> Result<(), Error> {
    fs::create_dir_all(dir).map_err(failed(dir))?;
    for (name, content) in files {
        match content {
            Content::LinkTo(file) => link(file, &dir.join(name))?,
            Content::Edited(file, edits) => replace(&dir.join(name), &|temporary| {
                let mut copy = fs::File::create(temporary)?;
                io::copy(&mut fs::File::open(file)?, &mut copy)?;
                for edit in edits {
                    copy.seek(SeekFrom::Start(edit.offset))?;
                    copy.write_all(&edit.bytes)?;
                }
                Ok(())
            })?,
            Content::Bytes(bytes) => {
                replace(&dir.join(name), &|temporary| fs::write(temporary, bytes))?
            }
        }
    }
    Ok(())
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

/// The folders that Cargo puts programs in, for the build whose `OUT_DIR` this is.
///
/// `OUT_DIR` is `<profile>/build/<package>/out`, or has one more folder after the package's. With
/// `build.build-dir`, finished programs go to a `<profile>` in another tree, and Cargo tells a
/// build script of that one only by putting the host's on the loader's path.
pub(super) fn program_dirs(out_dir: &Path, env: &Env) -> Vec<PathBuf> {
    let Some(build) = out_dir
        .ancestors()
        .skip(2)
        .take(2)
        .find(|dir| dir.ends_with("build"))
    else {
        return Vec::new();
    };
    let profile = parent(build);
    let profile_name = file_name(profile);
    let above = file_name(parent(profile));
    let is_for_target = env.peek("TARGET").is_some_and(|triple| *triple == *above);
    let variable = if cfg!(windows) {
        "PATH"
    } else if cfg!(target_os = "macos") {
        "DYLD_FALLBACK_LIBRARY_PATH"
    } else {
        "LD_LIBRARY_PATH"
    };
    let is_profile = |dir: &PathBuf| dir.ends_with(&profile_name) && dir.join("examples").is_dir();
    let finished = match folders(env.peek(variable)).into_iter().find(is_profile) {
        Some(hosts) if is_for_target => parent(&hosts).join(&above).join(&profile_name),
        Some(hosts) => hosts,
        None => profile.to_owned(),
    };
    let mut dirs = vec![finished.join("examples"), finished];
    for dir in ["deps", "examples"] {
        push_new(&mut dirs, profile.join(dir));
    }
    dirs
}

/// Puts the libraries that programs look for in their own folder into each of `dirs`: as copies for
/// Windows, and elsewhere as links that replace no file.
pub(super) fn beside_programs(plan: &Plan, format: Format, dirs: &[PathBuf]) -> Result<(), Error> {
    for (name, file) in &plan.beside_programs {
        for dir in dirs {
            let path = dir.join(name);
            fs::create_dir_all(dir).map_err(failed(dir))?;
            if format == Format::Pe {
                copy(file, &path)?;
            } else if path.is_symlink() || !path.exists() {
                link(file, &path)?;
            }
        }
    }
    Ok(())
}
