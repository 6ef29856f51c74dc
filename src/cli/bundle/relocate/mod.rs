//! Makes the copies in a bundle look for each other in their own folder, and takes the paths of
//! this machine out of mlfind's note.

mod elf;
mod macho;

use super::Shipped;
use crate::inspect::pe_edits;
use crate::machine::Machine;
use crate::runtime::record::Record;
use crate::target::Format;
use crate::text::show;

pub(super) const REBUILD: &str = "build the program with MLFIND_RPATH=origin, and bundle that";

/// Sets the edits of the program, and of each library that would look in the wrong place. The
/// others stay byte for byte what their makers built.
pub(super) fn all(
    machine: &Machine,
    program: &mut Shipped,
    libraries: &mut [Shipped],
) -> Result<(), String> {
    match machine.target.format() {
        Format::Elf => elf::all(machine, program, libraries),
        Format::MachO => macho::all(machine, program, libraries),
        // Windows looks in the program's folder anyway.
        Format::Pe => {
            let edits = pe_edits(&program.source, &|note| note_without_paths(note, &[]));
            program.edits = edits.map_err(|error| format!("{} {error}", show(&program.source)))?;
            Ok(())
        }
    }
}

/// `edited` are the names of the libraries whose copies differ from the files that were checked.
fn note_without_paths(old: &[u8], edited: &[String]) -> Vec<u8> {
    let mut record = Record::from_note(old).without_paths();
    for file in record
        .files
        .iter_mut()
        .filter(|file| edited.contains(&file.name))
    {
        file.fingerprint = None;
    }
    // The first format of the note is the shorter one.
    if record.to_string().len() > old.len() {
        record.files.clear();
    }
    record.to_string().into_bytes()
}
