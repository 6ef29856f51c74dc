//! Which project Cargo is building. It tells a build script only of the script's own package.

use std::path::{Path, PathBuf};

use super::env::Env;
use crate::inspect::read_text;

/// The nearest folder whose manifest has a `[workspace]` table, as Cargo finds it.
pub(super) fn workspace(package: &Path) -> Option<&Path> {
    let opens_table = |line: &str| {
        let name = line.trim_start().strip_prefix('[').map(str::trim_start);
        name.and_then(|name| name.strip_prefix("workspace"))
            .is_some_and(|rest| rest.starts_with([']', '.', ' ']))
    };
    let is_root = |folder: &&Path| {
        read_text(&folder.join("Cargo.toml")).is_some_and(|text| text.lines().any(opens_table))
    };
    package.ancestors().find(is_root)
}

/// Whether Cargo has unpacked this package from a registry or a git repository.
pub(super) fn is_downloaded(package: &Path) -> bool {
    package
        .ancestors()
        .any(|dir| dir.join(".cargo-ok").exists())
}

/// The folder of the package that Cargo was told to build. Each clue may mislead, so one counts
/// only if the lock file there lists the package whose script this is.
pub(super) fn being_built(env: &Env) -> Option<PathBuf> {
    let listed = format!(
        "name = \"{}\"",
        env.peek("CARGO_PKG_NAME")?.to_string_lossy()
    );
    let mut clues = Vec::new();
    if env.supplied.is_none() {
        clues.extend(from_cargos_process());
    }
    // Only the shell sets `PWD`. The target folder is usually in the project.
    clues.extend(
        ["PWD", "OUT_DIR"]
            .iter()
            .filter_map(|name| env.peek(name))
            .map(PathBuf::from),
    );
    clues
        .iter()
        .filter(|clue| clue.is_absolute())
        .find_map(|clue| {
            let package = clue
                .ancestors()
                .find(|dir| dir.join("Cargo.toml").is_file())?;
            let lock = package
                .ancestors()
                .find_map(|dir| read_text(&dir.join("Cargo.lock")))?;
            if lock.lines().any(|line| line == listed) && !is_downloaded(package) {
                Some(package.to_owned())
            } else {
                None
            }
        })
}

/// Cargo's current folder, or the one that its command line names.
#[cfg(target_os = "linux")]
fn from_cargos_process() -> Option<PathBuf> {
    let process = PathBuf::from(format!("/proc/{}", std::os::unix::process::parent_id()));
    let current = std::fs::read_link(process.join("cwd")).ok()?;
    let line = read_text(&process.join("cmdline"))?;
    let mut arguments = line.split('\0').take_while(|argument| *argument != "--");
    while let Some(argument) = arguments.next() {
        let named = match argument.split_once('=') {
            Some(("--manifest-path" | "--path", path)) => Some(path),
            None if ["--manifest-path", "--path"].contains(&argument) => arguments.next(),
            _ => None,
        };
        if let Some(path) = named {
            return super::disk::real(&current.join(path)).ok();
        }
    }
    Some(current)
}

#[cfg(not(target_os = "linux"))]
fn from_cargos_process() -> Option<PathBuf> {
    None
}
