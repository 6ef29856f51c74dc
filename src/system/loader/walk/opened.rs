//! What libraries open by name while they run: those in the SDKs' tables, and delay-loaded DLLs.

use std::path::PathBuf;

use super::{Found, Walk};
use crate::spec::{Demand, Kind, Opened, Version, file_name};
use crate::system::loader::graph::{Edge, EdgeKind};
use crate::system::loader::{Blame, Member, NeededSdk};
use crate::system::machine::{File, Machine, usable};
use crate::system::reason::{Chain, Reason};

/// The files in `dirs` that may be the library of `row`: the one called `stated`, if that is known.
pub(super) fn files_for(
    machine: &Machine,
    row: &Opened,
    stated: Option<&str>,
    dirs: &[PathBuf],
) -> Vec<File> {
    if let Some(name) = stated {
        return dirs
            .iter()
            .filter_map(|dir| machine.library(dir, name))
            .collect();
    }
    let open = |(path, _): &(PathBuf, _)| usable(machine, path, Kind::Shared).ok();
    let named = machine.named(row.sdk, dirs, row.stem);
    named.iter().filter_map(open).collect()
}

impl Walk<'_> {
    /// Adds what the node `dependent` opens, and what that needs.
    pub(super) fn add_opened_by(&mut self, dependent: usize) -> Result<(), NeededSdk> {
        let node = &self.graph.nodes[dependent];
        let name = node.location.name.clone();
        let binary = node.file.binary.clone();
        if node.provenance.is_sdks() && !node.is_lazy {
            for owner in self.members.clone() {
                let sdk = owner.sdk();
                for row in sdk.opened_by_name() {
                    if sdk.parse_name(&name, row.by).is_some() {
                        self.open(dependent, &*owner, row);
                    }
                }
            }
            for dll in &binary.delayed {
                // No SDK is searched for on the account of a DLL that may never be loaded.
                let _ = self.follow(dependent, dll, EdgeKind::MayOpen);
            }
        }
        self.visit_new_nodes()
    }

    /// Links the node `dependent`, a library of `owner`, to the library that `row` says it opens.
    fn open(&mut self, dependent: usize, owner: &dyn Member, row: &Opened) {
        let machine = self.machine;
        let opener = &self.graph.nodes[dependent].file;
        if opener
            .binary
            .needed
            .iter()
            .any(|name| row.sdk.parse_name(name, row.stem).is_some())
        {
            return;
        }
        let version = owner
            .version()
            .cloned()
            .unwrap_or_else(|| Version::of(&[0]));
        let demand = (row.demand)(&version, &machine.target);
        // A refusal rests on the opener's own strings, and not on the table alone.
        let mut stated = None;
        if demand == Demand::Always {
            stated = machine.name_among_strings(opener, row.sdk, row.stem);
        }
        let mut files =
            self.resolver
                .candidates_for(&self.graph, dependent, owner, row, stated.as_deref());
        files.retain(|file| stated.is_some() || self.is_of_right_release(file, opener, owner, row));
        let Some(file) = files.into_iter().next() else {
            if demand == Demand::Sometimes || stated.is_some() {
                self.report_unopened(dependent, row, stated);
            }
            return;
        };
        if self.resolver.passes_over(&file) {
            return;
        }
        // A library that no program may link has a SONAME that says so, and is opened by its file's
        // name.
        let location = match row.sdk.parse_name(&file.own_name(), row.stem) {
            Some(_) => machine.location(&file),
            None => machine.found_as(&file, &file_name(&file.found)),
        };
        let name = location.name.clone();
        let to = self.add_node(
            Found::in_sdk(machine, file, location, Blame::NOBODY),
            Some(dependent),
            &name,
        );
        let kind = if demand == Demand::Always {
            EdgeKind::Opens
        } else {
            EdgeKind::MayOpen
        };
        self.graph.nodes[dependent]
            .edges
            .push(Edge { name, to, kind });
    }

    /// Whether the number in the name of `file` is the one that `opener` will ask for.
    fn is_of_right_release(
        &self,
        file: &File,
        opener: &File,
        owner: &dyn Member,
        row: &Opened,
    ) -> bool {
        let number_of = |file: &File, stem| {
            row.sdk
                .parse_name(&file.file_name(), stem)?
                .numbers
                .first()
                .copied()
        };
        let Some(number) = number_of(file, row.stem) else {
            return true;
        };
        let mut toolkits = self.members.iter().filter_map(|member| member.toolkit());
        let fits_sdk = match row.sdk.parts().find(|part| part.stem == row.stem) {
            Some(part) => toolkits
                .find(|known| known.toolkit == row.sdk)
                .is_none_or(|toolkit| !part.is_foreign(number, toolkit.major)),
            // Within one SDK, a helper has the major number of the library that opens it.
            None => {
                row.sdk != owner.sdk()
                    || number_of(opener, row.by).is_none_or(|openers| openers == number)
            }
        };
        fits_sdk && row.number.is_none_or(|wanted| wanted == number)
    }

    /// A fault if the opener has `stated` the name, and else a warning.
    fn report_unopened(&mut self, dependent: usize, row: &Opened, stated: Option<String>) {
        let machine = self.machine;
        let node = &self.graph.nodes[dependent];
        let missing = |name, elsewhere| Reason::MissingOpened {
            chain: Chain(vec![node.location.name.clone(), name]),
            sdk: row.sdk,
            stem: row.stem,
            elsewhere,
        };
        // A name with all its numbers would lead to no other release.
        if let Some(name) = stated {
            let reason = missing(name, None);
            return self
                .graph
                .add_fault(dependent, Blame::NOBODY, &|_| reason.clone());
        }
        let mut dirs = node.scope.all_run_paths(&[]);
        dirs.extend_from_slice(machine.system_dirs());
        let elsewhere = files_for(machine, row, None, &dirs).into_iter().next();
        let reason = missing(
            machine.target.library_name(row.stem, Kind::Shared),
            elsewhere.map(|file| file.found),
        );
        self.graph.add_warning(dependent, reason);
    }
}
