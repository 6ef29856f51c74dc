//! What is welcome but not required. It is added one thing at a time, and changes no install.

use std::sync::Arc;

use super::{Selection, Solver};
use crate::install::catalog::Reach;
use crate::sdk::{HEADERS, Role, STATIC};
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
        growing.try_opened_sdks(index);
    }
    growing.selection
}

struct Growing<'a> {
    solver: &'a Solver<'a>,
    selection: Arc<Selection>,
}

impl Growing<'_> {
    /// Takes the selection for `requests`, if there is one and it has no new fault, even a waived one.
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

    /// Tries to add the SDKs that a member's providers open by name.
    fn try_opened_sdks(&mut self, member: usize) {
        let member = self.selection.members[member].clone();
        for part in member
            .sdk()
            .extras
            .iter()
            .filter(|part| member.has(part.extra))
        {
            let Role::Provider { opens } = part.role else {
                continue;
            };
            for sdk in opens {
                if self.selection.position(sdk).is_none() {
                    let mut requests = self.selection.settled();
                    requests.push(Request::dependency(sdk));
                    self.try_requests(&requests, Reach::BuildWithoutTools);
                }
            }
        }
    }
}
