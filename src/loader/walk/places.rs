//! Where the walk looks for a library that belongs to no SDK.

use std::path::PathBuf;

use super::Walk;
use crate::loader::rules::{self, SearchScope};
use crate::loader::{Provenance, versions};
use crate::machine::disk::{File, below};
use crate::text::{base_name, push_new};

/// Where a library is looked for, in order. The first two are the loader's own search; a library
/// from a later step is one that the program will have to list.
#[derive(Clone, Copy)]
pub(super) enum Step {
    RunPaths,
    System,
    Installs,
    OtherLibraries,
    Environments,
    Compiler,
}

impl Walk<'_> {
    /// The first file called `needed` that has the symbol versions that `user` asks of it, or else
    /// the first of that name.
    pub(super) fn first_copy(&self, user: usize, needed: &str) -> Option<File> {
        use Step::*;
        let mut first = None;
        for step in [
            RunPaths,
            System,
            Installs,
            OtherLibraries,
            Environments,
            Compiler,
        ] {
            for dir in self.dirs(step, user, needed) {
                let Some(file) = self.machine.library(&dir, base_name(needed)) else {
                    continue;
                };
                if file.binary.misfit(&self.machine.target).is_some()
                    || self.passed_over.contains(&file.path)
                {
                    continue;
                }
                if versions::unmet(&self.graph.nodes[user].file.binary, needed, &file.binary)
                    .is_empty()
                {
                    return Some(file);
                }
                first.get_or_insert(file);
            }
        }
        first
    }

    pub(super) fn dirs(&self, step: Step, user: usize, needed: &str) -> Vec<PathBuf> {
        let machine = self.machine;
        let mut dirs = Vec::new();
        match step {
            Step::RunPaths => {
                let ancestry: Vec<&SearchScope> =
                    self.graph.ancestry(user).map(|node| &node.scope).collect();
                dirs = rules::search_dirs(machine, &ancestry, needed, &self.sdk_dirs);
            }
            Step::System => dirs.extend(rules::system_dirs(machine).cloned()),
            Step::Installs => {
                dirs.extend_from_slice(&self.sdk_dirs);
                dirs.extend(
                    self.program
                        .set
                        .iter()
                        .flat_map(|selected| selected.install.lib_dirs.clone()),
                );
            }
            Step::OtherLibraries => {
                for node in self
                    .graph
                    .nodes
                    .iter()
                    .filter(|node| node.provenance != Provenance::System)
                {
                    // A library that is loaded through a link may have left its neighbours behind.
                    let at_home = SearchScope::new(machine, &node.file.binary, node.file.dir());
                    for dir in node
                        .scope
                        .dirs
                        .iter()
                        .chain(&at_home.dirs)
                        .chain([&node.location.dir])
                    {
                        push_new(&mut dirs, dir.clone());
                    }
                }
            }
            Step::Environments => {
                for environment in machine.all_environments() {
                    dirs.extend(["lib", "Library/bin"].map(|dir| below(&environment.prefix, dir)));
                }
                dirs.extend(machine.loader_path());
                dirs.extend(machine.root().map(|root| root.join("usr/lib64")));
            }
            // Only where the system has no default folders, as on NixOS.
            Step::Compiler if machine.is_native && machine.default_dirs().is_empty() => {
                dirs.clone_from(&machine.compiler().lib_dirs);
            }
            Step::Compiler => {}
        }
        dirs
    }
}
