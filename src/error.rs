use std::fmt;

/// Why a call failed: what was found, why each find was refused, and what to run.
///
/// The text is for people and may change; match on [`kind`](Error::kind). `Debug` prints the same
/// as `Display`, so `unwrap` and `fn main() -> Result<_, Error>` read well.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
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

    pub(crate) fn new(kind: ErrorKind, message: String) -> Self {
        Error { kind, message }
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
