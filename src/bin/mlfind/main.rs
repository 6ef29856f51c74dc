//! Explains what mlfind finds on this machine. Run it with `--help`.

mod bundle;
mod check;
mod json;
mod options;
mod pins;
mod program;
mod table;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use mlfind::{ErrorKind, Finder, Host, Library, Model, Outcome, Problem};
use options::{Format, Options};

const NOT_MET: u8 = 1;
const BAD_USAGE: u8 = 2;

/// Why the probe stops early, and with which exit status.
struct Stop {
    status: u8,
    why: String,
}

impl From<mlfind::Error> for Stop {
    fn from(error: mlfind::Error) -> Stop {
        let status = if error.kind() == ErrorKind::InvalidInput {
            BAD_USAGE
        } else {
            NOT_MET
        };
        Stop {
            status,
            why: error.to_string(),
        }
    }
}

/// A step that failed after the options were understood.
impl From<String> for Stop {
    fn from(why: String) -> Stop {
        Stop {
            status: NOT_MET,
            why,
        }
    }
}

/// What the probe has learned.
struct Findings {
    target: String,
    /// Only a survey looks at the host.
    host: Option<Host>,
    outcomes: Vec<Outcome>,
    /// The requirements whose markers are false.
    skipped: Vec<String>,
    models: Vec<(PathBuf, Model)>,
}

impl Findings {
    /// The libraries of the requirements that were met.
    fn libraries(&self) -> Vec<&Library> {
        self.outcomes
            .iter()
            .filter_map(|outcome| outcome.result().ok())
            .collect()
    }

    /// A library's own warnings, and in a survey those about the host.
    fn warnings(&self, library: &Library) -> Vec<Problem> {
        let mut warnings = library.warnings().to_vec();
        let of_host = self.host.iter().flat_map(|host| host.check(library));
        warnings.extend(of_host.filter(|warning| !library.warnings().contains(warning)));
        warnings
    }
}

/// Prints, and doesn't mind if the reader has left, as `head` does.
fn say(text: &str) {
    let _ = std::io::stdout().write_all(text.as_bytes());
}

/// Where the output is data, progress goes apart from it.
fn say_progress(format: Format, line: &str) {
    match format {
        Format::Table => say(line),
        Format::Json | Format::Pins => eprint!("{line}"),
    }
}

pub(crate) fn main() -> ExitCode {
    let result = match options::parse() {
        Ok(Some(options)) => run(&options),
        Ok(None) => {
            say(options::HELP);
            Ok(true)
        }
        Err(why) => Err(Stop {
            status: BAD_USAGE,
            why,
        }),
    };
    match result {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(NOT_MET),
        Err(stop) => {
            eprintln!("error: {}", stop.why);
            if std::env::args_os().any(|argument| argument == "--freeze") {
                say(pins::FAILED);
            }
            ExitCode::from(stop.status)
        }
    }
}

fn finder(options: &Options) -> Finder {
    let mut finder = Finder::new().exhaustive(options.all);
    if let Some(target) = &options.target {
        finder = finder.target(target);
    }
    for model in &options.models {
        finder = finder.model(model);
    }
    // See what a build in this folder would see. Under `cargo run`, the package would be mlfind.
    if let Ok(here) = std::env::current_dir() {
        finder = finder.project(here);
    }
    finder
}

/// Whether all went well.
fn run(options: &Options) -> Result<bool, Stop> {
    if let Some(file) = &options.program {
        return program::run(&finder(options), file, options);
    }
    let findings = look(&finder(options), options)?;
    let errors: Vec<_> = findings
        .outcomes
        .iter()
        .filter_map(|outcome| outcome.result().err())
        .collect();
    let all_met = options.is_survey() || errors.is_empty();

    match options.format {
        Format::Table => {
            for (file, model) in &findings.models {
                let needs = model
                    .requirement()
                    .map_or("no one SDK".to_owned(), ToString::to_string);
                say(&format!(
                    "model {}: {}, needs {needs}\n",
                    file.to_string_lossy().escape_debug(),
                    model.format()
                ));
            }
            if options.models.is_empty() || !findings.outcomes.is_empty() {
                say(&table::render(&findings, options.all));
            }
        }
        Format::Pins => {
            for error in errors {
                eprintln!("{error}");
            }
            if all_met {
                say(&pins::freeze(&findings));
            } else {
                say(pins::FAILED);
            }
        }
        Format::Json => {}
    }
    let progress = |line: &str| say_progress(options.format, line);
    let mut checks = Vec::new();
    if options.check {
        checks = check::run(&findings.libraries(), options.keep.as_deref(), &progress)?;
    }
    if options.format == Format::Json {
        say(&json::render(&findings, &checks));
    }
    if !all_met {
        return Ok(false);
    }
    if let Some(dir) = &options.bundle {
        let libraries = findings.libraries();
        bundle::copy(
            libraries
                .iter()
                .flat_map(|library| library.runtime_files())
                .collect(),
            dir,
            &progress,
        )?;
    }
    Ok(checks.iter().all(Result::is_ok))
}

fn look(finder: &Finder, options: &Options) -> Result<Findings, mlfind::Error> {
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
    let report =
        |texts: &[String]| finder.report(&texts.iter().map(String::as_str).collect::<Vec<_>>());
    match &options.requirements {
        Some(requirements) => {
            findings.outcomes = report(requirements)?;
            for text in requirements {
                if !finder.applies(text)? {
                    findings.skipped.push(text.clone());
                }
            }
        }
        None if !options.models.is_empty() => {
            let needed = findings
                .models
                .iter()
                .filter_map(|(_, model)| model.requirement());
            findings.outcomes = report(
                &needed
                    .map(|requirement| requirement.name().to_owned())
                    .collect::<Vec<_>>(),
            )?;
        }
        // Pins must hold together, and a survey takes each SDK on its own.
        None if options.format == Format::Pins => {
            let found = finder
                .survey()?
                .into_iter()
                .filter(|outcome| outcome.result().is_ok());
            findings.outcomes = report(
                &found
                    .map(|outcome| outcome.requirement().to_string())
                    .collect::<Vec<_>>(),
            )?;
        }
        None => {
            findings.host = Some(finder.host()?);
            findings.outcomes = finder.survey()?;
        }
    }
    Ok(findings)
}
