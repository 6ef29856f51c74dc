//! The libraries of a process, and which of them asks for which.

use std::path::PathBuf;

use super::Provenance;
use super::rules::SearchScope;
use crate::machine::disk::File;
use crate::machine::location::Location;
use crate::reason::{Chain, Reason};
use crate::select::{Blame, FileUse};
use crate::text::push_new;

/// How many libraries are tried for a later copy, in one round.
const MAX_SUSPECTS: usize = 16;

/// Nodes are in the order in which the loader comes upon them, and refer to each other by index.
#[derive(Default)]
pub(super) struct Graph {
    pub(super) nodes: Vec<Node>,
    pub(super) roots: Vec<Root>,
    pub(super) faults: Vec<Fault>,
    /// What would fail only some programs.
    pub(super) doubts: Vec<Fault>,
}

/// One library.
pub(super) struct Node {
    pub(super) file: File,
    pub(super) location: Location,
    pub(super) provenance: Provenance,
    /// Where it looks for what it needs.
    pub(super) scope: SearchScope,
    /// The library that asked for it first.
    pub(super) parent: Option<usize>,
    /// The name that it was first asked for by.
    pub(super) asked_as: String,
    /// The members on whose account it is there.
    pub(super) blame: Blame,
    pub(super) links: Vec<Link>,
    /// Whether it needs something that a linker would miss, such as the driver.
    pub(super) allows_undefined: bool,
}

/// One library's request for another.
pub(super) struct Link {
    pub(super) name: String,
    pub(super) to: usize,
    pub(super) kind: LinkKind,
}

/// How one library asks for another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LinkKind {
    /// It lists the other as a dependency.
    Needs,
    /// It opens the other by name while it runs.
    Opens,
    /// The same, but only for some programs, or it does without.
    MayOpen,
}

/// A library that is there because an install was selected.
pub(super) struct Root {
    pub(super) node: usize,
    pub(super) file_use: FileUse,
    /// Whether the program itself links it.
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

impl Graph {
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
        follows: &dyn Fn(LinkKind) -> bool,
    ) -> Vec<bool> {
        let mut reached = vec![false; self.nodes.len()];
        while let Some(node) = starts.pop() {
            if !reached[node] {
                reached[node] = true;
                let links = self.nodes[node]
                    .links
                    .iter()
                    .filter(|link| follows(link.kind));
                starts.extend(links.map(|link| link.to));
            }
        }
        reached
    }

    /// For each node, whether it is loaded when the program starts.
    pub(super) fn at_start(&self) -> Vec<bool> {
        let linked = self.roots.iter().filter(|root| root.is_linked);
        self.reach(linked.map(|root| root.node).collect(), &|kind| {
            kind == LinkKind::Needs
        })
    }

    /// For each node, whether the program can't do without it.
    pub(super) fn required(&self) -> Vec<bool> {
        let roots = self
            .roots
            .iter()
            .filter(|root| root.file_use != FileUse::OptionalPlugin);
        self.reach(roots.map(|root| root.node).collect(), &|kind| {
            kind != LinkKind::MayOpen
        })
    }

    /// The files that are only opened by some programs, and that would fail to load. A program that
    /// listed one would not start.
    pub(super) fn unsound_options(&self) -> Vec<PathBuf> {
        let is_required = self.required();
        let mut unsound = Vec::new();
        for link in self.nodes.iter().flat_map(|node| &node.links) {
            if link.kind == LinkKind::MayOpen && !is_required[link.to] {
                let reached = self.reach(vec![link.to], &|kind| kind != LinkKind::MayOpen);
                if self
                    .faults
                    .iter()
                    .any(|fault| reached[fault.node] && !is_required[fault.node])
                {
                    push_new(&mut unsound, self.nodes[link.to].file.path.clone());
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
        for (index, fault) in self.faults.iter().chain(&self.doubts).enumerate() {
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

    /// The files, other than the SDKs' own, of which another copy might cure a fault: those that
    /// lead to a faulty library, and those that it needs.
    pub(super) fn suspects(&self) -> Vec<PathBuf> {
        let mut suspects = Vec::new();
        for fault in &self.faults {
            let needed = self.nodes[fault.node]
                .links
                .iter()
                .map(|link| &self.nodes[link.to]);
            for node in self.ancestry(fault.node).chain(needed) {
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
        let is_lost = |fault: &Fault| match &fault.reason {
            Reason::MissingLibrary { chain, .. } => {
                other.nodes.iter().any(|node| node.asked_as == chain.last())
            }
            _ => false,
        };
        self.faults.len() < other.faults.len() && !self.faults.iter().any(is_lost)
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
                let Some(link) = self.nodes[node].links.get(followed) else {
                    order.push(node);
                    continue;
                };
                stack.push((node, followed + 1));
                if link.kind == LinkKind::Needs {
                    stack.push((link.to, 0));
                }
            }
        }
        order
    }
}
