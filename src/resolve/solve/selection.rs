//! The result of choosing.

#[cfg(feature = "link")]
use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use crate::resolve::select::{Request, Selected};
use crate::spec::{HEADERS, Problem, STATIC, Sdk, Severity, Target, add_new, push_new};
use crate::system::{Diagnostic, FileUse, LoadPlan, Reason, Settings, Supplied};

/// Installs that work together.
#[derive(Clone)]
#[cfg_attr(not(feature = "link"), allow(dead_code))]
pub(crate) struct Selection {
    /// One for each request, in their order, and then the dependencies that those turned out to
    /// have.
    pub(crate) members: Vec<Arc<Selected>>,
    pub(crate) load_plan: LoadPlan,
    /// If the program calls some members through a jump table, the load plan for the others.
    pub(crate) eager_plan: Option<LoadPlan>,
    /// The faults that were let through under `MLFIND_SKIP_CHECKS`.
    pub(crate) waived: Vec<Warning>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) target: Target,
    pub(crate) sysroot: Option<PathBuf>,
    /// The variables that stood in for those of the process.
    pub(crate) env: Option<Supplied>,
    pub(crate) settings: Settings,
}

/// What is doubtful about one member of a selection.
#[derive(Clone)]
pub(crate) struct Warning {
    /// The member's index.
    pub(crate) member: usize,
    pub(crate) diagnostic: Diagnostic,
}

impl Warning {
    pub(crate) fn new(member: usize, reason: Reason) -> Warning {
        Warning {
            member,
            diagnostic: Diagnostic::new(Severity::Warning, reason),
        }
    }

    fn problem(&self) -> Problem {
        let Diagnostic { reason, fixes, .. } = &self.diagnostic;
        match fixes.first() {
            Some(fix) => Problem::new(
                reason.kind(),
                format!("{reason}; only some programs need it; fix: {fix}"),
            ),
            None => reason.problem(),
        }
    }
}

impl Selection {
    /// The index of the member for `sdk`.
    pub(crate) fn position(&self, sdk: &'static Sdk) -> Option<usize> {
        self.members.iter().position(|member| member.sdk() == sdk)
    }

    /// The selection as a program links it: with the load plan of what it loads by itself.
    #[cfg(feature = "link")]
    pub(crate) fn as_linked(&self) -> Cow<'_, Selection> {
        match &self.eager_plan {
            Some(plan) => Cow::Owned(Selection {
                load_plan: plan.clone(),
                ..self.clone()
            }),
            None => Cow::Borrowed(self),
        }
    }

    /// The members that a requirement has named.
    pub(crate) fn direct_members(&self) -> impl Iterator<Item = &Arc<Selected>> {
        self.members
            .iter()
            .filter(|member| member.request.is_direct())
    }

    /// The requests that give this same selection again.
    pub(crate) fn settled(&self) -> Vec<Request> {
        self.members.iter().map(|member| member.settled()).collect()
    }

    /// The member whose headers those of `member` include, if it has them complete.
    fn header_lender(&self, member: &Selected) -> Option<&Selected> {
        member.borrowed_header?;
        let toolkit = &self.members[self.position(member.sdk().built_on?)?];
        if toolkit.has(HEADERS) && toolkit.missing_headers_for(member.sdk()).is_empty() {
            Some(toolkit)
        } else {
            None
        }
    }

    /// The folders that a member's headers need: its own, and those that it borrows from.
    pub(crate) fn include_dirs(&self, index: usize) -> Vec<PathBuf> {
        let member = &self.members[index];
        let mut dirs = member.include_dirs.clone();
        if let Some(toolkit) = self.header_lender(member) {
            add_new(&mut dirs, toolkit.include_dirs.clone());
        }
        dirs
    }

    /// The extras that a member has in this selection.
    pub(crate) fn extras(&self, index: usize) -> Vec<&'static str> {
        let member = &self.members[index];
        let mut extras = member.extras.clone();
        if member.borrowed_header.is_some() && self.header_lender(member).is_none() {
            extras.retain(|extra| *extra != HEADERS);
        }
        extras
    }

    /// The folders that a member's plugins are in, or would be looked for in.
    pub(crate) fn plugin_dirs(&self, index: usize) -> Vec<PathBuf> {
        let member = &self.members[index];
        let mut dirs = Vec::new();
        if member.sdk().has_providers() && !member.has(STATIC) {
            dirs.push(member.files[0].location.dir.clone());
        }
        for file_use in [FileUse::RequiredPlugin, FileUse::OptionalPlugin] {
            for plugin in member.files_used_as(file_use) {
                push_new(&mut dirs, plugin.location.dir.clone());
            }
        }
        dirs
    }

    /// The warnings to show with a member. Nobody has asked for a dependency, so its warnings are
    /// also shown with the first member that somebody has.
    pub(crate) fn problems(&self, index: usize) -> Vec<Problem> {
        let is_first = self
            .members
            .iter()
            .position(|member| member.request.is_direct())
            == Some(index);
        let mut problems = Vec::new();
        for warning in self.waived.iter().chain(&self.warnings) {
            if warning.member == index
                || is_first && !self.members[warning.member].request.is_direct()
            {
                push_new(&mut problems, warning.problem());
            }
        }
        problems
    }
}
