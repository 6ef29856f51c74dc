//! An install's version and toolkit. The library knows best but often says little; headers and
//! packaging add numbers where they agree with it.

use std::path::{Path, PathBuf};

use super::Install;
use crate::formats::project::normalized;
use crate::formats::{self, bill, header};
use crate::spec::sdk::{Sdk, ToolkitMajor};
use crate::spec::target::{Format, Kind};
use crate::spec::text::{dotted, file_name, first_numbers};
use crate::spec::version::{Version, agree, refine};
use crate::system::disk::{self, below};
use crate::system::machine::Machine;
use crate::system::machine::file::File;
use crate::system::machine::packages::{Database, InstalledPackage};
use crate::system::reason::Reason;

/// The version that the packaging of one of `homes` states, where there is no library to ask.
pub(super) fn of_packaging(machine: &Machine, sdk: &Sdk, homes: &[PathBuf]) -> Option<Version> {
    let mut known = Vec::new();
    for home in homes {
        let packages = packages(machine, sdk, machine.database_around(sdk, home).as_ref());
        for (_, release) in wheels(sdk, home, &packages) {
            refine(&mut known, release.to_vec());
        }
    }
    read_version_files(machine, sdk, homes, &mut known);
    (!known.is_empty()).then(|| Version::of(&known))
}

/// Fills in the version, the header that has it, and the toolkit.
pub(super) fn weigh(machine: &Machine, install: &mut Install, prefixes: &[PathBuf]) {
    let sdk = install.sdk;
    let versions = &install.sdk.versions;
    let mut known = of_library(sdk, &install.main);
    let bills = machine.disk.glob(install.main.dir(), bill::PATTERN);
    refine(
        &mut known,
        bill::version_of(&bills, &install.main.path).unwrap_or_default(),
    );
    let mut package_names = vec![file_name(&install.root)];
    // Packaging comes before headers, which a variable may take from another install.
    let mut wheels = wheels(sdk, &install.root, &install.packages);
    // A wheel that another was installed over keeps its record, so then the file decides.
    if wheels.len() > 1 {
        wheels.retain(|(wheel, _)| wheel.lists(&install.main) != Some(false));
    }
    wheels.retain(|(_, release)| !known.is_empty() && agree(&known, release));
    if wheels
        .iter()
        .all(|(_, release)| agree(release, wheels[0].1))
    {
        for (wheel, release) in wheels {
            refine(&mut known, release.to_vec());
            package_names.push(wheel.name.replace('-', "_"));
        }
    }
    known.truncate(versions.parts);
    read_headers(install, &mut known);
    if known.len() < versions.parts {
        read_version_files(machine, sdk, prefixes, &mut known);
    }
    if !known.is_empty() {
        install.version = Some(Version::of(&known));
    }

    if sdk.is_toolkit() {
        install.toolkit = install.major().map(|major| ToolkitMajor {
            toolkit: sdk,
            major,
        });
    } else if let (None, Some(toolkit)) = (install.toolkit, sdk.built_on) {
        let major = toolkit_in_names(sdk, &package_names)
            .or_else(|| toolkit_in_libraries(machine, install));
        install.toolkit = major.map(|major| ToolkitMajor { toolkit, major });
    }
}

/// The toolkit major that an install's libraries name among their constants.
fn toolkit_in_libraries(machine: &Machine, install: &Install) -> Option<u64> {
    let versions = &install.sdk.versions;
    for stem in versions.toolkit_libraries {
        let is_own = |file: &File| {
            install
                .number_of(file, stem)
                .is_none_or(|number| Some(number) == install.major())
        };
        let Some(file) = install
            .files(machine, stem, Kind::Shared)
            .flatten()
            .find(is_own)
        else {
            continue;
        };
        for text in versions.toolkit_texts {
            if let Some(after) = formats::text_after(&file.path, text, &|after| {
                after.starts_with(char::is_numeric)
            }) {
                return first_numbers(&after)?.first().copied();
            }
        }
    }
    None
}

