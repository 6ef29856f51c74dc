//! The first set, in search order, that meets every goal.
//!
//! A depth-first search. Each dead end names the members that are to blame for it, so the search
//! goes straight back to the last of them, and a member that is to blame alone is never tried again.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::catalog::Reach;
use super::install::Install;
use super::reason::Reason;
use super::{Blame, Choice, Goal, Member, Resolver, startup};
use crate::sdk::{HEADERS, Sdk};

/// Where a machine made to defeat the search is given up on; real ones take a few hundred steps.
const MOST_STEPS: usize = 200_000;

struct Attempt<'a> {
    resolver: &'a Resolver<'a>,
    goals: &'a [Goal],
    reach: Reach,
    set: Vec<Arc<Member>>,
    absent: Vec<&'static Sdk>,
    hopeless: HashSet<*const Install>,
}

impl Resolver<'_> {
    pub(super) fn solve(&self, goals: &[Goal], reach: Reach) -> Option<Arc<Choice>> {
        self.steps.set(0);
        Attempt {
            resolver: self,
            goals,
            reach,
            set: vec![],
            absent: vec![],
            hopeless: HashSet::new(),
        }
        .extend()
        .ok()
    }

    /// Whether two members can't be in one set, for a reason that shows without walking either.
    pub(super) fn clash(&self, a: &Member, b: &Member) -> bool {
        toolkit_clash(a, b).is_some() || self.unmet_demands(a, b) + self.unmet_demands(b, a) > 0
    }

    pub(super) fn unmet_demands(&self, of: &Member, on: &Member) -> usize {
        let demands = of.demands.iter().filter(|demand| demand.sdk == on.sdk());
        demands
            .filter(|demand| on.install.provide(self.search, demand).is_none())
            .count()
            + usize::from(of.needs_headers_of() == Some(on.sdk()) && !on.has(HEADERS))
    }
}

pub(super) fn toolkit_clash(a: &Member, b: &Member) -> Option<Reason> {
    let ((toolkit, own), (others, other)) = a.install.toolkit.zip(b.install.toolkit)?;
    let describe = |member: &Member, major| (member.install.describe(), major);
    (toolkit == others && own != other).then(|| Reason::Toolkit {
        toolkit,
        own: describe(a, own),
        other: describe(b, other),
    })
}

/// An SDK that a member needs and the set lacks, with the first member that needs it.
pub(super) fn next_companion(
    set: &[Arc<Member>],
    absent: &[&'static Sdk],
) -> Option<(Blame, &'static Sdk)> {
    let is_open =
        |sdk: &&'static Sdk| !absent.contains(sdk) && set.iter().all(|member| member.sdk() != *sdk);
    crate::sdk::ALL
        .iter()
        .copied()
        .filter(is_open)
        .find_map(|sdk| {
            let index = set.iter().position(|member| member.depends_on(sdk))?;
            Some((1 << index, sdk))
        })
}

impl Attempt<'_> {
    fn extend(&mut self) -> Result<Arc<Choice>, Blame> {
        if let Some(goal) = self.goals.get(self.set.len()) {
            return self.meet(goal, 0);
        } else if let Some((blame, sdk)) = next_companion(&self.set, &self.absent) {
            return self.accompany(sdk, blame);
        }
        let resolver = self.resolver;
        resolver.steps.set(resolver.steps.get() + 20);
        let startup = startup::simulate(resolver, &self.set, &self.absent);
        if let Some(&(blame, sdk)) = startup.open.first() {
            return self.accompany(sdk, blame);
        } else if let Some(blame) = startup.faults.iter().map(|(blame, _)| *blame).min() {
            return Err(blame);
        }
        let choice = resolver.choice(self.set.clone(), startup, &[]);
        match (0..self.set.len()).find(|index| !resolver.objections(&choice, *index).is_empty()) {
            Some(index) => Err(1 << index),
            None => Ok(choice),
        }
    }

    fn accompany(&mut self, sdk: &'static Sdk, needed_by: Blame) -> Result<Arc<Choice>, Blame> {
        let blame = match self.meet(&Goal::companion(sdk), needed_by) {
            Ok(choice) => return Ok(choice),
            Err(blame) => blame,
        };
        // cuDNN's wheel brings cuBLAS, but not the CUDA runtime that would make it an install.
        let needs_whole = |member: &Arc<Member>| {
            member.needs_headers_of() == Some(sdk)
                || member.demands.iter().any(|d| d.sdk == sdk && d.is_main())
        };
        if self.set.iter().any(needs_whole) || self.resolver.deciding_variable(sdk).is_some() {
            return Err(blame);
        }
        self.absent.push(sdk);
        let result = self.extend();
        self.absent.pop();
        result.map_err(|also| blame | also)
    }

    fn meet(&mut self, goal: &Goal, mut blame: Blame) -> Result<Arc<Choice>, Blame> {
        let (resolver, key, own) = (self.resolver, goal.key(), 1 << self.set.len());
        let (before, reach) = (self.set.clone(), self.reach);
        let mut outcome = None;
        let mut attempt = |install: &Arc<Install>| {
            resolver.steps.set(resolver.steps.get() + 1);
            if resolver.steps.get() > MOST_STEPS {
                outcome = Some(Err(0));
                return ControlFlow::Break(());
            } else if self.hopeless.contains(&Arc::as_ptr(install)) {
                return ControlFlow::Continue(());
            }
            let member = resolver.fit(install, goal, &key);
            if !member.faults.is_empty() {
                return ControlFlow::Continue(());
            } else if let Some(index) = self
                .set
                .iter()
                .position(|other| resolver.clash(other, &member))
            {
                blame |= 1 << index;
                return ControlFlow::Continue(());
            }
            self.set.push(member);
            let result = self.extend();
            self.set.pop();
            match result {
                Err(culprits) if culprits & own != 0 => {
                    self.hopeless
                        .extend((culprits == own).then_some(Arc::as_ptr(install)));
                    blame |= culprits & !own;
                    ControlFlow::Continue(())
                }
                _ => {
                    outcome = Some(result);
                    ControlFlow::Break(())
                }
            }
        };
        match &goal.only {
            Some(install) => drop(attempt(install)),
            None => {
                drop(resolver.each(
                    goal,
                    &before,
                    reach,
                    &mut |candidate| match &candidate.install {
                        Ok(install) => attempt(install),
                        Err(_) => ControlFlow::Continue(()),
                    },
                ))
            }
        }
        outcome.unwrap_or(Err(blame))
    }
}
