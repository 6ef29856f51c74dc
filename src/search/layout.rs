//! Where an SDK's folders may be, from above and from within.

use std::path::{Path, PathBuf};

use super::Search;
use super::disk::{self, file_name, parent};
use super::names::holds_stubs;
use crate::sdk::Sdk;
use crate::target::Format;
use crate::text::push_new;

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
const LIB_DIRS: &[&str] = &["lib", "lib64", "lib/*-linux-*", ""];
/// A folder named by a number holds the build for that toolkit.
const WINDOWS_DIRS: &[&str] = &[
    "bin",
    "bin/[ax][r68]*",
    "bin/[0-9]*",
    "bin/[0-9]*/[ax][r68]*",
    "lib/[ax][r68]*",
    "lib/Win32",
    "lib/[0-9]*",
    "lib/[0-9]*/[ax][r68]*",
];

/// The toolkit major that a Windows folder such as `bin/12.9/x64` is for.
pub(crate) fn toolkit_of_dir(dir: &Path) -> Option<u64> {
    let numbered = dir
        .ancestors()
        .take(2)
        .find(|dir| ["bin", "lib", "include"].contains(&&*file_name(parent(dir))))?;
    file_name(numbered).split_once('.')?.0.parse().ok()
}

impl Search {
    fn lib_patterns(&self, sdk: &Sdk) -> Vec<&'static str> {
        let windows = if self.target.format() == Format::Pe {
            WINDOWS_DIRS
        } else {
            &[]
        };
        [sdk.layout.lib_dirs, windows, LIB_DIRS].concat()
    }

    /// The folders below `place` that could be the SDK's own prefix.
    pub(crate) fn homes(&self, sdk: &Sdk, place: &Path) -> Vec<PathBuf> {
        let mut homes = Vec::new();
        for base in BASES.iter().flat_map(|pattern| self.glob(place, pattern)) {
            homes.push(base.clone());
            for pattern in sdk.layout.homes {
                homes.extend(self.glob(&base, pattern));
            }
        }
        homes
    }

    pub(crate) fn lib_dirs(&self, sdk: &Sdk, home: &Path) -> Vec<PathBuf> {
        let mut dirs = Vec::new();
        for pattern in self.lib_patterns(sdk) {
            dirs.extend(self.glob(home, pattern));
        }
        dirs.retain(|dir| !holds_stubs(dir));
        dirs
    }

    /// The prefixes that `dir` could be a library folder of, the nearest first.
    pub(crate) fn prefixes(&self, sdk: &Sdk, dir: &Path) -> Vec<PathBuf> {
        let patterns = self.lib_patterns(sdk);
        let stripped: Vec<&Path> = patterns
            .iter()
            .filter_map(|pattern| disk::strip(dir, pattern))
            .collect();
        dir.ancestors()
            .filter(|above| stripped.contains(above))
            .map(Path::to_owned)
            .collect()
    }

    /// The other prefixes that make one install with `prefix`.
    pub(crate) fn siblings(&self, sdk: &Sdk, prefix: &Path) -> Vec<PathBuf> {
        let name = glob::Pattern::escape(&file_name(prefix));
        let mut siblings = Vec::new();
        for (own, others) in sdk.layout.siblings {
            if disk::strip(prefix, own).is_some() {
                siblings.extend(self.glob(prefix, &others.replace("{name}", &name)));
            }
        }
        siblings
    }

    pub(crate) fn include_dirs(
        &self,
        sdk: &Sdk,
        prefixes: &[PathBuf],
        toolkit: Option<u64>,
    ) -> Vec<PathBuf> {
        let mut patterns = vec![format!("include/{}", self.target.multiarch())];
        patterns.extend(toolkit.map(|major| format!("include/{major}.*")));
        patterns.push("include".to_owned());
        patterns.extend(
            sdk.layout
                .include_dirs
                .iter()
                .map(|pattern| pattern.to_string()),
        );
        let mut dirs = Vec::new();
        for prefix in prefixes {
            for pattern in &patterns {
                for dir in self.glob(prefix, pattern) {
                    push_new(&mut dirs, dir);
                }
            }
        }
        dirs
    }

    /// The include folders that `paths` may mean: each is one, a prefix of one, or a header in one.
    pub(crate) fn at_or_below(
        &self,
        sdk: &Sdk,
        paths: &[PathBuf],
        toolkit: Option<u64>,
    ) -> Vec<PathBuf> {
        let mut dirs = Vec::new();
        for path in paths.iter().filter(|path| path.is_absolute()) {
            let dir = if path.is_file() { parent(path) } else { path };
            let prefixes = [Some(dir), disk::strip(dir, "include")]
                .into_iter()
                .flatten()
                .map(Path::to_owned);
            dirs.push(dir.to_owned());
            dirs.extend(self.include_dirs(sdk, &prefixes.collect::<Vec<_>>(), toolkit));
            // `include/armnn`, for headers that are included as `armnn/…`.
            dirs.extend(disk::strip(dir, sdk.name).map(Path::to_owned));
        }
        dirs
    }
}
