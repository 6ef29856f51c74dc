//! The machine that the program runs on.

use super::Library;
use crate::spec::{Driver, HOST_DRIVER, Problem, ProblemKind, Version, sdk};
use crate::system::{DriverStatus, Machine, OperatingSystem, Reason};

/// This machine: its system, C library, compiler and GPU driver. See
/// [`Finder::host`](crate::Finder::host).
///
/// ```no_run
/// let host = mlfind::Finder::new().host()?;
/// for warning in host.check(&mlfind::find("cuda")?) {
///     eprintln!("warning: {warning}");
/// }
/// # Ok::<(), mlfind::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Host {
    system: OperatingSystem,
    compiler: Option<String>,
    /// The status of each of `sdk::drivers`.
    drivers: Vec<DriverStatus>,
}

impl Host {
    /// `host` is this machine seen for itself, and `target` seen for the target.
    pub(super) fn of(host: &Machine, target: &Machine) -> Host {
        let compiler = target.compiler();
        let described = |name: &String| match compiler.banner.as_str() {
            "" => name.clone(),
            banner => format!("{name} ({banner})"),
        };

        Host {
            system: host.operating_system(),
            compiler: compiler.name.as_ref().map(described),
            drivers: sdk::drivers()
                .map(|driver| host.driver_by_any_means(driver))
                .collect(),
        }
    }

    fn status(&self, driver: &Driver) -> &DriverStatus {
        let place = sdk::drivers().position(|known| known.soname == driver.soname);
        &self.drivers[place.unwrap_or_default()]
    }

    /// Rust's `target_os`: `linux`, `windows`, `macos`.
    pub fn os(&self) -> &str {
        self.system.os
    }

    /// `Debian GNU/Linux`, `macOS`, `Windows`.
    pub fn distribution(&self) -> Option<&str> {
        Some(&self.system.distribution.as_ref()?.name)
    }

    /// The distribution's version. A rolling one has none.
    pub fn distribution_version(&self) -> Option<&Version> {
        self.system.distribution.as_ref()?.version.as_ref()
    }

    /// `glibc` or `musl`, on Linux.
    pub fn libc(&self) -> Option<&str> {
        Some(&self.system.libc.as_ref()?.name)
    }

    /// The version of glibc.
    pub fn libc_version(&self) -> Option<&Version> {
        self.system.libc.as_ref()?.version.as_ref()
    }

    /// The target's C compiler, for people. Always `None` without the feature `link`.
    pub fn compiler(&self) -> Option<&str> {
        self.compiler.as_deref()
    }

    /// Whether the NVIDIA driver is installed, whether or not its version could be read.
    pub fn has_driver(&self) -> bool {
        self.status(HOST_DRIVER).known().is_some()
    }

    /// The NVIDIA driver's version.
    pub fn driver_version(&self) -> Option<&Version> {
        self.status(HOST_DRIVER).known()?.version.as_ref()
    }

    /// The newest CUDA that the driver supports in full. It says nothing of what is installed.
    pub fn driver_ceiling(&self) -> Option<&Version> {
        self.status(HOST_DRIVER).ceiling()
    }

    /// Warnings where this machine is below what the library's makers support, or its driver is.
    pub fn check(&self, library: &Library) -> Vec<Problem> {
        let is_for_here = library
            .selection()
            .is_some_and(|selection| selection.target.is_native());
        if !is_for_here {
            return Vec::new();
        }
        let Some(version) = library.version() else {
            return Vec::new();
        };
        let mut warnings = self.system.warnings_for(library.sdk, version);
        let of_files = library
            .warnings()
            .iter()
            .filter(|warning| warning.kind() == ProblemKind::Host);
        warnings.extend(of_files.cloned());
        let fault = library
            .sdk
            .driver
            .and_then(|driver| self.status(driver).fault(driver, Some(version)));
        warnings.extend(
            fault
                .filter(|fault| !fault.is_absence())
                .map(|fault| Reason::Driver(fault).problem()),
        );
        warnings
    }
}
