//! Opening a library at run time.

use std::ffi::{CString, c_void};
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

use super::images;
use crate::error::Error;
use crate::loader::{Listing, Moment, Provenance};
use crate::machine::disk::{self, parent};
use crate::problem::{Problem, ProblemKind};
use crate::sdk::{STATIC, holds_stubs};
use crate::select::{FileUse, Selected};
use crate::solve::Selection;
use crate::target::Kind;
use crate::text::{file_name, one_line, show};

/// Loads the libraries of a selection whose first member is the one that was asked for. Returns the
/// warnings.
pub(crate) fn load(selection: &Selection) -> Result<Vec<Problem>, Error> {
    let asked = &selection.members[0];
    if asked.has(STATIC) || !selection.target.is_native() {
        let path = show(&asked.install.main.path);
        return Err(Error::invalid(format!(
            "{path} is static or for another target, and can't be loaded"
        )));
    }
    for driver in asked.files_used_as(FileUse::Driver) {
        if holds_stubs(driver.file.dir()) || driver.file.binary.kind != Kind::Shared {
            let stub = show(&driver.file.path);
            return Err(Error::incompatible(format!(
                "no driver is installed; {stub} is only a stub for linking"
            )));
        }
        open(&driver.file.found)?;
    }

    let before = images::loaded();
    // Once loaded, a library answers to its name, so each finds those before it wherever they lie.
    for library in &selection.load_plan.libraries {
        let is_held = || {
            before
                .iter()
                .any(|path| file_name(path) == library.location.name)
        };
        match (library.file_use, library.provenance) {
            // A plugin is left to its SDK, which must prepare for it.
            (Some(FileUse::RequiredPlugin | FileUse::OptionalPlugin), _) => {}
            // Some of these are huge, so one is opened only if whatever asks for it would not find
            // it.
            _ if library.moment == Moment::Perhaps => {
                if library.listing_without_run_path == Listing::Always {
                    drop(open(&library.location.path()));
                }
            }
            (_, Provenance::Sdk | Provenance::SdkInSystem) => open(&library.location.path())?,
            // If it matters, what needs it will fail with the loader's own words.
            (_, Provenance::Private) if !is_held() => drop(open(&library.location.path())),
            (_, Provenance::Private | Provenance::System) => {}
        }
    }
    Ok(Vec::from_iter(earlier_copy(asked, &before)))
}

/// A warning, if the process held another install of the SDK before.
fn earlier_copy(selected: &Selected, before: &[PathBuf]) -> Option<Problem> {
    let is_other = |path: &&PathBuf| {
        disk::real(path).is_ok_and(|path| parent(&path) != selected.install.main.dir())
    };
    let other = images::copies_of(before, selected.sdk(), selected.sdk().main.stem)
        .into_iter()
        .find(is_other)?;
    let text = format!(
        "{} was loaded before, and whatever asks by name may get that one",
        show(other)
    );
    Some(Problem::new(ProblemKind::Conflict, text))
}

/// The address of `name` in one of an install's loaded libraries.
pub(crate) fn symbol(selected: &Selected, name: &str) -> Option<NonNull<c_void>> {
    let name = CString::new(name).ok()?;
    selected
        .files
        .iter()
        .find_map(|file| images::symbol(&file.location.path(), &name))
}

/// Loads a library for good: these libraries start threads and register exit handlers, and don't
/// survive unloading.
fn open(path: &Path) -> Result<(), Error> {
    // SAFETY: running the SDK's initializers is what the caller asks for. Binding every symbol now
    // turns a missing one into an error here, not a crash later.
    #[cfg(unix)]
    let library =
        unsafe { libloading::os::unix::Library::open(Some(path), libloading::os::unix::RTLD_NOW) };
    // SAFETY: as above. With this flag, what it needs is looked for in its own folder first.
    #[cfg(windows)]
    let library = unsafe {
        libloading::os::windows::Library::load_with_flags(
            path,
            libloading::os::windows::LOAD_WITH_ALTERED_SEARCH_PATH,
        )
    };
    library.map(std::mem::forget).map_err(|error| {
        let cause = std::error::Error::source(&error)
            .map_or_else(|| error.to_string(), ToString::to_string);
        Error::incompatible(format!(
            "{} could not be loaded: {}",
            show(path),
            one_line(&cause)
        ))
    })
}
