//! The files that a dispatcher, such as MKL's `libmkl_core.so`, opens beside itself. They go wherever it goes.
//!
//! They stay out of the graph. They all export the same symbols, so a program must never preload
//! one of them, and they take their imports from whatever the dispatcher has loaded.

use super::{FileUse, LoadPlan, LoadedLibrary, Provenance};
use crate::spec::{Kind, OPENED_BY_OTHERS, push_new};
use crate::system::disk;
use crate::system::machine::{Location, Machine};

/// Adds the files of each dispatcher that is shipped. Such a file may be a dispatcher too.
pub(super) fn add_files(machine: &Machine, plan: &mut LoadPlan) {
    let mut index = 0;
    while let Some(library) = plan.libraries.get(index) {
        index += 1;
        if library.provenance != Provenance::Private {
            continue;
        }
        let (opener, dir) = (library.file.own_name(), library.location.dir.clone());
        for row in OPENED_BY_OTHERS {
            if row.by != stem_of(&opener) {
                continue;
            }
            for entry in &machine.disk.list(&dir).entries {
                let (dir, name) = (dir.clone(), entry.name.to_string_lossy().into_owned());
                if disk::fits(row.stem, stem_of(&name)) {
                    add_file(machine, plan, Location { dir, name });
                }
            }
        }
    }
}

/// A file's name without `lib`, and without all from the first dot on.
fn stem_of(file_name: &str) -> &str {
    let name = file_name.strip_prefix("lib").unwrap_or(file_name);
    name.split('.').next().unwrap_or(name)
}

fn add_file(machine: &Machine, plan: &mut LoadPlan, location: Location) {
    let Some(file) = machine.library(&location.dir, &location.name) else {
        return;
    };
    if file.binary.kind != Kind::Shared {
        return;
    }
    if let Some(known) = plan.libraries.iter_mut().find(|known| known.file.is(&file)) {
        if known.location.name != location.name {
            push_new(&mut known.aliases, location.name);
        }
        return;
    }
    plan.libraries.push(LoadedLibrary {
        file_use: Some(FileUse::OptionalPlugin),
        ..LoadedLibrary::new(file, location, Provenance::Private)
    });
}
