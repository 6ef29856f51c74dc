//! The bill of materials, in CycloneDX 1.6. It has no date, so the same files give the same text.

use std::path::Path;

use serde_json::{Value, json};

use super::Shipped;
use super::packages::SourcePackage;
use crate::inspect::read_text;

/// Each package is a component, with its files as components of its own.
pub(super) fn render(
    program: Option<&Shipped>,
    libraries: &[Shipped],
    packages: &[SourcePackage],
) -> String {
    let mut components: Vec<Value> = packages.iter().map(|own| package(own, libraries)).collect();
    let has_package = |file: &Shipped| {
        packages
            .iter()
            .any(|package| package.files.contains(&file.source))
    };
    components.extend(
        libraries
            .iter()
            .filter(|own| !has_package(own))
            .map(|own| file("file", own)),
    );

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

/// Whether mlfind wrote the bill at `path`. Other tools give theirs the same name.
pub(super) fn is_ours(path: &Path) -> bool {
    let bom = read_text(path).and_then(|text| serde_json::from_str::<Value>(&text).ok());
    bom.is_some_and(|bom| bom["metadata"]["tools"]["components"][0]["name"] == "mlfind")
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
    component["components"] = own.map(|own| file("file", own)).collect();
    component
}

fn file(kind: &str, file: &Shipped) -> Value {
    json!({ "type": kind, "name": file.name, "hashes": [{ "alg": "SHA-256", "content": file.sha256 }] })
}
