//! The files that a [`Dispatcher`] opens beside itself. They go wherever it goes.
//!
//! They stay out of the graph. They all export the same symbols, so a program must never preload
//! one of them, and they take their imports from whatever the dispatcher has loaded.

use super::{FileUse, LoadPlan, LoadedLibrary, Provenance};
use crate::spec::sdk::Dispatcher;
use crate::spec::target::Kind;
use crate::system::machine::Machine;
use crate::system::machine::location::Location;

/// Adds the files of each dispatcher that is shipped. Such a file may be a dispatcher too.
pub(super) fn add_files(machine: &Machine, plan: &mut LoadPlan) {
    let mut index = 0;
    while let Some(library) = plan.libraries.get(index) {
        index += 1;
        if library.provenance != Provenance::Private {
            continue;
        }
        let Some(dispatcher) = Dispatcher::named(&library.file.own_name()) else {
            continue;
        };
        let dir = library.location.dir.clone();
        for entry in &machine.disk.list(&dir).entries {
            let name = entry.name.to_string_lossy();
            if dispatcher.opens(&name) {
                let location = Location {
                    dir: dir.clone(),
                    name: name.into_owned(),
                };
                add_file(machine, plan, location);
            }
        }
    }
}

fn add_file(machine: &Machine, plan: &mut LoadPlan, location: Location) {
    let Some(file) = machine.library(&location.dir, &location.name) else {
        return;
    };
    if file.binary.kind != Kind::Shared {
        return;
    }
    if let Some(known) = plan.libraries.iter_mut().find(|known| known.file.is(&file)) {
        if known.named_files().all(|(name, _)| name != location.name) {
            known.aliases.push(location.name);
        }
        return;
    }
    plan.libraries.push(LoadedLibrary {
        file_use: Some(FileUse::OptionalPlugin),
        ..LoadedLibrary::new(file, location, Provenance::Private)
    });
}
