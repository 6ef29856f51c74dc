//! The libraries that a request takes from an install.

use super::{Purpose, Selected, compiler, headers};
use crate::resolve::install::Install;
use crate::spec::{Archive, Format, Kind, Lookup, Opened, Part, Role, STATIC, file_name, push_new};
use crate::system::{File, FileUse, Location, Machine, Reason, SdkFile, usable};

/// Adds to one `Selected` the files of one install.
pub(super) struct Selecting<'a> {
    pub(super) machine: &'a Machine,
    pub(super) install: &'a Install,
    /// The path that the main library is loaded by. Providers must lie in that folder.
    pub(super) main: Location,
    pub(super) selected: &'a mut Selected,
}

/// Fills in the files for the main library and these extras, and the faults of any that is missing.
pub(super) fn select(machine: &Machine, selected: &mut Selected, extras: &[&Part]) {
    let install = selected.install.clone();
    let sdk = install.sdk;
    let kind = selected.request.kind();
    let main = main_location(machine, &install, extras);
    let mut selecting = Selecting {
        machine,
        install: &install,
        main,
        selected,
    };

    let mut parts = vec![&sdk.main];
    parts.extend(sdk.also_linked);
    match kind {
        // What is built on the main library comes before it: linkers read archives once, in order.
        Kind::Archive => parts = [extras, &parts].concat(),
        _ => parts.extend(extras),
    }
    for part in parts {
        match part.role {
            Role::Driver => selecting.add_driver(part),
            Role::Linked if kind == Kind::Archive => selecting.add_archives(part),
            Role::Linked if part.stem == sdk.main.stem => selecting.add_main(),
            Role::Linked => selecting.add_linked(part),
            Role::Provider { built_with } => selecting.add_provider(part, built_with),
            Role::Compiler(compiler) => compiler::select(selecting.selected, part, compiler),
            Role::Backend { .. } => {}
        }
    }
    // Kernels register with the runtime before `main`, so a jump table would be too late for them.
    if selecting.selected.has_jump_table() && selecting.selected.compiler.is_some() {
        for archive in sdk.main.archives {
            selecting.add_archive(&sdk.main, archive);
        }
    }
    for &Opened { stem, lookup, .. } in sdk.opens {
        match lookup {
            Lookup::SubLibrary(majors) if kind == Kind::Shared => {
                selecting.add_sub_library(stem, majors)
            }
            Lookup::Family(essential) if kind == Kind::Shared => {
                selecting.add_family(stem, essential)
            }
            Lookup::Bridge(symbol) => selecting.add_bridge(stem, symbol),
            Lookup::Backends => selecting.add_backends(stem),
            Lookup::Usual(extra) if extra.is_none_or(|extra| selecting.selected.has(extra)) => {
                selecting.add_usual(stem)
            }
            _ => {}
        }
    }
    for part in extras {
        if let Role::Backend { built_in } = part.role {
            selecting.require_backend(part, built_in);
        }
    }
    if machine.target.format() == Format::Pe {
        selecting.add_import_libraries();
    }
}

/// The best way to load the main library that has the providers beside it.
fn main_location(machine: &Machine, install: &Install, extras: &[&Part]) -> Location {
    let has_providers = |location: &Location| {
        let lacks = |stem| {
            machine
                .named_in(install.sdk, &location.dir, stem)
                .is_empty()
        };
        !extras
            .iter()
            .any(|part| part.is_provider() && lacks(part.stem))
    };
    let best = machine
        .locations(&install.main)
        .into_iter()
        .find(has_providers);
    best.unwrap_or_else(|| machine.location(&install.main))
}

