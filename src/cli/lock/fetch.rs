//! `mlfind fetch`, and the progress that any command shows as it fetches.

use std::path::Path;

use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use crate::api::Finder;
use crate::api::finder::{applicable, merged};
use crate::cli::Stop;
use crate::cli::console::{Console, print_error};
use crate::cli::options::Wanted;
use crate::fetch::{self, Fetcher, Workspace};
use crate::formats::project::lock::{LockedFile, LockedSet};
use crate::resolve::Sources;
use crate::spec::{Error, push_new, quote, show};
use crate::system::{Machine, store};

/// Does `work` with a fetcher that names each of `files`, and shows a terminal how far it is.
pub(super) fn with_progress<T>(
    machine: &Machine,
    files: &[LockedFile],
    work: &dyn Fn(&Fetcher) -> Result<T, Error>,
) -> Result<T, Error> {
    for file in files {
        print_error(&format!("fetching {}\n", file.name()));
    }
    let total: Option<u64> = files
        .iter()
        .map(|file| file.size)
        .try_fold(0, |sum: u64, size| sum.checked_add(size?));
    let template = if total.is_some() {
        "{wide_bar} {bytes} of {total_bytes}, {eta} left"
    } else {
        "{bytes}, {bytes_per_sec}"
    };
    let bar = ProgressBar::new(total.unwrap_or(0));
    bar.set_style(ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar()));
    let result = work(&Fetcher::new(machine, &|bytes| bar.inc(bytes))?);
    bar.finish_and_clear();
    result
}

/// How `run` and `env` fetch.
pub(in crate::cli) fn if_missing(
    machine: &Machine,
    set: &LockedSet,
    dir: &Path,
) -> Result<(), Error> {
    with_progress(machine, &set.files, &|fetcher| fetcher.fetch(set, dir))
}

/// Fetches the sets that a build with these requirements would take, or else all of the target's.
pub(in crate::cli) fn run(
    finder: &Finder,
    wanted: &Wanted,
    console: &Console,
) -> Result<bool, Stop> {
    let mut finders = Vec::from_iter(
        wanted
            .targets
            .iter()
            .map(|target| finder.clone().target(target)),
    );
    if finders.is_empty() {
        finders.push(finder.clone());
    }
    for finder in finders {
        let machine = finder.machine()?;
        for set in sets(&machine, &wanted.requirements)? {
            let dir = store::dir(&machine.env, &machine.disk)?.join(set.folder());
            let work = Workspace::open(&dir)?;
            if !fetch::is_whole(&dir) {
                with_progress(&machine, &set.files, &|fetcher| {
                    fetcher.add(&work, &set.files)
                })?;
                work.publish(&dir)?;
            }
            console.print(&format!(
                "{} ({}) is in {}\n",
                set.descriptions().join(", "),
                HumanBytes(set.size()),
                show(&dir)
            ));
        }
    }
    Ok(true)
}

fn sets<'a>(machine: &'a Machine, requirements: &[String]) -> Result<Vec<&'a LockedSet>, Stop> {
    let triple = &machine.target.triple;
    let lock = machine
        .locks()?
        .project
        .as_ref()
        .ok_or("there is no mlfind.lock here\n  fix: mlfind lock 'REQUIREMENT'".to_owned())?;
    let lacks = |what: &str| {
        format!(
            "{} has no set for {triple}{}\n  fix: mlfind lock {what}--target {triple}",
            show(&lock.path),
            if what.is_empty() { "" } else { " that will do" }
        )
    };
    let texts = Vec::from_iter(requirements.iter().map(String::as_str));
    let sources = Sources {
        requirements: merged(&applicable(&texts, &machine.target)?)?,
        ..Sources::default()
    };
    let mut sets = Vec::new();
    for wanted in &sources.requirements {
        push_new(
            &mut sets,
            sources
                .set_for(lock, wanted.sdk, triple)
                .ok_or_else(|| lacks(&format!("{} ", quote(&wanted.to_string()))))?,
        );
    }
    if requirements.is_empty() {
        sets.extend(lock.sets.iter().filter(|set| set.target == *triple));
        sets.first().ok_or_else(|| lacks(""))?;
    }
    Ok(sets)
}
