//! Mach-O: install names and run paths start with `@loader_path`.

use std::collections::HashSet;

use super::{Contents, Shipped, note_without_paths};
use crate::formats::macho_edit::{Changes, edits};
use crate::formats::{Binary, EditError};
use crate::spec::{base_name, quote, show};

const HERE: &str = "@loader_path";

pub(super) fn must_change(contents: &Contents, library: &Binary) -> bool {
    let looks_here_first = library
        .run_path
        .first()
        .is_some_and(|first| first.trim_end_matches(['/', '.']) == HERE);
    let mut dependencies = library.needed.iter().chain(&library.delayed);
    let is_lost = dependencies.any(|old| new_name(contents, old, looks_here_first) != *old);
    let has_repeats =
        HashSet::<&String>::from_iter(&library.run_path).len() < library.run_path.len();
    is_lost
        || has_repeats
        || library
            .name
            .as_ref()
            .is_some_and(|name| name.starts_with('/'))
}

/// What to call a dependency. `@rpath/NAME` stays where the run path leads to the folder, since it
/// is the shorter form.
fn new_name(contents: &Contents, old: &str, has_run_path: bool) -> String {
    let name = base_name(old);
    let is_good = has_run_path && old.strip_prefix("@rpath/") == Some(name);
    if is_good || !contents.names.contains(name) || contents.machine.loader.is_system_library(old) {
        old.to_owned()
    } else {
        format!("{}/{name}", contents.lib_dir)
    }
}

pub(super) fn edit(
    contents: &Contents,
    file: &mut Shipped,
    binary: &Binary,
    edited: &[String],
) -> Result<(), String> {
    let run_path = |old: &str| {
        let is_inside =
            old.starts_with("@loader_path/") && old.len() > HERE.len() + 1 && !old.contains("..");
        if is_inside || contents.machine.loader.is_system_library(old) {
            old
        } else {
            &contents.lib_dir
        }
        .to_owned()
    };
    let has_run_path = binary
        .run_path
        .iter()
        .any(|old| run_path(old) == contents.lib_dir);
    let changes = Changes {
        own_name: &|old| {
            if old.starts_with('@') {
                old.to_owned()
            } else {
                format!("@rpath/{}", file.name)
            }
        },
        needed: &|old| new_name(contents, old, has_run_path),
        run_path: &run_path,
        note: &|old| note_without_paths(old, edited),
    };
    let path = show(&file.source);
    file.edits = edits(&file.source, &changes).map_err(|error| {
        let fix = match error {
            EditError::NoRoomInHeader => "link it with -Wl,-headerpad_max_install_names; for a Rust program, put -Clink-arg= before that in RUSTFLAGS".to_owned(),
            EditError::Signed => format!("codesign -f -s - {}, and sign the bundle afterwards", quote(&path)),
            _ => format!("install or build {path} again"),
        };
        format!("{path} {error}; nothing was copied\n  fix: {fix}")
    })?;
    Ok(())
}
