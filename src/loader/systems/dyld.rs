//! Apple's loader. Each dependency is an install name, which is a path. It takes:
//!
//! 1. A library that is loaded already, if that has this path or install name.
//! 2. A file with the last part of the name, in `DYLD_LIBRARY_PATH`.
//! 3. For a name that starts with `@rpath`: each `LC_RPATH` of the library that asks, then those of
//!    the library that loaded it, and so on up to the program.
//! 4. For any other name, that file, after `@loader_path` is expanded.
//!
//! The system's libraries are in the shared cache, and have no files. There are no default folders.
//!
//! Source: `dyld/Loader.cpp` in dyld.

use std::path::{Path, PathBuf};

use super::starts_with_any;
use crate::machine::Machine;
use crate::machine::disk::below;
use crate::machine::loader::{Conventions, Loader, SearchScope, SearchStep};

pub(super) struct Dyld;

impl Loader for Dyld {
    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            variable: "DYLD_LIBRARY_PATH",
            origin_tokens: &["@loader_path"],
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

    fn default_dirs(&self, _: &Machine, _: &Path) -> Vec<PathBuf> {
        Vec::new()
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
