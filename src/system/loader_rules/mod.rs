//! What mlfind must know of a system's dynamic loader. Each has a file here.

mod bionic;
mod dyld;
mod elf;
mod glibc;
mod musl;
mod windows;

use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::env::Env;
use super::reason::Reason;
use crate::formats::Binary;
use crate::spec::{Format, Severity, Target, Version};

/// The loader of `target`. The BSDs and other ELF systems are taken to follow glibc's rules.
pub(crate) fn loader_of(target: &Target) -> &'static dyn Loader {
    match (target.format(), target.os, target.env) {
        (Format::Pe, ..) => &windows::Windows,
        (Format::MachO, ..) => &dyld::Dyld,
        (Format::Elf, "android", _) => &bionic::Bionic,
        (Format::Elf, _, "musl" | "ohos") => &musl::Musl,
        (Format::Elf, ..) => &glibc::Glibc,
    }
}

/// The file system that a loader searches.
pub(crate) struct System<'a> {
    pub(crate) disk: &'a Disk,
    pub(crate) env: &'a Env,
    pub(crate) target: &'a Target,
    /// Where its `/` is.
    pub(crate) root: &'a Path,
    /// Whether it runs on this machine's CPU.
    pub(crate) is_native: bool,
}

/// The rules by which one system's loader turns the name of a dependency into a file.
pub(crate) trait Loader: Sync {
    fn conventions(&self) -> &'static Conventions;

    /// Whether a library of this name is a part of the operating system, as `libc.so.6` is.
    fn is_system_library(&self, name: &str) -> bool;

    /// The folders that it searches unasked.
    fn default_dirs(&self, system: &System) -> Vec<PathBuf>;

    /// The folders that it can be set up to search, such as those in `ld.so.conf`.
    fn configured_dirs(&self, _: &System) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The paths that its cache has for a name, in the order that it tries them.
    fn in_cache(&self, _: &System, _cached: &dyn Fn() -> Vec<PathBuf>) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The folders below `dir` that it searches before `dir` itself.
    fn preferred_subfolders(&self, _: &System, _dir: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The entries of a binary's run path, as this loader reads them.
    fn run_path<'a>(&self, binary: &'a Binary) -> Vec<&'a str> {
        binary.run_path.iter().map(String::as_str).collect()
    }

    /// The value of a token in a run path other than the origin's, such as `$LIB`.
    fn tokens(&self, _: &System) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// Whether a binary's run path also serves the libraries that are loaded on its behalf.
    fn passes_run_path_down(&self, scope: &SearchScope) -> bool;

    /// Where it looks for the dependency `name` of the binary with this scope. `program` is the run
    /// path of a program that is yet to be linked.
    fn search_order(&self, scope: &SearchScope, program: &[PathBuf], name: &str)
    -> Vec<SearchStep>;

    /// Whether a library in its default folders may say that it is for `cpu`, and load in `target` too.
    fn is_hybrid(&self, _cpu: &str, _target: &Target) -> bool {
        false
    }

    /// The runtime that a library of this name belongs to, if it comes with compilers and is no
    /// part of the system.
    fn runtime_of(&self, _name: &str) -> Option<&'static Runtime> {
        None
    }

    /// What it has against the library at a path, beyond what that library needs.
    fn objection(&self, _: &Path, _: &Binary, _: OldestMacOs) -> Option<(Severity, Reason)> {
        None
    }

    /// Whether the name of a folder means the same to it in a run path.
    fn can_have_on_run_path(&self, _dir: &str) -> bool {
        true
    }
}

/// Gives the oldest macOS that a program is for.
pub(crate) type OldestMacOs<'a> = &'a dyn Fn() -> Option<Version>;

/// A compiler's runtime that a machine may lack.
pub(crate) struct Runtime {
    pub(crate) title: &'static str,
    /// How to get it.
    pub(crate) fix: &'static str,
    /// Whether it goes into a bundle. If not, it is installed on the machine.
    pub(crate) is_shipped: bool,
    /// The oldest version that serves a binary, where the binary tells that.
    pub(crate) oldest_for: fn(&Binary) -> Option<Version>,
}

/// Which unfit files a loader passes over, to go on with its search.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Skips {
    Nothing,
    OtherCpus,
    AllUnfit,
}

/// The ways in which loaders differ that take no code to state.
pub(crate) struct Conventions {
    /// The variable that adds folders to its search: `LD_LIBRARY_PATH`.
    pub(crate) variable: &'static str,
    /// How a binary names its own folder: `$ORIGIN`. The first spelling is the usual one.
    pub(crate) origin_tokens: &'static [&'static str],
    /// Whether a binary's own folder is that of its real file, and not that of a link to it.
    pub(crate) resolves_origin: bool,
    /// Whether the name of a dependency may start with an origin token, as a run path may.
    pub(crate) expands_names: bool,
    pub(crate) skips: Skips,
    /// Whether programs have a run path. If not, their libraries are copied beside them.
    pub(crate) has_run_paths: bool,
    /// Whether file names are compared without case.
    pub(crate) ignores_case: bool,
    /// Whether a library that was loaded by its path serves a later request for its SONAME.
    pub(crate) matches_sonames: bool,
    /// Whether a program can keep `variable` from replacing a library, by loading that library
    /// first.
    pub(crate) can_pin: bool,
    /// Whether its system's files can be seen from another machine, in a sysroot or a toolchain.
    pub(crate) has_sysroots: bool,
    /// Whether the parts of the system are files that it searches for. If not, it has them built
    /// in.
    pub(crate) searches_for_system_libraries: bool,
    /// Whether any loaded library may serve an undefined symbol, as on ELF systems. If not, each
    /// import names its library.
    pub(crate) has_global_symbols: bool,
    /// Whether it refuses a library that lacks a version need, such as `GLIBC_2.38`.
    pub(crate) checks_version_needs: bool,
    /// Whether it looks a function up only at the first call, unless the binary says `BIND_NOW`.
    pub(crate) binds_lazily: bool,
}

/// A loaded binary, as far as it steers the search for its dependencies.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct SearchScope {
    /// The folder that it was loaded from.
    pub(crate) origin: PathBuf,
    /// The folders of its own run path that exist, without links.
    pub(crate) run_path: Vec<PathBuf>,
    /// Whether that is a RUNPATH, and not an RPATH.
    pub(crate) has_runpath: bool,
    /// The run paths that the binaries which loaded it have passed down, the nearest first.
    pub(crate) inherited: Vec<PathBuf>,
}

/// One step of a loader's search.
pub(crate) enum SearchStep {
    Dirs(Vec<PathBuf>),
    /// The folders in the loader's variable.
    Variable,
    /// The loader's cache, and then its default folders.
    System,
}

impl SearchScope {
    /// Its own run path, those that it inherits, and then the program's.
    pub(crate) fn all_run_paths(&self, program: &[PathBuf]) -> Vec<PathBuf> {
        [&self.run_path, &self.inherited, program].concat()
    }
}
