//! Why a file is no whole model, and the cure.

use std::path::{Path, PathBuf};

use crate::formats::{FileError, read_text};
use crate::spec::{Error, ErrorKind, quote, show};

/// How a Git LFS pointer starts.
pub(super) const LFS_POINTER: &str = "version https://git-lfs";
const AGAIN: &str = "download or copy it again";

/// What is wrong with a file.
pub(super) enum Flaw {
    Unreadable(FileError),
    LfsPointer,
    WebPage,
    Unknown,
    /// With the least size that it should have.
    CutOff(Option<u64>),
    /// Its weights are in another file, which should have at least `size` bytes.
    Weights {
        file: PathBuf,
        size: u64,
    },
}

impl From<FileError> for Flaw {
    fn from(fault: FileError) -> Flaw {
        match fault {
            FileError::Truncated => Flaw::CutOff(None),
            FileError::Corrupt | FileError::TooLarge => Flaw::Unknown,
            _ => Flaw::Unreadable(fault),
        }
    }
}

impl Flaw {
    /// The error for the model at `path`.
    pub(super) fn explain(self, path: &Path) -> Error {
        let name = show(path);
        let error = |cause: &str, cure: &str| {
            Error::incompatible(format!("the model {name} {cause}"))
                .with_fixes(vec![cure.to_owned()])
        };
        match self {
            Flaw::Unreadable(FileError::Empty) => error("is empty", AGAIN),
            Flaw::Unreadable(fault) => {
                let kind = if path.exists() {
                    ErrorKind::Io
                } else {
                    ErrorKind::NotFound
                };
                Error::new(kind, format!("the model {name} {fault}"))
            }
            Flaw::LfsPointer => error("is a Git LFS pointer", &lfs_pull(path)),
            Flaw::WebPage => error(
                "is a web page",
                "download the file itself, from its raw or `resolve` link",
            ),
            Flaw::Unknown => error(
                "is in no format that mlfind knows, or is corrupt",
                "check that it is the model itself, and no archive of it",
            ),
            Flaw::CutOff(Some(size)) => error(&cut_off(path, size), AGAIN),
            Flaw::CutOff(None) => {
                error(&format!("is cut off after {} bytes", size_of(path)), AGAIN)
            }
            Flaw::Weights { file, size } => {
                let (state, cure) = state_of_weights(&file, size);
                error(
                    &format!("has external data in {}, which {state}", show(&file)),
                    &cure,
                )
            }
        }
    }
}

/// What is wrong with a file of weights that should have `size` bytes, and the cure.
fn state_of_weights(file: &Path, size: u64) -> (String, String) {
    let name = show(file);
    if !file.is_file() {
        return (
            "is missing".to_owned(),
            format!("put {name} there: it comes with the model"),
        );
    }
    if size_of(file) < 1024 && read_text(file).is_some_and(|text| text.starts_with(LFS_POINTER)) {
        return ("is a Git LFS pointer".to_owned(), lfs_pull(file));
    }
    (
        cut_off(file, size),
        format!("download or copy {name} again"),
    )
}

fn size_of(file: &Path) -> u64 {
    file.metadata().map_or(0, |metadata| metadata.len())
}

fn cut_off(file: &Path, size: u64) -> String {
    format!(
        "is cut off: it has {} bytes of at least {size}",
        size_of(file)
    )
}

fn lfs_pull(file: &Path) -> String {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    format!(
        "cd {}; git lfs pull",
        quote(&show(file.parent().unwrap_or(&file)))
    )
}
