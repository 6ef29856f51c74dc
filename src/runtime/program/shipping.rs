//! What to put in a folder with a built program, so that it runs from there on another machine.

use std::path::PathBuf;

use super::{Examiner, REBUILD};
use crate::loader::rules;
use crate::target::Format;
use crate::text::{base_name, show};

/// Each name that the loader will ask for, and its file.
pub(crate) type Files = Vec<(String, PathBuf)>;

const LOOKS_ELSEWHERE: &str = "it doesn't look for libraries in its own folder";

impl Examiner<'_> {
    /// The files, or why no folder would do.
    pub(super) fn files_to_ship(&self) -> Result<Files, String> {
        if self.note.sdks.is_empty() {
            self.files_that_it_loads()
        } else {
            self.files_in_its_note()
        }
    }

    /// For a program that mlfind has linked: what it was built against.
    fn files_in_its_note(&self) -> Result<Files, String> {
        let sdks: Vec<_> = self
            .note
            .sdks
            .iter()
            .map(|sdk| (sdk, sdk.path.clone()))
            .collect();
        let files: Files = self
            .note
            .files
            .iter()
            .map(|file| (file.name.clone(), file.source.clone()))
            .collect();
        // With `MLFIND_RPATH=none`, the note has no paths.
        let has_paths = sdks.iter().all(|(_, path)| path.is_absolute());
        if !has_paths || !files.is_empty() && !self.looks_beside_itself() {
            return Err(format!(
                "{LOOKS_ELSEWHERE}; build it with MLFIND_RPATH=origin"
            ));
        }
        let mut shipped = sdks
            .iter()
            .filter(|(_, path)| files.iter().any(|(_, file)| file == path));
        if let Some(change) = shipped.find_map(|(entry, path)| self.change(entry, path)) {
            return Err(format!("{change}; {REBUILD}"));
        }
        match files.iter().find(|(_, file)| !file.is_file()) {
            Some((_, lost)) => Err(format!(
                "it was built with {}, which is gone; {REBUILD}",
                show(lost)
            )),
            None => Ok(files.clone()),
        }
    }

    /// For any other program: what it loads here, less the system's libraries.
    fn files_that_it_loads(&self) -> Result<Files, String> {
        let mut files = Files::new();
        for image in &self.startup.images[1..] {
            if rules::system_dirs(self.machine).all(|dir| dir != image.file.dir()) {
                files.push((base_name(&image.name).to_owned(), image.file.path.clone()));
            }
        }
        if let Some(fault) = self.startup.faults.first() {
            return Err(fault.to_string());
        }
        if !files.is_empty() && !self.looks_beside_itself() {
            return Err(format!(
                "{LOOKS_ELSEWHERE}; link it with -Wl,-rpath,'$ORIGIN'"
            ));
        }
        Ok(files)
    }

    fn looks_beside_itself(&self) -> bool {
        let binary = &self.startup.images[0].file.binary;
        let is_full_path = |name: &String| {
            name.starts_with('/') && !rules::is_part_of_the_system(self.machine, name)
        };
        if binary.needed.iter().any(is_full_path) {
            return false;
        }
        binary.architecture.format == Format::Pe
            || rules::looks_beside_itself(binary)
            || binary
                .needed
                .iter()
                .any(|name| name.starts_with("$ORIGIN/"))
    }
}
