//! What a project's manifests and lock files say: Cargo's, and those of the tools that manage
//! Python and conda environments. Each tool has a file.

pub(crate) mod cargo;
pub(crate) mod lock;
mod pixi;
mod poetry;
mod pyproject;
mod toml_file;
mod uv;

use std::path::{Path, PathBuf};

use super::read_text;
use crate::spec::{Manager, Version, VersionReq};
pub(crate) use toml_file::Toml;
pub(crate) use uv::has_made as is_made_by_uv;

pub(crate) static UV: &Tool = &uv::TOOL;
pub(crate) static PIXI: &Tool = &pixi::TOOL;
pub(crate) static POETRY: &Tool = &poetry::TOOL;

/// The folder in which uv, and most people, keep a project's environment.
pub(crate) const DOT_VENV: &str = ".venv";

/// Gives the wanted packages in the text of a lock file.
type ReadLock = fn(&str, &dyn Fn(&str) -> bool) -> Vec<Locked>;

/// A tool that keeps a project's environment in step with a manifest, and removes what the manifest
/// doesn't list.
pub(crate) struct Tool {
    pub(crate) program: &'static str,
    /// The files that only its projects have, such as `uv.lock`.
    markers: &'static [&'static str],
    /// Whether a `pyproject.toml` has its settings.
    is_configured: fn(Toml) -> bool,
    /// Its table in `pyproject.toml`.
    table: &'static str,
    /// A file of its own that may hold the same table.
    pub(crate) manifest: Option<&'static str>,
    /// Reads the dependencies in that table.
    dependencies: fn(Toml) -> Vec<Dependency>,
    lock_file: &'static str,
    locked: ReadLock,
    /// The kinds of package that it installs, the preferred first, each with the option that says
    /// so to `add` and `remove`.
    pub(crate) managers: &'static [(Manager, &'static str)],
    /// The option that names the project's folder.
    pub(crate) project_option: &'static str,
    /// The subcommand that installs what the project has already.
    pub(crate) sync: &'static str,
    /// The option with which a subcommand reaches a group, if it needs one. `{}` is the group's
    /// name.
    pub(crate) group_option: fn(&Group, Subcommand) -> Option<&'static str>,
    /// The option of `add` and `sync` that installs a package again.
    pub(crate) reinstall_option: Option<&'static str>,
}

/// What a fix has a tool do.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subcommand {
    Add,
    Remove,
    Sync,
}

/// A folder with a `pyproject.toml`, a `pixi.toml` or a lock file.
pub(crate) struct PythonProject {
    pub(crate) dir: PathBuf,
    /// `None` if nothing shows which tool manages it.
    pub(crate) tool: Option<&'static Tool>,
    /// Whether its `pyproject.toml` has a `[project]` table.
    pub(crate) has_metadata: bool,
    pub(crate) dependencies: Vec<Dependency>,
    pub(crate) lock_file: Option<PathBuf>,
    /// `None` unless maturin builds it.
    pub(crate) maturin: Option<Maturin>,
}

/// The settings under `[tool.maturin]`.
#[derive(Clone)]
pub(crate) struct Maturin {
    /// Empty if it is the crate's name.
    pub(crate) module_name: String,
    /// What becomes of the libraries that the module needs: `repair`, `check` or `skip`.
    pub(crate) auditwheel: Option<String>,
}

/// A package that a manifest lists.
pub(crate) struct Dependency {
    /// As [`normalized`] gives it.
    pub(crate) name: String,
    pub(crate) manager: Manager,
    /// The extras of a wheel, as in `onnxruntime-gpu[cuda]`.
    pub(crate) extras: Vec<String>,
    /// `None` for a URL or a path, and for bounds that mlfind can't read.
    pub(crate) bounds: Option<VersionReq>,
    pub(crate) group: Group,
    /// Whether it is only for some platforms or Pythons.
    pub(crate) is_conditional: bool,
}

