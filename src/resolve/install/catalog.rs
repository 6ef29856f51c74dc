//! Every candidate for an SDK, in search order. A source is searched when it is first reached, and
//! what it has is kept.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use super::{Candidate, candidates};
use crate::resolve::sources::{Batch, Source, Sources, variables};
use crate::spec::sdk::Sdk;
use crate::spec::target::Kind;
use crate::system::machine::Machine;

/// The installs of all SDKs on one machine.
pub(crate) struct Catalog<'a> {
    machine: &'a Machine,
    pub(crate) sources: Sources,
    found: RefCell<HashMap<Key, Rc<SourceContents>>>,
    /// The answers of `deciding_variable`, by the SDK's name.
    variables: RefCell<HashMap<&'static str, Option<String>>>,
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

/// What was searched for, and where.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    sdk: &'static str,
    kind: Kind,
    source: Source,
    /// The one place, where it lies beside a chosen SDK.
    beside: Option<PathBuf>,
}

/// What one source has of one SDK.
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
            found: RefCell::default(),
            variables: RefCell::default(),
        }
    }

    /// The variable that says where the SDK is, and so is final.
    pub(crate) fn deciding_variable(&self, sdk: &'static Sdk) -> Option<String> {
        let first = || variables::deciding(self.machine, sdk);
        self.variables
            .borrow_mut()
            .entry(sdk.name)
            .or_insert_with(first)
            .clone()
    }

    /// Each candidate once, in search order. A source is searched only when the iterator gets to
    /// it.
    pub(crate) fn candidates(&self, lookup: Lookup) -> impl Iterator<Item = Rc<Candidate>> {
        let mut seen = HashSet::new();
        let all = self
            .sources_for(&lookup)
            .into_iter()
            .flat_map(move |source| {
                let batches = self.in_source(&lookup, source).into_iter();
                batches
                    .flat_map(|found| found.candidates.clone())
                    .map(move |candidate| (source, candidate))
            });
        // A later source may know more folders of the install that the process holds.
        all.filter(move |(source, candidate)| {
            *source == Source::Process || seen.insert(candidate.path.clone().into_os_string())
        })
        .map(|(_, candidate)| candidate)
    }

    /// The labels of all the places that a lookup searches.
    pub(crate) fn labels(&self, lookup: &Lookup) -> Vec<String> {
        let found = self
            .sources_for(lookup)
            .into_iter()
            .flat_map(|source| self.in_source(lookup, source));
        found.flat_map(|found| found.labels.clone()).collect()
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

    fn in_source(&self, lookup: &Lookup, source: Source) -> Vec<Rc<SourceContents>> {
        let mut all = Vec::new();
        if source == Source::Beside {
            for (chosen, place) in &lookup.beside {
                let batches = || {
                    vec![Batch::new(
                        source,
                        &format!("beside {}", chosen.name),
                        vec![place.clone()],
                    )]
                };
                all.push(self.search(lookup, source, Some(place.clone()), &batches));
            }
        }
        all.push(self.search(lookup, source, None, &|| {
            self.sources.batches(self.machine, source, lookup.sdk)
        }));
        all
    }

    fn search(
        &self,
        lookup: &Lookup,
        source: Source,
        beside: Option<PathBuf>,
        batches: &dyn Fn() -> Vec<Batch>,
    ) -> Rc<SourceContents> {
        let key = Key {
            sdk: lookup.sdk.name,
            kind: lookup.kind,
            source,
            beside,
        };
        if let Some(found) = self.found.borrow().get(&key) {
            return found.clone();
        }
        let mut found = SourceContents {
            labels: Vec::new(),
            candidates: Vec::new(),
        };
        for batch in batches() {
            found.candidates.extend(
                candidates::in_batch(self.machine, lookup.sdk, lookup.kind, &batch)
                    .into_iter()
                    .map(Rc::new),
            );
            if source != Source::Beside {
                found.labels.push(batch.label);
            }
        }
        let found = Rc::new(found);
        self.found.borrow_mut().insert(key, found.clone());
        found
    }
}
