//! Whether a built program will start on this machine, and what to do if not. It is never run.

mod shipping;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::record::{Record, RecordedSdk};
use super::verify::Minors;
use crate::diagnose::{self, shell};
use crate::error::Error;
use crate::inspect::{self, FileError};
use crate::install::Install;
use crate::install::catalog::Reach;
use crate::install::layout::Folders;

use crate::loader::startup::Startup;
use crate::machine::Machine;
use crate::machine::disk::{self, File, parent};
use crate::reason::Reason;
use crate::requirement::{Need, Requirement};
use crate::sdk::{self, SdkLibraryName, Severity, is_driver_library};
use crate::select::{Purpose, Request};
use crate::solve::Solver;

use crate::text::{base_name, push_new, quote, show};
use crate::version::VersionReq;

/// A program, as this machine's loader sees it.
pub(crate) struct ProgramReport {
    /// Its path, with links resolved.
    pub(crate) path: PathBuf,
    /// The SDKs whose main libraries it will load.
    pub(crate) installs: Vec<Install>,
    /// Why it won't start, or won't work as it was built to.
    pub(crate) problems: Vec<String>,
    pub(crate) warnings: Vec<String>,
    pub(crate) fixes: Vec<String>,
    /// What to ship beside it: each name and file. Or why no folder would do.
    pub(crate) bundle: Result<shipping::Files, String>,
}

impl ProgramReport {
    pub(crate) fn new(path: PathBuf) -> ProgramReport {
        ProgramReport {
            path,
            installs: Vec::new(),
            problems: Vec::new(),
            warnings: Vec::new(),
            fixes: Vec::new(),
            bundle: Ok(Vec::new()),
        }
    }
}

/// One program under examination.
struct Examiner<'a> {
    solver: &'a Solver<'a>,
    machine: &'a Machine,
    note: Record,
    startup: Startup,
    verdict: ProgramReport,
}

const REBUILD: &str = "rebuild the program";

pub(crate) fn examine(solver: &Solver, path: &Path) -> Result<ProgramReport, Error> {
    let machine = solver.machine;
    let unreadable = |fault: FileError| match fault {
        FileError::NotALibrary | FileError::Empty => {
            Error::incompatible(format!("{} is not a compiled program", show(path)))
        }
        _ => Error::incompatible(format!("{} {fault}", show(path))),
    };
    let real = disk::real(path).map_err(|error| unreadable(error.into()))?;
    let (binary, notes) = inspect::program(&real, &machine.target).map_err(unreadable)?;
    if binary.architecture != machine.target.architecture {
        let built = binary.architecture;
        let here = machine.target.architecture;
        return Err(Error::incompatible(format!(
            "{} is built for {built}, and not for {here}; name its target with --target",
            show(path)
        )));
    }
    let program = File {
        path: real.clone(),
        found: real.clone(),
        binary: Arc::new(binary),
    };
    let mut examiner = Examiner {
        solver,
        machine,
        note: notes.iter().fold(Record::default(), |mut all, note| {
            all.add(Record::from_note(note));
            all
        }),
        startup: Startup::of(machine, program, &machine.loader_path()),
        verdict: ProgramReport::new(real),
    };
    examiner.verdict.bundle = examiner.files_to_ship();
    examiner.add_installs();
    for fault in examiner.startup.faults.clone() {
        examiner.add_fault(&fault);
    }
    examiner.add_lost_files();
    Ok(examiner.verdict)
}

