//! The walk for a program that is yet to be linked. Each name gets the file that the loader would
//! take, unless that file won't do: the program can still be made to load another.

use std::path::PathBuf;

use super::opened::files_for;
use super::{Found, Resolved, Resolver, Walk};
use crate::spec::{
    Kind, Opened, SdkLibraryName, add_new, base_name, is_driver_dir, is_driver_library, push_new,
    sort,
};
use crate::system::disk::{below, is_there};
use crate::system::loader::graph::{Edge, EdgeKind, Graph};
use crate::system::loader::search::{Launch, in_system};
use crate::system::loader::{
    Blame, FileUse, InstallSet, LoadTime, Member, NeededSdk, Provenance, SdkFile, versions,
};
use crate::system::loader_rules::SearchStep;
use crate::system::machine::{File, Location, usable};
use crate::system::reason::Reason;

const MAX_DEPTH: usize = 128;

struct Chosen<'a> {
    set: InstallSet<'a>,
    launch: &'a Launch,
    /// Files that are not to be chosen, so that a later copy is.
    passed_over: &'a [PathBuf],
    /// The folders of the SDKs' own libraries, which will be on the program's run path.
    sdk_dirs: Vec<PathBuf>,
}

/// Where a library that belongs to no SDK is looked for, in order. The first two are the loader's
/// own search; the program will have to preload a library from a later place.
#[derive(Clone, Copy)]
enum Where {
    RunPaths,
    System,
    Installs,
    OtherLibraries,
    Environments,
    Compiler,
    /// The other library folders in the trees of the chosen installs.
    InstallTrees,
}

pub(in crate::system::loader) fn walk(
    set: InstallSet,
    passed_over: &[PathBuf],
) -> Result<Graph, NeededSdk> {
    let machine = set.machine;
    let launch = Launch::default();
    let mut chosen = Chosen {
        set,
        launch: &launch,
        passed_over,
        sdk_dirs: set.earlier_run_path.to_vec(),
    };
    let mut files: Vec<(usize, &SdkFile)> = Vec::new();
    for (member, selected) in set.members.iter().enumerate() {
        for file in selected.files() {
            if !matches!(file.file_use, FileUse::Archive(_) | FileUse::Driver) {
                files.push((member, file));
            }
        }
    }
    let is_linked = |(member, file): &(usize, &SdkFile)| {
        file.file_use == FileUse::Linked && set.members[*member].load_time().is_some()
    };
    sort(&mut files, &|a, b| is_linked(b).cmp(&is_linked(a)));
    for file_use in [FileUse::Linked, FileUse::SubLibrary] {
        for (_, file) in &files {
            if file.file_use == file_use {
                chosen.add_sdk_dir(&file.location);
            }
        }
    }

    let mut walk = Walk::new(machine, &launch, &mut chosen);
    walk.members = set.members.to_vec();
    // What the program links is loaded all at once, and then each plugin in turn.
    for root @ &(member, file) in &files {
        if !is_linked(root) {
            walk.visit_new_nodes()?;
        }
        let found = Found::of(machine, file, Blame::of(member));
        let load_time = if is_linked(root) {
            LoadTime::Start
        } else {
            LoadTime::Dlopen
        };
        let to = walk.add_root(found, None, file.file_use, load_time);
        let main = walk.graph.node_at(&set.members[member].main().path);
        if let (FileUse::SubLibrary, Some(main)) = (file.file_use, main) {
            walk.graph.nodes[main].edges.push(Edge {
                name: file.file.own_name(),
                to,
                kind: EdgeKind::Opens,
            });
        }
    }
    retry_missing(&mut walk)?;
    let mut dependent = 0;
    while dependent < walk.graph.nodes.len() {
        walk.add_opened_by(dependent)?;
        dependent += 1;
    }
    retry_missing(&mut walk)?;
    Ok(walk.finish())
}

/// A library that was added later may have brought a folder that has what an earlier one lacked.
fn retry_missing(walk: &mut Walk) -> Result<(), NeededSdk> {
    walk.visit_new_nodes()?;
    let mut nodes_before = 0;
    while !walk.missing.is_empty() && walk.graph.nodes.len() > nodes_before {
        nodes_before = walk.graph.nodes.len();
        for (dependent, name) in std::mem::take(&mut walk.missing) {
            if !walk.follow(dependent, &name, EdgeKind::Needs)? {
                walk.missing.push((dependent, name));
            }
        }
        walk.visit_new_nodes()?;
    }
    Ok(())
}

