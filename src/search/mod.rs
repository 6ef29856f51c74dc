//! Where to look. Each source yields batches of places, and only when it is reached.

mod active;
pub(crate) mod compiler;
pub(crate) mod disk;
pub(crate) mod driver;
pub(crate) mod env;
pub(crate) mod layout;
pub(crate) mod names;
mod pkg_config;
pub(crate) mod process;
mod system;
mod tools;
pub(crate) mod typed;
mod usual;
pub(crate) mod variables;

use std::cell::RefCell;
use std::path::PathBuf;

use once_cell::unsync::OnceCell;

use crate::sdk::Sdk;
use crate::target::Target;
use crate::text::push_new;
use env::Env;

/// One look at one machine, for one target.
pub(crate) struct Search {
    pub(crate) env: Env,
    pub(crate) target: Target,
    pub(crate) is_native: bool,
    roots: Vec<PathBuf>,
    disk: disk::Disk,
    compiler: OnceCell<compiler::Compiler>,
    python_paths: OnceCell<Vec<PathBuf>>,
    named_sysroot: OnceCell<Option<PathBuf>>,
    sysroot: OnceCell<Option<PathBuf>>,
    default_dirs: OnceCell<Vec<PathBuf>>,
    configured_dirs: OnceCell<Vec<PathBuf>>,
    /// What went wrong with a tool or a variable, for the message if nothing is found.
    pub(crate) notes: RefCell<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    Variable,
    Root,
    Environment,
    /// Beside a library that was chosen for another SDK.
    Beside,
    Path,
    PkgConfig,
    Compiler,
    System,
}

pub(crate) const SOURCES: [Source; 8] = [
    Source::Variable,
    Source::Root,
    Source::Environment,
    Source::Beside,
    Source::Path,
    Source::PkgConfig,
    Source::Compiler,
    Source::System,
];

/// Places among which the newest fitting install wins.
pub(crate) struct Batch {
    pub(crate) source: Source,
    pub(crate) label: String,
    /// Prefixes, library folders or files.
    pub(crate) places: Vec<PathBuf>,
    /// Where headers may be if none are beside the library.
    pub(crate) includes: Vec<PathBuf>,
}

impl Batch {
    pub(crate) fn new(source: Source, label: &str, places: Vec<PathBuf>) -> Self {
        Batch {
            source,
            label: label.to_owned(),
            places,
            includes: Vec::new(),
        }
    }
}

impl Source {
    /// As the probe's JSON has it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Source::Variable => "variable",
            Source::Root => "root",
            Source::Environment => "environment",
            Source::Beside => "beside",
            Source::Path => "path",
            Source::PkgConfig => "pkg-config",
            Source::Compiler => "compiler",
            Source::System => "system",
        }
    }

    pub(crate) fn starts_processes(self) -> bool {
        matches!(self, Source::Path | Source::PkgConfig | Source::Compiler)
    }

    /// Whether someone pointed at its places, so that one with no library deserves a word.
    pub(crate) fn is_explicit(self) -> bool {
        matches!(self, Source::Variable | Source::Root)
    }
}

impl Search {
    pub(crate) fn new(env: Env, target: Target, roots: Vec<PathBuf>) -> Self {
        Search {
            env,
            is_native: target.is_native(),
            target,
            roots,
            disk: disk::Disk::default(),
            compiler: OnceCell::new(),
            python_paths: OnceCell::new(),
            named_sysroot: OnceCell::new(),
            sysroot: OnceCell::new(),
            default_dirs: OnceCell::new(),
            configured_dirs: OnceCell::new(),
            notes: RefCell::default(),
        }
    }

    pub(crate) fn batches(&self, source: Source, sdk: &'static Sdk) -> Vec<Batch> {
        match source {
            Source::Variable => variables::batches(self, sdk),
            Source::Root if self.roots.is_empty() => Vec::new(),
            Source::Root => {
                let roots = self
                    .roots
                    .iter()
                    .filter_map(|root| typed::one(root.as_os_str(), &self.env));
                vec![Batch::new(
                    source,
                    "the given roots",
                    roots.map(|root| root.path).collect(),
                )]
            }
            Source::Environment => active::batches(self),
            Source::Beside => variables::around(self, sdk),
            Source::Path => tools::batches(self, sdk),
            Source::PkgConfig => pkg_config::batches(self, sdk),
            Source::Compiler => compiler::batches(self),
            Source::System => usual::batches(self, sdk),
        }
    }

    /// The prefixes of the active environments, with their variables' names.
    pub(crate) fn environments(&self) -> Vec<Batch> {
        active::batches(self)
    }

    pub(crate) fn loader_path(&self) -> Vec<PathBuf> {
        usual::loader_path(self)
    }

    fn note(&self, text: String) {
        push_new(&mut self.notes.borrow_mut(), text);
    }
}
