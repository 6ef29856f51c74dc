//! Whether every symbol that a library needs is in what will be loaded. A dependency may be there,
//! and have every version that is asked of it, and still be too old.

use std::path::PathBuf;

use super::graph::{Fault, Graph, LinkKind, Node};
use super::{Program, Provenance, rules};
use crate::inspect::{Import, VersionNeed};
use crate::machine::Machine;
use crate::machine::disk::File;
use crate::reason::{Chain, Reason};
use crate::sdk::{Plugin, is_driver_library, is_driver_symbol};
use crate::select::{Blame, FileUse};
use crate::text::push_new;

const LIBC: &str = "libc.so.6";
const LIBSTDCXX: &str = "libstdc++.so.6";
/// What a Rust program has loaded, where the C library is glibc. One that has C++ in it also has
/// the first.
const RUNTIMES: [&str; 7] = [
    LIBSTDCXX,
    LIBC,
    "libm.so.6",
    "libgcc_s.so.1",
    "libpthread.so.0",
    "libdl.so.2",
    "librt.so.1",
];
/// How the names start that newer releases of glibc and libstdc++ make code refer to.
const OF_NEWER_RUNTIMES: &[&str] = &[
    "__isoc",
    "__libc_",
    "__cxa_",
    "_ZSt",
    "_ZNSt",
    "_ZNKSt",
    "arc4random",
    "strlcpy",
    "strlcat",
    "__strlc",
    "gettid",
    "getentropy",
    "close_range",
    "pthread_cond_clock",
    "pthread_mutex_clock",
    "_dl_find_object",
];

/// Each release of these adds its symbols under a new version, so checking the versions is enough.
fn is_runtime(machine: &Machine, name: &str) -> bool {
    rules::is_part_of_the_system(machine, name)
        || name.starts_with("libstdc++")
        || name.starts_with("libgcc_s")
}

/// A fault for each library of `graph` that needs a symbol which it won't get.
pub(super) fn faults(program: Program, graph: &Graph) -> Vec<Fault> {
    let machine = program.machine;
    let at_start = graph.at_start();
    let wanted = |version_need: Option<&VersionNeed>| {
        version_need.is_none_or(|version_need| !is_runtime(machine, &version_need.library))
    };
    let has_cxx = program
        .set
        .iter()
        .any(|member| member.cxx_standard().is_some());
    let runtimes = if has_cxx {
        &RUNTIMES[..]
    } else {
        &RUNTIMES[1..]
    };
    let mut faults = Vec::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        if node.provenance == Provenance::System
            || graph.faults.iter().any(|fault| fault.node == index)
        {
            continue;
        }
        let needed = node
            .links
            .iter()
            .filter(|link| link.kind == LinkKind::Needs);
        let needed: Vec<&Node> = needed.map(|link| &graph.nodes[link.to]).collect();
        let files: Vec<&File> = needed.iter().map(|node| &node.file).collect();
        let mut imports = machine.unresolved_cached(&node.file, &files, &wanted);
        imports.retain(|import| !is_supplied_later(program, &import.name));
        if imports.is_empty() {
            continue;
        }
        // A library may lean on any other that is loaded. At the start, no plugin is.
        let others = graph
            .nodes
            .iter()
            .zip(&at_start)
            .filter(|(_, other)| **other || !at_start[index]);
        let Some(scope) = with_system_libraries(
            machine,
            others.map(|(node, _)| node.file.clone()).collect(),
            runtimes,
        ) else {
            continue;
        };
        for file in &scope {
            machine.strike_off(&mut imports, &node.file.binary.version_needs, file);
        }
        let Some(first) = imports.first() else {
            continue;
        };
        let suspects = suspects(machine, node, first, needed);
        faults.push(Fault {
            node: index,
            blame: suspects
                .iter()
                .fold(node.blame, |blame, suspect| blame | suspect.blame),
            reason: Reason::MissingSymbols {
                chain: graph.chain(index, None),
                symbols: imports.into_iter().map(|import| import.name).collect(),
                suspects: suspects
                    .iter()
                    .map(|suspect| suspect.file.found.clone())
                    .collect(),
            },
        });
    }
    faults
}

