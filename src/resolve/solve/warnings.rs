//! Warnings about a selection that fits.

use std::path::Path;
use std::sync::Arc;

use super::{Selection, Solver, Warning};
use crate::resolve::install::{Install, Reach};
use crate::resolve::select::{Purpose, Request, Selected};
use crate::resolve::sources::{Source, variables};
use crate::spec::sdk::models::KNOWN_FAULTS;
use crate::spec::{Kind, ProblemKind, Role, holds_stubs, show};
use crate::system::{EnvironmentKind, FileUse, Folders, Machine, Reason, RunPath, disk};

pub(super) fn add(solver: &Solver, selection: &mut Arc<Selection>) {
    let machine = solver.machine;
    let mut warnings = Vec::new();
    for (member, selected) in selection.members.iter().enumerate() {
        let mut reasons = disagreeing_variables(machine, selected);
        reasons.extend(missing_sub_libraries(solver, selected));
        reasons.extend(old_driver(machine, selected));

        reasons.extend(only_a_stub(selected));
        reasons.extend(known_fault(selected));
        reasons.extend(super::bindings::warnings(solver, selected));
        reasons.extend(broken_providers(solver, selection, member));
        reasons.extend(needs_preprocessor_flag(machine, selected));
        reasons.extend(without_run_path(machine, selected));
        reasons.extend(hidden_venv(solver, selected));
        let doubts =
            solver.query.models.iter().filter_map(|model| {
                model.doubt(selected.sdk(), selected.install.version.as_ref()?)
            });
        reasons.extend(doubts.map(|text| Reason::other(ProblemKind::Version, text)));
        reasons.extend_from_slice(&selected.doubts);
        if member == 0 {
            reasons.extend(
                machine
                    .disk
                    .passed_over()
                    .into_iter()
                    .map(Reason::Untrusted),
            );
            reasons.extend(runtime_to_ship(machine, selection));
        }
        warnings.extend(
            reasons
                .into_iter()
                .map(|reason| Warning::new(member, reason)),
        );
    }
    Arc::make_mut(selection).warnings.extend(warnings);
}

fn old_driver(machine: &Machine, selected: &Selected) -> Option<Reason> {
    let driver = selected.sdk().driver?;
    let fault = machine
        .driver(driver)
        .fault(driver, selected.install.version.as_ref())?;
    (!fault.is_absence()).then_some(Reason::Driver(fault))
}

/// A member's `.venv` comes before its workspace's, so another member may get another release.
fn hidden_venv(solver: &Solver, selected: &Selected) -> Option<Reason> {
    let install = &selected.install;
    if install.source != Source::Environment {
        return None;
    }
    let mut venvs = solver.machine.environments();
    venvs.retain(|environment| environment.kind == EnvironmentKind::DotVenv);
    let is_in_a_venv = |install: &Install| venvs.iter().any(|venv| venv.prefix == install.place);
    if venvs.len() < 2 || !is_in_a_venv(install) {
        return None;
    }
    let mut installs = solver.installs(&selected.request, &[], Reach::BUILD.without_tools());
    let other = installs.find(|other| is_in_a_venv(other) && other.version != install.version)?;
    let text = format!(
        "{} is used, but another .venv of this workspace has {}; keep one, at its root",
        install.describe(),
        other.describe()
    );
    Some(Reason::other(ProblemKind::Conflict, text))
}

/// dyld has no default folders, so only an absolute install name does without a run path.
fn without_run_path(machine: &Machine, selected: &Selected) -> Option<Reason> {
    let name = selected.install.main.binary.name.as_ref()?;
    let is_lost = machine.settings.run_path == RunPath::None
        && selected.request.purpose == Purpose::Link
        && name.starts_with('@');
    let text = format!(
        "with MLFIND_RPATH=none, a program asks for {name} and has no LC_RPATH; it starts only once you add one"
    );
    is_lost.then(|| Reason::other(ProblemKind::Dependency, text))
}

/// A compiler's runtime that must go with the program, and that was not found here.
fn runtime_to_ship(machine: &Machine, selection: &Selection) -> Option<Reason> {
    let mut runtimes = selection
        .load_plan
        .left_to_device
        .iter()
        .filter_map(|name| machine.loader.runtime_of(name));
    let runtime = runtimes.find(|runtime| runtime.is_shipped)?;
    Some(Reason::other(
        ProblemKind::Dependency,
        format!("it needs {}; fix: {}", runtime.title, runtime.fix),
    ))
}

/// A provider that nobody has asked for, that needs no toolkit, and that would not load. The runtime would
/// go on without it.
fn broken_providers(solver: &Solver, selection: &Selection, member: usize) -> Vec<Reason> {
    let selected = &selection.members[member];
    let (sdk, mut reasons) = (selected.sdk(), Vec::new());
    for part in sdk.extras.iter().filter(|part| {
        matches!(
            part.role,
            Role::Provider {
                built_with: Some(_)
            }
        ) && part.built_on.is_none()
    }) {
        if selected.has(part.extra)
            || selected
                .install
                .names_of(solver.machine, part.stem)
                .is_empty()
        {
            continue;
        }
        let mut requests = selection.settled();
        requests[member] = requests[member].with(part.extra);
        if let Err(near_miss) = solver.search_with_reasons(&requests) {
            let why = Vec::from_iter(near_miss.reasons.iter().map(ToString::to_string)).join("; ");
            reasons.push(Reason::other(
                ProblemKind::Dependency,
                format!("its provider for {} would not load: {why}", part.extra),
            ));
        }
    }
    reasons
}

