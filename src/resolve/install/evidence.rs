//! An install's version and toolkit. The library knows best but often says little; headers and
//! packaging add numbers where they agree with it.

use std::path::{Path, PathBuf};

use super::Install;
use crate::formats::{self, header, read_text};
use crate::spec::sdk::{Sdk, ToolkitMajor};
use crate::spec::target::{Format, Kind};
use crate::spec::text::{dotted, file_name, first_numbers};
use crate::spec::version::Version;
use crate::system::disk::{self, below, site_packages};
use crate::system::machine::Machine;
use crate::system::machine::file::File;
use crate::system::reason::Reason;

/// An installed wheel, as the name of its `.dist-info` folder gives it.
struct Wheel {
    name: String,
    version: Vec<u64>,
    folder: PathBuf,
}

impl Wheel {
    /// Whether it lists this very file, going by its name and size. `None` if it has no list.
    fn has(&self, file: &File) -> Option<bool> {
        let (name, size) = (
            format!("/{},", file_name(&file.found)),
            format!(",{}", file.binary.size),
        );
        let record = read_text(&self.folder.join("RECORD"))?;
        Some(
            record
                .lines()
                .any(|line| line.contains(&name) && line.ends_with(&size)),
        )
    }
}

/// The version that the packaging of one of `homes` states, where there is no library to ask.
pub(super) fn of_packaging(machine: &Machine, sdk: &Sdk, homes: &[PathBuf]) -> Option<Version> {
    let mut known = Vec::new();
    for wheel in homes.iter().flat_map(|home| wheels(machine, sdk, home)) {
        refine(&mut known, wheel.version);
    }
    read_version_files(machine, sdk, homes, &mut known);
    (!known.is_empty()).then(|| Version::of(&known))
}

/// Whether the numbers that both have are the same.
fn agree(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b)
}

/// Takes `more` if it says all that `known` does, and more.
fn refine(known: &mut Vec<u64>, more: Vec<u64>) {
    if more.len() > known.len() && agree(known, &more) {
        *known = more;
    }
}

/// Fills in the version, the header that has it, and the toolkit.
pub(super) fn weigh(machine: &Machine, install: &mut Install, prefixes: &[PathBuf]) {
    let sdk = install.sdk;
    let versions = &install.sdk.versions;
    let mut known = of_library(sdk, &install.main);
    let mut package_names = vec![file_name(&install.root)];
    // Packaging comes before headers, which a variable may take from another install.
    let mut wheels = wheels(machine, sdk, &install.root);
    // A wheel that another was installed over keeps its record, so then the file decides.
    if wheels.len() > 1 {
        wheels.retain(|wheel| wheel.has(&install.main) != Some(false));
    }
    let is_ambiguous = wheels.iter().any(|wheel| {
        !agree(&wheel.version, &wheels[0].version)
            && agree(&known, &wheel.version)
            && agree(&known, &wheels[0].version)
    });
    if is_ambiguous {
        wheels.clear();
    }
    for wheel in wheels {
        if !known.is_empty() && agree(&known, &wheel.version) {
            refine(&mut known, wheel.version);
            package_names.push(wheel.name);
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

/// The SDK's wheels that are installed around `root`.
fn wheels(machine: &Machine, sdk: &Sdk, root: &Path) -> Vec<Wheel> {
    if sdk.versions.wheel.is_empty() {
        return Vec::new();
    }
    let sites = match site_packages(root) {
        Some(site) => vec![site],
        // `pip install --target` makes a folder of any name, one or two above the SDK's own.
        None => root.ancestors().skip(1).take(2).collect(),
    };
    let has_root_as_home = |site: &&Path| {
        sdk.layout
            .homes
            .iter()
            .any(|home| disk::strip(root, home) == Some(site))
    };
    let pattern = format!("{}*.dist-info", sdk.versions.wheel);
    let read = |folder: PathBuf| {
        let name = file_name(&folder);
        let (name, version) = name.split_once('-')?;
        Some(Wheel {
            name: name.to_owned(),
            version: first_numbers(version)?,
            folder,
        })
    };
    let sites = sites.into_iter().filter(has_root_as_home);
    sites
        .flat_map(|site| machine.disk.glob(site, &pattern))
        .filter_map(read)
        .collect()
}
