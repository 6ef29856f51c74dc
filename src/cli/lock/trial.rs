//! Finds the files of one set: fetches some, solves for the target on those alone, and adds what is missing.

use std::path::PathBuf;

use super::fetch::with_progress;
use super::uv;
use crate::advice;
use crate::advice::wheels::{self, Wheel};
use crate::api::Finder;
use crate::api::finder::{applicable, merged};
use crate::fetch::{self, Workspace};
use crate::formats::project::lock::{LockedFile, LockedSet};
use crate::resolve::{OnFailure, Purpose, Query, Reach, Request, Resolution, resolve};
use crate::spec::{
    Error, HEADERS, LAZY, Lazy, Need, Requirement, Version, VersionReq, push_new, sdk,
};
use crate::system::{Machine, store};

/// How many releases are tried, from the newest down.
const MAX_RELEASES: usize = 4;

/// The variables that a trial sees. No other may decide what is locked for everyone.
const VARIABLES: [&str; 5] = [
    "PATH",
    "HOME",
    "SystemRoot",
    "TMPDIR",
    "MLFIND_TOOL_TIMEOUT",
];

/// The release that could not be completed, with the index of its requirement.
type Release = (usize, String);

pub(super) struct Trial<'a> {
    /// The user's machine, for the store, uv and curl.
    machine: &'a Machine,
    finder: Finder,
    store: PathBuf,
    work: Workspace,
    set: LockedSet,
}

