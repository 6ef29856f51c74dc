//! The fixes that have to do with `mlfind.lock`, and the wheels that would complete a set.

use std::path::PathBuf;

use super::remedy::{self, Subject};
use super::repair::Lack;
use super::{Diagnosis, offers, quality, shell};
use crate::resolve::{Purpose, Source};
use crate::spec::{Version, add_new, quote, show};
use crate::system::{LockFault, Reason, glibc_with, parent, site_packages};

/// `mlfind <subcommand>` for the requirements of the call up to the one that has failed. A lock is
/// also for the others that must get the same toolkit.
fn command(diagnosis: &Diagnosis, subcommand: &str) -> String {
    let machine = diagnosis.solver.machine;
    let mut command = format!("mlfind {subcommand}");
    let (triple, is_lock) = (&machine.target.triple, subcommand.starts_with("lock"));
    let mut requests = diagnosis.requests();
    for other in offers::on_same_toolkit(diagnosis.solver, diagnosis.request) {
        if is_lock && requests.iter().all(|named| named.sdk() != other.sdk()) {
            requests.push(other);
        }
    }
    for request in requests {
        if !request.sdk().is_custom {
            command += &format!(" {}", quote(&request.requirement.to_string()));
        }
    }
    match glibc_limit(diagnosis) {
        Some(glibc) if is_lock => command += &format!(" --target {triple}.{glibc}"),
        _ if !machine.is_native => command += &format!(" --target {triple}"),
        _ => {}
    }
    match machine.settings.gpu {
        Some(gpu) if is_lock => format!("{command} --gpu {gpu}"),
        _ => command,
    }
}

/// The glibc that the build is for, or that an install has proved too new for.
fn glibc_limit(diagnosis: &Diagnosis) -> Option<Version> {
    let of_machine = |reason: &Reason| match reason {
        Reason::MissingVersion { newest, .. } => glibc_with(newest.as_deref()?),
        _ => None,
    };
    let of_build = diagnosis.solver.machine.target.glibc.clone();
    of_build.or_else(|| diagnosis.reasons().into_iter().find_map(of_machine))
}

/// What to do about each lock that has given nothing that fits.
pub(super) fn for_refusals(diagnosis: &Diagnosis) -> Vec<String> {
    let solver = diagnosis.solver;
    let projects = solver.catalog.sources.lock(solver.machine, Source::Lock);
    let is_projects = |path: &PathBuf| projects.as_ref().is_some_and(|lock| lock.path == *path);
    let mut fixes = Vec::new();
    for refusal in &diagnosis.review.refusals {
        match (&refusal.reasons[..], &refusal.install) {
            ([Reason::Lock(LockFault::Failed(_, ways_out))], _) => {
                fixes.extend_from_slice(ways_out)
            }
            ([Reason::Lock(LockFault::NotFetched)], _) => {
                let fetch = command(diagnosis, "fetch");
                let cd = format!("cd {}", quote(&show(parent(&refusal.path))));
                fixes.push(if is_projects(&refusal.path) {
                    fetch
                } else {
                    shell::and(&cd, &fetch)
                });
                if solver.machine.env.in_build_script() && !cfg!(feature = "fetch") {
                    fixes.push("give the build-dependency on mlfind `features = [\"fetch\"]`, so that the build downloads it".to_owned());
                }
            }
            ([Reason::Lock(LockFault::NoSet(_))], _) if is_projects(&refusal.path) => {
                fixes.push(command(diagnosis, "lock"))
            }
            _ => {}
        }
    }
    fixes
}

/// What to do about a set that is fetched, and refused. It passed its checks when it was locked, so
/// it is damaged, or this machine or this build asks for more.
pub(super) fn for_fetched_set(diagnosis: &Diagnosis) -> Vec<String> {
    let mut fixes = Vec::new();
    let reasons = diagnosis.reasons();
    let mut needs_other_release = reasons.is_empty();
    for refusal in &diagnosis.review.refusals {
        for reason in &refusal.reasons {
            let subject = refusal.install.as_deref().map(Subject::Install);
            let remedy = subject.and_then(|subject| remedy::of(subject, reason));
            needs_other_release |=
                remedy.is_none() || matches!(reason, Reason::NewerThanTarget { .. });
            add_new(&mut fixes, Vec::from_iter(remedy));
        }
    }
    if reasons.is_empty() || reasons.into_iter().any(quality::may_be_damage) {
        fixes.push(command(diagnosis, "fetch"));
    }
    if needs_other_release {
        fixes.push(command(diagnosis, "lock --upgrade"));
    }
    fixes
}

/// Whether the project's lock is why no other place counts.
pub(super) fn is_final(diagnosis: &Diagnosis) -> bool {
    diagnosis.variable.is_none()
        && diagnosis
            .solver
            .catalog
            .sources
            .is_locked(diagnosis.solver.machine, diagnosis.request.sdk())
}

/// `mlfind lock`, if wheels would meet a build's request.
pub(super) fn offer(diagnosis: &Diagnosis, lack: &Lack) -> Option<String> {
    let (machine, request) = (diagnosis.solver.machine, diagnosis.request);
    let would_count = diagnosis.variable.is_none()
        && machine.pin_of(request.sdk()).is_none()
        && machine.extension_python().is_none();
    let has_wheels =
        machine.target.env != "musl" && !offers::wheels(machine, request, lack, None).is_empty();
    let would_come_again = diagnosis.review.refusals.iter().any(|refusal| {
        let is_a_wheel = refusal
            .install
            .as_ref()
            .is_some_and(|install| site_packages(&install.root).is_some());
        is_a_wheel && refusal.reasons.iter().all(quality::is_of_the_release)
    });
    (request.purpose == Purpose::Link && would_count && has_wheels && !would_come_again)
        .then(|| command(diagnosis, "lock"))
}
