//! What a bundle's bill says of the files beside it. A copy has lost its headers and its package's
//! record, so only the bill knows its version.

use std::path::{Path, PathBuf};

use super::read_text;
use crate::spec::{Version, file_name};

/// The names of the bills in a folder.
pub(crate) const PATTERN: &str = "*.cdx.json";

/// The version of the SDK that `library` is of, by one of `bills`. mlfind writes it on the line after
/// the file's name, so that no program needs a JSON parser for this.
pub(crate) fn version_of(bills: &[PathBuf], library: &Path) -> Option<Version> {
    bills.iter().find_map(|bill| {
        let text = read_text(bill)?;
        let (_, after) = text.split_once(&format!("{}\",", file_name(library)))?;
        let value = after.trim_start().strip_prefix("\"version\":")?;
        Version::first_in(value.lines().next()?)
    })
}
