//! The libraries of a process, and which of them asks for which.

use std::path::{Path, PathBuf};

use super::{Blame, FileUse, LoadTime, LoadedLibrary, Provenance};
use crate::spec::{Map, base_name, push_new};
use crate::system::loader_rules::SearchScope;
use crate::system::machine::{File, Location, Machine};
use crate::system::reason::{Chain, Reason};

/// How many libraries are tried for a later copy, in one round.
const MAX_SUSPECTS: usize = 16;
/// How many faults are kept. Nobody reads more, and each has to be held against the others.
const MAX_FAULTS: usize = 100;

/// Nodes are in the order in which the loader comes upon them, and refer to each other by index.
#[derive(Default)]
pub(super) struct Graph {
    pub(super) nodes: Vec<Node>,
    pub(super) roots: Vec<Root>,
    pub(super) faults: Vec<Fault>,
    /// What would fail only some programs.
    pub(super) warnings: Vec<Fault>,
    /// The dependencies that were not found, in a cross build with no sysroot. The device may well
    /// have them.
    pub(super) left_to_device: Vec<String>,
    /// Whether it has the program and the system's libraries too, and not only what an SDK brings.
    pub(super) is_whole: bool,
    /// Each node by its real path.
    by_path: Map<usize>,
    /// The node that answers to each name. A process has one library for a name.
    by_name: Map<usize>,
    ignores_case: bool,
}

/// A program or a library.
pub(super) struct Node {
    pub(super) file: File,
    pub(super) location: Location,
    pub(super) provenance: Provenance,
    /// Where it looks for its dependencies.
    pub(super) scope: SearchScope,
    /// The library that asked for it first.
    pub(super) parent: Option<usize>,
    /// How many parents it has above it.
    pub(super) depth: usize,
    /// The name that it was first asked for by.
    pub(super) asked_as: String,
    /// The members on whose account it is there.
    pub(super) blame: Blame,
    pub(super) edges: Vec<Edge>,
    /// Whether it is known to load, so that its dependencies are neither followed nor checked.
    pub(super) is_known_good: bool,
    pub(super) has_fault: bool,
    /// Whether it takes a symbol from a library that is loaded after the start, and that is not
    /// among its `DT_NEEDED` entries.
    pub(super) leans_on_plugin: bool,
    /// Whether it has a `DT_NEEDED` entry for the GPU driver.
    pub(super) needs_driver: bool,
    /// Whether it is a provider whose SDKs and driver are left to `load_lazy!`.
    pub(super) is_lazy: bool,
}

/// One library's request for another.
pub(super) struct Edge {
    pub(super) name: String,
    pub(super) to: usize,
    pub(super) kind: EdgeKind,
}

/// How one library asks for another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum EdgeKind {
    /// It has a `DT_NEEDED` entry for the other, or its like.
    Needs,
    /// It calls `dlopen` on the other's name while it runs.
    Opens,
    /// The same, but only for some programs, or it does without.
    MayOpen,
}

/// The program, or a library that is there because an install was selected.
pub(super) struct Root {
    pub(super) node: usize,
    pub(super) file_use: FileUse,
    /// Whether it is loaded when the program starts.
    pub(super) is_linked: bool,
}

/// Why the library `node` would fail to load.
pub(super) struct Fault {
    pub(super) node: usize,
    pub(super) blame: Blame,
    pub(super) reason: Reason,
}

/// Faults, each with the members that are to blame.
type Blamed = Vec<(Blame, Reason)>;

impl Node {
    /// The folders of its own run path, and then the one that it lies in.
    pub(super) fn own_dirs(&self) -> Vec<PathBuf> {
        let mut dirs = self.scope.run_path.clone();
        dirs.push(self.location.dir.clone());
        dirs
    }
}

impl Graph {
    pub(super) fn new(machine: &Machine) -> Graph {
        Graph {
            ignores_case: machine.conventions().ignores_case,
            ..Graph::default()
        }
    }

