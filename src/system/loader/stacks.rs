//! From 2.41 on, glibc makes the stack executable only when a program starts.

use super::graph::Graph;
use super::{Blame, LoadTime};
use crate::spec::{Platform, Version};
use crate::system::machine::Machine;
use crate::system::reason::Reason;

/// Adds a fault for each library whose `PT_GNU_STACK` asks for an executable stack later than that.
/// `main_libraries` is when the SDKs themselves are loaded.
pub(super) fn check(machine: &Machine, graph: &mut Graph, main_libraries: LoadTime) {
    let mut asking: Vec<usize> = (0..graph.nodes.len()).collect();
    asking.retain(|node| graph.nodes[*node].file.binary.has_executable_stack);
    if asking.is_empty() {
        return;
    }
    let at_start = graph.at_start();
    let tunables = machine.env.get("GLIBC_TUNABLES").unwrap_or_default();
    let is_executable_anyway = main_libraries == LoadTime::Start
        && asking.iter().any(|node| at_start[*node])
        || tunables
            .to_string_lossy()
            .contains("glibc.rtld.execstack=2");
    let system = machine.operating_system();
    let is_strict = system
        .version_of(Platform::Glibc)
        .is_some_and(|glibc| *glibc >= Version::of(&[2, 41]));
    if is_strict && !is_executable_anyway {
        for node in asking {
            graph.add_fault(node, Blame::NOBODY, &|graph| {
                Reason::ExecutableStack(graph.nodes[node].file.path.clone())
            });
        }
    }
}
