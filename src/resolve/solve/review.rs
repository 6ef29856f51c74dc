//! What became of each candidate for one request.

use std::path::PathBuf;
use std::sync::Arc;

use super::search::NearMiss;
use super::{Selection, Solver, warnings};
use crate::resolve::install::{Candidate, Install, Reach};
use crate::resolve::select::{Request, Selected};
use crate::spec::{SdkLibraryName, push_new, show};
use crate::system::Reason;

/// How many other installs are named where a needed library is missing.
const MAX_INSTEAD: usize = 3;

/// A candidate that won't do.
pub(crate) struct Refusal {
    /// The main library, or the place that should have had one.
    pub(crate) path: PathBuf,
    /// How it was found, for people.
    pub(crate) label: String,
    pub(crate) install: Option<Arc<Install>>,
    pub(crate) reasons: Vec<Reason>,
    /// The nearest that it came to a working set.
    pub(crate) set: Vec<Arc<Selected>>,
}

/// The verdicts on the candidates for one request.
#[derive(Default)]
pub(crate) struct Review {
    pub(crate) refusals: Vec<Refusal>,
    /// Selections with another install that would do, each with the index of that install.
    pub(crate) fitting: Vec<(Arc<Selection>, usize)>,
    /// The labels of the places that were searched.
    pub(crate) searched: Vec<String>,
}

impl Solver<'_> {
    /// Judges each candidate for `request` beside the other members of `selection`. With
    /// `Reach::BUILD` it stops at the one that was chosen, if any was.
    pub(crate) fn review(&self, request: &Request, selection: &Selection, reach: Reach) -> Review {
        let chosen = selection
            .direct_members()
            .find(|member| member.sdk() == request.sdk());
        // Dependencies are chosen afresh for each candidate, unless an earlier call has settled
        // them.
        let stays = |member: &&Arc<Selected>| {
            let is_settled = member.request.install.is_some() && chosen.is_none();
            member.sdk() != request.sdk() && (member.request.is_direct() || is_settled)
        };
        let others: Vec<Arc<Selected>> = selection.members.iter().filter(stays).cloned().collect();

        let mut review = Review::default();
        let mut unseen = request.install.clone();
        for candidate in self.candidates(request, &others, reach) {
            unseen.take_if(|install| install.main.path == candidate.path);
            if chosen.is_some_and(|chosen| chosen.install.main.path == candidate.path) {
                if reach == Reach::BUILD {
                    return review;
                }
                continue;
            }
            match self.judge_candidate(&candidate, request, &others) {
                Ok(fitting) => review.fitting.push((fitting, others.len())),
                Err(refusal) => review.refusals.push(refusal),
            }
        }
        // An earlier call may have found its install in a place that this call doesn't search.
        if let Some(install) = unseen {
            review.refusals.extend(
                self.judge_candidate(&Candidate::of(install), request, &others)
                    .err(),
            );
        }
        review.searched = self.catalog.labels(&self.lookup(request, &others, reach));
        review
    }

    fn judge_candidate(
        &self,
        candidate: &Candidate,
        request: &Request,
        others: &[Arc<Selected>],
    ) -> Result<Arc<Selection>, Refusal> {
        let refusal = |reasons, set| Refusal {
            path: candidate.path.clone(),
            label: candidate.label.clone(),
            install: candidate.install.clone().ok(),
            reasons,
            set,
        };
        let install = candidate
            .install
            .as_ref()
            .map_err(|reason| refusal(vec![reason.clone()], Vec::new()))?;
        let taken = request
            .install
            .as_ref()
            .filter(|taken| taken.main.path != install.main.path);
        let mut requests: Vec<Request> = others.iter().map(|member| member.settled()).collect();
        requests.push(request.settled_on(Some(install)));
        let NearMiss { set, mut reasons } = match self.search_with_reasons(&requests) {
            Ok(mut selection) if taken.is_none() => {
                warnings::add(self, &mut selection);
                return Ok(selection);
            }
            Ok(_) => NearMiss::default(),
            Err(near_miss) => near_miss,
        };
        reasons.extend(taken.map(|taken| Reason::Taken(taken.main.path.clone())));
        Err(refusal(reasons, set))
    }

    /// What there is in place of a library that is needed, for people.
    pub(super) fn instead(&self, wanted: &SdkLibraryName, set: &[Arc<Selected>]) -> Vec<String> {
        if let Some(member) = set.iter().find(|member| member.sdk() == wanted.sdk) {
            return vec![self.what_it_has(&member.install, wanted)];
        }
        let mut installs = Vec::new();
        let mut unusable = Vec::new();
        for candidate in self.candidates(&Request::dependency(wanted.sdk), set, Reach::BUILD) {
            match &candidate.install {
                Ok(install) => push_new(&mut installs, self.what_it_has(install, wanted)),
                Err(why) => unusable.push(format!(
                    "{} ({}), but {why}",
                    show(&candidate.path),
                    candidate.label
                )),
            }
            if installs.len() == MAX_INSTEAD {
                break;
            }
        }
        installs.extend(unusable);
        installs.truncate(MAX_INSTEAD);
        installs
    }

    fn what_it_has(&self, install: &Install, wanted: &SdkLibraryName) -> String {
        let names = if wanted.is_main() {
            vec![install.main.own_name()]
        } else {
            install.names_of(self.machine, wanted.stem)
        };
        let mut text = match &install.version {
            _ if names.is_empty() => format!("{} without it", install.describe()),
            Some(version) => format!(
                "{} ({version}) in {}",
                names.join(", "),
                show(&install.root)
            ),
            None => format!("{} in {}", names.join(", "), show(&install.root)),
        };
        if let Some(variable) = self.catalog.deciding_variable(install.sdk) {
            text += &format!(" ({variable})");
        }
        text
    }
}
