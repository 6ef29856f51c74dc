//! The packages that would supply an SDK, from the rows of its table.

mod cuda;
mod quirks;

use super::{GpuArchitecture, LAZY, Manager, PackageRow, Pin, Sdk, ToolkitMajor};
use crate::spec::collections::Set;
use crate::spec::target::Target;
use crate::spec::version::{Version, VersionReq};

/// What a row brings if it has the SDK itself.
const MAIN: &str = "main";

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
    fn wants(&self, extra: &str) -> bool {
        self.extras.contains(&extra)
    }

    /// The major version of `toolkit` that the packages must be built for, if that is settled.
    fn major_of(&self, toolkit: &'static Sdk) -> Option<u64> {
        Some(self.toolkit.filter(|known| known.toolkit == toolkit)?.major)
    }

    /// The newest major version of `toolkit` that the driver runs, if there is a driver.
    fn ceiling_of(&self, toolkit: &'static Sdk) -> Option<u64> {
        Some(self.ceiling.filter(|known| known.toolkit == toolkit)?.major)
    }

    /// The major version of `toolkit` to install packages for, if it has any here.
    fn major_to_offer(&self, toolkit: &'static Sdk) -> Option<u64> {
        let packaged = toolkit.packaged_majors;
        let (&usual, &newest) = packaged.first().zip(packaged.iter().max())?;
        // CUDA 13 drops Maxwell, Pascal and Volta, so it is offered only for a GPU that is known.
        let runs_gpu = |major: &u64| match self.gpu {
            Some(gpu) => Some(gpu) >= toolkit.in_major(*major).oldest_gpu(),
            None => *major <= usual,
        };
        let newest = self.ceiling_of(toolkit).unwrap_or(usual).min(newest);
        let major = self.major_of(toolkit).or((0..=newest).rfind(runs_gpu))?;
        (self.is_gpu_platform() && packaged.contains(&major)).then_some(major)
    }

    /// Whether the target is one that GPU packages are built for.
    fn is_gpu_platform(&self) -> bool {
        matches!(
            self.platform(),
            ("linux", "x86_64" | "aarch64") | ("windows", "x86_64")
        )
    }

    /// Rust's `target_os` and `target_arch`.
    fn platform(&self) -> (&'static str, &'static str) {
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

impl Sdk {
    /// The packages that answer a query. Empty unless they have all that it asks for.
    pub(crate) fn packages_for(&'static self, query: &PackageQuery) -> Vec<Package> {
        let packages = if self == &super::cuda::SDK {
            cuda::packages(query)
        } else {
            self.usual_packages(query)
        };
        packages.unwrap_or_default()
    }

    /// What is known not to exist, of what a query asks for.
    pub(crate) fn gap(&self, query: &PackageQuery) -> Option<Gap> {
        quirks::gap(self, query)
    }

    fn usual_packages(&'static self, query: &PackageQuery) -> Option<Vec<Package>> {
        let toolkit = match (self.built_on, query.manager) {
            (Some(toolkit), Manager::Apt { .. }) => query.major_of(toolkit),
            (Some(toolkit), _) => Some(query.major_to_offer(toolkit)?),
            (None, _) => None,
        };
        let mut packages = Vec::<Package>::new();
        for need in [&[MAIN], query.extras].concat() {
            if need != LAZY {
                packages.extend(self.bringing(need, query, toolkit)?);
            }
        }
        // Of packages that own the same files, the first that replaces the plain one is taken.
        if let Some(first) = packages
            .iter()
            .position(|package| package.replaces.is_some())
        {
            packages = vec![packages.swap_remove(first)];
        }
        let mut seen = Set::default();
        packages.retain(|package| seen.insert(&package.name));
        quirks::adjust(self, query, packages)
    }

    /// The packages of the rows that bring `need`, for this major version of the toolkit. `None` if
    /// there is no such row.
    fn bringing(
        &self,
        need: &str,
        query: &PackageQuery,
        toolkit: Option<u64>,
    ) -> Option<Vec<Package>> {
        let mut packages = Vec::new();
        for row in self.packages {
            // A package that only pins the toolkit is of no use alone.
            let is_alone = matches!(row.pin, Pin::Toolkit) && packages.is_empty();
            let brings_it = row.brings.split(' ').any(|brought| brought == need);
            if brings_it && !is_alone && row.is_for(query, toolkit) {
                packages.extend(self.package(row, need, query, toolkit));
            }
        }
        Some(packages).filter(|packages| !packages.is_empty())
    }

    fn package(
        &self,
        row: &PackageRow,
        need: &str,
        query: &PackageQuery,
        toolkit: Option<u64>,
    ) -> Option<Package> {
        let installed = query
            .present
            .map(|present| VersionReq::series(present.release()));
        let release = match (query.manager, row.pin, installed) {
            (Manager::Apt { debian }, _, None) if !(self.apt_has)(debian, query.bounds) => {
                return None;
            }
            (Manager::Apt { .. }, _, Some(installed)) | (_, Pin::Installed, Some(installed)) => {
                installed
            }
            _ => query.bounds.clone(),
        };
        let usable: VersionReq = row.releases.parse().ok()?;
        if !usable.is_any() && !usable.overlaps(&release) {
            return None;
        }
        let bounds = match row.pin {
            Pin::Release | Pin::Installed => release,
            Pin::Toolkit => VersionReq::series(&[toolkit?]),
            Pin::Soname => {
                let number = self.part(need)?.number_in(toolkit?);
                number.map(VersionReq::major).unwrap_or_default()
            }
            Pin::Any => VersionReq::default(),
        };
        let major = query.present.map(|version| version.part(0).to_string());
        let mut name = row.name.replace("{major}", major.as_deref().unwrap_or("*"));
        if name.contains("{toolkit}") {
            name = name.replace("{toolkit}", &toolkit?.to_string());
        }
        Some(Package {
            name,
            bounds,
            usable,
            replaces: row.replaces,
            needs_dependencies: self.wheel_brings_others && row.manager == Manager::Pip,
        })
    }
}

impl PackageRow {
    fn is_for(&self, query: &PackageQuery, toolkit: Option<u64>) -> bool {
        let (os, cpu) = query.platform();
        let words = ["", os, cpu, &format!("{os}-{cpu}")];
        let [first, last] = self.toolkits;
        std::mem::discriminant(&self.manager) == std::mem::discriminant(&query.manager)
            && self.platforms.split(' ').any(|word| words.contains(&word))
            && toolkit.is_none_or(|major| (first..=last).contains(&major))
    }
}
