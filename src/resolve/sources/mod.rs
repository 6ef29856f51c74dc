//! Where to look. Each source yields batches of places, and only when it is reached.

mod beside;
mod compiler;
mod environments;
mod lock;
mod pkg_config;
mod running;
mod tools;
mod usual;
pub(crate) mod variables;
pub(crate) mod view;

use std::path::{Path, PathBuf};

use crate::spec::{Requirement, Sdk};
use crate::system::{Machine, Reason, Running, trust, typed};
pub(crate) use lock::Fetch;
pub(crate) use running::Held;
pub(crate) use variables::*;

/// A kind of place to look in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// The SDK's own variables.
    Variable,
    /// The folders given to `Finder::root`, and the installs that dependencies have linked.
    Root,
    /// What a running program has loaded already.
    Process,
    /// The project's `mlfind.lock`.
    Lock,
    /// The environment of a project that pins an SDK's package.
    Pinned,
    /// The active Python and conda environments, and the package's `.venv`.
    Environment,
    /// Beside another SDK, or beside what a variable names.
    Beside,
    /// A running program's own folder.
    Program,
    /// The packages of the Python that a running program is or embeds, or that an extension is built for.
    Python,
    /// What the tools on `PATH` imply.
    Path,
    PkgConfig,
    /// The C compiler's search folders.
    Compiler,
    /// The loader's path, and where installers put things.
    System,
    /// The project's other environments, which nobody has activated.
    Project,
    /// The `mlfind.lock` that a dependency has come with.
    PackagedLock,
}

/// What a caller adds to the places that are always searched.
#[derive(Clone, Default)]
pub(crate) struct Sources {
    /// Prefixes, library folders or files, as they were typed.
    pub(crate) roots: Vec<PathBuf>,
    /// The main libraries that other crates of the same program have linked.
    pub(crate) linked_by_dependencies: Vec<(&'static Sdk, PathBuf)>,
    /// The main libraries that lie where a library of the user's own looks for them.
    pub(crate) beside_custom_library: Vec<(&'static Sdk, PathBuf)>,
    /// Empty, unless a program is searching for its own use.
    pub(crate) running: Running,
    /// What the call asks for, which decides among the sets of a lock.
    pub(crate) requirements: Vec<Requirement>,
    /// `None` where nothing may be downloaded.
    pub(crate) fetch: Option<Fetch>,
    /// The folder of a set that is being locked. Then no other place counts.
    pub(crate) trial: Option<PathBuf>,
}

/// Places among which the newest fitting install wins.
pub(crate) struct Batch {
    pub(crate) source: Source,
    /// What to call these places in a message.
    pub(crate) label: String,
    /// Prefixes, library folders or files.
    pub(crate) places: Vec<PathBuf>,
    /// Where headers may be if none are beside the library.
    pub(crate) includes: Vec<PathBuf>,
    /// Why its one place can't be searched.
    pub(crate) refusal: Option<Reason>,
}

impl Batch {
    pub(crate) fn new(source: Source, label: &str, places: Vec<PathBuf>) -> Self {
        Batch {
            source,
            label: label.to_owned(),
            places,
            includes: Vec::new(),
            refusal: None,
        }
    }
}

impl Source {
    /// As `Library::source` and the command's JSON have it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Source::Variable => "variable",
            Source::Root => "root",
            Source::Process => "process",
            Source::Pinned | Source::Environment | Source::Project => "environment",
            Source::Program | Source::Python => "program",
            Source::Lock | Source::PackagedLock => "lock",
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
        matches!(self, Source::Variable | Source::Root | Source::Process)
    }

    /// Whether what lies in `place`, one of its places, needs a [trusted](crate::system::trust)
    /// owner. A project's environments are checked as they are listed.
    pub(crate) fn is_guess(self, place: &Path) -> bool {
        self == Source::Program || self == Source::Beside && trust::is_public(place)
    }
}

impl Sources {
    /// The search order for `sdk`.
    ///
    /// What a program was shipped with, and the wheels of the Python that imported an extension, come
    /// before the variables of other tools, such as `CUDA_HOME`: a customer has set those for some
    /// other purpose. A build has no `Process` or `Program`.
    pub(crate) fn order(&self, machine: &Machine, sdk: &Sdk) -> Vec<Source> {
        use Source::*;
        if sdk.is_custom {
            return Vec::new();
        } else if self.trial.is_some() {
            return vec![Lock];
        }
        let first = if self.running.program.is_some() && !variables::has_own(machine, sdk) {
            [Process, Root, Program, Python, Variable]
        } else {
            [Process, Variable, Root, Program, Python]
        };
        let rest = [
            Lock,
            Pinned,
            Environment,
            Beside,
            Path,
            PkgConfig,
            Compiler,
            System,
            Project,
            PackagedLock,
        ];
        [&first[..], &rest].concat()
    }

    /// The caller's roots, and then the installs that its dependencies have chosen.
    fn given(&self, machine: &Machine, sdk: &'static Sdk) -> Vec<Batch> {
        let roots = self
            .roots
            .iter()
            .filter_map(|root| typed::one(root.as_os_str(), &machine.env));
        let named = |label, libraries: &[(&Sdk, PathBuf)]| {
            let linked = libraries.iter().filter(|(owner, _)| *owner == sdk);
            Batch::new(
                Source::Root,
                label,
                linked.map(|(_, path)| path.clone()).collect(),
            )
        };
        let mut batches = vec![
            Batch::new(
                Source::Root,
                "the given roots",
                roots.map(|root| root.path).collect(),
            ),
            named("a dependency's choice", &self.linked_by_dependencies),
            named("beside the library", &self.beside_custom_library),
        ];
        batches.retain(|batch| !batch.places.is_empty());
        batches
    }

    /// The places that one source offers for one SDK.
    pub(crate) fn batches(
        &self,
        machine: &Machine,
        source: Source,
        sdk: &'static Sdk,
    ) -> Vec<Batch> {
        match source {
            Source::Variable => variables::batches(machine, sdk),
            Source::Root => self.given(machine, sdk),
            Source::Lock | Source::PackagedLock => self.locked(machine, source, sdk),
            Source::Environment => environments::batches(source, machine.environments()),
            Source::Pinned => {
                let pinned = machine
                    .pinning_project()
                    .map(|pinning| pinning.environments.clone());
                environments::batches(source, pinned.unwrap_or_default())
            }
            Source::Beside => beside::batches(machine, sdk),
            Source::Path => tools::batches(machine, sdk),
            Source::PkgConfig => pkg_config::batches(machine, sdk),
            Source::Compiler => compiler::batches(machine),
            Source::System => usual::batches(machine, sdk),
            Source::Process => self.running.in_process(machine, sdk),
            Source::Program => self.running.beside_program(),
            Source::Python => self.running.python_packages(machine),
            Source::Project => {
                let all = [
                    machine.project_environments().to_vec(),
                    self.running.environments(machine),
                ];
                environments::batches(source, all.concat())
            }
        }
    }
}
