//! Whether each library has the symbols that are imported from it, where an import names its
//! library, as in PE and Mach-O.

use super::Provenance;
use super::graph::{EdgeKind, Graph};
use crate::formats;
use crate::system::machine::Machine;
use crate::system::reason::Reason;

pub(super) fn check(machine: &Machine, graph: &mut Graph) {
    for dependent in 0..graph.nodes.len() {
        let node = &graph.nodes[dependent];
        let mut suppliers = node.edges.iter().map(|edge| &graph.nodes[edge.to]);
        if node.is_known_good || suppliers.all(|supplier| supplier.provenance == Provenance::System)
        {
            continue;
        }
        let imports = formats::imports_by_library(&node.file.path, &machine.target);
        for (library, mut symbols) in imports.unwrap_or_default() {
            let mut edges = graph.nodes[dependent].edges.iter();
            let Some(edge) =
                edges.find(|edge| edge.kind == EdgeKind::Needs && edge.name == library)
            else {
                continue;
            };
            let supplier = &graph.nodes[edge.to];
            if supplier.provenance == Provenance::System {
                continue;
            }
            let Some(exports) = machine.export_names(&supplier.file) else {
                continue;
            };
            symbols.retain(|symbol| !exports.has(symbol));
            if !symbols.is_empty() {
                let suspects = vec![supplier.file.found.clone()];
                graph.add_fault(dependent, supplier.blame, &|graph| Reason::MissingSymbols {
                    chain: graph.chain(dependent, None),
                    symbols: symbols.clone(),
                    suspects: suspects.clone(),
                    is_lazy: false,
                });
            }
        }
    }
}
