//! Which package manager to use, and where it installs. Package managers install for the machine
//! that they run on, so a cross build gets none.

use std::path::{Path, PathBuf};

use crate::inspect::read_text;
use crate::install::Install;
use crate::machine::Machine;
use crate::machine::disk::{self, site_packages};
use crate::machine::platform::release_value;
use crate::machine::project::{DOT_VENV, ProjectTool};
use crate::sdk::Manager;

/// A package manager, with the place that it would install into.
pub(super) enum Installer {
    /// Into an environment's prefix.
    Pip(PathBuf),
    /// Into a `.venv` that is yet to be made, and that is found without being activated.
    NewVenv(PathBuf),
    Conda(PathBuf),
    /// Into the project in `dir`, whose tool would undo any other way of installing.
    Project {
        tool: ProjectTool,
        dir: PathBuf,
        manager: Manager,
    },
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
            if is_systems {
                return None;
            }
            return Installer::managing(machine, prefix, Manager::Pip)
                .or(Some(Installer::Pip(prefix.to_owned())));
        }
        if install.root == machine.on_target("usr") {
            return Installer::apt(machine);
        }
        let prefix = install
            .root
            .ancestors()
            .take(3)
            .find(|prefix| prefix.join("conda-meta").is_dir())?;
        Installer::managing(machine, prefix, Manager::Conda)
            .or(Some(Installer::Conda(prefix.to_owned())))
    }

    /// The project's tool, if the environment at `prefix` is the one that it manages.
    fn managing(machine: &Machine, prefix: &Path, manager: Manager) -> Option<Installer> {
        let (tool, dir) = machine.project_tool()?;
        let is_at = |place: PathBuf| {
            disk::real(&place)
                .is_ok_and(|own| disk::real(prefix).is_ok_and(|prefix| prefix.starts_with(own)))
        };
        let is_managed = match tool {
            ProjectTool::Uv => is_at(machine.uv_environment(dir)),
            ProjectTool::Pixi => is_at(dir.join(".pixi")),
            ProjectTool::Poetry => {
                is_at(dir.join(DOT_VENV)) || disk::strip(prefix, "virtualenvs/*").is_some()
            }
        };
        if is_managed {
            Some(Installer::Project {
                tool,
                dir: dir.to_owned(),
                manager,
            })
        } else {
            None
        }
    }

    /// The project's tool, or else those of the environments that are searched.
    pub(super) fn active(machine: &Machine) -> Vec<Installer> {
        if !machine.is_native {
            return Vec::new();
        }
        if let Some((tool, dir)) = machine.project_tool() {
            let managers: &[Manager] = if tool == ProjectTool::Pixi {
                &[Manager::Conda, Manager::Pip]
            } else {
                &[Manager::Pip]
            };
            return managers
                .iter()
                .map(|&manager| Installer::Project {
                    tool,
                    dir: dir.to_owned(),
                    manager,
                })
                .collect();
        }
        let mut installers = Vec::new();
        for environment in machine.all_environments() {
            if environment.prefix.is_absolute() && environment.prefix.is_dir() {
                if environment.kind.takes_conda_packages() {
                    installers.push(Installer::Conda(environment.prefix.clone()));
                }
                installers.push(Installer::Pip(environment.prefix.clone()));
            }
        }
        installers
    }

    /// Those that need no environment.
    pub(super) fn fresh(machine: &Machine) -> Vec<Installer> {
        if !machine.is_native {
            return Vec::new();
        }
        let venv = Installer::NewVenv(
            machine
                .project_root()
                .unwrap_or(Path::new(""))
                .join(DOT_VENV),
        );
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

    /// Whether it makes an environment. Cargo can't watch one that doesn't exist yet.
    pub(super) fn makes_environment(&self, machine: &Machine) -> bool {
        match self {
            Installer::NewVenv(_) => true,
            Installer::Project {
                tool: ProjectTool::Uv,
                dir,
                ..
            } => !machine.uv_environment(dir).is_dir(),
            Installer::Project { dir, .. } => machine
                .environments_in(std::slice::from_ref(dir))
                .is_empty(),
            _ => false,
        }
    }

    pub(super) fn manager(&self) -> Manager {
        match *self {
            Installer::Pip(_) | Installer::NewVenv(_) => Manager::Pip,
            Installer::Conda(_) => Manager::Conda,
            Installer::Project { manager, .. } => manager,
            Installer::Apt { debian } => Manager::Apt { debian },
        }
    }
}