/// Where in a manifest a dependency is listed.
#[derive(Clone, PartialEq)]
pub(crate) enum Group {
    Main,
    /// In `[project.optional-dependencies]`.
    Extra(String),
    /// In a dependency group, or a feature of pixi.
    Named(String),
}

/// A package in a lock file.
pub(crate) struct Locked {
    pub(crate) name: String,
    pub(crate) version: Option<Version>,
}

impl PartialEq for Tool {
    fn eq(&self, other: &Tool) -> bool {
        self.program == other.program
    }
}

impl PythonProject {
    /// Reads the project in `dir`. `has` tells whether a file of some name is there, and counts.
    pub(crate) fn read(dir: &Path, has: &dyn Fn(&str) -> bool) -> PythonProject {
        let read = |pyproject: Toml| {
            let has_metadata = pyproject.get("project").exists();
            let is_marked = |tool: &&Tool| tool.markers.iter().any(|marker| has(marker));
            let mut tool = [UV, PIXI, POETRY].into_iter().find(is_marked);
            tool = tool.or([PIXI, POETRY, UV]
                .into_iter()
                .find(|tool| (tool.is_configured)(pyproject)));
            if tool.is_none() && has_metadata && has(DOT_VENV) && is_made_by_uv(&dir.join(DOT_VENV))
            {
                tool = Some(UV);
            }
            let mut dependencies = pyproject::dependencies(pyproject);
            if let Some(tool) = tool {
                dependencies.extend((tool.dependencies)(pyproject.get(tool.table)));
                if let Some(manifest) = tool.manifest.filter(|name| has(name)) {
                    dependencies.extend(Toml::read(&dir.join(manifest), tool.dependencies));
                }
            }
            let lock_file = tool.map(|tool| tool.lock_file).filter(|name| has(name));
            let settings = pyproject.get("tool.maturin");
            let is_maturins = settings.exists()
                || pyproject.get("build-system.build-backend").text() == Some("maturin");
            let skips = settings.get("skip-auditwheel").boolean() == Some(true);
            PythonProject {
                maturin: is_maturins.then(|| Maturin {
                    module_name: settings
                        .get("module-name")
                        .text()
                        .unwrap_or_default()
                        .to_owned(),
                    auditwheel: settings
                        .get("auditwheel")
                        .text()
                        .or(skips.then_some("skip"))
                        .map(str::to_owned),
                }),
                dir: dir.to_owned(),
                tool,
                has_metadata,
                dependencies,
                lock_file: lock_file.map(|name| dir.join(name)),
            }
        };
        if has("pyproject.toml") {
            Toml::read(&dir.join("pyproject.toml"), read)
        } else {
            read(Toml::MISSING)
        }
    }

    /// The packages of its lock file whose names are `wanted`.
    pub(crate) fn locked(&self, wanted: &dyn Fn(&str) -> bool) -> Vec<Locked> {
        match (self.tool, self.lock_file.as_deref().and_then(read_text)) {
            (Some(tool), Some(text)) => (tool.locked)(&text, wanted),
            _ => Vec::new(),
        }
    }
}

/// The `[[package]]` tables of a lock file.
fn locked_packages(text: &str, wanted: &dyn Fn(&str) -> bool) -> Vec<Locked> {
    let read = |table| locked_package(table).filter(|locked| wanted(&locked.name));
    text.split("[[package]]").skip(1).filter_map(read).collect()
}

/// Cargo, uv and Poetry all start such a table with its name and its version. The file may run to
/// megabytes, so only those two lines are parsed.
fn locked_package(table: &str) -> Option<Locked> {
    let start: String = table.split_inclusive('\n').take(3).collect();
    Toml::parse(&start, |package| {
        let version = package.get("version").text();
        Some(Locked {
            name: normalized(package.get("name").text()?),
            version: version.and_then(|text| text.parse().ok()),
        })
    })
}

/// A package's name without its extras, in lower case, and with `-` for `_` and `.`.
pub(crate) fn normalized(name: &str) -> String {
    let bare = name.split('[').next().unwrap_or(name);
    bare.trim().to_ascii_lowercase().replace(['_', '.'], "-")
}
