//! Wheels: each `*.dist-info/RECORD` lists a package's files, as `path,hash,size`.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

use super::{Sought, SourcePackage, header, is_licence};
use crate::formats::read_text;
use crate::system::{InstalledPackage, WheelFile};

pub(super) fn packages(sought: &Sought, site: &Path) -> Vec<SourcePackage> {
    let wheels = sought.machine.wheels_in(site);
    wheels
        .iter()
        .filter_map(|wheel| package(sought, site, wheel))
        .collect()
}

/// Whether the file at `path` is the one that was installed. Another wheel may have been put over it.
fn is_unchanged(sought: &Sought, path: &Path, listed: &WheelFile) -> bool {
    match listed
        .hash
        .strip_prefix("sha256=")
        .and_then(|hash| BASE64_URL_SAFE_NO_PAD.decode(hash).ok())
    {
        Some(hash) => {
            sought.sha256(path) == String::from_iter(hash.iter().map(|byte| format!("{byte:02x}")))
        }
        None => path.metadata().ok().map(|file| file.len()) == listed.size,
    }
}

fn package(sought: &Sought, site: &Path, wheel: &InstalledPackage) -> Option<SourcePackage> {
    let info = wheel.record.as_path();
    if read_text(&info.join("INSTALLER")).is_some_and(|installer| installer.trim() == "conda") {
        return None;
    }
    let record = read_text(&info.join("RECORD"))?;
    let (mut files, mut changed, mut texts) = (Vec::new(), Vec::new(), Vec::new());
    for listed in record.lines().filter_map(WheelFile::parse) {
        let path = site.join(listed.path);
        if !sought.files.contains(&path.as_path()) {
            if !listed.path.contains("..")
                && (is_licence(&path) || path.starts_with(info.join("licenses")))
            {
                texts.push(path);
            }
        } else if is_unchanged(sought, &path, &listed) {
            files.push(path);
        } else {
            changed.push(path);
        }
    }
    files.first().or(changed.first())?;
    let metadata = read_text(&info.join("METADATA"))?;
    let mut package = SourcePackage {
        files,
        changed,
        ..SourcePackage::new("pypi", &wheel.name, header(&metadata, "Version"), &[])
    };
    package.set_licence(
        header(&metadata, "License-Expression"),
        header(&metadata, "License"),
    );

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
    Some(package)
}
