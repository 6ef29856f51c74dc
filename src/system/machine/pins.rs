//! A project of uv, pixi or Poetry that lists an SDK's package. Its environment then decides, so
//! that everyone on a team builds on the same release.

use std::path::Path;
use std::rc::Rc;

use super::Machine;
use super::environments::Environment;
use super::packages::InstalledPackage;
use crate::formats::project::{Dependency, Group, PythonProject, Tool};
use crate::spec::{Manager, Sdk, Version, sdk};
use crate::system::reason::Reason;

/// A project that lists a package of some SDK, and has an environment.
pub(crate) struct PinningProject {
    pub(crate) tool: &'static Tool,
    pub(crate) project: Rc<PythonProject>,
    /// pixi may have several.
    pub(crate) environments: Vec<Environment>,
}

impl Machine {
    /// An environment has the packages of this machine, so it pins nothing for another target.
    pub(crate) fn pinning_project(&self) -> Option<&PinningProject> {
        let find = || {
            let (tool, project) = self.managed_project()?;
            let is_pin =
                |listed: &Dependency| sdk::ALL.iter().any(|sdk| sdk.is_main_package(&listed.name));
            if !self.is_native || !project.dependencies.iter().any(is_pin) {
                return None;
            }
            let environments = self.environments_of(tool, &project.dir);
            (!environments.is_empty()).then_some(PinningProject {
                tool,
                project,
                environments,
            })
        };
        self.pinning_project.get_or_init(find).as_ref()
    }

    /// The package of `sdk` that the project pins. A package for some platforms, or in a group,
    /// counts only if it is installed.
    pub(crate) fn pin_of(&self, sdk: &Sdk) -> Option<&Dependency> {
        let pinning = self.pinning_project()?;
        pinning.project.dependencies.iter().find(|listed| {
            let is_installed = |environment: &Environment| {
                self.package_in(&environment.prefix, listed.manager, &listed.name)
                    .is_some()
            };
            sdk.is_main_package(&listed.name)
                && (listed.group == Group::Main && !listed.is_conditional
                    || pinning.environments.iter().any(is_installed))
        })
    }

    /// Why the project's environment at `prefix` must be synced before its `sdk` is used.
    pub(crate) fn behind_pin(&self, sdk: &Sdk, prefix: &Path) -> Option<Reason> {
        let project = &self.pinning_project()?.project;

        let pins = || {
            project
                .dependencies
                .iter()
                .filter(|listed| sdk.is_main_package(&listed.name))
        };
        let behind =
            |package: &str, wanted: String, installed: Option<&Version>| Reason::BehindPin {
                wanted: format!("{package}{wanted}"),
                installed: installed.cloned(),
            };
        let pin = self.pin_of(sdk)?;
        let installed = pins().find_map(|pin| self.package_in(prefix, pin.manager, &pin.name));
        let Some(InstalledPackage { name, version, .. }) = &installed else {
            // The files are another package's, as after a change to `onnxruntime-gpu`.
            let of = |manager| self.packages_in(prefix, manager, sdk.layout.package_names);
            let packages = [of(Manager::Pip), of(Manager::Conda)].concat();
            let has_other = packages
                .iter()
                .any(|other| sdk.is_main_package(&other.name));
            return has_other.then(|| behind(&pin.name, String::new(), None));
        };
        let installed = version.as_ref()?;
        // Markers may give a package several entries, in the manifest and in the lock.
        let entries = Vec::from_iter(pins().filter(|pin| pin.name == *name));
        let allows = |pin: &&Dependency| pin.bounds.iter().all(|bounds| bounds.matches(installed));
        if !entries.iter().any(allows) {
            let bounds = entries.first()?.bounds.as_ref()?;
            return Some(behind(name, bounds.to_string(), Some(installed)));
        }
        let locked = project.locked(&|locked| locked == name);
        let mut versions = locked.iter().filter_map(|locked| locked.version.as_ref());
        let first = versions.clone().next()?;
        if versions.any(|version| version == installed) {
            return None;
        }
        Some(behind(name, format!("=={first}"), Some(installed)))
    }
}