impl Examiner<'_> {
    fn fix(&mut self, fix: String) {
        push_new(&mut self.verdict.fixes, fix);
    }

    /// Lists the SDKs that it will load, and holds each against what it was built with.
    fn add_installs(&mut self) {
        for image in &self.startup.images[1..] {
            let Some(name) = SdkLibraryName::of(&image.name).filter(SdkLibraryName::is_main) else {
                continue;
            };
            let install = Install::around(self.machine, name.sdk, image.file.clone());
            for entry in self
                .note
                .sdks
                .iter()
                .filter(|entry| entry.requirement.sdk == name.sdk)
            {
                // A library that was copied away from its package may tell only its major version.
                let is_vague = install
                    .version
                    .as_ref()
                    .is_none_or(|version| version.release().len() < 2);
                match entry.mismatch(install.version.as_ref(), Minors::AsTheSdkAllows) {
                    Some((Severity::Error, why)) => {
                        push_new(
                            &mut self.verdict.problems,
                            format!(
                                "{}, but it will load {}: {why}",
                                built_against(entry),
                                install.describe()
                            ),
                        );
                        push_new(&mut self.verdict.fixes, REBUILD.to_owned());
                    }
                    _ if is_vague || entry.version == install.version => {}
                    _ => push_new(
                        &mut self.verdict.warnings,
                        format!(
                            "{}, and it will load {}",
                            built_against(entry),
                            install.describe()
                        ),
                    ),
                }
            }
            self.verdict.installs.push(install);
        }
    }

    fn add_fault(&mut self, fault: &Reason) {
        self.verdict.problems.push(fault.to_string());
        let Reason::MissingLibrary { chain, .. } = fault else {
            return self.fix(format!(
                "{REBUILD} on this machine, or upgrade the library that is too old"
            ));
        };
        let name = base_name(chain.last());
        let sdk_name = SdkLibraryName::of(name);
        let noted = self.note.sdks.iter().find(|entry| {
            sdk_name
                .as_ref()
                .is_some_and(|name| name.sdk == entry.requirement.sdk)
        });
        if is_driver_library(name) {
            let driver = sdk::HOST_DRIVER.title;
            self.fix(format!(
                "install the {driver}; in a container, pass the GPU through"
            ));
        } else if let Some(change) = noted.and_then(|entry| self.change(entry, &entry.path)) {
            push_new(&mut self.verdict.problems, change);
            self.fix(REBUILD.to_owned());
        } else if self
            .verdict
            .bundle
            .as_ref()
            .is_ok_and(|files| files.iter().any(|(own, _)| own == name))
        {
            self.fix(format!(
                "mlfind --program {} --bundle DIR, and run it from there",
                quote(&show(&self.verdict.path))
            ));
        } else if let Some(name) = sdk_name {
            let built = noted.map(|entry| entry.clone());
            self.add_supplier(&name, built);
        } else {
            self.fix(format!("install the package that has {name}"));
        }
    }

    /// What has become of the install that the program was built against, if it has changed.
    fn change(&self, entry: &RecordedSdk, path: &Path) -> Option<String> {
        let machine = self.machine;
        let sdk = entry.requirement.sdk;
        let others = Folders::of(machine, sdk)
            .named(parent(path), sdk.main.stem)
            .into_iter()
            .map(|(path, _)| path);
        let now = [path.to_owned()]
            .into_iter()
            .chain(others)
            .find_map(|path| machine.open(&path).ok());
        match now.map(|file| Install::around(machine, sdk, file).version) {
            _ if !path.is_absolute() => None,
            None => Some(format!(
                "{} in {}, which is gone",
                built_against(entry),
                show(parent(path))
            )),
            Some(Some(now)) if entry.version.as_ref() != Some(&now) => Some(format!(
                "{}; that environment now has {now}",
                built_against(entry)
            )),
            Some(_) => None,
        }
    }

    /// Points at an install here that has the library `name`, or says how to get one.
    fn add_supplier(&mut self, name: &SdkLibraryName, built: Option<RecordedSdk>) {
        let mut supplied = None;
        self.solver.each_candidate(
            &Request::dependency(name.sdk),
            &[],
            Reach::Everywhere,
            &mut |candidate| {
                supplied = candidate
                    .install
                    .as_ref()
                    .ok()
                    .and_then(|install| install.provide(self.machine, name));
                if supplied.is_some() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            },
        );
        if let Some(file) = supplied {
            if self
                .machine
                .library(parent(&file.found), &name.name)
                .is_some()
            {
                self.fix(shell::set(
                    self.machine.loader_variable(),
                    parent(&file.found),
                ));
            }
            return self.fix(format!(
                "{REBUILD} with mlfind::link(\"{}\") in its build script; that finds {}",
                name.sdk.name,
                show(&file.found)
            ));
        }
        let mut requirement =
            built.map_or_else(|| Requirement::any(name.sdk), |entry| entry.requirement);
        let major = if name.sdk.is_toolkit() {
            name.toolkit_major()
        } else {
            name.number
        };
        let release =
            major.map(|major| VersionReq::series(&(name.sdk.versions.from_name)(&[major])));
        requirement.bounds = requirement.bounds.and(&release.unwrap_or_default());
        if let Some(part) = name.part.filter(|part| !part.extra.is_empty()) {
            requirement.add(part.extra, Need::Required);
        }
        let resolution =
            diagnose::resolve(self.solver, vec![Request::user(requirement, Purpose::Load)]);
        let mut fixes = resolution
            .failures
            .iter()
            .filter_map(|failure| failure.error.fixes().first());
        let fix = fixes
            .next()
            .cloned()
            .unwrap_or_else(|| format!("install {}", name.name));
        self.fix(fix);
    }

    /// Warns of what it opens later, where that is gone.
    fn add_lost_files(&mut self) {
        for recorded in &self.note.files {
            let (name, file) = (&recorded.name, &recorded.source);
            let is_there = |dir: &Path| dir.join(name).exists();
            let is_lost = !file.exists()
                && !self
                    .startup
                    .images
                    .iter()
                    .any(|image| is_there(parent(&image.file.found)));
            if is_lost && self.verdict.problems.is_empty() {
                self.verdict.warnings.push(format!(
                    "it was built with {}, which it may open later, and that is gone",
                    show(file)
                ));
            }
        }
    }
}

fn built_against(entry: &RecordedSdk) -> String {
    let version = entry.version.as_ref().map(|version| format!(" {version}"));
    format!(
        "it was built against {}{}",
        entry.requirement.sdk.title,
        version.unwrap_or_default()
    )
}
