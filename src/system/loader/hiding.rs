//! A folder on the run path comes before the system's for the whole program. If it has an older
//! copy of a system library, such as the C++ runtime, that copy hides the library that the program
//! was linked against.

use std::path::Path;

use super::search::in_system;
use crate::spec::{SdkLibraryName, is_driver_library, sort};
use crate::system::machine::{File, Machine};

/// The system's library of the same name as `file`, if that is another file.
pub(super) fn namesake(machine: &Machine, file: &File, name: &str) -> Option<File> {
    in_system(machine, name).filter(|system| !system.is(file))
}

/// Whether the system's copy has all that `private` has, and more, so that it serves everyone.
pub(super) fn is_superseded(machine: &Machine, private: &File, system: &File) -> bool {
    machine.lacks_something_of(private, system) && !machine.lacks_something_of(system, private)
}

/// The names of the libraries in `dir` that lack something which the system's copies have.
pub(super) fn hidden_by(machine: &Machine, dir: &Path) -> Vec<String> {
    let mut hidden = Vec::new();
    if !machine.conventions().has_global_symbols {
        return hidden;
    }
    for entry in &machine.disk.list(dir).entries {
        // Programs ask for SONAMEs, and nearly all of those have one number or two.
        let Some((_, numbers)) = entry.lower.split_once(".so.") else {
            continue;
        };
        let Some(name) = entry.name.to_str() else {
            continue;
        };
        if numbers.matches('.').count() > 1 || machine.loader.is_system_library(name) {
            continue;
        }
        let Some(system) = machine.in_default_dirs(name) else {
            continue;
        };
        let is_anyones = SdkLibraryName::of(name).is_none() && !is_driver_library(name);
        if is_anyones
            && system.own_name() == name
            && machine
                .library(dir, name)
                .is_some_and(|private| machine.lacks_something_of(&private, &system))
        {
            hidden.push(name.to_owned());
        }
    }
    sort(&mut hidden, &Ord::cmp);
    hidden
}
