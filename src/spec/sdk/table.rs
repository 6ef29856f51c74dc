//! The shape of an SDK's table. Patterns are globs, with `/` between folders, that ignore case.
//!
//! Each struct has a constant `PLAIN` for what a table leaves unsaid.

use std::ffi::{CStr, c_void};
use std::path::Path;
use std::ptr::NonNull;

use super::{Driver, GpuRange, Opened, PackageRow, Part, ViewRules, names};
use crate::spec::target::Format;
use crate::spec::version::{Release, Version, VersionReq};

/// All that is known about one SDK.
pub(crate) struct Sdk {
    /// Its name in requirements, variables and cfgs.
    pub(crate) name: &'static str,
    /// Its name in messages.
    pub(crate) title: &'static str,
    /// Whether it stands for one file that the user has named, and is none of mlfind's tables.
    pub(crate) is_custom: bool,
    /// The library that marks an install, and that tells its version.
    pub(crate) main: Part,
    /// Other names that crates give the linker for it. Each gets the main library.
    pub(crate) link_names: &'static [&'static str],
    /// The other libraries that every program links.
    pub(crate) also_linked: &'static [Part],
    /// The libraries that a requirement may ask for.
    pub(crate) extras: &'static [Part],
    /// A provider's stem, and another that it has on some CPUs.
    pub(crate) other_stems: &'static [(&'static str, &'static str)],
    /// What its libraries open while they run.
    pub(crate) opens: &'static [Opened],
    /// The variables that other tools read for it.
    pub(crate) variables: Variables,
    /// Where its files lie.
    pub(crate) layout: Layout,
    /// How to compile against it.
    pub(crate) headers: Headers,
    /// How to tell its version.
    pub(crate) versions: Versions,
    /// The toolkit that it is built on, with one build for each of that toolkit's major versions.
    pub(crate) built_on: Option<&'static Sdk>,
    /// The driver that it runs on, if it is a toolkit.
    pub(crate) driver: Option<&'static Driver>,
    /// What the extra `lazy` does for it.
    pub(crate) lazy: Lazy,
    /// Before this release, a provider crashes as it loads if the toolkit's runtime can't start.
    pub(crate) providers_crash_before: &'static [u64],
    /// The stems of the libraries whose device code tells which GPUs it runs on. Others may have
    /// only a stray kernel, as cuFFT has.
    pub(crate) gpu_code: &'static [&'static str],
    /// The GPUs that each release supports, oldest first. For a toolkit, those that its compilers know.
    pub(crate) gpus: &'static [GpuRange],
    /// The same for the usual packages, where only their files would tell. It bounds a fix.
    pub(crate) packaged_gpus: &'static [GpuRange],
    /// Asks a loaded library for its version.
    pub(crate) ask: Option<unsafe fn(Symbols) -> Option<Version>>,
    /// Whether its main archive links without the C++ runtime.
    pub(crate) archive_is_c: bool,
    /// What `verify` makes of a loaded minor version that is older than the build's.
    pub(crate) older_minor: Severity,
    /// Whether a program runs only on the very minor version that it was built against.
    pub(crate) needs_same_minor: bool,
    /// Whether its wheel depends on wheels of libraries that belong to no SDK here. If one of those
    /// is missing, the cure is to install that wheel again, with its dependencies.
    pub(crate) wheel_brings_others: bool,
    /// The oldest hosts that its makers support, newest release first.
    pub(crate) host_floors: &'static [HostFloor],
    /// The packages that it comes in.
    pub(crate) packages: &'static [PackageRow],
    /// Whether apt has a release within these bounds, on this Debian or on a relative of Debian.
    pub(crate) apt_has: fn(Option<u64>, &VersionReq) -> bool,
    /// For a toolkit, the majors that have packages. The first runs on the most machines.
    pub(crate) packaged_majors: &'static [u64],
    /// What other build scripts expect of it.
    pub(crate) view: ViewRules,
    /// What `--check` compiles and runs.
    pub(crate) smoke_test: SmokeTest,
}

/// How a program can start on a machine that lacks an SDK, or the toolkit under it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lazy {
    /// The program calls the SDK through a jump table, which `load_lazy!` fills.
    Thunks,
    /// The SDK is linked as usual, and what its providers need is left to `load_lazy!`.
    Providers,
    /// It can't, for this reason.
    Never(&'static str),
}

/// Looks a name up in a loaded library.
pub(crate) type Symbols<'a> = &'a dyn Fn(&CStr) -> Option<NonNull<c_void>>;

/// Whether a finding stops the program.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Severity {
    Warning,
    Error,
}

impl Severity {
    pub(crate) fn error_if(is_grave: bool) -> Severity {
        if is_grave {
            Severity::Error
        } else {
            Severity::Warning
        }
    }
}

/// The variables that other tools read for an SDK, beyond mlfind's own `<NAME>_ROOT` and the like.
pub(crate) struct Variables {
    /// Other names for where the SDK is, in order.
    pub(crate) places: &'static [&'static str],
    /// The one of `places` that comes first outside a build script.
    pub(crate) at_run_time: Option<&'static str>,
    /// Other names for where its headers are, in order.
    pub(crate) includes: &'static [&'static str],
    /// On Windows, every variable that starts so is a further candidate.
    pub(crate) family: Option<&'static str>,
}

