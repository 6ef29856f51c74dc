//! An install, fitted to a requirement: the files that it brings to a program.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::install::{Install, Owned, is_the_drivers, usable};
use super::reason::Reason;
use super::{Goal, headers, loader};
use crate::inspect::{self, Kind};
use crate::sdk::{HEADERS, Part, Plugin, Role, STATIC, Sdk};
use crate::search::disk::{File, parent};
use crate::search::{Search, names};
use crate::target::Format;
use crate::text::push_new;

pub(crate) struct Member {
    pub(crate) install: Arc<Install>,
    pub(crate) goal: Goal,
    pub(crate) extras: Vec<&'static str>,
    pub(crate) pieces: Vec<Piece>,
    pub(crate) include_dirs: Vec<PathBuf>,
    /// A header of its own, and one that it includes from the SDK's toolkit.
    pub(crate) borrows_headers: Option<(&'static str, &'static str)>,
    /// The libraries of other SDKs that its own ask for.
    pub(crate) demands: Vec<Owned>,
    /// The sub-libraries that it should have and doesn't.
    pub(crate) lacks: Vec<&'static str>,
    pub(crate) faults: Vec<Reason>,
}

pub(crate) struct Piece {
    pub(crate) stem: &'static str,
    pub(crate) duty: Duty,
    pub(crate) file: File,
    /// A DLL's import library.
    pub(crate) import: Option<File>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Duty {
    Linked,
    /// Linked, but the machine that runs the program brings its own.
    Driver,
    Archive {
        whole: bool,
    },
    /// Opened by path from the main library's folder.
    Provider,
    /// Opened by name.
    SubLibrary,
    /// Opened by the program's wish, and done without if it can't load.
    Backend,
}

impl Member {
    pub(super) fn fit(search: &Search, install: &Arc<Install>, goal: &Goal) -> Member {
        let (sdk, requirement) = (install.sdk, &goal.requirement);
        let mut member = Member {
            install: install.clone(),
            goal: goal.clone(),
            extras: Vec::new(),
            pieces: Vec::new(),
            include_dirs: Vec::new(),
            borrows_headers: None,
            demands: Vec::new(),
            lacks: Vec::new(),
            faults: Vec::new(),
        };
        if !requirement.bounds.is_met_by(install.version.as_ref()) {
            member.faults.push(Reason::Version {
                found: install.version.clone().map(Box::new),
                bounds: requirement.bounds.clone(),
            });
        }
        let parts: Vec<&Part> = sdk
            .extras
            .iter()
            .filter(|part| requirement.requires(part.extra))
            .collect();
        member.extras.extend(parts.iter().map(|part| part.extra));
        let is_static = requirement.requires(STATIC);
        member.extras.extend(is_static.then_some(STATIC));
        // What is built on the main library comes before it: linkers read archives once, in order.
        for part in parts.iter().copied().chain([&sdk.main]) {
            match part.role {
                Role::Driver => member.add_driver(search, part),
                Role::Linked if is_static => member.add_archives(search, part),
                _ => member.add_shared(search, part),
            }
        }
        if !is_static {
            member.pieces.rotate_right(1);
        }
        for plugin in sdk.plugins {
            member.add_plugins(search, plugin);
        }
        headers::fit(&mut member, &parts);
        for piece in member
            .pieces
            .iter_mut()
            .filter(|_| search.target.format() == Format::Pe)
        {
            let dll = piece.file.file_name();
            let is_its = |file: &File| {
                file.binary
                    .name
                    .as_ref()
                    .is_none_or(|name| name.eq_ignore_ascii_case(&dll))
            };
            piece.import = install
                .files(search, piece.stem, Kind::Import)
                .flatten()
                .find(is_its);
        }

        for piece in member
            .pieces
            .iter()
            .filter(|piece| !matches!(piece.duty, Duty::Backend | Duty::Driver))
        {
            let needed = piece
                .file
                .binary
                .needed
                .iter()
                .filter(|name| !is_the_drivers(name));
            member.demands.extend(
                needed
                    .filter_map(|name| Owned::of(name))
                    .filter(|owned| owned.sdk != sdk),
            );
        }
        member
    }

