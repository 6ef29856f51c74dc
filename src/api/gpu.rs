//! The GPU that a library can run on.

use std::fmt;

use crate::spec::Device;

/// A GPU that the libraries have code for; see [`Loaded::gpu`](crate::Loaded::gpu).
#[derive(Clone, Debug)]
pub struct Gpu {
    device: Device,
    architecture: String,
}

impl Gpu {
    pub(super) fn of(device: Device) -> Gpu {
        Gpu {
            architecture: device.architecture.to_string(),
            device,
        }
    }

    /// Its number for the driver, as `cuDeviceGet` and `cudaSetDevice` take it.
    pub fn index(&self) -> u32 {
        self.device.index
    }

    /// Its name: `NVIDIA GeForce RTX 4090`.
    pub fn name(&self) -> &str {
        &self.device.name
    }

    /// Its compute capability: `sm_89`.
    pub fn architecture(&self) -> &str {
        &self.architecture
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.device.name, self.architecture)
    }
}
