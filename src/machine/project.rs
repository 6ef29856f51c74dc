//! The project around the build, and the Python and conda environments that count for it.

use std::path::{Path, PathBuf};

use super::{Machine, cargo_project, typed};
use crate::inspect::read_text;
use crate::text::push_new;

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

/// A tool that keeps a project's environment in step with a manifest, and removes what that doesn't
/// list.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ProjectTool {
    Uv,
    Pixi,
    Poetry,
}

/// The folder in which uv, and most people, keep a project's environment.
pub(crate) const DOT_VENV: &str = ".venv";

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

/// Whether uv has made the virtual environment at `prefix`.
pub(crate) fn is_made_by_uv(prefix: &Path) -> bool {
    let settings = read_text(&prefix.join("pyvenv.cfg")).unwrap_or_default();
    settings.lines().any(|line| line.starts_with("uv "))
}

impl ProjectTool {
    /// The one that manages the project in `dir`.
    fn of(dir: &Path) -> Option<ProjectTool> {
        let has = |name: &str| dir.join(name).exists();
        let manifest = read_text(&dir.join("pyproject.toml")).unwrap_or_default();

        if has("uv.lock") {
            Some(ProjectTool::Uv)
        } else if has("pixi.toml") || manifest.contains("[tool.pixi") {
            Some(ProjectTool::Pixi)
        } else if has("poetry.lock")
            || manifest.contains("[tool.poetry")
            || manifest.contains("poetry-core")
        {
            Some(ProjectTool::Poetry)
        } else if manifest.contains("[tool.uv")
            || manifest.contains("[project]") && is_made_by_uv(&dir.join(DOT_VENV))
        {
            Some(ProjectTool::Uv)
        } else {
            None
        }
    }
}

impl Machine {
    /// The folder of the package that is being built, or the one that the caller has named.
    pub(crate) fn package_dir(&self) -> Option<PathBuf> {
        self.given_project
            .clone()
            .or_else(|| self.env.peek("CARGO_MANIFEST_DIR").map(PathBuf::from))
    }

    /// The folders of the user's project, the innermost first. In a dependency's build script, they
    /// are those of whoever depends on it.
    pub(crate) fn project_dirs(&self) -> &[PathBuf] {
        self.project_dirs.get_or_init(|| {
            let mut starts = Vec::from_iter(self.package_dir());
            if self.given_project.is_none() && self.env.in_build_script() {
                starts.retain(|package| !cargo_project::is_downloaded(package));
                starts.extend(cargo_project::being_built(&self.env));
            }
            let mut dirs = Vec::new();
            for dir in starts.iter().flat_map(|start| dirs_around(start)) {
                push_new(&mut dirs, dir);
            }
            dirs
        })
    }

    /// The tool that manages the project, and the folder of its manifest.
    pub(crate) fn project_tool(&self) -> Option<(ProjectTool, &Path)> {
        let dirs = self.project_dirs();
        if let Some(managed) = dirs
            .iter()
            .find_map(|dir| Some((ProjectTool::of(dir)?, dir.as_path())))
        {
            return Some(managed);
        }
        // Until its first sync, a project of uv's has only a manifest that any tool could have
        // written.
        let is_python = |dir: &&PathBuf| {
            read_text(&dir.join("pyproject.toml")).is_some_and(|text| text.contains("[project]"))
        };
        let dir = dirs.iter().find(is_python)?;
        let has_environment =
            !self.environments().is_empty() || !self.environments_in(dirs).is_empty();
        if has_environment || self.env.which("uv").is_none() {
            return None;
        }
        Some((ProjectTool::Uv, dir))
    }

    /// Where a new `.venv` serves the whole project: the root of its workspace.
    pub(crate) fn project_root(&self) -> Option<&Path> {
        let dirs = self.project_dirs();
        let outermost = dirs.iter().rfind(|dir| dir.join("Cargo.toml").is_file());
        outermost.or(dirs.first()).map(PathBuf::as_path)
    }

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
        let workspace =
            cargo_project::workspace(&package).filter(|workspace| *workspace != package);
        for folder in [package.as_path()].into_iter().chain(workspace) {
            let prefix = folder.join(DOT_VENV);
            if prefix.is_dir() {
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
        let mut dirs = self.glob(prefix, "lib/python*/site-packages");
        dirs.extend(self.glob(prefix, "Lib/site-packages"));
        dirs
    }

    /// Every environment that is searched, in that order.
    pub(crate) fn all_environments(&self) -> Vec<Environment> {
        [&self.environments(), self.project_environments()].concat()
    }

    /// The project's environments that are not among [`environments`](Machine::environments).
    pub(crate) fn project_environments(&self) -> &[Environment] {
        self.project_environments.get_or_init(|| {
            let mut found = self.environments_in(self.project_dirs());
            match self.project_tool() {
                Some((ProjectTool::Poetry, dir)) if !dir.join(DOT_VENV).is_dir() => {
                    found.extend(self.ask_poetry(dir));
                }
                Some((ProjectTool::Uv, dir)) => {
                    let prefix = self.uv_environment(dir);
                    if prefix.is_dir() && found.iter().all(|other| other.prefix != prefix) {
                        let kind = EnvironmentKind::MovedByUv;
                        found.insert(0, Environment { kind, prefix });
                    }
                }
                _ => {}
            }
            let known = self.environments();
            found
                .retain(|environment| known.iter().all(|known| known.prefix != environment.prefix));
            found
        })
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
                for prefix in self.glob(dir, pattern) {
                    push_new(&mut environments, Environment { kind, prefix });
                }
            }
        }
        environments
    }

    /// Poetry keeps its environments in a cache, under names that only it can work out.
    fn ask_poetry(&self, dir: &Path) -> Option<Environment> {
        let mut command = self.env.command(self.env.which("poetry")?.as_os_str());
        command.args(["env", "info", "--path"]).current_dir(dir);
        let prefix = PathBuf::from(self.ask("poetry", &mut command)?.stdout.trim());
        if !prefix.is_absolute() {
            return None;
        }
        Some(Environment {
            kind: EnvironmentKind::Poetry,
            prefix,
        })
    }
}

/// `start`, its package, that package's workspace, and the managed project around them.
pub(crate) fn dirs_around(start: &Path) -> Vec<PathBuf> {
    let package = start
        .ancestors()
        .find(|dir| dir.join("Cargo.toml").is_file());
    let managed = start.ancestors().find(|dir| ProjectTool::of(dir).is_some());
    let mut dirs = vec![start.to_owned()];
    for dir in [package, cargo_project::workspace(start), managed]
        .into_iter()
        .flatten()
    {
        push_new(&mut dirs, dir.to_owned());
    }
    dirs
}
