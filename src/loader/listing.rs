//! What a program must say for the loader to take exactly the files of a graph: which folders go on
//! its run path, and which libraries it lists as dependencies of its own.

use std::path::PathBuf;

use super::graph::{Graph, Link, Node};
use super::rules::{self, Hit, SearchScope};
use super::{
    Listing, LoadPlan, LoadedLibrary, Moment, Naming, NeedsRunPath, Program, Provenance,
    Simulation, hiding, versions,
};
use crate::machine::Machine;
use crate::machine::disk::File;
use crate::reason::Reason;
use crate::sdk::holds_stubs;
use crate::select::{Blame, FileUse};
use crate::target::Format;
use crate::text::{base_name, push_new};

/// A graph, with what follows from it for each node.
struct Planner<'a> {
    machine: &'a Machine,
    graph: &'a Graph,
    at_start: Vec<bool>,
    is_required: Vec<bool>,
    /// The links that lead to each node, each with the node that it starts from.
    users: Vec<Vec<(usize, &'a Link)>>,
    /// For each private library, the system's copy, if there is one.
    namesakes: Vec<Option<File>>,
}

/// Whether a program has a run path that also serves what its libraries need.
#[derive(Clone, Copy)]
enum Help<'a> {
    RunPath(&'a [PathBuf]),
    None,
}

/// The plan for a graph. The faults of the graph itself are left out.
pub(super) fn plan(program: Program, graph: &Graph) -> Simulation {
    let machine = program.machine;
    let planner = Planner::new(program.machine, graph);
    let mut named_dirs = planner.named_dirs(program.earlier_run_path);
    named_dirs.extend(driver_dirs(program));

    let mut plan = LoadPlan {
        run_path: program.earlier_run_path.to_vec(),
        ..LoadPlan::default()
    };
    let mut warnings = Vec::new();
    for (blame, dir) in &named_dirs {
        push_new(&mut plan.library_dirs, dir.clone());
        let hidden = hiding::hidden_by(machine, dir);
        // A folder that would hide a system library stays off the run path, unless nothing else
        // will do. Its own libraries are then named by their full paths.
        if hidden.is_empty() || program.loads_at_run_time() {
            push_new(&mut plan.run_path, dir.clone());
        } else if plan.run_path.contains(dir) || planner.must_be_searched(dir) {
            push_new(&mut plan.run_path, dir.clone());
            warnings.push((
                *blame,
                Reason::HidesSystemLibraries {
                    dir: dir.clone(),
                    hidden,
                },
            ));
        }
    }

    let links_driver = program
        .set
        .iter()
        .any(|selected| selected.files_used_as(FileUse::Driver).next().is_some());
    let mut nodes = graph.nodes.iter().zip(&planner.at_start);
    plan.allows_undefined =
        links_driver || nodes.any(|(node, at_start)| *at_start && node.allows_undefined);
    plan.needs_run_path = (0..graph.nodes.len()).find_map(|index| planner.needs_run_path(index));
    let mut faults = Vec::new();
    for index in graph.in_dependency_order() {
        let library = planner.library(index, &plan.run_path);
        if library.naming == Naming::ByPath {
            faults.extend(planner.out_of_reach(index, &plan.run_path));
        }
        plan.libraries.push(library);
    }
    Simulation {
        plan,
        faults,
        warnings,
        named_dirs,
    }
}

/// The folder of a real driver that is linked, if the loader doesn't search it.
fn driver_dirs(program: Program) -> Vec<(Blame, PathBuf)> {
    let machine = program.machine;
    let mut dirs = Vec::new();
    for (member, selected) in program.set.iter().enumerate() {
        for driver in selected.files_used_as(FileUse::Driver) {
            let dir = &driver.location.dir;
            let is_real = !holds_stubs(dir) && !holds_stubs(driver.file.dir());
            let is_loadable = machine.target.format() == Format::Elf
                && machine.library(dir, &driver.file.own_name()).is_some();
            if is_real && is_loadable && !rules::system_dirs(machine).any(|known| known == dir) {
                dirs.push((Blame::of(member), dir.clone()));
            }
        }
    }
    dirs
}

