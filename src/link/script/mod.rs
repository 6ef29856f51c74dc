//! What the calls of one build script have done so far. A later call must agree with an earlier
//! one, and says only what is new.

mod staging;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::dependencies::Inherited;
use super::directives::Directives;
use super::extension::Extension;
use super::package::{Audience, CargoPackage};
use super::stage::{self, Content};
use super::{beside, lifetime, thunks, watch};
use crate::advice;
use crate::formats::record::{Record, RecordedSdk};
use crate::formats::write::recipe::recipe;
use crate::resolve::{Checks, Query, Request, Selection, resolve};
use crate::spec::{Error, LAZY, Requirement, STATIC, Sdk, Target, plain, push_new, sdk, show};
use crate::system::{Blame, DEFER, Env, Machine, Settings};

/// The state of one build script.
pub(crate) struct Script {
    out_dir: PathBuf,
    package: CargoPackage,
    audience: Audience,
    /// Whether a Python extension in another package is to get the linker arguments.
    serves_module: bool,
    /// What the calls so far have linked.
    selection: Option<Arc<Selection>>,
    /// The files that a program with the run path links, while dependents' are staged in their
    /// place.
    files_with_run_path: Vec<(String, Content)>,
    /// The SDK that was linked first. The metadata keys without a name are its.
    first: Option<&'static Sdk>,
    directives: Directives,
    /// What the dependencies have passed on, if any of them uses mlfind.
    dependencies: Option<Inherited>,
    /// What has been inherited, and the linker arguments of this script's own calls.
    passed_on: Inherited,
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
        let script = state.get_or_insert_with(|| Script::new(out_dir, env));
        let result = call(script);
        let finished = script.finish(env);
        result.and_then(|value| finished.map(|()| value))
    }

    fn new(out_dir: PathBuf, env: &Env) -> Script {
        let mut directives = Directives::default();
        for sdk in sdk::ALL {
            directives.once(
                "rustc-check-cfg",
                &format!("cfg({})", cfgs(sdk, &sdk.extra_names()).join(", ")),
            );
        }
        let package = CargoPackage::current(env);
        Script {
            out_dir,
            audience: package.audience(),
            serves_module: false,
            package,
            selection: None,
            files_with_run_path: Vec::new(),
            first: None,
            directives,
            dependencies: Inherited::from_dependencies(env),
            passed_on: Inherited::default(),
        }
    }

    /// The main library that each dependency has linked. Those are tried before any other install.
    fn linked_by_dependencies(&self) -> Vec<(&'static Sdk, PathBuf)> {
        let record = self.dependencies.clone().unwrap_or_default().record;
        let main = |choice: &RecordedSdk| (choice.requirement.sdk, choice.path.clone());
        record.choices().map(main).collect()
    }

    /// Links installs for these requests, one for each SDK, beside those of the earlier calls.
    pub(crate) fn link(
        &mut self,
        machine: &Machine,
        mut query: Query,
    ) -> Result<Arc<Selection>, Error> {
        query.requests = self.after_earlier_calls(query.requests)?;
        query.sources.linked_by_dependencies = self.linked_by_dependencies();
        if let Some(earlier) = &self.selection {
            query
                .earlier_run_path
                .clone_from(&earlier.as_linked().load_plan.run_path);
        }
        let mut resolution = resolve(machine, query);
        let failures = advice::explain(&mut resolution);
        for path in watch::paths(machine, &resolution.selection, &failures, &self.out_dir) {
            self.watch(&path);
        }
        for model in &resolution.solver.query.models {
            for file in &model.data_files {
                self.watch(file);
            }
        }
        // The manifest says whether other packages can depend on this one.
        if let Some(dir) = self.package.dir.clone() {
            self.watch(&dir.join("Cargo.toml"));
        }

        advice::error_of(&failures)?;
        let selection = resolution.selection;
        if !machine.settings.skips_checks {
            self.check_agreement(Some(&selection))?;
        }
        let extension = Extension::of(machine, &selection.as_linked())?;
        if let Some(extension) = &extension {
            // The module is the only program of such a build, and gets the run path even from a library.
            self.audience = Audience::OwnPrograms;
            self.serves_module = !self.package.manifest.has_cdylib;
            self.watch(&extension.manifest);
            extension
                .warning
                .iter()
                .for_each(|warning| self.directives.once("warning", warning));
        } else if let Some(dir) = beside::profile_dir(&self.out_dir) {
            if let Some(warning) = lifetime::check(machine, &selection.as_linked(), dir)? {
                self.directives.once("warning", &warning);
            }
        }
        self.carry_out(machine, &selection, extension.as_ref())?;
        for index in 0..selection.members.len() {
            if selection.members[index].request.is_direct() {
                self.announce(&selection, index);
            }
        }
        self.selection = Some(selection.clone());
        Ok(selection)
    }

    /// Sets the cfgs as if all that is asked for had been found.
    pub(crate) fn pretend(&mut self, requirements: &[Requirement]) {
        for requirement in requirements.iter().filter(|wanted| !wanted.sdk.is_custom) {
            self.set_cfgs(requirement.sdk, &requirement.all_extras());
            push_new(
                &mut self.passed_on.record.sdks,
                RecordedSdk::assumed(requirement),
            );
        }
    }

    /// Makes a warning of `error`, and leaves it to the linker to fail. All that a linker can be
    /// made to say is the name of a library that it doesn't find.
    pub(crate) fn defer(&mut self, requirements: &[Requirement], error: &Error) {
        self.directives.set(
            "warning",
            &format!("{DEFER} is set, so the build goes on, but no program will link:"),
        );
        for line in error.to_string().lines() {
            self.directives.set("warning", line);
        }
        let names: Vec<&str> = requirements
            .iter()
            .map(|requirement| requirement.sdk.name)
            .collect();
        self.directives.once(
            "rustc-link-lib",
            &format!(
                "dylib={DEFER}_is_set_and_mlfind_found_no_{}",
                names.join("_or_")
            ),
        );
        // The fix may install anywhere, or make an environment that is not there yet.
        self.rerun_next_time();
        self.pretend(requirements)
    }

    /// Has Cargo run the script again when this file changes.
    ///
    /// A file in the package or its workspace is watched by its relative path too. After the
    /// project is copied with its target folder, that path leads to the copy's file.
    pub(crate) fn watch(&mut self, file: &Path) {
        if !file.exists() {
            return;
        }
        self.directives.path("rerun-if-changed", file);
        let Some(package) = &self.package.dir else {
            return;
        };
        let mut up = PathBuf::new();
        for dir in package.ancestors() {
            if let Ok(below) = file.strip_prefix(dir) {
                if dir.join("Cargo.toml").is_file() || dir.join("pyproject.toml").is_file() {
                    self.directives.path("rerun-if-changed", &up.join(below));
                }
                return;
            }
            up.push("..");
        }
    }

    /// The requests of the earlier calls, which keep their installs, and then the new ones.
    fn after_earlier_calls(&self, new: Vec<Request>) -> Result<Vec<Request>, Error> {
        let mut requests = self
            .selection
            .as_deref()
            .map_or(Vec::new(), Selection::settled);
        for request in &mut requests {
            request.checks = Checks::None;
        }
        for mut request in new {
            let requirement = &request.requirement.clone();
            if let Some(at) = requests
                .iter()
                .position(|earlier| earlier.sdk() == request.sdk())
            {
                let earlier = requests.remove(at);
                for (extra, how) in [(STATIC, "shared"), (LAZY, "without `lazy`")] {
                    if requirement.requires(extra) && !earlier.requirement.requires(extra) {
                        let text = format!(
                            "`{requirement}` comes after `{}`, which is linked {how}",
                            earlier.requirement
                        );
                        return Err(Error::incompatible(text));
                    }
                }
                request.requirement = earlier.requirement.merge(requirement)?;
                if earlier.is_direct() {
                    (request.origin, request.purpose) = (earlier.origin, earlier.purpose);
                }
                request.install = earlier.install;
            }
            requests.push(request);
        }
        if requests.len() > Blame::MAX_REQUESTS {
            return Err(Error::invalid(format!(
                "one build script can link at most {} libraries",
                Blame::MAX_REQUESTS
            )));
        }
        Ok(requests)
    }

    /// Fails if this script and its dependencies have not all chosen the same installs.
    fn check_agreement(&self, selection: Option<&Arc<Selection>>) -> Result<(), Error> {
        let mut all = self.dependencies.clone().unwrap_or_default().record;
        if let Some(selection) = selection {
            all.add(Record::of(selection, &self.package.name));
        }
        all.check_agreement()
    }

    /// The folder that the linker searches.
    fn link_dir(&self) -> PathBuf {
        self.out_dir.join("mlfind").join("link")
    }

    /// Has Cargo run the script again in the next build, by watching a file that never exists.
    pub(crate) fn rerun_next_time(&mut self) {
        self.directives.path(
            "rerun-if-changed",
            &self.out_dir.join("mlfind").join("run-again"),
        );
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

        for warning in selection.problems(index) {
            self.directives
                .once("warning", &format!("{}: {warning}", sdk.name));
        }

        if sdk.is_custom {
            return;
        }
        self.set_cfgs(sdk, &selection.extras(index));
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

    /// Takes over the linker arguments and the record of each dependency that passes them on.
    pub(crate) fn inherit(&mut self, settings: Settings) -> Result<(), Error> {
        if !settings.skips_checks {
            self.check_agreement(self.selection.as_ref())?;
        }
        let inherited = self.dependencies.clone().unwrap_or_default();
        if self.dependencies.is_none() && self.selection.is_none() {
            let why = "only a direct dependency with a `links` key, whose build script calls \
                       mlfind, passes anything on";
            self.directives.once(
                "warning",
                &format!("mlfind::inherit() found nothing to inherit: {why}"),
            );
        }
        self.audience = self.package.audience_after_inherit();
        if self.audience == Audience::OwnPrograms {
            // A crate's own folders are searched before its dependencies', so these files win.
            let link_dirs: Vec<PathBuf> = inherited.link_dirs.iter().map(PathBuf::from).collect();
            for link in stage::folder_links(&link_dirs, &self.out_dir.join("mlfind"), "inherited")?
            {
                self.directives
                    .once("rustc-link-search", &format!("native={}", link.display()));
            }
            if !self.files_with_run_path.is_empty() {
                stage::for_linker(&self.files_with_run_path, &self.link_dir())?;
                stage::remove_others(&self.files_with_run_path, &self.link_dir());
            }
        }
        self.passed_on.add(inherited);
        Ok(())
    }

    /// Says all that holds whether or not the call succeeded.
    fn finish(&mut self, env: &Env) -> Result<(), Error> {
        for name in env.read.borrow().iter() {
            self.directives.once("rerun-if-env-changed", name);
        }
        for group in &self.passed_on.args {
            self.directives.group("rustc-link-arg", group);
            if self.serves_module {
                self.directives.group("rustc-cdylib-link-arg", group);
            }
        }
        let mut metadata = Inherited::default();
        metadata.record.target = env
            .peek("TARGET")
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        if let Some(selection) = &self.selection {
            metadata.record = Record::of(selection, &self.package.name);
        }
        metadata.add(self.passed_on.clone());
        let built = metadata.record.clone().without_paths();
        self.directives
            .set("rustc-env", &format!("MLFIND_BUILT={built}"));
        let recipe = recipe(&built);
        if !recipe.is_empty() {
            self.directives
                .set("rustc-env", &format!("MLFIND_RECIPE={recipe}"));
        }
        metadata.publish(&mut self.directives);
        let target = Target::of(&metadata.record.target);
        let published = thunks::publish(
            &target,
            &metadata.thunks,
            &self.out_dir,
            &mut self.directives,
        );
        self.directives.flush();
        published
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
