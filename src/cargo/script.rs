//! What the calls of one build script have done so far. A later call must agree with an earlier one,
//! and says only what is new.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::directives::Directives;
use super::plan::Plan;
use super::{stage, watch};
use crate::diagnose;
use crate::error::Error;
use crate::machine::env::Env;
use crate::requirement::Requirement;
use crate::runtime::record::{Entry, Record};
use crate::sdk::{self, STATIC, Sdk};
use crate::select::{Checks, LinkOptions, Purpose, Request};
use crate::solve::{Selection, Solver};
use crate::target::Format;
use crate::text::{plain, push_new, show};

/// In metadata, this parts the groups of linker arguments.
const BETWEEN_GROUPS: &str = "\t";
/// In metadata, this parts the arguments of a group.
const BETWEEN_ARGUMENTS: &str = "\x1f";

/// The state of one build script.
pub(crate) struct Script {
    out_dir: PathBuf,
    /// What the calls so far have linked.
    selection: Option<Arc<Selection>>,
    /// The SDK that was linked first. The metadata keys without a name are its.
    first: Option<&'static Sdk>,
    directives: Directives,
    /// The linker's arguments, in groups that belong together.
    args: Vec<Vec<String>>,
    run_path: Vec<String>,
    /// What dependencies have linked.
    inherited: Record,
}

/// What a call that succeeds has linked.
pub(crate) enum Linked {
    Installs(Arc<Selection>),
    /// Nothing was looked for, as on docs.rs.
    Nothing,
}

impl Script {
    /// Runs one call on the state of this build script, and then prints its directives.
    pub(crate) fn call<T>(
        env: &Env,
        call: &mut dyn FnMut(&mut Script) -> Result<T, Error>,
    ) -> Result<T, Error> {
        static SCRIPT: Mutex<Option<Script>> = Mutex::new(None);
        let out_dir = out_dir(env)?;
        let mut state = SCRIPT.lock().unwrap_or_else(PoisonError::into_inner);
        state.take_if(|script| script.out_dir != out_dir);
        let script = state.get_or_insert_with(|| Script::new(out_dir));
        let result = call(script);
        script.finish(env);
        result
    }

    fn new(out_dir: PathBuf) -> Script {
        let mut directives = Directives::new();
        for sdk in sdk::ALL {
            directives.once(
                "rustc-check-cfg",
                &format!("cfg({})", cfgs(sdk, &sdk.extra_names()).join(", ")),
            );
        }
        Script {
            out_dir,
            selection: None,
            first: None,
            directives,
            args: Vec::new(),
            run_path: Vec::new(),
            inherited: Record::default(),
        }
    }

    /// Links installs for these requirements, one for each SDK, beside those of the earlier calls.
    pub(crate) fn link(
        &mut self,
        solver: &mut Solver,
        requirements: &[Requirement],
    ) -> Result<Linked, Error> {
        let machine = solver.machine;
        if machine.env.get("DOCS_RS").is_some() {
            for requirement in requirements {
                self.set_cfgs(requirement.sdk, &requirement.all_extras());
            }
            return Ok(Linked::Nothing);
        }
        let options = LinkOptions::of(&machine.env)?;
        if let Some(earlier) = &self.selection {
            solver
                .earlier_run_path
                .clone_from(&earlier.load_plan.run_path);
        }
        let resolution = diagnose::resolve(solver, self.requests(requirements, options)?);
        for path in watch::paths(machine, &resolution, &self.out_dir) {
            self.directives.path("rerun-if-changed", &path);
        }
        let selection = resolution.complete()?;
        self.carry_out(
            &Plan::of(&selection, options.run_path, &machine.env)?,
            &selection,
        )?;
        for index in 0..selection.members.len() {
            if selection.members[index].request.is_users() {
                self.announce(&selection, index);
            }
        }
        self.selection = Some(selection.clone());
        Ok(Linked::Installs(selection))
    }

    /// The requests of the earlier calls, which keep their installs, and then the new ones.
    fn requests(
        &self,
        requirements: &[Requirement],
        options: LinkOptions,
    ) -> Result<Vec<Request>, Error> {
        let earlier = self
            .selection
            .iter()
            .flat_map(|selection| selection.settled());
        let mut requests: Vec<Request> = earlier
            .map(|request| Request {
                checks: Checks::None,
                ..request
            })
            .collect();
        for requirement in requirements {
            let mut request = Request::user(requirement.clone(), Purpose::Link(options));
            if let Some(at) = requests
                .iter()
                .position(|earlier| earlier.sdk() == request.sdk())
            {
                let earlier = requests.remove(at);
                if requirement.requires(STATIC) && !earlier.requirement.requires(STATIC) {
                    let text = format!(
                        "`{requirement}` comes after `{}`, which is linked shared",
                        earlier.requirement
                    );
                    return Err(Error::incompatible(text));
                }
                request.requirement = earlier.requirement.merge(requirement)?;
                request.install = earlier.install;
            }
            requests.push(request);
        }
        Ok(requests)
    }

