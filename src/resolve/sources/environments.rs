//! Python and conda environments.

use super::{Batch, Source};
use crate::system::Environment;

/// A batch for each, so that an earlier environment wins over a newer install in a later one.
pub(super) fn batches(source: Source, environments: Vec<Environment>) -> Vec<Batch> {
    let batch = |environment: Environment| {
        Batch::new(source, environment.kind.label(), vec![environment.prefix])
    };
    environments.into_iter().map(batch).collect()
}
