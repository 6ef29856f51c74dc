//! The bundle of a built program.

use std::path::{Path, PathBuf};

use super::{Bundle, Layout, Order, Shipped, gather, relocate};
use crate::api::Finder;
use crate::cli::Stop;
use crate::cli::console::Console;
use crate::cli::min_versions::MinVersions;
use crate::cli::program::{ProgramReport, Start, examine};
use crate::resolve::Solver;
use crate::spec::{Error, Severity, is_driver_dir, is_driver_library, show};
use crate::system::{Diagnostic, LoadTime, LoadedLibrary, Provenance, parent};

const OWN_FOLDER: &str = "bundle it into another folder, or give it a --lib-dir of its own";

/// Bundles the program at `path`, unless its copy would have a problem. The report is the copy's.
pub(in crate::cli) fn run(
    finder: &Finder,
    path: &Path,
    dir: &Path,
    layout: &Layout,
    console: &Console,
) -> Result<(ProgramReport, MinVersions), Stop> {
    let name = path
        .file_name()
        .and_then(|name| name.to_str())
        .ok_or(format!("{path:?} has no name in UTF-8"))?;
    let machine = finder.machine_for_program(path)?;
    if layout.bin != layout.lib && !machine.conventions().has_run_paths {
        return Err(Error::invalid("Windows looks for DLLs only beside the program; give --bin-dir and --lib-dir the same folder".to_owned()).into());
    }
    let solver = Solver::new(&machine, finder.plain_query(Vec::new()));
    let original = examine(&solver, path, Start::AsCargoRuns)?;

    let wanted = libraries_of(&original);
    let mut libraries = gather(
        wanted
            .iter()
            .map(|(name, file)| (name.as_str(), file.as_path())),
        &layout.lib,
    )?;
    let mut program = gather([(name, original.path.as_path())], &layout.bin)?.remove(0);
    relocate::all(&machine, layout, &mut program, &mut libraries)?;
    // A runtime that is linked into the program looks for these in the program's own folder.
    libraries.extend(gather(
        original
            .providers
            .iter()
            .map(|(name, file)| (name.as_str(), file.as_path())),
        &layout.bin,
    )?);
    let mut linked_in = original.record.sdks.clone();
    linked_in.retain(|sdk| sdk.requirement.is_linked_in());
    let order = Order {
        dir,
        layout,
        libraries,
        program: Some(program),
        linked_in,
        sdks: Vec::new(),
    };
    let mut bundle = Bundle::stage(&machine, order)?;

    let staging = bundle.folder.staging();
    // If there is an error, the folder is never made, and the source is what needs mending.
    let shown = |path: &Path, severity| {
        let source = bundle
            .files
            .iter()
            .find(|file| file.paths().any(|name| staging.join(name) == path));
        match (source, path.strip_prefix(staging)) {
            (Some(file), _) if severity == Severity::Error => file.source.clone(),
            (_, Ok(inside)) => bundle.folder.dir().join(inside).components().collect(),
            _ => path.to_owned(),
        }
    };
    let mut report = examine(
        &solver,
        &staging.join(&layout.bin).join(name),
        Start::Shipped(&shown),
    )?;
    refuse_strays(&mut report, staging);
    let is_systems = |name: &str| {
        let mut loaded = report.plan.libraries.iter();
        loaded
            .any(|library| library.location.name == name && !library.file.path.starts_with(staging))
    };
    let mut min_versions = bundle.min_versions(&machine, &is_systems);
    min_versions.add_lazy(&machine, &report.record);
    // The fixes of a folder that was never made are of no use, so the sources' are given.
    let is_in_the_way = |library: &LoadedLibrary| {
        let name = library.location.path();
        name.starts_with(staging)
            && bundle
                .files
                .iter()
                .flat_map(Shipped::paths)
                .all(|shipped| staging.join(shipped) != name)
    };
    let fixes = if original.is_sound() && report.plan.libraries.iter().any(is_in_the_way) {
        vec![OWN_FOLDER.to_owned()]
    } else if original.is_sound() {
        vec![relocate::REBUILD.to_owned()]
    } else {
        original.fixes()
    };
    for diagnostic in &mut report.diagnostics {
        if diagnostic.severity == Severity::Error {
            diagnostic.fixes.clone_from(&fixes);
        }
    }
    if report.installs.is_empty() && report.record.sdks.is_empty() && !original.has_runtime_inside {
        bundle.warnings.push(format!(
            "{name} links no SDK. If it calls mlfind::load, add that SDK: mlfind --bundle {} 'REQUIREMENT'",
            crate::spec::text::quote(&show(dir))
        ));
    }
    if report.is_sound() {
        spare_others(finder, &bundle)?;
        let warnings = bundle.warnings.clone();
        bundle.publish(console)?;
        if console.prints_data() {
            report
                .diagnostics
                .extend(warnings.into_iter().map(Diagnostic::warning));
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
    for (name, file) in program.plan.shipped().flat_map(LoadedLibrary::named_files) {
        more.push((name.to_owned(), file.to_owned()));
    }
    // The note of a program that is in a bundle already has only names.
    for file in &program.record.files {
        more.extend(
            program
                .shipped_file(&file.name)
                .and_then(|path| Some((file.name.clone(), path.canonicalize().ok()?))),
        );
    }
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
            && library.load_time != LoadTime::OptionalDlopen
            && !library.file.path.starts_with(folder)
    });
    report.diagnostics.extend(strays.map(|library| {
        Diagnostic::error(
            format!(
                "it would load {}, which is outside the folder",
                show(&library.file.found)
            ),
            &[],
        )
    }));
}

/// Fails if a program that is in the folder already, and starts there, would not start beside the new files.
pub(in crate::cli) fn spare_others(finder: &Finder, bundle: &Bundle) -> Result<(), Stop> {
    let (dir, staging) = (bundle.folder.dir(), bundle.folder.staging());
    let shown = |path: &Path, _| dir.join(path.strip_prefix(staging).unwrap_or(path));
    let errors = |program: PathBuf| {
        let machine = finder.machine_for_program(&program).ok()?;
        let report = examine(
            &Solver::new(&machine, finder.plain_query(Vec::new())),
            &program,
            Start::Shipped(&shown),
        )
        .ok()?;
        Some(report.texts(Severity::Error))
    };
    for name in &bundle.merge.other_programs {
        let after = errors(staging.join(name)).unwrap_or_default();
        if !after.is_empty() && errors(dir.join(name)).is_some_and(|before| before.is_empty()) {
            let program = show(&dir.join(name));
            return Err(format!(
                "{program} would no longer start: {}; nothing was copied\n  fix: {OWN_FOLDER}",
                after.join("; ")
            )
            .into());
        }
    }
    Ok(())
}
