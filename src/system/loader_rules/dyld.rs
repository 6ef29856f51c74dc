//! Apple's loader. Each dependency is an install name, which is a path. It takes:
//!
//! 1. A library that is loaded already, if that has this path or install name.
//! 2. A file with the last part of the name, in `DYLD_LIBRARY_PATH`.
//! 3. For a name that starts with `@rpath`: each `LC_RPATH` of the library that asks, then those of
//!    the library that loaded it, and so on up to the program.
//! 4. For any other name, that file, after `@loader_path` or `@executable_path` is expanded.
//!
//! `@loader_path` is the folder of the real file, with all links resolved. An unfit file is passed
//! over. Each import must be in the library that it names, or in one that that re-exports.
//!
//! The system's libraries are in the shared cache, and have no files. There are no default folders.
//!
//! Source: `dyld/Loader.cpp` in dyld.

use std::path::{Path, PathBuf};

use super::{Conventions, Loader, OldestMacOs, SearchScope, SearchStep, Skips, System};
use crate::formats::Binary;
use crate::spec::{Set, Severity, Version, starts_with_any};
use crate::system::disk::below;
use crate::system::reason::Reason;

pub(super) struct Dyld;

impl Loader for Dyld {
    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            variable: "DYLD_LIBRARY_PATH",
            origin_tokens: &["@loader_path"],
            resolves_origin: true,
            expands_names: true,
            skips: Skips::AllUnfit,
            has_run_paths: true,
            ignores_case: false,
            matches_sonames: true,
            can_pin: false,
            has_sysroots: false,
            searches_for_system_libraries: false,
            has_global_symbols: false,
            checks_version_needs: false,
            binds_lazily: false,
        }
    }

    fn is_system_library(&self, name: &str) -> bool {
        starts_with_any(name, &["/usr/lib/", "/System/"])
    }

    fn default_dirs(&self, _: &System) -> Vec<PathBuf> {
        Vec::new()
    }

    fn objection(
        &self,
        path: &Path,
        binary: &Binary,
        oldest: OldestMacOs,
    ) -> Option<(Severity, Reason)> {
        /// From this SDK on, a repeated `LC_RPATH` is fatal. macOS 15.4 also refused older files.
        const STRICT_SDK: u64 = 26;
        let (file, mut seen) = (path.to_owned(), Set::default());
        if let Some(entry) = binary.run_path.iter().find(|entry| !seen.insert(entry)) {
            let is_strict = binary.toolchain >= Version::known(&[STRICT_SDK]);
            let entry = entry.clone();
            return Some((
                Severity::error_if(is_strict),
                Reason::RepeatedRunPath { file, entry },
            ));
        }
        // dyld ignores `minos`, and such a library fails only where it lacks a symbol.
        let (Some("macos"), Some(wanted)) = (binary.os, binary.oldest_os.clone()) else {
            return None;
        };
        let limit = oldest().filter(|limit| *limit < wanted)?;
        let reason = Reason::NewerMacOs {
            file,
            wanted,
            limit,
        };
        Some((Severity::Warning, reason))
    }

    fn passes_run_path_down(&self, _: &SearchScope) -> bool {
        true
    }

    fn search_order(
        &self,
        scope: &SearchScope,
        program: &[PathBuf],
        name: &str,
    ) -> Vec<SearchStep> {
        let folder = name.rsplit_once('/').map_or("", |(folder, _)| folder);
        let relative = folder.trim_start_matches("@rpath");
        let dirs = scope
            .all_run_paths(program)
            .iter()
            .map(|dir| below(dir, relative))
            .collect();
        vec![SearchStep::Variable, SearchStep::Dirs(dirs)]
    }
}
