//! An install's version. The library knows best but often says little; headers and packaging add
//! numbers where they agree with it.

use std::path::{Path, PathBuf};

use super::install::Install;
use super::reason::Reason;
use crate::Version;
use crate::inspect::{header, read_text};
use crate::sdk::Sdk;
use crate::search::disk::{self, File, below, file_name};
use crate::search::{Search, names};
use crate::target::Format;
use crate::text::{dotted, first_numbers};

fn agree(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b)
}

fn refine(known: &mut Vec<u64>, more: Vec<u64>) {
    if more.len() > known.len() && agree(known, &more) {
        *known = more;
    }
}

/// What a main library says of itself.
pub(crate) fn of_library(sdk: &Sdk, file: &File) -> Vec<u64> {
    let (versions, binary) = (&sdk.versions, &file.binary);
    let tagged = |prefix| {
        binary
            .defines
            .iter()
            .filter_map(|name| dotted(name.strip_prefix(prefix)?))
            .max()
    };
    let mut known = versions.symbol_prefix.and_then(tagged).unwrap_or_default();
    let own_name = binary
        .name
        .as_ref()
        .and_then(|name| name.rsplit('/').next())
        .unwrap_or_default();
    for name in [own_name, &file.file_name()] {
        if let Some(name) = names::parse(name, sdk.main.stem) {
            refine(&mut known, (versions.from_name)(&name.numbers));
        }
    }
    if binary.stamp.first().is_some_and(|major| *major > 0) {
        let is_resource = binary.machine.format == Format::Pe;
        refine(
            &mut known,
            if is_resource {
                (versions.from_resource)(&binary.stamp)
            } else {
                binary.stamp.clone()
            },
        );
    }
    known.truncate(versions.parts);
    known
}

pub(super) fn weigh(search: &Search, install: &mut Install, prefixes: &[PathBuf]) {
    let (sdk, versions) = (install.sdk, &install.sdk.versions);
    let mut known = of_library(sdk, &install.main);
    let mut marked: Vec<String> = vec![file_name(&install.root)];
    // Packaging comes before headers, which a variable may take from another install.
    for (name, version) in wheels(search, sdk, &install.root) {
        if !known.is_empty() && agree(&known, &version) {
            refine(&mut known, version);
            marked.push(name);
        }
    }
    known.truncate(versions.parts);
    read_headers(install, &mut known);

    if known.len() < versions.parts {
        for (name, before) in versions.files {
            let texts = prefixes
                .iter()
                .filter_map(|prefix| read_text(&prefix.join(name)));
            for numbers in texts.filter_map(|text| first_numbers(text.split_once(before)?.1)) {
                refine(&mut known, numbers);
            }
        }
        known.truncate(versions.parts);
    }
    install.version = (!known.is_empty()).then(|| Version::of(&known));

    let from_mark = |name: &String| {
        let after = versions
            .toolkit_marks
            .iter()
            .find_map(|mark| name.rsplit_once(mark))?
            .1;
        first_numbers(after)
            .filter(|_| after.starts_with(|c: char| c.is_ascii_digit()))?
            .first()
            .copied()
    };
    let mut marks: Vec<u64> = marked.iter().filter_map(from_mark).collect();
    marks.dedup();
    install.toolkit = match (sdk.toolkit, marks.as_slice()) {
        _ if sdk.is_toolkit() => install.major().map(|major| (sdk, major)),
        // Wheels for two toolkits overwrite each other's files, so two marks say nothing.
        (Some(toolkit), [major]) => install.toolkit.or(Some((toolkit, *major))),
        _ => install.toolkit,
    };
}

/// Takes the first header that agrees with the library. With none, the first one is the fault.
fn read_headers(install: &mut Install, known: &mut Vec<u64>) {
    let (sdk, versions) = (install.sdk, &install.sdk.versions);
    let major = known.first().map_or_else(String::new, u64::to_string);
    let mut stale: Vec<PathBuf> = Vec::new();
    for dir in &install.include_dirs {
        for name in sdk.headers.with_version {
            let path = below(dir, &name.replace("{major}", &major));
            if !path.exists() {
                continue;
            }
            let fault = match header::macros(&path, versions.macros) {
                Ok(None) => continue,
                Err(fault) => Reason::Unreadable(path.clone(), fault),
                Ok(Some(macros)) => match (versions.from_macros)(&macros) {
                    numbers if agree(known, &numbers) => {
                        refine(known, numbers);
                        (install.version_header, install.header_fault) = (Some(path), None);
                        return install
                            .include_dirs
                            .retain_mut(|other| !stale.contains(other));
                    }
                    numbers => {
                        let (headers, library) =
                            (Version::of(&numbers).into(), Version::of(known).into());
                        Reason::HeaderVersion {
                            header: path.clone(),
                            headers,
                            library,
                        }
                    }
                },
            };
            install.version_header.get_or_insert(path);
            install.header_fault.get_or_insert(fault);
            stale.push(dir.clone());
            break;
        }
    }
}

/// The `site-packages` folder that `path` is in.
pub(crate) fn site_packages(path: &Path) -> Option<&Path> {
    path.ancestors()
        .take(6)
        .find(|above| disk::strip(above, "*-packages").is_some())
}

/// The names and versions of the SDK's wheels that are installed around `root`.
fn wheels(search: &Search, sdk: &Sdk, root: &Path) -> Vec<(String, Vec<u64>)> {
    if sdk.versions.wheel.is_empty() {
        return Vec::new();
    }
    // `pip install --target` makes a folder of any name, one or two above the SDK's own.
    let site = site_packages(root).map_or_else(
        || root.ancestors().skip(1).take(2).collect(),
        |site| vec![site],
    );
    let is_wheels_own = |site: &&Path| {
        let below = root.strip_prefix(site).unwrap_or(root);
        sdk.layout
            .homes
            .iter()
            .any(|home| disk::strip(below, home).is_some_and(|rest| rest == Path::new("")))
    };
    let pattern = format!("{}*.dist-info", sdk.versions.wheel);
    let folders = site
        .into_iter()
        .filter(is_wheels_own)
        .flat_map(|site| search.glob(site, &pattern));
    let read = |folder: PathBuf| {
        let name = file_name(&folder);
        let (name, version) = name.split_once('-')?;
        Some((name.to_owned(), first_numbers(version)?))
    };
    folders.filter_map(read).collect()
}
