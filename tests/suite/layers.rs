//! The shape of `src/`: imports run one way, and only the tables know a vendor.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::REPO;

/// Each folder, and those that it may import.
const LAYERS: &[(&str, &str)] = &[
    ("spec", ""),
    ("formats", "spec"),
    ("system", "spec formats"),
    ("resolve", "spec formats system"),
    ("advice", "spec formats system resolve"),
    ("link", "spec formats system resolve advice"),
    ("runtime", "spec formats system resolve advice"),
    ("lazy", "spec formats system"),
    ("fetch", "spec formats system"),
    (
        "api",
        "spec formats system resolve advice link runtime lazy fetch",
    ),
    (
        "cli",
        "spec formats system resolve advice link runtime lazy fetch api",
    ),
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect(),
        Err(_) => {
            Vec::from_iter(Some(path.to_owned()).filter(|file| file.extension().unwrap() == "rs"))
        }
    }
}

/// Each line in a folder that is no comment, with its file below `src`. Unit tests don't count.
fn code(folder: &str) -> Vec<(PathBuf, String)> {
    let src = Path::new(REPO).join("src");
    let mut code = Vec::new();
    for file in sources(&src.join(folder))
        .iter()
        .filter(|file| !file.to_str().unwrap().ends_with("tests.rs"))
    {
        let text = fs::read_to_string(file).unwrap();
        let lines = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//") && !line.contains("$crate"));
        code.extend(
            lines.map(|line| (file.strip_prefix(&src).unwrap().to_owned(), line.to_owned())),
        );
    }
    assert!(!code.is_empty(), "{folder}");
    code
}

/// The module paths that a line of `file` names by `crate::` or `super::`, each from the crate's root.
fn imports(file: &Path, line: &str) -> Vec<Vec<String>> {
    let own = file.with_extension("");
    let own = own
        .iter()
        .map(|name| name.to_str().unwrap().to_owned())
        .filter(|name| name != "mod");
    let mut found = Vec::new();
    for word in line.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c)) {
        if word.starts_with("crate::") || word.starts_with("super::") {
            let mut path = Vec::from_iter(own.clone());
            for name in word.split("::").filter(|name| !name.is_empty()) {
                match name {
                    "crate" => path.clear(),
                    "super" => drop(path.pop()),
                    _ => path.push(name.to_owned()),
                }
            }
            found.push(path);
        }
    }
    found
}

#[test]
fn each_folder_imports_only_those_below_it() {
    let folders = fs::read_dir(format!("{REPO}/src"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    assert_eq!(folders.filter(|path| path.is_dir()).count(), LAYERS.len());
    for (folder, below) in LAYERS {
        for (file, line) in code(folder) {
            for path in imports(&file, &line) {
                let top = path.first().map_or("", String::as_str);
                assert!(
                    top == *folder || below.split(' ').any(|name| name == top),
                    "{}: {line}",
                    file.display()
                );
            }
        }
    }
}

#[test]
fn no_two_subfolders_import_each_other() {
    let is_folder = |path: &[String]| Path::new(REPO).join("src").join(path.join("/")).is_dir();
    let mut edges = BTreeSet::new();
    for (file, line) in LAYERS.iter().flat_map(|(folder, _)| code(folder)) {
        let own = Vec::from_iter(
            file.iter()
                .take(2)
                .map(|name| name.to_str().unwrap().to_owned()),
        );
        for other in imports(&file, &line)
            .iter()
            .filter_map(|path| path.get(..2))
        {
            if own != other && own[0] == other[0] && is_folder(&own) && is_folder(other) {
                edges.insert((own.join("/"), other.join("/")));
            }
        }
    }
    assert!(edges.len() > 5, "{edges:?}");
    let circles = edges
        .iter()
        .filter(|(from, to)| edges.contains(&(to.clone(), from.clone())));
    assert_eq!(Vec::from_iter(circles), [] as [&(String, String); 0]);
}

#[test]
fn no_code_outside_the_tables_names_a_vendor() {
    let vendors = [
        "armnn", "cuda", "cudnn", "nvidia", "nvcc", "nvinfer", "onnx", "tensorrt", "torch",
        "openvino", "nccl", "stubs\"", "\".nv_",
    ];
    for (file, line) in LAYERS[1..].iter().flat_map(|(folder, _)| code(folder)) {
        // File formats and one public method go by their makers' names.
        if file.starts_with("formats/model")
            || file.ends_with("fatbin.rs")
            || line.contains("pub fn nvcc")
        {
            continue;
        }
        // A view has a folder of this name.
        let line = line.replace("\"lib/stubs\"", "");
        let names_one = vendors
            .iter()
            .any(|vendor| line.to_lowercase().contains(vendor));
        assert!(!names_one, "{}: {line}", file.display());
    }
}
