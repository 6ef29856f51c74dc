//! What a program must say for the loader to take exactly the files of a graph: which folders go on
//! its RPATH, and which libraries it preloads.
//!
//! To preload a library is to give the program a `DT_NEEDED` entry for it, though the program never
//! calls it. The loader takes all of a program's own entries before those of its libraries, and a
//! library that is loaded answers to its SONAME. So if the program preloads the chosen
//! `libcublasLt.so.12`, cuBLAS gets that file, whatever its own RUNPATH or `LD_LIBRARY_PATH` has.

use std::path::PathBuf;

use super::graph::{Edge, EdgeKind, Graph, Node};
use super::search::{Hit, Launch, looks_beside_itself};
use super::{
    Blame, FileUse, InstallSet, LoadPlan, LoadedLibrary, Prediction, Provenance, hiding, namesakes,
    versions,
};
use crate::spec::{base_name, holds_stubs, push_new};
use crate::system::loader_rules::SearchScope;
use crate::system::machine::{File, Machine, RunPath};
use crate::system::reason::Reason;

/// A graph, with what follows from it for each node.
struct Preloads<'a> {
    machine: &'a Machine,
    graph: &'a Graph,
    setting: RunPath,
    at_start: Vec<bool>,
    is_required: Vec<bool>,
    dependents: Vec<Vec<(usize, &'a Edge)>>,
    /// `dependents`, with repeats of one run path and name removed.
    distinct_dependents: Vec<Vec<(usize, &'a Edge)>>,
    /// For each private library, the system's library of the same name, if there is one.
    namesakes: Vec<Option<File>>,
}

/// What the loader's own search makes of a request for a library.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SearchResult {
    /// It finds another file, or none.
    Fails,
    /// It finds the file, unless `LD_LIBRARY_PATH` has another of that name.
    CanBeReplaced,
    Finds,
}

