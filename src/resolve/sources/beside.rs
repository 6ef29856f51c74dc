//! Where other variables hint that an SDK may be: around its headers, or in its toolkit.

use super::{Batch, Source, variables};
use crate::spec::Sdk;
use crate::system::{Machine, parent};

pub(super) fn batches(machine: &Machine, sdk: &Sdk) -> Vec<Batch> {
    let mut batches = Vec::new();
    if let Some(includes) = variables::includes(machine, sdk) {
        let paths = includes.paths.iter().filter(|path| path.is_absolute());
        let prefixes = paths.map(|path| parent(path).to_owned()).collect();
        batches.push(Batch::new(
            Source::Beside,
            &format!("beside {}", includes.name),
            prefixes,
        ));
    }
    let of_toolkit = sdk
        .built_on
        .and_then(|toolkit| variables::places(machine, toolkit).into_iter().next());
    if let Some(setting) = of_toolkit {
        batches.push(Batch::new(Source::Beside, &setting.name, setting.paths));
    }
    batches
}
