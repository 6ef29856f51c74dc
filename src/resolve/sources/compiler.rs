//! The search folders of the target's C compiler.

use super::{Batch, Source};
use crate::system::Machine;

pub(super) fn batches(machine: &Machine) -> Vec<Batch> {
    let compiler = machine.compiler();
    let Some(name) = &compiler.name else {
        return Vec::new();
    };
    let mut batch = Batch::new(
        Source::Compiler,
        &format!("the search dirs of {name}"),
        compiler.lib_dirs.clone(),
    );
    batch.includes = compiler.include_dirs.clone();
    vec![batch]
}
