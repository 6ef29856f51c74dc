//! The command's main job: what is installed, or what meets some requirements.

use std::path::Path;

use super::bundle::program::spare_others;
use super::bundle::{Bundle, Layout, Order, gather};
use super::console::{Console, coloured, print_error};
use super::findings::Findings;
use super::min_versions::MinVersions;
use super::options::{Options, OutputFormat};
use super::{Stop, check, json, pins, table};
use crate::api::{Finder, Library, Model};
use crate::spec::Error;

/// Whether all went well.
pub(super) fn run(finder: &Finder, options: &Options, console: &Console) -> Result<bool, Stop> {
    let findings = look(finder, options)?;
    let libraries = findings.libraries();
    let all_met = options.is_survey() || libraries.len() == findings.outcomes.len();
    match console.format {
        OutputFormat::Table => console.print(&table::render(&findings, options)),
        OutputFormat::Pins => {
            for outcome in &findings.outcomes {
                if let Err(error) = outcome.result() {
                    print_error(&coloured(&error.to_string()));
                }
            }
            if !all_met {
                console.print(pins::FAILED);
            } else if libraries.is_empty() {
                return Err("no SDK was found, so there is nothing to pin"
                    .to_owned()
                    .into());
            } else {
                console.print(&pins::freeze(&findings));
            }
        }
        OutputFormat::Json => {}
    }
    let mut checks = Vec::new();
    if options.check {
        checks = check::run(&libraries, options.keep.as_deref(), console)?;
    }
    let bundled = match &options.bundle {
        Some(dir) if all_met => {
            bundle(finder, &libraries, dir, &options.layout(), console).map(Some)
        }
        _ => Ok(None),
    };
    if console.format == OutputFormat::Json {
        let min_versions = bundled.as_ref().ok().and_then(Option::as_ref);
        console.print(&json::render(&findings, &checks, min_versions));
    }
    bundled?;
    if !all_met {
        return Ok(false);
    }
    if options.check && checks.is_empty() {
        return Err("no SDK was found, so there is nothing to check"
            .to_owned()
            .into());
    }
    Ok(checks.iter().all(Result::is_ok))
}

fn bundle(
    finder: &Finder,
    libraries: &[&Library],
    dir: &Path,
    layout: &Layout,
    console: &Console,
) -> Result<MinVersions, Stop> {
    let machine = finder.machine()?;
    let files = gather(
        libraries.iter().flat_map(|library| library.runtime_files()),
        &layout.lib,
    )?;
    if libraries.is_empty() {
        return Err("no requirement applies, so there is nothing to bundle"
            .to_owned()
            .into());
    }
    let mut sdks = Vec::from_iter(libraries.iter().map(|library| library.name().to_owned()));
    sdks.sort();
    let bundle = Bundle::stage(
        &machine,
        Order {
            dir,
            layout,
            libraries: files,
            program: None,
            linked_in: Vec::new(),
            sdks,
        },
    )?;
    spare_others(finder, &bundle)?;
    let min_versions = bundle.min_versions(&machine, &|_| false);
    bundle.publish(console)?;
    console.progress(&min_versions.as_text());
    Ok(min_versions)
}

fn look(finder: &Finder, options: &Options) -> Result<Findings, Error> {
    let mut findings = Findings {
        target: finder.triple()?,
        host: None,
        outcomes: Vec::new(),
        skipped: Vec::new(),
        models: Vec::new(),
    };
    for file in &options.models {
        findings.models.push((file.clone(), Model::open(file)?));
    }
    let mut requirements = options.wanted.requirements.clone();
    if options.is_survey() {
        findings.outcomes = finder.survey()?;
        if options.format() != OutputFormat::Pins {
            findings.host = Some(finder.host()?);
            return Ok(findings);
        }
        // Pins must hold together, and a survey takes each SDK on its own.
        let found = findings
            .outcomes
            .iter()
            .filter(|outcome| outcome.result().is_ok());
        requirements.extend(found.map(|outcome| outcome.requirement().to_string()));
    } else if requirements.is_empty() {
        let needed = findings
            .models
            .iter()
            .filter_map(|(_, model)| model.requirement());
        requirements.extend(needed.map(|requirement| requirement.name().to_owned()));
    }
    let texts: Vec<&str> = requirements.iter().map(String::as_str).collect();
    findings.outcomes = finder.report(&texts)?;
    for text in requirements {
        if !finder.applies(&text)? {
            findings.skipped.push(text);
        }
    }
    Ok(findings)
}
