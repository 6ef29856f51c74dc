//! What would make a failed request fit on this machine, the likeliest first.

use super::installer::Installer;
use super::repair::{Lack, Repair};
use super::{Diagnosis, commands, shell};
use crate::install::Install;
use crate::install::catalog::Reach;
use crate::reason::Reason;
use crate::sdk::{HEADERS, Manager, PackageQuery, ToolkitMajor};
use crate::select::{Purpose, Request};
use crate::solve::{OnFailure, Refusal, Selection, Solver, Warning};
use crate::sources::{Source, variables};
use crate::text::push_new;
use crate::version::VersionReq;

pub(super) fn suggest(diagnosis: &Diagnosis) -> Vec<String> {
    let mut fixes = Vec::new();
    if is_blocked_by_earlier_call(diagnosis) {
        fixes.push(
            "ask for these SDKs in one call of `link_all`, which chooses them together".to_owned(),
        );
    }
    let machine = diagnosis.solver.machine;
    let sdk = diagnosis.request.sdk();
    if let (Some(variable), Some((selection, index))) =
        (&diagnosis.variable, diagnosis.review.fitting.first())
    {
        let install = &selection.members[*index].install;
        fixes.push(shell::set(variable, &install.root));
        if install.source != Source::Variable {
            let set: Vec<String> = variables::places(machine, sdk)
                .into_iter()
                .map(|setting| setting.name)
                .collect();
            let is_projects = matches!(install.source, Source::Environment | Source::Project);
            fixes.insert(fixes.len() - usize::from(is_projects), shell::unset(&set));
        }
    }
    let models = || {
        diagnosis
            .solver
            .models
            .iter()
            .filter(|model| model.sdk() == Some(sdk))
    };
    match diagnosis.review.refusals.iter().find_map(Repair::of) {
        Some(repair) => fixes.extend(for_repair(diagnosis, repair)),
        // Nothing needs installing, or no release is known that would do.
        None if !diagnosis.review.fitting.is_empty() && diagnosis.variable.is_some() => {}
        None if models().any(|model| model.is_beyond_table()) => {}
        None if sdk.is_users_own => fixes.push(format!(
            "build {} again, against the libraries that are here",
            sdk.title
        )),
        None => fixes.extend(for_new_install(diagnosis)),
    }
    let installs = diagnosis
        .review
        .refusals
        .iter()
        .filter_map(|refusal| refusal.install.as_ref());
    let newest = installs
        .filter_map(|install| install.version.as_ref())
        .max();
    fixes.extend(models().filter_map(|model| model.how_to_lower(newest)));
    fixes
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
        std::slice::from_ref(&warning.reason),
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
    command.or_else(|| Some(by_hand(solver, lack, repair.toolkit)))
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
    let earlier = diagnosis
        .beside
        .users_members()
        .map(|member| &member.request);
    let all = earlier
        .filter(|earlier| earlier.sdk() != request.sdk())
        .chain([request]);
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
        None => installers.extend(Installer::active(solver.machine)),
    }

    let mut fixes = Vec::new();
    if repair.lacks_others && sdk.wheel_brings_others {
        fixes.extend(command_for_same_wheel(diagnosis, repair.install));
    }
    let hints: Vec<String> = repair
        .lacks
        .iter()
        .map(|lack| by_hand(solver, lack, toolkit))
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
    fixes.extend(hints);
    for advice in repair.advice {
        push_new(&mut fixes, advice);
    }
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
    let refusals = diagnosis.review.refusals.iter();
    refusals
        .flat_map(|refusal| &refusal.reasons)
        .find_map(|reason| match reason {
            Reason::Toolkit { own, other } if own.sdk == diagnosis.request.sdk() => {
                Some(other.toolkit)
            }
            _ => None,
        })
}

fn for_new_install(diagnosis: &Diagnosis) -> Vec<String> {
    let toolkit = toolkit_here(diagnosis).or_else(|| toolkit_of_clash(diagnosis));
    let mut fixes = Vec::from_iter(command_for_new_install(diagnosis, toolkit));
    // Someone who has set a variable more likely mistyped it than lacks the SDK.
    let place = if diagnosis.variable.is_some() {
        0
    } else {
        fixes.len()
    };
    fixes.insert(
        place,
        by_hand(diagnosis.solver, &whole_install(diagnosis.request), toolkit),
    );
    fixes
}

fn whole_install(request: &Request) -> Lack {
    Lack::whole(
        request.sdk(),
        request.requirement.extras(),
        request.requirement.bounds.clone(),
    )
}