impl Resolver for Chosen<'_> {
    /// An SDK's library comes from the install that was selected for that SDK, and from nowhere
    /// else.
    fn resolve(
        &mut self,
        graph: &Graph,
        dependent: usize,
        needed: &str,
    ) -> Result<Resolved, NeededSdk> {
        let machine = self.set.machine;
        if machine.loader.is_system_library(needed) || is_driver_library(needed) {
            return Ok(Resolved::LeftToSystem);
        }
        let Some(name) = SdkLibraryName::of(needed) else {
            return Ok(self.find_anywhere(graph, dependent, needed));
        };
        if let Some(member) = self.member_of(&name) {
            let Some(file) = self.set.members[member].provide(machine, &name) else {
                return Ok(Resolved::Missing);
            };
            let location = machine.location(&file);
            self.add_sdk_dir(&location);
            let found = Found::in_sdk(machine, file, location, Blame::of(member));
            return Ok(Resolved::Library(found));
        }
        if !self.set.absent.contains(&name.sdk) {
            return Err(NeededSdk {
                sdk: name.sdk,
                by: graph.nodes[dependent].blame,
            });
        }
        // A wheel may bring one library of a toolkit, without the main one that would make it an
        // install.
        if name.is_main() || (self.set.is_confined)(name.sdk) {
            return Ok(Resolved::Missing);
        }
        Ok(self.find_anywhere(graph, dependent, needed))
    }

    fn report_missing(&self, graph: &mut Graph, dependent: usize, needed: &str) {
        let machine = self.set.machine;
        if let Some(name) = SdkLibraryName::of(needed) {
            let also = self.member_of(&name).map_or(Blame::NOBODY, Blame::of);
            return graph.add_fault(dependent, also, &|graph| Reason::MissingSdkLibrary {
                chain: graph.chain(dependent, Some(needed)),
                sdk: name.sdk,
                found: (self.set.instead)(&name),
            });
        }
        if machine.root().is_none() {
            return push_new(&mut graph.left_to_device, needed.to_owned());
        }
        // Another install of any member could have brought a folder that has it, but no build
        // should rest on that, so only the members that lead to it are to blame.
        graph.add_fault(dependent, Blame::NOBODY, &|graph| {
            let dirs = [Where::RunPaths, Where::Installs]
                .map(|place| self.dirs(graph, place, dependent, needed));
            let paths = dirs
                .concat()
                .into_iter()
                .map(|dir| dir.join(base_name(needed)));
            let unfit = paths
                .filter(|path| is_there(path))
                .find_map(|path| usable(machine, &path, Kind::Shared).err());
            Reason::MissingLibrary {
                chain: graph.chain(dependent, Some(needed)),
                unfit: unfit.map(Box::new),
            }
        });
    }

    /// Those in the install that was selected for the library's SDK, or else where `dependent` looks.
    fn candidates_for(
        &self,
        graph: &Graph,
        dependent: usize,
        owner: &dyn Member,
        row: &Opened,
        stated: Option<&str>,
    ) -> Vec<File> {
        let node = &graph.nodes[dependent];
        let mut dirs = Vec::new();
        if row.sdk == owner.sdk() {
            dirs.push(node.location.dir.clone());
        }
        match self
            .set
            .members
            .iter()
            .find(|member| member.sdk() == row.sdk)
        {
            Some(member) => dirs.extend_from_slice(member.lib_dirs()),
            // A package may bring one library of a toolkit, without the main one that would make it
            // an install.
            None if row.stem != row.sdk.main.stem => dirs.extend(node.own_dirs()),
            None => {}
        }
        files_for(self.set.machine, row, stated, &dirs)
    }

    fn passes_over(&self, file: &File) -> bool {
        self.passed_over.contains(&file.path)
    }

    fn max_depth(&self) -> usize {
        MAX_DEPTH
    }
}

