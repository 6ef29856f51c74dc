//! The rules by which each system's loader turns a name into a file.
//!
//! glibc searches the RPATH of the library that asks, then those of the libraries that loaded it,
//! and that of the program; then `LD_LIBRARY_PATH`; then the asking library's RUNPATH; then its
//! cache and its default folders. A library that has a RUNPATH is served by no RPATH at all.

use std::path::{Path, PathBuf};

use crate::inspect::Binary;
use crate::machine::Machine;
use crate::machine::disk::{self, File, is_there};
use crate::target::Format;
use crate::text::push_new;

/// How the names of the C library's parts start. They come from the system, whatever lies around.
const C_LIBRARY: &[&str] = &[
    "libc.so",
    "libc.musl",
    "libm.so",
    "libdl.so",
    "libpthread.so",
    "librt.so",
    "libutil.so",
    "libresolv.so",
    "libmvec.so",
    "libanl.so",
    "ld-linux",
    "ld-musl",
    "ld64.so",
];
/// What only an Android device has.
const ANDROID: &[&str] = &[
    "liblog.so",
    "libandroid.so",
    "libz.so",
    "libEGL.so",
    "libGLESv",
    "libneuralnetworks.so",
];
/// The tokens that stand for the folder of the binary that holds them.
const ORIGIN: [&str; 3] = ["$ORIGIN", "${ORIGIN}", "@loader_path"];

/// Whether a library of this name is a part of the operating system.
pub(crate) fn is_part_of_the_system(machine: &Machine, needed: &str) -> bool {
    let starts =
        |needed: &str, starts: &[&str]| starts.iter().any(|start| needed.starts_with(start));
    match machine.target.format() {
        Format::Elf => {
            starts(needed, C_LIBRARY) || machine.target.os == "android" && starts(needed, ANDROID)
        }
        Format::Pe => starts(
            &needed.to_ascii_lowercase(),
            &["api-ms-", "ext-ms-", "ucrtbase", "kernel32"],
        ),
        Format::MachO => starts(needed, &["/usr/lib/", "/System/"]),
    }
}

/// Whether a binary's own run path has the folder that it lies in.
pub(crate) fn looks_beside_itself(binary: &Binary) -> bool {
    binary
        .run_path
        .iter()
        .any(|entry| ORIGIN.contains(&entry.trim_end_matches(['/', '.'])))
}

/// A loaded binary, as far as it steers the search for what it needs.
#[derive(Clone, PartialEq)]
pub(crate) struct SearchScope {
    /// The folder that it was loaded from.
    origin: PathBuf,
    /// The folders of its own run path that exist, without links. For a DLL, its own folder.
    pub(crate) dirs: Vec<PathBuf>,
    /// Whether `dirs` are a RUNPATH.
    pub(crate) has_runpath: bool,
}

impl SearchScope {
    pub(crate) fn new(machine: &Machine, binary: &Binary, origin: &Path) -> SearchScope {
        let mut dirs = Vec::new();
        if binary.architecture.format == Format::Pe {
            dirs.push(origin.to_owned());
        }
        for dir in binary
            .run_path
            .iter()
            .flat_map(|entry| expand(machine, entry, origin))
        {
            push_new(&mut dirs, dir);
        }
        SearchScope {
            origin: origin.to_owned(),
            dirs,
            has_runpath: binary.has_runpath,
        }
    }
}

/// The folders that an entry of a run path stands for. The kernel resolves `..` after any link
/// before it. An absolute path may mean the sysroot or this machine; a relative one means the
/// current folder, which can't be known.
fn expand(machine: &Machine, entry: &str, origin: &Path) -> Vec<PathBuf> {
    let mut entry = entry.to_owned();
    if entry.contains("LIB") || entry.contains("PLATFORM") {
        for (token, value) in [
            ("LIB", machine.lib_token()),
            ("PLATFORM", machine.target.architecture.cpu.to_owned()),
        ] {
            entry = entry
                .replace(&format!("${{{token}}}"), &value)
                .replace(&format!("${token}"), &value);
        }
    }
    let mut dirs = Vec::new();
    if let Some(relative) = ORIGIN.iter().find_map(|token| entry.strip_prefix(token)) {
        let mut dir = origin.as_os_str().to_owned();
        dir.push(relative);
        dirs.push(PathBuf::from(dir));
    } else if entry.starts_with('/') {
        let dir = PathBuf::from(entry);
        let sysroot = machine.sysroot().filter(|root| !dir.starts_with(root));
        dirs.extend(sysroot.map(|root| disk::rooted(root, &dir)));
        dirs.push(dir);
    }
    dirs.iter()
        .filter_map(|dir| machine.real_dir(dir))
        .collect()
}

/// The folders that the loader searches for `needed` before the system's. `ancestry` is the binary
/// that asks, then the one that loaded it, and so on; `run_path` is the program's RPATH.
pub(crate) fn search_dirs(
    machine: &Machine,
    ancestry: &[&SearchScope],
    needed: &str,
    run_path: &[PathBuf],
) -> Vec<PathBuf> {
    let scope = ancestry[0];
    let mut dirs = scope.dirs.clone();
    if !scope.has_runpath {
        for ancestor in ancestry[1..]
            .iter()
            .filter(|ancestor| !ancestor.has_runpath)
        {
            dirs.extend_from_slice(&ancestor.dirs);
        }
        dirs.extend_from_slice(run_path);
    }
    let Some((dir, _)) = needed.rsplit_once('/') else {
        return dirs;
    };
    match dir.strip_prefix("@rpath") {
        Some(relative) => dirs.iter().map(|dir| disk::below(dir, relative)).collect(),
        None => expand(machine, dir, &scope.origin),
    }
}

/// The folders that the loader searches last: those of its cache, then its default ones.
pub(crate) fn system_dirs(machine: &Machine) -> impl Iterator<Item = &PathBuf> {
    machine
        .configured_dirs()
        .iter()
        .chain(machine.default_dirs())
}

/// The library that the system offers by this name.
pub(crate) fn in_system(machine: &Machine, name: &str) -> Option<File> {
    system_dirs(machine).find_map(|dir| machine.library(dir, name))
}

/// What the loader comes upon first.
pub(crate) enum Hit {
    /// A library, and the folder that has it.
    Library(File, PathBuf),
    /// A file that is no library, at which the loader gives up.
    Broken,
    Nothing,
}

/// Searches `dirs`, then the system. A library for another CPU is passed over.
pub(crate) fn look(machine: &Machine, dirs: &[PathBuf], name: &str) -> Hit {
    for dir in dirs {
        if let Some(file) = machine.library(dir, name) {
            return Hit::Library(file, dir.clone());
        }
        let path = dir.join(name);
        if machine.open(&path).is_err() && is_there(&path) && path.exists() {
            return Hit::Broken;
        }
    }
    match in_system(machine, name) {
        Some(file) => Hit::Library(file.clone(), machine.found_dir(&file)),
        None => Hit::Nothing,
    }
}
