//! A built program as the loader sees it. `--program`, a bundle and `verify` all start from here.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::formats::record::Record;
use crate::formats::{self, FileError};
use crate::resolve::{Install, Purpose, Request, Selected};
use crate::spec::{Error, LAZY, Lazy, Need, Requirement, Role, Sdk, Target, show};
use crate::system::{Blame, File, Launch, Machine, Prediction, Process, disk, loader, trust};

/// Reads a program or a cdylib, and what its notes say of its build. Of a file with code for
/// several CPUs, the part for `target` is read.
pub(crate) fn open(path: &Path, target: &Target) -> Result<(File, Record), Error> {
    let unreadable = |error| match error {
        FileError::NotALibrary | FileError::Empty => {
            Error::incompatible(format!("{} is not a compiled program", show(path)))
        }
        _ => Error::incompatible(format!("{} {error}", show(path))),
    };
    let path = disk::real(path).map_err(|error| unreadable(error.into()))?;
    let (binary, notes) = formats::program(&path, target).map_err(unreadable)?;
    let mut record = Record::default();
    for note in notes {
        record.add(Record::from_note(&note));
    }
    Ok((
        File {
            found: path.clone(),
            path,
            binary: Arc::new(binary),
        },
        record,
    ))
}

/// How `program` would be started from here, with the variables that `machine` has.
pub(crate) fn from_here(machine: &Machine, program: &File) -> Launch {
    let mut launch = Launch {
        reads_cache: true,
        program_dir: Some(program.dir().to_owned()),
        ..Launch::default()
    };
    if !machine.is_native {
        return launch;
    }
    launch.current_dir = std::env::current_dir().ok();
    launch.is_secure = program.binary.is_program && trust::gains_rights(&program.path);
    launch.binds_now = machine.env.peek("LD_BIND_NOW").is_some();
    if let (Some(list), false) = (
        machine.env.peek(machine.conventions().variable),
        launch.is_secure,
    ) {
        // The loader takes a semicolon for a colon, and an empty entry for the current folder.
        let entries: Vec<PathBuf> = std::env::split_paths(&list).collect();
        let entries = entries
            .iter()
            .filter_map(|entry| entry.to_str())
            .flat_map(|entry| entry.split(';'));
        launch.library_path = entries
            .flat_map(|entry| launch.expand(machine, entry, program.dir()))
            .collect();
    }
    launch
}

/// What will become of a program, and the installs that a blame counts in.
pub(crate) fn predict(process: &Process, record: &Record) -> (Prediction, Vec<Arc<Selected>>) {
    let members = RefCell::new(Vec::new());
    let mut prediction = loader::predict(process, &|sdk, main| {
        let selected = select(process.machine, record, sdk, main)?;
        members.borrow_mut().push(selected.clone());
        Some(selected)
    });
    let members = members.into_inner();
    for (index, member) in members.iter().enumerate() {
        let faults = member
            .faults
            .iter()
            .map(|reason| (Blame::of(index), reason.clone()));
        prediction.faults.extend(faults);
    }
    (prediction, members)
}

/// The install around `main`, with the plugins that the build asked for. `None` if the record
/// doesn't have the SDK.
fn select(
    machine: &Machine,
    record: &Record,
    sdk: &'static Sdk,
    main: &File,
) -> Option<Arc<Selected>> {
    let recorded = record.of_sdk(sdk);
    recorded.first()?;
    let mut requirement = Requirement::any(sdk);
    // The parts that are linked are among the program's own `DT_NEEDED` entries.
    for part in sdk.extras {
        if !matches!(part.role, Role::Provider { .. } | Role::Backend { .. }) {
            continue;
        }
        if recorded
            .iter()
            .any(|recorded| recorded.requirement.requires(part.extra))
        {
            requirement.add(part.extra, Need::Required);
        }
    }
    if recorded
        .iter()
        .all(|recorded| recorded.requirement.requires(LAZY))
        && sdk.lazy == Lazy::Providers
    {
        requirement.add(LAZY, Need::Required);
    }
    let install = Arc::new(Install::around(machine, sdk, main.clone()));
    Some(Arc::new(Selected::new(
        machine,
        &install,
        &Request::direct(requirement, Purpose::Load),
    )))
}