/// Whether a symbol is the driver's, or one that an SDK gives its providers as it opens them.
fn is_supplied_later(program: Program, name: &str) -> bool {
    let mut plugins = program.set.iter().flat_map(|member| member.sdk().plugins);
    is_driver_symbol(name)
        || plugins.any(|plugin| matches!(plugin, Plugin::Bridge { symbol, .. } if *symbol == name))
}

/// `files`, the system's libraries called `names`, and all that those need of the system. `None` if
/// one that is needed can't be seen from here, since that one might have any symbol.
fn with_system_libraries(
    machine: &Machine,
    mut files: Vec<File>,
    names: &[&str],
) -> Option<Vec<File>> {
    files.extend(
        names
            .iter()
            .filter_map(|name| rules::in_system(machine, name)),
    );
    let mut visited = 0;
    while let Some(binary) = files.get(visited).map(|file| file.binary.clone()) {
        visited += 1;
        for needed in binary.needed.iter().filter(|name| !is_driver_library(name)) {
            let answers = |file: &File| file.own_name() == *needed || file.found.ends_with(needed);
            if !files.iter().any(answers) {
                files.push(rules::in_system(machine, needed)?);
            }
        }
    }
    Some(files)
}

/// Those of the libraries that `user` needs that should have had `import`.
fn suspects<'a>(
    machine: &Machine,
    user: &Node,
    import: &Import,
    mut needed: Vec<&'a Node>,
) -> Vec<&'a Node> {
    let is_named = |node: &Node| match import.version_need {
        Some(version_need) => {
            user.file.binary.version_needs[version_need].library == node.file.own_name()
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

/// A fault for each archive that was built for a newer C or C++ runtime than the target has. Any
/// other symbol may come from the rest of the program, or belong to an object that no program
/// takes.
pub(super) fn archive_faults(program: Program) -> Vec<(Blame, Reason)> {
    let machine = program.machine;
    let mut archives = Vec::new();
    for (member, selected) in program.set.iter().enumerate() {
        for file in selected
            .files
            .iter()
            .filter(|file| matches!(file.file_use, FileUse::Archive(_)))
        {
            archives.extend(
                machine
                    .archive_symbols(&file.file)
                    .map(|symbols| (member, &file.file, symbols)),
            );
        }
    }
    let mut faults = Vec::new();
    for (member, archive, symbols) in &archives {
        let is_runtimes = |name: &&String| {
            OF_NEWER_RUNTIMES
                .iter()
                .any(|start| name.starts_with(start))
                && archives
                    .iter()
                    .all(|(_, _, other)| !other.defined.contains(*name))
        };
        let mut imports: Vec<Import> = symbols
            .needed
            .iter()
            .filter(is_runtimes)
            .cloned()
            .map(Import::of)
            .collect();
        if imports.is_empty() {
            continue;
        }
        let runtimes = with_system_libraries(machine, Vec::new(), &RUNTIMES);
        for runtime in runtimes.iter().flatten() {
            machine.strike_off(&mut imports, &[], runtime);
        }
        // Nothing is known of a runtime that can't be seen from here.
        let mut suspects: Vec<PathBuf> = Vec::new();
        imports.retain(|import| {
            let is_cxx = import.name.starts_with("_Z") || import.name.starts_with("__cxa_");
            let runtime = rules::in_system(machine, if is_cxx { LIBSTDCXX } else { LIBC });
            runtime
                .map(|runtime| push_new(&mut suspects, runtime.found))
                .is_some()
        });
        if runtimes.is_some() && !imports.is_empty() {
            let symbols = imports.into_iter().map(|import| import.name).collect();
            let chain = Chain(vec![archive.file_name()]);
            faults.push((
                Blame::of(*member),
                Reason::MissingSymbols {
                    chain,
                    symbols,
                    suspects,
                },
            ));
        }
    }
    faults
}
