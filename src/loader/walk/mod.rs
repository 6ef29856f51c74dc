//! Chooses a file for every name that the selected libraries ask for, breadth first as glibc does.

mod opened;
mod places;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

use self::places::Step;
use super::graph::{Fault, Graph, Link, LinkKind, Node, Root};
use super::rules::{self, SearchScope};
use super::{NeededSdk, Program, Provenance, stacks, symbols, versions};
use crate::install::usable;
use crate::machine::Machine;
use crate::machine::disk::{File, is_there};
use crate::machine::location::Location;
use crate::reason::Reason;
use crate::sdk::{SdkLibraryName, is_driver_library};
use crate::select::{Blame, FileUse, SdkFile};
use crate::sources::variables;
use crate::target::{Format, Kind};
use crate::text::{base_name, push_new};

const MAX_DEPTH: usize = 128;

struct Walk<'a> {
    program: Program<'a>,
    machine: &'a Machine,
    /// Files that are not to be chosen, so that a later copy is.
    passed_over: &'a [PathBuf],
    graph: Graph,
    /// How many nodes have had their dependencies looked for.
    visited: usize,
    /// Each node by its real path.
    by_path: HashMap<OsString, usize>,
    /// The node that answers to each name. A process has one library for a name.
    by_name: HashMap<String, usize>,
    /// The folders of the SDKs' own libraries, which will be on the run path.
    sdk_dirs: Vec<PathBuf>,
    /// Each library and a name that it needs, for which no file has been found yet.
    unfound: Vec<(usize, String)>,
}

pub(super) fn walk(program: Program, passed_over: &[PathBuf]) -> Result<Graph, NeededSdk> {
    let mut walk = Walk {
        program,
        machine: program.machine,
        passed_over,
        graph: Graph::default(),
        visited: 0,
        by_path: HashMap::new(),
        by_name: HashMap::new(),
        sdk_dirs: program.earlier_run_path.to_vec(),
        unfound: Vec::new(),
    };
    walk.add_roots()?;
    walk.retry_unfound()?;
    walk.add_opened()?;
    walk.retry_unfound()?;
    for (user, needed) in std::mem::take(&mut walk.unfound) {
        walk.report_missing(user, &needed);
    }
    let mut graph = walk.graph;
    if program.machine.target.format() == Format::Elf {
        graph.faults.extend(symbols::faults(program, &graph));
        graph.faults.extend(stacks::faults(program, &graph));
    }
    Ok(graph)
}

