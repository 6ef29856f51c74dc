//! What to do about each fault of a built program.

use std::path::{Path, PathBuf};

use super::remedy::{self, REBUILD, Subject};
use super::{explain_unmet, shell};
use crate::formats::read_text;
use crate::formats::record::{Record, RecordedSdk};
use crate::resolve::{Install, Purpose, Reach, Request, Solver};
use crate::spec::{
    Need, Requirement, STATIC, SdkLibraryName, Severity, VersionReq, base_name, quote, sdk, show,
};
use crate::system::{Diagnostic, Machine, Process, Reason, parent};

/// A built program, and how it is started.
pub(crate) struct Program<'a> {
    pub(crate) solver: &'a Solver<'a>,
    pub(crate) process: &'a Process<'a>,
    /// What its notes say of its build.
    pub(crate) record: &'a Record,
}

/// Why the loader finds no file for a `DT_NEEDED` entry, if more can be said, and the fixes.
type Advice = (Option<String>, Vec<String>);

impl Program<'_> {
    /// The fault with its fixes, and then its cause if that is known.
    pub(crate) fn diagnose(&self, reason: &Reason) -> Vec<Diagnostic> {
        let triple = &self.solver.machine.target.triple;
        let remedy = |reason| {
            (
                None,
                Vec::from_iter(remedy::of(Subject::Program(triple), reason)),
            )
        };
        let (cause, fixes) = match reason {
            Reason::MissingLibrary {
                unfit: Some(unfit), ..
            } => remedy(unfit),
            Reason::MissingLibrary { chain, .. } => self.for_missing(chain.last()),
            _ => remedy(reason),
        };
        let mut diagnostics = vec![Diagnostic {
            severity: Severity::Error,
            reason: reason.clone(),
            fixes,
        }];
        diagnostics.extend(cause.map(|cause| Diagnostic::error(cause, &[])));
        diagnostics
    }

    fn for_missing(&self, entry: &str) -> Advice {
        let machine = self.solver.machine;
        let because = |cause: &str, fixes: &[&str]| {
            (
                Some(cause.to_owned()),
                fixes.iter().map(|fix| fix.to_string()).collect(),
            )
        };
        let name = base_name(entry);
        let program = quote(&show(&self.process.program.path));
        let bundle = format!("mlfind --program {program} --bundle dist");
        let mut run_path = self.process.program.binary.run_path.iter();
        let uses_origin =
            entry.starts_with(['$', '@']) || run_path.any(|dir| dir.starts_with(['$', '@']));

        if self.process.launch.is_secure && uses_origin {
            let fix = format!("chmod ug-s {program}, or {REBUILD} with absolute paths");
            return because(
                "it is setuid or setgid, so the loader ignores `$ORIGIN` in it",
                &[&fix],
            );
        }
        let configured = machine.library_in(machine.configured_dirs(), name);
        if let Some(file) = configured.filter(|file| file.found.ends_with(entry)) {
            return because(
                &format!("{} is not in the loader's cache", show(&file.found)),
                &["sudo ldconfig"],
            );
        }
        if let Some(driver) =
            sdk::drivers().find(|driver| driver.is_called(name) || driver.has_in_family(name))
        {
            return (
                None,
                vec![format!(
                    "install the {}; in a container, pass the GPU through",
                    driver.title
                )],
            );
        }
        let sdk_name = SdkLibraryName::of(name);
        let mut sdks = self.record.sdks.iter();
        let recorded = sdks.find(|recorded| {
            sdk_name
                .as_ref()
                .is_some_and(|name| name.sdk == recorded.requirement.sdk)
        });
        // Rebuilding gives a program with the same paths, which is no help on another machine.
        let ship = "to run it on another machine, or after the install is gone, bundle it where it was built: mlfind --program PROGRAM --bundle DIR";
        let rebuild = format!("{REBUILD} on this machine");
        if let Some(change) = recorded.and_then(|recorded| recorded.change(machine)) {
            return because(&change, &[&rebuild, ship]);
        }
        match self
            .record
            .files
            .iter()
            .find(|file| file.name == name)
            .map(|file| &file.source)
        {
            Some(source) if !source.is_absolute() => {
                return (
                    None,
                    vec![format!(
                        "put {name} back beside the program, or unpack the program's folder again"
                    )],
                );
            }
            Some(source) if !source.exists() => {
                return because(
                    &format!("it was built with {}, which is gone", show(source)),
                    &[ship, &rebuild],
                );
            }
            Some(_) if uses_origin => {
                let cause = "it was built with MLFIND_RPATH=origin, so it looks for libraries in its own folder; `cargo install` copies none there";
                return because(
                    cause,
                    &[&format!("{REBUILD} without MLFIND_RPATH"), &bundle],
                );
            }
            Some(_) if !machine.conventions().has_run_paths => {
                return because(
                    "Windows looks for DLLs beside the program, and `cargo install` copies none there",
                    &[&bundle],
                );
            }
            _ => {}
        }
        match sdk_name {
            Some(name) => (None, self.for_sdk_library(&name, recorded)),
            None => {
                match machine.library_in(&build_dirs(machine, self.process.program.dir()), name) {
                    Some(file) => because(
                        &format!(
                            "its build has left {}, where only `cargo run` looks",
                            show(&file.found)
                        ),
                        &[&bundle],
                    ),
                    None => (
                        None,
                        vec![format!(
                            "install the package that has {name}; if the program's own build made it, {ship}"
                        )],
                    ),
                }
            }
        }
    }

    /// Points at an install here that has the library `name`, or says how to get such an install.
    fn for_sdk_library(&self, name: &SdkLibraryName, built: Option<&RecordedSdk>) -> Vec<String> {
        let machine = self.solver.machine;
        let request = Request::dependency(name.sdk);
        let mut installs = self.solver.installs(&request, &[], Reach::EVERYWHERE);
        if let Some(file) = installs.find_map(|install| install.provide(machine, name)) {
            let mut fixes = Vec::new();
            let dir = parent(&file.found);
            if machine.library(dir, &name.name).is_some() {
                fixes.push(
                    match machine.is_native && machine.conventions().has_run_paths {
                        true => shell::prepend(machine.conventions().variable, dir),
                        false => format!("put {} beside the program", show(&file.found)),
                    },
                );
            }
            fixes.push(format!(
                "{REBUILD} with mlfind::link(\"{}\") in its build script; that finds {}",
                name.sdk.name,
                show(&file.found)
            ));
            return fixes;
        }
        let mut requirement = built.map_or_else(
            || Requirement::any(name.sdk),
            |built| built.requirement.clone(),
        );
        let from_name = name.sdk.versions.from_name;
        let release = name.major().and_then(|major| from_name(&[major]));
        let release = release.map(|release| VersionReq::series(release.release()));
        requirement.bounds = requirement.bounds.and(&release.unwrap_or_default());
        if let Some(part) = name.part.filter(|part| !part.extra.is_empty()) {
            requirement.add(part.extra, Need::Required);
        }
        let (_, unmet) = self
            .solver
            .choose(vec![Request::direct(requirement, Purpose::Load)]);
        let fix = unmet.iter().find_map(|unmet| {
            explain_unmet(self.solver, unmet)
                .error
                .fixes()
                .first()
                .cloned()
        });
        vec![fix.unwrap_or_else(|| format!("install {}", name.name))]
    }
}

