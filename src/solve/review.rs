//! What became of each candidate for one request. The search stops at a candidate's first fault; a
//! person wants every one at once.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use super::accept::{Verdict, toolkit_clash, toolkit_clash_by};
use super::{Selection, Solver, warnings};
use crate::install::catalog::Reach;
use crate::install::{Candidate, Install};
use crate::reason::Reason;
use crate::sdk::{Sdk, SdkLibraryName, ToolkitMajor};
use crate::select::{Request, Selected};
use crate::text::{push_new, show};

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
    /// `Reach::Build` it stops at the one that was chosen, if any was.
    pub(crate) fn review(&self, request: &Request, selection: &Selection, reach: Reach) -> Review {
        let chosen = selection
            .users_members()
            .find(|member| member.sdk() == request.sdk());
        // Dependencies are chosen afresh for each candidate, unless an earlier call has settled
        // them.
        let stays = |member: &&Arc<Selected>| {
            let is_settled = member.request.install.is_some() && chosen.is_none();
            member.sdk() != request.sdk() && (member.request.is_users() || is_settled)
        };
        let others: Vec<Arc<Selected>> = selection.members.iter().filter(stays).cloned().collect();

        let mut review = Review::default();
        let mut unseen = request.install.clone();
        let mut judge = |candidate: &Candidate| {
            unseen.take_if(|install| install.main.path == candidate.path);
            if chosen.is_some_and(|chosen| chosen.install.main.path == candidate.path) {
                return if reach == Reach::Build {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                };
            }
            match self.judge_candidate(candidate, request, &others) {
                Ok(fitting) => review.fitting.push((fitting, others.len())),
                Err(refusal) => review.refusals.push(refusal),
            }
            ControlFlow::Continue(())
        };
        let searched = self.each_candidate(request, &others, reach, &mut judge);
        // An earlier call may have found its install in a place that this one doesn't search.
        if let Some(install) = unseen {
            review.refusals.extend(
                self.judge_candidate(&Candidate::of(install), request, &others)
                    .err(),
            );
        }
        Review { searched, ..review }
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
        let request = request.settled_on(Some(install));
        if taken.is_none() {
            let mut requests: Vec<Request> = others.iter().map(|member| member.settled()).collect();
            requests.push(request.clone());
            if let Some(mut selection) = self.search(&requests, Reach::Build) {
                warnings::add(self, &mut selection);
                return Ok(selection);
            }
        }
        let mut set = others.to_vec();
        set.push(self.select(install, &request));
        let mut reasons = self.faults_of_nearest_set(&mut set);
        name_the_clash(&mut reasons, &set[others.len()], others);
        reasons.extend(taken.map(|taken| Reason::Taken(taken.main.path.clone())));
        if reasons.is_empty() {
            reasons.push(Reason::TooManySets);
        }
        Err(refusal(reasons, set))
    }

    /// Completes `set` with the dependencies that come nearest to what it needs, and returns all
    /// that is wrong with it then.
    fn faults_of_nearest_set(&self, set: &mut Vec<Arc<Selected>>) -> Vec<Reason> {
        let mut absent = Vec::new();
        let faults = loop {
            match self.judge(set, &absent) {
                Verdict::Accepted(_) => return Vec::new(),
                Verdict::Refused(faults) => break faults,
                Verdict::Needs(needed) => match self.nearest(needed.sdk, set) {
                    Some(dependency) => set.push(dependency),
                    None => absent.push(needed.sdk),
                },
            }
        };
        let mut reasons = Vec::new();
        for (_, mut reason) in faults {
            if let Reason::MissingSdkLibrary { chain, found, .. } = &mut reason {
                *found = SdkLibraryName::of(chain.last())
                    .map(|name| self.instead(&name, set))
                    .unwrap_or_default();
            }
            push_new(&mut reasons, reason);
        }
        reasons
    }

    /// The install of `sdk` that lacks the least of what `set` needs, among those of the right
    /// release.
    fn nearest(&self, sdk: &'static Sdk, set: &[Arc<Selected>]) -> Option<Arc<Selected>> {
        let request = Request::dependency(sdk);
        let needs: Vec<&SdkLibraryName> = set
            .iter()
            .flat_map(|member| &member.needs)
            .filter(|name| name.sdk == sdk)
            .collect();
        let is_other_release = |install: &Install, name: &SdkLibraryName| {
            if name.is_main() {
                install.provide(self.machine, name).is_none()
            } else {
                install.is_foreign(name.part, name.number)
            }
        };
        let mut best: Option<(usize, Arc<Selected>)> = None;
        self.each_candidate(&request, set, Reach::Build, &mut |candidate| {
            let Ok(install) = &candidate.install else {
                return ControlFlow::Continue(());
            };
            if needs.iter().any(|name| is_other_release(install, name)) {
                return ControlFlow::Continue(());
            }
            let selected = self.select(install, &request);
            let distance = |member: &Arc<Selected>| {
                let clashes = toolkit_clash(member, &selected).is_some()
                    || self.shortfall(&selected, member) > 0;
                self.shortfall(member, &selected) + usize::from(clashes)
            };
            let distance = set.iter().map(distance).sum();
            if best.as_ref().is_none_or(|(least, _)| distance < *least) {
                best = Some((distance, selected));
            }
            if distance == 0 {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        best.map(|(_, selected)| selected)
    }

    /// What there is in place of a library that is needed, for people.
    fn instead(&self, wanted: &SdkLibraryName, set: &[Arc<Selected>]) -> Vec<String> {
        if let Some(member) = set.iter().find(|member| member.sdk() == wanted.sdk) {
            return vec![self.what_it_has(&member.install, wanted)];
        }
        let mut installs = Vec::new();
        let mut unusable = Vec::new();
        self.each_candidate(
            &Request::dependency(wanted.sdk),
            set,
            Reach::Build,
            &mut |candidate| {
                match &candidate.install {
                    Ok(install) => push_new(&mut installs, self.what_it_has(install, wanted)),
                    Err(why) => unusable.push(format!(
                        "{} ({}), but {why}",
                        show(&candidate.path),
                        candidate.label
                    )),
                }
                if installs.len() < MAX_INSTEAD {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            },
        );
        installs
            .into_iter()
            .chain(unusable)
            .take(MAX_INSTEAD)
            .collect()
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

/// If `candidate` and one of the `others` list the libraries of two majors of one toolkit, no install
/// of that toolkit serves both. That is then the reason, in place of each library that is missing.
fn name_the_clash(reasons: &mut Vec<Reason>, candidate: &Selected, others: &[Arc<Selected>]) {
    let clash = others
        .iter()
        .find_map(|other| toolkit_clash_by(candidate, other, toolkit_that_it_lists));
    if let Some(clash) = clash {
        reasons.retain(|reason| {
            !matches!(
                reason,
                Reason::MissingSdkLibrary { .. } | Reason::Toolkit { .. }
            )
        });
        reasons.push(clash);
    }
}

/// The toolkit that the names of a member's dependencies show.
fn toolkit_that_it_lists(member: &Selected) -> Option<ToolkitMajor> {
    let mut names = member.needs.iter();
    let (toolkit, major) = names.find_map(|name| Some((name.sdk, name.toolkit_major()?)))?;
    Some(ToolkitMajor { toolkit, major })
}
