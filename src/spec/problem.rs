//! One reason to refuse an install, or one warning, as users see it.

use std::fmt;

use super::text::one_line;

/// One thing that is wrong with an install: a reason to refuse it, or a warning.
///
/// The text is for people and may change; match on [`kind`](Problem::kind).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    kind: ProblemKind,
    message: String,
}

/// The class of a [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ProblemKind {
    /// A file can't be read, or is not what its name says.
    Unreadable,
    /// It was built for another CPU, system or C library.
    WrongTarget,
    /// Its version is unknown or out of bounds.
    Version,
    /// A library, header or archive of its own is missing.
    Incomplete,
    /// Something that it needs is missing or too old.
    Dependency,
    /// It disagrees with itself, another SDK or a variable.
    Conflict,
    /// The GPU driver is missing, too old or a stub.
    Driver,
    /// The operating system is older than the SDK supports.
    Host,
    /// Anything else.
    Other,
}

impl Problem {
    /// A problem for a check of your own to return; see [`Finder::check`](crate::Finder::check).
    pub fn new(kind: ProblemKind, message: impl fmt::Display) -> Self {
        Problem {
            kind,
            message: one_line(&message.to_string()),
        }
    }

    /// The class of this problem.
    pub fn kind(&self) -> ProblemKind {
        self.kind
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.message)
    }
}
