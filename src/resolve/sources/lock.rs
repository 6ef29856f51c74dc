//! The sets of a lock, as the store has them.

use std::path::{Path, PathBuf};

use super::{Batch, Source, Sources, variables};
use crate::formats::project::lock::{self, Lock, LockedSet};
use crate::spec::{Error, Sdk};
use crate::system::{LockFault, Machine, Reason, parent, store};

/// Puts a set into the store, at this folder.
pub(crate) type Fetch = fn(&Machine, &LockedSet, &Path) -> Result<(), Error>;

impl Sources {
    /// The lock behind one of the two sources. For a running program, no lock is final.
    pub(crate) fn lock(&self, machine: &Machine, source: Source) -> Option<Lock> {
        let locks = machine.locks().ok()?;
        match (source, &self.running.program) {
            (Source::Lock, None) => locks.project.clone(),
            (Source::PackagedLock, None) => locks.packaged.clone(),
            (Source::PackagedLock, Some(program)) => locks
                .project
                .clone()
                .or_else(|| Lock::read(&machine.lock_around(parent(program))?).ok()),
            _ => None,
        }
    }

    /// Whether the project's lock has `sdk` for the target, so that no later source counts.
    pub(crate) fn is_locked(&self, machine: &Machine, sdk: &Sdk) -> bool {
        let has_it = |lock: &Lock| !lock.sets_with(sdk, &machine.target.triple).is_empty();
        let is_locked = || {
            machine
                .locks()
                .is_ok_and(|locks| locks.project.iter().any(has_it))
        };
        self.trial.is_some() || self.running.program.is_none() && is_locked()
    }

    /// The smallest set that has `sdk` and meets every requirement on it. One that meets the call's other
    /// requirements too comes first, so that they all get one toolkit.
    pub(crate) fn set_for<'a>(
        &self,
        lock: &'a Lock,
        sdk: &Sdk,
        target: &str,
    ) -> Option<&'a LockedSet> {
        let mut sets = lock.sets_with(sdk, target);
        sets.retain(|set| {
            self.requirements
                .iter()
                .all(|wanted| wanted.sdk != sdk || set.meets(wanted))
        });
        let score = |set: &&LockedSet| {
            self.requirements
                .iter()
                .filter(|wanted| set.meets(wanted))
                .count()
        };
        sets.into_iter().rev().max_by_key(score)
    }

    pub(super) fn locked(&self, machine: &Machine, source: Source, sdk: &Sdk) -> Vec<Batch> {
        let batch =
            |dir: &PathBuf| Batch::new(source, lock::NAME, store::places(&machine.disk, dir));
        if let Some(dir) = &self.trial {
            return vec![batch(dir)];
        }
        let triple = &machine.target.triple;
        let Some(lock) = self
            .lock(machine, source)
            .filter(|lock| !lock.sets_with(sdk, triple).is_empty())
        else {
            return Vec::new();
        };
        let fetched = || {
            let set = self.set_for(&lock, sdk, triple).ok_or_else(|| {
                let mut all = Vec::new();
                for set in lock.sets_with(sdk, triple) {
                    all.extend(set.descriptions());
                }
                all.retain(|text| text.starts_with(sdk.name));
                LockFault::NoSet(all)
            })?;
            let dir = store::dir(&machine.env, &machine.disk)
                .map_err(LockFault::failed)?
                .join(set.folder());
            // Nothing is downloaded only to explain a failure, or for what a library merely might use.
            let is_wanted = self.requirements.iter().any(|wanted| set.meets(wanted))
                && variables::deciding(machine, sdk).is_none();
            match self.fetch {
                _ if dir.is_dir() => Ok(dir),
                Some(fetch) if is_wanted => fetch(machine, set, &dir)
                    .map(|()| dir)
                    .map_err(LockFault::failed),
                _ => Err(LockFault::NotFetched),
            }
        };
        vec![match fetched() {
            Ok(dir) => batch(&dir),
            Err(fault) => Batch {
                refusal: Some(Reason::Lock(fault)),
                ..Batch::new(source, "a lock", vec![lock.path.clone()])
            },
        }]
    }
}
