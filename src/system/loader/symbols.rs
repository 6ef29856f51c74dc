//! Whether every undefined symbol of a library is in what will be loaded. A dependency may be
//! there, and meet every version need, and still be too old.

use std::sync::Arc;

use super::graph::{EdgeKind, Graph, Node};
use super::search::{Launch, in_system};
use super::{Blame, LoadTime, Member, Provenance};
use crate::formats::{Binding, Import, VersionNeed};
use crate::spec::{Opened, Set, drivers, is_driver_library, is_driver_symbol, sdk};
use crate::system::machine::{File, Machine, Unresolved};
use crate::system::reason::Reason;

pub(super) const LIBC: &str = "libc.so.6";
pub(super) const LIBSTDCXX: &str = "libstdc++.so.6";

/// What a Rust program has loaded, where the C library is glibc. A program with C++ in it also has
/// the first.
pub(super) const RUNTIMES: [&str; 7] = [
    LIBSTDCXX,
    LIBC,
    "libm.so.6",
    "libgcc_s.so.1",
    "libpthread.so.0",
    "libdl.so.2",
    "librt.so.1",
];

/// Each release of these libraries adds its symbols under a new version, so checking the version
/// needs is enough.
fn is_runtime(machine: &Machine, name: &str) -> bool {
    machine.loader.is_system_library(name)
        || name.starts_with("libstdc++")
        || name.starts_with("libgcc_s")
}

/// Adds a fault for each library of `graph` that needs a symbol which it won't get.
pub(super) fn check(
    machine: &Machine,
    launch: &Launch,
    members: &[Arc<dyn Member>],
    graph: &mut Graph,
) {
    let at_start = graph.at_start();
    let mut of_start = Unresolved::default();
    let mut of_later = Unresolved::default();
    for (index, node) in graph.nodes.iter().enumerate() {
        let mut imports = not_in_dependencies(machine, graph, node);
        imports.retain(|import| !is_supplied_later(members, &import.name));
        let pool = if at_start[index] {
            &mut of_start
        } else {
            &mut of_later
        };
        pool.add(&node.file, index, imports);
    }
    if of_start.is_empty() && of_later.is_empty() {
        return;
    }

    // A library may lean on any other that is loaded. At the start, no plugin is.
    let has_cxx = members
        .iter()
        .any(|member| member.sdk().headers.cxx.is_some());
    let runtimes = match (graph.is_whole, has_cxx) {
        (true, _) => &[][..],
        (false, true) => &RUNTIMES[..],
        (false, false) => &RUNTIMES[1..],
    };
    let scope = |time: LoadTime| {
        let nodes = graph
            .nodes
            .iter()
            .zip(&at_start)
            .filter(|(_, is_at_start)| **is_at_start || time != LoadTime::Start);
        with_system_libraries(
            machine,
            graph,
            nodes.map(|(node, _)| node.file.clone()).collect(),
            runtimes,
        )
    };
    let Some(start_scope) = scope(LoadTime::Start) else {
        return;
    };
    let later_scope = scope(LoadTime::Dlopen);
    for file in &start_scope {
        machine.strike_off(&mut of_start, file);
        machine.strike_off(&mut of_later, file);
    }
    for (index, _) in of_later.remaining() {
        graph.nodes[index].leans_on_plugin = true;
    }
    for file in later_scope.as_deref().unwrap_or_default() {
        machine.strike_off(&mut of_later, file);
    }

    let mut by_node = vec![Vec::new(); graph.nodes.len()];
    // A library that can't be seen from here might have any symbol.
    if later_scope.is_none() {
        of_later = Unresolved::default();
    }
    for (index, import) in [of_start.remaining(), of_later.remaining()].concat() {
        by_node[index].push(import);
    }
    for (index, imports) in by_node.into_iter().enumerate() {
        // `dlopen` and a linker want every symbol at once.
        let may_wait = graph.is_whole && at_start[index] && !launch.binds_now;
        let latest = if may_wait {
            Binding::AtFirstCall
        } else {
            Binding::AtLoad
        };
        report(machine, graph, index, imports, latest);
    }
}

/// The imports of a node that none of its own dependencies has.
fn not_in_dependencies(machine: &Machine, graph: &Graph, node: &Node) -> Vec<Import> {
    let needed: Vec<&Node> = dependencies(graph, node).collect();
    // A distribution's libraries fit each other, unless one of them gets another in its place.
    let is_systems = |node: &Node| node.provenance == Provenance::System;
    let is_among_its_own = is_systems(node)
        && !node.file.binary.is_program
        && needed.iter().all(|node| is_systems(node));
    // The driver's lesser libraries are not read, and may have any symbol.
    let is_of_family = |name: &String| drivers().any(|driver| driver.has_in_family(name));
    let needs_unread = node.file.binary.needed.iter().any(is_of_family);
    if node.is_known_good || node.has_fault || node.is_lazy || is_among_its_own || needs_unread {
        return Vec::new();
    }
    let files: Vec<&File> = needed.iter().map(|node| &node.file).collect();
    let wanted =
        |need: Option<&VersionNeed>| need.is_none_or(|need| !is_runtime(machine, &need.library));
    machine.unresolved(&node.file, &files, &wanted)
}

