//! The places that only a running program has. The current folder is never one of them.

use std::path::{Path, PathBuf};

use super::disk::{self, Disk, parent, site_packages};
use super::env::{Env, folders};
use super::{images, trust};
use crate::formats;
use crate::spec::{file_name, push_new};

/// What the process that is searching knows of itself.
#[derive(Clone, Default)]
pub(crate) struct Running {
    /// The libraries that it has loaded.
    pub(crate) loaded: Vec<PathBuf>,
    /// Its program, with links resolved.
    pub(crate) program: Option<PathBuf>,
    /// The program or the cdylib that asks.
    pub(crate) module: Option<PathBuf>,
    /// The name that it was started by, which for a Python is a link in its environment.
    pub(crate) started_as: Option<PathBuf>,
}

impl Running {
    pub(crate) fn this_process() -> Running {
        Running {
            loaded: images::loaded(),
            program: std::env::current_exe().ok(),
            module: images::this_module(),
            started_as: std::env::args_os().next().map(PathBuf::from),
        }
    }

    /// Where a bundle has its libraries: in the folder of the cdylib that asks, in the program's, and
    /// in the folders that their run paths name from there.
    pub(crate) fn shipped_dirs(&self) -> Vec<PathBuf> {
        let mut dirs = Vec::new();
        for file in self.module.iter().chain(&self.program) {
            push_new(&mut dirs, parent(file).to_owned());
            let Ok(binary) = formats::native(file) else {
                continue;
            };
            for entry in &binary.run_path {
                let relative = entry
                    .strip_prefix("$ORIGIN/")
                    .or(entry.strip_prefix("@loader_path/"));
                if let Some(dir) =
                    relative.and_then(|relative| disk::real(&parent(file).join(relative)).ok())
                {
                    push_new(&mut dirs, dir);
                }
            }
        }
        dirs
    }

    /// The `site-packages` folders and the environment of the Python that runs in the process.
    pub(crate) fn python_places(&self, disk: &Disk, env: &Env) -> Vec<PathBuf> {
        let mut places = Vec::new();
        if self.program.is_some() && self.has_python() {
            for module in &self.loaded {
                if let Some(site) = site_packages(module) {
                    push_new(&mut places, site.to_owned());
                }
            }
            places.extend(self.python_prefix(disk, env));
        }
        places
    }

    /// Whether the process is a Python, or embeds one, as uWSGI and some editors do.
    fn has_python(&self) -> bool {
        let mut files = self.program.iter().chain(&self.loaded);
        files.any(|file| {
            // In a framework for macOS, both the program and the library are called `Python`.
            let name = file_name(file).to_lowercase();
            name.starts_with("python") || name.starts_with("libpython")
        })
    }

    /// The environment of a Python, for a module that is not among its packages.
    pub(crate) fn python_prefix(&self, disk: &Disk, env: &Env) -> Option<PathBuf> {
        // Whoever starts a program chooses that name.
        if trust::is_privileged() || !self.has_python() {
            return None;
        }
        let name = self.started_as.as_ref()?;
        let python = match name.parent() {
            Some(dir) if dir != Path::new("") => std::path::absolute(name).ok()?,
            _ => programs_on_path(env, name.to_str()?).into_iter().next()?,
        };
        let prefix = parent(parent(&python));
        let is_environment =
            disk.has_trusted(prefix, "pyvenv.cfg") || disk.has_trusted(prefix, "conda-meta");
        is_environment.then(|| prefix.to_owned())
    }
}

/// Each file on `PATH` that is called like the program `name`.
pub(crate) fn programs_on_path(env: &Env, name: &str) -> Vec<PathBuf> {
    let name = format!(
        "{}{}",
        name.trim_end_matches(".exe"),
        std::env::consts::EXE_SUFFIX
    );
    let paths = folders(env.peek("PATH"))
        .into_iter()
        .map(|dir| dir.join(&name));
    paths.filter(|path| path.is_file()).collect()
}
