//! `--program`: whether a built program will start, and its bundle.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};

use super::{ProgramReport, Start};
use crate::api::Finder;
use crate::cli::console::{Console, coloured, print_error};
use crate::cli::json::{optional, path};
use crate::cli::min_versions::MinVersions;
use crate::cli::options::{Options, OutputFormat};
use crate::cli::{Stop, bundle};
use crate::resolve::Solver;
use crate::runtime::launch;
use crate::spec::{Severity, one_line, show};
use crate::system::Diagnostic;

/// Whether the program, or with `--bundle` its copy, will start.
pub(in crate::cli) fn run(
    finder: &Finder,
    file: &Path,
    options: &Options,
    console: &Console,
) -> Result<bool, Stop> {
    let examined = match &options.bundle {
        Some(dir) => bundle::program::run(finder, file, dir, &options.layout(), console),
        None => examine(finder, file),
    };
    match (&examined, console.format) {
        (Ok((report, min_versions)), OutputFormat::Json) => {
            console.print(&as_json(report, min_versions))
        }
        (Ok((report, min_versions)), _) => {
            console.print(&as_text(report));
            match (&options.bundle, report.is_sound()) {
                (Some(_), true) => console.print(&min_versions.as_text()),
                (Some(_), false) => print_error(&coloured(
                    "error: the folder would not be whole, so nothing was copied",
                )),
                (None, _) => {}
            }
        }
        // The JSON has the same keys whether or not the file could be read.
        (Err(stop), OutputFormat::Json) => {
            let report = ProgramReport {
                diagnostics: vec![Diagnostic::error(stop.why.clone(), &[])],
                path: file.to_owned(),
                ..ProgramReport::default()
            };
            console.print(&as_json(&report, &MinVersions::default()));
        }
        (Err(_), _) => {}
    }
    Ok(examined?.0.is_sound())
}

fn examine(finder: &Finder, file: &Path) -> Result<(ProgramReport, MinVersions), Stop> {
    let machine = finder.machine_for_program(file)?;
    let report = super::examine(
        &Solver::new(&machine, finder.plain_query(Vec::new())),
        file,
        Start::Here,
    )?;
    let (program, _) = launch::open(file, &machine.target)?;
    let mut files = vec![(program.file_name(), program.binary)];
    files.extend(
        report
            .plan
            .shipped()
            .map(|library| (library.location.name.clone(), library.file.binary.clone())),
    );
    let named = report
        .plan
        .shipped()
        .flat_map(|library| library.named_files());
    let names: HashSet<String> = named.map(|(name, _)| name.to_lowercase()).collect();
    let mut min_versions = MinVersions::of(&machine, files, &|name| {
        names.contains(&name.to_lowercase())
    });
    min_versions.add_lazy(&machine, &report.record);
    Ok((report, min_versions))
}

fn as_text(report: &ProgramReport) -> String {
    let mut lines = Vec::new();
    for install in &report.installs {
        let version = install
            .version
            .as_ref()
            .map_or("?".to_owned(), ToString::to_string);
        lines.push(format!(
            "{} {version}  {}",
            install.sdk.name,
            show(&install.main.path)
        ));
    }
    lines.extend(report.gpu.as_ref().map(|gpu| match gpu {
        Ok(device) => format!("it can use the GPU {device}"),
        Err(why) => format!("the GPU would not be used: {why}"),
    }));
    lines.extend(report.texts(Severity::Error));
    lines.extend(
        report
            .texts(Severity::Warning)
            .iter()
            .map(|warning| format!("warning: {warning}")),
    );
    for (index, fix) in report.fixes().iter().enumerate() {
        lines.push(format!("{}: {fix}", if index == 0 { "fix" } else { " or" }));
    }
    let details: String = lines
        .iter()
        .map(|line| format!("  {}\n", one_line(line)))
        .collect();
    let program = show(&report.path);
    let place = report
        .foreign_target
        .as_ref()
        .map_or("here".to_owned(), |triple| format!("on {triple}"));
    if !report.is_sound() {
        return coloured(&format!("{program} will not work {place}\n{details}"));
    }
    match report.plan.left_to_device.as_slice() {
        [] => format!("{program} will start {place}\n{details}"),
        names => format!(
            "{program} will start {place}, if that system has {}\n{details}",
            one_line(&names.join(", "))
        ),
    }
}

fn as_json(report: &ProgramReport, min_versions: &MinVersions) -> String {
    let sdks = report.installs.iter().map(|install| {
        json!({
            "name": install.sdk.name,
            "version": optional(install.version.as_ref()),
            "path": path(&install.main.path),
        })
    });
    let mut report = json!({
        "format": 1,
        "program": path(&report.path),
        "starts": report.is_sound(),
        "sdks": sdks.collect::<Value>(),
        "problems": report.texts(Severity::Error),
        "warnings": report.texts(Severity::Warning),
        "fixes": report.fixes(),
        "gpu": report.gpu.as_ref().map(|gpu| json!({ "device": gpu.as_ref().ok(), "reason": gpu.as_ref().err() })),
    });
    min_versions.add_to(&mut report);
    format!("{report:#}\n")
}
