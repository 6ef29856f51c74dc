//! How to get what is lacking: by a package that exists, by hand, or not at all.

use super::installer::Installer;
use super::repair::Lack;
use super::{commands, shell};
use crate::resolve::{OnFailure, Purpose, Request, Solver};
use crate::spec::{Gap, HEADERS, LAZY, Manager, Package, PackageQuery, ToolkitMajor, Version};
use crate::system::Machine;

fn query<'a>(
    machine: &'a Machine,
    request: &Request,
    lack: &'a Lack,
    manager: Manager,
    toolkit: Option<ToolkitMajor>,
) -> PackageQuery<'a> {
    PackageQuery {
        manager,
        target: &machine.target,
        is_for_linking: request.purpose == Purpose::Link && lack.sdk == request.sdk(),
        present: lack.present.as_ref(),
        extras: &lack.extras,
        missing_headers: &lack.headers,
        bounds: &lack.bounds,
        toolkit,
        ceiling: None,
        driver_runs: None,
        gpu: machine.settings.gpu,
    }
}

/// What is known not to exist, of all that is lacking.
pub(super) fn gap(machine: &Machine, request: &Request, lacks: &[Lack]) -> Option<Gap> {
    lacks.iter().find_map(|lack| {
        lack.sdk
            .gap(&query(machine, request, lack, Manager::Pip, None))
    })
}

/// The wheels for one lack on any machine of the target, whatever driver this one has.
pub(super) fn wheels(
    machine: &Machine,
    request: &Request,
    lack: &Lack,
    toolkit: Option<ToolkitMajor>,
) -> Vec<Package> {
    let bounds = lack.bounds_on(machine);
    lack.sdk.packages_for(&PackageQuery {
        bounds: &bounds,
        ..query(machine, request, lack, Manager::Pip, toolkit)
    })
}

/// One command for all that is lacking, from the first installer that has packages for all of it.
pub(super) fn install_command(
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
    let (ceiling, driver_runs) = driver_ceiling(machine, lacks).unzip();
    installers.iter().find_map(|installer| {
        let toolkit = toolkit.or_else(|| toolkit_for_all(solver, request, installer.manager()));
        let mut packages = Vec::new();
        for lack in lacks {
            let bounds = lack.bounds_on(machine);
            let more = lack.sdk.packages_for(&PackageQuery {
                bounds: &bounds,
                ceiling: if toolkit.is_none() { ceiling } else { None },
                driver_runs: driver_runs.as_ref(),
                ..query(machine, request, lack, installer.manager(), toolkit)
            });
            if more.is_empty() {
                return None;
            }
            packages.extend(more.into_iter().map(|package| (lack.sdk, package)));
        }
        let command = commands::install(machine, installer, &packages)?;
        match machine.env.peek("CARGO_PKG_NAME") {
            Some(package)
                if solver.query.on_failure == OnFailure::BuildGoesOn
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

/// The call's other requests that must get the same toolkit as `request`, the toolkit's own among them.
pub(super) fn on_same_toolkit<'a>(solver: &'a Solver, request: &Request) -> Vec<&'a Request> {
    let toolkit = request.toolkit();
    let mut others = Vec::from_iter(&solver.query.requests);
    others.retain(|other| {
        toolkit.is_some() && other.toolkit() == toolkit && other.sdk() != request.sdk()
    });
    others
}

/// The toolkit to install `request` for, so that the call's other requests have packages too: CUDA 13 beside
/// `cuda>=13` or `onnxruntime[cuda]>=1.30`. `None` if the usual major and all later ones will do.
pub(super) fn toolkit_for_all(
    solver: &Solver,
    request: &Request,
    manager: Manager,
) -> Option<ToolkitMajor> {
    let (toolkit, others) = (request.toolkit()?, on_same_toolkit(solver, request));
    let suits_all = |major: u64| {
        others.iter().all(|other| {
            let (lack, major) = (Lack::of(other), Some(toolkit.in_major(major)));
            let query = query(solver.machine, other, &lack, manager, major);
            !other.sdk().packages_for(&query).is_empty()
        })
    };
    let mut majors = toolkit.packaged_majors.iter().copied();
    let usual = *toolkit.packaged_majors.first()?;
    if majors
        .clone()
        .all(|major| major < usual || suits_all(major))
    {
        return None;
    }
    Some(toolkit.in_major(majors.find(|major| suits_all(*major))?))
}

/// The newest version that the driver runs, of the toolkit that these SDKs are built on.
fn driver_ceiling(machine: &Machine, lacks: &[Lack]) -> Option<(ToolkitMajor, Version)> {
    let toolkit = lacks
        .iter()
        .find_map(|lack| lack.sdk.toolkit_with(&lack.extras))?;
    let status = machine.driver_by_any_means(toolkit.driver?);
    let ceiling = status.ceiling()?;
    Some((toolkit.in_major(ceiling.part(0)), ceiling.clone()))
}

/// What to get without a package manager, and which variable to set to it. `qualities` are what the
/// installs that were refused did not have.
pub(super) fn by_hand(
    solver: &Solver,
    lack: &Lack,
    toolkit: Option<ToolkitMajor>,
    qualities: &[String],
) -> String {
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
    let bounds = lack.bounds_on(solver.machine);
    if !bounds.is_any() {
        text += &format!(" {}", bounds.simplified());
    }
    if let Some(ToolkitMajor { toolkit, major }) =
        toolkit.filter(|known| Some(known.toolkit) == sdk.built_on)
    {
        text += &format!(" for {} {major}", toolkit.title);
    }
    let mut clauses = Vec::new();
    // No install has `lazy`, and the driver belongs to the machine.
    let mut extras = lack.extras.clone();
    extras.retain(|extra| {
        *extra != LAZY
            && sdk
                .driver_part()
                .is_none_or(|driver| driver.extra != *extra)
    });
    if !extras.is_empty() {
        clauses.push(format!("has {}", extras.join(", ")));
    }
    clauses.extend_from_slice(qualities);
    if !clauses.is_empty() {
        text += &format!(" that {}", clauses.join(", and "));
    }
    text + &hint
}
