//! mlfind's own views. Their libraries are linker scripts, so a variable that leads into a view
//! stands for the install that the view was made from.

use std::path::{Path, PathBuf};

use crate::formats::read_text;
use crate::system::{Machine, parent};

/// The file in an SDK's folder of a view. It has a path on each line: the main library, and then
/// the prefixes with other parts.
pub(crate) const RECORD: &str = ".mlfind-install";

/// If `path` is an SDK's folder in a view, or lies at most two names below it, that folder. Nobody
/// has named the record, so it counts only if its owner is trusted.
pub(crate) fn folder_of<'a>(machine: &Machine, path: &'a Path) -> Option<&'a Path> {
    let mut dirs = path.ancestors().take(3).filter(|dir| dir.is_absolute());
    let view = dirs.find(|dir| machine.disk.has_trusted(dir, RECORD))?;
    // A view has its own folders, and no other install.
    let top = path.strip_prefix(view).ok()?.iter().next();
    top.is_none_or(|top| ["lib", "lib64", "bin"].iter().any(|name| top == *name))
        .then_some(view)
}

/// If `path` leads into a view, the places of the real install.
pub(crate) fn install_behind(machine: &Machine, path: &Path) -> Option<Vec<PathBuf>> {
    let text = read_text(&folder_of(machine, path)?.join(RECORD))?;
    let mut places: Vec<PathBuf> = text.lines().map(PathBuf::from).collect();
    // An upgrade may have given the main library another name.
    let main = places.first_mut()?;
    if !main.exists() {
        *main = parent(main).to_owned();
    }
    Some(places)
}
