//! From the refusals of a request that can't be met to its fixes and its one message.

mod commands;
mod fixes;
mod in_project;
mod installer;
mod lock;
mod message;
mod offers;
#[cfg(feature = "cli")]
pub(crate) mod program;
mod quality;
pub(crate) mod remedy;
mod repair;
pub(crate) mod shell;
#[cfg(feature = "cli")]
pub(crate) mod wheels;

use std::sync::Arc;

use crate::formats::model::ModelFile;
use crate::resolve::{Reach, Refusal, Request, Resolution, Review, Selection, Solver, Unmet};
use crate::spec::Error;
use crate::system::Reason;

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

impl Diagnosis<'_> {
    /// The reasons of all the refusals.
    fn reasons(&self) -> Vec<&Reason> {
        let mut reasons = Vec::new();
        for refusal in &self.review.refusals {
            reasons.extend(&refusal.reasons);
        }
        reasons
    }

    /// The models that the failed request's SDK must run.
    fn models(&self) -> impl Iterator<Item = &ModelFile> {
        let models = self.solver.query.models.iter();
        models.filter(|model| model.sdk() == Some(self.request.sdk()))
    }

    /// The requests of the call, up to the one that has failed.
    fn requests(&self) -> Vec<&Request> {
        let earlier = self.beside.direct_members().map(|member| &member.request);
        let mut requests = Vec::from_iter(earlier);
        requests.retain(|earlier| earlier.sdk() != self.request.sdk());
        requests.push(self.request);
        requests
    }
}

/// Explains each request that can't be met, and gives each warning that has a fix that fix.
pub(crate) fn explain(resolution: &mut Resolution) -> Vec<Failure> {
    let Resolution {
        solver,
        selection,
        unmet,
    } = resolution;
    for index in 0..selection.warnings.len() {
        let warning = &selection.warnings[index];
        if let Reason::MissingOpened { .. } = warning.diagnostic.reason {
            let fix = fixes::for_warning(solver, selection, warning);
            Arc::make_mut(selection).warnings[index]
                .diagnostic
                .fixes
                .extend(fix);
        }
    }
    unmet
        .iter()
        .map(|unmet| explain_unmet(solver, unmet))
        .collect()
}

fn explain_unmet(solver: &Solver, Unmet { request, beside }: &Unmet) -> Failure {
    let mut review = solver.review(request, beside, Reach::BUILD);
    let variable = solver.catalog.deciding_variable(request.sdk());
    if variable.is_some() {
        review.fitting = solver
            .review(&request.settled_on(None), beside, Reach::EVERYWHERE)
            .fitting;
    }
    let diagnosis = Diagnosis {
        solver,
        request,
        beside,
        review,
        variable,
    };
    // Working the fixes out may leave notes for the message.
    let fixes = fixes::suggest(&diagnosis);
    let error = message::error(&diagnosis).with_fixes(fixes);
    Failure {
        refusals: diagnosis.review.refusals,
        request: request.clone(),
        error,
    }
}

/// One error for all the failures, if there are any.
pub(crate) fn error_of(failures: &[Failure]) -> Result<(), Error> {
    // A dependency that can't be met is the cause of the failures after it.
    let cause = failures
        .iter()
        .position(|failure| !failure.request.is_direct());
    let told = &failures[..cause.map_or(failures.len(), |cause| cause + 1)];
    Error::join(told.iter().map(|failure| failure.error.clone())).map_or(Ok(()), Err)
}