impl<'a> Planner<'a> {
    fn new(machine: &'a Machine, graph: &'a Graph) -> Self {
        let mut users = vec![Vec::new(); graph.nodes.len()];
        for (user, node) in graph.nodes.iter().enumerate() {
            for link in &node.links {
                users[link.to].push((user, link));
            }
        }
        let namesake = |node: &Node| match node.provenance {
            Provenance::Private => hiding::namesake(machine, &node.file, &node.location.name),
            _ => None,
        };
        Planner {
            machine,
            graph,
            at_start: graph.at_start(),
            is_required: graph.required(),
            users,
            namesakes: graph.nodes.iter().map(namesake).collect(),
        }
    }

    fn file_use(&self, index: usize) -> Option<FileUse> {
        self.graph
            .roots
            .iter()
            .find(|root| root.node == index)
            .map(|root| root.file_use)
    }

    /// Whether a private library is an older copy of one that the system has. Either copy serves
    /// its users, and the rest of the program may need the system's, so the loader is left to it.
    fn yields_to_system(&self, index: usize) -> bool {
        let Some(system) = &self.namesakes[index] else {
            return false;
        };
        self.machine.target.format() == Format::Elf
            && self.machine.is_default_dir(&self.machine.found_dir(system))
            && hiding::is_superseded(self.machine, &self.graph.nodes[index].file, system)
    }

    /// The folders of the SDKs' own libraries, then those of the others that the loader needs help
    /// with.
    fn named_dirs(&self, earlier_run_path: &[PathBuf]) -> Vec<(Blame, PathBuf)> {
        let mut named = Vec::new();
        let mut run_path = earlier_run_path.to_vec();
        for provenance in [Provenance::Sdk, Provenance::Private] {
            for (index, node) in self.graph.nodes.iter().enumerate() {
                if node.provenance != provenance
                    || named.iter().any(|(_, dir)| *dir == node.location.dir)
                {
                    continue;
                }
                let is_needed = match self.file_use(index) {
                    Some(FileUse::RequiredPlugin | FileUse::OptionalPlugin) => false,
                    _ => {
                        provenance == Provenance::Sdk
                            || self.listing(index, Help::RunPath(&run_path)) == Listing::Always
                    }
                };
                if is_needed {
                    named.push((node.blame, node.location.dir.clone()));
                    run_path.push(node.location.dir.clone());
                }
            }
        }
        named
    }

    /// Whether some library in `dir` can't do without the run path.
    fn must_be_searched(&self, dir: &PathBuf) -> bool {
        (0..self.graph.nodes.len()).any(|index| {
            self.graph.nodes[index].location.dir == *dir && self.needs_run_path(index).is_some()
        })
    }

    fn needs_run_path(&self, index: usize) -> Option<NeedsRunPath> {
        let node = &self.graph.nodes[index];
        if node.provenance.is_in_system() || self.machine.target.format() != Format::Elf {
            return None;
        }
        for (user, link) in &self.users[index] {
            let answers = node.file.binary.name.as_ref() == Some(&link.name);
            if !answers && !self.finds(*user, link, &[]) {
                return Some(NeedsRunPath::DoesNotAnswer(link.name.clone()));
            }
            let binary = &self.graph.nodes[*user].file.binary;
            if self.namesakes[index].as_ref().is_some_and(|system| {
                !versions::unmet(binary, &link.name, &system.binary).is_empty()
            }) {
                return Some(NeedsRunPath::SystemsIsTooOld(link.name.clone()));
            }
        }
        None
    }

    /// For a library that the run path doesn't lead to: the fault, if the first to need it neither
    /// finds it alone nor gets it once the program has listed it by its path.
    fn out_of_reach(&self, index: usize, run_path: &[PathBuf]) -> Option<(Blame, Reason)> {
        let node = &self.graph.nodes[index];
        let is_private = node.provenance == Provenance::Private && !self.yields_to_system(index);
        if !is_private || !self.is_required[index] || self.machine.target.format() != Format::Elf {
            return None;
        }
        let (user, link) = self.users[index]
            .iter()
            .find(|(user, _)| Some(*user) == node.parent)?;
        if node.file.binary.name.as_ref() == Some(&link.name) || self.finds(*user, link, run_path) {
            return None;
        }
        let reason = Reason::OutOfReach {
            chain: self.graph.chain(index, None),
            file: node.file.found.clone(),
        };
        Some((node.blame, reason))
    }

