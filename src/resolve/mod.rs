//! From candidates to a choice: accept or refuse each with a reason, and choose a set that agrees.

mod advice;
mod catalog;
pub(crate) mod evidence;
mod explain;
mod fixes;
mod headers;
mod install;
mod loader;
mod member;
mod message;
mod reason;
mod solve;
mod startup;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

pub(crate) use advice::against_driver;
pub(crate) use explain::Refusal;
pub(crate) use install::{Install, Owned};
pub(crate) use member::{Duty, Member, Piece};
pub(crate) use startup::{Load, Startup};

use crate::sdk::{HEADERS, Role, STATIC, Sdk};
use crate::search::env::Supplied;
use crate::search::{Search, variables};
use crate::target::Target;
use crate::{Error, Library, Problem, Requirement};
use catalog::{Reach, Shelf, ShelfKey};

/// A set of members, one bit for each place in the set.
type Blame = u32;

pub(crate) type Check = Arc<dyn Fn(&Library) -> Vec<Problem> + Send + Sync>;

/// An SDK that the set must have.
#[derive(Clone)]
pub(crate) struct Goal {
    pub(crate) requirement: Requirement,
    /// By name, and not only because another SDK needs it.
    pub(crate) is_asked: bool,
    /// Code may be compiled against its headers, so they must be the library's own.
    pub(crate) compiles: bool,
    /// The install, where it is settled already.
    pub(crate) only: Option<Arc<Install>>,
}

/// Installs that work together.
#[derive(Clone)]
pub(crate) struct Choice {
    pub(crate) members: Vec<Arc<Member>>,
    pub(crate) startup: Startup,
    /// With the index of the member that they concern.
    pub(crate) warnings: Vec<(usize, Problem)>,
    pub(crate) target: Target,
    pub(crate) sysroot: Option<PathBuf>,
    pub(crate) env: Option<Supplied>,
}

/// A goal that can't be met beside the others.
pub(crate) struct Failure {
    pub(crate) goal: Goal,
    pub(crate) refusals: Vec<Refusal>,
    pub(crate) fixes: Vec<String>,
    pub(crate) error: Error,
}

pub(crate) struct Resolver<'a> {
    search: &'a Search,
    checks: &'a [Check],
    /// The run path that earlier calls have emitted, and that can only be added to.
    pub(crate) run_dirs: Vec<PathBuf>,
    shelves: RefCell<HashMap<ShelfKey, Rc<Shelf>>>,
    variables: RefCell<HashMap<&'static str, Option<String>>>,
    /// By the install's address and the goal.
    members: RefCell<HashMap<(usize, String), Arc<Member>>>,
    steps: Cell<usize>,
}

impl Goal {
    pub(crate) fn asked(requirement: Requirement, compiles: bool) -> Goal {
        Goal {
            requirement,
            is_asked: true,
            compiles,
            only: None,
        }
    }

    fn companion(sdk: &'static Sdk) -> Goal {
        Goal {
            requirement: Requirement::any(sdk),
            is_asked: false,
            compiles: false,
            only: None,
        }
    }

