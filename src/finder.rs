use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::resolve::{Check, Choice, Failure, Goal, Resolver};
use crate::sdk::{self, STATIC};
use crate::search::Search;
use crate::search::env::{Env, Supplied};
use crate::target::Target;
use crate::{Error, ErrorKind, Host, Library, Outcome, Problem, Rejection, Requirement};

/// The one-call functions with options, and the full report.
///
/// ```no_run
/// use mlfind::{Finder, Problem, ProblemKind};
///
/// let library = Finder::new()
///     .root("vendor/onnxruntime")
///     .check(|library| match library.root().join("LICENSE").exists() {
///         true => vec![],
///         false => vec![Problem::new(ProblemKind::Other, "it has no licence to ship")],
///     })
///     .find("onnxruntime>=1.17")?;
/// # Ok::<(), mlfind::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Finder {
    roots: Vec<PathBuf>,
    target: Option<String>,
    env: Option<Supplied>,
    pub(crate) checks: Vec<Check>,
    exhaustive: bool,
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

    /// Adds a check of your own. An install that it returns problems for is refused with them as the
    /// reason. It sees only installs that fit otherwise, and may see one more than once.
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
        self.find_one(requirement, true)
    }

    /// Chooses for all the requirements together, as `link_all` would, and tells what became of each.
    ///
    /// Those on one SDK are merged, and those whose marker is false are left out. The error is for
    /// requirements that are malformed or contradict each other, and for an unknown target.
    pub fn report(&self, requirements: &[&str]) -> Result<Vec<Outcome>, Error> {
        let search = self.search()?;
        let resolver = Resolver::new(&search, &self.checks);
        Ok(self.outcomes(&resolver, merge(&settle(requirements, &search.target)?)?))
    }

    /// Looks for each SDK on its own, with whichever extras it has.
    pub fn survey(&self) -> Result<Vec<Outcome>, Error> {
        let search = self.search()?;
        let resolver = Resolver::new(&search, &self.checks);
        let mut outcomes = Vec::new();
        for sdk in sdk::ALL {
            let mut requirement = Requirement::any(sdk);
            sdk.extras
                .iter()
                .for_each(|part| requirement.add(part.extra, true));
            outcomes.extend(self.outcomes(&resolver, vec![requirement]));
        }
        Ok(outcomes)
    }

    /// The triple that libraries are found for.
    pub fn triple(&self) -> Result<String, Error> {
        Ok(self.search()?.target.triple)
    }

    /// Whether a requirement's marker holds for the target. One with no marker always applies.
    pub fn applies(&self, requirement: &str) -> Result<bool, Error> {
        Ok(!settle(&[requirement], &self.search()?.target)?.is_empty())
    }

    /// This machine, with the C compiler for the target.
    pub fn host(&self) -> Result<Host, Error> {
        Ok(Host::of(&self.search_for(Target::host()), &self.search()?))
    }

    pub(crate) fn environment(&self) -> Env {
        Env::new(self.env.clone())
    }

    pub(crate) fn search(&self) -> Result<Search, Error> {
        let env = self.environment();
        let of_cargo = env.peek("TARGET").filter(|_| env.in_build_script());
        Ok(self.search_for(match (&self.target, of_cargo) {
            (Some(triple), _) => Target::parse(triple)?,
            (None, Some(triple)) => Target::of(&triple.to_string_lossy()),
            (None, None) => Target::host(),
        }))
    }

    pub(crate) fn search_for(&self, target: Target) -> Search {
        Search::new(self.environment(), target, self.roots.clone())
    }

    pub(crate) fn find_one(&self, requirement: &str, compiles: bool) -> Result<Library, Error> {
        let search = self.search()?;
        let goal = Goal::asked(single(requirement, &search.target)?, compiles);
        let (choice, failures) = Resolver::new(&search, &self.checks).choose(vec![goal]);
        all_met(failures).map(|()| Library::of(&choice, 0))
    }

    fn outcomes(&self, resolver: &Resolver, requirements: Vec<Requirement>) -> Vec<Outcome> {
        let goals = requirements
            .iter()
            .map(|requirement| Goal::asked(requirement.clone(), true));
        let (choice, failures) = resolver.choose(goals.collect());
        let outcome = |requirement: Requirement| {
            let failure = failures
                .iter()
                .find(|failure| failure.goal.sdk() == requirement.sdk);
            let result = failure.map_or_else(
                || Ok(chosen(&choice, &requirement)),
                |failure| Err(failure.error.clone()),
            );
            let mut goal = Goal::asked(requirement.clone(), true);
            if result.as_ref().is_ok_and(|library| library.has(STATIC)) {
                goal.requirement.add(STATIC, false);
            }
            let fixes = failure.map_or_else(Vec::new, |failure| failure.fixes.clone());
            let mut outcome = Outcome {
                requirement,
                result,
                rejected: Vec::new(),
                alternatives: Vec::new(),
                fixes,
            };
            match failure {
                Some(failure) if !self.exhaustive => outcome
                    .rejected
                    .extend(failure.refusals.iter().map(Rejection::of)),
                _ => {
                    let review = resolver.review(
                        failure.map_or(&goal, |f| &f.goal),
                        &choice,
                        self.exhaustive,
                    );
                    outcome
                        .rejected
                        .extend(review.refusals.iter().map(Rejection::of));
                    let others = review.fitting.iter().filter(|_| self.exhaustive);
                    outcome
                        .alternatives
                        .extend(others.map(|(choice, index)| Library::of(choice, *index)));
                }
            }
            outcome
        };
        requirements.into_iter().map(outcome).collect()
    }
}

impl fmt::Debug for Finder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Finder")
            .field("roots", &self.roots)
            .field("target", &self.target)
            .finish_non_exhaustive()
    }
}

/// The requirements whose markers hold for `target`.
pub(crate) fn settle(requirements: &[&str], target: &Target) -> Result<Vec<Requirement>, Error> {
    let mut settled = Vec::new();
    for text in requirements {
        settled.extend(
            text.parse::<Requirement>()?
                .settled(&|key| target.marker(key)),
        );
    }
    Ok(settled)
}

pub(crate) fn single(requirement: &str, target: &Target) -> Result<Requirement, Error> {
    settle(&[requirement], target)?.pop().ok_or_else(|| {
        let (requirement, triple) = (crate::text::one_line(requirement.trim()), &target.triple);
        Error::invalid(format!(
            "the marker of `{requirement}` is false for {triple}; `link_all` would skip it"
        ))
    })
}

/// One requirement for each SDK, in the order of their first mention.
pub(crate) fn merge(requirements: &[Requirement]) -> Result<Vec<Requirement>, Error> {
    let mut merged: Vec<Requirement> = Vec::new();
    for requirement in requirements {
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

pub(crate) fn all_met(failures: Vec<Failure>) -> Result<(), Error> {
    let Some(first) = failures.first() else {
        return Ok(());
    };
    let is_one_kind = failures
        .iter()
        .all(|failure| failure.error.kind() == first.error.kind());
    let messages: Vec<String> = failures
        .iter()
        .map(|failure| failure.error.to_string())
        .collect();
    Err(Error::new(
        if is_one_kind {
            first.error.kind()
        } else {
            ErrorKind::Incompatible
        },
        messages.join("\n"),
    ))
}

/// The library that meets a requirement that was met.
pub(crate) fn chosen(choice: &Arc<Choice>, requirement: &Requirement) -> Library {
    match choice
        .members
        .iter()
        .position(|member| member.sdk() == requirement.sdk)
    {
        Some(index) => Library::of(choice, index),
        None => Library::without_files(requirement.sdk, Vec::new()),
    }
}
