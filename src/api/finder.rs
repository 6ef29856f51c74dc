//! The one-call functions with options.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Host, Library, Outcome, report};
use crate::advice;
use crate::resolve::{Fetch, Purpose, Query, Reach, Request, Selection, resolve, variables};
use crate::spec::{
    Error, GpuArchitecture, Need, Problem, Requirement, Set, Target, file_name, glibc_in, one_line,
    sdk,
};
use crate::system::{Env, Machine, Running, Settings, Supplied, images};

/// How many different requirements one call takes. Each is held against all those before it.
const MAX_REQUIREMENTS: usize = 500;

/// A check that was given to [`Finder::check`].
type Check = Arc<dyn Fn(&Library) -> Vec<Problem> + Send + Sync>;

/// The one-call functions with options, and the full report.
///
/// ```no_run
/// use mlfind::{Finder, Problem, ProblemKind};
///
/// let library = Finder::new()
///     .root("vendor/onnxruntime")
///     .check(|library| {
///         if library.root().join("LICENSE").exists() {
///             return vec![];
///         }
///         vec![Problem::new(ProblemKind::Other, "it has no licence to ship")]
///     })
///     .find("onnxruntime>=1.17")?;
/// # Ok::<(), mlfind::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Finder {
    roots: Vec<PathBuf>,
    target: Option<String>,
    env: Option<Supplied>,
    project: Option<PathBuf>,
    pub(super) models: Vec<PathBuf>,
    checks: Vec<Check>,
    exhaustive: bool,
    /// The command's `--gpu`.
    pub(crate) gpu: Option<GpuArchitecture>,
    /// How the command fetches, where it may.
    pub(crate) fetch: Option<Fetch>,
}

impl Finder {
    /// A finder for the target of the build script that it runs in, or else for this machine.
    pub fn new() -> Self {
        Finder::default()
    }

    /// Adds a prefix, a library folder or a library file, to be searched after the SDK's variables.
    #[must_use]
    pub fn root(mut self, path: impl Into<PathBuf>) -> Self {
        self.roots.push(path.into());
        self
    }

    /// Takes `dir` as the project, whose environments are searched and whose tools the fixes use.
    /// In a build script that is the package being built, unless this says otherwise.
    #[must_use]
    pub fn project(mut self, dir: impl Into<PathBuf>) -> Self {
        let dir = dir.into();
        self.project = Some(std::path::absolute(&dir).unwrap_or(dir));
        self
    }

    /// Adds the bound that this [model](crate::Model) needs to each requirement on its SDK, and
    /// fails if the file is no whole model. A build runs again when the file changes.
    #[must_use]
    pub fn model(mut self, file: impl Into<PathBuf>) -> Self {
        self.models.push(file.into());
        self
    }

    /// Finds libraries for this Rust target triple.
    #[must_use]
    pub fn target(mut self, triple: &str) -> Self {
        self.target = Some(triple.to_owned());
        self
    }

    /// Reads these variables, and none of the process's own.
    #[must_use]
    pub fn env<K, V>(mut self, variables: impl IntoIterator<Item = (K, V)>) -> Self
    where
        K: Into<OsString>,
        V: Into<OsString>,
    {
        self.env = Some(
            variables
                .into_iter()
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        );
        self
    }

    /// Adds a check of your own. An install that it returns problems for is refused with them as
    /// the reason. It sees only the SDKs that this finder is asked for, and only installs that
    /// fit otherwise; it may see one more than once.
    #[must_use]
    pub fn check(
        mut self,
        check: impl Fn(&Library) -> Vec<Problem> + Send + Sync + 'static,
    ) -> Self {
        self.checks.push(Arc::new(check));
        self
    }

    /// Makes [`report`](Finder::report) and [`survey`](Finder::survey) go on past the install that
    /// wins, and judge every other.
    #[must_use]
    pub fn exhaustive(mut self, exhaustive: bool) -> Self {
        self.exhaustive = exhaustive;
        self
    }

    /// As [`find`](crate::find).
    pub fn find(&self, requirement: &str) -> Result<Library, Error> {
        Ok(Library::of(
            &self.select_one(requirement, Purpose::Compile)?,
            0,
        ))
    }

    /// Chooses for all the requirements together, as `link_all` would, and tells what became of
    /// each.
    ///
    /// Those on one SDK are merged, and those whose marker is false are left out. The error is for
    /// requirements that are malformed or contradict each other, and for an unknown target.
    pub fn report(&self, requirements: &[&str]) -> Result<Vec<Outcome>, Error> {
        let machine = self.machine()?;

        let requirements = merged(&applicable(requirements, &machine.target)?)?;
        Ok(self.outcomes(&machine, self.query(&machine, requirements, Purpose::Link)?))
    }

