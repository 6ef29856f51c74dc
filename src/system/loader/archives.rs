//! Whether a static library was built for a newer C or C++ runtime than the target has.

use std::path::PathBuf;

use super::graph::Graph;
use super::search::in_system;
use super::symbols::{LIBC, LIBSTDCXX, RUNTIMES, with_system_libraries};
use super::{Blame, FileUse, InstallSet};
use crate::formats::Import;
use crate::spec::text::push_new;
use crate::system::machine::symbols::Unresolved;
use crate::system::reason::{Chain, Reason};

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

/// A fault for each archive that was built for a newer C or C++ runtime than the target has. Any
/// other symbol may come from the rest of the program, or belong to an object that no program
/// takes.
pub(super) fn faults(set: InstallSet) -> Vec<(Blame, Reason)> {
    let machine = set.machine;
    let mut archives = Vec::new();
    for (member, selected) in set.members.iter().enumerate() {
        for file in selected
            .files()
            .iter()
            .filter(|file| matches!(file.file_use, FileUse::Archive(_)))
        {
            archives.extend(
                file.file
                    .archive_symbols()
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
        let imports: Vec<Import> = symbols
            .needed
            .iter()
            .filter(is_runtimes)
            .cloned()
            .map(Import::of)
            .collect();
        if imports.is_empty() {
            continue;
        }
        let runtimes = with_system_libraries(machine, &Graph::default(), Vec::new(), &RUNTIMES);
        let mut unresolved = Unresolved::default();
        unresolved.add(archive, 0, imports);
        for runtime in runtimes.iter().flatten() {
            machine.strike_off(&mut unresolved, runtime);
        }
        let mut imports: Vec<Import> = unresolved
            .remaining()
            .map(|(_, import)| import.clone())
            .collect();
        // Nothing is known of a runtime that can't be seen from here.
        let mut suspects: Vec<PathBuf> = Vec::new();
        imports.retain(|import| {
            let is_cxx = import.name.starts_with("_Z") || import.name.starts_with("__cxa_");
            let runtime = in_system(machine, if is_cxx { LIBSTDCXX } else { LIBC });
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
                    is_lazy: false,
                },
            ));
        }
    }
    faults
}
