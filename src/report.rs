use std::path::{Path, PathBuf};

use crate::resolve::Refusal;
use crate::{Error, Library, Problem, Requirement, Version};

/// What became of one requirement; see [`Finder::report`](crate::Finder::report).
#[derive(Clone, Debug)]
pub struct Outcome {
    pub(crate) requirement: Requirement,
    pub(crate) result: Result<Library, Error>,
    pub(crate) rejected: Vec<Rejection>,
    pub(crate) alternatives: Vec<Library>,
    pub(crate) fixes: Vec<String>,
}

/// An install that was refused, or a place that should have had one.
#[derive(Clone, Debug)]
pub struct Rejection {
    path: PathBuf,
    version: Option<Version>,
    found_through: String,
    problems: Vec<Problem>,
}

impl Outcome {
    /// All that was asked of the SDK, merged.
    pub fn requirement(&self) -> &Requirement {
        &self.requirement
    }

    /// The install that was chosen, or the whole message on why none was.
    pub fn result(&self) -> Result<&Library, &Error> {
        self.result.as_ref()
    }

    /// The refusals, in search order.
    pub fn rejected(&self) -> &[Rejection] {
        &self.rejected
    }

    /// Other installs that would fit. Only an [`exhaustive`](crate::Finder::exhaustive) search has any.
    pub fn alternatives(&self) -> &[Library] {
        &self.alternatives
    }

    /// Commands to run or things to do if nothing fits, the likeliest first.
    pub fn fixes(&self) -> &[String] {
        &self.fixes
    }
}

impl Rejection {
    pub(crate) fn of(refusal: &Refusal) -> Rejection {
        Rejection {
            path: refusal.path.clone(),
            version: refusal
                .install
                .as_ref()
                .and_then(|install| install.version.clone()),
            found_through: refusal.label.clone(),
            problems: refusal
                .reasons
                .iter()
                .map(|reason| reason.problem())
                .collect(),
        }
    }

    /// The main library, or the place.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its version, if it could be read.
    pub fn version(&self) -> Option<&Version> {
        self.version.as_ref()
    }

    /// As [`Library::found_through`].
    pub fn found_through(&self) -> &str {
        &self.found_through
    }

    /// Why it was refused. Never empty.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }
}
