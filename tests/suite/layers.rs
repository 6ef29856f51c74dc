//! The shape of `src/`: imports run one way, and only `sdk/` knows a vendor.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::REPO;

/// The private modules, in the order in which `lib.rs` declares them.
fn layers() -> Vec<String> {
    let root = fs::read_to_string(format!("{REPO}/src/lib.rs")).unwrap();
    let names = root
        .lines()
        .filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';'));
    names
        .filter(|name| *name != "tests")
        .map(str::to_owned)
        .collect()
}

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect(),
        Err(_) => Vec::from_iter(Some(path.with_extension("rs")).filter(|file| file.exists())),
    }
}

/// Each line of a module that is no comment, with its file.
fn code(layer: &str) -> Vec<(PathBuf, String)> {
    let mut code = Vec::new();
    for file in sources(&Path::new(REPO).join("src").join(layer)) {
        let text = fs::read_to_string(&file).unwrap();
        let lines = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        code.extend(lines.map(|line| (file.clone(), line.to_owned())));
    }
    assert!(!code.is_empty(), "{layer}");
    code
}

#[test]
fn each_module_imports_only_those_before_it() {
    let layers = layers();
    assert_eq!(layers.last().unwrap(), "cli");
    for (rank, layer) in layers.iter().enumerate() {
        for (file, line) in code(layer)
            .iter()
            .filter(|(_, line)| !line.contains("$crate"))
        {
            for path in line.split("crate::").skip(1) {
                let module = path
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
                    .unwrap();
                assert!(
                    layers[..=rank].iter().any(|earlier| earlier == module),
                    "{}: {line}",
                    file.display()
                );
            }
        }
    }
}

#[test]
fn no_code_outside_the_tables_names_a_vendor() {
    let vendors = [
        "armnn", "cuda", "cudnn", "nvidia", "nvcc", "nvinfer", "onnx", "tensorrt", "torch",
        "openvino", "nccl", "stubs\"",
    ];
    for layer in layers()
        .iter()
        .filter(|layer| !["sdk", "cli"].contains(&layer.as_str()))
    {
        for (file, line) in code(layer) {
            // File formats and one public method go by their makers' names.
            if file.to_str().unwrap().contains("inspect/model") || line.contains("pub fn nvcc") {
                continue;
            }
            let names_one = vendors
                .iter()
                .any(|vendor| line.to_lowercase().contains(vendor));
            assert!(!names_one, "{}: {line}", file.display());
        }
    }
}