impl Chosen<'_> {
    fn add_sdk_dir(&mut self, location: &Location) {
        if !self.set.machine.is_default_dir(&location.dir) {
            push_new(&mut self.sdk_dirs, location.dir.clone());
        }
    }

    fn member_of(&self, name: &SdkLibraryName) -> Option<usize> {
        self.set
            .members
            .iter()
            .position(|selected| selected.sdk() == name.sdk)
    }

    fn find_anywhere(&self, graph: &Graph, dependent: usize, needed: &str) -> Resolved {
        let machine = self.set.machine;
        let name = base_name(needed);
        let Some(file) = self.first_copy(graph, dependent, needed) else {
            return Resolved::Missing;
        };
        // The system's folders may have a later copy, which the loader would not take unasked.
        let is_first_in_system = in_system(machine, name).is_some_and(|first| first.is(&file));
        let mut found = Found::other(machine, file, name);
        if !is_first_in_system && !is_driver_dir(&found.location.dir) {
            found.provenance = Provenance::Private;
        }
        // What a library of the system needs is the system's business.
        found.is_known_good = found.provenance == Provenance::System;
        Resolved::Library(found)
    }

    /// The first file called `needed` that has the symbol versions that `dependent` asks of it, or else
    /// the first of that name.
    fn first_copy(&self, graph: &Graph, dependent: usize, needed: &str) -> Option<File> {
        use Where::*;
        let machine = self.set.machine;
        let mut first = None;
        for place in [
            RunPaths,
            System,
            Installs,
            OtherLibraries,
            Environments,
            Compiler,
            InstallTrees,
        ] {
            for dir in self.dirs(graph, place, dependent, needed) {
                let Some(file) = machine.library(&dir, base_name(needed)) else {
                    continue;
                };
                let is_hybrid = file.binary.architecture != machine.target.architecture;
                if !is_hybrid && file.binary.misfit(&machine.target).is_some()
                    || self.passes_over(&file)
                {
                    continue;
                }
                // Whichever copy of a runtime is loaded serves the whole process, so the newest is
                // taken.
                if machine.loader.runtime_of(needed).is_some() {
                    first.take_if(|first: &mut File| first.binary.stamp < file.binary.stamp);
                } else if versions::are_met(
                    &graph.nodes[dependent].file.binary,
                    needed,
                    &file.binary,
                ) {
                    return Some(file);
                }
                first.get_or_insert(file);
            }
        }
        first
    }

    fn dirs(&self, graph: &Graph, place: Where, dependent: usize, needed: &str) -> Vec<PathBuf> {
        let machine = self.set.machine;
        let mut dirs = Vec::new();
        match place {
            Where::RunPaths => {
                let node = &graph.nodes[dependent];
                // A DLL's neighbours are copied along with it, to where they come first.
                if !machine.conventions().has_run_paths {
                    dirs.push(node.location.dir.clone());
                }
                for step in self
                    .launch
                    .steps(machine, &node.scope, &self.sdk_dirs, needed)
                {
                    if let SearchStep::Dirs(more) = step {
                        dirs.extend(more);
                    }
                }
            }
            Where::System => dirs.extend_from_slice(machine.system_dirs()),
            Where::Installs => {
                dirs.extend_from_slice(&self.sdk_dirs);
                for member in self.set.members {
                    dirs.extend_from_slice(member.lib_dirs());
                }
            }
            Where::OtherLibraries => {
                for node in &graph.nodes {
                    if node.provenance == Provenance::System {
                        continue;
                    }
                    // A library that is loaded through a link may have left its neighbours behind.
                    let (file, run_path) = (&node.file, &node.scope.run_path);
                    let at_home = self.launch.scope(machine, &file.binary, file.dir(), None);
                    add_new(
                        &mut dirs,
                        [run_path.clone(), at_home.run_path, node.own_dirs()].concat(),
                    );
                }
            }
            Where::Environments => {
                for environment in machine.all_environments() {
                    dirs.extend(["lib", "Library/bin"].map(|dir| below(&environment.prefix, dir)));
                }
                dirs.extend(machine.loader_path());
                dirs.extend(machine.root().map(|root| root.join("usr/lib64")));
            }
            // Only where the system has no default folders, as on NixOS.
            Where::Compiler if machine.is_native && machine.default_dirs().is_empty() => {
                dirs.clone_from(&machine.compiler().lib_dirs);
            }
            Where::Compiler => {}
            Where::InstallTrees => {
                let patterns = ["*/lib", "*/lib64", "extras/*/lib64"];
                for member in self.set.members {
                    if !machine.is_default_dir(member.main().dir()) && !member.sdk().is_custom {
                        dirs.extend(machine.disk.globs(member.root(), &patterns));
                    }
                }
            }
        }
        dirs
    }
}