/// `Library::nvcc` passes the flag itself, so this is for the command, which serves other crates.
fn needs_preprocessor_flag(machine: &Machine, selected: &Selected) -> Option<Reason> {
    if machine.env.in_build_script() {
        return None;
    }
    let (_, compiler) = selected.compiler.as_ref()?;
    let flag = compiler.flag_for(&machine.target, selected.install.version.as_ref())?;
    let flags = machine.env.peek(compiler.more_flags).unwrap_or_default();
    let is_set = flags.to_string_lossy().contains(flag);
    let text = format!(
        "its headers refuse MSVC's default preprocessor; for a crate that runs the compiler itself, set {} to {flag}",
        compiler.more_flags
    );
    (!is_set).then(|| Reason::other(ProblemKind::Other, text))
}

fn known_fault(selected: &Selected) -> Option<Reason> {
    let release = selected.install.version.as_ref()?.release();
    let fault = KNOWN_FAULTS
        .iter()
        .find(|fault| fault.sdk == selected.sdk() && fault.release == release)?;
    Some(Reason::other(ProblemKind::Version, fault.to_string()))
}

fn only_a_stub(selected: &Selected) -> Option<Reason> {
    let mut drivers = selected.files_used_as(FileUse::Driver);
    let stand_in = match drivers.find(|driver| holds_stubs(driver.file.dir())) {
        _ if selected.has_jump_table() => return None,
        Some(stub) => format!("{} is only a stub", show(&stub.file.path)),
        None if selected.has_only_driver_headers() => {
            "this machine has no driver to link".to_owned()
        }
        None => return None,
    };
    let title = selected.sdk().driver?.title;
    let text = format!(
        "{stand_in}: unless it is lazy, a program that calls the driver starts only where the {title} is installed"
    );
    Some(Reason::other(ProblemKind::Driver, text))
}

/// A warning for each of the SDK's variables that names another install than the deciding one.
fn disagreeing_variables(machine: &Machine, selected: &Selected) -> Vec<Reason> {
    let install = &selected.install;
    if install.source != Source::Variable {
        return Vec::new();
    }
    let settings = variables::places(machine, install.sdk);
    let Some((first, others)) = settings.split_first() else {
        return Vec::new();
    };
    let mut warnings = Vec::new();
    for other in others {
        if !other
            .paths
            .iter()
            .any(|path| leads_to(machine, path, selected))
        {
            let first = &first.name;
            let name = &other.name;
            let path = show(&other.paths[0]);
            let root = show(&install.root);
            let text = format!("{first} ({root}) and {name} ({path}) disagree; {first} is used");
            warnings.push(Reason::other(ProblemKind::Conflict, text));
        }
    }
    warnings
}

/// Whether `path` is one of the ways to name this install.
fn leads_to(machine: &Machine, path: &Path, selected: &Selected) -> bool {
    let Ok(path) = disk::real(path) else {
        return false;
    };
    let install = &selected.install;
    let folders = Folders::of(machine, selected.sdk());
    let holds_headers = selected
        .include_dirs
        .iter()
        .any(|dir| dir.parent() == Some(&path));
    let holds_library = || {
        let dirs = folders.lib_dirs(&folders.homes(&path));
        dirs.iter()
            .any(|dir| disk::real(dir).is_ok_and(|dir| dir == install.main.dir()))
    };
    path == install.main.path || path == install.root || holds_headers || holds_library()
}

/// The main library opens its sub-libraries by name, so another install's would be taken in their
/// place.
fn missing_sub_libraries(solver: &Solver, selected: &Selected) -> Option<Reason> {
    let machine = solver.machine;
    let install = &selected.install;
    let missing = &selected.missing_sub_libraries;
    if missing.is_empty() {
        return None;
    }
    let names: Vec<String> = missing
        .iter()
        .map(|stem| machine.target.library_name(stem, Kind::Shared))
        .collect();
    let mut text = format!("{} lacks {}", install.describe(), names.join(", "));
    let has_one = |other: &Arc<Install>| {
        other.major() == install.major()
            && missing
                .iter()
                .any(|stem| !other.names_of(machine, stem).is_empty())
    };
    let mut others = solver.installs(
        &Request::dependency(install.sdk),
        &[],
        Reach::EVERYWHERE.without_tools(),
    );
    if let Some(other) = others.find(has_one) {
        text += &format!(
            "; it may load that of {}, and mix the two",
            other.describe()
        );
    }
    Some(Reason::other(ProblemKind::Incomplete, text))
}
