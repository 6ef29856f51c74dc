//! The oldest system that some files run on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value, json};

use crate::formats::Binary;
use crate::formats::record::Record;
use crate::spec::{Format, Kind, Part, Role, SdkLibraryName, Version, base_name, one_line};
use crate::system::{Machine, Runtime, family, glibc_with, numbers};

/// The families of version needs besides glibc's. Less the `_`, each is its key in the JSON.
const FAMILIES: [&str; 3] = ["GLIBCXX_", "CXXABI_", "GCC_"];

/// The key for the version of the Visual C++ Redistributable.
const RUNTIME: &str = "MSVC";

/// What some files ask of the system.
#[derive(Default)]
pub(super) struct MinVersions {
    /// By key, the highest version that is needed, and the first file that needs it.
    versions: BTreeMap<&'static str, (Version, String)>,
    libraries: BTreeSet<String>,
    /// What a lazy provider needs, and what `load_lazy!` loads. The program starts without them.
    gpu_libraries: BTreeSet<String>,
    /// A compiler's runtime that is among those libraries.
    runtime: Option<&'static Runtime>,
    /// Whether a program names its own folder, which Linux's loaders read from `/proc`.
    needs_proc: bool,
}

impl MinVersions {
    /// `is_served` tells whether a library comes with the files, and not from the system.
    pub(super) fn of(
        machine: &Machine,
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
            let part = SdkLibraryName::of(name).and_then(|name| name.part);
            let is_provider = part.is_some_and(Part::is_provider);
            for entry in binary.needed.iter().filter(|entry| is_systems(entry)) {
                if is_provider && SdkLibraryName::of(entry).is_some() {
                    found.gpu_libraries.insert(entry.clone());
                } else {
                    found.libraries.insert(entry.clone());
                }
            }
            let mut paths = binary.run_path.iter().chain(&binary.needed);
            found.needs_proc |= binary.interpreter.is_some()
                && machine.target.os == "linux"
                && paths.any(|path| path.starts_with('$'));
            if let (Some("macos"), Some(oldest)) = (binary.os, &binary.oldest_os) {
                found.raise("macOS", oldest.clone(), name);
            }
            let mut of_system = binary.needed.iter().filter(|entry| is_systems(entry));
            if let Some(runtime) = of_system.find_map(|entry| machine.loader.runtime_of(entry)) {
                found.runtime = Some(runtime);
                if let Some(version) = (runtime.oldest_for)(binary) {
                    found.raise(RUNTIME, version, name);
                }
            }
            for need in &binary.version_needs {
                if !is_systems(&need.library) {
                    continue;
                }
                let other = || {
                    let start = FAMILIES
                        .iter()
                        .find(|start| **start == family(&need.version))?;
                    Some((start.trim_end_matches('_'), numbers(&need.version)?))
                };
                let Some((key, version)) = glibc_with(&need.version)
                    .map(|version| ("GLIBC", version))
                    .or_else(other)
                else {
                    continue;
                };
                found.raise(key, version, name);
            }
        }
        found
    }

    /// Adds what `load_lazy!` will look for.
    pub(super) fn add_lazy(&mut self, machine: &Machine, record: &Record) {
        for lazy in &record.sdks {
            if !lazy.requirement.has_jump_table() {
                continue;
            }
            let (requirement, sdk) = (&lazy.requirement, lazy.requirement.sdk);
            let mut parts = Vec::from_iter(
                requirement
                    .extras()
                    .iter()
                    .filter_map(|extra| sdk.part(extra)),
            );
            if !requirement.is_linked_in() {
                parts.push(&sdk.main);
            }
            let is_elf = machine.target.format() == Format::Elf;
            for part in parts {
                let name = machine.target.library_name(part.stem, Kind::Shared);
                let is_drivers = matches!(part.role, Role::Driver | Role::Compiler(_));
                self.gpu_libraries
                    .insert(match (sdk.driver, &lazy.version) {
                        (Some(driver), _) if is_drivers && is_elf => driver.soname.to_owned(),
                        (Some(driver), _) if is_drivers => driver.dll.to_owned(),
                        (_, Some(version)) if is_elf => {
                            let major = version.part(0);
                            format!("{name}.{}", part.number_in(major).unwrap_or(major))
                        }
                        _ => name,
                    });
            }
        }
    }

    fn raise(&mut self, key: &'static str, version: Version, file: &str) {
        if self
            .versions
            .get(key)
            .is_none_or(|(known, _)| version > *known)
        {
            self.versions.insert(key, (version, file.to_owned()));
        }
    }

    pub(super) fn as_text(&self) -> String {
        let mut text = String::new();
        for (key, title) in [
            ("macOS", "macOS "),
            ("GLIBC", "glibc "),
            ("GLIBCXX", "libstdc++ with GLIBCXX_"),
            ("CXXABI", "libstdc++ with CXXABI_"),
        ] {
            if let Some((version, file)) = self.versions.get(key) {
                text += &format!("needs {title}{version} or later, for {}\n", one_line(file));
            }
        }
        match (self.runtime, self.versions.get(RUNTIME)) {
            (Some(runtime), Some((version, file))) => {
                text += &format!(
                    "needs {} {version} or later, for {}\n",
                    runtime.title,
                    one_line(file)
                )
            }
            (Some(runtime), None) => text += &format!("needs {}\n", runtime.title),
            (None, _) => {}
        }
        if self.needs_proc {
            text += "needs /proc mounted, also in a chroot, to find its own folder\n";
        }
        for (title, names) in [
            ("expects of the system", &self.libraries),
            ("uses for the GPU", &self.gpu_libraries),
        ] {
            if !names.is_empty() {
                let names = Vec::from_iter(names.iter().map(String::as_str));
                text += &format!("{title}: {}\n", one_line(&names.join(", ")));
            }
        }
        text
    }

    /// Adds the keys `min_versions`, `min_versions_set_by`, `system_libraries` and `gpu_libraries`.
    pub(super) fn add_to(&self, report: &mut Value) {
        let all = || self.versions.iter();
        let versions = all().map(|(key, (version, _))| (*key, version.to_string()));
        report["min_versions"] = Value::from_iter(versions);
        report["min_versions_set_by"] =
            Value::from_iter(all().map(|(key, (_, file))| (*key, &**file)));
        report["system_libraries"] = json!(self.libraries);
        report["gpu_libraries"] = json!(self.gpu_libraries);
    }
}
