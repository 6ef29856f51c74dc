//! Sub-libraries that share the start of their names, as cuDNN's do. They are opened by name, so
//! where an install lacks one, the loader may take that of another release.

use std::path::Path;

use super::files::Selecting;
use crate::formats::text_after;
use crate::resolve::install::Install;
use crate::spec::{Kind, sort};
use crate::system::{Chain, File, FileUse, Reason};

impl Selecting<'_> {
    /// Adds the sub-libraries that the table doesn't know, and the faults of those that are
    /// missing.
    pub(super) fn add_family(&mut self, start: &str, essential: &[&'static str]) {
        let machine = self.machine;
        let install = self.install;
        let mut stems = Vec::new();
        for (stem, file) in self.family_in(&self.main.dir, start) {
            if !self.selected.files.iter().any(|known| known.file.is(&file)) {
                self.add("", FileUse::SubLibrary, file);
            }
            stems.push(stem);
        }
        stems.extend(self.selected.files.iter().map(|file| file.stem.to_owned()));

        // A refusal rests on the strings of the library that would call `dlopen`.
        let openers =
            self.selected.files.iter().filter(|file| {
                file.stem == install.sdk.main.stem || essential.contains(&file.stem)
            });
        let openers: Vec<File> = openers.map(|file| file.file.clone()).collect();
        let opener_of = |stem: &str| {
            let names_it = |file: &&File| {
                text_after(&file.path, stem, &|rest| rest.starts_with(['.', '6'])).is_some()
            };
            openers.iter().find(names_it).map(File::own_name)
        };
        for stem in essential {
            if !self.selected.missing_sub_libraries.contains(stem) {
                continue;
            }
            if let Some(opener) = opener_of(stem) {
                let number = install
                    .major()
                    .map(|major| format!(".{major}"))
                    .unwrap_or_default();
                let name = machine
                    .target
                    .library_name(stem, Kind::Shared)
                    .replace(".so", &format!(".so{number}"));
                let chain = Chain(vec![opener, name]);
                self.selected.faults.push(Reason::MissingOpened {
                    chain,
                    sdk: install.sdk,
                    stem,
                    elsewhere: None,
                });
            }
        }
        for dir in &[&machine.loader_path(), machine.system_dirs()].concat() {
            for (stem, other) in self.family_in(dir, start) {
                if stems.contains(&stem) {
                    continue;
                }
                let mains = machine.named_in(install.sdk, dir, install.sdk.main.stem);
                let main = mains.iter().find_map(|(path, _)| {
                    machine
                        .open(path)
                        .ok()
                        .filter(|main| main.binary.kind == Kind::Shared)
                });
                let release =
                    main.and_then(|main| Install::around(machine, install.sdk, main).version);
                let is_same_release = release == install.version
                    && release.as_ref().is_some_and(|version| version.has_minor());
                if let (false, Some(opener)) = (is_same_release, opener_of(&stem)) {
                    self.selected.faults.push(Reason::MixesReleases {
                        opener,
                        other: other.found,
                        release,
                    });
                }
                stems.push(stem);
            }
        }
    }

    /// The shared libraries in `dir` of the install's major version whose stems have this start.
    fn family_in(&self, dir: &Path, start: &str) -> Vec<(String, File)> {
        let sdk = self.install.sdk;
        let mut found = Vec::new();
        for entry in &self.machine.disk.list(dir).entries {
            let name = entry.lower.strip_prefix("lib").unwrap_or(&entry.lower);
            if !name.starts_with(start) {
                continue;
            }
            // The stem ends before `.so.9`, or before the `64_9.dll` of a DLL.
            let stem = name
                .split('.')
                .next()
                .and_then(|stem| stem.split("64_").next())
                .unwrap_or(name);
            let is_of_this_major = sdk.parse_name(&entry.lower, stem).is_some_and(|parsed| {
                parsed.kind == Kind::Shared
                    && parsed.numbers.first().copied() == self.install.major()
            });
            if is_of_this_major {
                let file = self.machine.library(dir, &entry.name.to_string_lossy());
                found.extend(file.map(|file| (stem.to_owned(), file)));
            }
        }
        sort(&mut found, &|(_, a), (_, b)| a.found.cmp(&b.found));
        found
    }
}
