//! Why an install is refused, or warned about. A reason stays data until it is printed.

use std::fmt;
use std::path::PathBuf;

use crate::inspect::Fault;
use crate::problem::{Problem, ProblemKind};
use crate::sdk::{STATIC, Sdk, ToolkitMajor};
use crate::text::{file_name, show};
use crate::version::{Version, VersionReq};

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
    Unreadable(PathBuf, Fault),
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
    /// A place has no file like `wanted`.
    NoLibrary {
        wanted: String,
        instead: Instead,
    },
    /// Its version is out of bounds, or not known well enough.
    Version {
        sdk: &'static Sdk,
        found: Option<Box<Version>>,
        bounds: VersionReq,
    },
    /// Its headers are of another release than its library.
    HeaderVersion {
        header: PathBuf,
        headers: Box<Version>,
        library: Box<Version>,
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
    /// It needs a symbol version that `file` lacks. `newest` is the highest of that family in `file`.
    Floor {
        chain: Chain,
        wanted: String,
        file: PathBuf,
        newest: Option<String>,
    },
    /// The last of `chain` needs `symbols`, which nothing that is loaded has. Each of `suspects` may be
    /// the library that is too old.
    MissingSymbols {
        chain: Chain,
        symbols: Vec<String>,
        suspects: Vec<PathBuf>,
    },
    /// The last of `chain` is a library of `sdk`, which the one before it opens while it runs.
    /// `elsewhere` is a file of another release that it may get instead.
    MissingOpened {
        chain: Chain,
        sdk: &'static Sdk,
        stem: &'static str,
        elsewhere: Option<PathBuf>,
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
    /// In a cross build with no sysroot, it needs a symbol version that the toolchain's libraries lack.
    NewerThanToolchain {
        chain: Chain,
        wanted: String,
    },
    /// A folder that must be on the run path has older copies of these libraries of the system.
    HidesSystemLibraries {
        dir: PathBuf,
        hidden: Vec<String>,
    },
    TooDeep(Chain),
    /// Two installs are for different major versions of one toolkit.
    Toolkit {
        own: BuiltFor,
        other: BuiltFor,
    },
    /// An earlier call has linked another install.
    Taken(PathBuf),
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
    /// An install that can't be linked, in the words of the SDK's table.
    Trace(&'static str),
}

impl Reason {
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
            WrongTarget { .. } | StaticProgram(_) => ProblemKind::WrongTarget,
            Version { .. } => ProblemKind::Version,
            WrongKind { .. }
            | NoSuchPlace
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
            | Floor { .. }
            | NewerThanToolchain { .. }
            | MissingSymbols { .. }
            | ExecutableStack(_)
            | TooDeep(_) => ProblemKind::Dependency,
            HeaderVersion { .. } | Toolkit { .. } | HidesSystemLibraries { .. } | Taken(_) => {
                ProblemKind::Conflict
            }
            BadRunDir(_) | TooManySets => ProblemKind::Other,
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
            Reason::BadRunDir(_) => false,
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
            (TooDeep(_), TooDeep(_)) | (NewerThanToolchain { .. }, NewerThanToolchain { .. }) => {
                true
            }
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

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_slice() {
            [first, rest @ ..] if !rest.is_empty() => {
                write!(f, "{first} needs {}", rest.join(", which needs "))
            }
            _ => f.write_str(self.last()),
        }
    }
}

impl fmt::Display for Instead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Instead::Nothing => Ok(()),
            Instead::Headers => write!(f, ", only headers"),
            Instead::Archive(sdk, file) => {
                write!(f, ", only {file}; ask for {}[{STATIC}]", sdk.name)
            }
            Instead::OtherForm(file) => write!(f, ", only {file}"),
            Instead::Trace(why) => write!(f, ": {why}"),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Reason::*;
        match self {
            Unreadable(path, fault) => write!(f, "{} {fault}", show(path)),
            WrongTarget {
                file,
                found,
                wanted,
            } => write!(
                f,
                "{} is built for {found}, but the target is {wanted}",
                file_name(file)
            ),
            WrongKind { file, wanted } => write!(f, "{} is not a {wanted} library", show(file)),
            NoSuchPlace => f.write_str("it does not exist"),
            NoLibrary { wanted, instead } => write!(f, "it has no {wanted}{instead}"),
            Version { sdk, found, bounds } => {
                f.write_str(&why_out_of_bounds(sdk, found.as_deref(), bounds))
            }
            HeaderVersion {
                header,
                headers,
                library,
            } => {
                write!(
                    f,
                    "the library is {library}, but its headers are {headers} ({})",
                    show(header)
                )
            }
            MissingPart { extra, file, unfit } => {
                write!(f, "it has no {file}")?;
                if !extra.is_empty() {
                    write!(f, ", which [{extra}] needs")?;
                }
                if !unfit.is_empty() {
                    write!(f, "; found only {}", unfit.join(", "))?;
                }
                Ok(())
            }
            MissingHeader {
                header,
                included_by: None,
                ..
            } => write!(f, "its headers are missing: no {header}"),
            MissingHeader {
                header,
                included_by: Some(by),
                ..
            } => {
                write!(
                    f,
                    "its headers are incomplete: {by} includes {header}, which was not found"
                )
            }
            NoHeaderAt { variable, header } => {
                write!(f, "{variable} names no folder that has {header}")
            }
            MissingSdkLibrary { chain, sdk, found } if found.is_empty() => {
                write!(f, "{chain}, but no {} was found", sdk.title)
            }
            MissingSdkLibrary { chain, found, .. } => {
                write!(f, "{chain}; found only {}", found.join(", and "))
            }
            MissingLibrary { chain, unfit: None } => write!(f, "{chain}, which was not found"),
            MissingLibrary {
                chain,
                unfit: Some(unfit),
            } => write!(f, "{chain}, but {unfit}"),
            Floor {
                chain,
                wanted,
                file,
                newest: Some(newest),
            } => write!(f, "{chain} with {wanted}, but {} has {newest}", show(file)),
            Floor {
                chain,
                wanted,
                file,
                newest: None,
            } => write!(f, "{chain} with {wanted}, but {} lacks it", show(file)),
            MissingSymbols {
                chain,
                symbols,
                suspects,
            } => f.write_str(&why_unresolved(chain, symbols, suspects)),
            MissingOpened {
                chain: Chain(names),
                elsewhere,
                ..
            } => {
                write!(
                    f,
                    "{} while it runs, which was not found",
                    names.join(" opens ")
                )?;
                match elsewhere {
                    Some(file) => write!(f, "; it may get {}, of another release", show(file)),
                    None => Ok(()),
                }
            }
            NoEntryPoint {
                file,
                sdk,
                function,
            } => write!(
                f,
                "{} does not export {function}, as {} does",
                show(file),
                sdk.title
            ),
            NotBuiltWith { extra, file } => write!(
                f,
                "{} was built without [{extra}], though that provider lies beside it: \
                 a CPU package has overwritten the GPU one",
                file_name(file)
            ),
            ExecutableStack(file) => {
                write!(
                    f,
                    "{} asks for an executable stack, and from 2.41 on glibc won't open such a library",
                    show(file)
                )
            }
            NewerThanToolchain { chain, wanted } => write!(
                f,
                "{chain} with {wanted}, which is newer than the cross toolchain, and no sysroot was given"
            ),
            HidesSystemLibraries { dir, hidden } => write!(
                f,
                "{} must be on the run path, and has older copies of the system's {}; \
                 if the program links one of those, upgrade that copy or remove it",
                show(dir),
                hidden.join(", ")
            ),
            TooDeep(Chain(names)) => write!(
                f,
                "{} needs libraries more than the limit of {} deep",
                names[0],
                names.len() - 1
            ),
            Toolkit { own, other } => {
                let ToolkitMajor { toolkit, major } = own.toolkit;
                write!(f, "{} is for {} {major}, ", own.description, toolkit.title)?;
                write!(
                    f,
                    "but {} is for {}",
                    other.description, other.toolkit.major
                )
            }
            Taken(path) => write!(f, "an earlier call has chosen {}", show(path)),
            NoImportLibrary { dll, import } => {
                write!(f, "{dll} has no import library {import}, which MSVC needs")
            }
            StaticProgram(_) => f.write_str("a program with a static C library can't load it"),
            BadRunDir(dir) => write!(
                f,
                "{} can't be on a run path: it has a colon, a `$` name, a control character, \
                 a space at its end or bytes that are not UTF-8",
                show(dir)
            ),
            TooManySets => f.write_str("there are too many installs to try every set of them"),
            Other(problem) => problem.fmt(f),
        }
    }
}