    pub(super) fn push(&mut self, node: Node) -> usize {
        self.by_path.entry(&node.file.path, self.nodes.len());
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// The node of the file with this real path.
    pub(super) fn node_at(&self, path: &Path) -> Option<usize> {
        self.by_path.get(path).copied()
    }

    /// The node that serves a request for `name` without a search.
    pub(super) fn answering(&self, name: &str) -> Option<usize> {
        if self.ignores_case {
            return self.by_name.get(name.to_ascii_lowercase()).copied();
        }
        self.by_name.get(name).copied()
    }

    /// Has `node` answer to `name`, unless another node does. A name with `$ORIGIN` means another
    /// file to each library.
    pub(super) fn add_name(&mut self, node: usize, name: &str) {
        if !name.starts_with('$') && !name.starts_with("@loader_path") {
            let name = if self.ignores_case {
                name.to_ascii_lowercase()
            } else {
                name.to_owned()
            };
            self.by_name.entry(name, node);
        }
    }

    /// Records why `node` would fail to load. `also` is to blame besides those that lead to it.
    pub(super) fn add_fault(
        &mut self,
        node: usize,
        also: Blame,
        reason: &dyn Fn(&Graph) -> Reason,
    ) {
        self.nodes[node].has_fault = true;
        if self.faults.len() < MAX_FAULTS {
            let blame = self.nodes[node].blame | also;
            self.faults.push(Fault {
                node,
                blame,
                reason: reason(self),
            });
        }
    }

    pub(super) fn add_warning(&mut self, node: usize, reason: Reason) {
        if self.warnings.len() < MAX_FAULTS {
            self.warnings.push(Fault {
                node,
                blame: self.nodes[node].blame,
                reason,
            });
        }
    }

    /// For each node, the links that lead to it, each with the node that it starts from.
    pub(super) fn dependents(&self) -> Vec<Vec<(usize, &Edge)>> {
        let mut dependents = vec![Vec::new(); self.nodes.len()];
        for (dependent, node) in self.nodes.iter().enumerate() {
            for edge in &node.edges {
                dependents[edge.to].push((dependent, edge));
            }
        }
        dependents
    }

    /// The nodes as the rest of mlfind sees them, in the same order. None is preloaded.
    pub(super) fn libraries(&self) -> Vec<LoadedLibrary> {
        let at_start = self.at_start();
        let is_required = self.required();
        let mut libraries = Vec::new();
        for (index, (node, dependents)) in self.nodes.iter().zip(self.dependents()).enumerate() {
            let mut library =
                LoadedLibrary::new(node.file.clone(), node.location.clone(), node.provenance);
            for name in dependents.iter().map(|(_, edge)| base_name(&edge.name)) {
                if !name.eq_ignore_ascii_case(&node.location.name) && name != node.file.own_name() {
                    push_new(&mut library.aliases, name.to_owned());
                }
            }
            if at_start[index] {
                library.load_time = LoadTime::Start;
            } else if is_required[index] {
                library.load_time = LoadTime::Dlopen;
            }
            libraries.push(library);
        }
        for root in self.roots.iter().rev() {
            libraries[root.node].file_use = Some(root.file_use);
        }
        libraries
    }

    /// `node`, the library that asked for it, and so on up to a root.
    pub(super) fn ancestry(&self, node: usize) -> impl Iterator<Item = &Node> {
        std::iter::successors(Some(&self.nodes[node]), |node| {
            Some(&self.nodes[node.parent?])
        })
    }

    /// The names that lead from a root to `node`, and on to the library `needed`.
    pub(super) fn chain(&self, node: usize, needed: Option<&str>) -> Chain {
        let mut names: Vec<String> = self
            .ancestry(node)
            .map(|node| node.asked_as.clone())
            .collect();
        names.reverse();
        names.extend(needed.map(str::to_owned));
        Chain(names)
    }

    /// For each node, whether `starts` lead to it over the links that `follows` allows.
    pub(super) fn reach(
        &self,
        mut starts: Vec<usize>,
        follows: &dyn Fn(EdgeKind) -> bool,
    ) -> Vec<bool> {
        let mut reached = vec![false; self.nodes.len()];
        while let Some(node) = starts.pop() {
            if !reached[node] {
                reached[node] = true;
                let edges = self.nodes[node]
                    .edges
                    .iter()
                    .filter(|edge| follows(edge.kind));
                starts.extend(edges.map(|edge| edge.to));
            }
        }
        reached
    }

    /// For each node, whether it is loaded when the program starts.
    pub(super) fn at_start(&self) -> Vec<bool> {
        let linked = self.roots.iter().filter(|root| root.is_linked);
        self.reach(linked.map(|root| root.node).collect(), &|kind| {
            kind == EdgeKind::Needs
        })
    }

    /// For each node, whether the program can't do without it.
    pub(super) fn required(&self) -> Vec<bool> {
        let roots = self
            .roots
            .iter()
            .filter(|root| root.file_use != FileUse::OptionalPlugin);
        self.reach(roots.map(|root| root.node).collect(), &|kind| {
            kind != EdgeKind::MayOpen
        })
    }

    /// The files that are only opened by some programs, and that would fail to load. A program that
    /// preloaded such a file would not start.
    pub(super) fn unsound_options(&self) -> Vec<PathBuf> {
        let is_required = self.required();
        let mut unsound = Vec::new();
        for (index, dependents) in self.dependents().iter().enumerate() {
            let may_open = |(_, edge): &(_, &Edge)| edge.kind == EdgeKind::MayOpen;
            if !is_required[index] && dependents.iter().any(may_open) {
                let reached = self.reach(vec![index], &|kind| kind != EdgeKind::MayOpen);
                let fails = |fault: &Fault| reached[fault.node] && !is_required[fault.node];
                if self.faults.iter().any(fails) {
                    unsound.push(self.nodes[index].file.path.clone());
                }
            }
        }
        unsound
    }

    /// The faults of what the program needs, and apart from them those of what it can do without.
    pub(super) fn faults_and_warnings(&self) -> (Blamed, Blamed) {
        let is_required = self.required();
        let mut faults = Blamed::new();
        let mut warnings = Blamed::new();
        for (index, fault) in self.faults.iter().chain(&self.warnings).enumerate() {
            let list = if index < self.faults.len() && is_required[fault.node] {
                &mut faults
            } else {
                &mut warnings
            };
            if !list.iter().any(|(_, said)| fault.reason.repeats(said)) {
                list.push((fault.blame, fault.reason.clone()));
            }
        }
        (faults, warnings)
    }

    /// The files for which another copy might cure a fault: the libraries that lead to a faulty
    /// library, and those that it needs. An SDK's own libraries are never swapped.
    pub(super) fn suspects(&self) -> Vec<PathBuf> {
        let mut suspects = Vec::new();
        // Passing over one of two namesakes would only leave both libraries on the other.
        for fault in &self.faults {
            if let Reason::Namesakes(_) = fault.reason {
                continue;
            }
            let mut nodes = Vec::from_iter(self.ancestry(fault.node));
            nodes.extend(nodes[0].edges.iter().map(|edge| &self.nodes[edge.to]));
            for node in nodes {
                if !node.provenance.is_sdks() && suspects.len() < MAX_SUSPECTS {
                    push_new(&mut suspects, node.file.path.clone());
                }
            }
        }
        suspects
    }

    /// Whether it has fewer faults than `other`, and not by losing a library that `other` has
    /// found.
    pub(super) fn is_better_than(&self, other: &Graph) -> bool {
        let was_found = |name: &str| other.nodes.iter().any(|node| node.asked_as == name);
        let is_lost = |fault: &Fault| matches!(&fault.reason, Reason::MissingLibrary { chain, .. } if was_found(chain.last()));
        // A compiler's runtime is for the device to have. Nothing says that it has any other
        // library.
        let is_runtime = |name: &str| {
            other.faults.iter().any(|fault| matches!(&fault.reason, Reason::OldRuntime { chain, .. } if chain.last() == name))
        };
        let is_left = self
            .left_to_device
            .iter()
            .any(|name| was_found(name) && !is_runtime(name));
        self.faults.len() < other.faults.len() && !self.faults.iter().any(is_lost) && !is_left
    }

    /// The indexes of all nodes, each after those that it needs. Libraries may need each other.
    pub(super) fn in_dependency_order(&self) -> Vec<usize> {
        let mut order = Vec::new();
        let mut seen = vec![false; self.nodes.len()];
        for start in 0..self.nodes.len() {
            // Each entry is a node, and how many of its links have been followed.
            let mut stack = vec![(start, 0)];
            while let Some((node, followed)) = stack.pop() {
                if followed == 0 && std::mem::replace(&mut seen[node], true) {
                    continue;
                }
                let Some(edge) = self.nodes[node].edges.get(followed) else {
                    order.push(node);
                    continue;
                };
                stack.push((node, followed + 1));
                if edge.kind == EdgeKind::Needs {
                    stack.push((edge.to, 0));
                }
            }
        }
        order
    }
}
