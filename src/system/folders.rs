//! Where an SDK's library folders may be, from above and from within.

use std::path::{Path, PathBuf};

use super::disk::{self, Disk};
use crate::spec::{file_name, holds_stubs};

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

/// The folders of one SDK. The patterns are those of its `Layout`.
pub(crate) struct Folders<'a> {
    pub(crate) disk: &'a Disk,
    pub(crate) homes: Vec<&'a str>,
    pub(crate) lib_patterns: Vec<&'a str>,
    pub(crate) siblings: Vec<(&'a str, &'a str)>,
}

impl Folders<'_> {
    /// The folders below `place` that could be the SDK's own prefix.
    pub(crate) fn homes(&self, place: &Path) -> Vec<PathBuf> {
        let mut homes = Vec::new();
        for base in self.disk.globs(place, BASES) {
            homes.push(base.clone());
            homes.extend(self.disk.globs(&base, &self.homes));
        }
        homes
    }

    /// The library folders that these prefixes have.
    pub(crate) fn lib_dirs(&self, prefixes: &[PathBuf]) -> Vec<PathBuf> {
        let mut dirs = Vec::new();
        for prefix in prefixes {
            dirs.extend(self.disk.globs(prefix, &self.lib_patterns));
        }
        dirs.retain(|dir| !holds_stubs(dir));
        dirs
    }

    /// The prefixes that `dir` could be a library folder of, the nearest first.
    pub(crate) fn prefixes(&self, dir: &Path) -> Vec<PathBuf> {
        let patterns = &self.lib_patterns;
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
    pub(crate) fn siblings(&self, prefix: &Path) -> Vec<PathBuf> {
        let name = glob::Pattern::escape(&file_name(prefix));
        let mut siblings = Vec::new();
        for (home, others) in &self.siblings {
            if disk::strip(prefix, home).is_some() {
                siblings.extend(self.disk.glob(prefix, &others.replace("{name}", &name)));
            }
        }
        siblings
    }
}
