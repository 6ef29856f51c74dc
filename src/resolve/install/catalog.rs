//! Every candidate for an SDK, in search order. A source is searched when it is first reached, and
//! what it has is kept.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Candidate, candidates};
use crate::resolve::sources::{Batch, Source, Sources, variables};
use crate::spec::{Cache, Kind, Sdk, Set};
use crate::system::Machine;

/// The installs of all SDKs on one machine.
pub(crate) struct Catalog<'a> {
    machine: &'a Machine,
    pub(crate) sources: Sources,
    found: Cache<Rc<SourceContents>>,
    /// The answers of `deciding_variable`, by the SDK's name.
    variables: Cache<Option<String>>,
}

/// The candidates of a lookup, each once, in search order. A source is searched only when this gets to it.
pub(crate) struct Candidates<'a> {
    catalog: &'a Catalog<'a>,
    lookup: Lookup,
    sources: std::vec::IntoIter<Source>,
    /// What is left of the last source that was searched.
    pending: std::vec::IntoIter<Rc<Candidate>>,
    seen: Set,
}

/// What to list the candidates for.
pub(crate) struct Lookup {
    pub(crate) sdk: &'static Sdk,
    /// Shared libraries or archives.
    pub(crate) kind: Kind,
    /// The places in and around SDKs that are chosen already, each with that SDK.
    pub(crate) beside: Vec<(&'static Sdk, PathBuf)>,
    pub(crate) reach: Reach,
}

/// How far a lookup goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Reach {
    /// Whether no later source counts, once one of the SDK's variables is set or the project locks
    /// or pins it.
    pub(crate) variable_is_final: bool,
    /// Whether the sources that start a process count.
    runs_tools: bool,
}

impl Reach {
    pub(crate) const BUILD: Reach = Reach {
        variable_is_final: true,
        runs_tools: true,
    };
    pub(crate) const EVERYWHERE: Reach = Reach {
        variable_is_final: false,
        runs_tools: true,
    };

    pub(crate) fn without_tools(self) -> Reach {
        Reach {
            runs_tools: false,
            ..self
        }
    }
}

/// What one source has of one SDK.
#[derive(Default)]
struct SourceContents {
    /// The labels of its batches, to say where mlfind has looked.
    labels: Vec<String>,
    candidates: Vec<Rc<Candidate>>,
}

impl<'a> Catalog<'a> {
    pub(crate) fn new(machine: &'a Machine, sources: Sources) -> Self {
        Catalog {
            machine,
            sources,
            found: Cache::default(),
            variables: Cache::default(),
        }
    }

    /// The variable that says where the SDK is, and so is final.
    pub(crate) fn deciding_variable(&self, sdk: &'static Sdk) -> Option<String> {
        let first = || variables::deciding(self.machine, sdk);
        self.variables.get(sdk.name, &first)
    }

    pub(crate) fn candidates(&self, lookup: Lookup) -> Candidates<'_> {
        Candidates {
            catalog: self,
            sources: self.sources_for(&lookup).into_iter(),
            lookup,
            pending: Default::default(),
            seen: Set::default(),
        }
    }

    /// The labels of all the places that a lookup searches.
    pub(crate) fn labels(&self, lookup: &Lookup) -> Vec<String> {
        let mut labels = Vec::new();
        for source in self.sources_for(lookup) {
            labels.extend_from_slice(&self.in_source(lookup, source).labels);
        }
        labels
    }

    fn sources_for(&self, lookup: &Lookup) -> Vec<Source> {
        let mut sources = self.sources.order(self.machine, lookup.sdk);
        sources.retain(|source| lookup.reach.runs_tools || !source.starts_processes());
        let last = if self.deciding_variable(lookup.sdk).is_some() {
            Some(Source::Variable)
        } else if self.sources.is_locked(self.machine, lookup.sdk) {
            Some(Source::Lock)
        } else {
            self.machine.pin_of(lookup.sdk).map(|_| Source::Pinned)
        };
        if let (Some(last), true) = (last, lookup.reach.variable_is_final) {
            while sources.last().is_some_and(|source| *source != last) {
                sources.pop();
            }
        }
        sources
    }

    fn in_source(&self, lookup: &Lookup, source: Source) -> Rc<SourceContents> {
        let batches = || self.sources.batches(self.machine, source, lookup.sdk);
        self.search(lookup, source, Path::new(""), &batches)
    }

    /// What lies in `place`, which is in or around the install of `chosen`.
    fn beside(&self, lookup: &Lookup, chosen: &Sdk, place: &Path) -> Rc<SourceContents> {
        let label = format!("beside {}", chosen.name);
        let batches = || vec![Batch::new(Source::Beside, &label, vec![place.into()])];
        self.search(lookup, Source::Beside, place, &batches)
    }

    fn search(
        &self,
        lookup: &Lookup,
        source: Source,
        place: &Path,
        batches: &dyn Fn() -> Vec<Batch>,
    ) -> Rc<SourceContents> {
        let Lookup { sdk, kind, .. } = *lookup;
        let key = format!("{} {} {} {place:?}", sdk.name, kind as u8, source as u8);
        self.found.get(key, &|| {
            let mut found = SourceContents::default();
            for batch in batches() {
                for candidate in candidates::in_batch(self.machine, sdk, kind, &batch) {
                    found.candidates.push(Rc::new(candidate));
                }
                if source != Source::Beside {
                    found.labels.push(batch.label);
                }
            }
            Rc::new(found)
        })
    }
}

impl Iterator for Candidates<'_> {
    type Item = Rc<Candidate>;

    fn next(&mut self) -> Option<Rc<Candidate>> {
        let (catalog, lookup) = (self.catalog, &self.lookup);
        while self.pending.len() == 0 {
            let source = self.sources.next()?;
            let mut found = Vec::new();
            if source == Source::Beside {
                for (chosen, place) in &lookup.beside {
                    found.extend_from_slice(&catalog.beside(lookup, chosen, place).candidates);
                }
            }
            found.extend_from_slice(&catalog.in_source(lookup, source).candidates);
            // A later source may know more folders of the install that the process holds.
            if source != Source::Process {
                found.retain(|candidate| self.seen.insert(&candidate.path));
            }
            self.pending = found.into_iter();
        }
        self.pending.next()
    }
}
