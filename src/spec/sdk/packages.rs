//! What an SDK's table is asked when something must be installed, and what it answers.

use super::{GpuArchitecture, Sdk, ToolkitMajor};
use crate::spec::target::Target;
use crate::spec::version::{Version, VersionReq};

/// A family of packages. Several tools may install from one: pip, uv and Poetry all take wheels.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Manager {
    Pip,
    Conda,
    /// With the release, where the distribution is Debian itself.
    Apt {
        debian: Option<u64>,
    },
}

/// Asks which packages would supply an SDK, or complete an install of it.
pub(crate) struct PackageQuery<'a> {
    pub(crate) manager: Manager,
    pub(crate) target: &'a Target,
    /// Whether a program is to be linked against the packages, and not only to load them.
    pub(crate) is_for_linking: bool,
    /// The version of the install that only lacks `extras`; `None` if the SDK itself is wanted
    /// too.
    pub(crate) present: Option<&'a Version>,
    pub(crate) extras: &'a [&'static str],
    /// The headers that an install has been found to lack.
    pub(crate) missing_headers: &'a [&'static str],
    pub(crate) bounds: &'a VersionReq,
    /// The toolkit that is there, or that another library was built for.
    pub(crate) toolkit: Option<ToolkitMajor>,
    /// The newest toolkit that the driver runs.
    pub(crate) ceiling: Option<ToolkitMajor>,
    /// The same with its minor version.
    pub(crate) driver_runs: Option<&'a Version>,
    /// The GPU, if it is known.
    pub(crate) gpu: Option<GpuArchitecture>,
}

impl PackageQuery<'_> {
    pub(super) fn wants(&self, extra: &str) -> bool {
        self.extras.contains(&extra)
    }

    /// The major version of `toolkit` that the packages must be built for, if that is settled.
    pub(super) fn major_of(&self, toolkit: &'static Sdk) -> Option<u64> {
        Some(self.toolkit.filter(|known| known.toolkit == toolkit)?.major)
    }

    /// The newest major version of `toolkit` that the driver runs, if there is a driver.
    pub(super) fn ceiling_of(&self, toolkit: &'static Sdk) -> Option<u64> {
        Some(self.ceiling.filter(|known| known.toolkit == toolkit)?.major)
    }

    /// Whether the target is one that GPU packages are built for.
    pub(super) fn is_gpu_platform(&self) -> bool {
        matches!(
            self.platform(),
            ("linux", "x86_64" | "aarch64") | ("windows", "x86_64")
        )
    }

    /// Rust's `target_os` and `target_arch`.
    pub(super) fn platform(&self) -> (&'static str, &'static str) {
        (self.target.os, self.target.architecture.cpu)
    }
}

/// What no package has, and what to ask for instead.
pub(crate) enum Gap {
    /// Nobody makes it.
    Anywhere(String),
    /// It is in its maker's own packages, or in conda's.
    InWheels(String),
}

/// A package to install.
pub(crate) struct Package {
    /// As its manager spells it, with the extras of a wheel.
    pub(crate) name: String,
    pub(crate) bounds: VersionReq,
    /// The releases that have what is wanted. It is written only where a project has pinned
    /// another.
    pub(crate) usable: VersionReq,
    /// A package that owns the same files, and must go first.
    pub(crate) replaces: Option<&'static str>,
    /// Whether its libraries need those of the packages that it depends on.
    pub(crate) needs_dependencies: bool,
}

impl Package {
    pub(super) fn new(name: &str, bounds: VersionReq) -> Self {
        Package {
            name: name.to_owned(),
            bounds,
            usable: VersionReq::default(),
            replaces: None,
            needs_dependencies: name.contains('['),
        }
    }

    pub(super) fn with_dependencies(name: &str, bounds: VersionReq) -> Self {
        Package {
            needs_dependencies: true,
            ..Package::new(name, bounds)
        }
    }

    pub(super) fn any(name: &str) -> Self {
        Package::new(name, VersionReq::default())
    }
}
