//! Which package manager to use, and where it installs. Package managers install for the machine
//! that they run on, so a cross build gets none.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::formats::project::{DOT_VENV, PIXI, PythonProject, Tool, UV, normalized};
use crate::formats::read_text;
use crate::resolve::{Install, Solver};
use crate::spec::{Manager, Package, Sdk, VersionReq};
use crate::system::{Database, Machine, disk, release_value};

/// A package manager, with the place that it would install into.
pub(super) enum Installer {
    /// Into an environment's prefix.
    Pip(PathBuf),
    /// Into a `.venv` that is yet to be made, and that is found without being activated.
    NewVenv(PathBuf),
    Conda(PathBuf),
    /// Into a project whose tool would undo any other way of installing.
    Project {
        tool: &'static Tool,
        project: Rc<PythonProject>,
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
        let Some(Database { manager, dir }) = &install.database else {
            return if install.root == machine.on_target("usr") {
                Installer::apt(machine)
            } else {
                None
            };
        };
        if *manager == Manager::Conda {
            return Installer::managing(machine, dir, Manager::Conda)
                .or(Some(Installer::Conda(dir.clone())));
        }
        let mut patterns = ["lib*/python*/*-packages", "Lib/site-packages"].iter();
        let prefix = patterns.find_map(|pattern| disk::strip(dir, pattern))?;
        if prefix == Path::new("/usr") || prefix == Path::new("/usr/local") {
            return None;
        }
        Installer::managing(machine, prefix, Manager::Pip)
            .or(Some(Installer::Pip(prefix.to_owned())))
    }

    /// The project's tool, if the environment at `prefix` is the one that it manages.
    fn managing(machine: &Machine, prefix: &Path, manager: Manager) -> Option<Installer> {
        let (tool, project) = machine.managed_project()?;
        let dir = &project.dir;
        let is_at = |place: PathBuf| {
            disk::real(&place).is_ok_and(|managed| {
                disk::real(prefix).is_ok_and(|prefix| prefix.starts_with(managed))
            })
        };
        let is_managed = if tool == UV {
            is_at(machine.uv_environment(dir))
        } else if tool == PIXI {
            is_at(dir.join(".pixi"))
        } else {
            is_at(dir.join(DOT_VENV)) || disk::strip(prefix, "virtualenvs/*").is_some()
        };
        is_managed.then_some(Installer::Project {
            tool,
            project,
            manager,
        })
    }

    /// That of the Python which is running, or else the project's tool, or else those of the
    /// environments that are searched.
    pub(super) fn active(solver: &Solver) -> Vec<Installer> {
        let machine = solver.machine;
        if !machine.is_native {
            return Vec::new();
        }
        if let Some(prefix) = solver
            .catalog
            .sources
            .running
            .python_prefix(&machine.disk, &machine.env)
        {
            let managing = Installer::managing(machine, &prefix, Manager::Pip);
            return vec![managing.unwrap_or(Installer::Pip(prefix))];
        }
        if let Some((tool, project)) = machine.managed_project() {
            let installer = |&(manager, _): &(Manager, &str)| Installer::Project {
                tool,
                project: project.clone(),
                manager,
            };
            return tool.managers.iter().map(installer).collect();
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
        let mut installers = Vec::from_iter(Installer::apt(machine));
        installers.push(venv);
        installers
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
            Installer::Project { tool, project, .. } if *tool == UV => {
                !machine.uv_environment(&project.dir).is_dir()
            }
            Installer::Project { project, .. } => machine
                .environments_in(std::slice::from_ref(&project.dir))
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

/// A package to install, with the SDK that it is for.
pub(super) type Wanted = (&'static Sdk, Package);

/// A package's bounds in its own numbering, which may have more numbers than its SDK's.
pub(super) fn bounds_for(sdk: &Sdk, package: &Package) -> Option<VersionReq> {
    let coarse = sdk
        .versions
        .packages_are_finer
        .then_some(sdk.versions.parts);
    package.bounds.for_packages(coarse)?.parse().ok()
}

/// Whether the environment at `prefix` has a record of the wheel `name`.
pub(super) fn is_installed(machine: &Machine, prefix: &Path, name: &str) -> bool {
    machine
        .package_in(prefix, Manager::Pip, &normalized(name))
        .is_some()
}
