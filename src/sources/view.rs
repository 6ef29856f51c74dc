//! mlfind's own views. Their libraries are linker scripts, so a variable that leads into a view
//! stands for the install that the view was made from.

use std::path::{Path, PathBuf};

use crate::inspect::read_text;
use crate::machine::disk::parent;

/// The file in an SDK's folder of a view. It has a path on each line: the main library, and then
/// the prefixes with other parts.
pub(crate) const RECORD: &str = ".mlfind-install";

/// If `path` is an SDK's folder in a view, or `lib` there, the places of the real install.
pub(crate) fn install_behind(path: &Path) -> Option<Vec<PathBuf>> {
    let text = path
        .ancestors()
        .take(2)
        .filter(|dir| dir.is_absolute())
        .find_map(|dir| read_text(&dir.join(RECORD)))?;
    let mut places: Vec<PathBuf> = text.lines().map(PathBuf::from).collect();
    // An upgrade may have given the main library another name.
    let main = places.first_mut()?;
    if !main.exists() {
        *main = parent(main).to_owned();
    }
    Some(places)
}
