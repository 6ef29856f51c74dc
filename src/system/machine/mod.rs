//! The machine that builds or runs the program: its variables, files, tools and driver, and as much
//! of the target's file system as can be seen from here. Each fact is found when first asked for.

#[cfg(feature = "link")]
pub(crate) mod c_compiler;

mod driver;
pub(crate) mod environments;
mod exports;
pub(crate) mod file;
pub(crate) mod location;
mod locks;
pub(crate) mod packages;
mod path_search;
pub(crate) mod pins;
pub(crate) mod platform;
pub(crate) mod process;
mod projects;
mod python;
pub(crate) mod settings;
pub(crate) mod symbols;
mod sysroot;

use std::cell::RefCell;
use std::path::PathBuf;
use std::process::Command;

use once_cell::unsync::OnceCell;

use super::disk::Disk;
use super::env::Env;
use super::loader_rules::{Conventions, Loader, loader_of};
use super::trust::Trust;
use crate::formats::FileError;
use crate::spec::{Cache, Error, Target, push_new};
#[cfg(feature = "link")]
pub(crate) use c_compiler::*;
pub(crate) use environments::*;
pub(crate) use file::*;
pub(crate) use location::*;
pub(crate) use packages::*;
pub(crate) use pins::*;
pub(crate) use platform::*;
pub(crate) use settings::*;
pub(crate) use symbols::*;

/// One look at one machine, for one target.
pub(crate) struct Machine {
    pub(crate) env: Env,
    pub(crate) settings: Settings,
    pub(crate) target: Target,
    pub(crate) loader: &'static dyn Loader,
    /// Whether this machine's libraries are the target's.
    pub(crate) is_native: bool,
    /// The folder that the caller has named as the project.
    given_project: Option<PathBuf>,
    pub(crate) disk: Disk,
    files: Cache<Result<File, FileError>>,
    symbols: symbols::SymbolCache,
    system: sysroot::SystemDirs,
    compiler: OnceCell<Compiler>,
    python_packages: OnceCell<Vec<PathBuf>>,
    extension_packages: OnceCell<Vec<PathBuf>>,
    projects: projects::Projects,
    locks: OnceCell<Result<locks::Locks, Error>>,
    project_environments: OnceCell<Vec<environments::Environment>>,
    pinning_project: OnceCell<Option<pins::PinningProject>>,
    /// What went wrong with a tool or a variable, for the message if nothing is found.
    notes: RefCell<Vec<String>>,
}

/// What the target's C compiler says of itself. Empty if there is none.
#[derive(Default)]
pub(crate) struct Compiler {
    /// The program's name, if it ran.
    pub(crate) name: Option<String>,
    /// What it calls itself, such as `gcc 12.2.0`.
    pub(crate) banner: String,
    pub(crate) sysroot: Option<PathBuf>,
    pub(crate) lib_dirs: Vec<PathBuf>,
    pub(crate) include_dirs: Vec<PathBuf>,
}

impl Machine {
    pub(crate) fn new(
        env: Env,
        settings: Settings,
        target: Target,
        given_project: Option<PathBuf>,
    ) -> Self {
        let cargos = env.peek("CARGO_MANIFEST_DIR").map(PathBuf::from);
        let mut package_files = Vec::from_iter(cargos.as_ref().map(|dir| dir.join("Cargo.toml")));
        package_files.extend(given_project.clone().or(cargos));
        Machine {
            env,
            settings,
            is_native: target.is_native(),
            loader: loader_of(&target),
            target,
            given_project,
            disk: Disk::new(Trust { package_files }),
            files: Cache::default(),
            symbols: Default::default(),
            system: Default::default(),
            compiler: OnceCell::new(),
            python_packages: OnceCell::new(),
            extension_packages: OnceCell::new(),
            projects: projects::Projects::default(),
            locks: OnceCell::new(),
            pinning_project: OnceCell::new(),
            project_environments: OnceCell::new(),
            notes: RefCell::default(),
        }
    }

    pub(crate) fn conventions(&self) -> &'static Conventions {
        self.loader.conventions()
    }

    /// The target's C compiler. Without the feature `link` there is none to ask.
    pub(crate) fn compiler(&self) -> &Compiler {
        self.compiler.get_or_init(|| {
            #[cfg(feature = "link")]
            match c_compiler::describe(self) {
                Ok(compiler) => return compiler,
                Err(why) => self.note(format!("the C compiler {why}")),
            }
            Compiler::default()
        })
    }

    /// Runs the tool called `name`, and notes why if it gives no answer.
    pub(crate) fn ask(&self, name: &str, command: &mut Command) -> Option<process::Output> {
        process::ask(command, self.settings.tool_timeout)
            .map_err(|why| self.note(format!("{name} {why}")))
            .ok()
    }

    /// Keeps a remark for the message, in case nothing fits.
    pub(crate) fn note(&self, text: String) {
        push_new(&mut self.notes.borrow_mut(), text);
    }

    pub(crate) fn notes(&self) -> Vec<String> {
        let mut notes = self.notes.borrow().clone();
        notes.extend(self.disk.passed_over().iter().map(ToString::to_string));
        notes
    }
}
