//! Debian packages: installed, in a sysroot, or only unpacked by `dpkg -x`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{SourcePackage, entries, header};
use crate::formats::read_text;
use crate::spec::text::file_name;
use crate::system::machine::Machine;

const COMMON: &str = "/usr/share/common-licenses/";

pub(super) fn packages(machine: &Machine, root: &Path, files: &[&Path]) -> Vec<SourcePackage> {
    let docs = root.join("usr/share/doc");
    if !docs.is_dir() || !machine.disk.admits(root, &docs) {
        return Vec::new();
    }
    let status = machine.disk.read_below(root, "var/lib/dpkg/status");
    let owners = match status {
        Some(_) => listed_owners(root, files),
        None => guessed_owners(root, files),
    };
    let os = machine
        .disk
        .read_below(root, "etc/os-release")
        .unwrap_or_default();
    let vendor = os
        .lines()
        .find_map(|line| line.strip_prefix("ID="))
        .map_or("debian", |id| id.trim_matches('"'));

    let package = |(name, files): (String, Vec<PathBuf>)| {
        let mut stanzas = status.iter().flat_map(|status| status.split("\n\n"));
        let (name, arch) = name.split_once(':').unwrap_or((&name, ""));
        let is_it = |stanza: &&str| {
            header(stanza, "Package").as_deref() == Some(name)
                && (arch.is_empty() || header(stanza, "Architecture").as_deref() == Some(arch))
        };
        let stanza = stanzas.find(is_it).unwrap_or_default();
        SourcePackage {
            kind: format!("deb/{}", super::escaped(vendor)),
            name: name.to_owned(),
            version: header(stanza, "Version").or_else(|| changelog_version(&docs.join(name))),
            qualifiers: Vec::from_iter(header(stanza, "Architecture").map(|arch| ("arch", arch))),
            texts: texts(root, &docs.join(name).join("copyright")),
            files,
            ..SourcePackage::default()
        }
    };
    owners.into_iter().map(package).collect()
}

/// By dpkg's lists, which may have `/lib` for what is now `/usr/lib`. A name may end in `:amd64`.
fn listed_owners(root: &Path, files: &[&Path]) -> BTreeMap<String, Vec<PathBuf>> {
    let mut owners: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
    let listed_as = |file: &Path| {
        let relative = file.strip_prefix(root).unwrap_or(file);
        let unmerged = relative.strip_prefix("usr").unwrap_or(relative);
        [relative, unmerged].map(|path| format!("\n/{}\n", path.display()))
    };
    for list in entries(&root.join("var/lib/dpkg/info")) {
        let Some(name) = file_name(&list).strip_suffix(".list").map(str::to_owned) else {
            continue;
        };
        let text = format!("\n{}", read_text(&list).unwrap_or_default());
        for file in files
            .iter()
            .filter(|file| listed_as(file).iter().any(|line| text.contains(line)))
        {
            owners
                .entry(name.clone())
                .or_default()
                .push(file.to_path_buf());
        }
    }
    owners
}

/// With no lists, a file's package is the one with the shortest name that has each word of the
/// file's: `libarmnn22` for `libarmnn.so.22`, and `libarmnn-cpuref-backend22` for
/// `Arm_CpuRef_backend.so`. Failing that, the first words will do.
fn guessed_owners(root: &Path, files: &[&Path]) -> BTreeMap<String, Vec<PathBuf>> {
    let mut names: Vec<String> = entries(&root.join("usr/share/doc"))
        .iter()
        .map(|dir| file_name(dir))
        .filter(|name| !name.ends_with("-dev"))
        .collect();
    names.sort_by_key(String::len);
    let mut owners: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
    for file in files
        .iter()
        .filter(|file| file.starts_with(root.join("usr/lib")))
    {
        let own = file_name(file).to_ascii_lowercase();
        let stem = own.split(".so").next().unwrap_or_default();
        let words: Vec<&str> = stem.split(['_', '-']).collect();
        let with_words = |count: usize| {
            names.iter().find(|name| {
                words[..count]
                    .iter()
                    .all(|word| name.replace('-', "").contains(word))
            })
        };
        if let Some(name) =
            with_words(words.len()).or_else(|| (2..words.len()).rev().find_map(with_words))
        {
            owners
                .entry(name.clone())
                .or_default()
                .push(file.to_path_buf());
        }
    }
    owners
}

/// The changelog starts with `armnn (20.08-12) unstable; urgency=medium`.
fn changelog_version(docs: &Path) -> Option<String> {
    let path = docs.join("changelog.Debian.gz");
    let file = File::open(path.is_file().then_some(&path)?).ok()?;
    let mut start = Vec::new();
    flate2::read::GzDecoder::new(file)
        .take(256)
        .read_to_end(&mut start)
        .ok()?;
    Some(
        String::from_utf8_lossy(&start)
            .split(['(', ')'])
            .nth(1)?
            .to_owned(),
    )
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
