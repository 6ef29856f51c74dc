//! Libraries that will be deleted before the programs that name them: those below Cargo's target
//! folder, and those in a temporary folder.

use std::path::Path;

use crate::resolve::Selection;
use crate::spec::{Error, file_name, show};
use crate::system::{Machine, RunPath, disk, parent};

const BUNDLE: &str = "mlfind --program PROGRAM --bundle DIR";

/// A warning if a program would stop working after `cargo clean` or a restart. It is an error if
/// Cargo is about to delete the library itself; Cargo would not even show a warning there.
///
/// `profile_dir` is like `target/debug`.
pub(super) fn check(
    machine: &Machine,
    selection: &Selection,
    profile_dir: &Path,
) -> Result<Option<String>, Error> {
    if machine.settings.run_path != RunPath::Absolute || !machine.conventions().has_run_paths {
        return Ok(None);
    }
    let Ok(profile_dir) = disk::real(profile_dir) else {
        return Ok(None);
    };
    let mut target_dir = parent(&profile_dir);
    if target_dir.ends_with(&machine.target.triple) {
        target_dir = parent(target_dir);
    }
    let temporary = machine
        .disk
        .real_dir(&std::env::temp_dir())
        .unwrap_or_default();
    let package = machine
        .package_dir()
        .and_then(|dir| machine.disk.real_dir(&dir));
    // A library is no more temporary than a project that lies in the same folder below `/tmp`.
    let is_temporary = |library: &Path| {
        let top = library
            .ancestors()
            .find(|dir| dir.parent() == Some(&temporary));
        top.is_some_and(|top| {
            !target_dir.starts_with(top)
                && package.as_ref().is_some_and(|dir| !dir.starts_with(top))
        })
    };
    // The target folder may be a project's own folder, or a parent of it.
    let is_built = |library: &Path| {
        library.starts_with(&profile_dir)
            || library.starts_with(target_dir)
                && !package
                    .as_ref()
                    .is_some_and(|dir| dir.starts_with(target_dir))
    };

    for library in selection.load_plan.shipped() {
        let path = library.location.path();
        let (place, event) = if is_built(&path) || is_built(&library.file.path) {
            if is_of_cargo_install(target_dir) {
                return Err(deleted_after_install(&path, target_dir));
            }
            ("Cargo's target folder", "`cargo clean`")
        } else if is_temporary(&path) {
            ("a temporary folder", "that folder is emptied")
        } else {
            continue;
        };
        return Ok(Some(format!(
            "{} lies in {place}, so a program that is installed or copied stops working after {event}; fix: keep the library in a folder that lasts, or ship the program with `{BUNDLE}`",
            library.location.name
        )));
    }
    Ok(None)
}

/// For a package from git or a registry, `cargo install` builds in a folder like `cargo-installXm3kP0`.
fn is_of_cargo_install(target_dir: &Path) -> bool {
    let name = file_name(target_dir);
    name.strip_prefix("cargo-install")
        .is_some_and(|random| random.len() == 6)
}

fn deleted_after_install(library: &Path, target_dir: &Path) -> Error {
    let text = format!(
        "the installed program would not start: {} lies in {}, which Cargo deletes after `cargo install`",
        file_name(library),
        show(target_dir)
    );
    Error::incompatible(text).with_fixes(vec![
        "run `cargo install` again with `--target-dir DIR`, and keep that folder".to_owned(),
        "have build.rs put the library in a folder that lasts".to_owned(),
    ])
}
