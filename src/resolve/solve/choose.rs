//! From the requests of one call to a selection, with as many of them met as can be.

use std::sync::Arc;

use super::{Query, Selection, Solver, optional, warnings};
use crate::resolve::install::Reach;
use crate::resolve::select::{Leniency, Request};
use crate::spec::STATIC;
use crate::system::{LoadPlan, Machine};

/// A request that can't be met.
pub(crate) struct Unmet {
    pub(crate) request: Request,
    /// What had been chosen for the requests before it.
    pub(crate) beside: Arc<Selection>,
}

/// What came of a query.
pub(crate) struct Resolution<'a> {
    /// It keeps what it has read, for explaining a failure.
    pub(crate) solver: Solver<'a>,
    /// Meets the requests that could be met.
    pub(crate) selection: Arc<Selection>,
    pub(crate) unmet: Vec<Unmet>,
}

/// Chooses installs for a query.
pub(crate) fn resolve<'a>(machine: &'a Machine, query: Query<'a>) -> Resolution<'a> {
    let solver = Solver::new(machine, query);
    let (selection, unmet) = solver.choose(solver.query.requests.clone());
    Resolution {
        solver,
        selection,
        unmet,
    }
}

impl Solver<'_> {
    /// Meets as many of the requests as can be met together, preferring the earlier ones.
    pub(crate) fn choose(&self, requests: Vec<Request>) -> (Arc<Selection>, Vec<Unmet>) {
        let leniencies: &[Leniency] = if self.machine.settings.skips_checks {
            &[Leniency::OwnFaults, Leniency::AllFaults]
        } else {
            &[]
        };
        let (selection, unmet) = match self.search_archives_first(&requests) {
            Some(selection) => (selection, Vec::new()),
            None => self.choose_one_by_one(requests, leniencies),
        };
        let mut selection = optional::add(self, selection);
        warnings::add(self, &mut selection);
        (selection, unmet)
    }

    /// Finds which requests are the ones that fail. Each of those is tried with `leniencies` in
    /// turn.
    fn choose_one_by_one(
        &self,
        requests: Vec<Request>,
        leniencies: &[Leniency],
    ) -> (Arc<Selection>, Vec<Unmet>) {
        let mut selection = Arc::new(self.selection(Vec::new(), LoadPlan::default()));
        let mut met = Vec::new();
        let mut unmet = Vec::new();
        for request in requests {
            let attempt = |leniency: &Leniency| {
                let mut with_it = [&met[..], std::slice::from_ref(&request)].concat();
                with_it[met.len()].leniency = *leniency;
                Some((self.search_archives_first(&with_it)?, with_it))
            };
            let found = attempt(&request.leniency).or_else(|| leniencies.iter().find_map(attempt));
            match found {
                Some(more) => (selection, met) = more,
                None => unmet.push(Unmet {
                    request,
                    beside: selection.clone(),
                }),
            }
        }
        (selection, unmet)
    }

    /// Searches with archives for each request that has `static?`, where the whole set allows it.
    /// That extra decides which installs are candidates, so it can't be added afterwards as the
    /// other optional ones are.
    fn search_archives_first(&self, requests: &[Request]) -> Option<Arc<Selection>> {
        let mut variants = vec![requests.to_vec()];
        for (index, request) in requests.iter().enumerate() {
            if request.install.is_none() && request.requirement.optional_extras().contains(&STATIC)
            {
                for shared in std::mem::take(&mut variants) {
                    let mut with_archives = shared.clone();
                    with_archives[index] = request.with(STATIC);
                    variants.extend([with_archives, shared]);
                }
            }
        }
        variants
            .iter()
            .find_map(|requests| self.search(requests, Reach::BUILD))
    }
}
