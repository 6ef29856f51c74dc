//! The walk for a program that is built already. Nothing is chosen: each name gets the first file
//! that the loader comes upon.

use std::path::PathBuf;
use std::sync::Arc;

use super::opened::files_for;
use super::{Found, Resolved, Resolver, Walk};
use crate::spec::{Opened, SdkLibraryName, base_name, file_name, is_driver_dir, is_driver_library};
use crate::system::disk::rooted;
use crate::system::loader::graph::{EdgeKind, Graph};
use crate::system::loader::search::Hit;
use crate::system::loader::{
    Blame, FileUse, LoadTime, Member, NeededSdk, Process, Provenance, Select,
};
use crate::system::loader_rules::SearchStep;
use crate::system::machine::{File, Machine};
use crate::system::reason::Reason;

/// The node of the program.
const PROGRAM: usize = 0;

struct FirstHit<'a> {
    process: &'a Process<'a>,
    /// The loader's own file, which the program names as its interpreter.
    interpreter: Option<File>,
}

/// The graph, and the installs of the SDKs in it whose plugins were followed.
pub(in crate::system::loader) fn walk(
    process: &Process,
    select: Select,
) -> Result<(Graph, Vec<Arc<dyn Member>>), NeededSdk> {
    let machine = process.machine;
    let named = process
        .program
        .binary
        .interpreter
        .as_ref()
        .zip(machine.root());
    let interpreter =
        named.and_then(|(path, root)| machine.open(&rooted(root, path.as_ref())).ok());
    let mut resolver = FirstHit {
        process,
        interpreter: interpreter.clone(),
    };
    let mut walk = Walk::new(machine, &process.launch, &mut resolver);

    walk.graph.is_whole = true;
    let mut program = found(
        machine,
        process.program.clone(),
        &process.program.file_name(),
    );
    program.is_known_good = !process.loaded.is_empty();
    walk.add_root(program, None, FileUse::Linked, LoadTime::Start);
    for file in interpreter.iter().chain(&process.loaded) {
        let loaded = Found {
            is_known_good: true,
            ..found(machine, file.clone(), &file_name(&file.found))
        };
        walk.add_root(loaded, Some(PROGRAM), FileUse::Linked, LoadTime::Start);
    }
    walk.visit_new_nodes()?;

    // A plugin may bring the main library of another SDK, and that may have plugins too.
    let mut next_main = PROGRAM + 1;
    let mut next_opener = PROGRAM + 1;
    while next_opener < walk.graph.nodes.len() {
        if next_main < walk.graph.nodes.len() {
            add_plugins(&mut walk, select, next_main)?;
            next_main += 1;
        } else {
            walk.add_opened_by(next_opener)?;
            next_opener += 1;
        }
    }
    let members = walk.members.clone();
    Ok((walk.finish(), members))
}

/// If the node `main` is the main library of an SDK, adds the plugins and sub-libraries that it
/// will open.
fn add_plugins(walk: &mut Walk, select: Select, main: usize) -> Result<(), NeededSdk> {
    let node = &walk.graph.nodes[main];
    let Some(name) = SdkLibraryName::of(&node.file.own_name()).filter(SdkLibraryName::is_main)
    else {
        return Ok(());
    };
    if walk.members.iter().any(|member| member.sdk() == name.sdk) {
        return Ok(());
    }
    let Some(selected) = select(name.sdk, &node.file) else {
        return Ok(());
    };
    let blame = Blame::of(walk.members.len());
    walk.graph.nodes[main].blame |= blame;
    walk.members.push(selected.clone());
    for file in selected.files() {
        match file.file_use {
            FileUse::RequiredPlugin | FileUse::OptionalPlugin => {
                let plugin = Found::of(walk.machine, file, blame);
                walk.add_root(plugin, Some(main), file.file_use, LoadTime::Dlopen);
            }
            FileUse::SubLibrary
                if !walk.follow(main, &file.file.own_name(), EdgeKind::Opens)? =>
            {
                walk.missing.push((main, file.file.own_name()));
            }
            _ => {}
        }
        walk.visit_new_nodes()?;
    }
    Ok(())
}

