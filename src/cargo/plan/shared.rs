//! Shared libraries on ELF and Mach-O targets.
//!
//! A program asks the loader for a library by the name that the library gave the linker. So to have
//! a program ask for something else, the linker is given a stand-in with that name: the name of a
//! wheel's file, or for a program that has no run path, the library's full path.

use std::path::{Path, PathBuf};

use super::{Content, LibKind, Planner, private_name, staged_name};
use crate::cargo::stand_in;
use crate::error::{Error, ErrorKind};
use crate::inspect::{self, Export, Import, SymbolTable};
use crate::loader::{Listing, LoadedLibrary, Moment, Naming, NeedsRunPath, Provenance};
use crate::machine::disk;
use crate::machine::settings::RunPath;
use crate::sdk::SdkLibraryName;
use crate::target::Format;
use crate::text::show;

/// How many of a library's symbols are tried for one that no other library has.
const MAX_TRIES: usize = 64;
/// For a library that has no symbol of its own, the stand-in claims one of these. They are
/// functions of glibc that hardly any program calls, and the loader will find them there.
const SPARE_SYMBOLS: &[&str] = &[
    "a64l",
    "l64a",
    "lcong48",
    "seed48",
    "insque",
    "remque",
    "swab",
    "strfry",
    "memfrob",
    "getsubopt",
    "ttyslot",
    "cuserid",
    "ctermid",
    "getusershell",
    "setusershell",
    "endusershell",
];

/// Whether a library is there from the start, and is none that the toolchain offers by itself.
pub(super) fn is_callable_dependency(library: &LoadedLibrary) -> bool {
    library.moment == Moment::Start && !library.provenance.is_in_system()
}

