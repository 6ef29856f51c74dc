//! The driver of this machine: from files where they tell, from its tool last.

use std::path::PathBuf;

use super::Machine;
use super::file::File;
use crate::formats::read_text;
use crate::spec::sdk::{Driver, DriverVersion, holds_stubs};
use crate::spec::target::Format;
use crate::spec::version::Version;
use crate::system::disk;

impl Machine {
    /// The driver's library that the loader will take, or else one where drivers are installed.
    /// Never a stub.
    pub(crate) fn driver_library(&self, driver: &Driver) -> Option<File> {
        let root = self.root()?;
        if self.target.format() == Format::Pe {
            return self.library(&self.system32()?, driver.dll);
        }
        let mut dirs: Vec<PathBuf> = self.loader_path();
        dirs.extend(self.system_dirs().cloned());
        dirs.extend(driver.places.iter().map(|place| disk::below(root, place)));
        let mut files = dirs
            .iter()
            .filter_map(|dir| self.library(dir, driver.soname));
        files.find(|file| !holds_stubs(file.dir()))
    }

    /// The version of the driver's kernel module, if that is loaded on this machine.
    pub(crate) fn kernel_module(&self, driver: &Driver) -> Option<Version> {
        if !self.is_native {
            return None;
        }
        (driver.from_text)(&read_text(&self.on_target(driver.report))?)
    }

    /// What the files tell of the driver. `None` if they show none.
    pub(crate) fn driver(&self, driver: &Driver) -> Option<DriverVersion> {
        if !self.is_native {
            return None;
        }
        let library = self.driver_library(driver);
        let from_name = library.as_ref().and_then(|file| {
            (driver.from_text)(&file.file_name()).or((driver.from_resource)(&file.binary.stamp))
        });
        let version = from_name.or_else(|| self.kernel_module(driver));
        match version {
            None if library.is_none() => None,
            Some(version) if !self.on_target(driver.other_scale).exists() => Some(DriverVersion {
                ceiling: (driver.ceiling)(&version),
                version: Some(version),
            }),
            version => Some(DriverVersion {
                version,
                ceiling: None,
            }),
        }
    }

    /// As [`driver`](Machine::driver), but runs the driver's tool if the files leave the ceiling
    /// open.
    pub(crate) fn driver_by_any_means(&self, driver: &Driver) -> Option<DriverVersion> {
        let from_files = self.driver(driver);
        if !self.is_native
            || from_files
                .as_ref()
                .is_some_and(|known| known.ceiling.is_some())
        {
            return from_files;
        }
        let from_tool = self.ask_driver_tool(driver);
        if from_tool.version.is_none() && from_tool.ceiling.is_none() {
            return from_files;
        }
        let version = from_files
            .and_then(|known| known.version)
            .or(from_tool.version);
        Some(DriverVersion {
            version,
            ..from_tool
        })
    }

    fn ask_driver_tool(&self, driver: &Driver) -> DriverVersion {
        let Some(tool) = self.env.which(driver.tool) else {
            return DriverVersion::default();
        };
        let output = self.ask(driver.tool, &mut self.env.command(tool.as_os_str()));
        output
            .map(|output| (driver.from_tool)(&output.stdout))
            .unwrap_or_default()
    }
}
