//! Android's loader, from API 24. For a `DT_NEEDED` entry, it takes:
//!
//! 1. A library that is loaded already, if that has this SONAME.
//! 2. For a name with a slash, that file. Nothing else is tried.
//! 3. `LD_LIBRARY_PATH`.
//! 4. The RUNPATH of the library that asks. It ignores an RPATH, and nothing is inherited.
//! 5. The folder that the app's libraries are packed in.
//! 6. The system's public libraries.
//!
//! Source: `linker/linker.cpp` in bionic.

use std::path::{Path, PathBuf};

use super::{Conventions, Loader, OldestMacOs, Runtime, SearchScope, SearchStep, System, elf};
use crate::formats::Binary;
use crate::spec::{Severity, is_in_c_library, starts_with_any};
use crate::system::reason::Reason;

/// What every device has, beyond the C library.
const PUBLIC_LIBRARIES: &[&str] = &[
    "liblog.so",
    "libandroid.so",
    "libz.so",
    "libEGL.so",
    "libGLESv",
    "libneuralnetworks.so",
];

pub(super) struct Bionic;

impl Loader for Bionic {
    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            resolves_origin: true,
            ..elf::CONVENTIONS
        }
    }

    fn is_system_library(&self, name: &str) -> bool {
        is_in_c_library(name) || starts_with_any(name, PUBLIC_LIBRARIES)
    }

    fn default_dirs(&self, system: &System) -> Vec<PathBuf> {
        elf::usual_dirs(system)
    }

    fn runtime_of(&self, name: &str) -> Option<&'static Runtime> {
        (name == "libc++_shared.so").then_some(&Runtime {
            title: "the NDK's libc++_shared.so, which no device has",
            fix: "pack it with the app, from toolchains/llvm/prebuilt/*/sysroot/usr/lib in the NDK",
            is_shipped: true,
            oldest_for: |_| None,
        })
    }

    fn objection(
        &self,
        path: &Path,
        binary: &Binary,
        _: OldestMacOs,
    ) -> Option<(Severity, Reason)> {
        let is_misaligned = binary.architecture.bits == 64 && binary.page_size < 16 << 10;
        is_misaligned.then(|| (Severity::Warning, Reason::SmallPages(path.into())))
    }

    fn run_path<'a>(&self, binary: &'a Binary) -> Vec<&'a str> {
        if !binary.has_runpath {
            return Vec::new();
        }
        binary.run_path.iter().map(String::as_str).collect()
    }

    fn passes_run_path_down(&self, _: &SearchScope) -> bool {
        false
    }

    /// The folders of the SDKs stand for the app's own.
    fn search_order(&self, scope: &SearchScope, program: &[PathBuf], _: &str) -> Vec<SearchStep> {
        use SearchStep::*;
        vec![Variable, Dirs(scope.all_run_paths(program)), System]
    }

    fn can_have_on_run_path(&self, dir: &str) -> bool {
        elf::can_have_on_run_path(dir)
    }
}
