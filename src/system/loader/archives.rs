//! Whether a static library was built for a newer C or C++ runtime than the target has.

use std::path::PathBuf;

use super::graph::Graph;
use super::search::in_system;
use super::symbols::{LIBC, LIBSTDCXX, RUNTIMES, with_system_libraries};
use super::{Blame, FileUse, InstallSet, SdkFile};
use crate::formats::Import;
use crate::spec::{push_new, sort, starts_with_any};
use crate::system::machine::Unresolved;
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
        for SdkFile { file, file_use, .. } in selected.files() {
            if let FileUse::Archive(_) = file_use {
                archives.extend(
                    file.archive_symbols()
                        .map(|symbols| (member, file, symbols)),
                );
            }
        }
    }
    let mut faults = Vec::new();
    for (member, archive, symbols) in &archives {
        let mut imports = Vec::new();
        for name in &symbols.needed.values {
            let is_defined = || archives.iter().any(|(.., other)| other.defined.has(name));
            if starts_with_any(name, OF_NEWER_RUNTIMES) && !is_defined() {
                imports.push(Import::of(name.clone()));
            }
        }
        sort(&mut imports, &|a, b| a.name.cmp(&b.name));
        if imports.is_empty() {
            continue;
        }
        let runtimes = with_system_libraries(machine, &Graph::default(), Vec::new(), &RUNTIMES);
        let mut unresolved = Unresolved::default();
        unresolved.add(archive, 0, imports);
        for runtime in runtimes.as_deref().unwrap_or_default() {
            machine.strike_off(&mut unresolved, runtime);
        }
        let mut imports = unresolved.into_imports();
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
