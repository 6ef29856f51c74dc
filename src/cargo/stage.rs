//! The only writes. Each goes to a temporary name first, so that an interrupted or a parallel build
//! never leaves half a file.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::plan::{Content, Plan};
use crate::error::{Error, ErrorKind};
use crate::machine::disk::parent;
use crate::text::{file_name, show};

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
    copy(to, path)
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

/// Fills the folder that the linker searches.
pub(super) fn for_linker(files: &[(String, Content)], dir: &Path) -> Result<(), Error> {
    fs::create_dir_all(dir).map_err(failed(dir))?;
    for (name, content) in files {
        match content {
            Content::LinkTo(file) => link(file, &dir.join(name))?,
            Content::Bytes(bytes) => {
                replace(&dir.join(name), &|temporary| fs::write(temporary, bytes))?
            }
        }
    }
    Ok(())
}

/// Links to the run folders. Cargo puts those on the loader's path when it runs a dependent crate,
/// which gets no run path from this one. A link to the folder, unlike one to the file, keeps `$ORIGIN`.
pub(super) fn for_cargo_run(run_dirs: &[PathBuf], dir: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut links = Vec::new();
    if !cfg!(unix) {
        return Ok(links);
    }
    for (index, run_dir) in run_dirs.iter().enumerate() {
        links.push(dir.join(format!("run-{index:02}")));
        link(run_dir, &links[index])?;
    }
    Ok(links)
}

/// Windows has no run path, and looks in System32 before `PATH`; only the program's own folder
/// comes earlier. `OUT_DIR` is `<profile>/build/<package>/out`.
pub(super) fn beside_programs(plan: &Plan, out_dir: &Path) -> Result<(), Error> {
    let Some(build) = out_dir
        .ancestors()
        .skip(2)
        .take(2)
        .find(|dir| dir.ends_with("build"))
    else {
        return Ok(());
    };
    ["", "deps", "examples"]
        .iter()
        .try_for_each(|dir| dlls(plan, &parent(build).join(dir)))
}

pub(super) fn dlls(plan: &Plan, dir: &Path) -> Result<(), Error> {
    for (name, dll) in &plan.dlls {
        fs::create_dir_all(dir).map_err(failed(dir))?;
        copy(dll, &dir.join(name))?;
    }
    Ok(())
}
