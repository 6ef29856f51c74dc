//! The build script's side: from a choice to staged files and directives.

mod builders;
mod directives;
mod plan;
mod stage;
mod stand_in;
mod trial;
mod watch;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::finder::{all_met, chosen, merge, settle, single};
use crate::resolve::{Choice, Goal, Resolver};
use crate::runtime::built;
use crate::sdk::{self, Sdk};
use crate::search::Search;
use crate::search::env::Env;
use crate::text::{plain, push_new, show};
use crate::{Error, Finder, Library, Requirement};
use directives::Directives;
use plan::{Plan, RunPath};

/// In metadata, these part the groups of linker arguments, and the arguments of a group.
const GROUPS: &str = "\t";
const ARGUMENTS: &str = "\x1f";

/// What the calls of one build script have done so far.
struct Script {
    out_dir: Option<PathBuf>,
    choice: Option<Arc<Choice>>,
    /// The SDK that was linked first.
    first: Option<&'static Sdk>,
    directives: Directives,
    args: Vec<Vec<String>>,
    run_path: Vec<String>,
    /// The records of dependencies; see [`built`].
    inherited: Vec<String>,
}

impl Script {
    const NEW: Script = Script {
        out_dir: None,
        choice: None,
        first: None,
        directives: Directives::new(),
        args: Vec::new(),
        run_path: Vec::new(),
        inherited: Vec::new(),
    };

    fn current(env: &Env) -> Result<(MutexGuard<'static, Script>, PathBuf), Error> {
        static SCRIPT: Mutex<Script> = Mutex::new(Script::NEW);
        let outside =
            "OUT_DIR is not set: linking is for build scripts; a program calls `find` or `load`";
        let out_dir = PathBuf::from(
            env.peek("OUT_DIR")
                .ok_or_else(|| Error::invalid(outside.to_owned()))?,
        );
        if plain(&out_dir).is_none() {
            return Err(Error::invalid(format!(
                "Cargo can't be told of {}; use another target folder",
                show(&out_dir)
            )));
        }
        let mut script = SCRIPT.lock().unwrap_or_else(PoisonError::into_inner);
        if script.out_dir.as_ref() != Some(&out_dir) {
            *script = Script {
                out_dir: Some(out_dir.clone()),
                ..Script::NEW
            };
            for sdk in sdk::ALL {
                let names = [""]
                    .into_iter()
                    .chain(sdk.extra_names())
                    .map(|extra| cfg(sdk, extra));
                script.directives.once(
                    "rustc-check-cfg",
                    &format!("cfg({})", names.collect::<Vec<_>>().join(", ")),
                );
            }
        }
        Ok((script, out_dir))
    }

    /// The goals of the earlier calls, which keep their installs, and then the new ones.
    fn goals(&self, requirements: &[Requirement]) -> Result<Vec<Goal>, Error> {
        let earlier = self.choice.iter().flat_map(|choice| &choice.members);
        let mut goals: Vec<Goal> = earlier.map(|member| Goal::settled(member)).collect();
        for requirement in merge(requirements)? {
            let mut goal = Goal::asked(requirement, true);
            if let Some(at) = goals.iter().position(|earlier| earlier.sdk() == goal.sdk()) {
                let earlier = goals.remove(at);
                let is_static = |goal: &Goal| goal.requirement.requires(sdk::STATIC);
                if is_static(&goal) && !is_static(&earlier) {
                    let (new, old) = (&goal.requirement, &earlier.requirement);
                    return Err(Error::incompatible(format!(
                        "`{new}` comes after `{old}`, which is linked shared"
                    )));
                }
                (goal.requirement, goal.only) =
                    (earlier.requirement.merge(&goal.requirement)?, earlier.only);
            }
            goals.push(goal);
        }
        Ok(goals)
    }

