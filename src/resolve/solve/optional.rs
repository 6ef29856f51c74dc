//! What is welcome but not required. It is added one thing at a time, and changes no install.

use std::sync::Arc;

use super::{Selection, Solver};
use crate::resolve::install::Reach;
use crate::resolve::select::{Purpose, Request};
use crate::spec::{HEADERS, LAZY, STATIC};

/// `selection` with each optional extra and dependency that it can have.
pub(super) fn add(solver: &Solver, mut selection: Arc<Selection>) -> Arc<Selection> {
    for index in 0..selection.members.len() {
        let member = selection.members[index].clone();
        for extra in member.request.requirement.optional_extras() {
            if extra != STATIC && extra != LAZY {
                try_extra(solver, &mut selection, index, extra, Reach::BUILD);
            }
        }
        // Headers are reported where they are present, but are not worth starting a process for.
        if member.borrowed_header.is_some() && member.request.purpose != Purpose::Load {
            try_extra(
                solver,
                &mut selection,
                index,
                HEADERS,
                Reach::BUILD.without_tools(),
            );
        }
    }
    // An SDK that is added may open another in turn.
    let mut index = 0;
    while index < selection.members.len() {
        try_opened_sdks(solver, &mut selection, index);
        index += 1;
    }
    selection
}

/// Takes the selection for `requests`, if there is one and it has no new fault, even a waived
/// one.
fn try_requests(
    solver: &Solver,
    selection: &mut Arc<Selection>,
    requests: &[Request],
    reach: Reach,
) {
    match solver.search(requests, reach) {
        Some(more) if more.waived.len() <= selection.waived.len() => *selection = more,
        _ => {}
    }
}

fn try_extra(
    solver: &Solver,
    selection: &mut Arc<Selection>,
    member: usize,
    extra: &'static str,
    reach: Reach,
) {
    let mut requests = selection.settled();
    requests[member] = requests[member].with(extra);
    try_requests(solver, selection, &requests, reach);
}

/// Tries to add the SDKs whose libraries a member opens by name. One that has none of those is
/// not kept.
fn try_opened_sdks(solver: &Solver, selection: &mut Arc<Selection>, member: usize) {
    let owner = selection.members[member].sdk();
    if selection.members[member].has_lazy_providers() {
        return;
    }
    let mut tried = Vec::new();
    for row in owner.opened_by_name() {
        let libraries = &selection.load_plan.libraries;
        let has_opener = libraries
            .iter()
            .any(|library| owner.parse_name(&library.location.name, row.by).is_some());
        if !has_opener || selection.position(row.sdk).is_some() || tried.contains(&row.sdk) {
            continue;
        }
        tried.push(row.sdk);
        let before = selection.clone();
        let mut requests = selection.settled();
        requests.push(Request::dependency(row.sdk));
        try_requests(solver, selection, &requests, Reach::BUILD.without_tools());
        let is_opened = |name: &str| {
            owner
                .opened_by_name()
                .any(|other| other.sdk == row.sdk && row.sdk.parse_name(name, other.stem).is_some())
        };
        if !selection
            .load_plan
            .libraries
            .iter()
            .any(|library| is_opened(&library.location.name))
        {
            *selection = before;
        }
    }
}
