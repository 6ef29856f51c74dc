//! Why an install is refused, or warned about. A reason stays data until it is printed.

mod wording;

use std::path::PathBuf;

use super::driver::DriverFault;
use super::gpu::GpuFault;
use super::trust::UntrustedOwner;
use crate::formats::FileError;
use crate::spec::{
    Error, GpuArchitecture, Problem, ProblemKind, Sdk, Severity, ToolkitMajor, Version, VersionReq,
};

/// The names of the libraries that lead from an install to one that it needs.
#[derive(Clone, PartialEq)]
pub(crate) struct Chain(pub(crate) Vec<String>);

/// An install, and the toolkit that it is or was built for.
#[derive(Clone, PartialEq)]
pub(crate) struct BuiltFor {
    pub(crate) sdk: &'static Sdk,
    /// The install, for people.
    pub(crate) description: String,
    pub(crate) toolkit: ToolkitMajor,
}

/// One thing that is wrong with an install.
#[derive(Clone, PartialEq)]
pub(crate) enum Reason {
    Unreadable(PathBuf, FileError),
    WrongTarget {
        file: PathBuf,
        found: String,
        wanted: String,
    },
    /// A file has a library's name, and is another kind of library.
    WrongKind {
        file: PathBuf,
        wanted: &'static str,
    },
    /// A place that someone named does not exist.
    NoSuchPlace,
    /// The place is a lock, which gives no install.
    Lock(LockFault),
    /// A place has no file like `wanted`.
    NoLibrary {
        wanted: String,
        instead: Instead,
    },
    /// Its version is out of bounds, or not known well enough.
    Version {
        sdk: &'static Sdk,
        found: Option<Version>,
        bounds: VersionReq,
    },
    /// The project asks for the package `wanted`, with its bounds, and its environment has another.
    BehindPin {
        wanted: String,
        installed: Option<Version>,
    },
    /// Its headers are of another release than its library.
    HeaderVersion {
        header: PathBuf,
        headers: Version,
        library: Version,
    },
    /// It lacks one of its own libraries. `unfit` are files of that name from another release.
    MissingPart {
        extra: &'static str,
        file: String,
        unfit: Vec<String>,
    },
    /// `sdk` lacks a header, which `included_by` may include.
    MissingHeader {
        sdk: &'static Sdk,
        header: &'static str,
        included_by: Option<&'static str>,
    },
    /// The variable for the headers names no folder that has them.
    NoHeaderAt {
        variable: String,
        header: &'static str,
    },
    /// It needs a library of an SDK that no suitable install has. `found` is what there is instead.
    MissingSdkLibrary {
        chain: Chain,
        sdk: &'static Sdk,
        found: Vec<String>,
    },
    /// It needs any other library. `unfit` says why a file of that name won't do.
    MissingLibrary {
        chain: Chain,
        unfit: Option<Box<Reason>>,
    },
    /// It needs a symbol version that `file` lacks. `newest` is the highest of that family in
    /// `file`.
    MissingVersion {
        chain: Chain,
        wanted: String,
        file: PathBuf,
        newest: Option<String>,
    },
    /// The last of `chain` needs `symbols`, which nothing that is loaded has. Each of `suspects`
    /// may be the library that is too old. If `is_lazy`, the program fails only at their first
    /// call.
    MissingSymbols {
        chain: Chain,
        symbols: Vec<String>,
        suspects: Vec<PathBuf>,
        is_lazy: bool,
    },
    /// The last of `chain` has a version need on a library that nothing loads. Renaming a
    /// `DT_NEEDED` entry, as the repair of a wheel does, can leave such a need behind.
    VersionOfNoDependency {
        chain: Chain,
        library: String,
        version: String,
    },
    /// The last of `chain` is a library of `sdk`, which the one before it opens while it runs.
    /// `elsewhere` is a file of another release that it may get instead.
    MissingOpened {
        chain: Chain,
        sdk: &'static Sdk,
        stem: &'static str,
        elsewhere: Option<PathBuf>,
    },
    /// `opener` opens a sub-library by name that its own install lacks, and would get `other`,
    /// which is of another release.
    MixesReleases {
        opener: String,
        other: PathBuf,
        release: Option<Version>,
    },
    /// A file with the main library's name lacks a function that every release has.
    NoEntryPoint {
        file: PathBuf,
        sdk: &'static Sdk,
        function: &'static str,
    },
    /// The provider for `extra` is there, but the main library is of a build that can't use it.
    NotBuiltWith {
        extra: &'static str,
        file: PathBuf,
    },
    /// A library asks for a stack that can hold code, and would have to be loaded after the start.
    ExecutableStack(PathBuf),
    /// The last of `chain` is a compiler's runtime, and is missing. `fix` says how to get it.
    MissingRuntime {
        chain: Chain,
        title: &'static str,
        fix: &'static str,
    },
    /// `file`, a compiler's runtime, is older than the compiler that built a library of `chain`.
    OldRuntime {
        chain: Chain,
        file: PathBuf,
        has: Version,
        wanted: Version,
        fix: &'static str,
    },
    /// A dylib has this `LC_RPATH` twice.
    RepeatedRunPath {
        file: PathBuf,
        entry: String,
    },
    /// A dylib was built for a newer macOS than the program is for.
    NewerMacOs {
        file: PathBuf,
        wanted: Version,
        limit: Version,
    },
    /// A library's segments are aligned for pages of 4 KB.
    SmallPages(PathBuf),
    /// The loader reads no SONAME, so loading `file` first does not serve the last of `chain`.
    NotSearched {
        chain: Chain,
        file: PathBuf,
    },
    /// An archive was compiled for the shared C runtime, and the program has the static one.
    SharedCrt(PathBuf),
    /// In a cross build with no sysroot, it needs a symbol version that the toolchain's libraries
    /// lack.
    NewerThanToolchain {
        chain: Chain,
        wanted: String,
    },
    /// It needs a newer glibc than the oldest that the target names, which is `limit`.
    NewerThanTarget {
        chain: Chain,
        wanted: Version,
        limit: Version,
    },
    /// A folder that must be on the run path has older copies of these libraries of the system.
    HidesSystemLibraries {
        dir: PathBuf,
        hidden: Vec<String>,
    },
    /// The loader would take another file for the last of `chain`. Preloading `file` would not
    /// help, since a loaded library answers only to its SONAME, and `file` has another.
    OutOfReach {
        chain: Chain,
        file: PathBuf,
    },
    TooDeep(Chain),
    /// Two different files that are both needed answer to one name.
    Namesakes([PathBuf; 2]),
    /// Two installs are for different major versions of one toolkit.
    Toolkit {
        candidate: BuiltFor,
        other: BuiltFor,
    },
    /// `user` has the program load `lazy` when it starts, though that SDK is to be lazy.
    NotLazy {
        user: &'static Sdk,
        lazy: &'static Sdk,
    },
    /// A library of `sdk`, or its release, can't run on `gpu`.
    Gpu {
        sdk: &'static Sdk,
        gpu: GpuArchitecture,
        fault: GpuFault,
    },
    Driver(DriverFault),
    /// Another crate of the project compiles against the SDK, and would take another value for a
    /// macro unless `variable` is `value`.
    CrateSetting {
        package: &'static str,
        variable: &'static str,
        value: &'static str,
    },
    /// An earlier call has linked another install.
    Taken(PathBuf),
    /// The process has loaded this other copy of one of its libraries.
    AlreadyLoaded(PathBuf),
    /// One of its files may have been put there by another user.
    Untrusted(UntrustedOwner),
    /// MSVC can't link a DLL by itself.
    NoImportLibrary {
        dll: String,
        import: String,
    },
    /// A program with a static C library has no loader.
    StaticProgram(&'static Sdk),
    /// The loader would misread this folder's name.
    BadRunDir(PathBuf),
    /// The search for a set that agrees reached its limit.
    TooManySets,
    /// What a caller's check returned, or a warning that nothing acts on.
    Other(Problem),
}

/// What a place has in place of the library that was wanted.
#[derive(Clone, PartialEq)]
pub(crate) enum Instead {
    Nothing,
    Headers,
    /// The SDK's static library, by its file name.
    Archive(&'static Sdk, String),
    /// The SDK's library in some other form, by its file name.
    OtherForm(String),
    /// An install that can't be linked, in the words of the SDK's table, with its version.
    Trace(&'static str, Option<Version>),
}

/// A reason, with how much it matters and what to do about it.
#[derive(Clone, PartialEq)]
pub(crate) struct Diagnostic {
    pub(crate) severity: Severity,
    pub(crate) reason: Reason,
    /// The likeliest first.
    pub(crate) fixes: Vec<String>,
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, reason: Reason) -> Diagnostic {
        Diagnostic {
            severity,
            reason,
            fixes: Vec::new(),
        }
    }
}

#[cfg(feature = "cli")]
impl Diagnostic {
    /// An error that no code acts on, so that its words are enough.
    pub(crate) fn error(text: String, fixes: &[&str]) -> Diagnostic {
        Diagnostic {
            fixes: fixes.iter().map(|fix| fix.to_string()).collect(),
            ..Diagnostic::new(Severity::Error, Reason::other(ProblemKind::Other, text))
        }
    }