    fn add(&mut self, stem: &'static str, duty: Duty, file: File) {
        // Of an archive that several parts need, the last mention is the one that counts.
        self.pieces.retain(|piece| piece.file.path != file.path);
        self.pieces.push(Piece {
            stem,
            duty,
            file,
            import: None,
        });
    }

    fn missing(
        &mut self,
        search: &Search,
        part: &Part,
        stem: &str,
        kind: Kind,
        unfit: Vec<String>,
    ) {
        let extra = if kind == Kind::Archive && part.extra.is_empty() {
            STATIC
        } else {
            part.extra
        };
        let file = names::plain(stem, kind, &search.target);
        push_new(&mut self.faults, Reason::MissingPart { extra, file, unfit });
    }

    fn add_shared(&mut self, search: &Search, part: &'static Part) {
        let install = self.install.clone();
        if part.extra.is_empty() {
            return self.add(part.stem, Duty::Linked, install.main.clone());
        }
        let duty = if part.is_provider() {
            Duty::Provider
        } else {
            Duty::Linked
        };
        let (mut files, mut unfit, mut fault) = (Vec::new(), Vec::new(), None);
        for file in install.files(search, part.stem, Kind::Shared) {
            match file {
                Ok(file) if duty == Duty::Provider && !is_beside(&file, &install.main) => {}
                Ok(file) if install.is_foreign(Some(part), number(&file, part.stem)) => {
                    push_new(
                        &mut unfit,
                        file.binary.name.clone().unwrap_or_else(|| file.file_name()),
                    );
                }
                Ok(file) => files.push(file),
                Err(why) => fault = fault.or(Some(why)),
            }
        }
        let suits = |file: &&File| {
            let mut own = file
                .binary
                .needed
                .iter()
                .filter_map(|name| Owned::of(name))
                .filter(Owned::is_main);
            own.all(|owned| owned.sdk != install.sdk || install.provide(search, &owned).is_some())
        };
        match (files.iter().find(suits).or(files.first()), fault) {
            (Some(file), _) => self.add(part.stem, duty, file.clone()),
            (None, Some(fault)) if unfit.is_empty() => self.faults.push(fault),
            (None, _) => self.missing(search, part, part.stem, Kind::Shared, unfit),
        }
    }

    fn add_archives(&mut self, search: &Search, part: &Part) {
        let install = self.install.clone();
        if part.archives.is_empty() {
            return self.missing(search, part, part.stem, Kind::Archive, Vec::new());
        }
        for (index, archive) in part.archives.iter().enumerate() {
            let duty = Duty::Archive {
                whole: archive.whole,
            };
            if index == 0 && part.extra.is_empty() {
                self.add(archive.stems[0], duty, install.main.clone());
                continue;
            }
            let files: Vec<_> = archive
                .stems
                .iter()
                .flat_map(|stem| install.files(search, stem, Kind::Archive))
                .collect();
            let is_required = install.major().unwrap_or(u64::MAX - 1) >= archive.since;
            match files
                .iter()
                .flatten()
                .find(|file| file.binary.kind == Kind::Archive)
            {
                Some(file) => self.add(archive.stems[0], duty, file.clone()),
                None if !is_required => {}
                None => match files.into_iter().find_map(Result::err) {
                    Some(fault) => self.faults.push(fault),
                    None => self.missing(search, part, archive.stems[0], Kind::Archive, Vec::new()),
                },
            }
        }
    }

    /// The real library where there is one, or else a stub or an import library.
    fn add_driver(&mut self, search: &Search, part: &Part) {
        let install = &self.install;
        let real = || {
            install
                .sdk
                .driver
                .and_then(|driver| search.driver_library(driver))
        };
        let stand_in = |kind| {
            let dirs = install
                .lib_dirs
                .iter()
                .flat_map(|dir| [dir.join("stubs"), dir.clone()]);
            let named = dirs
                .flat_map(|dir| search.named(&dir, part.stem))
                .filter(|(_, name)| name.kind == kind);
            named
                .into_iter()
                .find_map(|(path, _)| usable(search, &path, kind).ok())
        };
        let (kind, file) = match search.target.format() {
            Format::Pe => (Kind::Import, stand_in(Kind::Import).or_else(real)),
            _ => (Kind::Shared, real().or_else(|| stand_in(Kind::Shared))),
        };
        match file {
            Some(file) => self.add(part.stem, Duty::Driver, file),
            None => self.missing(search, part, part.stem, kind, Vec::new()),
        }
    }

