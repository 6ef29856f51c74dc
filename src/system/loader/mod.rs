//! Which file the dynamic loader will pick for each dependency, worked out without running
//! anything.
//!
//! [`walk`] builds one [`Graph`] of the libraries that a process will hold, when it starts and
//! later when an SDK opens its plugins. The checks are functions of that graph.
//!
//! - [`simulate`] is for a program that is yet to be linked. Its walk chooses the files, and
//!   [`preload`] works out what the program must say for the loader to take exactly those.
//! - [`predict`] is for a program that is built, or running. Its walk takes the loader's first hit.

mod archives;
mod blame;
mod dispatch;
mod graph;
mod hiding;
mod imports;
mod member;
mod namesakes;
mod objections;
mod preload;
pub(crate) mod search;
mod stacks;
mod symbols;

pub(crate) mod versions;
mod walk;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::machine::{File, Location, Machine};
use super::reason::Reason;
use crate::spec::{Sdk, SdkLibraryName, sort};
pub(crate) use blame::Blame;
use graph::Graph;
pub(crate) use member::{FileUse, Member, SdkFile};
pub(crate) use search::*;
pub(crate) use versions::*;

/// How many files may be passed over, for a later copy, in one set.
const MAX_PASSED_OVER: usize = 8;

/// The libraries that a process will hold, and how it gets them.
#[derive(Clone, Default)]
pub(crate) struct LoadPlan {
    /// The folders of this machine that belong on the program's RPATH.
    pub(crate) run_path: Vec<PathBuf>,
    /// Each comes after those that it needs.
    pub(crate) libraries: Vec<LoadedLibrary>,
    /// The folders of the libraries that the loader must be told of, on the RPATH or not.
    pub(crate) library_dirs: Vec<PathBuf>,
    /// A dependency that only a program with the RPATH can load, because its file has another
    /// SONAME.
    pub(crate) needs_run_path: Option<String>,
    /// Whether a library that is loaded at the start has symbols that a linker won't find, such as
    /// the driver's.
    pub(crate) allows_undefined: bool,
    /// In a cross build with no sysroot: the dependencies that were not found, and that the device
    /// must have.
    pub(crate) left_to_device: Vec<String>,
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
    pub(crate) load_time: LoadTime,
    /// Whether a program that has the RPATH must [preload] it.
    pub(crate) is_preloaded_with_rpath: bool,
    /// The same for a program that has none, such as a dependent's.
    pub(crate) is_preloaded_without_rpath: bool,
    /// Whether its file name leads a program with the RPATH to this file. If not, that program must
    /// name it by its path.
    pub(crate) is_found_by_name: bool,
    /// Whether the system's library of this name is too old, as `libstdc++.so.6` may be for conda's
    /// packages. The rest of the program must then link this copy too.
    pub(crate) replaces_system_copy: bool,
    /// Whether `link_library` has brought it, and no other file of its name can stand in for it.
    pub(crate) must_be_unique: bool,
}

/// Whose a library is, and whether the loader finds it without help.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Provenance {
    /// An SDK's own, in a folder that the loader must be told of.
    Sdk,
    /// An SDK's own, in the system's folders.
    SdkInSystem,
    /// Any other library outside the system's folders.
    Private,
    /// Any other library of the system.
    System,
}

/// When a library is loaded.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LoadTime {
    Start,
    /// When an SDK opens it, or opens a plugin that needs it.
    Dlopen,
    /// The same, but only by some programs.
    OptionalDlopen,
}

/// Selected installs that a program is to link or load.
#[derive(Clone, Copy)]
pub(crate) struct InstallSet<'a> {
    pub(crate) machine: &'a Machine,
    pub(crate) members: &'a [Arc<dyn Member>],
    /// SDKs that will have no install. Their lesser libraries may still be found like any other.
    pub(crate) absent: &'a [&'static Sdk],
    /// The RPATH that earlier calls have emitted, and that can only be added to.
    pub(crate) earlier_run_path: &'a [PathBuf],
    /// Whether a variable says where an SDK is, so that its libraries may come from nowhere else.
    pub(crate) is_confined: &'a dyn Fn(&Sdk) -> bool,
    /// Says, for people, what the machine has in place of an SDK's library that is missing.
    pub(crate) instead: &'a dyn Fn(&SdkLibraryName) -> Vec<String>,
}

/// What will become of an [`InstallSet`] or a [`Process`]. A blame counts in the members of the
/// one, or in what [`Select`] has given.
#[derive(Default)]
pub(crate) struct Prediction {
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

/// Gives the install around an SDK's main library, as the program will use it. With `None`, that
/// SDK's plugins are not followed.
pub(crate) type Select<'a> = &'a dyn Fn(&'static Sdk, &File) -> Option<Arc<dyn Member>>;

/// A program that is built, and how it is started.
pub(crate) struct Process<'a> {
    pub(crate) machine: &'a Machine,
    pub(crate) program: File,
    pub(crate) launch: Launch,
    /// The libraries that it holds, if it is running.
    pub(crate) loaded: Vec<File>,
    /// Whether its build has recorded a library of this name as one to be shipped.
    pub(crate) is_recorded: &'a dyn Fn(&str) -> bool,
}

impl InstallSet<'_> {
    /// Whether the program opens the set's libraries by their paths, and doesn't link them.
    fn loads_at_run_time(&self) -> bool {
        self.members
            .iter()
            .any(|member| member.load_time() == Some(LoadTime::Dlopen))
    }

