//! What the loaders of ELF systems have in common.

use std::path::{Path, PathBuf};

use crate::spec::collections::push_new;
use crate::system::disk::below;
use crate::system::machine::Machine;
use crate::system::machine::conventions::{Conventions, Skips};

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

/// Where below `/usr` the system at `root` keeps its C library: `lib/x86_64-linux-gnu`.
pub(super) fn lib_dir_name(machine: &Machine, root: &Path) -> String {
    let has_libc = |dir: &String| {
        ["", "usr/"]
            .iter()
            .any(|base| below(root, &format!("{base}{dir}/libc.so.6")).exists())
    };
    let mut dirs = [
        format!("lib/{}", machine.target.multiarch()),
        "lib64".to_owned(),
    ]
    .into_iter();
    dirs.find(has_libc).unwrap_or_else(|| "lib".to_owned())
}

/// `/lib` and `/usr/lib`, in the forms that the system at `root` has.
pub(super) fn usual_dirs(machine: &Machine, root: &Path) -> Vec<PathBuf> {
    let multiarch = format!("lib/{}", machine.target.multiarch());
    // A system with multiarch folders, such as Debian, does not search `lib64`.
    let names: &[&str] = if lib_dir_name(machine, root) == multiarch {
        &[&multiarch, "lib"]
    } else {
        &[&multiarch, "lib64", "lib"]
    };
    let paths = names
        .iter()
        .flat_map(|name| [name.to_string(), format!("usr/{name}")]);
    existing(machine, root, paths)
}

/// Those of the target's `paths` that exist below `root`, each once and without links.
pub(super) fn existing(
    machine: &Machine,
    root: &Path,
    paths: impl Iterator<Item = impl AsRef<str>>,
) -> Vec<PathBuf> {
    let mut dirs = Vec::new();
    for dir in paths.filter_map(|path| machine.disk.real_dir(&below(root, path.as_ref()))) {
        push_new(&mut dirs, dir);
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
