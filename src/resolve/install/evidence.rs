//! An install's version and toolkit. The library knows best but often says little; headers and
//! packaging add numbers where they agree with it.

use std::path::{Path, PathBuf};

use super::Install;
use crate::formats::project::normalized;
use crate::formats::{FileError, header};
use crate::spec::{Format, Sdk, Version, file_name};
use crate::system::{
    Database, Evidence, File, InstalledPackage, Machine, Reason, below, disk, toolkit_in_constants,
    toolkit_in_names,
};

/// The version that the packaging of one of `homes` states, where there is no library to ask.
pub(super) fn of_packaging(machine: &Machine, sdk: &Sdk, homes: &[PathBuf]) -> Option<Version> {
    let mut known = Evidence::new(sdk.versions.parts);
    for home in homes {
        let packages = packages(machine, sdk, machine.database_around(sdk, home).as_ref());
        for (_, version) in wheels(sdk, home, &packages) {
            known.add(Some(version.clone()));
        }
    }
    for (name, before) in sdk.versions.files {
        known.add_file(&machine.disk, homes, name, before);
    }
    known.version
}

/// Fills in the version, the header that has it, and the toolkit.
pub(super) fn weigh(machine: &Machine, install: &mut Install) {
    let sdk = install.sdk;
    let mut known = of_library(sdk, &install.main);
    known.add_bill(&machine.disk, &install.main.path);
    let mut package_names = vec![file_name(&install.root)];
    // Packaging comes before headers, which a variable may take from another install.
    let mut wheels = wheels(sdk, &install.root, &install.packages);
    // A wheel that another was installed over keeps its record, so then the file decides.
    if wheels.len() > 1 {
        wheels.retain(|(wheel, _)| wheel.lists(&install.main) != Some(false));
    }
    wheels.retain(|(_, version)| known.version.is_some() && known.agrees_with(version));
    if wheels
        .iter()
        .all(|(_, version)| version.agrees_with(wheels[0].1))
    {
        for (wheel, version) in wheels {
            known.add(Some(version.clone()));
            package_names.push(wheel.name.replace('-', "_"));
        }
    }
    read_headers(install, &mut known);
    for (name, before) in sdk.versions.files {
        known.add_file(&machine.disk, &install.prefixes, name, before);
    }
    install.version = known.version;
    if sdk.is_toolkit() {
        install.toolkit = install.major().map(|major| sdk.in_major(major));
    } else if let (None, Some(toolkit)) = (install.toolkit, sdk.built_on) {
        let major = toolkit_in_names(sdk.versions.toolkit_marks, &package_names);
        let major = major.or_else(|| toolkit_in_libraries(machine, install));
        install.toolkit = major.map(|major| toolkit.in_major(major));
    }
}

/// The toolkit major that an install's libraries name among their constants.
fn toolkit_in_libraries(machine: &Machine, install: &Install) -> Option<u64> {
    let versions = &install.sdk.versions;
    versions.toolkit_libraries.iter().find_map(|stem| {
        let library = install.of_own_major(machine, stem)?;
        toolkit_in_constants(versions.toolkit_texts, &library.path)
    })
}

/// What a main library says of its own version.
fn of_library(sdk: &Sdk, file: &File) -> Evidence {
    let (versions, binary) = (&sdk.versions, &file.binary);
    let mut known = Evidence::new(versions.parts);
    if let Some(prefix) = versions.symbol_prefix {
        known.add_definitions(binary, prefix);
    }
    for name in [file.own_name(), file.file_name()] {
        if let Some(name) = sdk.parse_name(&name, sdk.main.stem) {
            known.add((versions.from_name)(&name.numbers));
        }
    }
    let stamp = binary.stamp.as_ref().filter(|stamp| stamp.part(0) > 0);
    known.add(match binary.architecture.format {
        Format::Pe => stamp.and_then(versions.from_resource),
        _ => stamp.cloned(),
    });
    known
}

/// Takes the first header that agrees with the library. With none, the first one is the fault.
fn read_headers(install: &mut Install, known: &mut Evidence) {
    let mut stale: Vec<PathBuf> = Vec::new();
    for dir in install.include_dirs.clone() {
        let Some((header, version)) = version_header_in(install.sdk, &dir, known) else {
            continue;
        };
        let fault = match (version, &known.version) {
            (Err(error), _) => Reason::Unreadable(header.clone(), error),
            (Ok(headers), Some(library)) if !library.agrees_with(&headers) => {
                Reason::HeaderVersion {
                    header: header.clone(),
                    headers,
                    library: library.clone(),
                }
            }
            (Ok(version), _) => {
                known.add(Some(version));
                (install.version_header, install.header_fault) = (Some(header), None);
                return install.include_dirs.retain(|other| !stale.contains(other));
            }
        };
        install.version_header.get_or_insert(header);
        install.header_fault.get_or_insert(fault);
        stale.push(dir);
    }
}

/// The header in `dir` that has a version, and that version.
fn version_header_in(
    sdk: &Sdk,
    dir: &Path,
    known: &Evidence,
) -> Option<(PathBuf, Result<Version, FileError>)> {
    let major = known.version.as_ref().map_or(0, |known| known.part(0));
    sdk.headers.with_version.iter().find_map(|name| {
        let path = below(dir, &name.replace("{major}", &major.to_string()));
        if !path.exists() {
            return None;
        }
        let macros = header::macros(&path, sdk.versions.macros).transpose()?;
        Some((
            path,
            macros.map(|macros| (sdk.versions.from_macros)(&macros)),
        ))
    })
}

/// The packages in `database` that are named like those of `sdk`.
pub(super) fn packages(
    machine: &Machine,
    sdk: &Sdk,
    database: Option<&Database>,
) -> Vec<InstalledPackage> {
    database
        .map(|database| machine.packages(database, sdk.layout.package_names))
        .unwrap_or_default()
}

/// Those of `packages` that are wheels with the SDK's main library at `root`, each with its version.
fn wheels<'a>(
    sdk: &Sdk,
    root: &Path,
    packages: &'a [InstalledPackage],
) -> Vec<(&'a InstalledPackage, &'a Version)> {
    let start = normalized(sdk.versions.wheel);
    let is_main = |package: &&InstalledPackage| {
        let is_above = |home: &&str| disk::strip(root, home) == package.record.parent();
        !start.is_empty()
            && package.name.starts_with(&start)
            && sdk.layout.homes.iter().any(is_above)
    };
    let wheels = packages.iter().filter(is_main);
    wheels
        .filter_map(|wheel| Some((wheel, wheel.version.as_ref()?)))
        .collect()
}
