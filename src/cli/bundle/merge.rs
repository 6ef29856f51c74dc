//! How new files join a folder that earlier runs have filled.

use std::fs;
use std::path::PathBuf;

use super::bill::{Bill, Entry};
use super::folder::{Folder, failed};
use crate::spec::{SdkLibraryName, file_name, push_new};
use crate::system::parent;

/// What is to happen to the folder. The paths are from there.
pub(super) struct Merge {
    /// The staged files that get their places, in this order.
    pub(super) moves: Vec<PathBuf>,
    /// The files of the earlier run that no bill lists any more, and that nobody has changed.
    pub(super) going: Vec<PathBuf>,
    /// The programs of the other bills.
    pub(super) other_programs: Vec<PathBuf>,
}

/// Stages `bill`, and each other bill that it changes. `names` are the staged files, a program last, and
/// `sdks` those that were asked for, if there is no program.
pub(super) fn plan(
    folder: &Folder,
    mut bill: Bill,
    names: &[PathBuf],
    sdks: &[String],
) -> Result<Merge, String> {
    let bills = Bill::all_in(folder.dir(), parent(&bill.path));
    let listed = || bills.iter().flat_map(Bill::files);
    let mut moves = Vec::new();
    for name in names {
        let is_ours = || {
            listed().any(|entry| {
                (entry.path == *name || folder.aliases_of(&entry.path).contains(name))
                    && folder.has_unchanged(entry)
            })
        };
        if folder.must_move(name, &is_ours)? {
            moves.push(name.clone());
        }
    }
    // Until the last move, the earlier program must run. A file under a new name can't disturb it.
    let program = bill.program.as_ref().map(|program| program.path.clone());
    moves.sort_by_key(|name| {
        (
            Some(name) == program.as_ref(),
            folder.dir().join(name).exists(),
        )
    });

    let (earlier, mut others): (Vec<Bill>, Vec<Bill>) = bills
        .iter()
        .cloned()
        .partition(|other| other.path == bill.path);
    if bill.program.is_none() {
        for entry in earlier.iter().flat_map(|earlier| &earlier.entries) {
            keep_if_wanted(folder, &mut bill, entry.clone(), sdks);
        }
    }
    let mut changed = vec![bill.clone()];
    for other in &mut others {
        let before = other.entries.clone();
        for entry in &mut other.entries {
            if let Some(new) = bill
                .entries
                .iter()
                .find(|new| new.path == entry.path && new.sha256 != entry.sha256)
            {
                *entry = Entry {
                    wanted_by: entry.wanted_by.clone(),
                    ..new.clone()
                };
            }
        }
        if other.entries != before {
            changed.push(other.clone());
        }
    }
    for new in changed {
        fs::write(folder.staged(&new.path)?, new.render()).map_err(failed(&new.path))?;
        if folder.must_move(&new.path, &|| bills.iter().any(|old| old.path == new.path))? {
            moves.push(new.path);
        }
    }

    let mut going = Vec::new();
    for entry in earlier.iter().flat_map(Bill::files) {
        let is_listed = others
            .iter()
            .chain([&bill])
            .flat_map(Bill::files)
            .any(|other| other.path == entry.path);
        if !is_listed && folder.has_unchanged(entry) {
            let aliases = folder.aliases_of(&entry.path);
            for name in aliases.into_iter().chain([entry.path.clone()]) {
                if !names.contains(&name) {
                    push_new(&mut going, name);
                }
            }
        }
    }
    let other_programs = others
        .into_iter()
        .filter_map(|other| Some(other.program?.path))
        .collect();
    Ok(Merge {
        moves,
        going,
        other_programs,
    })
}

/// Several runs share the bill that has no program. Each replaces only what was bundled for its `sdks`.
fn keep_if_wanted(folder: &Folder, bill: &mut Bill, mut entry: Entry, sdks: &[String]) {
    let was_marked = !entry.wanted_by.is_empty();
    entry.wanted_by.retain(|sdk| !sdks.contains(sdk));
    // A file with no mark goes only if it is a library of one of those SDKs.
    let is_of_those = SdkLibraryName::of(&file_name(&entry.path))
        .is_some_and(|name| sdks.iter().any(|sdk| sdk == name.sdk.name));
    let is_wanted = if was_marked {
        !entry.wanted_by.is_empty()
    } else {
        !is_of_those
    };
    match bill.entries.iter_mut().find(|new| new.path == entry.path) {
        Some(new) => {
            new.wanted_by.extend(entry.wanted_by);
            new.wanted_by.sort();
        }
        None if is_wanted && folder.dir().join(&entry.path).is_file() => bill.entries.push(entry),
        None => {}
    }
}
