//! The Python and conda environments that count for a build or a program.

use std::path::{Path, PathBuf};

use super::{Machine, process};
use crate::formats::project::{DOT_VENV, PIXI, POETRY, Tool, UV};
use crate::spec::push_new;
use crate::system::typed;

/// A Python or conda environment.
#[derive(Clone, PartialEq)]
pub(crate) struct Environment {
    pub(crate) kind: EnvironmentKind,
    pub(crate) prefix: PathBuf,
}

/// What makes an environment count.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EnvironmentKind {
    /// `VIRTUAL_ENV` names it.
    ActiveVenv,
    /// `CONDA_PREFIX` names it.
    ActiveConda,
    /// It is a project's `.venv` folder.
    DotVenv,
    /// It is a project's `venv` folder.
    Venv,
    /// `UV_PROJECT_ENVIRONMENT` has uv keep it in place of the project's `.venv`.
    MovedByUv,
    /// It is in a project's `.pixi` folder.
    Pixi,
    /// Poetry keeps it for the project, elsewhere.
    Poetry,
}

/// The variable that tells uv to use another folder, as container builds often do.
const UV_ENVIRONMENT: &str = "UV_PROJECT_ENVIRONMENT";

impl EnvironmentKind {
    /// How the environment was found, for people.
    pub(crate) fn label(self) -> &'static str {
        match self {
            EnvironmentKind::ActiveVenv => "VIRTUAL_ENV",
            EnvironmentKind::ActiveConda => "CONDA_PREFIX",
            EnvironmentKind::DotVenv => DOT_VENV,
            EnvironmentKind::Venv => "venv",
            EnvironmentKind::MovedByUv => UV_ENVIRONMENT,
            EnvironmentKind::Pixi => ".pixi",
            EnvironmentKind::Poetry => "Poetry's environment",
        }
    }

    /// Every environment takes wheels; some take conda's packages too.
    pub(crate) fn takes_conda_packages(self) -> bool {
        matches!(self, EnvironmentKind::ActiveConda | EnvironmentKind::Pixi)
    }
}

impl Machine {
    /// The active environments, then the `.venv` of the package and that of its workspace.
    pub(crate) fn environments(&self) -> Vec<Environment> {
        let mut environments = Vec::new();
        for (variable, kind) in [
            ("VIRTUAL_ENV", EnvironmentKind::ActiveVenv),
            ("CONDA_PREFIX", EnvironmentKind::ActiveConda),
        ] {
            let Some(value) = self.env.get(variable) else {
                continue;
            };
            if let Some(prefix) = typed::one(&value, &self.env) {
                environments.push(Environment {
                    kind,
                    prefix: prefix.path,
                });
            }
        }
        let Some(package) = self.package_dir() else {
            return environments;
        };
        let workspace = self
            .workspace_of(&package)
            .filter(|workspace| *workspace != package);
        for folder in [&[package], workspace.as_slice()].concat() {
            let prefix = folder.join(DOT_VENV);
            if prefix.is_dir() && self.disk.trusts(&folder, &prefix) {
                environments.push(Environment {
                    kind: EnvironmentKind::DotVenv,
                    prefix,
                });
            }
        }
        environments
    }

    /// The folders that hold the wheels of the environment at `prefix`.
    pub(crate) fn site_packages_in(&self, prefix: &Path) -> Vec<PathBuf> {
        let patterns = ["lib/python*/site-packages", "Lib/site-packages"];
        self.disk.globs(prefix, &patterns)
    }

    /// Every environment that is searched, in that order.
    pub(crate) fn all_environments(&self) -> Vec<Environment> {
        [&self.environments(), self.project_environments()].concat()
    }

    /// The project's environments that are not among [`environments`](Machine::environments).
    pub(crate) fn project_environments(&self) -> &[Environment] {
        self.project_environments.get_or_init(|| {
            let mut found = self.environments_in(self.project_dirs());
            if let Some((tool, project)) = self.managed_project() {
                for environment in self.environments_of(tool, &project.dir) {
                    if found.iter().all(|other| other.prefix != environment.prefix) {
                        found.insert(0, environment);
                    }
                }
            }
            let known = self.environments();
            found
                .retain(|environment| known.iter().all(|known| known.prefix != environment.prefix));
            found
        })
    }

    /// The environments that `tool` keeps for the project in `dir`.
    pub(crate) fn environments_of(&self, tool: &Tool, dir: &Path) -> Vec<Environment> {
        let mut all = self.environments_in(&[dir.to_owned()]);
        let kind = if tool == PIXI {
            EnvironmentKind::Pixi
        } else {
            EnvironmentKind::DotVenv
        };
        all.retain(|environment| environment.kind == kind);
        if tool == UV && self.uv_environment(dir) != dir.join(DOT_VENV) {
            let prefix = self.uv_environment(dir);
            let moved = Environment {
                kind: EnvironmentKind::MovedByUv,
                prefix,
            };
            return Vec::from_iter(moved.prefix.is_dir().then_some(moved));
        }
        if all.is_empty() && tool == POETRY {
            all.extend(self.ask_poetry(dir));
        }
        all
    }

    /// Where uv installs for the project in `dir`.
    pub(crate) fn uv_environment(&self, dir: &Path) -> PathBuf {
        match self.env.get(UV_ENVIRONMENT) {
            Some(folder) => dir.join(folder),
            None => dir.join(DOT_VENV),
        }
    }

    /// The environments that lie in these folders. Of pixi's, the default one comes first.
    pub(crate) fn environments_in(&self, dirs: &[PathBuf]) -> Vec<Environment> {
        let mut environments = Vec::new();
        for dir in dirs {
            for (kind, pattern) in [
                (EnvironmentKind::DotVenv, DOT_VENV),
                (EnvironmentKind::Venv, "venv"),
                (EnvironmentKind::Pixi, ".pixi/envs/default"),
                (EnvironmentKind::Pixi, ".pixi/envs/*"),
            ] {
                for prefix in self.disk.glob(dir, pattern) {
                    if self.disk.trusts(dir, &prefix) {
                        push_new(&mut environments, Environment { kind, prefix });
                    }
                }
            }
        }
        environments
    }

    /// Poetry keeps its environments in a cache, under names that only it can work out.
    fn ask_poetry(&self, dir: &Path) -> Option<Environment> {
        let mut command = self.env.command(self.env.which("poetry")?.as_os_str());
        command.args(["env", "info", "--path"]).current_dir(dir);
        // Poetry is slow to start.
        let answer = process::ask(&mut command, 2 * self.settings.tool_timeout);
        let output = answer
            .map_err(|why| self.note(format!("poetry {why}")))
            .ok()?;
        let prefix = PathBuf::from(output.stdout.trim());
        if !prefix.is_absolute() {
            return None;
        }
        Some(Environment {
            kind: EnvironmentKind::Poetry,
            prefix,
        })
    }
}
