//! Which package manager to use, and where it installs. Package managers install for the machine
//! that they run on, so a cross build gets none.

use std::path::{Path, PathBuf};

use crate::inspect::read_text;
use crate::install::Install;
use crate::machine::Machine;
use crate::machine::disk::{self, site_packages};
use crate::machine::platform::release_value;
use crate::machine::project::EnvironmentKind;
use crate::sdk::Manager;

/// A package manager, with the place that it would install into.
pub(super) enum Installer {
    /// Into an environment's prefix.
    Pip(PathBuf),
    /// Into a `.venv` that is yet to be made, and that is found without being activated.
    NewVenv(PathBuf),
    Conda(PathBuf),
    /// With the release, where the distribution is Debian itself.
    Apt {
        debian: Option<u64>,
    },
}

impl Installer {
    /// The one that made `install`.
    pub(super) fn of(machine: &Machine, install: &Install) -> Option<Installer> {
        if !machine.is_native {
            return None;
        }
        if let Some(site) = site_packages(&install.root) {
            let prefix = ["lib*/python*/*", "Lib/*"]
                .iter()
                .find_map(|pattern| disk::strip(site, pattern))?;
            let is_systems = prefix == Path::new("/usr") || prefix == Path::new("/usr/local");
            return if is_systems {
                None
            } else {
                Some(Installer::Pip(prefix.to_owned()))
            };
        }
        if install.root == machine.on_target("usr") {
            return Installer::apt(machine);
        }
        let prefix = install
            .root
            .ancestors()
            .take(3)
            .find(|prefix| prefix.join("conda-meta").is_dir())?;
        Some(Installer::Conda(prefix.to_owned()))
    }

    /// Those of the environments that are searched.
    pub(super) fn active(machine: &Machine) -> Vec<Installer> {
        let mut installers = Vec::new();
        for environment in machine.environments() {
            if machine.is_native && environment.prefix.is_absolute() && environment.prefix.is_dir()
            {
                if environment.kind == EnvironmentKind::Conda {
                    installers.push(Installer::Conda(environment.prefix.clone()));
                }
                installers.push(Installer::Pip(environment.prefix));
            }
        }
        installers
    }

    /// Those that need no environment.
    pub(super) fn fresh(machine: &Machine) -> Vec<Installer> {
        if !machine.is_native {
            return Vec::new();
        }
        // A crate from a registry is no place for one.
        let package = machine
            .package_dir()
            .filter(|package| !package.join(".cargo-ok").exists());
        let venv = Installer::NewVenv(package.unwrap_or_default().join(".venv"));
        Installer::apt(machine).into_iter().chain([venv]).collect()
    }

    fn apt(machine: &Machine) -> Option<Installer> {
        let release = read_text(&machine.on_target("etc/os-release"))?;
        let value = |key| release_value(&release, key).unwrap_or_default();
        if value("ID") == "debian" {
            Some(Installer::Apt {
                debian: value("VERSION_ID").parse().ok(),
            })
        } else if value("ID_LIKE").contains("debian") {
            Some(Installer::Apt { debian: None })
        } else {
            None
        }
    }

    pub(super) fn manager(&self) -> Manager {
        match *self {
            Installer::Pip(_) | Installer::NewVenv(_) => Manager::Pip,
            Installer::Conda(_) => Manager::Conda,
            Installer::Apt { debian } => Manager::Apt { debian },
        }
    }
}
