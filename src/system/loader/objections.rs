//! What one system has against a library: its loader's own objections, and a compiler's runtime
//! that is too old.

use super::graph::Graph;
use super::{Blame, Provenance};
use crate::spec::Severity;
use crate::system::machine::{File, Machine};
use crate::system::reason::Reason;

pub(super) fn check(machine: &Machine, graph: &mut Graph) {
    for dependent in 0..graph.nodes.len() {
        let node = &graph.nodes[dependent];
        if node.provenance == Provenance::System {
            continue;
        }
        let File { path, binary, .. } = &node.file;
        let of_loader = || {
            machine
                .loader
                .objection(path, binary, &|| machine.oldest_macos())
        };
        match old_runtime(machine, graph, dependent).or_else(of_loader) {
            Some((Severity::Error, reason)) => {
                graph.add_fault(dependent, Blame::NOBODY, &|_| reason.clone())
            }
            Some((Severity::Warning, reason)) => graph.add_warning(dependent, reason),
            None => {}
        }
    }
}

fn old_runtime(machine: &Machine, graph: &Graph, dependent: usize) -> Option<(Severity, Reason)> {
    let node = &graph.nodes[dependent];
    node.edges.iter().find_map(|edge| {
        let runtime = machine.loader.runtime_of(&edge.name)?;
        let wanted = (runtime.oldest_for)(&node.file.binary)?;
        let file = &graph.nodes[edge.to].file;
        let has = file.binary.stamp.as_ref()?.truncated(2);
        if has.part(0) != wanted.part(0) || has >= wanted {
            return None;
        }
        let reason = Reason::OldRuntime {
            chain: graph.chain(dependent, Some(&edge.name)),
            file: file.found.clone(),
            has,
            wanted,
            fix: runtime.fix,
        };
        Some((Severity::Error, reason))
    })
}
