//! What is welcome but not required. It is added one thing at a time, and changes no install.

use std::sync::Arc;

use super::{Selection, Solver};
use crate::install::catalog::Reach;
use crate::sdk::{HEADERS, STATIC};
use crate::select::{Purpose, Request};

/// `selection` with each optional extra and dependency that it can have.
pub(super) fn add(solver: &Solver, selection: Arc<Selection>) -> Arc<Selection> {
    let mut growing = Growing { solver, selection };
    for index in 0..growing.selection.members.len() {
        let member = growing.selection.members[index].clone();
        for extra in member.request.requirement.optional_extras() {
            if extra != STATIC {
                growing.try_extra(index, extra, Reach::Build);
            }
        }
        // Headers are reported where they are present, but are not worth starting a process for.
        if member.borrowed_header.is_some() && member.request.purpose != Purpose::Load {
            growing.try_extra(index, HEADERS, Reach::BuildWithoutTools);
        }
    }
    // An SDK that is added may open another in turn.
    let mut index = 0;
    while index < growing.selection.members.len() {
        growing.try_opened_sdks(index);
        index += 1;
    }
    growing.selection
}

struct Growing<'a> {
    solver: &'a Solver<'a>,
    selection: Arc<Selection>,
}

impl Growing<'_> {
    /// Takes the selection for `requests`, if there is one and it has no new fault, even a waived
    /// one.
    fn try_requests(&mut self, requests: &[Request], reach: Reach) {
        match self.solver.search(requests, reach) {
            Some(more) if more.waived.len() <= self.selection.waived.len() => self.selection = more,
            _ => {}
        }
    }

    fn try_extra(&mut self, member: usize, extra: &'static str, reach: Reach) {
        let mut requests = self.selection.settled();
        requests[member] = requests[member].with(extra);
        self.try_requests(&requests, reach);
    }

    /// Tries to add the SDKs whose libraries a member opens by name. One that has none of those is
    /// not kept.
    fn try_opened_sdks(&mut self, member: usize) {
        let owner = self.selection.members[member].sdk();
        let mut tried = Vec::new();
        for row in owner.opens {
            let libraries = &self.selection.load_plan.libraries;
            let has_opener = libraries
                .iter()
                .any(|library| owner.parse_name(&library.location.name, row.by).is_some());
            if !has_opener || self.selection.position(row.sdk).is_some() || tried.contains(&row.sdk)
            {
                continue;
            }
            tried.push(row.sdk);
            let before = self.selection.clone();
            let mut requests = self.selection.settled();
            requests.push(Request::dependency(row.sdk));
            self.try_requests(&requests, Reach::BuildWithoutTools);
            let is_opened = |name: &str| {
                owner.opens.iter().any(|other| {
                    other.sdk == row.sdk && row.sdk.parse_name(name, other.stem).is_some()
                })
            };
            if !self
                .selection
                .load_plan
                .libraries
                .iter()
                .any(|library| is_opened(&library.location.name))
            {
                self.selection = before;
            }
        }
    }
}
