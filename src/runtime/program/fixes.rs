//! What to do about each fault of a built program.

use super::ProgramReport;
use crate::diagnose::{self, shell};
use crate::install::catalog::Reach;
use crate::loader::Process;

use crate::machine::disk::parent;
use crate::reason::Reason;
use crate::requirement::{Need, Requirement};
use crate::sdk::{self, SdkLibraryName, is_driver_library};
use crate::select::{Purpose, Request};
use crate::solve::Solver;
use crate::text::{base_name, push_new, quote, show};
use crate::version::VersionReq;

pub(super) const REBUILD: &str = "rebuild the program";

pub(super) fn add(solver: &Solver, process: &Process, reason: &Reason, report: &mut ProgramReport) {
    let fix = match reason {
        Reason::MissingLibrary {
            unfit: Some(unfit), ..
        } => return add(solver, process, unfit, report),
        Reason::MissingLibrary { chain, .. } => {
            return for_missing(solver, process, chain.last(), report);
        }
        Reason::MissingRuntime { fix, .. } | Reason::OldRuntime { fix, .. } => fix.to_string(),
        Reason::Unreadable(file, _) => format!("install or copy {} again", show(file)),
        Reason::MissingVersion { .. }
        | Reason::NewerThanToolchain { .. }
        | Reason::MissingSymbols { .. } => {
            format!("{REBUILD} on this machine, or upgrade the library that is too old")
        }
        Reason::NewerThanTarget { wanted, limit, .. } => format!(
            "raise the target's glibc to {wanted}, or build with `cargo zigbuild --target {}.{limit}`",
            solver.machine.target.triple
        ),
        Reason::VersionOfNoDependency { chain, .. } => format!(
            "replace {}: a tool has renamed its dependency, and not the version need",
            chain.last()
        ),
        Reason::ExecutableStack(file) => {
            format!("patchelf --clear-execstack {}", quote(&show(file)))
        }
        _ => format!("put back the files that it was built with, or {REBUILD}"),
    };
    report.fix(fix);
}

/// `entry` is a `DT_NEEDED` entry for which the loader finds no file.
fn for_missing(solver: &Solver, process: &Process, entry: &str, report: &mut ProgramReport) {
    let machine = solver.machine;
    let name = base_name(entry);
    let sdk_name = SdkLibraryName::of(name);
    let mut recorded = report.record.sdks.iter();
    let recorded = recorded
        .find(|own| {
            sdk_name
                .as_ref()
                .is_some_and(|name| name.sdk == own.requirement.sdk)
        })
        .cloned();
    let program = quote(&show(&report.path));
    let uses_origin = process
        .program
        .binary
        .run_path
        .iter()
        .map(String::as_str)
        .chain([entry])
        .any(|path| path.starts_with(['$', '@']));
    let is_at_its_source = report
        .record
        .files
        .iter()
        .any(|file| file.name == name && file.source.exists());
    let uncached = machine
        .configured_dirs()
        .iter()
        .find_map(|dir| machine.library(dir, name))
        .filter(|file| file.found.ends_with(entry));

    let (cause, fix) = if process.launch.is_secure && uses_origin {
        let cause = "it is setuid or setgid, so the loader ignores `$ORIGIN` in it".to_owned();
        (
            Some(cause),
            format!("chmod ug-s {program}, or {REBUILD} with absolute paths"),
        )
    } else if let Some(file) = uncached {
        let cause = format!("{} is not in the loader's cache", show(&file.found));
        (Some(cause), "sudo ldconfig".to_owned())
    } else if is_driver_library(name) {
        (
            None,
            format!(
                "install the {}; in a container, pass the GPU through",
                sdk::HOST_DRIVER.title
            ),
        )
    } else if let Some(change) = recorded
        .as_ref()
        .and_then(|recorded| recorded.change(machine))
    {
        (Some(change), REBUILD.to_owned())
    } else if is_at_its_source && uses_origin {
        let cause = "it was built with MLFIND_RPATH=origin, so it looks for libraries in its own folder; `cargo install` copies none there";
        report.fix(format!("{REBUILD} without MLFIND_RPATH"));
        (
            Some(cause.to_owned()),
            format!("mlfind --program {program} --bundle DIR, and run it from there"),
        )
    } else if is_at_its_source && !machine.conventions().has_run_paths {
        let cause =
            "Windows looks for DLLs beside the program, and `cargo install` copies none there";
        (
            Some(cause.to_owned()),
            format!("mlfind --program {program} --bundle DIR, and run it from there"),
        )
    } else if report
        .record
        .files
        .iter()
        .any(|file| file.name == name && !file.source.is_absolute())
    {
        (
            None,
            format!("put {name} back beside the program, or unpack the program's folder again"),
        )
    } else if let Some(file) = report
        .record
        .files
        .iter()
        .find(|file| file.name == name && !file.source.exists())
    {
        let cause = format!("it was built with {}, which is gone", show(&file.source));
        (
            Some(cause),
            format!("{REBUILD}, and give it its own copy: mlfind --program PROGRAM --bundle DIR"),
        )
    } else if let Some(name) = sdk_name {
        return for_sdk_library(
            solver,
            &name,
            recorded.map(|recorded| recorded.requirement),
            report,
        );
    } else {
        (None, format!("install the package that has {name}"))
    };
    if let Some(cause) = cause {
        push_new(&mut report.problems, cause);
    }
    report.fix(fix);
}

/// Points at an install here that has the library `name`, or says how to get such an install.
fn for_sdk_library(
    solver: &Solver,
    name: &SdkLibraryName,
    built: Option<Requirement>,
    report: &mut ProgramReport,
) {
    let machine = solver.machine;
    let request = Request::dependency(name.sdk);
    let mut installs = solver.installs(&request, &[], Reach::EVERYWHERE);
    if let Some(file) = installs.find_map(|install| install.provide(machine, name)) {
        let dir = parent(&file.found);
        if machine.library(dir, &name.name).is_some() {
            report.fix(
                match machine.is_native && machine.conventions().has_run_paths {
                    true => shell::prepend(machine.conventions().variable, dir),
                    false => format!("put {} beside the program", show(&file.found)),
                },
            );
        }
        return report.fix(format!(
            "{REBUILD} with mlfind::link(\"{}\") in its build script; that finds {}",
            name.sdk.name,
            show(&file.found)
        ));
    }
    let mut requirement = built.unwrap_or_else(|| Requirement::any(name.sdk));
    let major = if name.sdk.is_toolkit() {
        name.toolkit_major()
    } else {
        name.number
    };
    let release = major.map(|major| VersionReq::series(&(name.sdk.versions.from_name)(&[major])));
    requirement.bounds = requirement.bounds.and(&release.unwrap_or_default());
    if let Some(part) = name.part.filter(|part| !part.extra.is_empty()) {
        requirement.add(part.extra, Need::Required);
    }
    let resolution = diagnose::resolve(solver, vec![Request::user(requirement, Purpose::Load)]);
    let fix = resolution
        .failures
        .iter()
        .find_map(|failure| failure.error.fixes().first());
    report.fix(
        fix.cloned()
            .unwrap_or_else(|| format!("install {}", name.name)),
    );
}
