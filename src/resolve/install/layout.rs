//! Where an SDK's folders and files may be, from above and from within.

use std::path::{Path, PathBuf};

use crate::spec::sdk::{Sdk, holds_stubs};
use crate::spec::target::Format;
use crate::spec::text::{file_name, push_new};
use crate::system::disk::{self, parent};
use crate::system::machine::Machine;

/// Below a place that someone names: an unpacked package, a Windows conda prefix, and wheels, which
/// Debian's pip puts under `local`.
const BASES: &[&str] = &[
    "",
    "usr",
    "Library",
    "lib/python*/*-packages",
    "lib64/python*/site-packages",
    "local/lib/python*/dist-packages",
    "Lib/site-packages",
];
/// Below its prefix, where any SDK may keep its libraries.
const LIB_DIRS: &[&str] = &["lib", "lib64", "lib/*-linux-*", ""];
/// The same for Windows, where `x64`, `x86` and `arm64` name the CPU.
const WINDOWS_DIRS: &[&str] = &["bin", "lib/[ax][r68]*"];

/// The folders of one SDK on one machine.
#[derive(Clone, Copy)]
pub(crate) struct Folders<'a> {
    machine: &'a Machine,
    sdk: &'static Sdk,
}

impl<'a> Folders<'a> {
    pub(crate) fn of(machine: &'a Machine, sdk: &'static Sdk) -> Self {
        Folders { machine, sdk }
    }

    fn lib_patterns(self) -> Vec<&'static str> {
        let layout = &self.sdk.layout;
        match self.machine.target.format() {
            Format::Pe => [layout.lib_dirs, WINDOWS_DIRS, layout.windows_dirs, LIB_DIRS].concat(),
            _ => [layout.lib_dirs, LIB_DIRS].concat(),
        }
    }

    /// The folders below `place` that could be the SDK's own prefix.
    pub(crate) fn homes(self, place: &Path) -> Vec<PathBuf> {
        let mut homes = Vec::new();
        for base in BASES
            .iter()
            .flat_map(|pattern| self.machine.disk.glob(place, pattern))
        {
            homes.push(base.clone());
            for pattern in self.sdk.layout.homes {
                homes.extend(self.machine.disk.glob(&base, pattern));
            }
        }
        homes
    }

    /// The library folders that these prefixes have.
    pub(crate) fn lib_dirs(self, prefixes: &[PathBuf]) -> Vec<PathBuf> {
        let patterns = self.lib_patterns();
        let mut dirs = Vec::new();
        for prefix in prefixes {
            for pattern in &patterns {
                dirs.extend(self.machine.disk.glob(prefix, pattern));
            }
        }
        dirs.retain(|dir| !holds_stubs(dir));
        dirs
    }

    /// The prefixes that `dir` could be a library folder of, the nearest first.
    pub(crate) fn prefixes(self, dir: &Path) -> Vec<PathBuf> {
        let patterns = self.lib_patterns();
        let stripped: Vec<&Path> = patterns
            .iter()
            .filter_map(|pattern| disk::strip(dir, pattern))
            .collect();
        dir.ancestors()
            .filter(|above| stripped.contains(above))
            .map(Path::to_owned)
            .collect()
    }

    /// The prefixes of the install that `dir` is some folder of, such as its `bin` or `include`.
    pub(crate) fn around(self, dir: &Path) -> Vec<PathBuf> {
        let dir = if holds_stubs(dir) { parent(dir) } else { dir };
        let others = ["bin", "include", "targets/*", "targets/*/include"];
        let patterns = [&self.lib_patterns(), self.sdk.layout.include_dirs, &others].concat();
        let mut prefixes = Vec::new();
        for pattern in patterns {
            // `nvvm` counts for `nvvm/lib64`.
            let first = pattern.split('/').next().unwrap_or(pattern);
            for prefix in [pattern, first]
                .into_iter()
                .filter_map(|ending| disk::strip(dir, ending))
            {
                push_new(&mut prefixes, prefix.to_owned());
            }
        }
        let siblings: Vec<PathBuf> = prefixes
            .iter()
            .flat_map(|prefix| self.components_of(prefix))
            .collect();
        [prefixes, siblings].concat()
    }

    /// The homes beside `prefix`, if that is one of several components of an install.
    fn components_of(self, prefix: &Path) -> Vec<PathBuf> {
        let mut homes = self.homes(parent(prefix));
        homes.retain(|home| self.siblings(home).contains(&prefix.to_owned()));
        homes
    }

    /// The other prefixes that make one install with `prefix`.
    pub(crate) fn siblings(self, prefix: &Path) -> Vec<PathBuf> {
        let name = glob::Pattern::escape(&file_name(prefix));
        let mut siblings = Vec::new();
        for (own, others) in self.sdk.layout.siblings {
            if disk::strip(prefix, own).is_some() {
                siblings.extend(
                    self.machine
                        .disk
                        .glob(prefix, &others.replace("{name}", &name)),
                );
            }
        }
        siblings
    }

    /// The include folders that these prefixes have, for the build for this toolkit major.
    pub(crate) fn include_dirs(
        self,
        prefixes: &[PathBuf],
        toolkit_major: Option<u64>,
    ) -> Vec<PathBuf> {
        let mut patterns = vec![format!("include/{}", self.machine.target.multiarch())];
        patterns.extend(toolkit_major.map(|major| format!("include/{major}.*")));
        patterns.push("include".to_owned());
        patterns.extend(
            self.sdk
                .layout
                .include_dirs
                .iter()
                .map(|pattern| pattern.to_string()),
        );
        let mut dirs = Vec::new();
        for prefix in prefixes {
            for dir in patterns
                .iter()
                .flat_map(|pattern| self.machine.disk.glob(prefix, pattern))
            {
                push_new(&mut dirs, dir);
            }
        }
        dirs
    }

    /// The include folders that `paths` may mean: each is one, a prefix of one, or a header in one.
    pub(crate) fn include_dirs_meant_by(
        self,
        paths: &[PathBuf],
        toolkit_major: Option<u64>,
    ) -> Vec<PathBuf> {
        let mut dirs = Vec::new();
        for path in paths.iter().filter(|path| path.is_absolute()) {
            let dir = if path.is_file() { parent(path) } else { path };
            let mut prefixes = vec![dir.to_owned()];
            prefixes.extend(disk::strip(dir, "include").map(Path::to_owned));
            dirs.push(dir.to_owned());
            dirs.extend(self.include_dirs(&prefixes, toolkit_major));
            // `include/<name>`, for headers that are included as `<name>/…`.
            dirs.extend(disk::strip(dir, self.sdk.name).map(Path::to_owned));
        }
        dirs
    }
}
