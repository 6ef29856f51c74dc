//! The bill of materials, in CycloneDX 1.6. It has no date, so the same files give the same text.
//!
//! It is the folder's manifest too: it lists each file that mlfind has put there, by its path from the
//! bill, so that a later run knows what it may replace.

use std::fs;
use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::layout::relative;
use crate::formats::bill::PATTERN;
use crate::formats::read_text;
use crate::spec::push_new;
use crate::system::{Disk, parent};

/// The property that names an SDK which a file was bundled for, in a bill that has no program.
const WANTED_BY: &str = "mlfind:for";

/// The files of one program, or of the requirements that were bundled with none.
#[derive(Clone, Default)]
pub(super) struct Bill {
    /// From the bundle's folder, as the paths of the entries are.
    pub(super) path: PathBuf,
    pub(super) program: Option<Entry>,
    pub(super) entries: Vec<Entry>,
    /// The packages whose code is linked into the program.
    pub(super) linked_in: Vec<Value>,
}

/// One file of a bundle.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Entry {
    pub(super) path: PathBuf,
    /// In hex.
    pub(super) sha256: String,
    /// Of its SDK, if it is the main library of one.
    pub(super) version: Option<String>,
    /// The component of its package, without the files. Null if no record names one.
    pub(super) package: Value,
    pub(super) wanted_by: Vec<String>,
}

impl Bill {
    /// The bills that mlfind has written in the folder `dir` of the bundle `root`. Other tools give
    /// theirs the same ending.
    pub(super) fn all_in(root: &Path, dir: &Path) -> Vec<Bill> {
        let paths = Disk::default().glob(&root.join(dir), PATTERN);
        paths
            .iter()
            .filter_map(|path| Bill::read(root, path.strip_prefix(root).ok()?))
            .collect()
    }

    fn read(root: &Path, path: &Path) -> Option<Bill> {
        let bom: Value = serde_json::from_str(&read_text(&root.join(path))?).ok()?;
        if bom["metadata"]["tools"]["components"][0]["name"] != "mlfind" {
            return None;
        }
        let entry = |file: &Value, package: &Value| Entry::read(parent(path), file, package);
        let mut bill = Bill {
            path: path.to_owned(),
            program: entry(&bom["metadata"]["component"], &Value::Null),
            ..Bill::default()
        };
        for component in bom["components"].as_array()? {
            let mut package = component.clone();
            match package.as_object_mut()?.shift_remove("components") {
                Some(Value::Array(files)) => bill
                    .entries
                    .extend(files.iter().filter_map(|file| entry(file, &package))),
                _ => bill.entries.extend(entry(component, &Value::Null)),
            }
            if package["properties"].is_array() && package["purl"].is_string() {
                bill.linked_in.push(package);
            }
        }
        // A bill with no serial number lists no licence texts, but has a folder of them for each package.
        if bom["serialNumber"].is_null() {
            for owner in bill.entries.clone() {
                let dir = parent(path).join(super::packages::licence_dir(
                    owner.package["name"].as_str().unwrap_or("?"),
                ));
                for text in files_below(root, &dir) {
                    let sha256 = super::copy::sha256(&root.join(&text)).unwrap_or_default();
                    push_new(
                        &mut bill.entries,
                        Entry {
                            path: text,
                            sha256,
                            ..owner.clone()
                        },
                    );
                }
            }
        }
        Some(bill)
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().chain(&self.program)
    }

    /// Each package is a component, with its files as components of its own.
    pub(super) fn render(&self) -> String {
        let dir = parent(&self.path);
        let mut packages = Vec::new();
        let owners = self.entries.iter().map(|entry| &entry.package);
        for package in owners.chain(&self.linked_in) {
            push_new(&mut packages, package);
        }
        packages.sort_by_key(|package| (package.is_null(), package["name"].as_str()));
        let mut components = Vec::new();
        for package in packages {
            let files = self
                .entries
                .iter()
                .filter(|entry| entry.package == *package)
                .map(|entry| entry.render("file", dir));
            if package.is_null() {
                components.extend(files);
            } else {
                let mut component = package.clone();
                component["components"] = files.collect();
                components.push(component);
            }
        }
        let tool = json!({ "type": "application", "name": "mlfind", "version": env!("CARGO_PKG_VERSION") });
        let mut metadata = json!({ "tools": { "components": [tool] } });
        if let Some(program) = &self.program {
            metadata["component"] = program.render("application", dir);
        }
        // A UUID of version 8, whose bits are for its maker to choose.
        let hex = format!("{:x}", Sha256::digest(format!("{metadata}{components:?}")));
        let serial = format!(
            "urn:uuid:{}-{}-8{}-8{}-{}",
            &hex[..8],
            &hex[8..12],
            &hex[12..15],
            &hex[15..18],
            &hex[18..30]
        );
        let bom = json!({
            "bomFormat": "CycloneDX",
            "specVersion": "1.6",
            "serialNumber": serial,
            "version": 1,
            "metadata": metadata,
            "components": components,
        });
        format!("{bom:#}\n")
    }
}

impl Entry {
    /// `None` for a name that leads out of the bundle's folder.
    fn read(dir: &Path, file: &Value, package: &Value) -> Option<Entry> {
        let mut path = dir.to_owned();
        for part in Path::new(file["name"].as_str()?).components() {
            match part {
                Component::Normal(name) => path.push(name),
                Component::ParentDir if path.pop() => {}
                _ => return None,
            }
        }
        let properties = file["properties"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|property| property["name"] == WANTED_BY);
        Some(Entry {
            path,
            sha256: file["hashes"][0]["content"].as_str()?.to_owned(),
            version: file["version"].as_str().map(str::to_owned),
            package: package.clone(),
            wanted_by: properties
                .filter_map(|property| Some(property["value"].as_str()?.to_owned()))
                .collect(),
        })
    }

    /// The version comes right after the name, where `formats::bill` looks for it.
    fn render(&self, kind: &str, dir: &Path) -> Value {
        let mut file = json!({ "type": kind, "name": relative(dir, &self.path) });
        if let Some(version) = &self.version {
            file["version"] = json!(version);
        }
        file["hashes"] = json!([{ "alg": "SHA-256", "content": self.sha256 }]);
        if !self.wanted_by.is_empty() {
            file["properties"] = self
                .wanted_by
                .iter()
                .map(|sdk| json!({ "name": WANTED_BY, "value": sdk }))
                .collect();
        }
        file
    }
}

/// The files in and below the folder `dir` of `root`, by their paths from `root`. No link is followed.
pub(super) fn files_below(root: &Path, dir: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(root.join(dir)).into_iter().flatten().flatten() {
        let path = dir.join(entry.file_name());
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => files.extend(files_below(root, &path)),
            _ if entry.path().is_file() => files.push(path),
            _ => {}
        }
    }
    files.sort();
    files
}