impl Selecting<'_> {
    pub(super) fn add_at(
        &mut self,
        stem: &'static str,
        file_use: FileUse,
        file: File,
        location: Location,
    ) {
        // Of an archive that several parts need, the last mention is the one that counts.
        self.selected
            .files
            .retain(|known| known.file.path != file.path);
        self.selected.files.push(SdkFile {
            stem,
            file_use,
            file,
            location,
            import: None,
        });
    }

    pub(super) fn add(&mut self, stem: &'static str, file_use: FileUse, file: File) {
        let location = match file_use {
            FileUse::Linked | FileUse::SubLibrary => self.machine.location(&file),
            _ => self.machine.found_as(&file, &file_name(&file.found)),
        };
        self.add_at(stem, file_use, file, location);
    }

    /// Records that `part` lacks its library `stem`. `unfit` are files that belong to another
    /// release.
    pub(super) fn missing(&mut self, part: &Part, stem: &str, kind: Kind, unfit: Vec<String>) {
        let extra = if kind == Kind::Archive && part.extra.is_empty() {
            STATIC
        } else {
            part.extra
        };
        let file = self.machine.target.library_name(stem, kind);
        push_new(
            &mut self.selected.faults,
            Reason::MissingPart { extra, file, unfit },
        );
    }

    fn add_main(&mut self) {
        let sdk = self.install.sdk;
        let main = &self.install.main;
        if let Some(function) = sdk
            .main
            .entry_point
            .filter(|function| self.main_exports(function) == Some(false))
        {
            self.selected.faults.push(Reason::NoEntryPoint {
                file: main.path.clone(),
                sdk,
                function,
            });
        }
        self.add_at(
            self.install.sdk.main.stem,
            FileUse::Linked,
            self.install.main.clone(),
            self.main.clone(),
        );
    }

    fn add_linked(&mut self, part: &Part) {
        let files = self.install.files(self.machine, part.stem, Kind::Shared);
        self.add_best(part, FileUse::Linked, files);
    }

    /// Of the files that are named like `part`, adds the first that belongs with the main library.
    pub(super) fn add_best(
        &mut self,
        part: &Part,
        file_use: FileUse,
        found: Vec<Result<File, Reason>>,
    ) {
        let install = self.install;
        let mut files = Vec::new();
        let mut foreign = Vec::new();
        let mut first_fault = None;
        for file in found {
            match file {
                Ok(file) if install.is_foreign(Some(part), install.number_of(&file, part.stem)) => {
                    push_new(&mut foreign, file.own_name());
                }
                Ok(file) => files.push(file),
                Err(why) => first_fault = first_fault.or(Some(why)),
            }
        }
        let needs_this_main = |file: &&File| {
            let names = file.needed_of_sdks().into_iter();
            let mut mains = names.filter(|name| name.is_main() && name.sdk == install.sdk);
            mains.all(|name| install.provide(self.machine, &name).is_some())
        };
        let best = if files.len() > 1 {
            files.iter().find(needs_this_main)
        } else {
            None
        };
        match (best.or(files.first()), first_fault) {
            (Some(file), _) => self.add(part.stem, file_use, file.clone()),
            (None, Some(fault)) if foreign.is_empty() => self.selected.faults.push(fault),
            (None, _) => self.missing(part, part.stem, Kind::Shared, foreign),
        }
    }

    fn add_archives(&mut self, part: &Part) {
        if part.archives.is_empty() {
            self.missing(part, part.stem, Kind::Archive, Vec::new());
        }
        for (index, archive) in part.archives.iter().enumerate() {
            if index == 0 && part.stem == self.install.sdk.main.stem {
                self.add(
                    archive.stems[0],
                    FileUse::Archive(archive.objects),
                    self.install.main.clone(),
                );
            } else {
                self.add_archive(part, archive);
            }
        }
    }

    fn add_archive(&mut self, part: &Part, archive: &Archive) {
        let file_use = FileUse::Archive(archive.objects);
        let mut first_fault = None;
        for stem in archive.stems {
            for found in self.install.files(self.machine, stem, Kind::Archive) {
                match found {
                    Ok(file) if file.binary.kind == Kind::Archive => {
                        return self.add(archive.stems[0], file_use, file);
                    }
                    other => first_fault = first_fault.or(other.err()),
                }
            }
        }
        let Some(since) = archive.required_since else {
            return;
        };
        if self.install.major().is_some_and(|major| major < since) {
            return;
        }
        match first_fault {
            Some(fault) => self.selected.faults.push(fault),
            None => self.missing(part, archive.stems[0], Kind::Archive, Vec::new()),
        }
    }

    /// The driver's real library where there is one, or else a stub or an import library. Wheels
    /// have none of those, and their headers will do for linking.
    fn add_driver(&mut self, part: &Part) {
        let machine = self.machine;
        let install = self.install;
        let Some(driver) = install.sdk.driver else {
            return;
        };
        let mut dirs = Vec::new();
        for dir in &install.lib_dirs {
            dirs.extend([dir.join(driver.stub_dir), dir.clone()]);
        }
        let in_toolkit = |kind| {
            let mut named = machine.named(install.sdk, &dirs, part.stem);
            named.retain(|(_, name)| name.kind == kind);
            named
                .iter()
                .find_map(|(path, _)| usable(machine, path, kind).ok())
        };
        let installed = || machine.driver_library(driver);
        let (kind, file) = match machine.target.format() {
            Format::Pe => (Kind::Import, in_toolkit(Kind::Import).or_else(installed)),
            _ => (
                Kind::Shared,
                installed().or_else(|| in_toolkit(Kind::Shared)),
            ),
        };
        if self.selected.request.purpose != Purpose::Load {
            let path_of = |header: &&str| headers::path_of(install, header);
            if driver.headers.first().and_then(path_of).is_some() {
                self.selected.driver_headers = driver.headers.iter().filter_map(path_of).collect();
            }
        }
        // A jump table is made from a library's exports.
        let is_of_use =
            |file: &File| !self.selected.has_jump_table() || file.binary.kind == Kind::Shared;
        match file.filter(is_of_use) {
            Some(file) => self.add(part.stem, FileUse::Driver, file),
            None if !self.selected.driver_headers.is_empty() => {}
            None => self.missing(part, part.stem, kind, Vec::new()),
        }
    }

    fn add_import_libraries(&mut self) {
        for sdk_file in &mut self.selected.files {
            let dll = sdk_file.file.file_name();
            let is_its = |import: &File| {
                import
                    .binary
                    .name
                    .as_ref()
                    .is_none_or(|name| name.eq_ignore_ascii_case(&dll))
            };
            let named = self
                .install
                .files(self.machine, sdk_file.stem, Kind::Import);
            sdk_file.import = named.into_iter().filter_map(Result::ok).find(is_its);
        }
    }
}
