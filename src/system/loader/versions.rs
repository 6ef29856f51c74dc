//! Version needs: the symbol versions, such as `GLIBC_2.38`, that one library asks of another.

use super::graph::Graph;
use super::search::in_system;
use super::{Blame, Provenance};
use crate::formats::{Binary, VersionNeed};
use crate::spec::{Version, is_driver_library, sort};
use crate::system::machine::Machine;
use crate::system::reason::Reason;

/// `GLIBC_` for `GLIBC_2.38`.
pub(crate) fn family(version: &str) -> &str {
    version.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

/// 2.38 for `GLIBC_2.38`.
pub(crate) fn numbers(version: &str) -> Option<Version> {
    Version::first_in(&version[family(version).len()..])
}

/// The loader lets a library with no versions at all pass.
fn is_met(need: &VersionNeed, supplier: &Binary) -> bool {
    supplier.version_definitions.is_empty() || supplier.version_definitions.contains(&need.version)
}

/// Whether `supplier` has every version that `dependent` asks of its dependency `name`.
pub(super) fn are_met(dependent: &Binary, name: &str, supplier: &Binary) -> bool {
    dependent
        .version_needs
        .iter()
        .all(|need| need.library != name || is_met(need, supplier))
}

/// Whether the node `dependent` asks a version of a library that has none. A linker refuses that.
pub(super) fn asks_unversioned_library(graph: &Graph, dependent: usize) -> bool {
    let needs = graph.nodes[dependent].file.binary.version_needs.iter();
    let mut suppliers = needs.filter_map(|need| graph.answering(&need.library));
    suppliers.any(|supplier| {
        graph.nodes[supplier]
            .file
            .binary
            .version_definitions
            .is_empty()
    })
}

/// Adds a fault for each version need that the loader would refuse.
pub(super) fn check(machine: &Machine, graph: &mut Graph) {
    for dependent in 0..graph.nodes.len() {
        let binary = graph.nodes[dependent].file.binary.clone();
        if !graph.nodes[dependent].is_known_good {
            for needs in binary.version_needs.chunk_by(|a, b| a.library == b.library) {
                check_needs(machine, graph, dependent, needs);
            }
            check_glibc(machine, graph, dependent);
        }
    }
}

/// The oldest glibc that has `version`, if that is one of glibc's.
pub(crate) fn glibc_with(version: &str) -> Option<Version> {
    match family(version) {
        "GLIBC_ABI_DT_RELR" => Version::known(&[2, 36]),
        "GLIBC_" => numbers(version),
        _ => None,
    }
}

/// Holds the node `dependent` to the target's glibc. The target has its own system libraries.
fn check_glibc(machine: &Machine, graph: &mut Graph, dependent: usize) {
    let node = &graph.nodes[dependent];
    let Some(limit) = &machine.target.glibc else {
        return;
    };
    let needs = node.file.binary.version_needs.iter();
    let newest = needs
        .filter_map(|need| Some((glibc_with(&need.version)?, need.library.clone())))
        .max();
    let is_shipped = node.provenance != Provenance::System || node.parent.is_none();
    if let Some((wanted, library)) = newest.filter(|(wanted, _)| is_shipped && wanted > limit) {
        graph.add_fault(dependent, Blame::NOBODY, &|graph| Reason::NewerThanTarget {
            chain: graph.chain(dependent, Some(&library)),
            wanted: wanted.clone(),
            limit: limit.clone(),
        });
    }
}

/// Checks what the node `dependent` needs of one library.
fn check_needs(machine: &Machine, graph: &mut Graph, dependent: usize, needs: &[VersionNeed]) {
    let name = needs[0].library.as_str();
    let (supplier, also) = match graph.answering(name) {
        Some(node) => (
            Some(graph.nodes[node].file.clone()),
            graph.nodes[node].blame,
        ),
        None if machine.loader.is_system_library(name) => {
            (machine.in_default_dirs(name), Blame::NOBODY)
        }
        None => {
            let node = &graph.nodes[dependent];
            let is_dependency = || node.file.binary.needed.iter().any(|needed| needed == name);
            // A dependency that is missing has been reported. The loader has expanded `$ORIGIN` in
            // the names of its libraries, but not in those of the version needs.
            let is_unloaded = name.starts_with('$') || !node.has_fault && !is_dependency();
            if is_unloaded
                && !is_driver_library(name)
                && (graph.is_whole || in_system(machine, name).is_none())
            {
                let version = &needs[0].version;
                graph.add_fault(dependent, Blame::NOBODY, &|graph| {
                    Reason::VersionOfNoDependency {
                        chain: graph.chain(dependent, None),
                        library: name.to_owned(),
                        version: version.clone(),
                    }
                });
            }
            return;
        }
    };
    let Some(supplier) = supplier else { return };
    let mut unmet: Vec<&str> = needs
        .iter()
        .filter(|need| !is_met(need, &supplier.binary))
        .map(|need| &*need.version)
        .collect();
    // Of each family, only the highest version is worth a word.
    sort(&mut unmet, &|a, b| {
        (family(b), numbers(b)).cmp(&(family(a), numbers(a)))
    });
    unmet.dedup_by_key(|version| family(version));
    for wanted in unmet {
        let is_toolchains = machine.root().is_none()
            && machine
                .default_dirs()
                .contains(&machine.found_dir(&supplier));
        let defined = supplier.binary.version_definitions.iter();
        let newest = defined
            .filter(|version| family(version) == family(wanted))
            .max_by_key(|version| numbers(version));
        graph.add_fault(dependent, also, &|graph| {
            let chain = graph.chain(dependent, Some(name));
            let wanted = wanted.to_owned();
            if is_toolchains {
                return Reason::NewerThanToolchain { chain, wanted };
            }
            Reason::MissingVersion {
                chain,
                wanted,
                file: supplier.found.clone(),
                newest: newest.cloned(),
            }
        });
    }
}
