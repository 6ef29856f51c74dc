//! Opening a library at run time.

use std::ffi::{CString, c_void};
use std::path::PathBuf;
use std::ptr::NonNull;

use crate::resolve::{Selected, Selection};
use crate::spec::{Error, Kind, STATIC, drivers, file_name, holds_stubs, show};
use crate::system::{
    File, FileUse, LoadTime, LoadedDriver, Machine, Provenance, SdkFile, folders, images, parent,
};

/// Loads the libraries of a selection whose first member is the one that was asked for.
pub(crate) fn load(machine: &Machine, selection: &Selection) -> Result<(), Error> {
    let asked = &selection.members[0];
    if asked.has(STATIC) || !selection.target.is_native() {
        let path = show(&asked.install.main.path);
        return Err(Error::invalid(format!(
            "{path} is static or for another target, and can't be loaded"
        )));
    }
    let before = images::loaded();
    for driver in asked.files_used_as(FileUse::Driver) {
        load_driver(machine, driver, &before)?;
    }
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
            // Some of these libraries are huge, so each is opened only if it has to be preloaded.
            _ if library.load_time == LoadTime::OptionalDlopen => {
                if library.is_preloaded_without_rpath {
                    drop(images::open(&library.location.path()));
                }
            }
            (_, Provenance::Sdk | Provenance::SdkInSystem) => {
                images::open(&library.location.path())?
            }
            // If it matters, what needs it will fail with the loader's own words.
            (_, Provenance::Private) if !is_held() => drop(images::open(&library.location.path())),
            (_, Provenance::Private | Provenance::System) => {}
        }
    }
    Ok(())
}

/// Loads the driver, unless a crate that opens it by name would get a stub instead.
fn load_driver(machine: &Machine, driver: &SdkFile, loaded: &[PathBuf]) -> Result<(), Error> {
    if holds_stubs(driver.file.dir()) || driver.file.binary.kind != Kind::Shared {
        let stub = show(&driver.file.path);
        return Err(Error::incompatible(format!(
            "no driver is installed; {stub} is only a stub for linking"
        )));
    }
    let soname = driver.file.own_name();
    let is_driver = |file: &File| file.own_name() == soname;
    let held = loaded
        .iter()
        .filter_map(|path| machine.open(path).ok())
        .find(is_driver);
    let variable = machine.conventions().variable;
    let dirs = folders(machine.env.peek(variable));
    // Once the driver is loaded it answers to its SONAME, but never to the name without a number.
    let plain_name = machine.target.library_name(driver.stem, Kind::Shared);
    let by_plain_name = machine.library_in(&dirs, &plain_name);
    if let Some(stub) = held
        .iter()
        .chain(&by_plain_name)
        .find(|file| holds_stubs(file.dir()))
    {
        let text = format!(
            "{} is a stub for linking, and would answer in place of the driver",
            show(&stub.found)
        );
        let fix = format!("take {} off {variable}", show(parent(&stub.found)));
        return Err(Error::incompatible(text).with_fixes(vec![fix]));
    }
    images::open(&held.as_ref().unwrap_or(&driver.file).found)?;
    // This brings the driver's compilers. Whether it can run the toolkit is for `Library::gpu` to say.
    for table in drivers().filter(|table| table.is_called(&soname)) {
        let _ = LoadedDriver::open(table, &machine.env, None);
    }
    Ok(())
}

/// The address of `name` in one of an install's loaded libraries.
pub(crate) fn symbol(selected: &Selected, name: &str) -> Option<NonNull<c_void>> {
    let name = CString::new(name).ok()?;
    selected
        .files
        .iter()
        .find_map(|file| images::symbol(&file.location.path(), &name))
}