    pub(crate) fn sdk(&self) -> &'static Sdk {
        self.requirement.sdk
    }

    /// The goal that `member` met, now with no other install.
    pub(crate) fn settled(member: &Member) -> Goal {
        Goal {
            only: Some(member.install.clone()),
            ..member.goal.clone()
        }
    }

    fn with(&self, extra: &'static str) -> Goal {
        let mut goal = self.clone();
        goal.requirement.add(extra, false);
        goal
    }

    fn key(&self) -> String {
        format!("{} {} {}", self.requirement, self.is_asked, self.compiles)
    }
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(search: &'a Search, checks: &'a [Check]) -> Self {
        let (shelves, variables, members) = Default::default();
        Resolver {
            search,
            checks,
            run_dirs: Vec::new(),
            shelves,
            variables,
            members,
            steps: Cell::new(0),
        }
    }

    /// Meets as many of the goals as can be met together, preferring the earlier ones.
    pub(crate) fn choose(&self, mut goals: Vec<Goal>) -> (Arc<Choice>, Vec<Failure>) {
        for goal in goals
            .iter_mut()
            .filter(|goal| goal.is_asked && goal.only.is_none())
        {
            let would_like = goal
                .requirement
                .extras
                .iter()
                .any(|extra| extra.name == STATIC);
            if variables::wants_static(self.search, goal.sdk())
                || would_like && self.solve(&[goal.with(STATIC)], Reach::Normal).is_some()
            {
                *goal = goal.with(STATIC);
            }
        }
        let mut failures = Vec::new();
        let skips_checks = self.search.env.is_on("MLFIND_SKIP_CHECKS");
        let choice = match self.solve(&goals, Reach::Normal) {
            Some(choice) => choice,
            None => self.choose_some(&goals, skips_checks, &mut failures),
        };
        let mut choice = self.add_wishes(choice);
        let advice = advice::warnings(self, &choice.members);
        Arc::make_mut(&mut choice).warnings.extend(advice);
        (choice, failures)
    }

    fn choose_some(
        &self,
        goals: &[Goal],
        skips_checks: bool,
        failures: &mut Vec<Failure>,
    ) -> Arc<Choice> {
        let (mut met, mut choice) = (Vec::new(), self.choice(Vec::new(), Startup::default(), &[]));
        for goal in goals {
            met.push(goal.clone());
            let waived = || skips_checks.then(|| self.waive(goal, &choice)).flatten();
            match self.solve(&met, Reach::Normal).or_else(waived) {
                Some(more) => choice = more,
                None => {
                    met.pop();
                    failures.push(self.failure(goal, &choice));
                }
            }
        }
        choice
    }

    /// Adds what is welcome but not required, one thing at a time, keeping the installs.
    fn add_wishes(&self, mut choice: Arc<Choice>) -> Arc<Choice> {
        let settled = |choice: &Choice| {
            choice
                .members
                .iter()
                .map(|m| Goal::settled(m))
                .collect::<Vec<_>>()
        };
        for index in 0..choice.members.len() {
            let member = choice.members[index].clone();
            let optional = member
                .goal
                .requirement
                .extras
                .iter()
                .filter(|extra| extra.optional && extra.name != STATIC);
            let mut wishes: Vec<_> = optional.map(|extra| (extra.name, Reach::Normal)).collect();
            wishes.extend(
                (member.borrows_headers.is_some() && member.goal.compiles)
                    .then_some((HEADERS, Reach::Quiet)),
            );
            for (extra, reach) in wishes {
                let mut goals = settled(&choice);
                goals[index] = goals[index].with(extra);
                choice = self.solve(&goals, reach).unwrap_or(choice);
            }
            let member = choice.members[index].clone();
            for part in member
                .sdk()
                .extras
                .iter()
                .filter(|part| member.has(part.extra))
            {
                let Role::Provider { opens } = part.role else {
                    continue;
                };
                for sdk in opens.iter().filter(|sdk| !member.depends_on(sdk)) {
                    let mut goals = settled(&choice);
                    if goals.iter().all(|goal| goal.sdk() != *sdk) {
                        goals.push(Goal::companion(sdk));
                        choice = self.solve(&goals, Reach::Quiet).unwrap_or(choice);
                    }
                }
            }
        }
        choice
    }

    fn choice(
        &self,
        members: Vec<Arc<Member>>,
        startup: Startup,
        waived: &[(usize, Problem)],
    ) -> Arc<Choice> {
        let mut warnings = waived.to_vec();
        warnings.extend(
            startup
                .warnings
                .iter()
                .map(|(member, reason)| (*member, reason.problem())),
        );
        let search = self.search;
        let sysroot = search
            .sysroot()
            .map(Into::into)
            .or_else(|| search.named_sysroot());
        let (target, env) = (search.target.clone(), search.env.supplied.clone());
        Arc::new(Choice {
            members,
            startup,
            warnings,
            target,
            sysroot,
            env,
        })
    }

    /// The variable that says where the SDK is, and is final.
    fn deciding_variable(&self, sdk: &'static Sdk) -> Option<String> {
        let first = || {
            variables::places(self.search, sdk)
                .into_iter()
                .next()
                .map(|setting| setting.name)
        };
        self.variables
            .borrow_mut()
            .entry(sdk.name)
            .or_insert_with(first)
            .clone()
    }

    fn fit(&self, install: &Arc<Install>, goal: &Goal, key: &str) -> Arc<Member> {
        let key = (Arc::as_ptr(install) as usize, key.to_owned());
        let fit = || Arc::new(Member::fit(self.search, install, goal));
        self.members
            .borrow_mut()
            .entry(key)
            .or_insert_with(fit)
            .clone()
    }

    /// What the caller's checks have against a member.
    fn objections(&self, choice: &Arc<Choice>, index: usize) -> Vec<Problem> {
        if self.checks.is_empty() || !choice.members[index].goal.is_asked {
            return Vec::new();
        }
        let library = Library::of(choice, index);
        self.checks
            .iter()
            .flat_map(|check| check(&library))
            .collect()
    }
}
