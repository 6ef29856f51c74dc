//! Debian packages: dpkg lists the files of each, here or in a sysroot.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Sought, SourcePackage, header};
use crate::formats::read_text;
use crate::spec::file_name;
use crate::system::release_value;

const COMMON: &str = "/usr/share/common-licenses/";

pub(super) fn packages(sought: &Sought, root: &Path) -> Vec<SourcePackage> {
    let disk = &sought.machine.disk;
    let Some(status) = disk.read_below(root, "var/lib/dpkg/status") else {
        return Vec::new();
    };
    let os = disk.read_below(root, "etc/os-release").unwrap_or_default();
    let kind = format!(
        "deb/{}",
        super::escaped(&release_value(&os, "ID").unwrap_or("debian".into()))
    );
    let package = |(name, files): (String, Vec<PathBuf>)| {
        let (name, arch) = name.split_once(':').unwrap_or((&name, ""));
        let is_it = |stanza: &&str| {
            header(stanza, "Package").as_deref() == Some(name)
                && (arch.is_empty() || header(stanza, "Architecture").as_deref() == Some(arch))
        };
        let stanza = status.split("\n\n").find(is_it).unwrap_or_default();
        let qualifiers = [
            ("arch", header(stanza, "Architecture")),
            ("distro", release_value(&os, "VERSION_CODENAME")),
        ];
        SourcePackage {
            texts: texts(
                root,
                &root.join("usr/share/doc").join(name).join("copyright"),
            ),
            files,
            ..SourcePackage::new(&kind, name, header(stanza, "Version"), &qualifiers)
        }
    };
    listed_owners(sought, root)
        .into_iter()
        .map(package)
        .collect()
}

/// By dpkg's lists, which may have `/lib` for what is now `/usr/lib`. A name may end in `:amd64`.
fn listed_owners(sought: &Sought, root: &Path) -> BTreeMap<String, Vec<PathBuf>> {
    let mut owners: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
    let listed_as = |file: &Path| {
        let relative = file.strip_prefix(root).unwrap_or(file);
        let unmerged = relative.strip_prefix("usr").unwrap_or(relative);
        [relative, unmerged].map(|path| format!("\n/{}\n", path.display()))
    };
    for list in sought.machine.disk.glob(root, "var/lib/dpkg/info/*.list") {
        let name = file_name(&list.with_extension(""));
        let text = format!("\n{}", read_text(&list).unwrap_or_default());
        for file in &sought.files {
            if listed_as(file).iter().any(|line| text.contains(line)) {
                owners
                    .entry(name.clone())
                    .or_default()
                    .push(file.to_path_buf());
            }
        }
    }
    owners
}

/// The copyright file, and the common texts that it only refers to.
fn texts(root: &Path, copyright: &Path) -> Vec<(PathBuf, PathBuf)> {
    let Some(text) = read_text(copyright) else {
        return Vec::new();
    };
    let mut texts = vec![(copyright.to_owned(), "copyright".into())];
    for rest in text.split(COMMON).skip(1) {
        let name = rest
            .split(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c))
            .next()
            .unwrap_or_default()
            .trim_end_matches('.');
        // These texts are the same on every Debian, and `dpkg -x` brings none.
        let places = [root, Path::new("/")].map(|root| root.join(&COMMON[1..]).join(name));
        texts.extend(
            places
                .into_iter()
                .find(|path| path.is_file())
                .map(|path| (path, name.into())),
        );
    }
    texts
}
