//! What the target's loader will do with a set of selected installs, when the program starts and
//! later when an SDK opens its plugins.
//!
//! There are two steps. [`walk`] chooses a file for every name that a library asks for: the one
//! that the loader would take, unless that one won't do. [`listing`] then works out what the
//! program must say, in its run path and its own list of dependencies, for the loader to take
//! exactly those.

mod dispatch;
mod graph;
mod hiding;
mod listing;
pub(crate) mod rules;
mod stacks;
pub(crate) mod startup;
mod symbols;
mod versions;
mod walk;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::machine::Machine;
use crate::machine::disk::File;
use crate::machine::location::Location;
use crate::machine::settings::RunPath;
use crate::reason::Reason;
use crate::sdk::Sdk;
use crate::select::{Blame, FileUse, Purpose, Selected};
use crate::target::Format;
use graph::Graph;

/// How many files may be passed over, for a later copy, in one set.
const MAX_PASSED_OVER: usize = 8;

/// The libraries that a process will hold, and how it gets them.
#[derive(Clone, Default)]
pub(crate) struct LoadPlan {
    /// The folders of this machine that belong on the program's run path.
    pub(crate) run_path: Vec<PathBuf>,
    /// Each comes after those that it needs.
    pub(crate) libraries: Vec<LoadedLibrary>,
    /// The folders of the libraries that the loader must be told of, on the run path or not.
    pub(crate) library_dirs: Vec<PathBuf>,
    /// Why some program that has no run path would fail, if one would.
    pub(crate) needs_run_path: Option<NeedsRunPath>,
    /// Whether something that is needed at start is left to the loader, and a linker would miss it.
    pub(crate) allows_undefined: bool,
}

/// A library that the process will hold.
#[derive(Clone)]
pub(crate) struct LoadedLibrary {
    pub(crate) file: File,
    pub(crate) location: Location,
    /// The other names that it is asked for by, and found under through links.
    pub(crate) aliases: Vec<String>,
    pub(crate) provenance: Provenance,
    /// What an SDK needs it for, if it is more than a dependency.
    pub(crate) file_use: Option<FileUse>,
    pub(crate) moment: Moment,
    /// When a program that has the run path must list it.
    pub(crate) listing: Listing,
    /// When a program that has no run path, or none that serves its libraries too, must list it.
    pub(crate) listing_without_run_path: Listing,
    /// Whether the system has another library of the same name, which the toolchain may link.
    pub(crate) has_system_namesake: bool,
    /// How a program that has the run path must name it.
    pub(crate) naming: Naming,
}

/// Why naming a library by its full path is not enough. Each has the library's name.
#[derive(Clone)]
pub(crate) enum NeedsRunPath {
    /// Its SONAME is not the name that another library asks for, so it doesn't answer once loaded.
    DoesNotAnswer(String),
    /// The system's copy is too old, and is loaded instead if the program links it first.
    SystemsIsTooOld(String),
}

/// Whose a library is, and whether the loader finds it without help.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Provenance {
    /// One of an SDK's own, in a folder that the loader must be told of.
    Sdk,
    /// One of an SDK's own, in the system's folders.
    SdkInSystem,
    /// Any other library, outside the system's folders.
    Private,
    /// Any other library of the system. What it needs is the system's business.
    System,
}

/// When a library is loaded.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Moment {
    Start,
    /// When an SDK opens it, or opens a plugin that needs it.
    Later,
    /// The same, but only by some programs.
    Perhaps,
}

/// When a program must list a library as a dependency of its own. A listed library is loaded at
/// start, and from then on answers to its name, so whoever needs it gets that very file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Listing {
    Always,
    /// Only once the libraries are moved into one folder with the program.
    WhenBundled,
    Never,
}

/// How a program names a library that it lists.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Naming {
    ByName,
    /// Its name would lead the loader to another file, or to none.
    ByPath,
}

