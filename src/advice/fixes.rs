//! What would make a failed request fit on this machine, the likeliest first.

use super::installer::Installer;
use super::offers::{self, by_hand, install_command};
use super::repair::{Lack, Repair};
use super::{Diagnosis, in_project, lock, quality, shell};
use crate::resolve::{
    Install, Reach, Refusal, Request, Selection, Solver, Source, Warning, variables,
};
use crate::spec::{Gap, HEADERS, Manager, ToolkitMajor, VersionReq, add_new, push_new, show};
use crate::system::{Reason, glibc_with};

pub(super) fn suggest(diagnosis: &Diagnosis) -> Vec<String> {
    // `mlfind lock` has its own advice for a set that it can't complete.
    if diagnosis.solver.catalog.sources.trial.is_some() {
        return Vec::new();
    }
    let mut fixes = lock::for_refusals(diagnosis);
    if lock::is_final(diagnosis) {
        if fixes.is_empty() {
            fixes.extend(for_earlier_call(diagnosis));
            fixes.extend(lock::for_fetched_set(diagnosis));
            fixes.extend(for_models(diagnosis));
        }
        return fixes;
    }
    let has_lock = !fixes.is_empty();
    fixes.extend(without_lock(diagnosis));
    if has_lock {
        return fixes;
    }
    if let Some(offer) = lock::offer(diagnosis, &Lack::of(diagnosis.request)) {
        let has_no_python = Installer::active(diagnosis.solver).is_empty()
            && !diagnosis.solver.machine.has_python();
        fixes.insert(if has_no_python { 0 } else { fixes.len() }, offer);
    }
    fixes
}

fn without_lock(diagnosis: &Diagnosis) -> Vec<String> {
    let (machine, sdk) = (diagnosis.solver.machine, diagnosis.request.sdk());
    let mut reasons = diagnosis.reasons().into_iter();
    if reasons.any(|reason| matches!(reason, Reason::BehindPin { .. })) {
        return Vec::from_iter(in_project::sync(machine, sdk));
    }
    let mut fixes = Vec::from_iter(for_earlier_call(diagnosis));
    if let (Some(variable), Some((selection, index))) =
        (&diagnosis.variable, diagnosis.review.fitting.first())
    {
        let install = &selection.members[*index].install;
        let set = shell::set(variable, &install.root);
        let names = variables::places(machine, sdk)
            .into_iter()
            .map(|setting| setting.name);
        let unset = shell::unset(&Vec::from_iter(names));
        match install.source {
            Source::Variable => fixes.push(set),
            Source::Pinned | Source::Environment | Source::Project => fixes.extend([unset, set]),
            _ => fixes.extend([set, unset]),
        }
    }
    let gap = offers::gap(machine, diagnosis.request, &[Lack::of(diagnosis.request)]);
    if let Some(Gap::Anywhere(instead)) = gap {
        return vec![instead];
    }
    match diagnosis.review.refusals.iter().find_map(Repair::of) {
        Some(repair) => fixes.extend(for_repair(diagnosis, repair)),
        // Nothing needs installing, or no release is known that would do.
        None if !diagnosis.review.fitting.is_empty() && diagnosis.variable.is_some() => {}
        None if diagnosis.models().any(|model| model.is_beyond_table()) => {}
        None if sdk.is_custom => fixes.push(format!(
            "build {} again, against the libraries that are here",
            sdk.title
        )),
        None => fixes.extend(for_new_install(diagnosis)),
    }
    fixes.extend(for_models(diagnosis));
    fixes
}

/// How to make each model run on the newest install that was refused.
fn for_models(diagnosis: &Diagnosis) -> Vec<String> {
    let refusals = diagnosis.review.refusals.iter();
    let newest = refusals
        .filter_map(|refusal| refusal.install.as_ref()?.version.as_ref())
        .max();
    let models = diagnosis.models();
    Vec::from_iter(models.filter_map(|model| model.how_to_lower(newest)))
}

/// How to keep an earlier call from settling on its installs, if that is all that is wrong.
fn for_earlier_call(diagnosis: &Diagnosis) -> Option<String> {
    let requests = &diagnosis.solver.query.requests;
    let fix = if requests.iter().any(|request| request.sdk().is_custom) {
        "call `link_library` before `link`, so that the SDK is chosen for that library"
    } else {
        "ask for these SDKs in one call of `link_all`, which chooses them together"
    };
    is_blocked_by_earlier_call(diagnosis).then(|| fix.to_owned())
}

