//! The project around the build, and the Python and conda environments that count for it.

use std::path::{Path, PathBuf};

use super::{Machine, typed};
use crate::inspect::read_text;

/// A Python or conda environment.
pub(crate) struct Environment {
    pub(crate) kind: EnvironmentKind,
    /// How it was found, for people.
    pub(crate) label: &'static str,
    pub(crate) prefix: PathBuf,
}

/// Which packages an environment takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EnvironmentKind {
    /// Wheels.
    Python,
    /// conda's packages, and wheels too.
    Conda,
}

impl Machine {
    /// The folder of the package that is being built, or the one that the caller has named.
    pub(crate) fn package_dir(&self) -> Option<PathBuf> {
        self.given_project
            .clone()
            .or_else(|| self.env.peek("CARGO_MANIFEST_DIR").map(PathBuf::from))
    }

    /// The active environments, then the `.venv` of the package and that of its workspace.
    pub(crate) fn environments(&self) -> Vec<Environment> {
        let mut environments = Vec::new();
        for (label, kind) in [
            ("VIRTUAL_ENV", EnvironmentKind::Python),
            ("CONDA_PREFIX", EnvironmentKind::Conda),
        ] {
            if let Some(prefix) = self
                .env
                .get(label)
                .and_then(|value| typed::one(&value, &self.env))
            {
                environments.push(Environment {
                    kind,
                    label,
                    prefix: prefix.path,
                });
            }
        }
        let Some(package) = self.package_dir() else {
            return environments;
        };
        let workspace = workspace(&package).filter(|workspace| *workspace != package);
        for folder in [package.as_path()].into_iter().chain(workspace) {
            let prefix = folder.join(".venv");
            if prefix.is_dir() {
                environments.push(Environment {
                    kind: EnvironmentKind::Python,
                    label: ".venv",
                    prefix,
                });
            }
        }
        environments
    }
}

/// The nearest folder whose manifest has a `[workspace]` table, as Cargo finds it.
fn workspace(package: &Path) -> Option<&Path> {
    let opens_table = |line: &str| {
        let name = line.trim_start().strip_prefix('[').map(str::trim_start);
        name.and_then(|name| name.strip_prefix("workspace"))
            .is_some_and(|rest| rest.starts_with([']', '.', ' ']))
    };
    let is_root = |folder: &&Path| {
        read_text(&folder.join("Cargo.toml")).is_some_and(|text| text.lines().any(opens_table))
    };
    package.ancestors().find(is_root)
}
