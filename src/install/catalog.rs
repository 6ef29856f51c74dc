//! Every candidate for an SDK, in search order. A source is searched when it is first reached, and
//! what it has is kept.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::rc::Rc;

use super::{Candidate, candidates};
use crate::machine::Machine;
use crate::sdk::Sdk;
use crate::sources::{Batch, Source, Sources, variables};
use crate::target::Kind;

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
pub(crate) enum Reach {
    /// As far as a build does: if one of the SDK's variables is set, no other source counts.
    Build,
    /// As far as a build does, but without the sources that start a process.
    BuildWithoutTools,
    /// Through every source, whether or not a variable is set.
    Everywhere,
    /// Through every source that starts no process, whether or not a variable is set.
    EverywhereWithoutTools,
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
    candidates: Vec<Candidate>,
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
        let first = || {
            variables::places(self.machine, sdk)
                .into_iter()
                .next()
                .map(|setting| setting.name)
        };
        self.variables
            .borrow_mut()
            .entry(sdk.name)
            .or_insert_with(first)
            .clone()
    }

    /// Shows `visit` each candidate once, in search order, until it breaks. Returns the labels of
    /// the places that were searched.
    pub(crate) fn each(
        &self,
        lookup: &Lookup,
        visit: &mut dyn FnMut(&Candidate) -> ControlFlow<()>,
    ) -> Vec<String> {
        let skips_tools = matches!(
            lookup.reach,
            Reach::BuildWithoutTools | Reach::EverywhereWithoutTools
        );
        let variable_is_final = matches!(lookup.reach, Reach::Build | Reach::BuildWithoutTools);
        let mut seen = HashSet::new();
        let mut labels = Vec::new();
        for source in self.sources.order(self.machine, lookup.sdk) {
            if skips_tools && source.starts_processes() {
                continue;
            }
            for found in self.in_source(lookup, source) {
                labels.extend_from_slice(&found.labels);
                for candidate in &found.candidates {
                    // A later source may know more folders of the install that the process holds.
                    let is_new = source == Source::Process
                        || seen.insert(candidate.path.clone().into_os_string());
                    if is_new && visit(candidate).is_break() {
                        return labels;
                    }
                }
            }
            if source == Source::Variable
                && variable_is_final
                && self.deciding_variable(lookup.sdk).is_some()
            {
                break;
            }
        }
        labels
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
            found.candidates.extend(candidates::in_batch(
                self.machine,
                lookup.sdk,
                lookup.kind,
                &batch,
            ));
            if source != Source::Beside {
                found.labels.push(batch.label);
            }
        }
        let found = Rc::new(found);
        self.found.borrow_mut().insert(key, found.clone());
        found
    }
}
