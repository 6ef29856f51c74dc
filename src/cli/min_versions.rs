//! The oldest system that some files run on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value, json};

use crate::inspect::Binary;
use crate::loader::versions::{family, glibc_with, numbers};
use crate::text::{base_name, one_line};
use crate::version::Version;

/// The families of version needs besides glibc's, each with its key in the JSON.
const FAMILIES: [(&str, &str); 3] = [
    ("GLIBCXX_", "libstdc++"),
    ("CXXABI_", "cxxabi"),
    ("GCC_", "libgcc"),
];

/// What some files ask of the system.
#[derive(Default)]
pub(super) struct MinVersions {
    /// By key, the highest version that is needed, and the first file that needs it.
    versions: BTreeMap<&'static str, (Vec<u64>, String)>,
    libraries: BTreeSet<String>,
}

impl MinVersions {
    /// `is_served` tells whether a library comes with the files, and not from the system.
    pub(super) fn of(
        files: Vec<(String, Arc<Binary>)>,
        is_served: &dyn Fn(&str) -> bool,
    ) -> MinVersions {
        let sonames: BTreeSet<&str> = files
            .iter()
            .filter(|(name, _)| is_served(name))
            .filter_map(|(_, binary)| binary.name.as_deref())
            .collect();
        let is_systems = |entry: &str| !is_served(base_name(entry)) && !sonames.contains(&entry);
        let mut found = MinVersions::default();
        for (name, binary) in &files {
            found.libraries.extend(
                binary
                    .needed
                    .iter()
                    .filter(|entry| is_systems(entry))
                    .cloned(),
            );
            for need in binary
                .version_needs
                .iter()
                .filter(|need| is_systems(&need.library))
            {
                let other = || {
                    let (_, key) = FAMILIES
                        .iter()
                        .find(|(start, _)| *start == family(&need.version))?;
                    Some((*key, numbers(&need.version)?))
                };
                let Some((key, version)) = glibc_with(&need.version)
                    .map(|version| ("glibc", version))
                    .or_else(other)
                else {
                    continue;
                };
                let highest = found.versions.entry(key).or_default();
                if version > highest.0 {
                    *highest = (version, name.clone());
                }
            }
        }
        found
    }

    pub(super) fn as_text(&self) -> String {
        let mut text = String::new();
        for (key, title) in [
            ("glibc", "glibc "),
            ("libstdc++", "libstdc++ with GLIBCXX_"),
            ("cxxabi", "libstdc++ with CXXABI_"),
        ] {
            if let Some((version, file)) = self.versions.get(key) {
                text += &format!(
                    "needs {title}{} or later, for {}\n",
                    Version::of(version),
                    one_line(file)
                );
            }
        }
        if !self.libraries.is_empty() {
            let names = Vec::from_iter(self.libraries.iter().map(String::as_str));
            text += &format!("expects of the system: {}\n", one_line(&names.join(", ")));
        }
        text
    }

    /// Adds the keys `min_versions` and `system_libraries`.
    pub(super) fn add_to(&self, report: &mut Value) {
        let versions = self.versions.iter().map(|(key, (version, file))| {
            (
                *key,
                json!({ "version": Version::of(version).to_string(), "file": file }),
            )
        });
        report["min_versions"] = Value::from_iter(versions);
        report["system_libraries"] = json!(self.libraries);
    }
}
