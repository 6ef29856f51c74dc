//! The GPU that a library can run on.

use std::fmt;

use super::{Finder, Library};
use crate::runtime::gpu::LoadedDriver;
use crate::spec::error::Error;

/// A GPU that the libraries have code for; see [`Library::gpu`].
#[derive(Clone, Debug)]
pub struct Gpu {
    index: u32,
    name: String,
    architecture: String,
}

impl Gpu {
    /// Its number for the driver, as `cuDeviceGet` and `cudaSetDevice` take it.
    pub fn index(&self) -> u32 {
        self.index
    }

    /// Its name: `NVIDIA GeForce RTX 4090`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its compute capability: `sm_89`.
    pub fn architecture(&self) -> &str {
        &self.architecture
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.architecture)
    }
}

impl Library {
    /// Starts the driver, and returns the first GPU that this library and its companions have code
    /// for. The error is one sentence that a customer can act on.
    ///
    /// ```no_run
    /// match mlfind::load("cuda[cublas]")?.gpu() {
    ///     Ok(gpu) => println!("using device {}: {gpu}", gpu.index()),
    ///     Err(why) => println!("using the CPU: {why}"),
    /// }
    /// # Ok::<(), mlfind::Error>(())
    /// ```
    ///
    /// It reads the libraries' lists of kernels, which takes about 0.1 s from a cold disk. Your own
    /// kernels are not judged.
    pub fn gpu(&self) -> Result<Gpu, Error> {
        let selection = self.selection();
        let toolkit = self.sdk.toolkit_with(self.extras());
        let Some((toolkit, driver)) = toolkit.and_then(|toolkit| Some((toolkit, toolkit.driver?)))
        else {
            return Err(Error::incompatible(format!(
                "this {} has no part that runs on a GPU",
                self.sdk.title
            )));
        };
        let finder = match selection.and_then(|selection| selection.env.clone()) {
            Some(variables) => Finder::new().env(variables.iter().cloned()),
            None => Finder::new(),
        };
        let ask = || {
            let driver = LoadedDriver::open(&finder.host_machine(), driver)?;
            let Some(selection) = selection else {
                return driver.device_for(&[], None);
            };
            if let Some(version) = selection.toolkit_version() {
                driver.runs(toolkit, &version)?;
            }
            driver.device_for(&selection.load_plan.libraries, selection.toolkit())
        };
        let device = ask().map_err(Error::incompatible)?;
        Ok(Gpu {
            index: device.index,
            name: device.name,
            architecture: device.architecture.to_string(),
        })
    }
}
