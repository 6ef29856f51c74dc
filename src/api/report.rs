//! What became of each requirement and each candidate.

use std::path::{Path, PathBuf};

use super::Library;
use crate::advice::Failure;
use crate::resolve::{Reach, Refusal, Resolution};
use crate::spec::{Error, Problem, Requirement, Version};

/// What became of one requirement; see [`Finder::report`](crate::Finder::report).
#[derive(Clone, Debug)]
pub struct Outcome {
    requirement: Requirement,
    result: Result<Library, Error>,
    rejected: Vec<Rejection>,
    alternatives: Vec<Library>,
}

/// An install that was refused, or a place that should have had one.
#[derive(Clone, Debug)]
pub struct Rejection {
    path: PathBuf,
    version: Option<Version>,
    found_through: String,
    problems: Vec<Problem>,
}

/// What became of `requirement` in `resolution`. With `Reach::EVERYWHERE`, every candidate is judged.
pub(super) fn outcome(
    resolution: &Resolution,
    failures: &[Failure],
    requirement: Requirement,
    reach: Reach,
) -> Outcome {
    let Resolution {
        solver, selection, ..
    } = resolution;
    let failure = failures
        .iter()
        .find(|failure| failure.request.sdk() == requirement.sdk);
    let library = Library::for_requirement(selection, &requirement);
    let request = match failure {
        Some(failure) => Some(failure.request.clone()),
        None => library
            .selected()
            .map(|selected| selected.request.as_asked(&requirement)),
    };
    let mut rejected = Vec::new();
    let mut alternatives = Vec::new();
    match (failure, request) {
        (Some(failure), _) if reach == Reach::BUILD => {
            rejected.extend(failure.refusals.iter().map(Rejection::of))
        }
        (_, Some(request)) => {
            let review = solver.review(&request, selection, reach);
            rejected.extend(review.refusals.iter().map(Rejection::of));
            if reach == Reach::EVERYWHERE {
                alternatives.extend(
                    review
                        .fitting
                        .iter()
                        .map(|(selection, index)| Library::of(selection, *index)),
                );
            }
        }
        (_, None) => {}
    }
    let result = match failure {
        Some(failure) => Err(failure.error.clone()),
        None => Ok(library),
    };
    Outcome {
        requirement,
        result,
        rejected,
        alternatives,
    }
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

    /// Other installs that would fit. Only an [`exhaustive`](crate::Finder::exhaustive) search has
    /// any.
    pub fn alternatives(&self) -> &[Library] {
        &self.alternatives
    }

    /// Commands to run or things to do if nothing fits, the likeliest first.
    pub fn fixes(&self) -> &[String] {
        self.result.as_ref().err().map_or(&[], Error::fixes)
    }
}

impl Rejection {
    fn of(refusal: &Refusal) -> Rejection {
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
