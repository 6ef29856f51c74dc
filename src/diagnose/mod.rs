//! From the refusals of a request that can't be met to its fixes and its one message.

mod commands;
mod fixes;
mod in_project;
mod installer;
mod message;
mod offers;
mod quality;
mod repair;
pub(crate) mod shell;

use std::sync::Arc;

use crate::error::Error;
use crate::install::catalog::Reach;

use crate::reason::Reason;
use crate::select::Request;
use crate::solve::{Refusal, Review, Selection, Solver, Unmet};

/// What came of the requests of one call.
pub(crate) struct Resolution {
    /// Meets the requests that could be met.
    pub(crate) selection: Arc<Selection>,
    pub(crate) failures: Vec<Failure>,
}

/// A request that can't be met beside the others.
pub(crate) struct Failure {
    pub(crate) request: Request,
    pub(crate) refusals: Vec<Refusal>,
    pub(crate) error: Error,
}

/// All that is known about one request that can't be met.
struct Diagnosis<'a> {
    solver: &'a Solver<'a>,
    request: &'a Request,
    /// What had been chosen for the requests before it.
    beside: &'a Selection,
    review: Review,
    /// The variable that says where the SDK is, if one is set.
    variable: Option<String>,
}

/// Chooses for the requests, and explains each that can't be met.
pub(crate) fn resolve(solver: &Solver, requests: Vec<Request>) -> Resolution {
    let (mut selection, unmet) = solver.choose(requests);
    for index in 0..selection.warnings.len() {
        let warning = &selection.warnings[index];
        if let Reason::MissingOpened { .. } = warning.reason {
            Arc::make_mut(&mut selection).warnings[index].fix =
                fixes::for_warning(solver, &selection, warning);
        }
    }
    let failures = unmet
        .into_iter()
        .map(|unmet| explain(solver, unmet))
        .collect();
    Resolution {
        selection,
        failures,
    }
}

fn explain(solver: &Solver, Unmet { request, beside }: Unmet) -> Failure {
    let mut review = solver.review(&request, &beside, Reach::BUILD);
    let variable = solver.catalog.deciding_variable(request.sdk());
    if variable.is_some() {
        review.fitting = solver
            .review(&request.settled_on(None), &beside, Reach::EVERYWHERE)
            .fitting;
    }
    let diagnosis = Diagnosis {
        solver,
        request: &request,
        beside: &beside,
        review,
        variable,
    };
    // Working the fixes out may leave notes for the message.
    let fixes = fixes::suggest(&diagnosis);
    let error = message::error(&diagnosis).with_fixes(fixes);
    Failure {
        refusals: diagnosis.review.refusals,
        request,
        error,
    }
}

impl Resolution {
    /// The selection if it meets every request, or else one error for all that it doesn't.
    pub(crate) fn complete(mut self) -> Result<Arc<Selection>, Error> {
        // A dependency that can't be met is the cause of the failures after it.
        if let Some(cause) = self
            .failures
            .iter()
            .position(|failure| !failure.request.is_users())
        {
            self.failures.truncate(cause + 1);
        }
        match Error::join(self.failures.into_iter().map(|failure| failure.error)) {
            Some(error) => Err(error),
            None => Ok(self.selection),
        }
    }
}
