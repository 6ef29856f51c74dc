//! The one walk: from some roots, breadth first as glibc goes, to every library that a process will
//! hold. A [`Resolver`] says which file each name gets.

pub(super) mod chosen;
#[cfg(feature = "find")]
pub(super) mod first_hit;
mod opened;

use std::sync::Arc;

use super::graph::{Edge, EdgeKind, Graph, Node, Root};
use super::search::Launch;
use super::{Blame, FileUse, LoadTime, Member, NeededSdk, Provenance};
use crate::spec::{Opened, SdkLibraryName, is_driver_dir, is_driver_library};
use crate::system::SdkFile;
use crate::system::machine::{File, Location, Machine};
use crate::system::reason::Reason;

/// How a name gets its file.
trait Resolver {
    /// The file for the `DT_NEEDED` entry `name` of the node `dependent`.
    fn resolve(
        &mut self,
        graph: &Graph,
        dependent: usize,
        name: &str,
    ) -> Result<Resolved, NeededSdk>;

    /// Adds the fault for a name that has got no file, if that is a fault.
    fn report_missing(&self, graph: &mut Graph, dependent: usize, name: &str);

    /// The files that the node `dependent`, a library of `owner`, may get when it opens the library of
    /// `row`, the best first. `stated` is the very name that it opens, if that is known.
    fn candidates_for(
        &self,
        graph: &Graph,
        dependent: usize,
        owner: &dyn Member,
        row: &Opened,
        stated: Option<&str>,
    ) -> Vec<File>;

    /// Whether the walk is to do without this file, because it would fail to load.
    fn passes_over(&self, _file: &File) -> bool {
        false
    }

    /// How many libraries may lie between a root and a library that it needs.
    fn max_depth(&self) -> usize;
}

/// What a resolver makes of a name.
enum Resolved {
    Library(Found),
    /// The machine that runs the program has it, so it gets no node.
    LeftToSystem,
    Missing,
}

/// A library that is about to become a node.
struct Found {
    file: File,
    location: Location,
    provenance: Provenance,
    /// The member that it belongs to, if any.
    blame: Blame,
    is_known_good: bool,
}

struct Walk<'a> {
    machine: &'a Machine,
    launch: &'a Launch,
    resolver: &'a mut dyn Resolver,
    /// The installs whose tables say what is opened by name.
    members: Vec<Arc<dyn Member>>,
    graph: Graph,
    /// How many nodes have had their dependencies looked for.
    visited: usize,
    /// Each library and a name that it needs, for which no file has been found yet.
    missing: Vec<(usize, String)>,
}

impl Found {
    /// A library that belongs to no SDK, and that was found under `name`. It is the system's if it lies in
    /// a default folder or a driver's, unless it is a runtime that goes with the program.
    fn other(machine: &Machine, file: File, name: &str) -> Found {
        let location = machine.found_as(&file, name);
        let runtime = machine.loader.runtime_of(name);
        let is_shipped = runtime.is_some_and(|runtime| runtime.is_shipped);
        let is_systems = machine.default_dirs().contains(&location.dir) && !is_shipped
            || is_driver_dir(&location.dir);
        let provenance = if is_systems {
            Provenance::System
        } else {
            Provenance::Private
        };
        Found {
            provenance,
            ..Found::in_sdk(machine, file, location, Blame::NOBODY)
        }
    }

    /// A file that was selected from an install.
    fn of(machine: &Machine, selected: &SdkFile, blame: Blame) -> Found {
        let SdkFile { file, location, .. } = selected;
        Found::in_sdk(machine, file.clone(), location.clone(), blame)
    }

    /// One of an SDK's own libraries.
    fn in_sdk(machine: &Machine, file: File, location: Location, blame: Blame) -> Found {
        let provenance = if machine.is_default_dir(&location.dir) {
            Provenance::SdkInSystem
        } else {
            Provenance::Sdk
        };
        Found {
            file,
            location,
            provenance,
            blame,
            is_known_good: false,
        }
    }
}

impl<'a> Walk<'a> {
    fn new(machine: &'a Machine, launch: &'a Launch, resolver: &'a mut dyn Resolver) -> Self {
        Walk {
            machine,
            launch,
            resolver,
            members: Vec::new(),
            graph: Graph::new(machine),
            visited: 0,
            missing: Vec::new(),
        }
    }