    /// Looks for each SDK on its own, with whichever extras it has.
    pub fn survey(&self) -> Result<Vec<Outcome>, Error> {
        let machine = self.machine()?;
        machine.locks()?;
        let mut outcomes = Vec::new();
        for sdk in sdk::ALL {
            let mut requirement = Requirement::any(sdk).with_any_part();
            if variables::wants_static(&machine, sdk)? {
                requirement.add(sdk::STATIC, Need::Required);
            }
            let mut query = self.plain_query(vec![Request::direct(requirement, Purpose::Link)]);
            query.sources.fetch = None;
            outcomes.extend(self.outcomes(&machine, query));
        }
        Ok(outcomes)
    }

    /// The triple that libraries are found for.
    pub fn triple(&self) -> Result<String, Error> {
        Ok(self.machine()?.target.triple)
    }

    /// Whether a requirement's marker holds for the target. One with no marker always applies.
    pub fn applies(&self, requirement: &str) -> Result<bool, Error> {
        Ok(!applicable(&[requirement], &self.machine()?.target)?.is_empty())
    }

    /// This machine, with the C compiler for the target.
    pub fn host(&self) -> Result<Host, Error> {
        Ok(Host::of(&self.host_machine(), &self.machine()?))
    }

    pub(super) fn environment(&self) -> Env {
        Env::new(self.env.clone())
    }

    /// This machine, seen for the target that libraries are to be found for.
    pub(crate) fn machine(&self) -> Result<Machine, Error> {
        self.machine_with(self.environment())
    }

    pub(super) fn machine_with(&self, env: Env) -> Result<Machine, Error> {
        let settings = Settings::read(&env)?;
        let target = match (&self.target, env.peek("TARGET")) {
            (Some(triple), _) => Target::parse(triple)?,
            (None, Some(triple)) if env.in_build_script() => {
                let linker = file_name(env.peek("RUSTC_LINKER").unwrap_or_default().as_ref());
                Target {
                    glibc: glibc_in(&linker),
                    ..Target::of(&triple.to_string_lossy())
                }
            }
            (None, _) => Target::host(),
        };
        Ok(self.machine_for(env, settings, target))
    }

    /// This machine, seen for itself.
    pub(super) fn host_machine(&self) -> Machine {
        let env = self.environment();
        let settings = Settings::read(&env).unwrap_or(Settings::DEFAULT);
        self.machine_for(env, settings, Target::host())
    }

    /// This machine, seen for the target of a built program, unless another target was asked for.
    #[cfg(feature = "cli")]
    pub(crate) fn machine_for_program(&self, path: &std::path::Path) -> Result<Machine, Error> {
        if self.target.is_some() {
            return self.machine();
        }
        let host = Target::host();
        let (program, _) = crate::runtime::launch::open(path, &host)?;
        let target = Target::of(&program.binary.likely_triple());
        // A program for musl runs on this machine's files too, if its loader is installed.
        let runs_here = target.architecture == host.architecture && target.os == host.os;
        let env = self.environment();
        let mut machine = self.machine_for(env.clone(), Settings::read(&env)?, target);
        machine.is_native = runs_here;
        Ok(machine)
    }

    fn machine_for(&self, env: Env, settings: Settings, target: Target) -> Machine {
        let settings = Settings {
            gpu: self.gpu,
            ..settings
        };
        Machine::new(env, settings, target, self.project.clone())
    }