/// Where an SDK's files lie.
pub(crate) struct Layout {
    /// Below a prefix or a site-packages folder, where the SDK's own prefix may be.
    pub(crate) homes: &'static [&'static str],
    /// Below its prefix, the library folders other than those that any SDK may have.
    pub(crate) lib_dirs: &'static [&'static str],
    /// More library folders, for a Windows target only.
    pub(crate) windows_dirs: &'static [&'static str],
    /// Below the main library's folder, where else it looks for its providers.
    pub(crate) provider_dirs: &'static [&'static str],
    /// Below its prefix, the include folders other than `include`.
    pub(crate) include_dirs: &'static [&'static str],
    /// A prefix that ends in the first pattern has more of the same install at the second, where
    /// `{name}` is its own name.
    pub(crate) siblings: &'static [(&'static str, &'static str)],
    /// Where its installers put it: absolute patterns, or ones that start with `{ProgramFiles}`.
    pub(crate) usual: &'static [&'static str],
    /// A program in its `bin` folder, which gives the install away when it is on `PATH`.
    pub(crate) tool: Option<&'static str>,
    /// The names of its pkg-config modules.
    pub(crate) pkg_config: &'static [&'static str],
    /// How the names of its wheels and conda packages start, as their records spell them.
    pub(crate) package_names: &'static [&'static str],
    /// The names of the packages that have its main library, or stand for the whole SDK. One that ends
    /// in `*` may go on with a number.
    pub(crate) main_packages: &'static [&'static str],
    /// A file that betrays an install with no library to link, and what to say about it.
    pub(crate) traces: &'static [(&'static str, &'static str)],
    /// Reads what stands between the stem and the ending of a DLL's name.
    pub(crate) dll_numbers: fn(&str) -> Option<Vec<u64>>,
    /// The major version of its toolkit that a folder is for, where one install has several
    /// builds.
    pub(crate) toolkit_of_dir: fn(&Path) -> Option<u64>,
}

/// How to compile against an SDK.
pub(crate) struct Headers {
    /// Headers that may hold the version, in order. `{major}` is filled in.
    pub(crate) with_version: &'static [&'static str],
    /// The first header may include the second, which is often in another folder.
    pub(crate) needs: &'static [(&'static str, &'static str)],
    /// An include folder that ends so, or holds this file, goes along with the main one.
    pub(crate) along: &'static [&'static str],
    /// The C++ standard for a version, if the API is C++.
    pub(crate) cxx: Option<fn(Option<&Version>) -> &'static str>,
    /// Where to get them, if the usual packages have none.
    pub(crate) come_with: &'static str,
    /// The macros that code must be compiled with.
    pub(crate) defines: &'static [Define],
}

/// A macro that code which uses an SDK must be compiled with.
pub(crate) struct Define {
    /// The macro's name.
    pub(crate) name: &'static str,
    /// The stem of the linked library that tells its value.
    pub(crate) library: &'static str,
    /// Its value, given the names that this library exports.
    pub(crate) value: fn(exports: &[String]) -> &'static str,
}

/// How to tell an install's version from its files.
pub(crate) struct Versions {
    /// How many numbers the SDK's version has at most.
    pub(crate) parts: usize,
    /// Whether its packages' versions have more numbers than that.
    pub(crate) packages_are_finer: bool,
    /// Sets of macros, of which the first that a header defines counts.
    pub(crate) macros: &'static [&'static [&'static str]],
    /// What the values of those macros tell.
    pub(crate) from_macros: fn(&[u64]) -> Version,
    /// What the numbers in a library's file name tell.
    pub(crate) from_name: fn(&[u64]) -> Option<Version>,
    /// What the four numbers of a DLL's version resource tell.
    pub(crate) from_resource: fn(&Version) -> Option<Version>,
    /// What comes before the version in an ELF version definition, if each release has its own.
    pub(crate) symbol_prefix: Option<&'static str>,
    /// A file in the prefix, and the text after which the version comes.
    pub(crate) files: &'static [(&'static str, &'static str)],
    /// How the names of its wheels start. Empty if it has none.
    pub(crate) wheel: &'static str,
    /// In a wheel's or an archive's name, what comes before the toolkit's major number.
    pub(crate) toolkit_marks: &'static [&'static str],
    /// Among the constants of these libraries, the cheapest to read first, the toolkit's major
    /// number comes after one of `toolkit_texts`.
    pub(crate) toolkit_libraries: &'static [&'static str],
    /// See `toolkit_libraries`.
    pub(crate) toolkit_texts: &'static [&'static str],
    /// Oldest first, if releases are named by date and the files are not.
    pub(crate) releases: &'static [Release],
}

/// The oldest system that an SDK's makers support, from some release on.
pub(crate) struct HostFloor {
    /// The first release of the SDK that this holds for.
    pub(crate) since: [u64; 2],
    /// What is too old.
    pub(crate) of: Platform,
    /// Its oldest version that will do.
    pub(crate) oldest: &'static [u64],
}

