//! `--program`: whether a built program will start, and its bundle.

use std::path::Path;

use serde_json::{Value, json};

use super::console::{Console, coloured};
use super::json::{optional, path};
use super::options::{Options, OutputFormat};
use super::{Stop, bundle};
use crate::api::Finder;
use crate::runtime::program::{self, ProgramReport};
use crate::text::{one_line, show};

/// Whether the program, or with `--bundle` its copy, will start.
pub(super) fn run(
    finder: &Finder,
    file: &Path,
    options: &Options,
    console: &Console,
) -> Result<bool, Stop> {
    let examined = examine(finder, file, options, console);
    match (&examined, console.format) {
        (Ok(report), OutputFormat::Json) => console.print(&as_json(report)),
        (Ok(report), _) => console.print(&as_text(report)),
        // The JSON has the same keys whether or not the file could be read.
        (Err(stop), OutputFormat::Json) => console.print(&as_json(&ProgramReport {
            problems: vec![stop.why.clone()],
            path: file.to_owned(),
            ..ProgramReport::default()
        })),
        (Err(_), _) => {}
    }
    Ok(examined?.problems.is_empty())
}

fn examine(
    finder: &Finder,
    file: &Path,
    options: &Options,
    console: &Console,
) -> Result<ProgramReport, Stop> {
    let examine = |file: &Path| {
        let machine = finder.machine_for_program(file)?;
        program::examine(&finder.solver(&machine, finder.sources()), file)
    };
    let report = examine(file)?;
    let Some(dir) = &options.bundle else {
        return Ok(report);
    };
    let libraries: Vec<_> = report
        .record
        .files
        .iter()
        .map(|file| (file.name.clone(), file.source.clone()))
        .collect();
    let name = file
        .file_name()
        .and_then(|name| name.to_str())
        .ok_or(format!("{file:?} has no name in UTF-8"))?;
    let mut files: Vec<(&str, &Path)> = libraries
        .iter()
        .map(|(name, file)| (name.as_str(), file.as_path()))
        .collect();
    files.push((name, &report.path));
    bundle::copy(files, dir, console)?;
    Ok(examine(&dir.join(name))?)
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
    lines.extend_from_slice(&report.problems);
    lines.extend(
        report
            .warnings
            .iter()
            .map(|warning| format!("warning: {warning}")),
    );
    for (index, fix) in report.fixes.iter().enumerate() {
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
    if !report.problems.is_empty() {
        return coloured(&format!(
            "{program} will not start {place} as it was built to\n{details}"
        ));
    }
    match report.plan.left_to_device.as_slice() {
        [] => format!("{program} will start {place}\n{details}"),
        names => format!(
            "{program} will start {place}, if that system has {}\n{details}",
            one_line(&names.join(", "))
        ),
    }
}

fn as_json(report: &ProgramReport) -> String {
    let sdks = report.installs.iter().map(|install| {
        json!({
            "name": install.sdk.name,
            "version": optional(install.version.as_ref()),
            "path": path(&install.main.path),
        })
    });
    let report = json!({
        "format": 1,
        "program": path(&report.path),
        "starts": report.problems.is_empty(),
        "sdks": sdks.collect::<Value>(),
        "problems": report.problems,
        "warnings": report.warnings,
        "fixes": report.fixes,
    });
    format!("{report:#}\n")
}
