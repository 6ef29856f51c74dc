//! Wheels: each `*.dist-info/RECORD` lists a package's files, as `path,hash,size`.

use std::path::{Path, PathBuf};

use super::{SourcePackage, header, is_licence};
use crate::formats::read_text;
use crate::system::machine::Machine;

pub(super) fn packages(machine: &Machine, site: &Path, files: &[&Path]) -> Vec<SourcePackage> {
    let infos = machine.disk.glob(site, "*.dist-info").into_iter();
    let mut packages: Vec<_> = infos
        .filter_map(|info| package(site, &info, files))
        .collect();
    // A wheel that another was installed over still lists the file, with the old size.
    packages.sort_by_key(|(is_stale, _)| *is_stale);
    packages.into_iter().map(|(_, package)| package).collect()
}

fn package(site: &Path, info: &Path, files: &[&Path]) -> Option<(bool, SourcePackage)> {
    if read_text(&info.join("INSTALLER")).is_some_and(|installer| installer.trim() == "conda") {
        return None;
    }
    let record = read_text(&info.join("RECORD"))?;
    let mut package = SourcePackage {
        kind: "pypi".to_owned(),
        ..SourcePackage::default()
    };
    let mut is_stale = false;
    let mut texts = Vec::new();
    for line in record.lines() {
        let [size, _hash, name] = line.rsplitn(3, ',').collect::<Vec<_>>()[..] else {
            continue;
        };
        let path = site.join(name.trim_matches('"'));
        if files.contains(&path.as_path()) {
            is_stale |= path
                .metadata()
                .is_ok_and(|file| file.len().to_string() != size);
            package.files.push(path);
        } else if !name.contains("..")
            && (is_licence(&path) || path.starts_with(info.join("licenses")))
        {
            texts.push(path);
        }
    }
    package.files.first()?;

    for text in texts.into_iter().filter(|text| text.is_file()) {
        let tops = [&info.join("licenses"), info, site];
        let Some(name) = tops.iter().find_map(|top| text.strip_prefix(top).ok()) else {
            continue;
        };
        // A text in the package itself loses the package's folder: `onnxruntime/LICENSE`.
        let is_in_package = !text.starts_with(info) && name.iter().count() > 1;
        let short: PathBuf = name.iter().skip(usize::from(is_in_package)).collect();
        let is_taken = package.texts.iter().any(|(_, known)| *known == short);
        package.texts.push((
            text.clone(),
            if is_taken {
                text.strip_prefix(site).ok()?.to_owned()
            } else {
                short
            },
        ));
    }
    let metadata = read_text(&info.join("METADATA"))?;
    package.name = header(&metadata, "Name")?
        .to_ascii_lowercase()
        .replace('_', "-");
    package.version = header(&metadata, "Version");
    package.licence_name =
        header(&metadata, "License-Expression").or_else(|| header(&metadata, "License"));
    Some((is_stale, package))
}
