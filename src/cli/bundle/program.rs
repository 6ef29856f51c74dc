//! The bundle of a built program.

use std::path::{Path, PathBuf};

use super::{Bundle, gather, relocate};
use crate::api::Finder;
use crate::cli::Stop;
use crate::cli::console::Console;
use crate::cli::min_versions::MinVersions;
use crate::loader::{Moment, Provenance};
use crate::machine::disk::parent;
use crate::runtime::program::{ProgramReport, Start, examine};
use crate::sdk::{is_driver_dir, is_driver_library};
use crate::text::show;

/// Bundles the program at `path`, unless its copy would have a problem. The report is the copy's.
pub(in crate::cli) fn run(
    finder: &Finder,
    path: &Path,
    dir: &Path,
    console: &Console,
) -> Result<(ProgramReport, MinVersions), Stop> {
    let name = path
        .file_name()
        .and_then(|name| name.to_str())
        .ok_or(format!("{path:?} has no name in UTF-8"))?;
    let machine = finder.machine_for_program(path)?;
    let solver = finder.solver(&machine, finder.sources());
    let original = examine(&solver, path, Start::Here)?;

    let wanted = libraries_of(&original);
    let mut libraries = gather(
        wanted
            .iter()
            .map(|(name, file)| (name.as_str(), file.as_path())),
    )?;
    let mut program = gather([(name, original.path.as_path())])?.remove(0);
    relocate::all(&machine, &mut program, &mut libraries)?;
    let mut bundle = Bundle::stage(&machine, libraries, Some(program), name, dir)?;

    let staging = bundle.folder.staging();
    let mut report = examine(&solver, &staging.join(name), Start::Shipped)?;
    refuse_strays(&mut report, staging);
    let is_systems = |name: &str| {
        let mut loaded = report.plan.libraries.iter();
        loaded
            .any(|library| library.location.name == name && !library.file.path.starts_with(staging))
    };
    let min_versions = bundle.min_versions(&machine, &is_systems);
    if !report.problems.is_empty() {
        blame_the_sources(&mut report, &original, &bundle);
    }
    let texts = [
        &mut report.problems,
        &mut report.warnings,
        &mut report.fixes,
    ];
    for text in texts.into_iter().flatten() {
        *text = bundle.folder.as_published(text);
    }
    report.path = bundle.folder.dir().join(name);
    for install in &mut report.installs {
        install.main.path = bundle.folder.as_published(&show(&install.main.path)).into();
    }
    if report.installs.is_empty() && report.record.sdks.is_empty() {
        bundle.warnings.push(format!(
            "{name} links no SDK. If it calls mlfind::load, add that SDK: mlfind --bundle {} 'REQUIREMENT'",
            crate::text::quote(&show(dir))
        ));
    }
    if report.problems.is_empty() {
        let warnings = bundle.warnings.clone();
        bundle.publish(console)?;
        if console.prints_data() {
            report.warnings.extend(warnings);
        }
    }
    Ok((report, min_versions))
}

/// The files that the program was built against, whatever would be loaded in their place here, and
/// then the other libraries that it loads here from outside the system.
fn libraries_of(program: &ProgramReport) -> Vec<(String, PathBuf)> {
    let recorded = program
        .record
        .files
        .iter()
        .filter(|file| file.source.exists());
    let mut files: Vec<_> = recorded
        .map(|file| (file.name.clone(), file.source.clone()))
        .collect();
    let mut more: Vec<(String, PathBuf)> = Vec::new();
    for (name, file) in program
        .plan
        .shipped()
        .flat_map(|library| library.named_files())
    {
        more.push((name.to_owned(), file.to_owned()));
    }
    // The note of a program that is in a bundle already has only names.
    let beside = program
        .record
        .files
        .iter()
        .map(|file| (file.name.clone(), program.path.with_file_name(&file.name)));
    more.extend(beside.filter_map(|(name, file)| Some((name, file.canonicalize().ok()?))));
    for (name, file) in more {
        // An import spells a DLL's name in any case.
        let is_same = |known: &String| {
            *known == name
                || name.to_lowercase().ends_with(".dll") && known.eq_ignore_ascii_case(&name)
        };
        if !files.iter().any(|(known, _)| is_same(known)) {
            files.push((name, file));
        }
    }
    files.retain(|(name, file)| !is_driver_library(name) && !is_driver_dir(parent(file)));
    files
}

/// Adds a problem for each library that the copy would take from a folder which the customer lacks.
fn refuse_strays(report: &mut ProgramReport, folder: &Path) {
    let strays = report.plan.libraries.iter().filter(|library| {
        library.provenance != Provenance::System
            && library.moment != Moment::Perhaps
            && !library.file.path.starts_with(folder)
    });
    report.problems.extend(strays.map(|library| {
        format!(
            "it would load {}, which is outside the folder",
            show(&library.file.found)
        )
    }));
}

/// The fixes of a folder that was never made are of no use, so this gives those of the sources.
fn blame_the_sources(report: &mut ProgramReport, original: &ProgramReport, bundle: &Bundle) {
    for file in &bundle.files {
        let copy = show(&bundle.folder.staging().join(&file.name));
        for text in report.problems.iter_mut().chain(&mut report.fixes) {
            *text = text.replace(&format!("{copy} "), &format!("{} ", show(&file.source)));
        }
    }
    if original.problems.is_empty() {
        report.fixes = vec![relocate::REBUILD.to_owned()];
    } else {
        report.fixes.clone_from(&original.fixes);
    }
}
