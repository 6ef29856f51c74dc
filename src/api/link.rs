//! The calls of a build script.

use std::path::Path;

use super::finder::{applicable, merged, misspellings, single};
use super::{Finder, Library};
use crate::cargo::{Linked, Script, directives, smoke_test};
use crate::error::{Error, ErrorKind};
use crate::machine::Machine;
use crate::machine::env::Env;
use crate::requirement::Requirement;
use crate::solve::{DEFER, OnFailure};
use crate::sources::Sources;

impl Finder {
    /// As [`link`](crate::link).
    pub fn link(&self, requirement: &str) -> Library {
        self.link_one(requirement, OnFailure::Stops)
            .unwrap_or_else(|error| directives::fail(&error, &self.environment()))
    }

    /// As [`try_link`](crate::try_link).
    pub fn try_link(&self, requirement: &str) -> Result<Library, Error> {
        self.link_one(requirement, OnFailure::BuildGoesOn)
    }

    /// As [`link_all`](crate::link_all).
    pub fn link_all(&self, requirements: &[&str]) -> Vec<Library> {
        self.link_several(requirements, OnFailure::Stops)
            .unwrap_or_else(|error| directives::fail(&error, &self.environment()))
    }

    /// As [`try_link_all`](crate::try_link_all).
    pub fn try_link_all(&self, requirements: &[&str]) -> Result<Vec<Library>, Error> {
        self.link_several(requirements, OnFailure::BuildGoesOn)
    }

    fn link_one(&self, requirement: &str, on_failure: OnFailure) -> Result<Library, Error> {
        let machine = self.machine()?;
        let requirement = single(requirement, &machine.target)?;
        Ok(self
            .link_parsed(&machine, &[requirement], on_failure)?
            .remove(0))
    }

    fn link_several(
        &self,
        requirements: &[&str],
        on_failure: OnFailure,
    ) -> Result<Vec<Library>, Error> {
        let machine = self.machine()?;
        for misspelling in misspellings(requirements, &machine.target) {
            directives::warn(&misspelling);
        }
        self.link_parsed(
            &machine,
            &applicable(requirements, &machine.target)?,
            on_failure,
        )
    }

    fn link_parsed(
        &self,
        machine: &Machine,
        requirements: &[Requirement],
        on_failure: OnFailure,
    ) -> Result<Vec<Library>, Error> {
        let linked = Script::call(&machine.env, &mut |script| {
            let merged = merged(requirements)?;
            if machine.env.get("DOCS_RS").is_some() {
                return Ok(script.pretend(&merged));
            }
            for model in &self.models {
                script.watch(model);
            }
            let sources = Sources {
                linked_by_dependencies: script.linked_by_dependencies(),
                ..self.sources()
            };
            let mut solver = self.solver(machine, sources);
            solver.on_failure = on_failure;
            let bounded = self.bound_by_models(&mut solver, merged.clone());
            match bounded.and_then(|bounded| script.link(&mut solver, &bounded)) {
                Err(error)
                    if on_failure == OnFailure::Stops
                        && error.kind() != ErrorKind::InvalidInput
                        && machine.env.is_on(DEFER) =>
                {
                    Ok(script.defer(&merged, &error))
                }
                result => result,
            }
        })?;
        let library = |requirement| match &linked {
            Linked::Installs(selection) => Library::for_requirement(selection, requirement),
            Linked::Nothing => Library::without_files(requirement),
        };
        Ok(requirements.iter().map(library).collect())
    }
}

pub(crate) fn inherit() {
    let env = Env::new(None);
    if let Err(error) = Script::call(&env, &mut |script| script.inherit(&env)) {
        directives::fail(&error, &env);
    }
}

impl Library {
    /// Compiles and links a tiny program against this library, and runs it with no loader path.
    /// Returns what it printed, or `None` in a cross build, where it is not run.
    ///
    /// The source and a script of the commands are left in `dir`, under names that were free.
    /// Compiling may take 60 seconds and running 15.
    pub fn prove(&self, dir: impl AsRef<Path>) -> Result<Option<String>, Error> {
        match &self.place {
            Some(place) => smoke_test::run(&place.selection, place.index, dir.as_ref()),
            None => Err(Error::invalid("there is no library to prove".to_owned())),
        }
    }
}
