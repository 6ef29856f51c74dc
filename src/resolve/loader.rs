//! The rules by which each system's loader turns a name into a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Member;
use super::install::usable;
use super::reason::Reason;
use super::startup::Load;
use crate::inspect::{Binary, Kind};
use crate::search::disk::{self, File, below, parent};
use crate::search::{Search, typed};
use crate::target::Format;
use crate::text::first_numbers;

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

pub(super) fn is_the_systems(search: &Search, needed: &str) -> bool {
    let starts =
        |needed: &str, starts: &[&str]| starts.iter().any(|start| needed.starts_with(start));
    match search.target.format() {
        Format::Elf => {
            starts(needed, C_LIBRARY) || search.target.os == "android" && starts(needed, ANDROID)
        }
        Format::Pe => starts(
            &needed.to_ascii_lowercase(),
            &["api-ms-", "ext-ms-", "ucrtbase", "kernel32"],
        ),
        Format::MachO => starts(needed, &["/usr/lib/", "/System/"]),
    }
}

pub(super) fn c_library(search: &Search, name: &str) -> Option<File> {
    search
        .default_dirs()
        .iter()
        .find_map(|dir| search.library(dir, name))
}

pub(super) fn is_default(search: &Search, dir: &Path) -> bool {
    match search.root() {
        Some(_) => search
            .default_dirs()
            .iter()
            .any(|default| default.as_os_str() == dir.as_os_str()),
        None => dir == search.on_target(&format!("usr/lib/{}", search.target.multiarch())),
    }
}

/// What the system offers by this name, in its order.
pub(super) fn in_system<'a>(search: &'a Search, name: &'a str) -> impl Iterator<Item = File> + 'a {
    let dirs = search.configured_dirs().iter().chain(search.default_dirs());
    dirs.filter_map(move |dir| search.library(dir, name))
}

/// The folder and the name to load `file` by: its own name if a file is called so, as in a wheel
/// none is.
pub(super) fn address(search: &Search, file: &File) -> (PathBuf, String) {
    if let Some(name) = file
        .binary
        .name
        .as_ref()
        .and_then(|name| name.rsplit('/').next())
    {
        let mut dirs = [file.dir(), parent(&file.found)];
        if dirs[0] != dirs[1] && is_default(search, dirs[1]) {
            dirs.reverse();
        }
        if let Some(dir) = dirs.iter().find(|dir| {
            search
                .library(dir, name)
                .is_some_and(|named| named.is(file))
        }) {
            return (dir.to_path_buf(), name.to_owned());
        }
    }
    (file.dir().to_owned(), file.file_name())
}

fn expand(path: &str, origin: &Path) -> Option<PathBuf> {
    let relative = ["$ORIGIN", "${ORIGIN}", "@loader_path"]
        .iter()
        .find_map(|mark| path.strip_prefix(mark));
    match relative {
        Some(relative) => Some(below(origin, relative)),
        None => Some(PathBuf::from(path)).filter(|_| path.starts_with('/')),
    }
}

/// A library's own run path, were it loaded from `origin`.
pub(super) fn own_dirs(binary: &Binary, origin: &Path) -> Vec<PathBuf> {
    binary
        .paths
        .iter()
        .filter_map(|path| expand(path, origin))
        .collect()
}

/// The file name in `needed`, and the folders that `by` itself would look in.
pub(super) fn ask<'a>(by: &Load, needed: &'a str) -> (&'a str, Vec<PathBuf>) {
    let own = own_dirs(&by.file.binary, &by.dir);
    match needed.rsplit_once('/') {
        None if by.file.binary.machine.format == Format::Pe => (needed, vec![by.dir.clone()]),
        None => (needed, own),
        Some((dir, name)) => match dir.strip_prefix("@rpath") {
            Some(relative) => (name, own.iter().map(|dir| below(dir, relative)).collect()),
            None => (name, expand(dir, &by.dir).into_iter().collect()),
        },
    }
}

