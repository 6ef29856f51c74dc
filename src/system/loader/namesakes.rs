//! A process holds one library for each SONAME. Where two libraries that `link_library` names each
//! come with their own `libggml.so`, one of them would run on the other's copy.

use super::graph::{EdgeKind, Graph};
use super::{InstallSet, Provenance};
use crate::spec::{SdkLibraryName, base_name};
use crate::system::machine::{File, Machine};
use crate::system::reason::Reason;

/// Whether no other file of this name can stand in for `library`. A newer `libstdc++.so.6` or
/// `libgomp.so.1` can, and their symbol versions say so. An SDK has rules of its own.
pub(super) fn must_be_unique(machine: &Machine, library: &File) -> bool {
    let name = library.own_name();
    let is_runtime =
        !library.binary.version_definitions.is_empty() && machine.in_default_dirs(&name).is_some();
    !is_runtime && SdkLibraryName::of(&name).is_none()
}

/// Adds a fault for each library that would get another file than the one that it came with.
pub(super) fn check(set: InstallSet, graph: &mut Graph) {
    if !set.members.iter().any(|member| member.sdk().is_custom) {
        return;
    }
    let machine = set.machine;
    let mut clashes = Vec::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        let mut wanted = Vec::new();
        if let Some(first) = graph.answering(&node.file.own_name()) {
            wanted.push((node.file.clone(), first));
        }
        for edge in &node.edges {
            if edge.kind == EdgeKind::Needs && graph.nodes[edge.to].parent != Some(index) {
                let beside = machine.library_in(&node.own_dirs(), base_name(&edge.name));
                wanted.extend(beside.map(|file| (file, edge.to)));
            }
        }
        for (file, held) in wanted {
            let held = &graph.nodes[held];
            let blame = node.blame | held.blame;
            if set.has_custom_library(blame)
                && held.provenance != Provenance::System
                && file.path != held.file.path
                && must_be_unique(machine, &file)
                && !file.has_contents_of(&held.file)
            {
                clashes.push((index, blame, [held.file.found.clone(), file.found]));
            }
        }
    }
    for (node, blame, files) in clashes {
        graph.add_fault(node, blame, &|_| Reason::Namesakes(files.clone()));
    }
}
