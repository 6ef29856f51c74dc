//! Whether a built program will start on this machine and work as it was built to. It is never run.

mod changes;
mod fixes;
mod gpu;

use std::path::{Path, PathBuf};

use super::launch;
use super::record::Record;
use crate::error::Error;
use crate::inspect::FileError;
use crate::install::Install;
use crate::loader::search::Launch;
use crate::loader::{self, LoadPlan, Process};
use crate::machine::Machine;
use crate::machine::disk::{File, rooted};
use crate::sdk::{SdkLibraryName, holds_stubs, is_driver_library};
use crate::solve::Solver;
use crate::solve::warnings::against_driver;
use crate::target::Target;
use crate::text::{push_new, quote, show};

/// A program, as this machine's loader sees it.
#[derive(Default)]
pub(crate) struct ProgramReport {
    /// Its path, with links resolved.
    pub(crate) path: PathBuf,
    /// Its triple, if that is not this machine's.
    pub(crate) foreign_target: Option<String>,
    /// What its notes say of its build.
    pub(crate) record: Record,
    pub(crate) plan: LoadPlan,
    /// The SDKs whose main libraries it will load.
    pub(crate) installs: Vec<Install>,
    /// Why it won't start, or won't work as it was built to.
    pub(crate) problems: Vec<String>,
    pub(crate) warnings: Vec<String>,
    pub(crate) fixes: Vec<String>,
    /// The GPU that it would use, or why it would use none. `None` if that was not looked into.
    pub(crate) gpu: Option<Result<String, String>>,
}

/// Reads a program or a cdylib, and what its notes say of its build.
pub(crate) fn open(path: &Path, target: &Target) -> Result<(File, Record), Error> {
    launch::open(path, target).map_err(|error| match error {
        FileError::NotALibrary | FileError::Empty => {
            Error::incompatible(format!("{} is not a compiled program", show(path)))
        }
        _ => Error::incompatible(format!("{} {error}", show(path))),
    })
}

/// How a program is started.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Start {
    /// From this folder, with this process's variables.
    Here,
    /// From a bundle, with no variable. It must then meet all that `link` asks.
    Shipped,
}

pub(crate) fn examine(solver: &Solver, path: &Path, start: Start) -> Result<ProgramReport, Error> {
    let machine = solver.machine;
    let (program, record) = open(path, &machine.target)?;
    let (built, wanted) = (program.binary.architecture, machine.target.architecture);
    if built != wanted {
        return Err(Error::incompatible(format!(
            "{} is built for {built}, and not for {wanted}",
            show(path)
        )));
    }
    let process = Process {
        machine,
        launch: match start {
            Start::Here => launch::from_here(machine, &program),
            Start::Shipped => Launch {
                binds_now: true,
                reads_cache: true,
                is_elsewhere: true,
                program_dir: Some(program.dir().to_owned()),
                ..Launch::default()
            },
        },
        program: program.clone(),
        loaded: Vec::new(),
        is_recorded: &|name| {
            record
                .files
                .iter()
                .any(|file| file.name.eq_ignore_ascii_case(name))
        },
        select: &|sdk, main| launch::select(machine, &record, sdk, main),
    };
    let prediction = loader::predict(&process);
    let mut report = ProgramReport {
        path: program.path.clone(),
        foreign_target: (!machine.is_native).then(|| machine.target.triple.clone()),
        record: record.clone(),
        plan: prediction.plan,
        ..ProgramReport::default()
    };
    report.check_file(machine, &program);
    report.add_installs(machine);
    report.compare_versions();
    for (_, reason) in &prediction.faults {
        report.problems.push(reason.to_string());
        fixes::add(solver, &process, reason, &mut report);
    }
    report.warnings.extend(
        prediction
            .warnings
            .iter()
            .map(|(_, reason)| reason.to_string()),
    );
    report.compare_files();
    report.compare_with_project(solver);
    report.judge_named_gpu(machine);
    if start == Start::Here {
        report.judge_gpu(machine);
    }
    Ok(report)
}

impl ProgramReport {
    fn fix(&mut self, fix: String) {
        push_new(&mut self.fixes, fix);
    }

    /// Adds what would make the kernel refuse the program before the loader runs.
    fn check_file(&mut self, machine: &Machine, program: &File) {
        let (Some(root), true) = (machine.root(), program.binary.is_program) else {
            return;
        };
        if let Some(interpreter) = &program.binary.interpreter {
            if machine.open(&rooted(root, interpreter.as_ref())).is_err() {
                self.problems.push(format!("its interpreter {interpreter} was not found; a shell would say that the program itself is missing"));
                self.fix("use a build of the program for this system, or install the C library that has that file".to_owned());
            }
        }
        if machine.is_native && !is_executable(&program.path) {
            self.problems
                .push("it has no permission to be executed".to_owned());
            self.fix(format!("chmod +x {}", quote(&show(&program.path))));
        }
    }

    /// Lists the SDKs that it will load, and warns of the driver that they will get.
    fn add_installs(&mut self, machine: &Machine) {
        for library in &self.plan.libraries {
            let name = library.file.own_name();
            if is_driver_library(&name) && holds_stubs(library.file.dir()) {
                let stub = show(&library.file.found);
                self.warnings.push(format!(
                    "{stub} is a stub for linking, so the program will find no GPU"
                ));
            }
            let Some(name) = SdkLibraryName::of(&name).filter(SdkLibraryName::is_main) else {
                continue;
            };
            let install = Install::around(machine, name.sdk, library.file.clone());
            let driver = name.sdk.driver.and_then(|driver| machine.driver(driver));
            if let Some((version, driver)) = install.version.as_ref().zip(driver) {
                self.warnings.extend(
                    against_driver(name.sdk, version, &driver)
                        .map(|(_, problem)| problem.to_string()),
                );
            }
            self.installs.push(install);
        }
    }
}

fn is_executable(_program: &Path) -> bool {
    #[cfg(unix)]
    return _program
        .metadata()
        .is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o111 != 0);
    #[cfg(not(unix))]
    true
}
