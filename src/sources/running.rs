//! The places that only a running program has. The current folder is never one of them.

use std::path::{Path, PathBuf};

use super::{Batch, Source};
use crate::machine::Machine;
use crate::machine::disk::{parent, site_packages};
use crate::machine::environments::Environment;
use crate::sdk::Sdk;
use crate::target::Kind;
use crate::text::{file_name, push_new};

/// What the process that is searching knows of itself.
#[derive(Default)]
pub(crate) struct Running {
    /// The libraries that it has loaded.
    pub(crate) loaded: Vec<PathBuf>,
    /// Its program, with links resolved.
    pub(crate) program: Option<PathBuf>,
    /// The name that it was started by, which for a Python is a link in its environment.
    pub(crate) started_as: Option<PathBuf>,
}

impl Running {
    /// The SDK's main library, if the process holds it already.
    pub(super) fn held(&self, sdk: &Sdk) -> Vec<Batch> {
        let is_main = |path: &&PathBuf| {
            sdk.parse_name(&file_name(path), sdk.main.stem)
                .is_some_and(|name| name.kind == Kind::Shared)
        };
        let held = self.loaded.iter().filter(is_main);
        held.map(|path| Batch::new(Source::Process, "this process", vec![path.clone()]))
            .collect()
    }

    /// The program's own folder, and the packages of the Python that runs in it.
    pub(super) fn around_program(&self, machine: &Machine) -> Vec<Batch> {
        let Some(program) = &self.program else {
            return Vec::new();
        };
        let mut batches = vec![Batch::new(
            Source::Program,
            "the program's folder",
            vec![parent(program).to_owned()],
        )];
        if self.has_python() {
            let mut places = Vec::new();
            for site in self
                .loaded
                .iter()
                .filter_map(|module| site_packages(module))
            {
                push_new(&mut places, site.to_owned());
            }
            places.extend(self.python_prefix(machine));
            let batch = |place| Batch::new(Source::Program, "this Python's packages", vec![place]);
            batches.extend(places.into_iter().map(batch));
        }
        batches
    }

    /// Whether the process is a Python, or embeds one, as uWSGI and some editors do.
    fn has_python(&self) -> bool {
        let mut files = self.program.iter().chain(&self.loaded);
        files.any(|file| {
            let name = file_name(file);
            name.starts_with("python") || name.starts_with("libpython")
        })
    }

    /// The environment of a Python, for a module that is not among its packages.
    fn python_prefix(&self, machine: &Machine) -> Option<PathBuf> {
        let name = self.started_as.as_ref()?;
        let python = match name.parent() {
            Some(dir) if dir != Path::new("") => std::path::absolute(name).ok()?,
            _ => machine.env.which(name.to_str()?)?,
        };
        let prefix = parent(parent(&python));
        if prefix.join("pyvenv.cfg").is_file() || prefix.join("conda-meta").is_dir() {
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
