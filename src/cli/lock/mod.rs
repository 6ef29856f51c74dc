//! `mlfind lock`: writes `mlfind.lock`, with only sets that have passed mlfind's checks.

pub(super) mod fetch;
mod trial;
mod uv;

use std::fs::File;
use std::time::SystemTime;

use super::Stop;
use super::console::Console;
use super::options::{LockOptions, Wanted};
use crate::api::Finder;
use crate::formats::project::lock::{self, Lock, LockedFile, LockedSet};
use crate::link::stage;
use crate::spec::{Error, Requirement, Target, push_new, show};
use crate::system::{FolderLock, Machine, parent};
use trial::Trial;

pub(super) fn run(
    finder: &Finder,
    wanted: &Wanted,
    options: &LockOptions,
    console: &Console,
) -> Result<bool, Stop> {
    let machine = finder.machine()?;
    let here = machine.package_dir().unwrap_or_default();
    let path = machine.lock_around(&here).unwrap_or_else(|| {
        machine
            .package_around(&here)
            .unwrap_or(&here)
            .join(lock::NAME)
    });
    let unwritable = |error: std::io::Error| format!("can't write {}: {error}", show(&path));
    let _turn = FolderLock::wait(parent(&path)).map_err(unwritable)?;
    let is_new = !path.exists();
    let old = if is_new {
        Lock {
            path: path.clone(),
            sets: Vec::new(),
        }
    } else {
        Lock::read(&path).map_err(Error::invalid)?
    };

    let mut new = old.clone();
    for (mut set, target) in sets_to_lock(&machine, &old, wanted, options)? {
        let is_same = |other: &LockedSet| {
            (&other.requirements, &other.target) == (&set.requirements, &set.target)
        };
        let earlier = old.sets.iter().find(|other| is_same(other));
        new.sets.retain(|other| !is_same(other));
        if let Some(earlier) = earlier {
            set.gpu = set.gpu.or(earlier.gpu.clone());
            if set.files.is_empty() {
                set.files
                    .extend(
                        earlier
                            .files
                            .iter()
                            .filter(|file| !file.is_wheel())
                            .map(|file| LockedFile {
                                sha256: None,
                                size: None,
                                ..file.clone()
                            }),
                    );
            }
            let has_same_archive = set
                .files
                .iter()
                .all(|file| earlier.files.iter().any(|known| known.url == file.url));
            if !options.upgrade && set.gpu == earlier.gpu && has_same_archive {
                new.sets.push(earlier.clone());
                continue;
            }
        }
        // A target that is added gets the release that the others have.
        let siblings = old
            .sets
            .iter()
            .filter(|other| other.requirements == set.requirements && !options.upgrade);
        let preferred =
            siblings.max_by_key(|other| other.provides.first().map(|(_, version)| version.clone()));
        if let Some(set) = Trial::new(&machine, &target, set)?.lock(preferred)? {
            console.print(&format!(
                "locked {} for {}: {}\n",
                set.descriptions().join(", "),
                set.target,
                indicatif::HumanBytes(set.size())
            ));
            new.sets.push(set);
        }
    }
    new.sets
        .sort_by(|a, b| (&a.requirements, &a.target).cmp(&(&b.requirements, &b.target)));
    if new.sets == old.sets {
        console.print(&format!(
            "{} has nothing to change; --upgrade takes the newest releases\n",
            show(&path)
        ));
        return Ok(true);
    }
    notes(&new).iter().for_each(|note| console.print(note));
    stage::write(&path, new.to_string().as_bytes())?;
    // Cargo can't have watched a file that didn't exist, but a build script watches its manifest.
    if is_new {
        let _ = File::options()
            .append(true)
            .open(path.with_file_name("Cargo.toml"))
            .and_then(|file| file.set_modified(SystemTime::now()));
    }
    console.print(&format!("wrote {}\n", show(&path)));
    Ok(true)
}

/// Each set that the command line asks for, with no files but an archive, and its target as it was typed.
fn sets_to_lock(
    machine: &Machine,
    old: &Lock,
    wanted: &Wanted,
    options: &LockOptions,
) -> Result<Vec<(LockedSet, String)>, Error> {
    let mut groups: Vec<Vec<String>> = Vec::new();
    if wanted.requirements.is_empty() {
        old.sets
            .iter()
            .for_each(|set| push_new(&mut groups, set.requirements.clone()));
    } else {
        let parsed = wanted
            .requirements
            .iter()
            .map(|text| Ok(text.parse::<Requirement>()?.to_string()));
        groups.push(parsed.collect::<Result<_, Error>>()?);
    }
    // The order in which they are typed makes no other set.
    let sorted = |group: &[String]| std::collections::BTreeSet::from_iter(group.to_vec());
    for group in &mut groups {
        if let Some(known) = old
            .sets
            .iter()
            .find(|set| sorted(&set.requirements) == sorted(group))
        {
            group.clone_from(&known.requirements);
        }
    }
    if groups.is_empty() || options.url.is_some() && wanted.requirements.is_empty() {
        return Err(Error::invalid(
            "name what to lock: mlfind lock 'REQUIREMENT'".to_owned(),
        ));
    } else if options.url.is_some() && wanted.targets.len() > 1 {
        return Err(Error::invalid(
            "an archive is for one target; lock each with a call of its own".to_owned(),
        ));
    }
    let files = Vec::from_iter(
        options
            .url
            .as_deref()
            .map(str::trim)
            .map(LockedFile::at)
            .transpose()
            .map_err(Error::invalid)?,
    );
    let mut sets = Vec::new();
    for requirements in groups {
        let mut targets = wanted.targets.clone();
        if targets.is_empty()
            && files.is_empty()
            && (options.upgrade || wanted.requirements.is_empty())
        {
            targets.extend(
                old.sets
                    .iter()
                    .filter(|set| set.requirements == requirements)
                    .map(|set| set.target.clone()),
            );
        }
        if targets.is_empty() {
            targets.push(machine.target.triple.clone());
        }
        for target in targets {
            let gpu = wanted.gpu.map(|gpu| gpu.to_string());
            let set = LockedSet {
                requirements: requirements.clone(),
                target: Target::parse(&target)?.triple,
                gpu,
                files: files.clone(),
                provides: Vec::new(),
            };
            push_new(&mut sets, (set, target));
        }
    }
    Ok(sets)
}

/// A note for each target that has an older release than another has.
fn notes(lock: &Lock) -> Vec<String> {
    let mut notes = Vec::new();
    for set in &lock.sets {
        let Some((provided, Some(version))) = set.provides.first() else {
            continue;
        };
        let siblings = lock
            .sets
            .iter()
            .filter(|other| other.requirements == set.requirements);
        if let Some(newest) = siblings
            .filter_map(|other| other.provided(provided.sdk)?.1.as_ref())
            .max()
            .filter(|newest| *newest > version)
        {
            notes.push(format!(
                "note: {} has {} {version}, where other targets have {newest}\n",
                set.target, provided.sdk.title
            ));
        }
    }
    notes
}
