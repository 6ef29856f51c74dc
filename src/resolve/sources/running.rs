//! The places that only a running program has. The current folder is never one of them.

use std::path::{Path, PathBuf};

use super::{Batch, Source};
use crate::spec::sdk::{Sdk, SdkLibraryName};
use crate::spec::text::{file_name, push_new};
use crate::system::disk::{parent, site_packages};
use crate::system::machine::Machine;
use crate::system::machine::environments::Environment;
use crate::system::machine::file::File;
use crate::system::trust;

/// What the process that is searching knows of itself.
#[derive(Clone, Default)]
pub(crate) struct Running {
    /// The libraries that it has loaded.
    pub(crate) loaded: Vec<PathBuf>,
    /// Its program, with links resolved.
    pub(crate) program: Option<PathBuf>,
    /// The name that it was started by, which for a Python is a link in its environment.
    pub(crate) started_as: Option<PathBuf>,
}

/// A library of an SDK that the process has loaded.
pub(crate) struct Held {
    /// Its SONAME.
    pub(crate) name: SdkLibraryName,
    pub(crate) path: PathBuf,
    /// `None` if the file has been removed since.
    pub(crate) file: Option<File>,
}

impl Running {
    /// This process, which holds the libraries `loaded`.
    pub(crate) fn this_process(loaded: Vec<PathBuf>) -> Running {
        Running {
            loaded,
            program: std::env::current_exe().ok(),
            started_as: std::env::args_os().next().map(PathBuf::from),
        }
    }

    /// The libraries of `sdk` that the process holds. A file may have any name, so its SONAME
    /// tells.
    pub(crate) fn held(&self, machine: &Machine, sdk: &Sdk) -> Vec<Held> {
        let read = |path: &PathBuf| {
            let path = std::path::absolute(path).ok()?;
            let file = machine.open(&path).ok();
            let soname = file
                .as_ref()
                .map_or_else(|| file_name(&path), File::own_name);
            let name = SdkLibraryName::of(&soname).filter(|name| name.sdk == sdk)?;
            Some(Held { name, path, file })
        };
        self.loaded.iter().filter_map(read).collect()
    }

    /// The SDK's main library, if the process holds it already.
    pub(super) fn in_process(&self, machine: &Machine, sdk: &Sdk) -> Vec<Batch> {
        let mains = self
            .held(machine, sdk)
            .into_iter()
            .filter(|held| held.name.is_main());
        mains
            .map(|held| Batch::new(Source::Process, "this process", vec![held.path]))
            .collect()
    }

    /// The program's own folder, where a bundle has its libraries.
    pub(super) fn beside_program(&self) -> Vec<Batch> {
        let batch = |program: &PathBuf| {
            Batch::new(
                Source::Program,
                "the program's folder",
                vec![parent(program).to_owned()],
            )
        };
        self.program.iter().map(batch).collect()
    }

    /// The packages of the Python that runs in the process.
    pub(super) fn python_packages(&self, machine: &Machine) -> Vec<Batch> {
        let mut places = Vec::new();
        if self.program.is_some() && self.has_python() {
            for site in self
                .loaded
                .iter()
                .filter_map(|module| site_packages(module))
            {
                push_new(&mut places, site.to_owned());
            }
            places.extend(self.python_prefix(machine));
        }
        let batch = |place| Batch::new(Source::Python, "this Python's packages", vec![place]);
        places.into_iter().map(batch).collect()
    }

    /// Whether the process is a Python, or embeds one, as uWSGI and some editors do.
    fn has_python(&self) -> bool {
        let mut files = self.program.iter().chain(&self.loaded);
        files.any(|file| {
            // In a framework for macOS, both the program and the library are called `Python`.
            let name = file_name(file).to_lowercase();
            name.starts_with("python") || name.starts_with("libpython")
        })
    }

    /// The environment of a Python, for a module that is not among its packages.
    pub(crate) fn python_prefix(&self, machine: &Machine) -> Option<PathBuf> {
        // Whoever starts a program chooses that name.
        if trust::is_privileged() || !self.has_python() {
            return None;
        }
        let name = self.started_as.as_ref()?;
        let python = match name.parent() {
            Some(dir) if dir != Path::new("") => std::path::absolute(name).ok()?,
            _ => machine.env.which(name.to_str()?)?,
        };
        let prefix = parent(parent(&python));
        if machine.disk.has_trusted(prefix, "pyvenv.cfg")
            || machine.disk.has_trusted(prefix, "conda-meta")
        {
            Some(prefix.to_owned())
        } else {
            None
        }
    }

    /// The environments of the project that the program lies in.
    pub(super) fn environments(&self, machine: &Machine) -> Vec<Environment> {
        let dirs = self
            .program
            .as_deref()
            .map(|program| machine.dirs_around(parent(program)));
        machine.environments_in(&dirs.unwrap_or_default())
    }
}
