//! The shape of an SDK's table. Patterns are globs, with `/` between folders, that ignore case.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

use super::{Order, Package};
use crate::Version;

pub(crate) struct Sdk {
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    pub(crate) main: Part,
    pub(crate) extras: &'static [Part],
    pub(crate) plugins: &'static [Plugin],
    pub(crate) variables: Variables,
    pub(crate) layout: Layout,
    pub(crate) headers: Headers,
    pub(crate) versions: Versions,
    /// The SDK that this one is built on, one build for each of its major versions.
    pub(crate) toolkit: Option<&'static Sdk>,
    pub(crate) driver: Option<&'static Driver>,
    /// Asks a loaded library for its version.
    pub(crate) ask: Option<unsafe fn(Symbols) -> Option<Version>>,
    /// Whether its main archive links without the C++ runtime.
    pub(crate) archive_is_c: bool,
    /// Whether a loaded minor version older than the build's is an error, not just a warning.
    pub(crate) older_minor_fails: bool,
    /// The oldest hosts that its makers support, newest release first.
    pub(crate) host_floors: &'static [HostFloor],
    /// The packages that fill an order; none where they are not known.
    pub(crate) packages: fn(&Order) -> Vec<Package>,
    /// A program that calls the library and prints its answer. It declares what it calls, so that
    /// it needs no headers, unless the API is C++.
    pub(crate) trial: &'static str,
}

/// Looks a name up in a loaded library.
pub(crate) type Symbols<'a> = &'a dyn Fn(&CStr) -> Option<NonNull<c_void>>;

/// The main library, or the one that an extra stands for.
pub(crate) struct Part {
    pub(crate) extra: &'static str,
    /// The file's name less `lib`, numbers and ending.
    pub(crate) stem: &'static str,
    pub(crate) role: Role,
    /// Shows that its headers are there.
    pub(crate) header: Option<&'static str>,
    /// The number in its SONAME for each toolkit major.
    pub(crate) numbers: &'static [(u64, u64)],
    /// What static linking takes, in link order. The first is the library itself.
    pub(crate) archives: &'static [Archive],
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Linked,
    /// The main library opens it, from its own folder. It may in turn open these SDKs by name.
    Provider {
        opens: &'static [&'static Sdk],
    },
    /// It belongs to the machine that runs the program; a stub will do for linking.
    Driver,
}

pub(crate) struct Archive {
    /// The names that it has had, newest first.
    pub(crate) stems: &'static [&'static str],
    /// From this major version on it must be there; before, it is linked if it is.
    pub(crate) since: u64,
    /// Nothing refers to some of its objects, yet they must be kept.
    pub(crate) whole: bool,
}

impl Archive {
    pub(super) const fn required(stems: &'static [&'static str]) -> Self {
        Archive {
            stems,
            since: 0,
            whole: false,
        }
    }

    pub(super) const fn optional(stems: &'static [&'static str]) -> Self {
        Archive {
            stems,
            since: u64::MAX,
            whole: false,
        }
    }
}

/// What the main library opens while it runs, and so does not list as a dependency.
pub(crate) enum Plugin {
    /// Opened by name, with the main library's major number. `majors` are known to have it.
    SubLibrary {
        stem: &'static str,
        majors: &'static [u64],
    },
    /// Opened from the main library's folder; needed by any provider that imports `symbol`.
    Bridge {
        stem: &'static str,
        symbol: &'static str,
    },
    /// Files below a library folder that the program points the SDK at. `{major}` is filled in.
    /// The SDK does without one that can't load.
    Backends(&'static str),
}

pub(crate) struct Variables {
    /// Other names for where the SDK is, in order.
    pub(crate) places: &'static [&'static str],
    /// The one of `places` that comes first outside a build script.
    pub(crate) at_run_time: Option<&'static str>,
    pub(crate) includes: &'static [&'static str],
    /// On Windows, every variable that starts so is a further candidate.
    pub(crate) family: Option<&'static str>,
}

pub(crate) struct Layout {
    /// Below a prefix or a site-packages folder, where the SDK's own prefix may be.
    pub(crate) homes: &'static [&'static str],
    /// Below that, library and include folders other than the ones that any SDK may have.
    pub(crate) lib_dirs: &'static [&'static str],
    pub(crate) include_dirs: &'static [&'static str],
    /// A prefix that ends in the first pattern has more of the same install at the second, where
    /// `{name}` is its own name.
    pub(crate) siblings: &'static [(&'static str, &'static str)],
    /// Absolute patterns, or ones that start with `{ProgramFiles}`.
    pub(crate) usual: &'static [&'static str],
    /// A program in its `bin` folder.
    pub(crate) tool: Option<&'static str>,
    pub(crate) pkg_config: &'static [&'static str],
    /// A file that betrays an install with no library to link, and what to say about it.
    pub(crate) traces: &'static [(&'static str, &'static str)],
}

