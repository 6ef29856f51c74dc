//! Makes the copies in a bundle look for each other in their own folder, and takes the paths of
//! this machine out of mlfind's note.

mod elf;
mod macho;

use std::collections::HashSet;

use super::{Layout, Shipped};
use crate::formats::record::Record;
use crate::formats::{self, Binary, pe_edits};
use crate::spec::{Format, base_name, show};
use crate::system::Machine;

pub(super) const REBUILD: &str = "build the program with MLFIND_RPATH=origin, or with the way to its --lib-dir such as '$ORIGIN/../lib', and bundle that";

/// What a bundle holds.
struct Contents<'a> {
    machine: &'a Machine,
    /// How the file that is being edited names the libraries' folder, such as `$ORIGIN/../lib`.
    lib_dir: String,
    /// The file names of its libraries.
    names: HashSet<String>,
    /// The file names of the program's own dependencies, which are loaded before any library's.
    preloaded: HashSet<&'a str>,
}

/// Whether a library would look for a dependency outside the bundle, or fail to load from it.
type MustChange = fn(&Contents, &Binary) -> bool;

/// Sets a file's edits. The last argument names the libraries that are edited too, for its note.
type Edit = fn(&Contents, &mut Shipped, &Binary, &[String]) -> Result<(), String>;

/// Sets the edits of the program, and of each library that would look in the wrong place. The
/// others stay byte for byte what their makers built.
pub(super) fn all(
    machine: &Machine,
    layout: &Layout,
    program: &mut Shipped,
    libraries: &mut [Shipped],
) -> Result<(), String> {
    let unreadable = |error| format!("{} {error}", show(&program.source));
    let (must_change, edit): (MustChange, Edit) = match machine.target.format() {
        Format::Elf => (elf::must_change, elf::edit),
        Format::MachO => (macho::must_change, macho::edit),
        // Windows looks in the program's folder anyway.
        Format::Pe => {
            let edits = pe_edits(&program.source, &|note| note_without_paths(note, &[]));
            program.edits = edits.map_err(unreadable)?;
            if !program.edits.is_empty() && formats::is_signed_pe(&program.source) {
                return Err(format!(
                    "{} is signed, and its copy must change; nothing was copied\n  fix: bundle the program as it was built, and sign the copy",
                    show(&program.source)
                ));
            }
            return Ok(());
        }
    };
    let (binary, _) = formats::program(&program.source, &machine.target).map_err(unreadable)?;
    let origin = machine.conventions().origin_tokens[0];
    let mut contents = Contents {
        machine,
        lib_dir: origin.to_owned(),
        names: libraries.iter().flat_map(Shipped::names).cloned().collect(),
        preloaded: binary.needed.iter().map(|entry| base_name(entry)).collect(),
    };
    let mut edited = Vec::new();
    for library in libraries {
        // The judge of the folder reports a library that can't be read.
        let Ok(file) = machine.open(&library.source) else {
            continue;
        };
        if must_change(&contents, &file.binary) {
            edit(&contents, library, &file.binary, &[])?;
            edited.push(library.name.clone());
        }
    }
    contents.lib_dir = layout.lib_from(origin);
    edit(&contents, program, &binary, &edited)
}

/// `edited` are the names of the libraries whose copies differ from the files that were checked.
fn note_without_paths(old: &[u8], edited: &[String]) -> Vec<u8> {
    let mut record = Record::from_note(old).without_paths();
    for file in &mut record.files {
        if edited.contains(&file.name) {
            file.fingerprint = None;
        }
    }
    // The first format of the note is the shorter one.
    if record.to_string().len() > old.len() {
        record.files.clear();
    }
    record.to_string().into_bytes()
}
