//! What one call asks for. `link`, `find`, `load` and the command all say it in this form.

use std::path::PathBuf;
use std::sync::Arc;

use super::Selection;
use crate::formats::model::ModelFile;
use crate::resolve::select::Request;
use crate::resolve::sources::Sources;
use crate::spec::Problem;

/// The caller's own checks: what they have against the member at an index of a selection.
pub(crate) type CallersCheck<'a> = Box<dyn Fn(&Arc<Selection>, usize) -> Vec<Problem> + 'a>;

/// What follows if nothing fits.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum OnFailure {
    /// The build or the program stops, and the next one searches again.
    #[default]
    Stops,
    /// The build script succeeds, and Cargo keeps its result.
    BuildGoesOn,
    /// No view is made, and no build starts.
    NoBuild,
}

/// The requests of one call, and all that bears on how they are met.
#[derive(Default)]
pub(crate) struct Query<'a> {
    /// An earlier request gets its first choice.
    pub(crate) requests: Vec<Request>,
    pub(crate) sources: Sources,
    pub(crate) check: Option<CallersCheck<'a>>,
    /// The run path that earlier calls have emitted, and that can only be added to.
    pub(crate) earlier_run_path: Vec<PathBuf>,
    /// The models whose bounds the requests have been given.
    pub(crate) models: Vec<ModelFile>,
    pub(crate) on_failure: OnFailure,
}
