//! The table for a library that `link_library` names. With it, such a library is checked, linked
//! and bundled like an SDK that has only a main library.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::{Part, Sdk};
use crate::spec::text::{file_name, one_line};

/// The same table for every call with one path.
pub(crate) fn for_custom_library(path: &Path) -> &'static Sdk {
    static TABLES: Mutex<Vec<(PathBuf, &Sdk)>> = Mutex::new(Vec::new());
    let mut tables = TABLES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, known)) = tables.iter().find(|(named, _)| named == path) {
        return known;
    }
    let title: &str = one_line(&file_name(path)).leak();
    let name = title.strip_prefix("lib").unwrap_or(title);
    let mut endings = [".so", ".dylib", ".dll"].into_iter();
    let stem = endings
        .find_map(|ending| name.rsplit_once(ending))
        .map_or(name, |(stem, _)| stem);
    let sdk = Box::leak(Box::new(Sdk {
        name: stem,
        title,
        is_custom: true,
        main: Part {
            stem,
            ..Part::PLAIN
        },
        ..Sdk::PLAIN
    }));
    tables.push((path.to_owned(), sdk));
    sdk
}