    /// The query for these requests as they are.
    pub(crate) fn plain_query(&self, requests: Vec<Request>) -> Query<'_> {
        let check = |selection: &Arc<Selection>, index| {
            let library = Library::of(selection, index);
            Vec::from_iter(self.checks.iter().map(|check| check(&library))).concat()
        };
        let mut query = Query {
            requests,
            ..Query::default()
        };
        query.sources.roots.clone_from(&self.roots);
        query.sources.fetch = self.fetch;
        #[cfg(feature = "fetch")]
        if self.environment().in_build_script() {
            query.sources.fetch.get_or_insert(|machine, set, dir| {
                crate::fetch::Fetcher::new(machine, &|_| {})?.fetch(set, dir)
            });
        }
        if !self.checks.is_empty() {
            query.check = Some(Box::new(check));
        }
        query
    }

    /// The query for these requirements, with all that the models and `<NAME>_STATIC` add to them.
    pub(crate) fn query(
        &self,
        machine: &Machine,
        mut requirements: Vec<Requirement>,
        purpose: Purpose,
    ) -> Result<Query<'_>, Error> {
        machine.locks()?;
        let models = self.complete_requirements(machine, &mut requirements)?;
        let requests = requirements
            .into_iter()
            .map(|requirement| Request::direct(requirement, purpose));
        Ok(Query {
            models,
            ..self.plain_query(requests.collect())
        })
    }

    /// What `link_all` would choose, for a build that has not started.
    #[cfg(feature = "cli")]
    pub(crate) fn select_all(
        &self,
        machine: &Machine,
        requirements: &[&str],
    ) -> Result<Arc<Selection>, Error> {
        let requirements = merged(&applicable(requirements, &machine.target)?)?;
        let query = self.query(machine, requirements, Purpose::Link)?;
        select(
            machine,
            Query {
                on_failure: crate::resolve::solve::OnFailure::NoBuild,
                ..query
            },
        )
    }

    /// A selection whose first member meets the requirement.
    pub(super) fn select_one(
        &self,
        requirement: &str,
        purpose: Purpose,
    ) -> Result<Arc<Selection>, Error> {
        let machine = self.machine()?;
        let mut query = self.query(
            &machine,
            vec![single(requirement, &machine.target)?],
            purpose,
        )?;
        // Variables that are given describe some other process, unless this one is to load the
        // result.
        let is_this_process =
            machine.is_native && self.env.is_none() && !machine.env.in_build_script();
        if is_this_process {
            query.sources.running = Running::this_process();
        } else if machine.is_native && purpose == Purpose::Load {
            query.sources.running.loaded = images::loaded();
        }
        select(&machine, query)
    }

    fn outcomes(&self, machine: &Machine, query: Query) -> Vec<Outcome> {
        let reach = if self.exhaustive {
            Reach::EVERYWHERE
        } else {
            Reach::BUILD
        };
        let mut resolution = resolve(machine, query);
        let failures = advice::explain(&mut resolution);
        let requests = resolution.solver.query.requests.iter();
        requests
            .map(|request| {
                report::outcome(&resolution, &failures, request.requirement.clone(), reach)
            })
            .collect()
    }
}

/// The selection that meets all of `query`, or one error for all that can't be met.
fn select(machine: &Machine, query: Query) -> Result<Arc<Selection>, Error> {
    let mut resolution = resolve(machine, query);
    advice::error_of(&advice::explain(&mut resolution))?;
    Ok(resolution.selection)
}

impl fmt::Debug for Finder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Finder")
            .field("roots", &self.roots)
            .field("target", &self.target)
            .finish_non_exhaustive()
    }
}

/// The requirements whose markers hold for `target`. A marker that is false only because it is
/// mistyped is an error.
pub(crate) fn applicable(
    requirements: &[&str],
    target: &Target,
) -> Result<Vec<Requirement>, Error> {
    let mut applicable = Vec::new();
    for text in requirements {
        let requirement: Requirement = text.parse()?;
        match (requirement.for_target(target), requirement.misspelling()) {
            (Some(requirement), _) => applicable.push(requirement),
            (None, Some(misspelling)) => return Err(Error::invalid(misspelling)),
            (None, None) => {}
        }
    }
    Ok(applicable)
}

/// One requirement, whose marker must hold for `target`.
pub(super) fn single(requirement: &str, target: &Target) -> Result<Requirement, Error> {
    applicable(&[requirement], target)?.pop().ok_or_else(|| {
        let requirement = one_line(requirement.trim());
        let triple = &target.triple;
        Error::invalid(format!(
            "the marker of `{requirement}` is false for {triple}; `link_all` would skip it"
        ))
    })
}

/// One requirement for each SDK, in the order of their first mention.
pub(crate) fn merged(requirements: &[Requirement]) -> Result<Vec<Requirement>, Error> {
    let mut merged = Vec::<Requirement>::new();
    let mut seen = Set::default();
    let distinct: Vec<&Requirement> = requirements
        .iter()
        .filter(|requirement| seen.insert(requirement.to_string()))
        .collect();
    if distinct.len() > MAX_REQUIREMENTS {
        return Err(Error::invalid(format!(
            "{} different requirements are over the limit of {MAX_REQUIREMENTS}",
            distinct.len()
        )));
    }
    for requirement in distinct {
        match merged
            .iter_mut()
            .find(|earlier| earlier.sdk == requirement.sdk)
        {
            Some(earlier) => *earlier = earlier.merge(requirement)?,
            None => merged.push(requirement.clone()),
        }
    }
    Ok(merged)
}
