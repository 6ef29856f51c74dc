//! The first set, in search order, that meets every request.
//!
//! A depth-first search. Each dead end names the members that are to blame for it, so the search
//! goes straight back to the last of them, and a member that is to blame alone is never tried
//! again.

use std::sync::Arc;

use super::accept::{Verdict, toolkit_clash};
use super::{Selection, Solver};
use crate::resolve::install::{Install, Reach};
use crate::resolve::select::{Request, Selected};
use crate::spec::{Sdk, SdkLibraryName, Set, push_new};
use crate::system::{Blame, NeededSdk, Reason};

/// Where a machine made to defeat the search is given up on; real ones take a few hundred steps.
const MAX_STEPS: usize = 200_000;
/// Trying an install is one step, and judging a whole set this many.
const STEPS_TO_JUDGE: usize = 20;

/// A selection, or the members that are to blame for there being none.
type Branch = Result<Arc<Selection>, Blame>;

/// The first whole set that a search has refused, with all that is wrong with it.
#[derive(Default)]
pub(crate) struct NearMiss {
    pub(crate) set: Vec<Arc<Selected>>,
    pub(crate) reasons: Vec<Reason>,
}

struct Search<'a> {
    solver: &'a Solver<'a>,
    requests: &'a [Request],
    reach: Reach,
    /// The installs taken so far: one for each request, then their dependencies.
    set: Vec<Arc<Selected>>,
    /// The dependencies that this branch does without.
    absent: Vec<&'static Sdk>,
    /// Installs that fail whatever the rest of the set is.
    hopeless: Set,
    steps: usize,
    /// Whether the search still has to find a near miss. Until then it completes even a set that is
    /// sure to be refused, since a person wants every fault at once.
    owes_reasons: bool,
    near_miss: NearMiss,
}

impl Solver<'_> {
    /// The first set that meets all the requests, exactly as they are.
    pub(crate) fn search(&self, requests: &[Request], reach: Reach) -> Option<Arc<Selection>> {
        Search::new(self, requests, reach).complete().ok()
    }

    /// The same for requests that have each settled on an install, with the reasons if there is
    /// none.
    pub(super) fn search_with_reasons(
        &self,
        requests: &[Request],
    ) -> Result<Arc<Selection>, NearMiss> {
        let mut search = Search {
            owes_reasons: true,
            ..Search::new(self, requests, Reach::BUILD)
        };
        search.complete().map_err(|_| {
            if search.steps > MAX_STEPS {
                search.near_miss.reasons.push(Reason::TooManySets);
            }
            search.near_miss
        })
    }
}

impl<'a> Search<'a> {
    fn new(solver: &'a Solver<'a>, requests: &'a [Request], reach: Reach) -> Self {
        Search {
            solver,
            requests,
            reach,
            set: Vec::new(),
            absent: Vec::new(),
            hopeless: Set::default(),
            steps: 0,
            owes_reasons: false,
            near_miss: NearMiss::default(),
        }
    }

    /// Completes the set that has been begun.
    fn complete(&mut self) -> Branch {
        if let Some(request) = self.requests.get(self.set.len()) {
            return self.meet(request);
        }
        self.steps += STEPS_TO_JUDGE;
        let faults = match self.solver.judge(&self.set, &self.absent) {
            Verdict::Accepted(selection) => return Ok(selection),
            Verdict::Needs(needed) => return self.supply(needed),
            Verdict::Refused(faults) => faults,
        };
        if std::mem::take(&mut self.owes_reasons) {
            self.near_miss.set.clone_from(&self.set);
            for (_, reason) in &faults {
                push_new(&mut self.near_miss.reasons, reason.clone());
            }
        }
        // The fault with the earliest members takes the search back the farthest.
        Err(faults
            .iter()
            .map(|(blame, _)| *blame)
            .min()
            .unwrap_or_default())
    }

    /// Completes the set with an install of a dependency, or else without one.
    fn supply(&mut self, needed: NeededSdk) -> Branch {
        let request = Request::dependency(needed.sdk);
        let blame_with = match self.meet(&request) {
            Ok(selection) => return Ok(selection),
            Err(blame) => blame,
        };
        if self.owes_reasons {
            if let Some(install) = self.least_lacking(&request) {
                let _ = self.meet(&request.settled_on(Some(&install)));
            }
        }
        self.absent.push(needed.sdk);
        let without = self.complete();
        self.absent.pop();
        without.map_err(|blame_without| needed.by | blame_with | blame_without)
    }

    /// Completes the set with the first install for `request` that allows it.
    fn meet(&mut self, request: &Request) -> Branch {
        let member = self.set.len();
        let installs: Box<dyn Iterator<Item = Arc<Install>>> = match &request.install {
            Some(install) => Box::new([install.clone()].into_iter()),
            None => Box::new(self.solver.installs(request, &self.set, self.reach)),
        };
        let mut blame = Blame::NOBODY;
        for install in installs {
            match self.attempt(&install, request) {
                Err(culprits) if culprits.has(member) => blame |= culprits.without(member),
                // It worked, or it failed for a reason that no other install of this SDK would
                // cure.
                ended => return ended,
            }
        }
        Err(blame)
    }

    /// Completes the set with this install for `request`.
    fn attempt(&mut self, install: &Arc<Install>, request: &Request) -> Branch {
        let itself = Blame::of(self.set.len());
        let goes_on = self.owes_reasons && request.install.is_some();
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Err(Blame::NOBODY);
        }
        if !goes_on && self.hopeless.has(install.identity()) {
            return Err(itself);
        }
        self.set.push(self.solver.select(install, request));
        let branch = match self.solver.quick_conflict(&self.set) {
            Some(blame) if !goes_on => Err(blame),
            _ => self.complete(),
        };
        self.set.pop();
        if branch.as_ref().is_err_and(|blame| *blame == itself) {
            self.hopeless.insert(install.identity());
        }
        branch
    }

    /// Of the installs of the right release for `request`, the one that lacks the least of what the
    /// set needs.
    fn least_lacking(&self, request: &Request) -> Option<Arc<Install>> {
        let solver = self.solver;
        let is_other_release = |install: &Install, name: &SdkLibraryName| {
            if name.is_main() {
                install.provide(solver.machine, name).is_none()
            } else {
                install.is_foreign(name.part, name.number)
            }
        };
        let is_right_release = |install: &Arc<Install>| {
            let is_wrong = |name: &SdkLibraryName| {
                name.sdk == request.sdk() && is_other_release(install, name)
            };
            let mut members = self.set.iter();
            !members.any(|member| member.needs.iter().any(is_wrong))
        };
        let distance = |install: &Arc<Install>| -> usize {
            let selected = solver.select(install, request);
            let from = |member: &Arc<Selected>| {
                let clashes = toolkit_clash(member, &selected).is_some()
                    || solver.shortfall(&selected, member) > 0;
                solver.shortfall(member, &selected) + usize::from(clashes)
            };
            self.set.iter().map(from).sum()
        };
        solver
            .installs(request, &self.set, self.reach)
            .filter(is_right_release)
            .min_by_key(distance)
    }
}
