//! From 2.41 on, glibc makes the stack executable only when a program starts.

use super::Program;
use super::graph::{Fault, Graph};
use crate::reason::Reason;
use crate::sdk::Platform;
use crate::version::Version;

/// A fault for each library that asks for such a stack later than that.
pub(super) fn faults(program: Program, graph: &Graph) -> Vec<Fault> {
    let asking = graph
        .nodes
        .iter()
        .enumerate()
        .filter(|(_, node)| node.file.binary.has_executable_stack);
    let asking: Vec<_> = asking.collect();
    if asking.is_empty() {
        return Vec::new();
    }
    let machine = program.machine;
    let at_start = graph.at_start();

    let is_executable_anyway = !program.loads_at_run_time()
        && asking.iter().any(|(index, _)| at_start[*index])
        || machine.env.get("GLIBC_TUNABLES").is_some_and(|tunables| {
            tunables
                .to_string_lossy()
                .contains("glibc.rtld.execstack=2")
        });
    let system = machine.operating_system();
    if is_executable_anyway
        || system
            .version_of(Platform::Glibc)
            .is_none_or(|glibc| *glibc < Version::of(&[2, 41]))
    {
        return Vec::new();
    }
    let faults = asking.into_iter().map(|(index, node)| Fault {
        node: index,
        blame: node.blame,
        reason: Reason::ExecutableStack(node.file.path.clone()),
    });
    faults.collect()
}