/// What would do away with a warning about a library that is opened by name.
pub(super) fn for_warning(
    solver: &Solver,
    selection: &Selection,
    warning: &Warning,
) -> Option<String> {
    let member = &selection.members[warning.member];
    let repair = Repair::of_reasons(
        &member.install,
        &selection.members,
        std::slice::from_ref(&warning.diagnostic.reason),
    )?;
    let Some(lack) = repair.lacks.first() else {
        return repair.advice.into_iter().next();
    };
    let holder = selection
        .position(lack.sdk)
        .map_or(member, |index| &selection.members[index]);
    let installers = Vec::from_iter(Installer::of(solver.machine, &holder.install));
    let command = install_command(
        solver,
        &member.request,
        &installers,
        &repair.lacks,
        repair.toolkit,
    );
    command.or_else(|| Some(by_hand(solver, lack, repair.toolkit, &[])))
}

/// Whether all would fit if the earlier calls had not settled on their installs.
fn is_blocked_by_earlier_call(diagnosis: &Diagnosis) -> bool {
    let request = diagnosis.request;
    let refusals = &diagnosis.review.refusals;
    let is_only_taken = |refusal: &Refusal| {
        refusal
            .reasons
            .iter()
            .all(|reason| matches!(reason, Reason::Taken(_)))
    };
    if refusals.iter().any(is_only_taken) {
        return true;
    }
    let has_earlier = request.install.is_some()
        || diagnosis
            .beside
            .members
            .iter()
            .any(|member| member.request.install.is_some());
    if !has_earlier || refusals.is_empty() {
        return false;
    }
    let all = diagnosis.requests().into_iter();
    let afresh: Vec<Request> = all.map(|request| request.settled_on(None)).collect();
    diagnosis.solver.search(&afresh, Reach::BUILD).is_some()
}

/// The fixes that complete the install which came nearest.
fn for_repair(diagnosis: &Diagnosis, mut repair: Repair) -> Vec<String> {
    let solver = diagnosis.solver;
    let sdk = diagnosis.request.sdk();
    let toolkit = repair.toolkit.or_else(|| toolkit_here(diagnosis));
    let own_lack = repair.lacks.iter_mut().find(|lack| lack.sdk == sdk);
    let is_incomplete = own_lack.is_some();
    let mut installers = Vec::from_iter(Installer::of(solver.machine, repair.install));
    match own_lack {
        Some(lack) => lack.bounds = lack.bounds.and(&diagnosis.request.requirement.bounds),
        // Other SDKs need not go where this one is.
        None => {
            installers.extend(Installer::active(solver));
            if installers.is_empty() {
                installers = Installer::fresh(solver.machine);
            }
        }
    }

    let mut fixes = Vec::new();
    if repair.lacks_others && sdk.wheel_brings_others {
        fixes.extend(command_for_same_wheel(diagnosis, repair.install));
    }
    let hints: Vec<String> = repair
        .lacks
        .iter()
        .map(|lack| by_hand(solver, lack, toolkit, &[]))
        .collect();
    let command_for = |installers: &[Installer], lacks: &[Lack]| {
        install_command(solver, diagnosis.request, installers, lacks, toolkit)
    };
    let command = match repair.incomplete_companion() {
        Some(companion) if !is_incomplete => {
            let its_own = Vec::from_iter(Installer::of(solver.machine, companion));
            command_for(&its_own, &repair.lacks).or_else(|| {
                repair.replace_companions();
                command_for(&installers, &repair.lacks)
            })
        }
        _ => command_for(&installers, &repair.lacks),
    };
    match command {
        Some(command) => {
            // A variable that is set would keep the new packages from being seen.
            let whole = repair
                .lacks
                .iter()
                .filter(|lack| lack.present.is_none() && lack.sdk != sdk);
            let variables: Vec<String> = whole
                .filter_map(|lack| solver.catalog.deciding_variable(lack.sdk))
                .collect();
            fixes.push(shell::unset_and(&variables, command));
        }
        // What can't be added to may be replaced.
        None if is_incomplete => {
            fixes.extend(command_for_new_install(diagnosis, toolkit_here(diagnosis)))
        }
        None => {}
    }
    if let (true, Some(Gap::InWheels(instead))) = (
        fixes.is_empty(),
        offers::gap(solver.machine, diagnosis.request, &repair.lacks),
    ) {
        fixes.push(instead);
    }
    fixes.extend(hints);
    add_new(&mut fixes, repair.advice);
    fixes
}

/// If `install` is a wheel, the command that installs the same release with its dependencies.
fn command_for_same_wheel(diagnosis: &Diagnosis, install: &Install) -> Option<String> {
    let solver = diagnosis.solver;
    let installer = Installer::of(solver.machine, install)?;
    if installer.manager() != Manager::Pip {
        return None;
    }
    let same_release = VersionReq::series(install.version.as_ref()?.release());
    let lacks = [Lack::whole(install.sdk, Vec::new(), same_release)];
    install_command(solver, diagnosis.request, &[installer], &lacks, None)
}