    fn library(&self, index: usize, run_path: &[PathBuf]) -> LoadedLibrary {
        let node = &self.graph.nodes[index];
        let hit = rules::look(self.machine, run_path, &node.location.name);
        let mut aliases = Vec::new();
        for name in self.users[index]
            .iter()
            .map(|(_, link)| base_name(&link.name))
        {
            if !name.eq_ignore_ascii_case(&node.location.name) && name != node.file.own_name() {
                push_new(&mut aliases, name.to_owned());
            }
        }
        LoadedLibrary {
            file: node.file.clone(),
            aliases,
            location: node.location.clone(),
            provenance: if self.yields_to_system(index) {
                Provenance::System
            } else {
                node.provenance
            },
            file_use: self.file_use(index),
            moment: if self.at_start[index] {
                Moment::Start
            } else if !self.is_required[index] {
                Moment::Perhaps
            } else {
                Moment::Later
            },
            listing: self.listing(index, Help::RunPath(run_path)),
            listing_without_run_path: self.listing(index, Help::None),
            has_system_namesake: self.namesakes[index].is_some(),
            naming: if is_hit(&hit, node, run_path) {
                Naming::ByName
            } else {
                Naming::ByPath
            },
        }
    }

    fn listing(&self, index: usize, help: Help) -> Listing {
        if self.yields_to_system(index) {
            return Listing::Never;
        }
        let node = &self.graph.nodes[index];
        let users = &self.users[index];
        let run_path = if let Help::RunPath(run_path) = help {
            run_path
        } else {
            &[]
        };
        let is_linked = self
            .graph
            .roots
            .iter()
            .any(|root| root.node == index && root.is_linked);
        // If the program links the system's copy, that one is loaded first, and serves everyone.
        let competes_with_system = self.at_start[index] && self.namesakes[index].is_some();
        if is_linked
            || competes_with_system
            || !users
                .iter()
                .all(|(user, link)| self.finds(*user, link, run_path))
        {
            return Listing::Always;
        }
        let finds_in_bundle = |(user, link): &(usize, &Link)| {
            let binary = &self.graph.nodes[*user].file.binary;
            let uses_run_path = matches!(help, Help::RunPath(_)) && !binary.has_runpath;
            base_name(&link.name) == node.location.name
                && (uses_run_path || rules::looks_beside_itself(binary))
        };
        if node.provenance == Provenance::System || users.iter().all(finds_in_bundle) {
            Listing::Never
        } else {
            Listing::WhenBundled
        }
    }

    /// Whether the loader's own search gives `user` the file that `link` leads to.
    ///
    /// A library inherits the RPATH of whichever loaded it, and that turns on what the program
    /// lists and on the order in which plugins are opened. So the answer must hold with and
    /// without it.
    fn finds(&self, user: usize, link: &Link, run_path: &[PathBuf]) -> bool {
        let scope = &self.graph.nodes[user].scope;
        let wanted = &self.graph.nodes[link.to];
        let is_in_first_dir = || {
            scope
                .dirs
                .first()
                .is_some_and(|dir| dir.as_os_str() == wanted.location.dir.as_os_str())
        };
        if link.name == wanted.location.name && is_in_first_dir() {
            return true;
        }
        let ancestry: Vec<&SearchScope> =
            self.graph.ancestry(user).map(|node| &node.scope).collect();
        [&ancestry[..1], &ancestry].iter().all(|ancestry| {
            let dirs = rules::search_dirs(self.machine, ancestry, &link.name, run_path);
            is_hit(
                &rules::look(self.machine, &dirs, base_name(&link.name)),
                wanted,
                &dirs,
            )
        })
    }
}

/// Whether a search of `dirs` and the system is sure to have given the file of `node`. The loader's
/// cache may be out of date, so a library that only the cache would have is not.
fn is_hit(hit: &Hit, node: &Node, dirs: &[PathBuf]) -> bool {
    match hit {
        Hit::Library(file, dir) => {
            file.is(&node.file) && (node.provenance.is_in_system() || dirs.contains(dir))
        }
        Hit::Broken | Hit::Nothing => false,
    }
}
