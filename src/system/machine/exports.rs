//! The exports of a library, with those of the dylibs that it re-exports.

use std::path::PathBuf;

use super::Machine;
use super::file::File;
use crate::formats::{self, Export, Import, SymbolTable};
use crate::spec::{Format, Set, base_name};

impl Machine {
    /// Whether a shared library exports the C function or variable `name`. `None` if that can't be
    /// told.
    pub(crate) fn has_export(&self, library: &File, name: &str) -> Option<bool> {
        let prefix = match self.target.format() {
            Format::Elf => {
                return SymbolTable::open(&library.path)
                    .ok()?
                    .has(&Import::of(name.to_owned()), None, &[])
                    .ok();
            }
            Format::MachO => "_",
            Format::Pe => "",
        };
        Some(self.export_names(library)?.has(format!("{prefix}{name}")))
    }

    /// The names that a DLL or a dylib serves. `None` if they can't all be seen from here.
    pub(crate) fn export_names<'a>(&self, library: &'a File) -> Option<&'a Set> {
        let read = || {
            let (exports, is_whole) = self.exports_through(library);
            let mut names = Set::default();
            for export in &exports {
                names.insert(&export.name);
            }
            (is_whole && !exports.is_empty()).then_some(names)
        };
        library.binary.export_names.get_or_init(read).as_ref()
    }

    /// The exports of `library` and of all that it re-exports, and whether each of those was read.
    pub(crate) fn exports_through(&self, library: &File) -> (Vec<Export>, bool) {
        let mut files = vec![library.clone()];
        let mut exports = Vec::new();
        let mut is_whole = true;
        let mut visited = 0;
        while let Some(file) = files.get(visited).cloned() {
            visited += 1;
            match formats::exports(&file.path, &self.target) {
                Ok(more) => exports.extend(more),
                Err(_) => is_whole = false,
            }
            for name in &file.binary.reexported {
                match self.reexported(&file, name) {
                    Some(next) if files.iter().any(|known| known.path == next.path) => {}
                    Some(next) => files.push(next),
                    None => is_whole = false,
                }
            }
        }
        (exports, is_whole)
    }

    /// The dylib that `parent` re-exports as `name`: where its own names lead, or else beside it.
    fn reexported(&self, parent: &File, name: &str) -> Option<File> {
        let expand = |path: &str| match path.strip_prefix("@loader_path") {
            Some(rest) => parent.dir().join(rest.trim_start_matches('/')),
            None => PathBuf::from(path),
        };
        let mut paths: Vec<PathBuf> = match name.strip_prefix("@rpath/") {
            Some(rest) => parent
                .binary
                .run_path
                .iter()
                .map(|dir| expand(dir).join(rest))
                .collect(),
            None => vec![expand(name)],
        };
        paths.push(parent.dir().join(base_name(name)));
        paths
            .iter()
            .filter(|path| path.is_absolute())
            .find_map(|path| self.open(path).ok())
    }
}
