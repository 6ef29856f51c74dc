//! ELF: names and run paths start with `$ORIGIN`.

use super::{Contents, REBUILD, Shipped, note_without_paths};
use crate::formats::Binary;
use crate::formats::elf_edit::{Changes, edits};
use crate::spec::{base_name, show};
use crate::system::looks_beside_itself;

const ORIGIN: &str = "$ORIGIN";

pub(super) fn must_change(contents: &Contents, library: &Binary) -> bool {
    let looks_elsewhere = !library.run_path.is_empty()
        && (!looks_beside_itself(contents.machine, library)
            || !library.run_path[0].starts_with('$'));
    library.needed.iter().any(|entry| {
        contents.names.contains(base_name(entry))
            && (entry.contains('/')
                || looks_elsewhere && !contents.preloaded.contains(entry.as_str()))
    })
}

pub(super) fn edit(
    contents: &Contents,
    file: &mut Shipped,
    _: &Binary,
    edited: &[String],
) -> Result<(), String> {
    let Contents {
        machine,
        names,
        lib_dir,
        ..
    } = contents;
    let needed = |entry: &str| {
        let name = base_name(entry);
        // A longer way would not fit into each entry, so then only the run path has it.
        let new = if machine.conventions().expands_names && lib_dir == ORIGIN {
            format!("{ORIGIN}/{name}")
        } else {
            name.to_owned()
        };
        (names.contains(name) && entry != name && entry != new).then_some(new)
    };
    let run_path = |old: &str| {
        if old.is_empty() && names.is_empty() && lib_dir == ORIGIN {
            return None;
        }
        let others = old
            .split(':')
            .filter(|entry| entry.starts_with('$') && entry != lib_dir);
        // What lies above the folder is no part of it.
        let others = others.filter(|entry| !entry.contains(".."));
        let new = [lib_dir.as_str()]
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
