//! Each reason, for people.

use std::fmt;
use std::path::PathBuf;

use super::{Chain, Instead, LockFault, Reason};
use crate::spec::{STATIC, Sdk, ToolkitMajor, Version, VersionReq, file_name, show};

/// How many libraries in the middle of a chain are named.
const MAX_BETWEEN: usize = 6;

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_slice() {
            [first, between @ .., user, last] if between.len() > MAX_BETWEEN => write!(
                f,
                "{first} needs, through {} libraries, {user}, which needs {last}",
                between.len()
            ),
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
            Instead::Trace(why, None) => write!(f, ": {why}"),
            Instead::Trace(why, Some(version)) => {
                write!(f, ": its version is {version}, and {why}")
            }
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
            Lock(LockFault::NoSet(has)) => write!(f, "it has only {}", has.join(", and ")),
            Lock(LockFault::NotFetched) => f.write_str("its files have not been fetched"),
            Lock(LockFault::Failed(why, _)) => f.write_str(why),
            NoLibrary { wanted, instead } => write!(f, "it has no {wanted}{instead}"),
            Version { sdk, found, bounds } => {
                f.write_str(&why_out_of_bounds(sdk, found.as_ref(), bounds))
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
            MissingVersion {
                chain,
                wanted,
                file,
                newest: Some(newest),
            } => write!(f, "{chain} with {wanted}, but {} has {newest}", show(file)),
            MissingVersion {
                chain,
                wanted,
                file,
                newest: None,
            } => write!(f, "{chain} with {wanted}, but {} lacks it", show(file)),
            MissingSymbols {
                chain,
                symbols,
                suspects,
                is_lazy,
            } => f.write_str(&why_unresolved(chain, symbols, suspects, *is_lazy)),
            VersionOfNoDependency {
                chain,
                library,
                version,
            } => write!(
                f,
                "{} asks for {version} of {library}, which is not among its dependencies, so the loader aborts",
                chain.last()
            ),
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
                "{} was built without [{extra}], though that provider lies beside it: a CPU \
                 package has overwritten the GPU one",
                file_name(file)
            ),
            ExecutableStack(file) => {
                write!(
                    f,
                    "{} asks for an executable stack, and from 2.41 on glibc won't open such a \
                     library",
                    show(file)
                )
            }
            MissingRuntime { chain, title, .. } => {
                write!(f, "{chain}, which was not found; it comes with {title}")
            }
            OldRuntime {
                chain,
                file,
                has,
                wanted,
                ..
            } => write!(
                f,
                "{chain} of version {wanted} or later, but {} is {has}",
                show(file)
            ),
            RepeatedRunPath { file, entry } => write!(
                f,
                "{} has the LC_RPATH {entry} twice, and a recent dyld refuses such a library",
                show(file)
            ),
            NewerMacOs {
                file,
                wanted,
                limit,
            } => write!(
                f,
                "{} is built for macOS {wanted}, and may fail on {limit}",
                show(file)
            ),
            SmallPages(file) => write!(
                f,
                "{} is aligned for pages of 4 KB, so devices with pages of 16 KB refuse it, as does Google Play; take a later build, or link it with -z max-page-size=16384",
                show(file)
            ),
            NotSearched { chain, file } => write!(
                f,
                "{chain}; musl does not search the folder of {}, and reads no SONAME",
                show(file)
            ),
            SharedCrt(file) => write!(
                f,
                "{} was compiled with /MD, and the program has the static C runtime",
                show(file)
            ),
            NewerThanToolchain { chain, wanted } => write!(
                f,
                "{chain} with {wanted}, which is newer than the cross toolchain, and no sysroot \
                 was given"
            ),
            NewerThanTarget {
                chain,
                wanted,
                limit,
            } => write!(
                f,
                "{chain} with glibc {wanted}, and the target is glibc {limit}"
            ),
            OutOfReach { chain, file } => write!(
                f,
                "{chain}; {} would do, but it has another SONAME, and the loader finds a different \
                 file of that name first",
                show(file)
            ),
            HidesSystemLibraries { dir, hidden } => write!(
                f,
                "{} must be on the run path, and has older copies of the system's {}; if the \
                 program links one of those, upgrade that copy or remove it",
                show(dir),
                hidden.join(", ")
            ),
            TooDeep(Chain(names)) => write!(
                f,
                "{} needs libraries more than the limit of {} deep",
                names[0],
                names.len() - 1
            ),
            Toolkit { candidate, other } => {
                let ToolkitMajor { toolkit, major } = candidate.toolkit;
                write!(
                    f,
                    "{} is for {} {major}, ",
                    candidate.description, toolkit.title
                )?;
                write!(
                    f,
                    "but {} is for {}",
                    other.description, other.toolkit.major
                )
            }
            Untrusted(stranger) => stranger.fmt(f),
            AlreadyLoaded(path) => write!(
                f,
                "this process has already loaded {}, and can hold only one copy",
                show(path)
            ),
            MixesReleases {
                opener,
                other,
                release,
            } => {
                let release = release
                    .as_ref()
                    .map_or("another release".to_owned(), ToString::to_string);
                write!(
                    f,
                    "{opener} opens {}, which this install lacks; it would get {}, of {release}",
                    file_name(other),
                    show(other)
                )
            }
            NotLazy { user, lazy } => write!(
                f,
                "{} loads {} when the program starts, so that can't be lazy",
                user.title, lazy.title
            ),
            Gpu { fault, .. } => fault.fmt(f),
            Driver(fault) => f.write_str(&fault.with_fix()),
            CrateSetting {
                package,
                variable,
                value,
            } => write!(
                f,
                "{package} would be compiled for another ABI, and fail to link: this build needs {variable}={value}"
            ),
            Namesakes([first, second]) => write!(
                f,
                "{} and {} differ, and a process can hold only one library of that name",
                show(first),
                show(second)
            ),
            BehindPin {
                wanted,
                installed: Some(installed),
            } => write!(
                f,
                "the project pins {wanted}, but its environment has {installed}"
            ),
            BehindPin { wanted, .. } => {
                write!(f, "the project pins {wanted}, which its environment lacks")
            }
            Taken(path) => write!(f, "an earlier call has chosen {}", show(path)),
            NoImportLibrary { dll, import } => {
                write!(
                    f,
                    "{dll} has no import library {import}, which MSVC needs for 32-bit x86"
                )
            }
            StaticProgram(_) => f.write_str("a program with a static C library can't load it"),
            BadRunDir(dir) => write!(
                f,
                "{} can't be on a run path: it has a colon, a `$` name, a control character, a \
                 space at its end or bytes that are not UTF-8",
                show(dir)
            ),
            TooManySets => f.write_str("there are too many installs to try every set of them"),
            Other(problem) => problem.fmt(f),
        }
    }
}

fn why_unresolved(
    chain: &Chain,
    symbols: &[String],
    suspects: &[PathBuf],
    is_lazy: bool,
) -> String {
    let library = chain.last();
    let effect = if is_lazy {
        "fails when it makes one of its calls"
    } else if library.ends_with(".a") {
        "could not be linked"
    } else {
        "could not be loaded"
    };
    let mut text = format!("{library} {effect}: it needs the symbol {}", symbols[0]);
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