/// The plan for a graph. The faults of the graph itself are left out.
pub(super) fn plan(set: InstallSet, graph: &Graph) -> Prediction {
    let machine = set.machine;
    let preloads = Preloads::new(set, graph);
    let mut named_dirs = preloads.named_dirs(set.earlier_run_path);
    named_dirs.extend(driver_dirs(set));

    let mut plan = LoadPlan {
        run_path: set.earlier_run_path.to_vec(),
        left_to_device: graph.left_to_device.clone(),
        ..LoadPlan::default()
    };
    let mut warnings = Vec::new();
    for (blame, dir) in &named_dirs {
        push_new(&mut plan.library_dirs, dir.clone());
        let hidden = hiding::hidden_by(machine, dir);
        // A folder that would hide a system library stays off the RPATH, unless nothing else will
        // do. The program then names the libraries there by their full paths.
        if hidden.is_empty() || set.loads_at_run_time() {
            push_new(&mut plan.run_path, dir.clone());
        } else if plan.run_path.contains(dir) || preloads.must_be_searched(dir) {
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

    let links_driver = set.members.iter().any(|member| member.links_driver());
    let has_undefined = |index: usize| {
        let node = &graph.nodes[index];
        preloads.at_start[index]
            && (node.needs_driver
                || node.has_fault
                || versions::asks_unversioned_library(graph, index))
    };
    let nodes = 0..graph.nodes.len();
    plan.allows_undefined =
        links_driver || !plan.left_to_device.is_empty() || nodes.clone().any(has_undefined);
    plan.needs_run_path = nodes
        .clone()
        .find_map(|index| preloads.name_that_needs_run_path(index));

    let mut faults = Vec::new();
    let libraries = graph.libraries();
    for index in graph.in_dependency_order() {
        let mut library = preloads.complete(index, libraries[index].clone(), &plan.run_path);
        library.must_be_unique = set.has_custom_library(graph.nodes[index].blame)
            && library.provenance != Provenance::System
            && namesakes::must_be_unique(machine, &library.file);
        if !library.is_found_by_name {
            faults.extend(preloads.out_of_reach(index, &plan.run_path));
        }
        if set.loads_at_run_time() && !machine.conventions().matches_sonames {
            faults.extend(preloads.not_searched(index));
        }
        plan.libraries.push(library);
    }
    Prediction {
        plan,
        faults,
        warnings,
        named_dirs,
    }
}

/// The folder of a real driver that is linked, if the loader doesn't search it.
fn driver_dirs(set: InstallSet) -> Vec<(Blame, PathBuf)> {
    let machine = set.machine;
    let mut dirs = Vec::new();
    for (member, selected) in set.members.iter().enumerate() {
        for driver in selected.files() {
            if driver.file_use != FileUse::Driver {
                continue;
            }
            let dir = &driver.location.dir;
            let is_real = !holds_stubs(dir) && !holds_stubs(driver.file.dir());
            let is_loadable = machine.conventions().has_run_paths
                && machine.library(dir, &driver.file.own_name()).is_some();
            if is_real && is_loadable && !machine.system_dirs().contains(dir) {
                dirs.push((Blame::of(member), dir.clone()));
            }
        }
    }
    dirs
}

impl<'a> Preloads<'a> {
    fn new(set: InstallSet<'a>, graph: &'a Graph) -> Self {
        let machine = set.machine;
        let namesake = |node: &Node| match node.provenance {
            Provenance::Private => hiding::namesake(machine, &node.file, &node.location.name),
            _ => None,
        };
        let dependents = graph.dependents();
        let mut distinct_dependents = dependents.clone();
        for dependents in &mut distinct_dependents {
            dependents
                .dedup_by_key(|(dependent, edge)| (&graph.nodes[*dependent].scope, &edge.name));
        }
        Preloads {
            machine,
            graph,
            setting: if set.loads_at_run_time() {
                RunPath::Absolute
            } else {
                machine.settings.run_path
            },
            at_start: graph.at_start(),
            is_required: graph.required(),
            dependents,
            distinct_dependents,
            namesakes: graph.nodes.iter().map(namesake).collect(),
        }
    }

    fn complete(
        &self,
        index: usize,
        mut library: LoadedLibrary,
        rpath: &[PathBuf],
    ) -> LoadedLibrary {
        let node = &self.graph.nodes[index];
        if self.yields_to_system(index) {
            library.provenance = Provenance::System;
        } else {
            library.is_preloaded_with_rpath = self.must_preload(index, Some(rpath));
            library.is_preloaded_without_rpath = self.must_preload(index, None);
            library.replaces_system_copy = self.namesakes[index].as_ref().is_some_and(|system| {
                let is_met = |(dependent, edge): &(usize, &Edge)| {
                    versions::are_met(
                        &self.graph.nodes[*dependent].file.binary,
                        &edge.name,
                        &system.binary,
                    )
                };
                !self.dependents[index].iter().all(is_met)
            });
        }
        library.is_found_by_name =
            self.lookup(&SearchScope::default(), rpath, &node.location.name, node)
                != SearchResult::Fails;
        library
    }

    /// Whether an SDK opens the library by its path, and may have to prepare for it.
    fn is_plugin(&self, index: usize) -> bool {
        let mut roots = self.graph.roots.iter();
        roots.any(|root| {
            root.node == index
                && matches!(
                    root.file_use,
                    FileUse::RequiredPlugin | FileUse::OptionalPlugin
                )
        })
    }

    /// Whether a private library is an older copy of a library that the system has. Either copy
    /// serves its users, and the rest of the program may need the system's, so the loader decides.
    fn yields_to_system(&self, index: usize) -> bool {
        let machine = self.machine;
        self.namesakes[index].as_ref().is_some_and(|system| {
            machine.conventions().has_global_symbols
                && machine.is_default_dir(&machine.found_dir(system))
                && hiding::is_superseded(machine, &self.graph.nodes[index].file, system)
        })
    }

    /// The folders of the SDKs' own libraries, then those of the other libraries that the loader
    /// would not find.
    fn named_dirs(&self, earlier_run_path: &[PathBuf]) -> Vec<(Blame, PathBuf)> {
        let mut named = Vec::new();
        let mut rpath = earlier_run_path.to_vec();
        for provenance in [Provenance::Sdk, Provenance::Private] {
            for (index, node) in self.graph.nodes.iter().enumerate() {
                let dir = &node.location.dir;
                if node.provenance != provenance
                    || self.is_plugin(index)
                    || named.iter().any(|(_, known)| known == dir)
                {
                    continue;
                }
                if provenance == Provenance::Sdk
                    || !self.yields_to_system(index)
                        && self.worst_lookup(index, &rpath) == SearchResult::Fails
                {
                    named.push((node.blame, dir.clone()));
                    rpath.push(dir.clone());
                }
            }
        }
        named
    }

    /// Whether some library in `dir` can't do without the RPATH.
    fn must_be_searched(&self, dir: &PathBuf) -> bool {
        let mut nodes = self.graph.nodes.iter().enumerate();
        nodes.any(|(index, node)| {
            node.location.dir == *dir && self.name_that_needs_run_path(index).is_some()
        })
    }

    /// A name by which the library is asked for, if only an RPATH can make that name lead to it.
    ///
    /// Preloading `/opt/sdk/libfoo.so` by its full path satisfies a later `DT_NEEDED` entry only if
    /// that entry equals the file's SONAME.
    fn name_that_needs_run_path(&self, index: usize) -> Option<String> {
        let node = &self.graph.nodes[index];
        if node.provenance.is_in_system() || !self.machine.conventions().has_global_symbols {
            return None;
        }
        let is_lost = |(dependent, edge): &&(usize, &Edge)| {
            !answers(node, edge) && self.lookup_by(*dependent, edge, &[]) == SearchResult::Fails
        };
        self.dependents[index]
            .iter()
            .find(is_lost)
            .map(|(_, edge)| edge.name.clone())
    }

    /// Reports a dependency that the loader cannot reach: the RPATH leads to another file of its
    /// name, and preloading it by its path won't help, because it has another SONAME.
    fn out_of_reach(&self, index: usize, rpath: &[PathBuf]) -> Option<(Blame, Reason)> {
        let node = &self.graph.nodes[index];
        let is_private = node.provenance == Provenance::Private && !self.yields_to_system(index);
        if !is_private || !self.is_required[index] || !self.machine.conventions().has_global_symbols
        {
            return None;
        }
        let (dependent, edge) = self.dependents[index]
            .iter()
            .find(|(dependent, _)| Some(*dependent) == node.parent)?;
        if answers(node, edge) || self.lookup_by(*dependent, edge, rpath) != SearchResult::Fails {
            return None;
        }
        let reason = Reason::OutOfReach {
            chain: self.graph.chain(index, None),
            file: node.file.found.clone(),
        };
        Some((node.blame, reason))
    }

    /// Reports a dependency that `load` can't supply, where opening a library by its path does not
    /// make it answer to its SONAME.
    fn not_searched(&self, index: usize) -> Option<(Blame, Reason)> {
        let node = &self.graph.nodes[index];
        let launch = Launch {
            library_path: self.machine.loader_path(),
            ..Launch::default()
        };
        let is_lost = |(dependent, edge): &&(usize, &Edge)| {
            let hit = launch.find(
                self.machine,
                &self.graph.nodes[*dependent].scope,
                &[],
                &edge.name,
            );
            !matches!(hit, Hit::Library { file, .. } if file.is(&node.file))
        };
        if !self.is_required[index] {
            return None;
        }
        let (dependent, edge) = self.dependents[index].iter().find(is_lost)?;
        let chain = self.graph.chain(*dependent, Some(&edge.name));
        Some((
            node.blame,
            Reason::NotSearched {
                chain,
                file: node.location.path(),
            },
        ))
    }

    /// Whether a program with this RPATH, or with none, must preload the library.
    fn must_preload(&self, index: usize, rpath: Option<&[PathBuf]>) -> bool {
        let lookup = self.worst_lookup(index, rpath.unwrap_or_default());
        if lookup == SearchResult::Fails
            || self
                .graph
                .roots
                .iter()
                .any(|root| root.node == index && root.is_linked)
        {
            return true;
        }
        let node = &self.graph.nodes[index];
        let finds_in_bundle = |(dependent, edge): &(usize, &Edge)| {
            let binary = &self.graph.nodes[*dependent].file.binary;
            let inherits_rpath = rpath.is_some() && !binary.has_runpath;
            // No preloading serves a request by another path. A bundle's editor rewrites that.
            edge.name.starts_with('/')
                || base_name(&edge.name) == node.location.name
                    && (inherits_rpath || looks_beside_itself(self.machine, binary))
        };
        let is_lost_in_bundle = node.provenance != Provenance::System
            && !self.dependents[index].iter().all(finds_in_bundle);
        match self.setting {
            RunPath::None => false,
            RunPath::Origin if is_lost_in_bundle => true,
            _ => {
                (is_lost_in_bundle || lookup == SearchResult::CanBeReplaced)
                    && self.can_pin(index, rpath)
            }
        }
    }

    /// Whether preloading the library, though the loader finds it now, keeps another file from
    /// taking its place and does no harm.
    fn can_pin(&self, index: usize, rpath: Option<&[PathBuf]>) -> bool {
        let node = &self.graph.nodes[index];
        if !self.machine.conventions().can_pin || node.provenance.is_in_system() {
            return false;
        }
        let is_answering = self.dependents[index]
            .iter()
            .all(|(_, edge)| answers(node, edge));
        if self.at_start[index] {
            return is_answering || rpath.is_some();
        }
        // A program must still start where there is no driver, or a plugin is broken.
        let is_harmful = |other: usize| {
            let node = &self.graph.nodes[other];
            !self.at_start[other]
                && (node.has_fault
                    || node.needs_driver
                    || node.leans_on_plugin
                    || self.is_plugin(other))
        };
        let brought = self
            .graph
            .reach(vec![index], &|kind| kind == EdgeKind::Needs);
        let is_wanted = node.provenance == Provenance::Sdk || self.is_required[index];
        is_answering
            && is_wanted
            && !(0..brought.len()).any(|other| brought[other] && is_harmful(other))
    }

    /// The worst that comes of any request for the library.
    fn worst_lookup(&self, index: usize, rpath: &[PathBuf]) -> SearchResult {
        // If the program links the system's copy, that copy is loaded first, and serves everyone.
        if self.at_start[index] && self.namesakes[index].is_some() {
            return SearchResult::Fails;
        }
        let lookups = self.distinct_dependents[index]
            .iter()
            .map(|(dependent, edge)| self.lookup_by(*dependent, edge, rpath));
        lookups.min().unwrap_or(SearchResult::Finds)
    }

    /// What comes of the request `edge` of the node `dependent`.
    ///
    /// A library inherits the RPATH of whichever library loaded it, and that turns on what the
    /// program preloads and on the order in which plugins are opened. So the answer must hold with
    /// and without the inherited folders.
    fn lookup_by(&self, dependent: usize, edge: &Edge, rpath: &[PathBuf]) -> SearchResult {
        let scope = &self.graph.nodes[dependent].scope;
        let wanted = &self.graph.nodes[edge.to];
        let with_inherited = self.lookup(scope, rpath, &edge.name, wanted);
        if scope.inherited.is_empty() {
            return with_inherited;
        }
        let alone = SearchScope {
            inherited: Vec::new(),
            ..scope.clone()
        };
        with_inherited.min(self.lookup(&alone, rpath, &edge.name, wanted))
    }

    fn lookup(
        &self,
        scope: &SearchScope,
        rpath: &[PathBuf],
        name: &str,
        wanted: &Node,
    ) -> SearchResult {
        match Launch::default().find(self.machine, scope, rpath, name) {
            // The loader's cache may be out of date, so a library that only the cache has is lost.
            Hit::Library {
                file,
                is_systems,
                can_be_replaced,
            } if file.is(&wanted.file) && (!is_systems || wanted.provenance.is_in_system()) => {
                if can_be_replaced {
                    SearchResult::CanBeReplaced
                } else {
                    SearchResult::Finds
                }
            }
            _ => SearchResult::Fails,
        }
    }
}

/// Whether `node`, once it is loaded, serves the request `edge`.
fn answers(node: &Node, edge: &Edge) -> bool {
    node.file.binary.name.as_ref() == Some(&edge.name)
}
