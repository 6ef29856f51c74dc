//! The driver of this machine: from files where they tell, from its tool last.

use super::Machine;
use super::file::File;
use crate::spec::{Driver, DriverVersion, Format, holds_stubs};
use crate::system::driver::{DriverStatus, driver_dirs, kernel_module};

impl Machine {
    /// The driver's library that the loader will take, or else one where drivers are installed.
    /// Never a stub.
    pub(crate) fn driver_library(&self, driver: &Driver) -> Option<File> {
        let root = self.root()?;
        if self.target.format() == Format::Pe {
            return self.library(&self.env.system32()?, driver.dll);
        }
        let variable = self.conventions().variable;
        let listed = if self.is_native {
            self.env.get(variable)
        } else {
            None
        };
        let dirs = driver_dirs(driver, listed, self.system_dirs(), root);
        let mut files = dirs
            .iter()
            .filter_map(|dir| self.library(dir, driver.soname));
        files.find(|file| !holds_stubs(file.dir()))
    }

    /// What the files tell of the driver. Of another machine's they tell nothing.
    pub(crate) fn driver(&self, driver: &Driver) -> DriverStatus {
        if !self.is_native {
            return DriverStatus::Missing;
        }
        let library = self.driver_library(driver);
        let module = kernel_module(driver, &self.on_target(driver.report));
        if library.is_none() && module.is_none() {
            return DriverStatus::Missing;
        }
        let from_name = library.as_ref().and_then(|file| {
            let stamped = file.binary.stamp.as_ref().and_then(driver.from_resource);
            (driver.from_text)(&file.file_name()).or(stamped)
        });
        let version = from_name.or(module.clone());
        let mut ceiling = version.as_ref().and_then(driver.ceiling);
        if self.on_target(driver.other_scale).exists() {
            ceiling = None;
        }
        let library = library.as_ref().map(|file| file.path.as_path());
        DriverStatus::installed(driver, DriverVersion { version, ceiling }, library, module)
    }

    /// As [`driver`](Machine::driver), but runs the driver's tool if the files leave the ceiling
    /// open.
    pub(crate) fn driver_by_any_means(&self, driver: &Driver) -> DriverStatus {
        let from_files = self.driver(driver);
        if !self.is_native || from_files.ceiling().is_some() {
            return from_files;
        }
        let mut known = self.ask_driver_tool(driver);
        if known.version.is_none() && known.ceiling.is_none() {
            return from_files;
        }
        known.version = from_files
            .known()
            .and_then(|known| known.version.clone())
            .or(known.version);
        DriverStatus::installed(driver, known, None, None)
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