impl Planner<'_> {
    /// When a program that gets the linker arguments must list a library. Zig's linker makes every
    /// run path a RUNPATH, which serves only the program's own list.
    pub(super) fn own_listing(&self, library: &LoadedLibrary) -> Listing {
        let linker = self
            .env
            .peek("RUSTC_LINKER")
            .map(PathBuf::from)
            .unwrap_or_default();
        if crate::text::file_name(&linker).starts_with("zig") {
            library.listing_without_run_path
        } else {
            library.listing
        }
    }

    /// Links a library, if some program must list it or may call it.
    pub(super) fn add_shared(&mut self, library: &LoadedLibrary) -> Result<(), Error> {
        let is_elf = self.target.format() == Format::Elf;
        let is_listed = self.own_listing(library).applies(self.run_path);
        let is_listed_by_dependents =
            self.serves_dependents && library.listing_without_run_path.applies(self.run_path);
        // The linker keeps such a library only if the program calls it, as inline code in headers
        // may.
        let is_callable = is_elf && is_callable_dependency(library);
        if !is_listed && !is_listed_by_dependents && !is_callable {
            return Ok(());
        }

        let name = private_name(&library.file.path);
        let own_name = self.name_with_run_path(library);
        let full_name = self.name_without_run_path(library);
        let mut exports = Vec::new();
        if self.serves_dependents || self.needs_stand_in(library, &own_name) {
            let unreadable = |fault| {
                Error::new(
                    ErrorKind::Io,
                    format!("{} {fault}", show(&library.file.path)),
                )
            };
            exports = inspect::exports(&library.file.path, self.target).map_err(unreadable)?;
        }
        let files = self.files_of(library, &own_name, &exports);
        self.plan.files.extend(files);
        if self.serves_dependents {
            if is_elf {
                self.prepare_exports(library, &mut exports, is_listed_by_dependents);
            }
            let files = self.files_of(library, &full_name, &exports);
            self.plan.files_for_dependents.extend(files);
        }
        // Named again at the end, it serves a shim that the build script compiles later.
        if is_elf && is_listed {
            self.push_args(&[
                "-Wl,--no-as-needed",
                &format!("-l{name}"),
                "-Wl,--as-needed",
            ]);
        } else if is_callable {
            self.push_args(&[&format!("-l{name}")]);
        }
        self.push_lib(LibKind::Shared, &name);
        Ok(())
    }

    /// Makes `exports` those of the library's stand-in for dependents. If they must list the
    /// library, the marker gets one of those symbols to refer to.
    fn prepare_exports(
        &mut self,
        library: &LoadedLibrary,
        exports: &mut Vec<Export>,
        is_listed: bool,
    ) {
        let mut symbol = None;
        if is_listed {
            symbol = self.symbol_to_keep(library, exports);
        }
        // A stand-in's symbols have no versions, and without one the loader gives the oldest. So
        // the program's own calls of a system library are left to the toolchain's copy.
        if library.has_system_namesake {
            for export in exports.iter_mut().filter(|export| export.version.is_some()) {
                export.is_default &= symbol.as_ref() == Some(&export.name);
            }
        }
        if is_listed && symbol.is_none() {
            let spare = SPARE_SYMBOLS
                .iter()
                .find(|spare| !self.keep.iter().any(|kept| kept == *spare));
            symbol = spare.map(|spare| spare.to_string());
            exports.extend(symbol.clone().map(Export::named));
        }
        self.keep.extend(symbol);
    }

    /// A function that no other library of the plan has, and that later releases are likely to
    /// keep: the entry point, or else one of the oldest version that has a short name.
    fn symbol_to_keep(&self, library: &LoadedLibrary, exports: &[Export]) -> Option<String> {
        let entry_point =
            SdkLibraryName::of(&library.location.name).and_then(|name| name.part?.entry_point);
        if let Some(export) = exports
            .iter()
            .find(|export| Some(export.name.as_str()) == entry_point)
        {
            return Some(export.name.clone());
        }
        let functions = exports
            .iter()
            .filter(|export| export.is_default && export.is_strong_function());
        let mut candidates: Vec<&Export> = functions.take(MAX_TRIES).collect();
        candidates.sort_by_key(|export| (export.version, export.name.len()));
        // Linkers give every library an `_init` and a `_fini`.
        candidates.retain(|export| !["_init", "_fini"].contains(&export.name.as_str()));
        let others = self
            .selection
            .load_plan
            .libraries
            .iter()
            .filter(|other| other.file.path != library.file.path);
        for other in others.filter(|other| other.provenance != Provenance::System) {
            if let Ok(mut table) = SymbolTable::open(&other.file.path) {
                candidates.retain(|export| {
                    table.has(&Import::of(export.name.clone()), None, &[]) != Ok(true)
                });
            }
        }
        Some(candidates.first()?.name.clone())
    }

    /// Whether the real file would make a program ask for something other than `name`, or for a
    /// symbol version that only this one release has.
    fn needs_stand_in(&self, library: &LoadedLibrary, name: &str) -> bool {
        let binary = &library.file.binary;
        let release_tag = SdkLibraryName::of(&library.location.name)
            .and_then(|name| name.sdk.versions.symbol_prefix);
        let is_tagged = release_tag.is_some_and(|tag| {
            binary
                .version_definitions
                .iter()
                .any(|version| version.starts_with(tag))
        });
        is_tagged || binary.name.as_deref() != Some(name)
    }

    /// The staged files that make a program ask the loader for `name`. One of an SDK's own
    /// libraries also gets its plain name, so that another crate's `-l` finds the same file.
    fn files_of(
        &self,
        library: &LoadedLibrary,
        name: &str,
        exports: &[Export],
    ) -> Vec<(String, Content)> {
        let file = &library.file;
        let is_elf = self.target.format() == Format::Elf;
        let (ending, content) = match (self.needs_stand_in(library, name), is_elf) {
            (false, true) => (".so", Content::LinkTo(file.path.clone())),
            (false, false) => (".dylib", Content::LinkTo(file.path.clone())),
            (true, true) => (
                ".so",
                Content::Bytes(stand_in::elf(&file.binary, name, exports)),
            ),
            (true, false) => (
                ".tbd",
                Content::Bytes(stand_in::tbd(self.target, name, exports)),
            ),
        };
        // `cargo run` puts the private folder on the loader's path, where a program that opens the
        // plain name must not get a stand-in. Linkers also try the ending `.a`, and then go
        // by the contents.
        let is_stand_in = matches!(content, Content::Bytes(_));
        let plain_ending = if is_elf && is_stand_in { ".a" } else { ending };
        let staged = staged_name(&private_name(&file.path), ending);
        let mut files = vec![(staged.clone(), content)];
        let part = SdkLibraryName::of(&file.own_name()).and_then(|name| name.part);
        if let Some(part) = part {
            files.push((
                staged_name(part.stem, plain_ending),
                Content::LinkTo(staged.into()),
            ));
        }
        files
    }

    /// What a program that has the run path is to ask the loader for.
    fn name_with_run_path(&self, library: &LoadedLibrary) -> String {
        let is_absolute = self.run_path == RunPath::Absolute;
        if is_absolute && library.naming == Naming::ByPath && self.target.os != "android" {
            return self.on_target(&library.location.path());
        }
        if self.target.format() == Format::Elf {
            return library.location.name.clone();
        }
        match &library.file.binary.name {
            Some(own)
                if is_absolute
                    && disk::real(Path::new(own)).is_ok_and(|path| path == library.file.path) =>
            {
                own.clone()
            }
            _ => format!("@rpath/{}", library.location.name),
        }
    }

    /// What a program that has no run path is to ask the loader for.
    fn name_without_run_path(&self, library: &LoadedLibrary) -> String {
        if library.provenance.is_in_system() {
            self.name_with_run_path(library)
        } else if self.run_path == RunPath::Origin {
            format!("{}/{}", self.origin_token(), library.location.name)
        } else {
            self.on_target(&library.location.path())
        }
    }

    /// Why a dependent's program may not start, with the line that cures it.
    pub(super) fn warning_for_dependents(&self) -> Option<String> {
        let load_plan = &self.selection.load_plan;
        let which = match &load_plan.needs_run_path {
            _ if self.plan.run_path.is_empty() => return None,
            _ if !self.serves_dependents => format!(
                "on {}, a program that depends on this crate",
                self.target.triple
            ),
            Some(NeedsRunPath::DoesNotAnswer(name)) => {
                format!("{name} has another SONAME, so a program that depends on this crate")
            }
            Some(NeedsRunPath::SystemsIsTooOld(name)) => {
                format!(
                    "the system's {name} is too old, so a program that depends on this crate and \
                     links that library itself"
                )
            }
            None => return None,
        };
        Some(format!(
            "{which} starts only if its build.rs calls `mlfind::inherit();`, and this crate has a \
             `links` key"
        ))
    }
}