/// What would become of one set of installs.
pub(crate) struct Simulation {
    pub(crate) plan: LoadPlan,
    pub(crate) faults: Vec<(Blame, Reason)>,
    /// The faults of what the program can do without.
    pub(crate) warnings: Vec<(Blame, Reason)>,
    /// The folders outside the system's that the program names.
    pub(crate) named_dirs: Vec<(Blame, PathBuf)>,
}

/// An SDK that some library needs, and that the set has no install of yet.
#[derive(Clone, Copy)]
pub(crate) struct NeededSdk {
    pub(crate) sdk: &'static Sdk,
    pub(crate) by: Blame,
}

/// What is known of a program before the loader is played.
#[derive(Clone, Copy)]
pub(crate) struct Program<'a> {
    pub(crate) machine: &'a Machine,
    pub(crate) set: &'a [Arc<Selected>],
    /// SDKs that will have no install. Their lesser libraries may still be found like any other.
    pub(crate) absent: &'a [&'static Sdk],
    /// The run path that earlier calls have emitted, and that can only be added to.
    pub(crate) earlier_run_path: &'a [PathBuf],
}

impl Program<'_> {
    /// Whether it opens the set's libraries by their paths, and doesn't link them.
    fn loads_at_run_time(&self) -> bool {
        let mut requests = self.set.iter().map(|member| &member.request);
        requests.any(|request| request.is_users() && request.purpose == Purpose::Load)
    }
}

impl LoadPlan {
    /// The libraries that go with a program to another machine.
    pub(crate) fn shipped(&self) -> impl Iterator<Item = &LoadedLibrary> {
        self.libraries
            .iter()
            .filter(|library| library.provenance != Provenance::System)
    }
}

impl LoadedLibrary {
    /// Each name that a folder must have it under, with its file.
    pub(crate) fn named_files(&self) -> impl Iterator<Item = (&str, &Path)> {
        let names = [&self.location.name].into_iter().chain(&self.aliases);
        names.map(|name| (name.as_str(), self.file.path.as_path()))
    }
}

impl Provenance {
    pub(crate) fn is_in_system(self) -> bool {
        matches!(self, Provenance::SdkInSystem | Provenance::System)
    }

    pub(crate) fn is_sdks(self) -> bool {
        matches!(self, Provenance::Sdk | Provenance::SdkInSystem)
    }
}

impl Listing {
    /// Whether the program must list the library, under this setting of `MLFIND_RPATH`.
    pub(crate) fn applies(self, run_path: RunPath) -> bool {
        match self {
            Listing::Always => true,
            Listing::WhenBundled => run_path == RunPath::Origin,
            Listing::Never => false,
        }
    }
}

/// Plays the loader on `program`, unless its set needs one more SDK first.
pub(crate) fn simulate(program: Program) -> Result<Simulation, NeededSdk> {
    let mut passed_over = Vec::new();
    let mut graph = walk::walk(program, &passed_over)?;
    while passed_over.len() < MAX_PASSED_OVER {
        match with_a_later_copy(program, &graph, &mut passed_over) {
            Some(better) => graph = better,
            None => break,
        }
    }
    let (faults, warnings) = graph.faults_and_warnings();
    let unsound = graph.unsound_options();
    if !unsound.is_empty() {
        passed_over.extend(unsound);
        graph = walk::walk(program, &passed_over)?;
    }
    let mut simulation = listing::plan(program, &graph);
    dispatch::add_files(program.machine, &mut simulation.plan);
    if program.machine.target.format() == Format::Elf {
        simulation.faults.extend(symbols::archive_faults(program));
    }
    simulation.faults.extend(faults);
    simulation.warnings.extend(warnings);
    Ok(simulation)
}

/// A graph with fewer faults, if passing over one more file for a later copy of it gives one.
fn with_a_later_copy(
    program: Program,
    graph: &Graph,
    passed_over: &mut Vec<PathBuf>,
) -> Option<Graph> {
    for suspect in graph.suspects() {
        passed_over.push(suspect);
        match walk::walk(program, passed_over) {
            Ok(other) if other.is_better_than(graph) => return Some(other),
            _ => passed_over.pop(),
        };
    }
    None
}
