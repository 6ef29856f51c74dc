//! The calls of a build script.

use std::path::Path;
use std::sync::Arc;

use super::finder::{applicable, merged, single};
use super::{Finder, Library};
use crate::link::{Script, directives, smoke_test};
use crate::resolve::{OnFailure, Purpose, Query, Selection};
use crate::spec::{Error, ErrorKind, Requirement, Target};
use crate::system::{Env, Machine, Settings};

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
        let parse = |target: &Target| Ok(vec![single(requirement, target)?]);
        Ok(self.link_parsed(&parse, on_failure)?.remove(0))
    }

    fn link_several(
        &self,
        requirements: &[&str],
        on_failure: OnFailure,
    ) -> Result<Vec<Library>, Error> {
        self.link_parsed(&|target| applicable(requirements, target), on_failure)
    }

    fn link_parsed(
        &self,
        parse: &dyn Fn(&Target) -> Result<Vec<Requirement>, Error>,
        on_failure: OnFailure,
    ) -> Result<Vec<Library>, Error> {
        let env = self.environment();
        Script::call(&env, &mut |script| {
            let machine = self.machine_with(env.clone())?;
            let requirements = parse(&machine.target)?;
            let selection =
                self.link_merged(script, &machine, merged(&requirements)?, on_failure)?;
            let library = |requirement| match &selection {
                Some(selection) => Library::for_requirement(selection, requirement),
                None => Library::without_files(requirement),
            };
            Ok(requirements.iter().map(library).collect())
        })
    }

    fn link_merged(
        &self,
        script: &mut Script,
        machine: &Machine,
        requirements: Vec<Requirement>,
        on_failure: OnFailure,
    ) -> Result<Option<Arc<Selection>>, Error> {
        unless_deferred(script, machine, &requirements, on_failure, &mut |script| {
            for model in &self.models {
                script.watch(model);
            }
            let query = self.query(machine, requirements.clone(), Purpose::Link)?;
            script.link(
                machine,
                Query {
                    on_failure,
                    ..query
                },
            )
        })
    }
}

/// Runs `link`. `None` if the build goes on with nothing linked: on docs.rs, or after a failure
/// under `MLFIND_DEFER`.
pub(super) fn unless_deferred(
    script: &mut Script,
    machine: &Machine,
    requirements: &[Requirement],
    on_failure: OnFailure,
    link: &mut dyn FnMut(&mut Script) -> Result<Arc<Selection>, Error>,
) -> Result<Option<Arc<Selection>>, Error> {
    if machine.env.get("DOCS_RS").is_some() {
        script.pretend(requirements);
        return Ok(None);
    }
    let defers = machine.settings.defers && on_failure == OnFailure::Stops;
    match link(script) {
        Err(error) if defers && error.kind() != ErrorKind::InvalidInput => {
            script.defer(requirements, &error);
            Ok(None)
        }
        result => result.map(Some),
    }
}

pub(crate) fn inherit() {
    let env = Env::new(None);
    if let Err(error) = Script::call(&env, &mut |script| script.inherit(Settings::read(&env)?)) {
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