impl<'a> Trial<'a> {
    pub(super) fn new(
        machine: &'a Machine,
        target: &str,
        set: LockedSet,
    ) -> Result<Trial<'a>, Error> {
        let mut finder = Finder::new().target(target).env(
            VARIABLES
                .iter()
                .filter_map(|name| Some((name, machine.env.peek(name)?))),
        );
        finder.gpu = set
            .gpu
            .as_deref()
            .map(str::parse)
            .transpose()
            .map_err(Error::invalid)?;
        let store = store::dir(&machine.env, &machine.disk)?;
        Ok(Trial {
            machine,
            finder,
            work: Workspace::open(&store.join("lock"))?,
            store,
            set,
        })
    }

    /// Puts the set into the store. `None` if no requirement applies to the target.
    pub(super) fn lock(
        mut self,
        preferred: Option<&LockedSet>,
    ) -> Result<Option<LockedSet>, Error> {
        let texts = Vec::from_iter(self.set.requirements.iter().map(String::as_str));
        let mut requirements = merged(&applicable(&texts, &self.finder.machine()?.target)?)?;
        if requirements.is_empty() {
            return Ok(None);
        }
        // A toolkit is chosen first, so that what is built on it gets the build for that one.
        requirements.sort_by_key(|requirement| !requirement.sdk.is_toolkit());
        if self.set.files.is_empty() {
            let pinned = preferred.map(|other| {
                Vec::from_iter(requirements.iter().map(|wanted| as_in(other, wanted)))
            });
            if pinned.is_none_or(|pinned| self.complete(&pinned).is_err()) {
                self.complete_any_release(requirements.clone())?;
            }
        } else {
            let archive = std::mem::take(&mut self.set.files);
            self.hold(&archive)?;
            self.failure(&mut self.solve(&self.finder.machine()?, &requirements))?;
        }
        self.set.provides = self.provides(&requirements)?;
        self.set.files.sort_by_key(LockedFile::name);
        let dir = self.store.join(self.set.folder());
        let _turn = Workspace::open(&dir)?;
        if !fetch::is_whole(&dir) {
            self.work.publish(&dir)?;
        }
        Ok(Some(self.set))
    }

    fn complete_any_release(&mut self, mut requirements: Vec<Requirement>) -> Result<(), Error> {
        let Err((first, mut release)) = self.complete(&requirements) else {
            return Ok(());
        };
        for _ in 1..MAX_RELEASES {
            let Some((index, version)) = release else {
                break;
            };
            requirements[index].bounds = requirements[index]
                .bounds
                .and(&format!("<{version}").parse()?);
            match self.complete(&requirements) {
                Ok(()) => return Ok(()),
                Err((_, older)) => release = older,
            }
        }
        Err(first)
    }

    /// Adds wheels until the requirements are met.
    fn complete(&mut self, requirements: &[Requirement]) -> Result<(), (Error, Option<Release>)> {
        let hopeless = |error| (error, None);
        self.hold(&[]).map_err(hopeless)?;
        let mut wanted: Vec<Wheel> = Vec::new();
        loop {
            let machine = self.finder.machine().map_err(hopeless)?;
            let mut resolution = self.solve(&machine, requirements);
            let release = resolution.unmet.first().and_then(|unmet| {
                let mut installs = resolution
                    .solver
                    .installs(&unmet.request, &[], Reach::BUILD);
                Some((
                    requirements
                        .iter()
                        .position(|wanted| wanted.sdk == unmet.request.sdk())?,
                    installs.next()?.version.as_ref()?.to_string(),
                ))
            });
            let count = wanted.len();
            let lacking = wheels::lacking(&resolution)
                .map_err(|why| (Error::incompatible(why), release.clone()))?;
            lacking
                .into_iter()
                .for_each(|wheel| push_new(&mut wanted, wheel));
            if wanted.len() == count {
                return self
                    .failure(&mut resolution)
                    .map_err(|error| (error, release));
            }
            match uv::resolve(self.machine, &machine.target, &wanted) {
                Ok(files) => self.hold(&files).map_err(hopeless)?,
                // What only some programs open may have no wheel.
                Err(_) if resolution.unmet.is_empty() => return Ok(()),
                Err(error) => return Err((error, release)),
            }
        }
    }

    /// Has the workspace hold these files and no other.
    fn hold(&mut self, files: &[LockedFile]) -> Result<(), Error> {
        let is_in =
            |file: &LockedFile, all: &[LockedFile]| all.iter().any(|other| other.url == file.url);
        if files.is_empty() || !self.set.files.iter().all(|held| is_in(held, files)) {
            self.set.files.clear();
            self.work.clear()?;
        }
        let new = Vec::from_iter(
            files
                .iter()
                .filter(|file| !is_in(file, &self.set.files))
                .cloned(),
        );
        let added = with_progress(self.machine, &new, &|fetcher| fetcher.add(&self.work, &new))?;
        self.set.files.extend(added);
        Ok(())
    }

    fn solve<'m>(&self, machine: &'m Machine, requirements: &[Requirement]) -> Resolution<'m> {
        let settled = requirements.iter().cloned().map(|mut requirement| {
            let _ = requirement.settle_lazy(&machine.target);
            Request::direct(requirement, Purpose::Link)
        });
        let mut query = Query {
            requests: settled.collect(),
            on_failure: OnFailure::NoBuild,
            ..Query::default()
        };
        query.sources.trial = Some(self.work.set());
        resolve(machine, query)
    }

    /// Why the files don't meet the requirements, if they don't.
    fn failure(&self, resolution: &mut Resolution) -> Result<(), Error> {
        let Err(error) = advice::error_of(&advice::explain(resolution)) else {
            return Ok(());
        };
        // The folder is about to go, so paths are given from within it.
        let folder = format!("{}/", self.work.set().display());
        let reasons = error.to_string().replace(&folder, "");
        let names = Vec::from_iter(self.set.files.iter().map(LockedFile::name)).join(", ");
        let fix = "ask for another release or fewer extras, or lock an archive that has it all \
                   with --url";
        let error = Error::incompatible(format!("{reasons}\n  fetched: {names}"));
        Err(error.with_fixes(vec![fix.to_owned()]))
    }

    /// Each SDK of the set with all the extras that it has, those that were asked for first.
    fn provides(
        &self,
        asked: &[Requirement],
    ) -> Result<Vec<(Requirement, Option<Version>)>, Error> {
        let machine = self.finder.machine()?;
        let others = sdk::ALL
            .iter()
            .filter(|sdk| asked.iter().all(|wanted| wanted.sdk != **sdk));
        let mut provides = Vec::new();
        let others = others.map(|sdk| Requirement::any(sdk));
        for wanted in asked.iter().cloned().chain(others) {
            let mut open = wanted.clone().with_any_part();
            open.add(HEADERS, Need::Optional);
            let Resolution {
                selection, unmet, ..
            } = self.solve(&machine, &[open]);
            if unmet.is_empty() {
                let mut provided = Requirement::any(wanted.sdk);
                let extras = selection
                    .extras(0)
                    .into_iter()
                    .filter(|extra| *extra != LAZY || wanted.sdk.lazy == Lazy::Providers);
                extras.for_each(|extra| provided.add(extra, Need::Required));
                provides.push((provided, selection.members[0].install.version.clone()));
            }
        }
        Ok(provides)
    }
}

/// `wanted`, held to the release that `other` has of it.
fn as_in(other: &LockedSet, wanted: &Requirement) -> Requirement {
    let mut pinned = wanted.clone();
    if let Some((_, Some(version))) = other.provided(wanted.sdk) {
        pinned.bounds = pinned.bounds.and(&VersionReq::series(version.release()));
    }
    pinned
}
