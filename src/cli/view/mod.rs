//! `mlfind run` and `mlfind env`: the chosen SDKs, for build scripts and CMake projects that never
//! call mlfind. A view is a small folder in the layout that they expect, and the variables that
//! point at it.

mod crates;
mod layout;
mod stale;
mod store;
mod variables;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Command;

use super::console::{Console, coloured_warning, print_error};
use super::{BAD_USAGE, Stop};
use crate::api::Finder;
use crate::resolve::Selection;
use crate::spec::{LAZY, Need, Requirement, one_line};
use crate::system::Machine;
use crate::system::store::Lasting;
use variables::Variables;

/// What `env` writes its variables for.
pub(super) enum Syntax {
    Shell,
    Cargo,
}

struct View {
    dir: PathBuf,
    entries: layout::Entries,
}

/// Replaces this process with `command`, so that streams, signals and the exit code are its own.
pub(super) fn run(
    finder: &Finder,
    requirements: &[String],
    command: &[OsString],
) -> Result<bool, Stop> {
    let mut child = Command::new(&command[0]);
    child.args(&command[1..]);
    for (name, change) in prepare(finder, requirements, Lasting::Cache, command)? {
        match change.value(&name) {
            Some(value) => child.env(name, value),
            None => child.env_remove(name),
        };
    }
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(&mut child);
    #[cfg(not(unix))]
    let error = io::Error::from(io::ErrorKind::Unsupported);
    // A shell exits with the same numbers.
    let status = if error.kind() == io::ErrorKind::NotFound {
        127
    } else {
        126
    };
    let why = format!(
        "can't run {}: {error}",
        one_line(&command[0].to_string_lossy())
    );
    Err(Stop { status, why })
}

pub(super) fn env(
    finder: &Finder,
    requirements: &[String],
    syntax: Syntax,
    console: &Console,
) -> Result<bool, Stop> {
    let variables = prepare(finder, requirements, Lasting::Data, &[])?;
    console.print(&match syntax {
        Syntax::Shell => variables::for_shell(&variables)?,
        Syntax::Cargo => variables::for_cargo(&variables)?,
    });
    Ok(true)
}

/// Finds and checks the SDKs, makes their view, and prints any warning.
fn prepare(
    finder: &Finder,
    requirements: &[String],
    store: Lasting,
    command: &[OsString],
) -> Result<Variables, Stop> {
    let finder = match variables::without_earlier_views(&finder.machine()?) {
        Some(variables) => finder.clone().env(variables),
        None => finder.clone(),
    };
    let machine = finder.machine()?;
    if (machine.target.os, machine.target.env) != ("linux", "gnu") || !cfg!(unix) {
        let why = format!(
            "views are for Linux with glibc, and the target is {}\n  fix: call mlfind::link in a build script",
            machine.target.triple
        );
        return Err(Stop {
            status: BAD_USAGE,
            why,
        });
    }
    let store_dir = store::dir(&machine, store)?;
    let mut wanted: Vec<Requirement> = requirements
        .iter()
        .map(|text| text.parse())
        .collect::<Result<_, _>>()?;
    if requirements.is_empty() {
        let found = finder
            .survey()?
            .into_iter()
            .filter(|outcome| outcome.result().is_ok());
        wanted.extend(found.map(|outcome| outcome.requirement().clone()));
        wanted.first().ok_or(
            "no SDK was found; name the requirements, to learn how to get them".to_owned(),
        )?;
    }
    for requirement in &mut wanted {
        // A build script's own `link` makes an SDK lazy, whatever the view has.
        requirement.remove(LAZY);
        for extra in requirement.sdk.view.usual_extras {
            requirement.add(extra, Need::Optional);
        }
    }
    let texts: Vec<String> = wanted.iter().map(ToString::to_string).collect();
    let selection =
        finder.select_all(&machine, &Vec::from_iter(texts.iter().map(String::as_str)))?;
    if selection.members.is_empty() {
        return Ok(Variables::new());
    }

    let entries = layout::of(&machine, &selection, store);
    let dir = store_dir.join(store::name(&machine, &selection, &entries));
    store::make(&machine, &selection, &entries, &dir)?;
    let users = selection.direct_members().enumerate();
    let warnings = users
        .flat_map(|(index, _)| selection.problems(index))
        .map(|problem| problem.to_string());
    for warning in warnings
        .chain(lacking_extras(&machine, &selection))
        .chain(lacking_archives(&machine, &selection, &entries))
        .chain(stale::refresh(&machine, &selection, &dir, command))
    {
        print_error(&coloured_warning(&warning));
    }
    Ok(variables::of(
        &machine,
        &selection,
        &View { dir, entries },
        command,
    ))
}

/// A warning for each usual extra whose file the install has, and that can't be loaded.
fn lacking_extras(machine: &Machine, selection: &Selection) -> Vec<String> {
    let mut warnings = Vec::new();
    for member in selection.direct_members() {
        let sdk = member.sdk();
        let usual = sdk.view.usual_extras.iter();
        for part in usual.filter_map(|extra| sdk.part(extra)) {
            if !member.has(part.extra) && !member.install.names_of(machine, part.stem).is_empty() {
                let wanted = format!("{}[{}]", sdk.name, part.extra);
                warnings.push(format!(
                    "the view lacks {wanted}, which would not load; `mlfind '{wanted}'` says why"
                ));
            }
        }
    }
    warnings
}

/// A warning for each crate of the project that will link an archive which the view lacks.
fn lacking_archives(
    machine: &Machine,
    selection: &Selection,
    entries: &layout::Entries,
) -> Vec<String> {
    let mut warnings = Vec::new();
    for sdk in selection.direct_members().map(|member| member.sdk()) {
        for (package, extra) in sdk.view.static_crates {
            let stem = sdk
                .part(extra)
                .and_then(|part| part.archives.first())
                .map_or("", |archive| archive.stems[0]);
            let is_there = layout::has(
                entries,
                &PathBuf::from(format!("{}/lib/lib{stem}.a", sdk.name)),
            );
            if !is_there
                && machine
                    .project_root()
                    .is_some_and(|root| machine.cargo_lock_lists(root, package))
            {
                warnings.push(format!("for the GPU, {package} links lib{stem}.a, which the view lacks; `mlfind '{}[static,{extra}]'` says how to get it", sdk.name));
            }
        }
    }
    warnings
}
