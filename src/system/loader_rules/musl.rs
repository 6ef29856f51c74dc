//! musl's loader. For a `DT_NEEDED` entry, it takes:
//!
//! 1. Itself, for `libc.so`, `libm.so` and the other parts of the C library.
//! 2. For a name with a slash, that file. Nothing else is tried.
//! 3. A library that an earlier search has found under this name. It never reads a SONAME.
//! 4. `LD_LIBRARY_PATH`.
//! 5. The run path of the library that asks, then that of the library that loaded it, and so on up
//!    to the program. An RPATH and a RUNPATH are alike.
//! 6. The folders in `/etc/ld-musl-<cpu>.path`, or else `/lib`, `/usr/local/lib` and `/usr/lib`.
//!
//! The first file that opens is final, fit or not. It ignores version needs.
//!
//! Source: `ldso/dynlink.c` in musl.

use std::path::PathBuf;

use super::{Conventions, Loader, SearchScope, SearchStep, Skips, System, elf};
use crate::formats::{Binary, read_text};
use crate::spec::is_in_c_library;

pub(super) struct Musl;

impl Loader for Musl {
    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            skips: Skips::Nothing,
            matches_sonames: false,
            searches_for_system_libraries: false,
            checks_version_needs: false,
            ..elf::CONVENTIONS
        }
    }

    fn is_system_library(&self, name: &str) -> bool {
        is_in_c_library(name)
    }

    fn default_dirs(&self, system: &System) -> Vec<PathBuf> {
        let cpu = match system.target.architecture.cpu {
            "x86" => "i386",
            cpu => cpu,
        };
        let pattern = format!("etc/ld-musl-{cpu}*.path");
        let files = system.disk.glob(system.root, &pattern);
        let list = files.first().and_then(|file| read_text(file));
        let list = list.as_deref().unwrap_or("/lib:/usr/local/lib:/usr/lib");
        let mut dirs = Vec::from_iter(list.split([':', '\n']).map(str::to_owned));
        dirs.retain(|dir| dir.starts_with('/'));
        elf::existing(system, &dirs)
    }

    /// Any token but `$ORIGIN` voids the whole run path.
    fn run_path<'a>(&self, binary: &'a Binary) -> Vec<&'a str> {
        let has_other_token = |entry: &String| {
            entry
                .replace("${", "$")
                .replace("$ORIGIN", "")
                .contains('$')
        };
        if binary.run_path.iter().any(has_other_token) {
            return Vec::new();
        }
        binary.run_path.iter().map(String::as_str).collect()
    }

    fn passes_run_path_down(&self, _: &SearchScope) -> bool {
        true
    }

    fn search_order(&self, scope: &SearchScope, program: &[PathBuf], _: &str) -> Vec<SearchStep> {
        use SearchStep::*;
        vec![Variable, Dirs(scope.all_run_paths(program)), System]
    }

    fn can_have_on_run_path(&self, dir: &str) -> bool {
        !dir.contains([':', '$'])
    }
}
