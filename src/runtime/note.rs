//! The note that each crate which links through mlfind leaves in an ELF program: which files it was
//! built against. It can be read without running the program.
//!
//! It is a list of fields, each ended by a zero byte, in groups of three. The first of a group says
//! what the other two are, and a reader skips the groups that it doesn't know.
//!
//! | First | Second | Third |
//! |---|---|---|
//! | `sdk` | An entry as in the [record](super::record) | The main library |
//! | `file` | The name that the loader asks for | The file to ship under that name |

use std::path::PathBuf;

use super::record::Entry;
use crate::loader::LoadedLibrary;
use crate::machine::settings::RunPath;
use crate::solve::Selection;
use crate::text::{file_name, push_new};

/// What one crate was built against.
#[derive(Default)]
pub(crate) struct Note {
    /// Each SDK, with the path of its main library. The path is empty if it was left out.
    pub(crate) sdks: Vec<(Entry, PathBuf)>,
    /// What to ship: each name, and the file.
    pub(crate) files: Vec<(String, PathBuf)>,
}

impl Note {
    /// With `MLFIND_RPATH=none`, it has no path of this machine.
    pub(crate) fn of(selection: &Selection, run_path: RunPath) -> Note {
        let mut note = Note::default();
        for member in &selection.members {
            let path = if run_path == RunPath::None {
                PathBuf::new()
            } else {
                member.install.main.path.clone()
            };
            note.sdks.push((Entry::of(member), path));
        }
        if run_path != RunPath::None {
            let shipped = selection
                .load_plan
                .shipped()
                .flat_map(LoadedLibrary::named_files);
            note.files
                .extend(shipped.map(|(name, file)| (name.to_owned(), file.to_owned())));
        }
        note
    }

    /// What all the notes of one program say together.
    pub(crate) fn parse(notes: &[Vec<u8>]) -> Note {
        let mut all = Note::default();
        for note in notes {
            let text = String::from_utf8_lossy(note);
            for group in text.split('\0').collect::<Vec<_>>().chunks(3) {
                match *group {
                    ["sdk", entry, path] => all
                        .sdks
                        .extend(Entry::parse(entry).map(|entry| (entry, path.into()))),
                    // A name goes into a folder, and must stay there.
                    ["file", name, path] if file_name(name.as_ref()) == name => {
                        push_new(&mut all.files, (name.to_owned(), path.into()))
                    }
                    _ => {}
                }
            }
        }
        all
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut text = String::new();
        for (entry, path) in &self.sdks {
            text += &format!("sdk\0{entry}\0{}\0", path.display());
        }
        for (name, path) in &self.files {
            text += &format!("file\0{name}\0{}\0", path.display());
        }
        text.into_bytes()
    }
}