/// A library that the loader has found under `name`.
fn found(machine: &Machine, file: File, name: &str) -> Found {
    if !is_driver_library(name) && SdkLibraryName::of(name).is_some() {
        let location = machine.found_as(&file, name);
        return Found::in_sdk(machine, file, location, Blame::NOBODY);
    }
    let mut found = Found::other(machine, file, name);
    let is_driver = is_driver_library(name) || is_driver_dir(&found.location.dir);
    // These names are the system's wherever their files lie.
    if is_driver || machine.loader.is_system_library(name) {
        found.provenance = Provenance::System;
    }
    // Windows' own DLLs depend on hundreds more, of which many have no file.
    let is_of_windows =
        found.provenance == Provenance::System && !machine.conventions().has_sysroots;
    found.is_known_good = is_driver || is_of_windows;
    found
}

impl FirstHit<'_> {
    fn search(&self, graph: &Graph, dependent: usize, name: &str) -> Hit {
        self.process.launch.find(
            self.process.machine,
            &graph.nodes[dependent].scope,
            &[],
            name,
        )
    }
}

impl Resolver for FirstHit<'_> {
    fn resolve(
        &mut self,
        graph: &Graph,
        dependent: usize,
        name: &str,
    ) -> Result<Resolved, NeededSdk> {
        let machine = self.process.machine;
        if machine.loader.is_system_library(name)
            && !machine.conventions().searches_for_system_libraries
        {
            return Ok(match self.interpreter.clone() {
                Some(file) => Resolved::Library(found(machine, file, name)),
                None => Resolved::LeftToSystem,
            });
        }
        Ok(match self.search(graph, dependent, name) {
            Hit::Library { file, .. } => Resolved::Library(found(machine, file, base_name(name))),
            Hit::Broken(..) | Hit::Nothing => Resolved::Missing,
        })
    }

    fn report_missing(&self, graph: &mut Graph, dependent: usize, name: &str) {
        let unfit = match self.search(graph, dependent, name) {
            Hit::Broken(path, error) => Some(Box::new(Reason::Unreadable(path, error))),
            _ => None,
        };
        let is_ours = unfit.is_some()
            || name.contains('/')
            || (self.process.is_recorded)(name)
            || SdkLibraryName::of(name).is_some() && !is_driver_library(name);
        let is_their_driver = self.process.launch.is_elsewhere && is_driver_library(name);
        if self.process.machine.root().is_none() && !is_ours || is_their_driver {
            return graph.left_to_device.push(name.to_owned());
        }
        let reason = |graph: &Graph| Reason::MissingLibrary {
            chain: graph.chain(dependent, Some(name)),
            unfit: unfit.clone(),
        };
        // A plugin that needs the driver is meant to be done without on a machine that has no GPU.
        if is_driver_library(name) && !graph.at_start()[dependent] {
            return graph.add_warning(dependent, reason(graph));
        }
        graph.add_fault(dependent, Blame::NOBODY, &reason);
    }

    /// The libraries that are loaded, then those that the loader's search leads to.
    fn candidates_for(
        &self,
        graph: &Graph,
        dependent: usize,
        _: &dyn Member,
        row: &Opened,
        stated: Option<&str>,
    ) -> Vec<File> {
        let Process {
            machine, launch, ..
        } = self.process;
        let is_named_so = |file: &File| match stated {
            Some(name) => file.own_name() == name || file_name(&file.found) == name,
            None => row
                .sdk
                .parse_name(&file_name(&file.found), row.stem)
                .is_some(),
        };
        let mut files: Vec<File> = graph
            .nodes
            .iter()
            .map(|node| &node.file)
            .filter(|file| is_named_so(file))
            .cloned()
            .collect();
        let node = &graph.nodes[dependent];
        let mut dirs: Vec<PathBuf> = Vec::new();
        for step in launch.steps(machine, &node.scope, &[], row.stem) {
            match step {
                SearchStep::Dirs(more) => dirs.extend(more),
                SearchStep::Variable => dirs.extend_from_slice(&launch.library_path),
                SearchStep::System => dirs.extend_from_slice(machine.system_dirs()),
            }
        }
        files.extend(files_for(machine, row, stated, &dirs));
        files
    }

    fn max_depth(&self) -> usize {
        usize::MAX
    }
}