    fn link(
        &mut self,
        finder: &Finder,
        search: &Search,
        wanted: &[Requirement],
        out: &Path,
    ) -> Result<Vec<Library>, Error> {
        if search.env.get("DOCS_RS").is_some() {
            let extras =
                |wanted: &Requirement| wanted.extras.iter().map(|extra| extra.name).collect();
            return Ok(wanted
                .iter()
                .map(|wanted| Library::without_files(wanted.sdk, extras(wanted)))
                .collect());
        }
        let mode = RunPath::of(&search.env)?;
        let features = search
            .env
            .peek("CARGO_CFG_TARGET_FEATURE")
            .unwrap_or_default();
        let static_crt = features
            .to_string_lossy()
            .split(',')
            .any(|feature| feature == "crt-static");
        let mut checks = finder.checks.clone();
        checks.push(Arc::new(move |library| {
            plan::obstacles(library, mode, static_crt)
        }));

        let mut resolver = Resolver::new(search, &checks);
        resolver.run_dirs = self
            .choice
            .as_ref()
            .map_or_else(Vec::new, |choice| choice.startup.run_dirs.clone());
        let (choice, failures) = resolver.choose(self.goals(wanted)?);
        for path in watch::paths(search, &choice, &failures, out) {
            self.directives.path("rerun-if-changed", &path);
        }
        all_met(failures)?;
        let libraries: Vec<Library> = wanted
            .iter()
            .map(|requirement| chosen(&choice, requirement))
            .collect();
        // Skipping the checks can't skip these.
        if let Some(obstacle) = libraries
            .iter()
            .flat_map(|library| plan::obstacles(library, mode, static_crt))
            .next()
        {
            return Err(Error::incompatible(obstacle.to_string()));
        }
        self.carry_out(&Plan::of(&choice, mode, &search.env)?, &choice, out)?;
        self.publish(&choice);
        self.choice = Some(choice);
        Ok(libraries)
    }

    fn carry_out(&mut self, plan: &Plan, choice: &Choice, out_dir: &Path) -> Result<(), Error> {
        let dir = out_dir.join("mlfind");
        stage::for_linker(plan, &dir.join("link"))?;
        stage::beside_programs(plan, out_dir)?;
        self.directives.once(
            "rustc-link-search",
            &format!("native={}", dir.join("link").display()),
        );
        let is_windows = choice.target.os == "windows";
        for link in stage::for_cargo_run(
            if is_windows {
                &[]
            } else {
                &choice.startup.run_dirs
            },
            &dir,
        )? {
            self.directives.once(
                "rustc-link-search",
                &format!("dependency={}", link.display()),
            );
        }
        for (kind, name) in &plan.libs {
            self.directives
                .once("rustc-link-lib", &format!("{kind}={name}"));
        }
        plan.args
            .iter()
            .for_each(|group| push_new(&mut self.args, group.clone()));
        plan.run_path
            .iter()
            .for_each(|dir| push_new(&mut self.run_path, dir.clone()));
        Ok(())
    }

    /// Metadata for dependents: of each SDK under its name, and of the first one without it.
    fn publish(&mut self, choice: &Arc<Choice>) {
        for index in (0..choice.members.len()).filter(|index| choice.members[*index].goal.is_asked)
        {
            let library = Library::of(choice, index);
            let include = std::env::join_paths(library.include_dirs()).unwrap_or_default();
            let version = library.version().map(|version| version.to_string());
            let values = [
                ("root", plain(library.root())),
                ("version", version.as_deref()),
                ("include", plain(include.as_ref())),
            ];
            for (key, value) in values {
                let Some(value) = value.filter(|value| !value.is_empty()) else {
                    continue;
                };
                self.directives
                    .once(&format!("{}_{key}", library.name()), value);
                if *self.first.get_or_insert(library.sdk) == library.sdk {
                    self.directives.once(key, value);
                }
            }
        }
    }

    /// Says all that holds whether or not the call succeeded.
    fn finish(&mut self, env: &Env, triple: &str) {
        for name in env.read.borrow().iter() {
            self.directives.once("rerun-if-env-changed", name);
        }
        for group in &self.args {
            self.directives.group("rustc-link-arg", group);
        }
        let record = built::record(triple, self.choice.as_deref(), &self.inherited);
        let groups: Vec<String> = self
            .args
            .iter()
            .map(|group| group.join(ARGUMENTS))
            .collect();
        self.directives
            .set("rustc-env", &format!("MLFIND_BUILT={record}"));
        self.directives.set("mlfind_built", &record);
        self.directives.set("mlfind_args", &groups.join(GROUPS));
        self.directives.set("rpath", &self.run_path.join(":"));
        self.directives.flush();
    }
}