/// A part of the host that has a version.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Platform {
    Glibc,
    MacOs,
    Windows,
}

/// A program that calls an SDK and prints its answer.
pub(crate) struct SmokeTest {
    /// C, or C++ if the SDK's API is. It is compiled with `WITH_<EXTRA>` defined for each extra,
    /// and its arguments are the SDK's plugin folders.
    pub(crate) source: &'static str,
    /// Whether it includes the SDK's headers. If not, it declares what it calls.
    pub(crate) needs_headers: bool,
}

impl Sdk {
    pub(super) const PLAIN: Sdk = Sdk {
        name: "",
        title: "",
        is_custom: false,
        main: Part::PLAIN,
        link_names: &[],
        also_linked: &[],
        extras: &[],
        opens: &[],
        variables: Variables::PLAIN,
        layout: Layout::PLAIN,
        headers: Headers::PLAIN,
        versions: Versions::PLAIN,
        built_on: None,
        driver: None,
        lazy: Lazy::Never(
            "it exports data, such as C++ vtables, and a jump table serves only functions",
        ),
        providers_crash_before: &[0],
        gpu_code: &[],
        gpus: &[],
        packaged_gpus: &[],
        ask: None,
        archive_is_c: false,
        older_minor: Severity::Error,
        needs_same_minor: false,
        wheel_brings_others: false,
        other_stems: &[],
        host_floors: &[],
        packages: &[],
        apt_has: |_, _| false,
        packaged_majors: &[],
        view: ViewRules::PLAIN,
        smoke_test: SmokeTest::without_headers(""),
    };
}

impl Define {
    /// Which of libstdc++'s two kinds of string the library was built with.
    pub(super) const fn string_abi(library: &'static str) -> Define {
        Define {
            name: "_GLIBCXX_USE_CXX11_ABI",
            library,
            value: |exports| {
                let is_new = |name: &String| name.contains("cxx11") && !is_of_cxx_runtime(name);
                if exports.iter().any(is_new) { "1" } else { "0" }
            },
        }
    }
}

/// Whether a mangled name is of something in `std`. A manylinux wheel exports hundreds of those
/// with the new kind of string, whichever kind its own functions take.
fn is_of_cxx_runtime(name: &str) -> bool {
    // What comes before the length of the first identifier has `St` for `std::`.
    let start = name.split(|c: char| c.is_ascii_digit()).next();
    let is_thunk = name.starts_with("_ZTh") || name.starts_with("_ZTv");
    is_thunk || name.starts_with("_ZN9__gnu_cxx") || start.is_some_and(|start| start.contains("St"))
}

impl Variables {
    pub(super) const PLAIN: Variables = Variables {
        places: &[],
        at_run_time: None,
        includes: &[],
        family: None,
    };
}

impl Layout {
    /// Below its prefix, where any SDK may keep its libraries.
    const LIB_DIRS: &'static [&'static str] = &["lib", "lib64", "lib/*-linux-*", ""];
    /// The same for Windows, where `x64`, `x86` and `arm64` name the CPU.
    const WINDOWS_DIRS: &'static [&'static str] = &["bin", "lib/[ax][r68]*"];

    /// Below its prefix, all the folders that may have its libraries.
    pub(crate) fn lib_patterns(&self, format: Format) -> Vec<&'static str> {
        match format {
            Format::Pe => [
                self.lib_dirs,
                Self::WINDOWS_DIRS,
                self.windows_dirs,
                Self::LIB_DIRS,
            ]
            .concat(),
            _ => [self.lib_dirs, Self::LIB_DIRS].concat(),
        }
    }

    pub(super) const PLAIN: Layout = Layout {
        homes: &[],
        lib_dirs: &[],
        windows_dirs: &[],
        provider_dirs: &[],
        include_dirs: &[],
        siblings: &[],
        usual: &[],
        tool: None,
        pkg_config: &[],
        package_names: &[],
        main_packages: &[],
        traces: &[],
        dll_numbers: |text| names::numbers_after('_', text),
        toolkit_of_dir: |_| None,
    };
}

impl Headers {
    pub(super) const PLAIN: Headers = Headers {
        with_version: &[],
        needs: &[],
        along: &[],
        cxx: None,
        come_with: "",
        defines: &[],
    };
}

impl Versions {
    pub(super) const PLAIN: Versions = Versions {
        parts: 3,
        packages_are_finer: false,
        macros: &[],
        from_macros: Version::of,
        from_name: Version::known,
        from_resource: |_| None,
        symbol_prefix: None,
        files: &[],
        wheel: "",
        toolkit_marks: &[],
        toolkit_libraries: &[],
        toolkit_texts: &[],
        releases: &[],
    };
}

impl SmokeTest {
    pub(super) const fn without_headers(source: &'static str) -> SmokeTest {
        SmokeTest {
            source,
            needs_headers: false,
        }
    }

    pub(super) const fn with_headers(source: &'static str) -> SmokeTest {
        SmokeTest {
            source,
            needs_headers: true,
        }
    }
}
