//! The driver, loaded and asked. Its errors are sentences for a customer.

use std::ffi::{CStr, c_void};
use std::path::PathBuf;
use std::ptr::NonNull;

use super::load;
use super::verify::loaded_driver;
use crate::resolve::solve::gpu;
use crate::resolve::solve::warnings::against_driver;
use crate::spec::sdk::{Device, Driver, DriverVersion, Sdk, Severity, ToolkitMajor};
use crate::spec::text::{file_name, one_line, show};
use crate::spec::version::Version;
use crate::system::images;
use crate::system::loader::LoadedLibrary;
use crate::system::machine::Machine;

/// A driver's library that is in this process.
pub(crate) struct LoadedDriver {
    driver: &'static Driver,
    path: PathBuf,
    version: DriverVersion,
}

impl LoadedDriver {
    /// Takes the copy that the process holds, or else loads the machine's.
    pub(crate) fn open(machine: &Machine, driver: &'static Driver) -> Result<LoadedDriver, String> {
        let is_it = |path: &PathBuf| {
            let name = machine
                .open(path)
                .map_or_else(|_| file_name(path), |file| file.own_name());
            driver.is_called(&name)
        };
        let held = images::loaded().into_iter().find(is_it);
        let installed = || machine.driver_library(driver).map(|file| file.found);
        let path = held.or_else(installed).ok_or_else(|| no_driver(driver))?;
        load::open(&path).map_err(|error| format!("the {} is damaged: {error}", driver.title))?;
        let is_stub = || {
            format!(
                "{}; {} is only a stub of it",
                no_driver(driver),
                show(&path)
            )
        };
        let version = loaded_driver(driver, &path).ok_or_else(is_stub)?;
        Ok(LoadedDriver {
            driver,
            path,
            version,
        })
    }

    pub(crate) fn symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        images::symbol(&self.path, name)
    }

    /// Fails if this version of `toolkit` will not run on it.
    pub(crate) fn runs(&self, toolkit: &Sdk, version: &Version) -> Result<(), String> {
        match against_driver(toolkit, version, &self.version) {
            Some((Severity::Error, problem)) => Err(format!("the driver is too old: {problem}")),
            _ => Ok(()),
        }
    }

    /// Starts the driver. It has at least one device.
    pub(crate) fn devices(&self) -> Result<Vec<Device>, String> {
        let title = self.driver.title;
        // SAFETY: the library is the driver's, by its name.
        match unsafe { (self.driver.devices)(&|name| self.symbol(name)) } {
            Ok(devices) if devices.is_empty() => Err(format!(
                "the {title} finds no device: this machine has no GPU, or the program may not use it"
            )),
            Ok(devices) => Ok(devices),
            Err(why) => Err(format!("the {title} {why}")),
        }
    }

    /// The first device that `libraries` have code for, or what each device lacks.
    pub(crate) fn device_for(
        &self,
        libraries: &[LoadedLibrary],
        toolkit: Option<ToolkitMajor>,
    ) -> Result<Device, String> {
        let mut reasons = Vec::new();
        for device in self.devices()? {
            let ceiling = self.version.ceiling.as_ref();
            match gpu::faults(libraries, toolkit, device.architecture, ceiling).first() {
                Some((_, reason)) => reasons.push(format!(
                    "{} is not supported: {reason}",
                    one_line(&device.name)
                )),
                None => return Ok(device),
            }
        }
        reasons.dedup();
        Err(reasons.join("; "))
    }
}

pub(crate) fn no_driver(driver: &Driver) -> String {
    format!("no {} is installed", driver.title)
}
