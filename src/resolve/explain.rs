//! All that is wrong with each candidate. The search for a set stops at a candidate's first fault;
//! a person wants every one at once.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use super::catalog::{Candidate, Reach};
use super::install::{Install, Owned};
use super::reason::Reason;
use super::solve::{next_companion, toolkit_clash};
use super::{Choice, Failure, Goal, Member, Resolver, Startup, advice, fixes, message, startup};
use crate::sdk::{HEADERS, Sdk};
use crate::text::{push_new, show};

pub(crate) struct Refusal {
    pub(crate) path: PathBuf,
    pub(crate) label: String,
    pub(crate) install: Option<Arc<Install>>,
    pub(crate) reasons: Vec<Reason>,
    /// The nearest that it came to a working set.
    pub(super) set: Vec<Arc<Member>>,
}

/// What became of each candidate, and the sources that were consulted.
#[derive(Default)]
pub(crate) struct Review {
    pub(crate) refusals: Vec<Refusal>,
    /// Sets with another install that would do, and where in each it is.
    pub(crate) fitting: Vec<(Arc<Choice>, usize)>,
    pub(super) searched: Vec<String>,
}

impl Resolver<'_> {
    /// Judges the candidates before the chosen one, or with `all` every one.
    pub(crate) fn review(&self, goal: &Goal, choice: &Choice, all: bool) -> Review {
        let chosen = choice
            .members
            .iter()
            .find(|member| member.sdk() == goal.sdk() && member.goal.is_asked);
        let is_kept = |member: &&Arc<Member>| {
            member.goal.is_asked || member.goal.only.is_some() && chosen.is_none()
        };
        let others = choice
            .members
            .iter()
            .filter(is_kept)
            .filter(|member| member.sdk() != goal.sdk());
        let others: Vec<Arc<Member>> = others.cloned().collect();
        let (mut review, reach) = (
            Review::default(),
            if all {
                Reach::Everywhere
            } else {
                Reach::Normal
            },
        );
        review.searched = self.each(goal, &others, reach, &mut |candidate| {
            if chosen.is_some_and(|chosen| chosen.install.main.path == candidate.path) {
                return if all {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                };
            }
            match self.judge(candidate, goal, &others) {
                Ok(fitting) => review.fitting.push((fitting, others.len())),
                Err(refusal) => review.refusals.push(refusal.0),
            }
            ControlFlow::Continue(())
        });
        review
    }

    pub(super) fn failure(&self, goal: &Goal, choice: &Choice) -> Failure {
        let mut review = self.review(goal, choice, false);
        let variable = self.deciding_variable(goal.sdk());
        if variable.is_some() {
            review.fitting = self
                .review(
                    &Goal {
                        only: None,
                        ..goal.clone()
                    },
                    choice,
                    true,
                )
                .fitting;
        }
        if let Some(taken) = &goal.only {
            let is_taken = |refusal: &Refusal| refusal.path == taken.main.path;
            if !review.refusals.iter().any(is_taken) {
                let (path, label) = (taken.main.path.clone(), taken.label.clone());
                let candidate = Candidate {
                    path,
                    label,
                    install: Ok(taken.clone()),
                };
                let others = choice
                    .members
                    .iter()
                    .filter(|member| member.sdk() != goal.sdk());
                let refusal = self
                    .judge(&candidate, goal, &others.cloned().collect::<Vec<_>>())
                    .err();
                review.refusals.extend(refusal.map(|refusal| refusal.0));
            }
        }
        let fixes = fixes::suggest(self, goal, choice, &review, variable.as_deref());
        let error = message::error(self.search, goal, &review, variable.as_deref(), &fixes);
        Failure {
            goal: goal.clone(),
            refusals: review.refusals,
            fixes,
            error,
        }
    }

    /// The first install that can be linked at all, with what is wrong with it as warnings.
    pub(super) fn waive(&self, goal: &Goal, choice: &Choice) -> Option<Arc<Choice>> {
        let kept = choice
            .members
            .iter()
            .filter(|member| member.goal.is_asked && member.sdk() != goal.sdk());
        let others: Vec<Arc<Member>> = kept.cloned().collect();
        let mut waived = None;
        self.each(goal, &others, Reach::Normal, &mut |candidate| {
            if goal
                .only
                .as_ref()
                .is_some_and(|only| only.main.path != candidate.path)
            {
                return ControlFlow::Continue(());
            }
            let (reasons, set, startup) = match self.judge(candidate, goal, &others) {
                Ok(fitting) => (Vec::new(), fitting.members.clone(), fitting.startup.clone()),
                Err(refusal) => (refusal.0.reasons, refusal.0.set, refusal.1),
            };
            if set.is_empty() || !reasons.iter().all(Reason::can_be_waived) {
                return ControlFlow::Continue(());
            }
            let mut warnings = choice.warnings.clone();
            warnings.retain(|(member, _)| *member < others.len());
            warnings.extend(
                reasons
                    .iter()
                    .map(|reason| (others.len(), reason.problem())),
            );
            waived = Some(self.choice(set, startup, &warnings));
            ControlFlow::Break(())
        });
        waived
    }

    fn judge(
        &self,
        candidate: &Candidate,
        goal: &Goal,
        others: &[Arc<Member>],
    ) -> Result<Arc<Choice>, Box<(Refusal, Startup)>> {
        let (path, label) = (candidate.path.clone(), candidate.label.clone());
        let mut refusal = Refusal {
            path,
            label,
            install: None,
            reasons: Vec::new(),
            set: Vec::new(),
        };
        let install = match &candidate.install {
            Ok(install) => install,
            Err(reason) => {
                return Err(Box::new((
                    Refusal {
                        reasons: vec![reason.clone()],
                        ..refusal
                    },
                    Startup::default(),
                )));
            }
        };
        let member = self.fit(install, goal, &goal.key());
        refusal.reasons = member.faults.clone();
        if let Some(taken) = goal
            .only
            .as_ref()
            .filter(|only| only.main.path != install.main.path)
        {
            refusal.reasons.push(Reason::Taken(taken.main.path.clone()));
        }
        let (mut set, mut absent) = ([others, &[member]].concat(), Vec::new());
        let startup = loop {
            let startup = startup::simulate(self, &set, &absent);
            let Some((_, sdk)) = next_companion(&set, &absent).or(startup.open.first().copied())
            else {
                break startup;
            };
            match self.nearest(sdk, &set) {
                Some(companion) => set.push(companion),
                None => absent.push(sdk),
            }
        };

        for (index, member) in set.iter().enumerate() {
            refusal.reasons.extend(
                set[..index]
                    .iter()
                    .filter_map(|earlier| toolkit_clash(member, earlier)),
            );
            if let (Some(toolkit), Some((first, second))) =
                (member.needs_headers_of(), member.borrows_headers)
            {
                if !set
                    .iter()
                    .any(|other| other.sdk() == toolkit && other.has(HEADERS))
                {
                    refusal.reasons.push(Reason::MissingHeader {
                        header: second.into(),
                        wanted_by: Some(first.into()),
                    });
                }
            }
        }
        // What is wrong with the others alone has been said, or waived, before.
        for (_, mut reason) in startup
            .faults
            .iter()
            .filter(|(blame, _)| blame >> others.len() != 0)
            .cloned()
        {
            if let Reason::Gap { chain, found, .. } = &mut reason {
                *found = Owned::of(chain.last())
                    .map_or_else(Vec::new, |owned| self.instead(&owned, &set));
            }
            refusal.reasons.push(reason);
        }
        if refusal.reasons.is_empty() {
            let mut choice = self.choice(set.clone(), startup.clone(), &[]);
            refusal.reasons.extend(
                self.objections(&choice, others.len())
                    .into_iter()
                    .map(Reason::Other),
            );
            if refusal.reasons.is_empty() {
                Arc::make_mut(&mut choice)
                    .warnings
                    .extend(advice::warnings(self, &set));
                return Ok(choice);
            }
        }
        Err(Box::new((
            Refusal {
                install: Some(install.clone()),
                set,
                ..refusal
            },
            startup,
        )))
    }

    /// The install of `sdk` that leaves the least wanting, if it is of the right release at all.
    fn nearest(&self, sdk: &'static Sdk, set: &[Arc<Member>]) -> Option<Arc<Member>> {
        let goal = Goal::companion(sdk);
        let (key, mut best) = (goal.key(), None::<(usize, Arc<Member>)>);
        let demands: Vec<&Owned> = set
            .iter()
            .flat_map(|member| &member.demands)
            .filter(|d| d.sdk == sdk)
            .collect();
        self.each(&goal, set, Reach::Normal, &mut |candidate| {
            let Ok(install) = &candidate.install else {
                return ControlFlow::Continue(());
            };
            let is_alien = |demand: &&Owned| match demand.is_main() {
                true => install.provide(self.search, demand).is_none(),
                false => install.is_foreign(demand.part, demand.number),
            };
            if demands.iter().any(is_alien) {
                return ControlFlow::Continue(());
            }
            let member = self.fit(install, &goal, &key);
            let wanting = |other: &Arc<Member>| {
                self.unmet_demands(other, &member) + usize::from(self.clash(other, &member))
            };
            let wanting = set.iter().map(wanting).sum();
            if best.as_ref().is_none_or(|(least, _)| wanting < *least) {
                best = Some((wanting, member));
            }
            if wanting == 0 {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        best.map(|(_, member)| member)
    }

    /// What there is in place of a library that is needed.
    fn instead(&self, wanted: &Owned, set: &[Arc<Member>]) -> Vec<String> {
        const MOST: usize = 3;
        let mut found = Vec::new();
        let mut describe = |install: &Install| {
            let names = match wanted.is_main() {
                true => vec![
                    install
                        .main
                        .binary
                        .name
                        .clone()
                        .unwrap_or_else(|| install.main.file_name()),
                ],
                false => install.versions_of(self.search, wanted.stem),
            };
            let version = install
                .version
                .as_ref()
                .map_or_else(String::new, |version| format!(" ({version})"));
            let text = match names.is_empty() {
                true => format!("{} without it", install.describe()),
                false => format!("{}{version} in {}", names.join(", "), show(&install.root)),
            };
            let by = self
                .deciding_variable(install.sdk)
                .map_or_else(String::new, |name| format!(" ({name})"));
            push_new(&mut found, text + &by);
            if found.len() < MOST {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        let mut unusable = Vec::new();
        match set.iter().find(|member| member.sdk() == wanted.sdk) {
            Some(member) => drop(describe(&member.install)),
            None => drop(self.each(
                &Goal::companion(wanted.sdk),
                set,
                Reach::Normal,
                &mut |candidate| {
                    match &candidate.install {
                        Ok(install) => return describe(install),
                        Err(why) => unusable.push(format!(
                            "{} ({}), but {why}",
                            show(&candidate.path),
                            candidate.label
                        )),
                    }
                    ControlFlow::Continue(())
                },
            )),
        }
        found.extend(unusable);
        found.truncate(MOST);
        found
    }
}
