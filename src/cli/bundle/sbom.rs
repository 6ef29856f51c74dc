//! The bill of materials, in CycloneDX 1.6. It has no date, so the same files give the same text.

use std::path::Path;

use serde_json::{Value, json};

use super::Shipped;
use super::packages::SourcePackage;
use crate::formats::read_text;

/// The bill that is to lie at `path`. Each package is a component, with its files as components of
/// its own.
pub(super) fn render(
    program: Option<&Shipped>,
    libraries: &[Shipped],
    packages: &[SourcePackage],
    path: &Path,
) -> String {
    let mut components: Vec<Value> = packages
        .iter()
        .map(|source| package(source, libraries))
        .collect();
    let has_package = |file: &Shipped| {
        packages
            .iter()
            .any(|package| package.files.contains(&file.source))
    };
    components.extend(
        libraries
            .iter()
            .filter(|library| !has_package(library))
            .map(|library| file("file", library)),
    );

    components.extend(still_there(path, libraries));
    let tool =
        json!({ "type": "application", "name": "mlfind", "version": env!("CARGO_PKG_VERSION") });
    let mut metadata = json!({ "tools": { "components": [tool] } });
    if let Some(program) = program {
        metadata["component"] = file("application", program);
    }
    let bom = json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": metadata,
        "components": components,
    });
    format!("{bom:#}\n")
}

/// The bill at `path`, if mlfind wrote it. Other tools give theirs the same name.
pub(super) fn ours(path: &Path) -> Option<Value> {
    let bom: Value = serde_json::from_str(&read_text(path)?).ok()?;
    (bom["metadata"]["tools"]["components"][0]["name"] == "mlfind").then_some(bom)
}

/// What an earlier bundle into the same folder has listed, as far as its files are still there and
/// are not among `libraries`.
fn still_there(path: &Path, libraries: &[Shipped]) -> Vec<Value> {
    let stays = |file: &Value| {
        let name = file["name"].as_str().unwrap_or_default();
        path.with_file_name(name).is_file() && libraries.iter().all(|library| library.name != name)
    };
    let earlier = ours(path).and_then(|bom| bom["components"].as_array().cloned());
    let mut components = earlier.unwrap_or_default();
    components.retain_mut(|component| match component.get_mut("components") {
        Some(Value::Array(files)) => {
            files.retain(stays);
            !files.is_empty()
        }
        _ => stays(component),
    });
    components
}

fn package(package: &SourcePackage, libraries: &[Shipped]) -> Value {
    let mut component = json!({ "type": "library", "name": package.name });
    if let Some(version) = &package.version {
        component["version"] = json!(version);
    }
    component["purl"] = json!(package.purl());
    // A package's own words are seldom an SPDX identifier, and `id` takes nothing else.
    if let Some(name) = &package.licence_name {
        component["licenses"] = json!([{ "license": { "name": name } }]);
    }
    let own = libraries
        .iter()
        .filter(|library| package.files.contains(&library.source));
    component["components"] = own.map(|library| file("file", library)).collect();
    component
}

fn file(kind: &str, file: &Shipped) -> Value {
    json!({ "type": kind, "name": file.name, "hashes": [{ "alg": "SHA-256", "content": file.sha256 }] })
}
