//! Windows' loader. An import is a file name, in any case. It takes:
//!
//! 1. For an API set such as `api-ms-win-crt-runtime-l1-1-0.dll`, the part of Windows that has it.
//! 2. A DLL of that name that is loaded already, whatever its folder.
//! 3. The program's folder. A DLL's own folder is not searched, and there is no run path.
//! 4. System32.
//! 5. `PATH`.
//!
//! Source: "Dynamic-link library search order" in Microsoft's documentation of Win32.

use std::path::{Path, PathBuf};

use super::starts_with_any;
use crate::inspect::Binary;
use crate::machine::Machine;
use crate::machine::loader::{Conventions, Loader, SearchScope, SearchStep};

/// Stands for the program's folder. No file has this token: it makes that folder act as a run path.
const PROGRAM_DIR: &str = "<program>";

pub(super) struct Windows;

impl Loader for Windows {
    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            variable: "PATH",
            origin_tokens: &[PROGRAM_DIR],
            has_run_paths: false,
            ignores_case: true,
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
        starts_with_any(
            &name.to_ascii_lowercase(),
            &["api-ms-", "ext-ms-", "ucrtbase", "kernel32"],
        )
    }

    fn default_dirs(&self, machine: &Machine, _: &Path) -> Vec<PathBuf> {
        Vec::from_iter(machine.system32())
    }

    fn run_path<'a>(&self, binary: &'a Binary) -> Vec<&'a str> {
        if binary.is_program {
            vec![PROGRAM_DIR]
        } else {
            Vec::new()
        }
    }

    fn passes_run_path_down(&self, _: &SearchScope) -> bool {
        true
    }

    /// The DLLs in the SDKs' folders are copied into the program's.
    fn search_order(&self, scope: &SearchScope, program: &[PathBuf], _: &str) -> Vec<SearchStep> {
        use SearchStep::*;
        vec![Dirs(scope.all_run_paths(program)), System, Variable]
    }
}
