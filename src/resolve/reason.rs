//! Why an install is refused, or warned about.

use std::fmt;
use std::path::PathBuf;

use crate::inspect::Fault;
use crate::sdk::Sdk;
use crate::search::disk::file_name;
use crate::text::show;
use crate::{Problem, ProblemKind, Version, VersionReq};

/// The libraries that lead from an install to one that it needs.
#[derive(Clone, PartialEq)]
pub(crate) struct Chain(pub(crate) Vec<String>);

#[derive(Clone, PartialEq)]
pub(crate) enum Reason {
    Unreadable(PathBuf, Fault),
    WrongTarget {
        file: PathBuf,
        found: String,
        wanted: String,
    },
    /// A place with no library in it, and what it has instead.
    NoLibrary(String),
    Version {
        found: Option<Box<Version>>,
        bounds: VersionReq,
    },
    HeaderVersion {
        header: PathBuf,
        headers: Box<Version>,
        library: Box<Version>,
    },
    /// `unfit` are files of that name that belong to another release.
    MissingPart {
        extra: &'static str,
        file: String,
        unfit: Vec<String>,
    },
    MissingHeader {
        header: String,
        wanted_by: Option<String>,
    },
    /// The variable for the headers names none.
    NoHeaderAt {
        variable: String,
        header: &'static str,
    },
    /// It needs a library of an SDK, and no install that was chosen or could be has it.
    Gap {
        chain: Chain,
        sdk: &'static Sdk,
        found: Vec<String>,
    },
    /// It needs any other library. `unfit` is a file of that name that won't do.
    Missing {
        chain: Chain,
        unfit: Option<Box<Reason>>,
    },
    Floor {
        chain: Chain,
        wanted: String,
        file: PathBuf,
        newest: Option<String>,
    },
    TooDeep(Chain),
    Toolkit {
        toolkit: &'static Sdk,
        own: (String, u64),
        other: (String, u64),
    },
    /// An earlier call has linked another install.
    Taken(PathBuf),
    Other(Problem),
}

impl Reason {
    pub(crate) fn problem(&self) -> Problem {
        let kind = match self {
            Reason::Unreadable(..) => ProblemKind::Unreadable,
            Reason::WrongTarget { .. } => ProblemKind::WrongTarget,
            Reason::Version { .. } => ProblemKind::Version,
            Reason::NoLibrary(_)
            | Reason::MissingPart { .. }
            | Reason::MissingHeader { .. }
            | Reason::NoHeaderAt { .. } => ProblemKind::Incomplete,
            Reason::Gap { .. }
            | Reason::Missing { .. }
            | Reason::Floor { .. }
            | Reason::TooDeep(_) => ProblemKind::Dependency,
            Reason::HeaderVersion { .. } | Reason::Toolkit { .. } | Reason::Taken(_) => {
                ProblemKind::Conflict
            }
            Reason::Other(problem) => problem.kind(),
        };
        Problem::new(kind, self)
    }

    /// Whether there is still something to link, for those who skip the checks.
    pub(crate) fn can_be_waived(&self) -> bool {
        !matches!(
            self.problem().kind(),
            ProblemKind::Unreadable | ProblemKind::WrongTarget | ProblemKind::Incomplete
        )
    }
}

impl Chain {
    pub(crate) fn last(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }
}

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first, rest) = self.0.split_first().ok_or(fmt::Error)?;
        write!(f, "{first} needs {}", rest.join(", which needs "))
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Reason::Unreadable(path, fault) => write!(f, "{} {fault}", show(path)),
            Reason::WrongTarget {
                file,
                found,
                wanted,
            } => {
                write!(
                    f,
                    "{} is built for {found}, but the target is {wanted}",
                    file_name(file)
                )
            }
            Reason::NoLibrary(why) => f.write_str(why),
            Reason::Version {
                found: None,
                bounds,
            } => write!(f, "its version is unknown, so it can't meet {bounds}"),
            Reason::Version {
                found: Some(found),
                bounds,
            } => match bounds.floor_above(found) {
                _ if found.release().len() == 1
                    && bounds
                        .intersect(&VersionReq::series(found.release()))
                        .is_ok() =>
                {
                    write!(
                        f,
                        "its version is unknown beyond the major, {found}, so it can't meet {bounds}"
                    )
                }
                Some(floor) => write!(f, "{found} is older than {floor}"),
                None => write!(f, "{found} does not meet {bounds}"),
            },
            Reason::HeaderVersion {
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
            Reason::MissingPart { extra, file, unfit } => {
                write!(f, "it has no {file}")?;
                if !extra.is_empty() {
                    write!(f, ", which [{extra}] needs")?;
                }
                if unfit.is_empty() {
                    Ok(())
                } else {
                    write!(f, "; found only {}", unfit.join(", "))
                }
            }
            Reason::MissingHeader {
                header,
                wanted_by: None,
            } => write!(f, "its headers are missing: no {header}"),
            Reason::MissingHeader {
                header,
                wanted_by: Some(by),
            } => {
                write!(
                    f,
                    "its headers are incomplete: {by} includes {header}, which was not found"
                )
            }
            Reason::NoHeaderAt { variable, header } => {
                write!(f, "{variable} names no folder that has {header}")
            }
            Reason::Gap { chain, sdk, found } if found.is_empty() => {
                write!(f, "{chain}, but no {} was found", sdk.title)
            }
            Reason::Gap { chain, found, .. } => {
                write!(f, "{chain}; found only {}", found.join(", and "))
            }
            Reason::Missing { chain, unfit: None } => write!(f, "{chain}, which was not found"),
            Reason::Missing {
                chain,
                unfit: Some(unfit),
            } => write!(f, "{chain}, but {unfit}"),
            Reason::Floor {
                chain,
                wanted,
                file,
                newest,
            } => {
                write!(f, "{chain} with {wanted}, but {} ", show(file))?;
                match newest {
                    Some(newest) => write!(f, "has {newest}"),
                    None => f.write_str("lacks it"),
                }
            }
            Reason::TooDeep(chain) => {
                write!(
                    f,
                    "{} needs libraries more than the limit of {} deep",
                    chain.0[0],
                    chain.0.len() - 1
                )
            }
            Reason::Toolkit {
                toolkit,
                own,
                other,
            } => {
                write!(
                    f,
                    "{} is for {} {}, but {} is for {}",
                    own.0, toolkit.title, own.1, other.0, other.1
                )
            }
            Reason::Taken(path) => write!(f, "an earlier call has chosen {}", show(path)),
            Reason::Other(problem) => problem.fmt(f),
        }
    }
}