    fn add_plugins(&mut self, search: &Search, plugin: &Plugin) {
        let install = self.install.clone();
        let major = install.major();
        match *plugin {
            Plugin::SubLibrary { .. } if self.has(STATIC) => {}
            Plugin::SubLibrary { stem, majors } => {
                let mut files = install.files(search, stem, Kind::Shared).flatten();
                match files
                    .find(|file| number(file, stem).is_none_or(|number| Some(number) == major))
                {
                    Some(file) => self.add(stem, Duty::SubLibrary, file),
                    None => self
                        .lacks
                        .extend(major.filter(|major| majors.contains(major)).map(|_| stem)),
                }
            }
            Plugin::Bridge { stem, symbol } => {
                let providers = || {
                    self.pieces
                        .iter()
                        .filter(|piece| piece.duty == Duty::Provider)
                };
                if providers().next().is_none() {
                    return;
                }
                let imports = |piece: &Piece| {
                    let symbols =
                        inspect::symbols(&piece.file.path, &search.target).unwrap_or_default();
                    symbols
                        .iter()
                        .any(|found| !found.defined && found.name == symbol)
                };
                match install
                    .files(search, stem, Kind::Shared)
                    .flatten()
                    .find(|file| is_beside(file, &install.main))
                {
                    // It is opened before the providers.
                    Some(file) => self.pieces.insert(
                        1,
                        Piece {
                            stem,
                            duty: Duty::Provider,
                            file,
                            import: None,
                        },
                    ),
                    None if providers().any(imports) => {
                        self.missing(search, &install.sdk.main, stem, Kind::Shared, vec![])
                    }
                    None => {}
                }
            }
            Plugin::Backends(pattern) => {
                let pattern = pattern.replace("{major}", &major.unwrap_or_default().to_string());
                for path in search.glob(install.main.dir(), &pattern) {
                    if let Ok(file) = usable(search, &path, Kind::Shared) {
                        self.add("", Duty::Backend, file);
                    }
                }
            }
        }
    }

    pub(crate) fn sdk(&self) -> &'static Sdk {
        self.install.sdk
    }

    pub(crate) fn has(&self, extra: &str) -> bool {
        self.extras.contains(&extra)
    }

    /// Whether it can't do without a member of `sdk`.
    pub(super) fn depends_on(&self, sdk: &'static Sdk) -> bool {
        self.demands.iter().any(|demand| demand.sdk == sdk) || self.needs_headers_of() == Some(sdk)
    }

    pub(super) fn needs_headers_of(&self) -> Option<&'static Sdk> {
        self.sdk()
            .toolkit
            .filter(|_| self.borrows_headers.is_some() && self.goal.requirement.requires(HEADERS))
    }

    /// The places in and around it where `sdk` may be, with its own name.
    pub(super) fn neighbourhood(&self, sdk: &'static Sdk) -> Vec<(&'static str, PathBuf)> {
        let mut places = Vec::new();
        if sdk.toolkit == Some(self.sdk()) || self.depends_on(sdk) {
            places.push(self.install.root.clone());
            places.extend(super::evidence::site_packages(&self.install.root).map(Path::to_owned));
            for Piece { file, .. } in &self.pieces {
                for dir in loader::own_dirs(&file.binary, file.dir()) {
                    push_new(&mut places, dir);
                }
            }
        }
        places
            .into_iter()
            .map(|place| (self.sdk().name, place))
            .collect()
    }
}

fn is_beside(file: &File, main: &File) -> bool {
    parent(&file.found) == main.dir() || file.dir() == main.dir()
}

/// The first number in a library's own name.
fn number(file: &File, stem: &str) -> Option<u64> {
    let name = file.binary.name.clone().unwrap_or_else(|| file.file_name());
    names::parse(name.rsplit('/').next()?, stem)?
        .numbers
        .first()
        .copied()
}