fn command_for_new_install(diagnosis: &Diagnosis, toolkit: Option<ToolkitMajor>) -> Option<String> {
    let machine = diagnosis.solver.machine;
    let request = diagnosis.request;
    let mut lacks = vec![whole_install(request)];
    if let (Some(built_on), None) = (request.sdk().built_on, toolkit) {
        // Its headers include the toolkit's, which its packages don't bring.
        if request.requirement.requires(HEADERS) {
            lacks.push(Lack::whole(built_on, vec![HEADERS], VersionReq::default()));
        }
    }
    let mut installers = Installer::active(machine);
    installers.extend(Installer::fresh(machine));
    let command = install_command(diagnosis.solver, request, &installers, &lacks, toolkit)?;
    Some(shell::unset_and(diagnosis.variable.as_slice(), command))
}

/// The version of the request's own toolkit that was chosen, or else that is on this machine.
fn toolkit_here(diagnosis: &Diagnosis) -> Option<ToolkitMajor> {
    let request = diagnosis.request;
    let toolkit = request.sdk().toolkit_with(&request.requirement.extras())?;
    let mut chosen = diagnosis
        .beside
        .members
        .iter()
        .filter_map(|member| member.install.toolkit);
    let found = chosen.find(|chosen| chosen.toolkit == toolkit);
    if found.is_some() || toolkit == request.sdk() {
        return found;
    }
    let mut installs = diagnosis
        .solver
        .installs(&Request::dependency(toolkit), &[], Reach::BUILD);
    installs.find_map(|install| install.toolkit)
}

/// One command for all that is lacking, from the first installer that has packages for all of it.
fn install_command(
    solver: &Solver,
    request: &Request,
    installers: &[Installer],
    lacks: &[Lack],
    toolkit: Option<ToolkitMajor>,
) -> Option<String> {
    let machine = solver.machine;
    // Wheels and conda's packages of these SDKs are all built for glibc.
    if lacks.is_empty() || installers.is_empty() || machine.target.env == "musl" {
        return None;
    }
    let ceiling = if toolkit.is_none() {
        driver_ceiling(solver, lacks)
    } else {
        None
    };
    installers.iter().find_map(|installer| {
        let mut packages = Vec::new();
        for lack in lacks {
            let more = (lack.sdk.packages)(&PackageQuery {
                manager: installer.manager(),
                target: &machine.target,
                is_for_linking: request.purpose == Purpose::Link && lack.sdk == request.sdk(),
                present: lack.present.as_ref(),
                extras: &lack.extras,
                missing_headers: &lack.headers,
                bounds: &lack.bounds,
                toolkit,
                ceiling,
            });
            if more.is_empty() {
                return None;
            }
            packages.extend(more.into_iter().map(|package| (lack.sdk, package)));
        }
        let command = commands::install(machine, installer, &packages)?;
        match machine.env.peek("CARGO_PKG_NAME") {
            Some(package)
                if solver.on_failure == OnFailure::BuildGoesOn
                    && installer.makes_environment(machine) =>
            {
                Some(shell::and(
                    &command,
                    &format!("cargo clean -p {}", package.to_string_lossy()),
                ))
            }
            _ => Some(command),
        }
    })
}

/// The newest toolkit that the driver runs, of the toolkit that these SDKs are built on.
fn driver_ceiling(solver: &Solver, lacks: &[Lack]) -> Option<ToolkitMajor> {
    let toolkit = lacks
        .iter()
        .find_map(|lack| lack.sdk.toolkit_with(&lack.extras))?;
    let ceiling = solver
        .machine
        .driver_by_any_means(toolkit.driver?)?
        .ceiling?;
    Some(ToolkitMajor {
        toolkit,
        major: ceiling.part(0),
    })
}

/// What to get without a package manager, and which variable to set to it.
fn by_hand(solver: &Solver, lack: &Lack, toolkit: Option<ToolkitMajor>) -> String {
    let sdk = lack.sdk;
    let mut hint = String::new();
    if lack.extras.contains(&HEADERS) && !sdk.headers.come_with.is_empty() {
        hint = format!("; its headers come with {}", sdk.headers.come_with);
    }
    if let (Some(version), [HEADERS]) = (&lack.present, &lack.extras[..]) {
        return format!(
            "set {} to the headers of {} {version}{hint}",
            sdk.variable("INCLUDE"),
            sdk.title
        );
    }
    let variable = solver
        .catalog
        .deciding_variable(sdk)
        .unwrap_or_else(|| sdk.variable("ROOT"));
    let mut text = format!("set {variable} to an install of {}", sdk.title);
    if !lack.bounds.is_any() {
        text += &format!(" {}", lack.bounds.simplified());
    }
    if let Some(ToolkitMajor { toolkit, major }) =
        toolkit.filter(|known| Some(known.toolkit) == sdk.built_on)
    {
        text += &format!(" for {} {major}", toolkit.title);
    }
    if !lack.extras.is_empty() {
        text += &format!(" that has {}", lack.extras.join(", "));
    }
    text + &hint
}
