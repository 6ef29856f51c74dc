//! What the loaders of ELF systems have in common.

use std::path::PathBuf;

use super::{Conventions, Skips, System};
use crate::spec::push_new;
use crate::system::disk::below;

pub(super) const CONVENTIONS: Conventions = Conventions {
    variable: "LD_LIBRARY_PATH",
    origin_tokens: &["$ORIGIN", "${ORIGIN}"],
    resolves_origin: false,
    expands_names: false,
    skips: Skips::OtherCpus,
    has_run_paths: true,
    ignores_case: false,
    matches_sonames: true,
    can_pin: false,
    has_sysroots: true,
    searches_for_system_libraries: true,
    has_global_symbols: true,
    checks_version_needs: true,
    binds_lazily: false,
};

/// Where below `/usr` the system keeps its C library: `lib/x86_64-linux-gnu`.
pub(super) fn lib_dir_name(system: &System) -> String {
    for dir in [&format!("lib/{}", system.target.multiarch()), "lib64"] {
        let has_libc = |base| below(system.root, &format!("{base}/{dir}/libc.so.6")).exists();
        if has_libc("") || has_libc("usr") {
            return dir.to_owned();
        }
    }
    "lib".to_owned()
}

/// `/lib` and `/usr/lib`, in the forms that the system has.
pub(super) fn usual_dirs(system: &System) -> Vec<PathBuf> {
    let multiarch = format!("lib/{}", system.target.multiarch());
    // A system with multiarch folders, such as Debian, does not search `lib64`.
    let has_multiarch = lib_dir_name(system) == multiarch;
    let mut paths = Vec::new();
    for name in [&multiarch, "lib64", "lib"] {
        if name != "lib64" || !has_multiarch {
            paths.extend([name.to_owned(), format!("usr/{name}")]);
        }
    }
    existing(system, &paths)
}

/// Those of the target's `paths` that exist, each once and without links.
pub(super) fn existing(system: &System, paths: &[String]) -> Vec<PathBuf> {
    let mut dirs = Vec::new();
    for path in paths {
        if let Some(dir) = system.disk.real_dir(&below(system.root, path)) {
            push_new(&mut dirs, dir);
        }
    }
    dirs
}

/// A colon parts the entries of a run path, and nothing escapes it or a token.
pub(super) fn can_have_on_run_path(dir: &str) -> bool {
    let dir = dir.replace("${", "$");
    ![":", "$ORIGIN", "$LIB", "$PLATFORM"]
        .iter()
        .any(|special| dir.contains(special))
}
