//! ELF: names and run paths start with `$ORIGIN`.

use std::collections::HashSet;

use super::{REBUILD, Shipped, note_without_paths};
use crate::inspect;
use crate::inspect::elf_edit::{Changes, edits};
use crate::loader::search::looks_beside_itself;
use crate::machine::Machine;

use crate::text::{base_name, show};

const ORIGIN: &str = "$ORIGIN";

pub(super) fn all(
    machine: &Machine,
    program: &mut Shipped,
    libraries: &mut [Shipped],
) -> Result<(), String> {
    let names: HashSet<String> = libraries.iter().flat_map(Shipped::names).cloned().collect();
    let (binary, _) = inspect::program(&program.source, &machine.target)
        .map_err(|error| format!("{} {error}", show(&program.source)))?;
    let preloaded: HashSet<&str> = binary.needed.iter().map(|entry| base_name(entry)).collect();

    let mut edited = Vec::new();
    for library in libraries {
        // The judge of the folder reports a library that can't be read.
        let Ok(file) = machine.open(&library.source) else {
            continue;
        };
        let own = &file.binary;
        let looks_elsewhere = !own.run_path.is_empty()
            && (!looks_beside_itself(machine, own) || !own.run_path[0].starts_with('$'));
        let is_lost = |entry: &String| {
            names.contains(base_name(entry))
                && (entry.contains('/') || looks_elsewhere && !preloaded.contains(entry.as_str()))
        };
        if own.needed.iter().any(is_lost) {
            edit(machine, library, &names, &[])?;
            edited.push(library.name.clone());
        }
    }
    edit(machine, program, &names, &edited)
}

/// `names` are those of the bundle's libraries, and `edited` those whose copies differ.
fn edit(
    machine: &Machine,
    file: &mut Shipped,
    names: &HashSet<String>,
    edited: &[String],
) -> Result<(), String> {
    let needed = |entry: &str| {
        let name = base_name(entry);
        let new = if machine.conventions().expands_names {
            format!("{ORIGIN}/{name}")
        } else {
            name.to_owned()
        };
        (names.contains(name) && entry != name && entry != new).then_some(new)
    };
    let run_path = |old: &str| {
        if old.is_empty() && names.is_empty() {
            return None;
        }
        let others = old
            .split(':')
            .filter(|entry| entry.starts_with('$') && *entry != ORIGIN);
        // What lies above the folder is no part of it.
        let others = others.filter(|entry| !entry.contains(".."));
        let new = [ORIGIN]
            .into_iter()
            .chain(others)
            .collect::<Vec<_>>()
            .join(":");
        (new != old).then_some(new)
    };
    let note = |old: &[u8]| note_without_paths(old, edited);
    let changes = Changes {
        needed: &needed,
        run_path: &run_path,
        note: &note,
    };
    file.edits = edits(&file.source, &changes).map_err(|error| {
        format!(
            "{} {error}; nothing was copied\n  fix: {REBUILD}",
            show(&file.source)
        )
    })?;
    Ok(())
}
