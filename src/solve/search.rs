//! The first set, in search order, that meets every request.
//!
//! A depth-first search. Each dead end names the members that are to blame for it, so the search
//! goes straight back to the last of them, and a member that is to blame alone is never tried
//! again.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::accept::Verdict;
use super::{Selection, Solver};
use crate::install::Install;
use crate::install::catalog::Reach;
use crate::loader::NeededSdk;
use crate::sdk::Sdk;
use crate::select::{Blame, Request, Selected};

/// Where a machine made to defeat the search is given up on; real ones take a few hundred steps.
const MAX_STEPS: usize = 200_000;
/// Trying an install is one step, and judging a whole set this many.
const STEPS_TO_JUDGE: usize = 20;

/// A selection, or the members that are to blame for there being none.
type Found = Result<Arc<Selection>, Blame>;

struct Search<'a> {
    solver: &'a Solver<'a>,
    requests: &'a [Request],
    reach: Reach,
    /// The installs taken so far: one for each request, then their dependencies.
    set: Vec<Arc<Selected>>,
    /// The dependencies that this branch does without.
    absent: Vec<&'static Sdk>,
    /// Installs that fail whatever the rest of the set is.
    hopeless: HashSet<*const Install>,
    steps: usize,
}

impl Solver<'_> {
    /// The first set that meets all the requests, exactly as they are.
    pub(crate) fn search(&self, requests: &[Request], reach: Reach) -> Option<Arc<Selection>> {
        let mut search = Search {
            solver: self,
            requests,
            reach,
            set: Vec::new(),
            absent: Vec::new(),
            hopeless: HashSet::new(),
            steps: 0,
        };
        search.complete().ok()
    }
}

impl Search<'_> {
    /// Completes the set that has been begun.
    fn complete(&mut self) -> Found {
        if let Some(request) = self.requests.get(self.set.len()) {
            return self.meet(request);
        }
        self.steps += STEPS_TO_JUDGE;
        match self.solver.judge(&self.set, &self.absent) {
            Verdict::Accepted(selection) => Ok(selection),
            Verdict::Needs(needed) => self.supply(needed),
            // The fault with the earliest members takes the search back the farthest.
            Verdict::Refused(faults) => Err(faults
                .iter()
                .map(|(blame, _)| *blame)
                .min()
                .unwrap_or_default()),
        }
    }

    /// Completes the set with an install of a dependency, or else without one.
    fn supply(&mut self, needed: NeededSdk) -> Found {
        let blame_with = match self.meet(&Request::dependency(needed.sdk)) {
            Ok(selection) => return Ok(selection),
            Err(blame) => blame,
        };
        self.absent.push(needed.sdk);
        let without = self.complete();
        self.absent.pop();
        without.map_err(|blame_without| needed.by | blame_with | blame_without)
    }

    /// Completes the set with the first install for `request` that allows it.
    fn meet(&mut self, request: &Request) -> Found {
        let solver = self.solver;
        let reach = self.reach;
        let before = self.set.clone();
        let mut blame = Blame::NOBODY;
        let mut outcome = None;
        let mut attempt = |install: &Arc<Install>| {
            match self.attempt(install, request) {
                Err(culprits) if culprits.has(before.len()) => {
                    blame |= culprits.without(before.len())
                }
                // It worked, or it failed for a reason that no other install of this SDK would
                // cure.
                ended => outcome = Some(ended),
            }
            if outcome.is_some() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        if let Some(install) = &request.install {
            let _ = attempt(install);
        } else {
            solver.each_candidate(
                request,
                &before,
                reach,
                &mut |candidate| match &candidate.install {
                    Ok(install) => attempt(install),
                    Err(_) => ControlFlow::Continue(()),
                },
            );
        }
        outcome.unwrap_or(Err(blame))
    }

    /// Completes the set with this install for `request`.
    fn attempt(&mut self, install: &Arc<Install>, request: &Request) -> Found {
        let itself = Blame::of(self.set.len());
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Err(Blame::NOBODY);
        }
        if self.hopeless.contains(&Arc::as_ptr(install)) {
            return Err(itself);
        }
        self.set.push(self.solver.select(install, request));
        let outcome = match self.solver.refuses_on_sight(&self.set) {
            Some(blame) => Err(blame),
            None => self.complete(),
        };
        self.set.pop();
        if outcome.as_ref().is_err_and(|blame| *blame == itself) {
            self.hopeless.insert(Arc::as_ptr(install));
        }
        outcome
    }
}