fn dependencies<'a>(graph: &'a Graph, node: &'a Node) -> impl Iterator<Item = &'a Node> {
    let edges = node
        .edges
        .iter()
        .filter(|edge| edge.kind == EdgeKind::Needs);
    edges.map(|edge| &graph.nodes[edge.to])
}

/// A fault, or only a warning if `latest` allows it and the loader looks each symbol up at its first call.
fn report(
    machine: &Machine,
    graph: &mut Graph,
    index: usize,
    mut imports: Vec<Import>,
    latest: Binding,
) {
    let mut is_lazy = false;
    if machine.conventions().binds_lazily && !imports.is_empty() {
        let known = machine.bindings(&graph.nodes[index].file);
        let bindings =
            |import: &Import| *known.get(import.index as usize).unwrap_or(&Binding::AtLoad);
        // The loader looks up only what a relocation refers to.
        imports.retain(|import| bindings(import) != Binding::Never);
        is_lazy = latest == Binding::AtFirstCall
            && imports
                .iter()
                .all(|import| bindings(import) == Binding::AtFirstCall);
    }
    let Some(first) = imports.first() else { return };
    let node = &graph.nodes[index];
    let suspects = suspects(machine, node, first, dependencies(graph, node).collect());
    let also = suspects
        .iter()
        .fold(Blame::NOBODY, |blame, suspect| blame | suspect.blame);
    let suspects: Vec<_> = suspects
        .iter()
        .map(|suspect| suspect.file.found.clone())
        .collect();
    let reason = |graph: &Graph| Reason::MissingSymbols {
        chain: graph.chain(index, None),
        symbols: imports.iter().map(|import| import.name.clone()).collect(),
        suspects: suspects.clone(),
        is_lazy,
    };
    if is_lazy {
        graph.add_warning(index, reason(graph));
    } else {
        graph.add_fault(index, also, &reason);
    }
}

/// Whether a symbol is the driver's, or one that an SDK gives its providers as it opens them.
fn is_supplied_later(members: &[Arc<dyn Member>], name: &str) -> bool {
    let is_bridge =
        |row: &Opened| matches!(row.lookup, sdk::Lookup::Bridge(symbol) if symbol == name);
    let has_bridge = |member: &Arc<dyn Member>| member.sdk().opens.iter().any(is_bridge);
    is_driver_symbol(name) || members.iter().any(has_bridge)
}

/// `files`, the system's libraries called `names`, and all that those need of the system. `None` if
/// a library that is needed can't be seen from here, since that library might have any symbol.
pub(super) fn with_system_libraries(
    machine: &Machine,
    graph: &Graph,
    mut files: Vec<File>,
    names: &[&str],
) -> Option<Vec<File>> {
    let mut held = Set::default();
    files.extend(names.iter().filter_map(|name| in_system(machine, name)));
    files.retain(|file| held.insert(&file.path));
    let mut visited = 0;
    while let Some(file) = files.get(visited).cloned() {
        visited += 1;
        let edges = graph
            .node_at(&file.path)
            .map_or(&[][..], |node| &graph.nodes[node].edges);
        let is_linked =
            |name: &str| name.contains('/') && edges.iter().any(|edge| edge.name == name);
        let needed = file.binary.needed.iter();
        for name in needed.filter(|name| !is_driver_library(name)) {
            let needed = match graph.answering(name) {
                Some(node) => graph.nodes[node].file.clone(),
                None if is_linked(name) => continue,
                None => in_system(machine, name)?,
            };
            if held.insert(&needed.path) {
                files.push(needed);
            }
        }
    }
    Some(files)
}

/// The dependencies of `dependent` that should have had `import`.
fn suspects<'a>(
    machine: &Machine,
    dependent: &Node,
    import: &Import,
    mut needed: Vec<&'a Node>,
) -> Vec<&'a Node> {
    let is_named = |node: &Node| match import.version_need {
        Some(version_need) => {
            dependent.file.binary.version_needs[version_need].library == node.file.own_name()
        }
        None => {
            let stem = node
                .location
                .name
                .trim_start_matches("lib")
                .split('.')
                .next()
                .unwrap_or_default();
            import.name.to_lowercase().contains(&stem.to_lowercase())
        }
    };
    needed.retain(|node| !is_runtime(machine, &node.location.name));
    if needed.iter().any(|node| is_named(node)) {
        needed.retain(|node| is_named(node));
    }
    needed
}
