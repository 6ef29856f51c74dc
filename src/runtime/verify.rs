//! What is loaded now, against what was linked.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::launch;
use crate::formats::record::{Record, RecordedSdk};
use crate::resolve::{Install, Selected};
use crate::spec::{
    Driver, Error, Kind, Origin, Problem, ProblemKind, STATIC, Sdk, Severity, Version, file_name,
    push_new, show,
};
use crate::system::{Diagnostic, DriverStatus, Machine, Prediction, Process, Reason, disk, images};

/// Which minor versions may be loaded in place of the build's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Minors {
    /// Any newer one, and an older one if the SDK allows it.
    AsTheSdkAllows,
    OnlyTheSame,
}

/// One check of one process.
struct Verifier<'a> {
    machine: &'a Machine,
    minors: Minors,
    /// The SDKs that would fail to open something. A call into such an SDK may abort.
    broken: Vec<&'static Sdk>,
    diagnostics: Vec<Diagnostic>,
}

/// Returns the warnings, or one error for all that is wrong.
pub(crate) fn verify(
    machine: &Machine,
    record: &Record,
    minors: Minors,
) -> Result<Vec<Problem>, Error> {
    let mut verifier = Verifier {
        machine,
        minors,
        broken: Vec::new(),
        diagnostics: Vec::new(),
    };
    let loaded = images::loaded();
    let (prediction, members) = predict(machine, record, &loaded).unwrap_or_default();
    for (blame, reason) in &prediction.faults {
        verifier.add(Severity::Error, reason.kind(), reason);
        let blamed = members
            .iter()
            .enumerate()
            .filter(|(index, _)| blame.has(*index));
        verifier
            .broken
            .extend(blamed.map(|(_, member)| member.sdk()));
    }

    for (_, reason) in &prediction.warnings {
        if reason.kind() == ProblemKind::Host {
            verifier.add(Severity::Warning, reason.kind(), reason);
        }
    }
    let system = machine.operating_system();
    for entry in &record.sdks {
        let sdk = entry.requirement.sdk;
        let is_loaded = !copies_of(&loaded, sdk, sdk.main.stem).is_empty();
        // The program is built to do without these.
        if !is_loaded
            && (entry.requirement.has_jump_table()
                || entry.origin == Origin::Dependency
                    && record
                        .sdks
                        .iter()
                        .any(|sdk| sdk.requirement.has_jump_table()))
        {
            continue;
        }
        let running = verifier.check_library(entry, &loaded);
        for warning in running
            .iter()
            .flat_map(|version| system.warnings_for(sdk, version))
        {
            verifier.add(Severity::Warning, warning.kind(), warning);
        }
        if let Some(driver) = sdk.driver {
            verifier.check_driver(entry, running.as_ref(), driver);
        }
    }
    for name in &record.unknown_sdks {
        let text = format!(
            "`{name}` was linked by a newer mlfind than this program has, and was not checked"
        );
        verifier.add(Severity::Warning, ProblemKind::Other, text);
    }
    let is_error = |found: &&Diagnostic| found.severity == Severity::Error;
    let errors = verifier.diagnostics.iter().filter(is_error);
    let lines: String = errors
        .map(|error| format!("\n  {}", error.reason))
        .collect();
    if lines.is_empty() {
        return Ok(verifier
            .diagnostics
            .iter()
            .map(|warning| warning.reason.problem())
            .collect());
    }
    Err(Error::incompatible(format!(
        "what this program has loaded does not fit its build{lines}"
    )))
}

impl RecordedSdk {
    /// What is wrong with running on version `loaded`, if anything is.
    pub(crate) fn mismatch(
        &self,
        loaded: Option<&Version>,
        minors: Minors,
    ) -> Option<(Severity, String)> {
        let requirement = &self.requirement;
        let Some(loaded) = loaded else {
            self.version.as_ref()?;
            return Some((Severity::Warning, "it could not be checked".to_owned()));
        };
        if loaded.has_minor() && !requirement.bounds.matches(loaded) {
            // A build that skipped the checks may not have met its own bounds.
            let severity = Severity::error_if(requirement.is_met_by(self.version.as_ref()));
            return Some((severity, format!("that does not meet {requirement}")));
        }
        let built = self.version.as_ref()?;
        // `load_lazy!` takes any minor version within the bounds that has every function that is called.
        if requirement.has_jump_table()
            && built.part(0) == loaded.part(0)
            && minors == Minors::AsTheSdkAllows
        {
            return None;
        }
        let (severity, why) = match (built.release().get(1), loaded.release().get(1)) {
            _ if built.part(0) != loaded.part(0) => {
                (Severity::Error, "the major version must be the same")
            }
            (Some(built), Some(loaded)) if minors == Minors::OnlyTheSame && built != loaded => {
                (Severity::Error, "the same minor version was demanded")
            }
            (Some(built), Some(loaded)) if requirement.sdk.needs_same_minor && built != loaded => (
                Severity::Error,
                "its API differs from one minor version to the next",
            ),
            (Some(built), Some(loaded)) if loaded < built => (
                requirement.sdk.older_minor,
                "an older minor version may lack what the program calls",
            ),
            (Some(_), None) => (Severity::Warning, "its minor version can't be told"),
            _ => return None,
        };
        Some((severity, why.to_owned()))
    }
}

