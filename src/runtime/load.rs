//! Opening a library at run time.

use std::ffi::{CString, c_void};
use std::path::Path;
use std::ptr::NonNull;

use super::images;
use super::verify::copies_of;
use crate::resolve::Duty;
use crate::sdk::STATIC;
use crate::search::disk::{self, file_name};
use crate::search::names::holds_stubs;
use crate::text::{one_line, show};
use crate::{Error, Finder, Library, Problem, ProblemKind};

impl Finder {
    /// As [`load`](crate::load).
    pub fn load(&self, requirement: &str) -> Result<Library, Error> {
        let mut library = self.find_one(requirement, false)?;
        let Some((choice, _)) = library.place.clone() else {
            return Ok(library);
        };
        if library.has(STATIC) || !choice.target.is_native() {
            return Err(Error::invalid(format!(
                "{} is static or for another target, and can't be loaded",
                show(library.path())
            )));
        }
        for piece in choice
            .members
            .iter()
            .flat_map(|member| &member.pieces)
            .filter(|piece| piece.duty == Duty::Driver)
        {
            if holds_stubs(piece.file.dir())
                || piece.file.binary.kind != crate::inspect::Kind::Shared
            {
                let stub = show(&piece.file.path);
                return Err(Error::incompatible(format!(
                    "no driver is installed; {stub} is only a stub for linking"
                )));
            }
            open(&piece.file.found)?;
        }

        let before = images::loaded();
        // A provider is left to its SDK, which must prepare for it. Once loaded, a library answers
        // to its name, so each finds those before it wherever they lie.
        for load in choice
            .startup
            .loads
            .iter()
            .filter(|load| !matches!(load.duty, Some(Duty::Provider | Duty::Backend)))
        {
            let is_held = before.iter().any(|path| file_name(path) == load.name);
            if load.is_sdks {
                open(&load.dir.join(&load.name))?;
            } else if !load.is_system && !is_held {
                // If it matters, what needs it will fail with the loader's own words.
                let _ = open(&load.dir.join(&load.name));
            }
        }
        let is_other = |path: &&std::path::PathBuf| {
            disk::real(path).is_ok_and(|path| disk::parent(&path) != disk::parent(library.path()))
        };
        if let Some(other) = copies_of(&before, library.sdk.main.stem).find(is_other) {
            let text = format!(
                "{} was loaded before, and whatever asks by name may get that one",
                show(other)
            );
            library
                .warnings
                .push(Problem::new(ProblemKind::Conflict, text));
        }
        Ok(library)
    }
}

impl Library {
    /// The address of a function or variable in this library or one of its extras, once it has been
    /// [loaded](crate::load).
    pub fn symbol(&self, name: &str) -> Option<NonNull<c_void>> {
        let (name, (choice, _)) = (CString::new(name).ok()?, self.place.as_ref()?);
        self.member()?.pieces.iter().find_map(|piece| {
            let load = choice
                .startup
                .loads
                .iter()
                .find(|load| load.file.path == piece.file.path);
            images::symbol(
                &load.map_or_else(
                    || piece.file.found.clone(),
                    |load| load.dir.join(&load.name),
                ),
                &name,
            )
        })
    }
}

/// For good: these libraries start threads and register exit handlers, and don't survive unloading.
fn open(path: &Path) -> Result<(), Error> {
    // SAFETY: running the SDK's initializers is what the caller asks for. Binding every symbol now
    // turns a missing one into an error here, not a crash later.
    #[cfg(unix)]
    let library =
        unsafe { libloading::os::unix::Library::open(Some(path), libloading::os::unix::RTLD_NOW) };
    // SAFETY: as above. With this flag, what it needs is looked for in its own folder first.
    #[cfg(windows)]
    let library = unsafe {
        libloading::os::windows::Library::load_with_flags(
            path,
            libloading::os::windows::LOAD_WITH_ALTERED_SEARCH_PATH,
        )
    };
    library.map(std::mem::forget).map_err(|error| {
        let cause = std::error::Error::source(&error)
            .map_or_else(|| error.to_string(), ToString::to_string);
        Error::incompatible(format!(
            "{} could not be loaded: {}",
            show(path),
            one_line(&cause)
        ))
    })
}
