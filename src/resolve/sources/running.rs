//! The sources that only a running program has.

use std::path::PathBuf;

use super::{Batch, Source};
use crate::spec::{Sdk, SdkLibraryName, file_name};
use crate::system::{Environment, File, Machine, Running, parent};

/// A library of an SDK that the process has loaded.
pub(crate) struct Held {
    /// Its SONAME.
    pub(crate) name: SdkLibraryName,
    pub(crate) path: PathBuf,
    /// `None` if the file has been removed since.
    pub(crate) file: Option<File>,
}

impl Running {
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

    /// Where a bundle has its libraries.
    pub(super) fn beside_program(&self) -> Vec<Batch> {
        let batch = |dir| Batch::new(Source::Program, "the program's folder", vec![dir]);
        self.shipped_dirs().into_iter().map(batch).collect()
    }

    /// The packages of the Python that runs in the process, or that an extension is being built for.
    pub(super) fn python_packages(&self, machine: &Machine) -> Vec<Batch> {
        let mut places = self.python_places(&machine.disk, &machine.env);
        places.extend_from_slice(machine.extension_packages());
        let batch = |place| Batch::new(Source::Python, "this Python's packages", vec![place]);
        places.into_iter().map(batch).collect()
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