/// The first file of this name that `meets` the need, or else the first, and whether the loader
/// takes it unaided. After the loader's own folders come those that a run path could add.
pub(super) fn find(
    search: &Search,
    set: &[Arc<Member>],
    name: &str,
    own: &[PathBuf],
    meets: &dyn Fn(&File) -> bool,
) -> Option<(File, bool)> {
    let system32 = search
        .env
        .peek("SystemRoot")
        .map(|root| Path::new(&root).join("System32"));
    let system32 = system32.filter(|_| search.is_native && search.target.format() == Format::Pe);
    let in_sysroot = |dir: &PathBuf| {
        search
            .sysroot()
            .filter(|root| !dir.starts_with(root))
            .map(|r| disk::rooted(r, dir))
    };
    let prefixes = || {
        search
            .environments()
            .into_iter()
            .flat_map(|batch| batch.places)
    };
    let steps: [&dyn Fn() -> Vec<PathBuf>; 6] = [
        &|| {
            own.iter()
                .filter_map(in_sysroot)
                .chain(own.iter().cloned())
                .collect()
        },
        &|| {
            [
                search.configured_dirs(),
                search.default_dirs(),
                system32.as_slice(),
            ]
            .concat()
        },
        &|| {
            set.iter()
                .flat_map(|member| member.install.lib_dirs.clone())
                .collect()
        },
        &|| {
            prefixes()
                .flat_map(|prefix| [prefix.join("lib"), below(&prefix, "Library/bin")])
                .collect()
        },
        &|| search.loader_path(),
        // Only for want of any other: where the system has no default folders, as on NixOS.
        &|| {
            if search.default_dirs().is_empty() && search.is_native {
                search.compiler().lib_dirs.clone()
            } else {
                vec![]
            }
        },
    ];
    let mut first = None;
    for dir in steps.iter().flat_map(|step| step()) {
        let Some(file) = search
            .library(&dir, name)
            .filter(|file| file.binary.misfit(&search.target).is_none())
        else {
            continue;
        };
        let is_default = search.default_dirs().contains(&dir) || system32.as_ref() == Some(&dir);
        let is_system = is_default
            && in_system(search, name)
                .next()
                .is_none_or(|first| first.is(&file));
        if meets(&file) {
            return Some((file, is_system));
        }
        first.get_or_insert((file, is_system));
    }
    first
}

/// Why a file that is called `needed`, where the loader would look, won't do.
pub(super) fn unfit(
    search: &Search,
    by: &Load,
    needed: &str,
    run_dirs: &[PathBuf],
) -> Option<Reason> {
    let (name, own) = ask(by, needed);
    let paths = run_dirs.iter().chain(&own).map(|dir| dir.join(name));
    paths
        .filter(|path| typed::is_there(path))
        .find_map(|path| usable(search, &path, Kind::Shared).err())
}

/// Whether `by`, loaded from `origin`, comes upon `load` by its name. A RUNPATH hides the
/// program's RPATH; an RPATH comes before it.
pub(super) fn finds(
    search: &Search,
    by: &File,
    origin: &Path,
    load: &Load,
    run_dirs: &[PathBuf],
) -> bool {
    let own = own_dirs(&by.binary, origin);
    let mut dirs = own
        .iter()
        .chain(if by.binary.has_runpath { &[] } else { run_dirs });
    let first = dirs.find_map(|dir| search.library(dir, &load.name));
    first
        .or_else(|| {
            in_system(search, &load.name)
                .next()
                .filter(|_| load.is_system)
        })
        .is_some_and(|f| f.is(&load.file))
}

/// The highest symbol version of each family that `by` asks of `needed` and `file` lacks, with the
/// highest that it has. The loader lets a library with no versions at all pass.
pub(super) fn unmet(by: &File, needed: &str, file: &File) -> Vec<(String, Option<String>)> {
    let defined = &file.binary.defines;
    let family = |version: &str| {
        version
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
            .to_owned()
    };
    let number = |version: &str| first_numbers(&version[family(version).len()..]);
    let mut unmet: Vec<(String, Option<String>)> = Vec::new();
    for (library, version) in &by.binary.floors {
        if library != needed || defined.is_empty() || defined.contains(version) {
            continue;
        }
        match unmet
            .iter_mut()
            .find(|(known, _)| family(known) == family(version))
        {
            Some((known, _)) if number(known) < number(version) => known.clone_from(version),
            Some(_) => {}
            None => {
                let same = defined.iter().filter(|own| family(own) == family(version));
                unmet.push((version.clone(), same.max_by_key(|own| number(own)).cloned()));
            }
        }
    }
    unmet
}
