//! The command that gets packages into a project of uv, pixi or Poetry.
//!
//! The manifest is the team's. Where it already asks for a release that fits, the command only
//! installs that. Otherwise it adds the package, in the group that has it, and keeps as much of the
//! team's pin as can be kept.

use super::installer::{Wanted, bounds_for, is_installed};
use super::shell::{self, word};
use crate::formats::project::{
    Dependency, Group, Locked, PIXI, PythonProject, Subcommand, Tool, normalized,
};
use crate::spec::{Manager, Sdk, VersionReq, push_new, quote};
use crate::system::{Machine, PinningProject};

/// Whether a project has an environment.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    /// Not yet, as after a clone.
    Fresh,
    Synced,
}

/// The one command line for all of `packages`.
pub(super) fn command(
    machine: &Machine,
    tool: &Tool,
    project: &PythonProject,
    manager: Manager,
    state: State,
    packages: &[Wanted],
) -> Option<String> {
    let place = format!("{} {}", tool.project_option, word(&project.dir)?);
    let (_, kind) = tool.managers.iter().find(|(known, _)| *known == manager)?;
    let locked = project.locked(&|_| true);
    let program = tool.program;
    let group_option = |group: &Group, subcommand| group_option(tool, group, subcommand);
    let listed = |name: &str| {
        let mut dependencies = project.dependencies.iter();
        dependencies.find(|listed| listed.name == normalized(name) && listed.manager == manager)
    };

    let mut commands = Vec::new();
    let mut sync_options: Option<Vec<String>> = None;
    // The words that follow `add`, for each group.
    let mut additions: Vec<(Group, Vec<String>)> = Vec::new();
    for wanted @ (sdk, package) in packages {
        let mut bounds = bounds_for(sdk, package)?;
        // The project may have pinned a release that lacks what is wanted, and the tool would keep
        // that.
        let mut locked_versions = locked
            .iter()
            .filter(|entry| entry.name == normalized(&package.name))
            .filter_map(|entry| entry.version.as_ref());
        let pin = listed(&package.name).and_then(|listed| listed.bounds.as_ref());
        if pin.is_some_and(|pin| !pin.overlaps(&package.usable))
            || locked_versions.any(|version| !package.usable.matches(version))
        {
            bounds = bounds.and(&package.usable);
        }
        let environment = machine.uv_environment(&project.dir);
        let mut reinstall = String::new();
        if let Some(option) = tool.reinstall_option {
            if is_installed(machine, &environment, &package.name) {
                reinstall = format!(" {option} {}", normalized(&package.name));
            }
        }
        if let Some(group) = group_that_has(project, &locked, wanted, &bounds, state) {
            let options = sync_options.get_or_insert_default();
            push_new(options, group_option(&group, Subcommand::Sync));
            push_new(options, reinstall);
            continue;
        }
        let replaced = package.replaces.and_then(listed);
        if let Some(Dependency { name, group, .. }) = replaced {
            let option = group_option(group, Subcommand::Remove);
            commands.push(format!("{program} remove{kind} {name}{option} {place}"));
        }
        let earlier = listed(&package.name).or(replaced);
        let mut text = quote(&addition(&package.name, &bounds, earlier)?);
        if !reinstall.is_empty() {
            text += &format!(
                " --upgrade-package {}{reinstall}",
                normalized(&package.name)
            );
        }
        let group = earlier.map_or(Group::Main, |earlier| earlier.group.clone());
        match additions.iter_mut().find(|(earlier, _)| *earlier == group) {
            Some((_, words)) => push_new(words, text),
            None => additions.push((group, vec![text])),
        }
    }

    // pixi takes wheels only where it has a Python.
    let has_python = project
        .dependencies
        .iter()
        .any(|listed| listed.name == "python");
    if tool == PIXI && manager == Manager::Pip && !additions.is_empty() && !has_python {
        commands.insert(0, format!("{program} add python {place}"));
    }
    for (group, words) in additions {
        let option = group_option(&group, Subcommand::Add);
        commands.push(format!(
            "{program} add{kind} {}{option} {place}",
            words.join(" ")
        ));
    }
    if let Some(options) = sync_options {
        commands.push(format!(
            "{program} {}{} {place}",
            tool.sync,
            options.concat()
        ));
    }
    commands
        .into_iter()
        .reduce(|first, second| shell::and(&first, &second))
}

/// The command that brings the project's environment up to its pin of `sdk`.
pub(super) fn sync(machine: &Machine, sdk: &Sdk) -> Option<String> {
    let PinningProject { tool, project, .. } = machine.pinning_project()?;
    let group = group_option(tool, &machine.pin_of(sdk)?.group, Subcommand::Sync);
    let dir = word(&project.dir)?;
    Some(format!(
        "{} {}{group} {} {dir}",
        tool.program, tool.sync, tool.project_option
    ))
}

/// The option with which `subcommand` reaches `group`, after a space. Empty if it needs none.
fn group_option(tool: &Tool, group: &Group, subcommand: Subcommand) -> String {
    match (group, (tool.group_option)(group, subcommand)) {
        (Group::Extra(name) | Group::Named(name), Some(option)) => {
            format!(" {}", option.replace("{}", &quote(name)))
        }
        _ => String::new(),
    }
}

/// The group to sync, if the project already has a package that would do.
fn group_that_has(
    project: &PythonProject,
    locked: &[Locked],
    (sdk, package): &Wanted,
    bounds: &VersionReq,
    state: State,
) -> Option<Group> {
    let wanted = normalized(&package.name);
    let is_fresh = state == State::Fresh;
    // With nothing installed, the project's own build of the SDK is worth a try: `onnxruntime-gpu`
    // in place of `onnxruntime`, or the wheels for another CUDA. A second build would overwrite it.
    let family = normalized(sdk.versions.wheel);
    let is_other_build = |name: &str| {
        is_fresh
            && !family.is_empty()
            && name.starts_with(&family)
            && Some(name) != package.replaces
    };
    let is_it = |name: &str| name == wanted || is_other_build(name);
    let listed = project
        .dependencies
        .iter()
        .find(|listed| is_it(&listed.name));
    let group = listed.map_or(Group::Main, |listed| listed.group.clone());

    if let Some(locked) = locked.iter().find(|entry| is_it(&entry.name)) {
        let fits = locked
            .version
            .as_ref()
            .is_none_or(|version| bounds.matches(version));
        return fits.then_some(group);
    }
    let fits = match &listed?.bounds {
        // A fresh environment gets the newest release that the pin allows.
        Some(pin) if is_fresh => pin.overlaps(bounds),
        Some(pin) => pin.implies(bounds),
        None => is_fresh,
    };
    fits.then_some(group)
}

/// A package with its bounds, within those of its `earlier` entry where the two overlap, and with
/// that entry's extras.
fn addition(name: &str, bounds: &VersionReq, earlier: Option<&Dependency>) -> Option<String> {
    let Some(earlier) = earlier else {
        return Some(format!("{name}{bounds}"));
    };
    let within_pin = earlier
        .bounds
        .as_ref()
        .and_then(|pin| pin.intersect(bounds).ok());
    let bounds = within_pin.as_ref().unwrap_or(bounds).for_packages(None)?;
    if earlier.name == name && !earlier.extras.is_empty() {
        return Some(format!("{name}[{}]{bounds}", earlier.extras.join(",")));
    }
    Some(format!("{name}{bounds}"))
}