    /// Whether one of these members is a library that `link_library` has named.
    fn has_custom_library(&self, members: Blame) -> bool {
        (0..self.members.len())
            .any(|index| members.has(index) && self.members[index].sdk().is_custom)
    }

    fn graph(self, passed_over: &[PathBuf]) -> Result<Graph, NeededSdk> {
        let mut graph = walk::chosen::walk(self, passed_over)?;
        check(self.machine, &Launch::default(), self.members, &mut graph);
        let main_libraries = if self.loads_at_run_time() {
            LoadTime::Dlopen
        } else {
            LoadTime::Start
        };
        stacks::check(self.machine, &mut graph, main_libraries);
        namesakes::check(self, &mut graph);
        Ok(graph)
    }
}

impl LoadPlan {
    /// The libraries that are loaded when the program starts.
    pub(crate) fn at_start(&self) -> impl Iterator<Item = &LoadedLibrary> {
        let libraries = self.libraries.iter();
        libraries.filter(|library| library.load_time == LoadTime::Start)
    }

    /// The libraries of `sdk` that are loaded when the program starts, each with its stem.
    pub(crate) fn parts_at_start(&self, sdk: &Sdk) -> Vec<(&'static str, &LoadedLibrary)> {
        self.at_start()
            .filter_map(|library| {
                let name =
                    SdkLibraryName::of(&library.file.own_name()).filter(|name| name.sdk == sdk)?;
                Some((name.part?.stem, library))
            })
            .collect()
    }

    /// The libraries that go with a program to another machine.
    pub(crate) fn shipped(&self) -> impl Iterator<Item = &LoadedLibrary> {
        self.libraries
            .iter()
            .filter(|library| library.provenance != Provenance::System)
    }
}

impl LoadedLibrary {
    fn new(file: File, location: Location, provenance: Provenance) -> LoadedLibrary {
        LoadedLibrary {
            file,
            location,
            aliases: Vec::new(),
            provenance,
            file_use: None,
            load_time: LoadTime::OptionalDlopen,
            is_preloaded_with_rpath: false,
            is_preloaded_without_rpath: false,
            is_found_by_name: true,
            replaces_system_copy: false,
            must_be_unique: false,
        }
    }

    /// Each name that a folder must have it under, with its file.
    pub(crate) fn named_files(&self) -> Vec<(&str, &Path)> {
        let mut named = vec![(&*self.location.name, &*self.file.path)];
        named.extend(self.aliases.iter().map(|name| (&**name, &*self.file.path)));
        named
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

/// Adds the faults that show once every name has its file.
fn check(machine: &Machine, launch: &Launch, members: &[Arc<dyn Member>], graph: &mut Graph) {
    if machine.conventions().checks_version_needs {
        versions::check(machine, graph);
    }
    if machine.conventions().has_global_symbols {
        symbols::check(machine, launch, members, graph);
    } else {
        imports::check(machine, graph);
    }
    objections::check(machine, graph);
}

/// What would become of a program that links `set`, unless the set needs one more SDK first.
pub(crate) fn simulate(set: InstallSet) -> Result<Prediction, NeededSdk> {
    let mut passed_over = Vec::new();
    let mut graph = set.graph(&passed_over)?;
    while passed_over.len() < MAX_PASSED_OVER {
        match with_a_later_copy(set, &graph, &mut passed_over) {
            Some(better) => graph = better,
            None => break,
        }
    }
    let (faults, warnings) = graph.faults_and_warnings();
    let unsound = graph.unsound_options();
    if !unsound.is_empty() {
        passed_over.extend(unsound);
        graph = set.graph(&passed_over)?;
    }
    let mut prediction = preload::plan(set, &graph);
    dispatch::add_files(set.machine, &mut prediction.plan);
    if set.machine.conventions().has_global_symbols {
        prediction.faults.extend(archives::faults(set));
    }
    prediction.faults.extend(faults);
    prediction.warnings.extend(warnings);
    Ok(prediction)
}

/// A graph with fewer faults, if passing over one more file for a later copy of it gives one.
fn with_a_later_copy(
    set: InstallSet,
    graph: &Graph,
    passed_over: &mut Vec<PathBuf>,
) -> Option<Graph> {
    for suspect in graph.suspects() {
        passed_over.push(suspect);
        match set.graph(passed_over) {
            Ok(other) if other.is_better_than(graph) => return Some(other),
            _ => passed_over.pop(),
        };
    }
    None
}

/// What the loader will do with a program that is built.
#[cfg(feature = "find")]
pub(crate) fn predict(process: &Process, select: Select) -> Prediction {
    let machine = process.machine;
    // Only a walk that chooses installs ever asks for another SDK.
    let Ok((mut graph, members)) = walk::first_hit::walk(process, select) else {
        return Prediction::default();
    };
    check(machine, &process.launch, &members, &mut graph);
    stacks::check(machine, &mut graph, LoadTime::Start);
    let (faults, warnings) = graph.faults_and_warnings();
    let mut plan = LoadPlan {
        libraries: graph.libraries().split_off(1),
        left_to_device: graph.left_to_device,
        ..LoadPlan::default()
    };
    sort(&mut plan.left_to_device, &Ord::cmp);
    plan.left_to_device.dedup();
    dispatch::add_files(machine, &mut plan);
    Prediction {
        plan,
        faults,
        warnings,
        named_dirs: Vec::new(),
    }
}
