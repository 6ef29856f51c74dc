//! Changes to the copy of a binary. Nothing in it moves.

use std::fmt;

use super::FileError;

/// Bytes to write over those at an offset.
#[derive(Clone)]
pub(crate) struct Edit {
    pub(crate) offset: u64,
    pub(crate) bytes: Vec<u8>,
}

impl Edit {
    /// Makes the part of the edit that falls on `bytes`, which lie at `start` in the file.
    pub(crate) fn apply(&self, bytes: &mut [u8], start: u64) {
        let end = (self.offset + self.bytes.len() as u64).min(start + bytes.len() as u64);
        for at in self.offset.max(start)..end {
            bytes[(at - start) as usize] = self.bytes[(at - self.offset) as usize];
        }
    }
}

/// Why a file can't be edited safely.
pub(crate) enum EditError {
    Unreadable(FileError),
    NoRoom(String),
    NoRoomInHeader,
    /// The loader aborts on a version need that names no library, and never expands `$ORIGIN` in one.
    HasVersionNeed(String),
    /// Only its signer could sign it again.
    Signed,
}

impl From<FileError> for EditError {
    fn from(error: FileError) -> EditError {
        EditError::Unreadable(error)
    }
}

/// Reads after the file's name.
impl fmt::Display for EditError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            EditError::Unreadable(error) => error.fmt(f),
            EditError::NoRoom(text) => write!(f, "has no room for {text}"),
            EditError::HasVersionNeed(name) => write!(
                f,
                "needs symbol versions of {name} by that path, which the loader can't follow to \
                 another folder"
            ),
            EditError::NoRoomInHeader => {
                f.write_str("has no room in its header for longer install names")
            }
            EditError::Signed => f.write_str("has a signature that an edit would break"),
        }
    }
}