    /// The node of a library, which is made if the process doesn't hold that file yet.
    fn add_node(&mut self, found: Found, parent: Option<usize>, asked_as: &str) -> usize {
        if let Some(known) = self.graph.node_at(&found.file.path) {
            self.graph.nodes[known].blame |= found.blame;
            return known;
        }
        let binary = found.file.binary.clone();
        let above = parent.map(|parent| &self.graph.nodes[parent]);
        let origin = if self.machine.conventions().resolves_origin {
            found.file.dir()
        } else {
            &found.location.dir
        };
        let scope = self.launch.scope(
            self.machine,
            &binary,
            origin,
            above.map(|above| &above.scope),
        );
        let is_it = |part: &SdkFile| {
            part.file_use == FileUse::RequiredPlugin && part.file.path == found.file.path
        };
        let mut members = self.members.iter();
        let is_lazy =
            members.any(|member| member.has_lazy_providers() && member.files().iter().any(is_it));
        let node = self.graph.push(Node {
            is_lazy,
            scope,
            parent,
            depth: above.map_or(0, |above| above.depth + 1),
            blame: above.map_or(found.blame, |above| above.blame | found.blame),
            file: found.file,
            location: found.location,
            provenance: found.provenance,
            asked_as: asked_as.to_owned(),
            edges: Vec::new(),
            is_known_good: found.is_known_good,
            has_fault: false,
            leans_on_plugin: false,
            needs_driver: false,
        });
        if let (Some(soname), true) = (&binary.name, self.machine.conventions().matches_sonames) {
            self.graph.add_name(node, soname);
        }
        node
    }

    /// Adds the program, a library that it links, or a plugin that is opened by its path.
    fn add_root(
        &mut self,
        found: Found,
        parent: Option<usize>,
        file_use: FileUse,
        load_time: LoadTime,
    ) -> usize {
        let name = found.location.name.clone();
        let node = self.add_node(found, parent, &name);
        self.graph.roots.push(Root {
            node,
            file_use,
            is_linked: load_time == LoadTime::Start,
        });
        node
    }

    fn visit_new_nodes(&mut self) -> Result<(), NeededSdk> {
        while let Some(node) = self.graph.nodes.get(self.visited) {
            let index = self.visited;
            self.visited += 1;
            if node.is_known_good {
                continue;
            }
            if node.depth >= self.resolver.max_depth() {
                self.graph.add_fault(index, Blame::NOBODY, &|graph| {
                    Reason::TooDeep(graph.chain(index, None))
                });
                continue;
            }
            for name in &node.file.binary.clone().needed {
                self.graph.nodes[index].needs_driver |= is_driver_library(name);
                if !self.is_left_for_later(index, name)
                    && !self.follow(index, name, EdgeKind::Needs)?
                {
                    self.missing.push((index, name.clone()));
                }
            }
        }
        Ok(())
    }

    /// Whether `load_lazy!` is to find the dependency `name` of the node `dependent`.
    fn is_left_for_later(&self, dependent: usize, name: &str) -> bool {
        let node = &self.graph.nodes[dependent];
        let sdk_of = |name: &str| SdkLibraryName::of(name).map(|name| name.sdk);
        let is_other_sdks =
            || sdk_of(name).is_some_and(|sdk| Some(sdk) != sdk_of(&node.location.name));
        node.is_lazy && (is_driver_library(name) || is_other_sdks())
    }

    /// Links the node `dependent` to the library that it gets for `name`. False if there is none.
    fn follow(&mut self, dependent: usize, name: &str, kind: EdgeKind) -> Result<bool, NeededSdk> {
        let to = match self.graph.answering(name) {
            Some(known) => known,
            None => match self.resolver.resolve(&self.graph, dependent, name)? {
                Resolved::Library(found) => self.add_node(found, Some(dependent), name),
                Resolved::LeftToSystem => return Ok(true),
                Resolved::Missing => return Ok(false),
            },
        };
        self.graph.add_name(to, name);
        self.graph.nodes[dependent].edges.push(Edge {
            name: name.to_owned(),
            to,
            kind,
        });
        Ok(true)
    }

    fn finish(mut self) -> Graph {
        for (dependent, name) in &self.missing {
            match self
                .machine
                .root()
                .and(self.machine.loader.runtime_of(name))
            {
                Some(runtime) => self.graph.add_fault(*dependent, Blame::NOBODY, &|graph| {
                    Reason::MissingRuntime {
                        chain: graph.chain(*dependent, Some(name)),
                        title: runtime.title,
                        fix: runtime.fix,
                    }
                }),
                None => self
                    .resolver
                    .report_missing(&mut self.graph, *dependent, name),
            }
        }
        self.graph
    }
}