/// The toolkit of another member, if an install was refused for being built for another.
fn toolkit_of_clash(diagnosis: &Diagnosis) -> Option<ToolkitMajor> {
    let mut reasons = diagnosis.reasons().into_iter();
    reasons.find_map(|reason| match reason {
        Reason::Toolkit { candidate, other } if candidate.sdk == diagnosis.request.sdk() => {
            Some(other.toolkit)
        }
        _ => None,
    })
}

fn for_new_install(diagnosis: &Diagnosis) -> Vec<String> {
    let machine = diagnosis.solver.machine;
    let refusals = &diagnosis.review.refusals;
    let reasons = || diagnosis.reasons().into_iter();
    let mut toolkit = toolkit_here(diagnosis).or_else(|| toolkit_of_clash(diagnosis));
    if reasons().any(|reason| matches!(reason, Reason::Gpu { .. })) {
        toolkit = None;
    }
    // The package manager would only bring what it has brought already.
    let would_come_again = |refusal: &Refusal| {
        let is_a_package = refusal
            .install
            .as_ref()
            .is_some_and(|install| Installer::of(machine, install).is_some());
        // Under `--gpu`, the bounds of the command may rule this release out.
        let version = refusal
            .install
            .as_ref()
            .and_then(|install| install.version.as_ref());
        let bounds = Lack::of(diagnosis.request).bounds_on(machine);
        let is_ruled_out = version.is_some_and(|version| !bounds.matches(version));
        is_a_package && !is_ruled_out && refusal.reasons.iter().all(quality::is_of_the_release)
    };
    let lack = Lack::of(diagnosis.request);
    let mut fixes = Vec::new();
    if !refusals.iter().any(would_come_again) {
        fixes.extend(command_for_new_install(diagnosis, toolkit));
    }
    if let (true, Some(Gap::InWheels(instead))) = (
        fixes.is_empty(),
        offers::gap(machine, diagnosis.request, std::slice::from_ref(&lack)),
    ) {
        fixes.push(instead);
    }

    let mut qualities = Vec::new();
    let first = refusals.first().map_or(&[][..], |first| &first.reasons);
    for quality in first.iter().filter_map(quality::of) {
        push_new(&mut qualities, quality);
    }
    // Someone who has set a variable more likely mistyped it than lacks the SDK.
    let place = if diagnosis.variable.is_some() {
        0
    } else {
        fixes.len()
    };
    fixes.insert(place, by_hand(diagnosis.solver, &lack, toolkit, &qualities));
    for reason in reasons() {
        if let Reason::MissingVersion { file, wanted, .. } = reason {
            let fix = match glibc_with(wanted) {
                Some(glibc) => format!("use a system with glibc {glibc} or later"),
                None => format!("upgrade {} to a release that has {wanted}", show(file)),
            };
            push_new(&mut fixes, fix);
        }
    }
    fixes
}

fn command_for_new_install(diagnosis: &Diagnosis, toolkit: Option<ToolkitMajor>) -> Option<String> {
    let machine = diagnosis.solver.machine;
    let request = diagnosis.request;
    let mut lacks = vec![Lack::of(request)];
    if let (Some(built_on), None) = (request.sdk().built_on, toolkit) {
        // Its headers include the toolkit's, which its packages don't bring.
        if request.requirement.requires(HEADERS) {
            let mut lack = Lack::whole(built_on, vec![HEADERS], VersionReq::default());
            let needs = request.sdk().headers.needs.iter();
            lack.headers.extend(needs.map(|(_, header)| header));
            lacks.push(lack);
        }
    }
    let mut installers = Installer::active(diagnosis.solver);
    installers.extend(Installer::fresh(machine));
    let command = install_command(diagnosis.solver, request, &installers, &lacks, toolkit)?;
    Some(shell::unset_and(diagnosis.variable.as_slice(), command))
}

/// The version of the request's own toolkit that was chosen, or else that is on this machine.
fn toolkit_here(diagnosis: &Diagnosis) -> Option<ToolkitMajor> {
    let request = diagnosis.request;
    let toolkit = request.toolkit()?;
    let mut chosen = diagnosis
        .beside
        .members
        .iter()
        .filter_map(|member| member.install.toolkit);
    let found = chosen.find(|chosen| chosen.toolkit == toolkit);
    if found.is_some() || toolkit == request.sdk() {
        return found;
    }
    let any = Request::dependency(toolkit);
    let mut requests = diagnosis.solver.query.requests.iter();
    let asked = &requests
        .find(|other| other.sdk() == toolkit)
        .unwrap_or(&any)
        .requirement;
    let installs = diagnosis.solver.installs(&any, &[], Reach::BUILD);
    installs
        .filter(|install| asked.is_met_by(install.version.as_ref()))
        .find_map(|install| install.toolkit)
}
