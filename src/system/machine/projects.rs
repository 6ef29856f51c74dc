//! Which project a build or a program belongs to. A manifest that mlfind comes upon in a parent
//! folder counts only if it is [trusted](super::trust).

use std::path::{Path, PathBuf};
use std::rc::Rc;

use once_cell::unsync::OnceCell;

use super::Machine;
use crate::formats::project::cargo::{self, CargoManifest};
use crate::formats::project::{PythonProject, Tool, UV};
use crate::spec::{Cache, add_new};
use crate::system::disk;

/// The manifests that have been read, by their folders.
#[derive(Default)]
pub(super) struct Projects {
    dirs: OnceCell<Vec<PathBuf>>,
    cargo: Cache<Rc<CargoManifest>>,
    python: Cache<Rc<PythonProject>>,
}

impl Machine {
    /// The folder of the package that is being built, or the one that the caller has named.
    pub(crate) fn package_dir(&self) -> Option<PathBuf> {
        let cargos = || self.env.peek("CARGO_MANIFEST_DIR").map(PathBuf::from);
        self.given_project.clone().or_else(cargos)
    }

    /// The folders of the user's project, the innermost first. In a dependency's build script, they
    /// are those of whoever depends on it.
    pub(crate) fn project_dirs(&self) -> &[PathBuf] {
        self.projects.dirs.get_or_init(|| {
            let mut starts = Vec::from_iter(self.package_dir());
            if self.given_project.is_none() && self.env.in_build_script() {
                starts.retain(|package| !self.is_downloaded(package));
                starts.extend(self.package_being_built());
            }
            let mut dirs = Vec::new();
            for start in &starts {
                add_new(&mut dirs, self.dirs_around(start));
            }
            dirs
        })
    }

    /// `start`, its package, that package's workspace, and the managed project around them.
    pub(crate) fn dirs_around(&self, start: &Path) -> Vec<PathBuf> {
        let package = self.package_around(start).map(Path::to_owned);
        let managed = start
            .ancestors()
            .find(|dir| self.python_project(dir).tool.is_some());
        let mut dirs = vec![start.to_owned()];
        for dir in [
            package,
            self.workspace_of(start),
            managed.map(Path::to_owned),
        ] {
            add_new(&mut dirs, Vec::from_iter(dir));
        }
        dirs
    }

    /// The project that uv, pixi or Poetry manages, with that tool.
    pub(crate) fn managed_project(&self) -> Option<(&'static Tool, Rc<PythonProject>)> {
        let dirs = self.project_dirs();
        let projects = || dirs.iter().map(|dir| self.python_project(dir));
        if let Some(managed) = projects().find_map(|project| Some((project.tool?, project))) {
            return Some(managed);
        }
        // Until its first sync, a project of uv's has only a manifest that any tool could have
        // written.
        let project = projects().find(|project| project.has_metadata)?;
        let has_environment =
            !self.environments().is_empty() || !self.environments_in(dirs).is_empty();
        if has_environment || self.env.which(UV.program).is_none() {
            return None;
        }
        Some((UV, project))
    }

    /// Where a new `.venv` serves the whole project: the root of its workspace.
    pub(crate) fn project_root(&self) -> Option<&Path> {
        let dirs = self.project_dirs();
        let outermost = dirs
            .iter()
            .rfind(|dir| self.disk.has_trusted(dir, "Cargo.toml"));
        outermost.or(dirs.first()).map(PathBuf::as_path)
    }

    pub(crate) fn python_project(&self, dir: &Path) -> Rc<PythonProject> {
        let has = |name: &str| self.disk.has_trusted(dir, name);
        let read = || Rc::new(PythonProject::read(dir, &has));
        self.projects.python.get(dir, &read)
    }

    pub(crate) fn cargo_manifest(&self, dir: &Path) -> Rc<CargoManifest> {
        let read = || Rc::new(CargoManifest::read(dir));
        self.projects.cargo.get(dir, &read)
    }

    pub(crate) fn package_around<'a>(&self, start: &'a Path) -> Option<&'a Path> {
        start
            .ancestors()
            .find(|dir| self.disk.has_trusted(dir, "Cargo.toml"))
    }

    /// The root of the workspace around `start`, found as Cargo finds it.
    pub(super) fn workspace_of(&self, start: &Path) -> Option<PathBuf> {
        let package = self.package_around(start)?;
        for dir in package
            .ancestors()
            .filter(|dir| self.disk.has_trusted(dir, "Cargo.toml"))
        {
            let manifest = self.cargo_manifest(dir);
            if let Some(root) = &manifest.named_workspace {
                return disk::real(root).ok();
            }
            if manifest.is_workspace_of(package) {
                return Some(dir.to_owned());
            }
        }
        None
    }

    /// The folder of the package that Cargo was told to build; it tells a build script only of the
    /// script's own. Each clue may mislead, so a clue counts only if the lock file there lists the
    /// script's package.
    pub(super) fn package_being_built(&self) -> Option<PathBuf> {
        if self.given_project.is_some() || !self.env.in_build_script() {
            return None;
        }
        let own_name = self.env.peek("CARGO_PKG_NAME")?;
        let mut clues = Vec::new();
        if self.env.supplied.is_none() {
            clues.extend(from_cargos_process());
        }
        // Only the shell sets `PWD`. The target folder is usually in the project.
        for name in ["PWD", "OUT_DIR"] {
            clues.extend(self.env.peek(name).map(PathBuf::from));
        }
        clues
            .iter()
            .filter(|clue| clue.is_absolute())
            .find_map(|clue| {
                let package = self
                    .package_around(clue)
                    .filter(|dir| !self.is_downloaded(dir))?;
                let root = self.workspace_of(package).unwrap_or(package.to_owned());
                self.cargo_lock_lists(&root, own_name.to_str()?)
                    .then(|| package.to_owned())
            })
    }

    /// Whether the `Cargo.lock` in `root` has a package of this name.
    pub(crate) fn cargo_lock_lists(&self, root: &Path, package: &str) -> bool {
        self.disk.has_trusted(root, "Cargo.lock")
            && !cargo::locked_releases(&root.join("Cargo.lock"), package).is_empty()
    }

    /// Whether Cargo has unpacked this package from a registry or a git repository.
    pub(super) fn is_downloaded(&self, package: &Path) -> bool {
        package
            .ancestors()
            .any(|dir| self.disk.has_trusted(dir, ".cargo-ok"))
    }
}

/// Cargo's current folder, or the one that its command line names.
#[cfg(target_os = "linux")]
fn from_cargos_process() -> Option<PathBuf> {
    let process = PathBuf::from(format!("/proc/{}", std::os::unix::process::parent_id()));
    let current = std::fs::read_link(process.join("cwd")).ok()?;
    let line = crate::formats::read_text(&process.join("cmdline"))?;
    match cargo::named_in_command(&line.split('\0').collect::<Vec<_>>()) {
        Some(path) => disk::real(&current.join(path)).ok(),
        None => Some(current),
    }
}

#[cfg(not(target_os = "linux"))]
fn from_cargos_process() -> Option<PathBuf> {
    None
}