pub(crate) struct Headers {
    /// Headers that may hold the version, in order. `{major}` is filled in.
    pub(crate) with_version: &'static [&'static str],
    /// The first header may include the second, which is often in another folder.
    pub(crate) needs: &'static [(&'static str, &'static str)],
    /// An include folder that ends so, or holds this file, goes along with the main one.
    pub(crate) along: &'static [&'static str],
    /// The C++ standard for a version, if the API is C++.
    pub(crate) cxx: Option<fn(Option<&Version>) -> &'static str>,
}

pub(crate) struct Versions {
    /// How many numbers the SDK's version has at most.
    pub(crate) parts: usize,
    /// Whether its packages' versions have more.
    pub(crate) packages_are_finer: bool,
    /// Sets of macros, of which the first that a header defines counts.
    pub(crate) macros: &'static [&'static [&'static str]],
    pub(crate) from_macros: fn(&[u64]) -> Vec<u64>,
    /// What the numbers in a library's file name tell.
    pub(crate) from_name: fn(&[u64]) -> Vec<u64>,
    /// What the four numbers of a DLL's version resource tell.
    pub(crate) from_resource: fn(&[u64]) -> Vec<u64>,
    /// What comes before the version in an ELF version definition.
    pub(crate) symbol_prefix: Option<&'static str>,
    /// A file in the prefix, and the text after which the version comes.
    pub(crate) files: &'static [(&'static str, &'static str)],
    /// How the names of its wheels start.
    pub(crate) wheel: &'static str,
    /// In a wheel's or an archive's name, what comes before the toolkit's major number.
    pub(crate) toolkit_marks: &'static [&'static str],
    /// Oldest first, if releases are named by date and the files are not.
    pub(crate) releases: &'static [Release],
}

pub(crate) struct Release {
    pub(crate) date: [u64; 2],
    /// The versions that it may carry: from `first` up to, but without, `end`.
    pub(crate) first: [u64; 2],
    pub(crate) end: [u64; 2],
}

pub(crate) struct HostFloor {
    pub(crate) since: [u64; 2],
    /// `glibc`, `macOS` or `Windows`.
    pub(crate) of: &'static str,
    pub(crate) oldest: &'static [u64],
}

pub(crate) struct Driver {
    pub(crate) title: &'static str,
    /// The name that the loader is asked for, on Linux and on Windows.
    pub(crate) soname: &'static str,
    pub(crate) dll: &'static str,
    /// How the names of its other libraries start.
    pub(crate) family: &'static str,
    /// Folders beyond the loader's own where it is installed.
    pub(crate) places: &'static [&'static str],
    /// Where the kernel module states its version.
    pub(crate) report: &'static str,
    /// A file that marks a machine whose driver is numbered on another scale.
    pub(crate) other_scale: &'static str,
    pub(crate) tool: &'static str,
    /// The driver's version and the newest toolkit that it supports, from the tool's output.
    pub(crate) from_tool: fn(&str) -> (Option<Version>, Option<Version>),
    /// The driver's version in a file name or in `report`.
    pub(crate) from_text: fn(&str) -> Option<Version>,
    /// The newest toolkit that a driver supports in full.
    pub(crate) ceiling: fn(&Version) -> Option<Version>,
    /// The same, asked of the loaded library.
    pub(crate) ask: unsafe fn(Symbols) -> DriverAnswer,
}

pub(crate) enum DriverAnswer {
    Ceiling(Version),
    Stub,
    Unknown,
}

// What a table leaves unsaid.

impl Part {
    pub(super) const PLAIN: Part = Part {
        extra: "",
        stem: "",
        role: Role::Linked,
        header: None,
        numbers: &[],
        archives: &[],
    };
}

impl Variables {
    pub(super) const NONE: Variables = Variables {
        places: &[],
        at_run_time: None,
        includes: &[],
        family: None,
    };
}

impl Layout {
    pub(super) const PLAIN: Layout = Layout {
        homes: &[],
        lib_dirs: &[],
        include_dirs: &[],
        siblings: &[],
        usual: &[],
        tool: None,
        pkg_config: &[],
        traces: &[],
    };
}

impl Versions {
    pub(super) const PLAIN: Versions = Versions {
        parts: 3,
        packages_are_finer: false,
        macros: &[],
        from_macros: <[u64]>::to_vec,
        from_name: <[u64]>::to_vec,
        from_resource: |_| Vec::new(),
        symbol_prefix: None,
        files: &[],
        wheel: "",
        toolkit_marks: &[],
        releases: &[],
    };
}
