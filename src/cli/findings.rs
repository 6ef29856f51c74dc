//! What the command has learned, for the table, the JSON and the pins.

use std::path::PathBuf;

use crate::api::{Host, Library, Model, Outcome};
use crate::spec::Problem;

/// What the command has learned.
pub(super) struct Findings {
    pub(super) target: String,
    /// Only a survey looks at the host.
    pub(super) host: Option<Host>,
    pub(super) outcomes: Vec<Outcome>,
    /// The requirements whose markers are false.
    pub(super) skipped: Vec<String>,
    pub(super) models: Vec<(PathBuf, Model)>,
}

impl Findings {
    /// The libraries of the requirements that were met.
    pub(super) fn libraries(&self) -> Vec<&Library> {
        self.outcomes
            .iter()
            .filter_map(|outcome| outcome.result().ok())
            .collect()
    }

    /// A library's own warnings, and in a survey those about the host.
    pub(super) fn warnings(&self, library: &Library) -> Vec<Problem> {
        let mut warnings = library.warnings().to_vec();
        let of_host = self.host.iter().flat_map(|host| host.check(library));
        warnings.extend(of_host.filter(|warning| !library.warnings().contains(warning)));
        warnings
    }
}