/// What a main library says of its own version.
fn of_library(sdk: &Sdk, file: &File) -> Vec<u64> {
    let versions = &sdk.versions;
    let binary = &file.binary;
    let tagged = |prefix| {
        binary
            .version_definitions
            .iter()
            .filter_map(|name| dotted(name.strip_prefix(prefix)?))
            .max()
    };
    let mut known = versions.symbol_prefix.and_then(tagged).unwrap_or_default();
    for name in [file.own_name(), file.file_name()] {
        if let Some(name) = sdk.parse_name(&name, sdk.main.stem) {
            refine(&mut known, (versions.from_name)(&name.numbers));
        }
    }
    if binary.stamp.first().is_some_and(|major| *major > 0) {
        match binary.architecture.format {
            Format::Pe => refine(&mut known, (versions.from_resource)(&binary.stamp)),
            _ => refine(&mut known, binary.stamp.clone()),
        }
    }
    known.truncate(versions.parts);
    known
}

fn read_version_files(machine: &Machine, sdk: &Sdk, prefixes: &[PathBuf], known: &mut Vec<u64>) {
    for (name, before) in sdk.versions.files {
        let texts = prefixes
            .iter()
            .filter_map(|prefix| machine.disk.read_below(prefix, name));
        for numbers in texts.filter_map(|text| first_numbers(text.split_once(before)?.1)) {
            refine(known, numbers);
        }
    }
    known.truncate(sdk.versions.parts);
}

/// Takes the first header that agrees with the library. With none, the first one is the fault.
fn read_headers(install: &mut Install, known: &mut Vec<u64>) {
    let mut stale: Vec<PathBuf> = Vec::new();
    for dir in install.include_dirs.clone() {
        let Some((header, numbers)) = version_header_in(install.sdk, &dir, known) else {
            continue;
        };
        match numbers {
            Ok(numbers) => {
                refine(known, numbers);
                install.version_header = Some(header);
                install.header_fault = None;
                install.include_dirs.retain(|other| !stale.contains(other));
                return;
            }
            Err(fault) => {
                install.version_header.get_or_insert(header);
                install.header_fault.get_or_insert(fault);
                stale.push(dir);
            }
        }
    }
}

/// The header in `dir` that has a version, and that version or why it doesn't go with `known`.
fn version_header_in(
    sdk: &Sdk,
    dir: &Path,
    known: &[u64],
) -> Option<(PathBuf, Result<Vec<u64>, Reason>)> {
    let major = known.first().map(u64::to_string).unwrap_or_default();
    for name in sdk.headers.with_version {
        let path = below(dir, &name.replace("{major}", &major));
        if !path.exists() {
            continue;
        }
        let numbers = match header::macros(&path, sdk.versions.macros) {
            Ok(Some(macros)) => (sdk.versions.from_macros)(&macros),
            Ok(None) => continue,
            Err(fault) => return Some((path.clone(), Err(Reason::Unreadable(path, fault)))),
        };
        if agree(known, &numbers) {
            return Some((path, Ok(numbers)));
        }
        let headers = Version::of(&numbers).into();
        let library = Version::of(known).into();
        return Some((
            path.clone(),
            Err(Reason::HeaderVersion {
                header: path,
                headers,
                library,
            }),
        ));
    }
    None
}

/// The toolkit major in the names of an install's folder and wheels, such as the 12 of `x_cu12`.
fn toolkit_in_names(sdk: &Sdk, names: &[String]) -> Option<u64> {
    let major_in = |name: &String| {
        let (_, after) = sdk
            .versions
            .toolkit_marks
            .iter()
            .find_map(|mark| name.rsplit_once(mark))?;
        after
            .split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse::<u64>()
            .ok()
    };
    let mut majors = names.iter().filter_map(major_in);
    let first = majors.next()?;
    // Wheels for two toolkits overwrite each other's files, so two marks say nothing.
    if majors.all(|major| major == first) {
        Some(first)
    } else {
        None
    }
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
) -> Vec<(&'a InstalledPackage, &'a [u64])> {
    let start = normalized(sdk.versions.wheel);
    let is_main = |package: &&InstalledPackage| {
        let is_above = |home: &&str| disk::strip(root, home) == package.record.parent();
        !start.is_empty()
            && package.name.starts_with(&start)
            && sdk.layout.homes.iter().any(is_above)
    };
    let wheels = packages.iter().filter(is_main);
    wheels
        .filter_map(|wheel| Some((wheel, wheel.version.as_ref()?.release())))
        .collect()
}
