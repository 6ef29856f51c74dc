//! The SDK's own variables.

use std::ffi::OsString;
use std::path::PathBuf;

use super::{Batch, Source, view};
use crate::spec::{Error, Format, Sdk, one_line, show};
use crate::system::{Machine, switch, typed};

/// A variable that is set, under the name that it was set by.
pub(crate) struct SetVariable {
    pub(crate) name: String,
    pub(crate) paths: Vec<PathBuf>,
}

fn setting(machine: &Machine, (name, value): (String, OsString)) -> Option<SetVariable> {
    let mut paths = Vec::new();
    for entry in typed::list(&value, &machine.env) {
        if !entry.tried_in.is_empty() {
            let folders: Vec<String> = entry.tried_in.iter().map(|folder| show(folder)).collect();
            machine.note(format!(
                "{name} has the relative path `{}`, which is not in {}; give an absolute path",
                one_line(&entry.path.to_string_lossy()),
                folders.join(" or "),
            ));
        }
        match view::install_behind(machine, &entry.path) {
            Some(places) => paths.extend(places),
            None => paths.push(entry.path),
        }
    }
    if paths.is_empty() {
        None
    } else {
        Some(SetVariable { name, paths })
    }
}

fn settings(machine: &Machine, names: &[&str]) -> Vec<SetVariable> {
    machine
        .env
        .scoped(names, &machine.target)
        .into_iter()
        .filter_map(|set| setting(machine, set))
        .collect()
}

/// The variables that say where the SDK is. The first one decides.
pub(crate) fn places(machine: &Machine, sdk: &Sdk) -> Vec<SetVariable> {
    if sdk.is_custom {
        return Vec::new();
    }
    let lib = sdk.variable("LIB");
    let root = sdk.variable("ROOT");
    let first = if machine.env.in_build_script() {
        None
    } else {
        sdk.variables.at_run_time
    };
    let mut names = vec![&*lib, &*root];
    names.extend(first);
    names.extend(
        sdk.variables
            .places
            .iter()
            .filter(|name| Some(**name) != first),
    );
    settings(machine, &names)
}

/// The name of the variable that says where the SDK is, and so is final.
pub(crate) fn deciding(machine: &Machine, sdk: &Sdk) -> Option<String> {
    places(machine, sdk)
        .into_iter()
        .next()
        .map(|setting| setting.name)
}

/// Whether the variable that decides is one that is set for mlfind, or for the running program.
pub(super) fn has_own(machine: &Machine, sdk: &Sdk) -> bool {
    let Some(first) = places(machine, sdk).into_iter().next() else {
        return false;
    };
    let mut names = vec![sdk.variable("LIB"), sdk.variable("ROOT")];
    names.extend(sdk.variables.at_run_time.map(str::to_owned));
    let unscoped = first
        .name
        .trim_start_matches("HOST_")
        .trim_start_matches("TARGET_");
    names.iter().any(|name| {
        let scope = unscoped.strip_prefix(name.as_str());
        scope.is_some_and(|scope| {
            scope.is_empty() || machine.target.suffixes.iter().any(|suffix| suffix == scope)
        })
    })
}

/// The variable that says where the SDK's headers are.
pub(crate) fn includes(machine: &Machine, sdk: &Sdk) -> Option<SetVariable> {
    if sdk.is_custom {
        return None;
    }
    let include = sdk.variable("INCLUDE");
    settings(machine, &[&[&*include], sdk.variables.includes].concat())
        .into_iter()
        .next()
}

/// Whether `<NAME>_STATIC` is on.
pub(crate) fn wants_static(machine: &Machine, sdk: &Sdk) -> Result<bool, Error> {
    match machine
        .env
        .scoped(&[&sdk.variable("STATIC")], &machine.target)
        .pop()
    {
        Some((name, value)) => switch(&name, &value),
        None => Ok(false),
    }
}

pub(super) fn batches(machine: &Machine, sdk: &Sdk) -> Vec<Batch> {
    let mut batches = Vec::new();
    let mut set = places(machine, sdk).into_iter();
    if let Some(first) = set.next() {
        let mut batch = Batch::new(Source::Variable, &first.name, first.paths);
        // With `_LIB` for the libraries, `_ROOT` still says where the headers are.
        if let Some(root) = set
            .next()
            .filter(|second| second.name.contains(&sdk.variable("ROOT")))
        {
            batch.includes = root.paths;
        }
        batches.push(batch);
    }
    if machine.target.format() == Format::Pe {
        batches.extend(
            sdk.variables
                .family
                .and_then(|start| family(machine, start)),
        );
    }
    batches
}

/// The places in all the variables whose names begin with `start`.
fn family(machine: &Machine, start: &str) -> Option<Batch> {
    let names = machine
        .env
        .all()
        .into_iter()
        .filter_map(|(name, _)| name.into_string().ok());
    let mut paths = Vec::new();
    for name in names.filter(|name| name.starts_with(start)) {
        if let Some(setting) = machine
            .env
            .get(&name)
            .and_then(|value| setting(machine, (name, value)))
        {
            paths.extend(setting.paths);
        }
    }
    if paths.is_empty() {
        return None;
    }
    Some(Batch::new(Source::Variable, &format!("{start}*"), paths))
}
