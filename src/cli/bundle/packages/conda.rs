//! Conda: each `conda-meta/*.json` lists a package's files. Its licence texts are mostly left in
//! the package cache.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Sought, SourcePackage, is_licence};
use crate::cli::bundle::bill::files_below;
use crate::formats::read_text;
use crate::spec::{file_name, without_credentials};

pub(super) fn packages(sought: &Sought, prefix: &Path) -> Vec<SourcePackage> {
    let Sought { machine, files, .. } = sought;
    let records = machine
        .disk
        .glob(prefix, "conda-meta/*.json")
        .into_iter()
        .filter_map(|path| read_text(&path));
    // A record can have megabytes, so only those that might do are parsed.
    let names: Vec<String> = files
        .iter()
        .map(|file| format!("{}\"", file_name(file)))
        .collect();
    let records = records.filter(|text| names.iter().any(|name| text.contains(name)));
    records
        .filter_map(|text| package(prefix, &serde_json::from_str(&text).ok()?, files))
        .collect()
}

fn package(prefix: &Path, record: &Value, files: &[&Path]) -> Option<SourcePackage> {
    let text = |key: &str| {
        record[key]
            .as_str()
            .filter(|text| !text.is_empty())
            .map(str::to_owned)
    };
    let listed: Vec<PathBuf> = record["files"]
        .as_array()?
        .iter()
        .filter_map(Value::as_str)
        .map(|name| prefix.join(name))
        .collect();

    let mut texts = Vec::new();
    if let Some(cache) = text("extracted_package_dir") {
        let dir = Path::new(&cache).join("info/licenses");
        texts.extend(
            files_below(&dir, Path::new(""))
                .into_iter()
                .map(|name| (dir.join(&name), name)),
        );
    }
    if texts.is_empty() {
        let is_text = |file: &&PathBuf| {
            (is_licence(file) || file.starts_with(prefix.join("share/licenses"))) && file.is_file()
        };
        texts.extend(
            listed
                .iter()
                .filter(is_text)
                .map(|file| (file.clone(), file_name(file).into())),
        );
    }

    // The channel is a name, or an address that may have the platform after it.
    let subdir = text("subdir");
    let channel = text("channel").and_then(|channel| {
        let channel = without_token(&channel);
        let mut parts = channel.rsplit('/');
        parts
            .find(|part| !part.is_empty() && Some(*part) != subdir.as_deref())
            .map(str::to_owned)
    });
    let qualifiers = [
        ("build", text("build")),
        ("channel", channel),
        ("subdir", subdir),
    ];
    let mut package = SourcePackage {
        texts,
        url: text("url")
            .filter(|url| *url == without_token(url))
            .or_else(|| text("fn")),
        files: listed
            .into_iter()
            .filter(|file| files.contains(&file.as_path()))
            .collect(),
        ..SourcePackage::new("conda", &text("name")?, text("version"), &qualifiers)
    };
    package.set_licence(text("license"), None);
    Some(package)
}

/// The same as [`without_credentials`], and without the `/t/TOKEN` of a conda channel.
fn without_token(url: &str) -> String {
    let url = without_credentials(url);
    match url.split_once("/t/") {
        Some((host, after)) => format!("{host}{}", after.trim_start_matches(|c| c != '/')),
        None => url,
    }
}