    /// The same for a warning.
    pub(crate) fn warning(text: String) -> Diagnostic {
        Diagnostic::new(Severity::Warning, Reason::other(ProblemKind::Other, text))
    }
}

impl Reason {
    /// The paths that it has of a built program's libraries.
    #[cfg(feature = "cli")]
    pub(crate) fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        use Reason::*;
        match self {
            Unreadable(file, _)
            | ExecutableStack(file)
            | SmallPages(file)
            | WrongTarget { file, .. }
            | WrongKind { file, .. }
            | MissingVersion { file, .. }
            | NoEntryPoint { file, .. }
            | NotBuiltWith { file, .. }
            | OldRuntime { file, .. }
            | RepeatedRunPath { file, .. }
            | NewerMacOs { file, .. }
            | MixesReleases { other: file, .. }
            | MissingOpened {
                elsewhere: Some(file),
                ..
            } => vec![file],
            MissingSymbols { suspects, .. } => suspects.iter_mut().collect(),
            MissingLibrary {
                unfit: Some(unfit), ..
            } => unfit.paths_mut(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn other(kind: ProblemKind, text: String) -> Reason {
        Reason::Other(Problem::new(kind, text))
    }

    pub(crate) fn problem(&self) -> Problem {
        Problem::new(self.kind(), self)
    }

    pub(crate) fn kind(&self) -> ProblemKind {
        use Reason::*;
        match self {
            Unreadable(..) => ProblemKind::Unreadable,
            NewerMacOs { .. } | SmallPages(_) => ProblemKind::Host,
            WrongTarget { .. } | StaticProgram(_) | SharedCrt(_) | Gpu { .. } => {
                ProblemKind::WrongTarget
            }
            Driver(_) => ProblemKind::Driver,
            Version { .. } | BehindPin { .. } => ProblemKind::Version,
            WrongKind { .. }
            | NoSuchPlace
            | Lock(_)
            | NoLibrary { .. }
            | MissingPart { .. }
            | MissingHeader { .. }
            | NoHeaderAt { .. }
            | MissingOpened { .. }
            | NoEntryPoint { .. }
            | NotBuiltWith { .. }
            | NoImportLibrary { .. } => ProblemKind::Incomplete,
            MissingSdkLibrary { .. }
            | MissingLibrary { .. }
            | MissingVersion { .. }
            | NewerThanToolchain { .. }
            | NewerThanTarget { .. }
            | MissingSymbols { .. }
            | VersionOfNoDependency { .. }
            | ExecutableStack(_)
            | MissingRuntime { .. }
            | OldRuntime { .. }
            | RepeatedRunPath { .. }
            | NotSearched { .. }
            | OutOfReach { .. }
            | TooDeep(_) => ProblemKind::Dependency,
            HeaderVersion { .. }
            | Toolkit { .. }
            | HidesSystemLibraries { .. }
            | MixesReleases { .. }
            | NotLazy { .. }
            | CrateSetting { .. }
            | Namesakes(_)
            | Taken(_)
            | AlreadyLoaded(_) => ProblemKind::Conflict,
            BadRunDir(_) | Untrusted(_) | TooManySets => ProblemKind::Other,
            Other(problem) => problem.kind(),
        }
    }

    /// Whether there is still something to link, for those who skip the checks.
    pub(crate) fn can_be_waived(&self) -> bool {
        let is_unusable = matches!(
            self.kind(),
            ProblemKind::Unreadable | ProblemKind::WrongTarget | ProblemKind::Incomplete
        );
        match self {
            Reason::MissingOpened { .. }
            | Reason::NoEntryPoint { .. }
            | Reason::NotBuiltWith { .. } => true,
            Reason::BadRunDir(_)
            | Reason::NotLazy { .. }
            | Reason::Untrusted(_)
            | Reason::AlreadyLoaded(_) => false,
            _ => !is_unusable,
        }
    }

    /// Whether `other` has said this already. One word on a missing library is enough, however many
    /// need it.
    pub(crate) fn repeats(&self, other: &Reason) -> bool {
        use Reason::*;
        match (self, other) {
            (MissingSdkLibrary { chain: a, .. }, MissingSdkLibrary { chain: b, .. })
            | (MissingOpened { chain: a, .. }, MissingOpened { chain: b, .. })
            | (MissingLibrary { chain: a, .. }, MissingLibrary { chain: b, .. }) => {
                a.last() == b.last()
            }
            (TooDeep(_), TooDeep(_))
            | (MissingRuntime { .. }, MissingRuntime { .. })
            | (NewerThanToolchain { .. }, NewerThanToolchain { .. }) => true,
            _ => self == other,
        }
    }
}

impl Chain {
    /// The library that is needed in the end.
    pub(crate) fn last(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }
}

/// Why a lock gives no install.
#[derive(Clone, PartialEq)]
pub(crate) enum LockFault {
    /// It has only these of the SDK.
    NoSet(Vec<String>),
    NotFetched,
    /// What went wrong as its set was fetched, and the ways out.
    Failed(String, Vec<String>),
}

impl LockFault {
    pub(crate) fn failed(error: Error) -> LockFault {
        let text = error.to_string();
        LockFault::Failed(
            text.lines().next().unwrap_or_default().to_owned(),
            error.fixes().to_vec(),
        )
    }
}
