//! Chooses installs that work together.
//!
//! [`accept`] has the rules. [`search`] looks for a set that passes them, and keeps its reasons.
//! [`choose`] decides what to search for, and [`review`] has the search run for each candidate.

mod accept;
pub(crate) mod bindings;
mod choose;
pub(crate) mod gpu;
mod lazy;
mod obstacles;
mod optional;
mod query;
mod review;
mod search;
mod selection;
pub(crate) mod warnings;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::install::{Candidates, Catalog, Install, Lookup, Reach};
use super::select::{Request, Selected};
use super::sources::Sources;
use crate::spec::{Manager, Map, add_new};
use crate::system::{Launch, LoadPlan, Machine};
pub(crate) use bindings::*;
pub(crate) use choose::{Resolution, Unmet, resolve};
pub(crate) use query::{OnFailure, Query};
pub(crate) use review::{Refusal, Review};
pub(crate) use selection::{Selection, Warning};

/// Chooses for one call, on one machine.
pub(crate) struct Solver<'a> {
    pub(crate) machine: &'a Machine,
    pub(crate) catalog: Catalog<'a>,
    pub(crate) query: Query<'a>,
    /// For each install, what each request has made of it.
    selected: RefCell<Map<Vec<Arc<Selected>>>>,
}

impl<'a> Solver<'a> {
    pub(crate) fn new(machine: &'a Machine, query: Query<'a>) -> Self {
        let requirements = query
            .requests
            .iter()
            .filter(|request| request.is_direct())
            .map(|request| request.requirement.clone())
            .collect();
        Solver {
            machine,
            catalog: Catalog::new(
                machine,
                Sources {
                    requirements,
                    ..query.sources.clone()
                },
            ),
            query,
            selected: RefCell::default(),
        }
    }

    /// A selection of `members` with no warnings.
    fn selection(&self, members: Vec<Arc<Selected>>, load_plan: LoadPlan) -> Selection {
        let machine = self.machine;
        Selection {
            members,
            load_plan,
            eager_plan: None,
            waived: Vec::new(),
            warnings: Vec::new(),
            target: machine.target.clone(),
            sysroot: machine
                .sysroot()
                .or(machine.named_sysroot())
                .map(Path::to_owned),
            env: machine.env.supplied.clone(),
            settings: machine.settings,
        }
    }

    fn select(&self, install: &Arc<Install>, request: &Request) -> Arc<Selected> {
        let mut all = self.selected.borrow_mut();
        let of_install = all.entry(install.identity(), Vec::new());
        if let Some(known) = of_install
            .iter()
            .find(|selected| selected.request == *request)
        {
            return known.clone();
        }
        let selected = Arc::new(Selected::new(self.machine, install, request));
        of_install.push(selected.clone());
        selected
    }

    /// The candidates for `request` beside the installs in `set`, in search order.
    fn candidates(&self, request: &Request, set: &[Arc<Selected>], reach: Reach) -> Candidates<'_> {
        self.catalog.candidates(self.lookup(request, set, reach))
    }

    /// Those candidates that are installs.
    pub(crate) fn installs(
        &self,
        request: &Request,
        set: &[Arc<Selected>],
        reach: Reach,
    ) -> impl Iterator<Item = Arc<Install>> + use<'_, 'a> {
        self.candidates(request, set, reach)
            .filter_map(|candidate| candidate.install.clone().ok())
    }

    fn lookup(&self, request: &Request, set: &[Arc<Selected>], reach: Reach) -> Lookup {
        let sdk = request.sdk();
        let mut beside = Vec::new();
        for member in set {
            let opens_it = member.sdk().opened_by_name().any(|row| row.sdk == sdk);
            if sdk.built_on == Some(member.sdk())
                || member.depends_on(sdk)
                || opens_it && !request.is_direct()
            {
                beside.extend(
                    self.places_around(member)
                        .into_iter()
                        .map(|place| (member.sdk(), place)),
                );
            }
        }
        Lookup {
            sdk,
            kind: request.kind(),
            beside,
            reach,
        }
    }

    /// An install's root, the wheels around it, and the folders that its libraries search.
    fn places_around(&self, member: &Selected) -> Vec<PathBuf> {
        let mut places = vec![member.install.root.clone()];
        let site = member
            .install
            .database
            .as_ref()
            .filter(|database| database.manager == Manager::Pip);
        places.extend(site.map(|site| site.dir.clone()));
        for file in &member.files {
            let (binary, dir) = (&file.file.binary, &file.location.dir);
            let scope = Launch::default().scope(self.machine, binary, dir, None);
            add_new(&mut places, scope.run_path);
        }
        places
    }
}