/// The folders that `cargo run` would put on the loader's path, for a program in the folder `dir`.
pub(crate) fn build_dirs(machine: &Machine, dir: &Path) -> Vec<PathBuf> {
    let mut dirs = vec![dir.to_owned(), dir.join("deps")];
    for output in machine.disk.glob(dir, "build/*/output") {
        let output = read_text(&output).unwrap_or_default();
        for (_, value) in output
            .lines()
            .filter_map(|line| line.split_once("rustc-link-search="))
        {
            let path = Path::new(value.strip_prefix("native=").unwrap_or(value));
            // mlfind's own folders there have only stubs for the linker.
            if path.starts_with(dir) && !parent(path).ends_with("out/mlfind") {
                dirs.push(path.to_owned());
            }
        }
    }
    dirs
}

impl RecordedSdk {
    pub(crate) fn built_against(&self) -> String {
        let version = self.version.as_ref().map(|version| format!(" {version}"));
        format!(
            "it was built against {}{}",
            self.requirement.sdk.title,
            version.unwrap_or_default()
        )
    }

    /// What has become of the install that the program was built against, if it has changed.
    fn change(&self, machine: &Machine) -> Option<String> {
        if !self.path.is_absolute() || self.requirement.requires(STATIC) {
            return None;
        }
        let sdk = self.requirement.sdk;
        let dir = parent(&self.path);
        let others = machine
            .named_in(sdk, dir, sdk.main.stem)
            .into_iter()
            .map(|(path, _)| path);
        let now = [self.path.clone()]
            .into_iter()
            .chain(others)
            .find_map(|path| machine.open(&path).ok());
        match now.map(|file| Install::around(machine, sdk, file).version) {
            None => Some(format!(
                "{} in {}, which is gone",
                self.built_against(),
                show(dir)
            )),
            Some(Some(now)) if self.version.as_ref() != Some(&now) => Some(format!(
                "{}; that environment now has {now}",
                self.built_against()
            )),
            Some(_) => None,
        }
    }
}
