//! Where an SDK's headers and other components may be.

use std::path::{Path, PathBuf};

use crate::spec::{Sdk, add_new, holds_stubs, push_new};
use crate::system::{Folders, Machine, disk, parent};

impl<'a> Folders<'a> {
    pub(crate) fn of(machine: &'a Machine, sdk: &'static Sdk) -> Self {
        Folders {
            disk: &machine.disk,
            homes: sdk.layout.homes.to_vec(),
            lib_patterns: sdk.layout.lib_patterns(machine.target.format()),
            siblings: sdk.layout.siblings.to_vec(),
        }
    }

    /// The prefixes of the install that `dir` is some folder of, such as its `bin` or `include`.
    pub(crate) fn around(&self, sdk: &Sdk, dir: &Path) -> Vec<PathBuf> {
        let dir = if holds_stubs(dir) { parent(dir) } else { dir };
        let others = ["bin", "include", "targets/*", "targets/*/include"];
        let patterns = [&self.lib_patterns, sdk.layout.include_dirs, &others].concat();
        let mut prefixes = Vec::new();
        for pattern in patterns {
            // `nvvm` counts for `nvvm/lib64`.
            let first = pattern.split('/').next().unwrap_or(pattern);
            for ending in [pattern, first] {
                if let Some(prefix) = disk::strip(dir, ending) {
                    push_new(&mut prefixes, prefix.to_owned());
                }
            }
        }
        for prefix in prefixes.clone() {
            prefixes.extend(self.components_of(&prefix));
        }
        prefixes
    }

    /// The homes beside `prefix`, if that is one of several components of an install.
    fn components_of(&self, prefix: &Path) -> Vec<PathBuf> {
        let mut homes = self.homes(parent(prefix));
        homes.retain(|home| self.siblings(home).contains(&prefix.to_owned()));
        homes
    }
}

/// The include folders that these prefixes have, for the build for this toolkit major.
pub(crate) fn include_dirs(
    machine: &Machine,
    sdk: &Sdk,
    prefixes: &[PathBuf],
    toolkit_major: Option<u64>,
) -> Vec<PathBuf> {
    let multiarch = format!("include/{}", machine.target.multiarch());
    let for_toolkit = toolkit_major.map(|major| format!("include/{major}.*"));
    let mut patterns = vec![&*multiarch];
    patterns.extend(for_toolkit.as_deref());
    patterns.extend([&["include"], sdk.layout.include_dirs].concat());
    let mut dirs = Vec::new();
    for prefix in prefixes {
        add_new(&mut dirs, machine.disk.globs(prefix, &patterns));
    }
    dirs
}

/// The include folders that `paths` may mean: each is one, a prefix of one, or a header in one.
pub(crate) fn include_dirs_meant_by(
    machine: &Machine,
    sdk: &Sdk,
    paths: &[PathBuf],
    toolkit_major: Option<u64>,
) -> Vec<PathBuf> {
    let mut dirs = Vec::new();
    for path in paths.iter().filter(|path| path.is_absolute()) {
        let dir = if path.is_file() { parent(path) } else { path };
        let mut prefixes = vec![dir.to_owned()];
        prefixes.extend(disk::strip(dir, "include").map(Path::to_owned));
        dirs.push(dir.to_owned());
        dirs.extend(include_dirs(machine, sdk, &prefixes, toolkit_major));
        // `include/<name>`, for headers that are included as `<name>/…`.
        dirs.extend(disk::strip(dir, sdk.name).map(Path::to_owned));
    }
    dirs
}
