//! What libraries open while they run: those in the SDKs' tables, and delay-loaded DLLs.

use std::path::PathBuf;

use super::{Step, Walk};

use crate::install::layout::Folders;
use crate::install::usable;
use crate::loader::graph::{Fault, Link, LinkKind};
use crate::loader::{NeededSdk, rules};
use crate::machine::disk::File;
use crate::machine::location::Location;
use crate::reason::{Chain, Reason};
use crate::sdk::{Demand, Opened, SdkLibraryName, is_driver_library};
use crate::select::Selected;
use crate::target::Kind;
use crate::text::file_name;
use crate::version::Version;

impl Walk<'_> {
    /// Adds what each library opens, what that needs, and what those open in turn.
    pub(super) fn add_opened(&mut self) -> Result<(), NeededSdk> {
        let mut user = 0;
        while let Some(node) = self.graph.nodes.get(user) {
            let name = node.location.name.clone();
            let binary = node.file.binary.clone();
            if node.provenance.is_sdks() {
                for owner in self.program.set {
                    for row in owner
                        .sdk()
                        .opens
                        .iter()
                        .filter(|row| owner.sdk().parse_name(&name, row.by).is_some())
                    {
                        self.open(user, owner, row);
                    }
                }
                for dll in &binary.delayed {
                    self.delay_load(user, dll);
                }
            }
            self.visit_new_nodes()?;
            user += 1;
        }
        Ok(())
    }

    fn delay_load(&mut self, user: usize, dll: &str) {
        if rules::is_part_of_the_system(self.machine, dll) || is_driver_library(dll) {
            return;
        }
        let found = match SdkLibraryName::of(dll) {
            Some(name) => self.find_in_sdk(user, dll, &name).ok().flatten(),
            None => self.find_anywhere(user, dll),
        };
        if let Some(to) = found {
            self.graph.nodes[user].links.push(Link {
                name: dll.to_owned(),
                to,
                kind: LinkKind::MayOpen,
            });
        }
    }

    /// Links the node `user`, a library of `owner`, to the one that `row` says it opens.
    fn open(&mut self, user: usize, owner: &Selected, row: &Opened) {
        let node = &self.graph.nodes[user];
        if node
            .file
            .binary
            .needed
            .iter()
            .any(|name| row.sdk.parse_name(name, row.stem).is_some())
        {
            return;
        }
        let version = owner
            .install
            .version
            .clone()
            .unwrap_or_else(|| Version::of(&[0]));
        let demand = (row.demand)(&version, &self.machine.target);
        // A refusal rests on the opener's own strings, and not on the table alone.
        let mut stated = None;
        if demand == Demand::Always {
            stated = self
                .machine
                .name_among_strings(&node.file, row.sdk, row.stem);
        }
        let Some(file) = self.opened_file(user, owner, row, stated.as_deref()) else {
            if demand == Demand::Sometimes || stated.is_some() {
                self.report_unopened(user, row, stated);
            }
            return;
        };
        if self.passed_over.contains(&file.path) {
            return;
        }
        // A library that no program may link has a SONAME that says so, and is opened by its file's
        // name.
        let location = match row.sdk.parse_name(&file.own_name(), row.stem) {
            Some(_) => self.machine.location(&file),
            None => Location {
                dir: self.machine.found_dir(&file),
                name: file_name(&file.found),
            },
        };
        let name = location.name.clone();
        let provenance = self.sdk_provenance(&location);
        let to = self.add_node(file, location, provenance, Some(user), &name);
        let kind = if demand == Demand::Always {
            LinkKind::Opens
        } else {
            LinkKind::MayOpen
        };
        self.graph.nodes[user].links.push(Link { name, to, kind });
    }

    /// The file in the install that was selected for its SDK, or else where `user` itself looks.
    /// `stated` is the very name that is opened, if that is known.
    fn opened_file(
        &self,
        user: usize,
        owner: &Selected,
        row: &Opened,
        stated: Option<&str>,
    ) -> Option<File> {
        let set = self.program.set;
        let node = &self.graph.nodes[user];
        let toolkit = set
            .iter()
            .filter_map(|member| member.install.toolkit)
            .find(|known| known.toolkit == row.sdk);
        let part = row.sdk.parts().find(|part| part.stem == row.stem);
        // Within one SDK, a helper has the major number of the library that opens it.
        let number_of = |file: &File, stem| {
            row.sdk
                .parse_name(&file.file_name(), stem)?
                .numbers
                .first()
                .copied()
        };
        let own_major = if row.sdk == owner.sdk() && part.is_none() {
            number_of(&node.file, row.by)
        } else {
            None
        };
        let fits = |file: &File| {
            let Some(number) = number_of(file, row.stem) else {
                return true;
            };
            let is_foreign = part
                .zip(toolkit)
                .is_some_and(|(part, toolkit)| part.is_foreign(number, toolkit.major));
            let agrees = own_major.is_none_or(|own| own == number);
            !is_foreign && agrees && row.number.is_none_or(|wanted| wanted == number)
        };
        let mut dirs = Vec::new();
        if row.sdk == owner.sdk() {
            dirs.push(node.location.dir.clone());
        }
        match set.iter().find(|member| member.sdk() == row.sdk) {
            Some(member) => dirs.extend_from_slice(&member.install.lib_dirs),
            // A package may bring one library of a toolkit, without the main one that would make it
            // an install.
            None if row.stem != row.sdk.main.stem => {
                dirs.extend_from_slice(&node.scope.dirs);
                dirs.push(node.location.dir.clone());
            }
            None => {}
        }
        match stated {
            Some(name) => dirs.iter().find_map(|dir| self.machine.library(dir, name)),
            None => self.named_like(row, &dirs).into_iter().find(fits),
        }
    }

    fn named_like(&self, row: &Opened, dirs: &[PathBuf]) -> Vec<File> {
        let named = dirs
            .iter()
            .flat_map(|dir| Folders::of(self.machine, row.sdk).named(dir, row.stem));
        named
            .filter_map(|(path, _)| usable(self.machine, &path, Kind::Shared).ok())
            .collect()
    }

    /// A fault if the opener has `stated` the name, and else a doubt.
    fn report_unopened(&mut self, user: usize, row: &Opened, stated: Option<String>) {
        let node = &self.graph.nodes[user];
        let is_certain = stated.is_some();
        let name =
            stated.unwrap_or_else(|| self.machine.target.library_name(row.stem, Kind::Shared));
        let searched = [Step::RunPaths, Step::System]
            .map(|step| self.dirs(step, user, &name))
            .concat();
        let reason = Reason::MissingOpened {
            chain: Chain(vec![node.location.name.clone(), name]),
            sdk: row.sdk,
            stem: row.stem,
            // A name with all its numbers would lead to no other release.
            elsewhere: if is_certain {
                None
            } else {
                self.named_like(row, &searched)
                    .into_iter()
                    .next()
                    .map(|file| file.found)
            },
        };
        let fault = Fault {
            node: user,
            blame: node.blame,
            reason,
        };
        if is_certain {
            self.graph.faults.push(fault);
        } else {
            self.graph.doubts.push(fault);
        }
    }
}