impl Walk<'_> {
    /// Loads what the program links, all at once, and then each plugin in turn.
    fn add_roots(&mut self) -> Result<(), NeededSdk> {
        let mut later = Vec::new();
        for (member, selected) in self.program.set.iter().enumerate() {
            for file in &selected.files {
                match file.file_use {
                    FileUse::Linked if selected.request.is_users() => self.add_root(member, file),
                    FileUse::Archive(_) | FileUse::Driver => {}
                    _ => later.push((member, file)),
                }
            }
        }
        for (_, file) in later
            .iter()
            .filter(|(_, file)| file.file_use == FileUse::Linked)
        {
            self.add_sdk_dir(&file.location);
        }
        self.visit_new_nodes()?;
        for (member, file) in later {
            self.add_root(member, file);
            self.visit_new_nodes()?;
        }
        Ok(())
    }

    fn add_root(&mut self, member: usize, sdk_file: &SdkFile) {
        let selected = &self.program.set[member];
        let file_use = sdk_file.file_use;
        let location = sdk_file.location.clone();
        if matches!(file_use, FileUse::Linked | FileUse::SubLibrary) {
            self.add_sdk_dir(&location);
        }
        let name = location.name.clone();
        let provenance = self.sdk_provenance(&location);
        let node = self.add_node(sdk_file.file.clone(), location, provenance, None, &name);
        self.graph.nodes[node].blame |= Blame::of(member);
        let is_linked = file_use == FileUse::Linked && selected.request.is_users();
        self.graph.roots.push(Root {
            node,
            file_use,
            is_linked,
        });
        if file_use == FileUse::SubLibrary {
            let main = self.by_path[selected.install.main.path.as_os_str()];
            self.graph.nodes[main].links.push(Link {
                name: sdk_file.file.own_name(),
                to: node,
                kind: LinkKind::Opens,
            });
        }
    }

    fn sdk_provenance(&self, location: &Location) -> Provenance {
        if self.machine.is_default_dir(&location.dir) {
            Provenance::SdkInSystem
        } else {
            Provenance::Sdk
        }
    }

    fn add_sdk_dir(&mut self, location: &Location) {
        if !self.machine.is_default_dir(&location.dir) {
            push_new(&mut self.sdk_dirs, location.dir.clone());
        }
    }

    /// The node of `file`, which is made if the process doesn't hold that file yet.
    fn add_node(
        &mut self,
        file: File,
        location: Location,
        provenance: Provenance,
        parent: Option<usize>,
        asked_as: &str,
    ) -> usize {
        if let Some(known) = self.by_path.get(file.path.as_os_str()) {
            return *known;
        }
        let index = self.graph.nodes.len();
        self.by_path.insert(file.path.clone().into(), index);
        if let Some(own_name) = &file.binary.name {
            self.by_name.entry(own_name.clone()).or_insert(index);
        }
        self.graph.nodes.push(Node {
            scope: SearchScope::new(self.machine, &file.binary, &location.dir),
            file,
            location,
            provenance,
            parent,
            asked_as: asked_as.to_owned(),
            blame: parent.map_or(Blame::NOBODY, |parent| self.graph.nodes[parent].blame),
            links: Vec::new(),
            allows_undefined: false,
        });
        index
    }

    fn visit_new_nodes(&mut self) -> Result<(), NeededSdk> {
        while let Some(node) = self.graph.nodes.get(self.visited) {
            let index = self.visited;
            let binary = node.file.binary.clone();
            self.visited += 1;
            if node.provenance == Provenance::System {
                continue;
            }
            if self.graph.ancestry(index).count() > MAX_DEPTH {
                self.fault(
                    index,
                    Blame::NOBODY,
                    Reason::TooDeep(self.graph.chain(index, None)),
                );
                continue;
            }
            for needed in &binary.needed {
                self.need(index, needed)?;
            }
        }
        Ok(())
    }

    /// A library that was loaded later may have brought a folder that has what an earlier one
    /// lacked.
    fn retry_unfound(&mut self) -> Result<(), NeededSdk> {
        let mut nodes_before = 0;
        while !self.unfound.is_empty() && self.graph.nodes.len() > nodes_before {
            nodes_before = self.graph.nodes.len();
            for (user, needed) in std::mem::take(&mut self.unfound) {
                self.need(user, &needed)?;
            }
            self.visit_new_nodes()?;
        }
        Ok(())
    }

    fn fault(&mut self, node: usize, also: Blame, reason: Reason) {
        let blame = self.graph.nodes[node].blame | also;
        self.graph.faults.push(Fault {
            node,
            blame,
            reason,
        });
    }

    /// Finds the library `needed` for the node `user`, and links the two.
    fn need(&mut self, user: usize, needed: &str) -> Result<(), NeededSdk> {
        let found = if let Some(known) = self.by_name.get(needed) {
            Some(*known)
        } else if rules::is_part_of_the_system(self.machine, needed) {
            if let Some(file) = self.machine.in_default_dirs(needed) {
                self.check_version_needs(user, needed, &file, Blame::NOBODY);
            }
            return Ok(());
        } else if is_driver_library(needed) {
            self.graph.nodes[user].allows_undefined = true;
            return Ok(());
        } else if let Some(name) = SdkLibraryName::of(needed) {
            self.find_in_sdk(user, needed, &name)?
        } else {
            self.find_anywhere(user, needed)
        };
        let Some(to) = found else {
            self.unfound.push((user, needed.to_owned()));
            return Ok(());
        };
        if !needed.contains('/') && !self.by_name.contains_key(needed) {
            self.by_name.insert(needed.to_owned(), to);
        }
        self.graph.nodes[user].links.push(Link {
            name: needed.to_owned(),
            to,
            kind: LinkKind::Needs,
        });
        if !self.graph.nodes[user].file.binary.version_needs.is_empty() {
            let supplier = &self.graph.nodes[to];
            let file = supplier.file.clone();
            let blame = supplier.blame;
            self.check_version_needs(user, needed, &file, blame);
        }
        Ok(())
    }

    /// An SDK's library comes from the install that was selected for that SDK, and from nowhere
    /// else.
    fn find_in_sdk(
        &mut self,
        user: usize,
        needed: &str,
        name: &SdkLibraryName,
    ) -> Result<Option<usize>, NeededSdk> {
        if let Some(member) = self.member_of(name) {
            let Some(file) = self.program.set[member].install.provide(self.machine, name) else {
                return Ok(None);
            };
            let location = self.machine.location(&file);
            self.add_sdk_dir(&location);
            let provenance = self.sdk_provenance(&location);
            let node = self.add_node(file, location, provenance, Some(user), needed);
            self.graph.nodes[node].blame |= Blame::of(member);
            return Ok(Some(node));
        }
        if !self.program.absent.contains(&name.sdk) {
            return Err(NeededSdk {
                sdk: name.sdk,
                by: self.graph.nodes[user].blame,
            });
        }
        // A wheel may bring one library of a toolkit, without the main one that would make it an
        // install.
        if name.is_main() || !variables::places(self.machine, name.sdk).is_empty() {
            return Ok(None);
        }
        Ok(self.find_anywhere(user, needed))
    }

    fn member_of(&self, name: &SdkLibraryName) -> Option<usize> {
        self.program
            .set
            .iter()
            .position(|selected| selected.sdk() == name.sdk)
    }

    fn find_anywhere(&mut self, user: usize, needed: &str) -> Option<usize> {
        let machine = self.machine;
        let name = base_name(needed);
        let file = self.first_copy(user, needed)?;
        let location = Location {
            dir: machine.found_dir(&file),
            name: name.to_owned(),
        };
        let is_systems = machine.default_dirs().contains(&location.dir)
            && rules::in_system(machine, name).is_some_and(|first| first.is(&file));
        let provenance = if is_systems || needed.starts_with('/') {
            Provenance::System
        } else {
            Provenance::Private
        };
        Some(self.add_node(file, location, provenance, Some(user), needed))
    }

    fn check_version_needs(&mut self, user: usize, needed: &str, supplier: &File, also: Blame) {
        // The loader takes a library with no versions at all for any version. A linker doesn't.
        let node = &mut self.graph.nodes[user];
        let asks_for_version = node
            .file
            .binary
            .version_needs
            .iter()
            .any(|version_need| version_need.library == needed);
        node.allows_undefined |= asks_for_version && supplier.binary.version_definitions.is_empty();

        for unmet in versions::unmet(
            &self.graph.nodes[user].file.binary,
            needed,
            &supplier.binary,
        ) {
            let chain = self.graph.chain(user, Some(needed));
            let file = supplier.found.clone();
            let is_toolchains = self.machine.root().is_none()
                && self
                    .machine
                    .default_dirs()
                    .contains(&self.machine.found_dir(supplier));
            let reason = if is_toolchains {
                Reason::NewerThanToolchain {
                    chain,
                    wanted: unmet.wanted,
                }
            } else {
                Reason::MissingVersion {
                    chain,
                    wanted: unmet.wanted,
                    file,
                    newest: unmet.newest,
                }
            };
            self.fault(user, also, reason);
        }
    }

    fn report_missing(&mut self, user: usize, needed: &str) {
        self.graph.nodes[user].allows_undefined = true;
        let chain = self.graph.chain(user, Some(needed));
        if let Some(name) = SdkLibraryName::of(needed) {
            let also = self.member_of(&name).map_or(Blame::NOBODY, Blame::of);
            return self.fault(
                user,
                also,
                Reason::MissingSdkLibrary {
                    chain,
                    sdk: name.sdk,
                    found: Vec::new(),
                },
            );
        }
        // With no sysroot, the device may well have it.
        if self.machine.root().is_none() {
            return;
        }
        let dirs = [Step::RunPaths, Step::Installs]
            .map(|step| self.dirs(step, user, needed))
            .concat();
        let paths = dirs
            .iter()
            .map(|dir| dir.join(base_name(needed)))
            .filter(|path| is_there(path));
        let unfit = paths
            .filter_map(|path| usable(self.machine, &path, Kind::Shared).err())
            .next();
        // Another install of any member could have brought a folder that has it, but no build
        // should rest on that, so only those that lead to it are to blame.
        self.fault(
            user,
            Blame::NOBODY,
            Reason::MissingLibrary {
                chain,
                unfit: unfit.map(Box::new),
            },
        );
    }
}
