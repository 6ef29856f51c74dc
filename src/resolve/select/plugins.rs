//! The libraries that the main one opens while it runs.

use super::files::Selecting;
use crate::formats::SymbolTable;
use crate::spec::{Format, Kind, Part};
use crate::system::{File, FileUse, Reason, SdkFile, usable};

impl Selecting<'_> {
    /// Whether the main library exports `name`. `None` if that can't be told.
    pub(super) fn main_exports(&self, name: &str) -> Option<bool> {
        let main = &self.install.main;
        let target = &self.machine.target;
        match main.binary.kind {
            Kind::Shared => self.machine.has_export(main, name),
            _ if target.format() == Format::Elf => Some(main.archive_symbols()?.defined.has(name)),
            _ => None,
        }
    }

    pub(super) fn add_provider(&mut self, part: &Part, built_with: Option<&str>) {
        let files = self.beside_main(part.stem);
        // A library that exports not even its entry point tells nothing by what else it lacks.
        let exports = |name: Option<&str>| name.and_then(|name| self.main_exports(name));
        if !files.is_empty()
            && exports(built_with) == Some(false)
            && exports(self.install.sdk.main.entry_point) == Some(true)
        {
            self.selected.faults.push(Reason::NotBuiltWith {
                extra: part.extra,
                file: self.install.main.path.clone(),
            });
        }
        self.add_best(part, FileUse::RequiredPlugin, files);
    }

    /// Adds a provider that nobody has asked for, if it is there.
    pub(super) fn add_usual(&mut self, stem: &'static str) {
        if let Some(file) = self.beside_main(stem).into_iter().find_map(Result::ok) {
            if self
                .selected
                .files
                .iter()
                .all(|known| known.file.path != file.path)
            {
                let location = self.machine.location(&file);
                self.add_at(stem, FileUse::OptionalPlugin, file, location);
            }
        }
    }

    /// Requires one of the backends, unless the main library has it built in.
    pub(super) fn require_backend(&mut self, part: &Part, built_in: &str) {
        if self.main_exports(built_in) == Some(true) {
            return;
        }
        let mut files = self.selected.files.iter_mut();
        match files.find(|file| {
            file.file_use == FileUse::OptionalPlugin && file.location.name.contains(part.stem)
        }) {
            Some(backend) => backend.file_use = FileUse::RequiredPlugin,
            None => {
                let file = format!("{} backend, built in or as a file", part.stem);
                self.selected.faults.push(Reason::MissingPart {
                    extra: part.extra,
                    file,
                    unfit: Vec::new(),
                });
            }
        }
    }

    /// The shared libraries called `stem` where the main library looks for its providers.
    fn beside_main(&self, stem: &str) -> Vec<Result<File, Reason>> {
        let machine = self.machine;
        let sdk = self.install.sdk;
        let mut dirs = vec![self.main.dir.clone()];
        dirs.extend(machine.disk.globs(&self.main.dir, sdk.layout.provider_dirs));
        let other = sdk.other_stems.iter().find(|(usual, _)| *usual == stem);
        let mut files = Vec::new();
        for stem in other.map_or(vec![stem], |(_, other)| vec![stem, other]) {
            for (path, name) in machine.named(sdk, &dirs, stem) {
                if name.kind == Kind::Shared {
                    files.push(usable(machine, &path, Kind::Shared));
                }
            }
        }
        files
    }

    pub(super) fn add_sub_library(&mut self, stem: &'static str, majors: &[u64]) {
        let major = self.install.major();
        if let Some(file) = self.install.of_own_major(self.machine, stem) {
            self.add(stem, FileUse::SubLibrary, file);
        } else if major.is_some_and(|major| majors.contains(&major)) {
            self.selected.missing_sub_libraries.push(stem);
        }
    }

    /// Adds the library through which providers reach the main one, if there are providers.
    pub(super) fn add_bridge(&mut self, stem: &'static str, symbol: &str) {
        let Some(first_provider) = self
            .selected
            .files
            .iter()
            .position(|file| file.file_use == FileUse::RequiredPlugin)
        else {
            return;
        };
        let imports_symbol = |provider: &SdkFile| {
            let binary = &provider.file.binary;
            let imports = SymbolTable::open(&provider.file.path)
                .and_then(|mut table| table.imports(binary, &|need| need.is_none()));
            imports
                .unwrap_or_default()
                .iter()
                .any(|import| import.name == symbol)
        };
        if let Some(file) = self.beside_main(stem).into_iter().find_map(Result::ok) {
            self.add(stem, FileUse::RequiredPlugin, file);
            // It is opened before the providers.
            self.selected.files[first_provider..].rotate_right(1);
        } else if self
            .selected
            .files_used_as(FileUse::RequiredPlugin)
            .any(imports_symbol)
        {
            self.missing(&self.install.sdk.main, stem, Kind::Shared, Vec::new());
        }
    }

    pub(super) fn add_backends(&mut self, pattern: &str) {
        let pattern = pattern.replace(
            "{major}",
            &self.install.major().unwrap_or_default().to_string(),
        );
        let mut paths = self.machine.disk.glob(&self.main.dir, &pattern);
        if paths.is_empty() {
            paths = self.machine.disk.glob(self.install.main.dir(), &pattern);
        }
        for path in paths {
            if let Ok(file) = usable(self.machine, &path, Kind::Shared) {
                self.add("", FileUse::OptionalPlugin, file);
            }
        }
    }
}