fn why_unresolved(chain: &Chain, symbols: &[String], suspects: &[PathBuf]) -> String {
    let mut text = format!(
        "{} could not be loaded: it needs the symbol {}",
        chain.last(),
        symbols[0]
    );
    if chain.last().ends_with(".a") {
        text = text.replacen("loaded", "linked", 1);
    }
    if symbols.len() > 1 {
        text += &format!(" and {} more", symbols.len() - 1);
    }
    let files: Vec<String> = suspects.iter().map(|file| show(file)).collect();
    match files.as_slice() {
        [] => text + ", which none of its libraries has",
        [file] => format!("{text}, and {file} is too old for that"),
        _ => format!("{text}, so one of these is too old: {}", files.join(", ")),
    }
}

fn why_out_of_bounds(sdk: &Sdk, found: Option<&Version>, bounds: &VersionReq) -> String {
    let Some(found) = found else {
        return format!("its version is unknown, so it can't meet {bounds}");
    };
    let known = found.release();
    let might_meet =
        known.len() < sdk.versions.parts && bounds.overlaps(&VersionReq::series(known));
    if might_meet {
        let known = if known.len() == 1 {
            format!("the major, {found}")
        } else {
            found.to_string()
        };
        format!("its version is unknown beyond {known}, so it can't meet {bounds}")
    } else if let Some(floor) = bounds.floor_above(found) {
        format!("{found} is older than {floor}")
    } else {
        format!("{found} does not meet {bounds}")
    }
}