impl Verifier<'_> {
    fn add(&mut self, severity: Severity, kind: ProblemKind, text: impl std::fmt::Display) {
        push_new(
            &mut self.diagnostics,
            Diagnostic::new(severity, Reason::other(kind, text.to_string())),
        );
    }

    /// Checks each loaded copy of an SDK's main library. Returns the version that is running.
    fn check_library(&mut self, entry: &RecordedSdk, loaded: &[PathBuf]) -> Option<Version> {
        let sdk = entry.requirement.sdk;
        let mut running = entry.version.clone();
        if entry.requirement.requires(STATIC) {
            return running;
        }
        let copies = copies_of(loaded, sdk, sdk.main.stem);
        // A toolkit's import library for MSVC may be a stub that loads the DLL at the first call.
        let may_load_later = self.machine.target.env == "msvc" && sdk.is_toolkit();
        if copies.is_empty() && entry.origin == Origin::Direct && !may_load_later {
            let text = format!(
                "{} is not loaded, so it was not checked: nothing in this program calls it",
                sdk.title
            );
            self.add(Severity::Warning, ProblemKind::Other, text);
        }
        if let [first, second, ..] = copies[..] {
            let first = show(&real(first));
            let second = show(&real(second));
            let text = format!(
                "two copies of {} are loaded, and a call may reach either: {first} and {second}",
                sdk.title
            );
            // A plugin may have a toolkit of its own; only what the program links must be the only
            // one.
            let severity = Severity::error_if(entry.origin == Origin::Direct);
            self.add(severity, ProblemKind::Conflict, text);
        }
        for path in copies {
            running = self.version_of(sdk, path);
            if let Some((severity, why)) = entry.mismatch(running.as_ref(), self.minors) {
                let spell = |version: &Option<Version>| {
                    version
                        .as_ref()
                        .map_or("an unknown version".into(), Version::to_string)
                };
                let built = spell(&entry.version);
                let loaded = spell(&running);
                let text = format!(
                    "built against {} {built}, but {loaded} is loaded from {}: {why}",
                    sdk.title,
                    show(&real(path))
                );
                self.add(severity, ProblemKind::Version, text);
            }
        }
        running
    }

    /// The library's own answer, or else what its files say.
    fn version_of(&self, sdk: &'static Sdk, path: &Path) -> Option<Version> {
        let ask = if self.broken.contains(&sdk) {
            None
        } else {
            sdk.ask
        };
        // SAFETY: the library is the SDK's by its name, and the program is linked against it.
        let asked = ask.and_then(|ask| unsafe { ask(&|name| images::symbol(path, name)) });
        asked.or_else(|| Install::around(self.machine, sdk, self.machine.open(path).ok()?).version)
    }

    fn check_driver(&mut self, entry: &RecordedSdk, toolkit: Option<&Version>, driver: &Driver) {
        let sdk = entry.requirement.sdk;
        let Some(part) = sdk.driver_part() else {
            return;
        };
        // Asking the toolkit for its version may have loaded the driver, so the list is taken anew.
        let loaded = images::loaded();
        let dll = loaded
            .iter()
            .find(|path| driver.is_called(&file_name(path)));
        let status = match copies_of(&loaded, sdk, part.stem).first().copied().or(dll) {
            Some(path) => DriverStatus::of_loaded(driver, path),
            None => self.machine.driver(driver),
        };
        if let Some(fault) = status.fault(driver, toolkit) {
            let can_do_without = fault.is_absence() && !entry.requirement.requires(part.extra);
            let severity =
                Severity::error_if(!can_do_without && fault.severity() == Severity::Error);
            push_new(
                &mut self.diagnostics,
                Diagnostic::new(severity, Reason::Driver(fault)),
            );
        }
    }
}

fn real(path: &Path) -> PathBuf {
    disk::real(path).unwrap_or_else(|_| path.to_owned())
}

/// What will become of the libraries that the SDKs in this process have yet to open.
fn predict(
    machine: &Machine,
    record: &Record,
    loaded: &[PathBuf],
) -> Option<(Prediction, Vec<Arc<Selected>>)> {
    let (program, _) = launch::open(&std::env::current_exe().ok()?, &machine.target).ok()?;
    let open = |path: &PathBuf| machine.open(&std::path::absolute(path).ok()?).ok();
    Some(launch::predict(
        &Process {
            machine,
            launch: launch::from_here(machine, &program),
            program,
            loaded: loaded.iter().filter_map(open).collect(),
            is_recorded: &|_| false,
        },
        record,
    ))
}

/// Those of `loaded` that are named like the library `stem` of `sdk`.
fn copies_of<'a>(loaded: &'a [PathBuf], sdk: &Sdk, stem: &str) -> Vec<&'a PathBuf> {
    let is_copy = |path: &&PathBuf| {
        sdk.parse_name(&file_name(path), stem)
            .is_some_and(|name| name.kind == Kind::Shared)
    };
    loaded.iter().filter(is_copy).collect()
}
