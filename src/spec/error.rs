//! The one error type.

use std::fmt;

use super::text::one_line;

/// Why a call failed: what was found, why each find was refused, and what to run.
///
/// The text is for people and may change; match on [`kind`](Error::kind). `Debug` prints the same
/// as `Display`, so `unwrap` and `fn main() -> Result<_, Error>` read well.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    fixes: Vec<String>,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No library of the SDK was found.
    NotFound,
    /// Libraries were found but none fits, or two requirements contradict each other.
    Incompatible,
    /// A version, requirement, target or setting is malformed.
    InvalidInput,
    /// A file could not be written, or a program could not be run.
    Io,
}

impl Error {
    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The commands to run or things to do that the message ends in, the likeliest first.
    pub fn fixes(&self) -> &[String] {
        &self.fixes
    }

    pub(crate) fn new(kind: ErrorKind, message: String) -> Self {
        Error {
            kind,
            message,
            fixes: Vec::new(),
        }
    }

    /// Ends the message in these fixes, a line for each.
    pub(crate) fn with_fixes(mut self, fixes: Vec<String>) -> Self {
        for (index, fix) in fixes.iter().enumerate() {
            let label = if index == 0 { "fix" } else { " or" };
            self.message += &format!("\n  {label}: {}", one_line(fix));
        }
        self.fixes = fixes;
        self
    }

    /// One error that says all that these do, if there are any.
    pub(crate) fn join(errors: impl IntoIterator<Item = Error>) -> Option<Error> {
        errors.into_iter().reduce(|mut all, next| {
            if all.kind != next.kind {
                all.kind = ErrorKind::Incompatible;
            }
            all.message += &format!("\n{next}");
            all.fixes.extend(next.fixes);
            all
        })
    }

    pub(crate) fn invalid(message: String) -> Self {
        Error::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn incompatible(message: String) -> Self {
        Error::new(ErrorKind::Incompatible, message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