fn cfg(sdk: &Sdk, extra: &str) -> String {
    format!("mlfind_{}_{extra}", sdk.name)
        .trim_end_matches('_')
        .replace('-', "_")
}

impl Finder {
    /// As [`link`](crate::link).
    pub fn link(&self, requirement: &str) -> Library {
        self.try_link(requirement)
            .unwrap_or_else(|error| self.fail(&error))
    }

    /// As [`try_link`](crate::try_link).
    pub fn try_link(&self, requirement: &str) -> Result<Library, Error> {
        let search = self.search()?;
        Ok(self
            .link_settled(&search, &[single(requirement, &search.target)?])?
            .remove(0))
    }

    /// As [`link_all`](crate::link_all).
    pub fn link_all(&self, requirements: &[&str]) -> Vec<Library> {
        self.try_link_all(requirements)
            .unwrap_or_else(|error| self.fail(&error))
    }

    /// As [`link_all`](crate::link_all), but the error is returned, and then nothing is linked.
    pub fn try_link_all(&self, requirements: &[&str]) -> Result<Vec<Library>, Error> {
        let search = self.search()?;
        self.link_settled(&search, &settle(requirements, &search.target)?)
    }

    fn link_settled(
        &self,
        search: &Search,
        requirements: &[Requirement],
    ) -> Result<Vec<Library>, Error> {
        let (mut script, out_dir) = Script::current(&search.env)?;
        let result = script.link(self, search, requirements, &out_dir);
        for library in result.iter().flatten() {
            for extra in [""].iter().chain(library.extras()) {
                script
                    .directives
                    .once("rustc-cfg", &cfg(library.sdk, extra));
            }
            for warning in library.warnings() {
                script
                    .directives
                    .once("warning", &format!("{}: {warning}", library.name()));
            }
        }
        script.finish(&search.env, &search.target.triple);
        result
    }

    fn fail(&self, error: &Error) -> ! {
        directives::fail(error, self.environment().peek("OUT_DIR").is_some())
    }
}

pub(crate) fn inherit() {
    let (finder, env) = (Finder::new(), Env::new(None));
    let (mut script, _) = Script::current(&env).unwrap_or_else(|error| finder.fail(&error));
    let mut keys: Vec<String> = env
        .all()
        .into_iter()
        .filter_map(|(name, _)| name.into_string().ok())
        .collect();
    keys.sort();
    let text = |name: &str| {
        env.peek(name)
            .and_then(|value| value.into_string().ok())
            .unwrap_or_default()
    };
    let of_dependencies = keys.iter().filter(|key| key.starts_with("DEP_"));
    let dependencies: Vec<&str> = of_dependencies
        .filter_map(|key| key.strip_suffix("MLFIND_BUILT"))
        .collect();
    for dependency in &dependencies {
        script
            .inherited
            .push(text(&format!("{dependency}MLFIND_BUILT")));
        for group in text(&format!("{dependency}MLFIND_ARGS"))
            .split(GROUPS)
            .filter(|group| !group.is_empty())
        {
            push_new(
                &mut script.args,
                group.split(ARGUMENTS).map(str::to_owned).collect(),
            );
        }
        for dir in text(&format!("{dependency}RPATH"))
            .split(':')
            .filter(|dir| !dir.is_empty())
        {
            push_new(&mut script.run_path, dir.to_owned());
        }
    }
    if dependencies.is_empty() {
        let why = "only a direct dependency with a `links` key, whose build script calls mlfind, passes anything on";
        script.directives.once(
            "warning",
            &format!("mlfind::inherit() found nothing to inherit: {why}"),
        );
    }
    script.finish(&env, &text("TARGET"));
}