    fn carry_out(&mut self, plan: &Plan, selection: &Selection) -> Result<(), Error> {
        let dir = self.out_dir.join("mlfind");
        stage::for_linker(&plan.files, &dir.join("link"))?;
        stage::beside_programs(plan, &self.out_dir)?;
        self.directives.once(
            "rustc-link-search",
            &format!("native={}", dir.join("link").display()),
        );
        if selection.target.format() != Format::Pe {
            for link in stage::for_cargo_run(&selection.load_plan.run_path, &dir)? {
                self.directives.once(
                    "rustc-link-search",
                    &format!("dependency={}", link.display()),
                );
            }
        }
        for lib in &plan.libs {
            self.directives.once("rustc-link-lib", &lib.to_string());
        }
        for group in &plan.args {
            push_new(&mut self.args, group.clone());
        }
        for dir in &plan.run_path {
            push_new(&mut self.run_path, dir.clone());
        }
        Ok(())
    }

    fn set_cfgs(&mut self, sdk: &Sdk, extras: &[&str]) {
        for cfg in cfgs(sdk, extras) {
            self.directives.once("rustc-cfg", &cfg);
        }
    }

    /// The cfgs and the warnings of one member, and its metadata for dependents.
    fn announce(&mut self, selection: &Selection, index: usize) {
        let install = &selection.members[index].install;
        let sdk = install.sdk;
        self.set_cfgs(sdk, &selection.extras(index));
        for warning in selection.problems(index) {
            self.directives
                .once("warning", &format!("{}: {warning}", sdk.name));
        }

        let is_first = *self.first.get_or_insert(sdk) == sdk;
        let include = std::env::join_paths(selection.include_dirs(index)).unwrap_or_default();
        let version = install.version.as_ref().map(ToString::to_string);
        let values = [
            ("root", plain(&install.root)),
            ("version", version.as_deref()),
            ("include", plain(include.as_ref())),
        ];
        for (key, value) in values {
            let Some(value) = value.filter(|value| !value.is_empty()) else {
                continue;
            };
            self.directives.once(&format!("{}_{key}", sdk.name), value);
            if is_first {
                self.directives.once(key, value);
            }
        }
    }

    /// Takes over the linker's arguments and the record of each dependency that passes them on.
    pub(crate) fn inherit(&mut self, env: &Env) {
        let mut keys: Vec<String> = env
            .all()
            .into_iter()
            .filter_map(|(name, _)| name.into_string().ok())
            .collect();
        keys.retain(|key| key.starts_with("DEP_"));
        keys.sort();
        let dependencies: Vec<&str> = keys
            .iter()
            .filter_map(|key| key.strip_suffix("MLFIND_BUILT"))
            .collect();
        for dependency in &dependencies {
            let value = |key: &str| {
                env.peek(&format!("{dependency}{key}"))
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned()
            };
            self.inherited.add(&Record::parse(&value("MLFIND_BUILT")));
            for group in value("MLFIND_ARGS")
                .split(BETWEEN_GROUPS)
                .filter(|group| !group.is_empty())
            {
                push_new(
                    &mut self.args,
                    group.split(BETWEEN_ARGUMENTS).map(str::to_owned).collect(),
                );
            }
            for dir in value("RPATH").split(':').filter(|dir| !dir.is_empty()) {
                push_new(&mut self.run_path, dir.to_owned());
            }
        }
        if dependencies.is_empty() {
            let why = "only a direct dependency with a `links` key, whose build script calls mlfind, passes anything on";
            self.directives.once(
                "warning",
                &format!("mlfind::inherit() found nothing to inherit: {why}"),
            );
        }
    }

    /// Says all that holds whether or not the call succeeded.
    fn finish(&mut self, env: &Env) {
        for name in env.read.borrow().iter() {
            self.directives.once("rerun-if-env-changed", name);
        }
        for group in &self.args {
            self.directives.group("rustc-link-arg", group);
        }
        let record = self.record(env).to_string();
        let groups: Vec<String> = self
            .args
            .iter()
            .map(|group| group.join(BETWEEN_ARGUMENTS))
            .collect();
        self.directives
            .set("rustc-env", &format!("MLFIND_BUILT={record}"));
        self.directives.set("mlfind_built", &record);
        self.directives
            .set("mlfind_args", &groups.join(BETWEEN_GROUPS));
        self.directives.set("rpath", &self.run_path.join(":"));
        self.directives.flush();
    }

    fn record(&self, env: &Env) -> Record {
        let mut record = Record::default();
        match &self.selection {
            Some(selection) => {
                record.target.clone_from(&selection.target.triple);
                record
                    .entries
                    .extend(selection.members.iter().map(|member| Entry::of(member)));
            }
            None => {
                record.target = env
                    .peek("TARGET")
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned()
            }
        }
        record.add(&self.inherited);
        record
    }
}

fn out_dir(env: &Env) -> Result<PathBuf, Error> {
    let Some(out_dir) = env.peek("OUT_DIR").map(PathBuf::from) else {
        let text =
            "OUT_DIR is not set: linking is for build scripts; a program calls `find` or `load`";
        return Err(Error::invalid(text.to_owned()));
    };
    if plain(&out_dir).is_none() {
        return Err(Error::invalid(format!(
            "Cargo can't be told of {}; use another target folder",
            show(&out_dir)
        )));
    }
    Ok(out_dir)
}

/// The cfg for an SDK, and one for each of these extras.
fn cfgs(sdk: &Sdk, extras: &[&str]) -> Vec<String> {
    let mut cfgs = vec![format!("mlfind_{}", sdk.name)];
    cfgs.extend(
        extras
            .iter()
            .map(|extra| format!("mlfind_{}_{}", sdk.name, extra.replace('-', "_"))),
    );
    cfgs
}
