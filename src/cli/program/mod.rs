//! Whether a built program will start on this machine and work as it was built to. It is never run.

mod changes;
pub(super) mod gpu;
pub(super) mod output;
mod providers;

use std::path::{Path, PathBuf};

use crate::advice::program::{Program, build_dirs};
use crate::formats::record::Record;
use crate::formats::text_after;
use crate::resolve::{Install, Solver, release_in};
use crate::runtime::launch;
use crate::spec::{
    BINDINGS, Error, SdkLibraryName, Severity, drivers, holds_stubs, push_new, quote, show,
};
use crate::system::{
    Blame, Diagnostic, DriverStatus, File, Launch, LoadPlan, Machine, Process, Reason, Running,
    rooted,
};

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
    /// Whether a runtime is linked into it that opens providers from the program's folder.
    pub(crate) has_runtime_inside: bool,
    /// Those of them that lie there, each by its name.
    pub(crate) providers: Vec<(String, PathBuf)>,
    /// The folders that it looks in for what was shipped with it.
    shipped_dirs: Vec<PathBuf>,
    /// An error says why it won't start, or won't work as it was built to.
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The GPU that it would use, or why it would use none. `None` if that was not looked into.
    pub(crate) gpu: Option<Result<String, String>>,
}

/// How a program is started.
#[derive(Clone, Copy)]
pub(crate) enum Start<'a> {
    /// From this folder, with this process's variables.
    Here,
    /// The same, and with the folders that `cargo run` puts on the loader's path.
    AsCargoRuns,
    /// From a bundle, with no variable. It must then meet all that `link` asks. The function gives
    /// the path that users know each of the staged files by.
    Shipped(&'a dyn Fn(&Path, Severity) -> PathBuf),
}

impl Start<'_> {
    fn shown(self, path: &Path, severity: Severity) -> PathBuf {
        match self {
            Start::Here | Start::AsCargoRuns => path.to_owned(),
            Start::Shipped(shown) => shown(path, severity),
        }
    }
}

pub(crate) fn examine(solver: &Solver, path: &Path, start: Start) -> Result<ProgramReport, Error> {
    let machine = solver.machine;
    let (program, record) = launch::open(path, &machine.target)?;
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
            Start::AsCargoRuns => {
                let mut launch = launch::from_here(machine, &program);
                launch
                    .library_path
                    .extend(build_dirs(machine, program.dir()));
                launch
            }
            Start::Shipped(_) => Launch {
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
    };
    let (prediction, _) = launch::predict(&process, &record);
    let mut report = ProgramReport {
        path: start.shown(&program.path, Severity::Warning),
        foreign_target: (!machine.is_native).then(|| machine.target.triple.clone()),
        record: record.clone(),
        plan: prediction.plan,
        shipped_dirs: Running {
            program: Some(program.path.clone()),
            ..Running::default()
        }
        .shipped_dirs(),
        ..ProgramReport::default()
    };
    report.check_file(machine, &program);
    report.add_installs(machine, start);
    report.add_providers(machine, &program);
    for bindings in BINDINGS {
        // Only a program that looks the function up has its name among its constants.
        let looks_up = || text_after(&program.path, bindings.eager.function, &|_| true).is_some();
        let release = release_in(&program.path, bindings);
        match release.and_then(|release| bindings.would_panic(&release)) {
            Some(panic) if looks_up() => report.diagnostics.push(Diagnostic::warning(panic)),
            _ => {}
        }
    }
    report.compare_versions();
    let advisor = Program {
        solver,
        process: &process,
        record: &record,
    };
    let mut faults = prediction.faults;
    faults.extend(
        report
            .gpu_faults(machine)
            .into_iter()
            .map(|reason| (Blame::NOBODY, reason)),
    );
    for (severity, reasons) in [
        (Severity::Error, faults),
        (Severity::Warning, prediction.warnings),
    ] {
        for (_, mut reason) in reasons {
            for path in reason.paths_mut() {
                *path = start.shown(path, severity);
            }
            match severity {
                Severity::Error => advisor
                    .diagnose(&reason)
                    .into_iter()
                    .for_each(|found| report.add(found)),
                Severity::Warning => report.add(Diagnostic::new(severity, reason)),
            }
        }
    }
    report.compare_files(start);
    report.compare_with_project(solver);
    if let Start::Here = start {
        report.judge_gpu(machine);
    }
    Ok(report)
}

impl ProgramReport {
    pub(crate) fn add(&mut self, diagnostic: Diagnostic) {
        push_new(&mut self.diagnostics, diagnostic);
    }

    /// The file `name` in one of the folders that it looks in.
    pub(crate) fn shipped_file(&self, name: &str) -> Option<PathBuf> {
        self.shipped_dirs
            .iter()
            .map(|dir| dir.join(name))
            .find(|path| path.exists())
    }

    /// Whether it will start, and work as it was built to.
    pub(crate) fn is_sound(&self) -> bool {
        self.texts(Severity::Error).is_empty()
    }

    pub(crate) fn texts(&self, severity: Severity) -> Vec<String> {
        let diagnostics = self
            .diagnostics
            .iter()
            .filter(|found| found.severity == severity);
        diagnostics.map(|found| found.reason.to_string()).collect()
    }

    pub(crate) fn fixes(&self) -> Vec<String> {
        let mut fixes = Vec::new();
        for fix in self.diagnostics.iter().flat_map(|found| &found.fixes) {
            push_new(&mut fixes, fix.clone());
        }
        fixes
    }

    /// Adds what would make the kernel refuse the program before the loader runs.
    fn check_file(&mut self, machine: &Machine, program: &File) {
        let (Some(root), true) = (machine.root(), program.binary.is_program) else {
            return;
        };
        if let Some(interpreter) = &program.binary.interpreter {
            if machine.open(&rooted(root, interpreter.as_ref())).is_err() {
                self.add(Diagnostic::error(
                    format!("its interpreter {interpreter} was not found; a shell would say that the program itself is missing"),
                    &["use a build of the program for this system, or install the C library that has that file"]));
            }
        }
        if machine.is_native && !is_executable(&program.path) {
            let fix = format!("chmod +x {}", quote(&show(&self.path)));
            self.add(Diagnostic::error(
                "it has no permission to be executed".to_owned(),
                &[&fix],
            ));
        }
    }

    /// Lists the SDKs that it will load, and warns of the driver that they will get.
    fn add_installs(&mut self, machine: &Machine, start: Start) {
        for library in &self.plan.libraries {
            let name = library.file.own_name();
            let driver = drivers().find(|driver| driver.is_called(&name));
            if let (Some(driver), true) = (driver, holds_stubs(library.file.dir())) {
                let stub = DriverStatus::Stub(library.file.found.clone()).fault(driver, None);
                self.diagnostics.extend(
                    stub.map(|fault| Diagnostic::new(Severity::Warning, Reason::Driver(fault))),
                );
            }
            let Some(name) = SdkLibraryName::of(&name).filter(SdkLibraryName::is_main) else {
                continue;
            };
            let mut install = Install::around(machine, name.sdk, library.file.clone());
            let fault = name.sdk.driver.and_then(|driver| {
                machine
                    .driver(driver)
                    .fault(driver, install.version.as_ref())
            });
            if let Some(fault) = fault.filter(|fault| !fault.is_absence()) {
                self.diagnostics
                    .push(Diagnostic::new(Severity::Warning, Reason::Driver(fault)));
            }
            install.root = start.shown(&install.root, Severity::Warning);
            install.main.path = start.shown(&install.main.path, Severity::Warning);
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
