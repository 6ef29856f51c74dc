//! Explains what mlfind finds on this machine. Run it with `--help`.

#[path = "probe/bundle.rs"]
mod bundle;
#[path = "probe/check.rs"]
mod check;
#[path = "probe/json.rs"]
mod json;
#[path = "probe/options.rs"]
mod options;
#[path = "probe/pins.rs"]
mod pins;
#[path = "probe/table.rs"]
mod table;

use std::io::Write;
use std::process::ExitCode;

use mlfind::{ErrorKind, Finder, Host, Library, Outcome, Problem};
use options::Options;

const NOT_MET: u8 = 1;
const BAD_USAGE: u8 = 2;

/// What the probe has learned.
struct Findings {
    target: String,
    /// Only a survey looks at the host.
    host: Option<Host>,
    outcomes: Vec<Outcome>,
    /// The requirements whose markers are false.
    skipped: Vec<String>,
}

impl Findings {
    fn libraries(&self) -> Vec<&Library> {
        self.outcomes
            .iter()
            .filter_map(|outcome| outcome.result().ok())
            .collect()
    }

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

fn main() -> ExitCode {
    let result =
        options::parse()
            .map_err(|why| (BAD_USAGE, why))
            .and_then(|options| match options {
                Some(options) => run(&options),
                None => {
                    say(options::HELP);
                    Ok(true)
                }
            });
    match result {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(NOT_MET),
        Err((code, why)) => {
            eprintln!("error: {why}");
            ExitCode::from(code)
        }
    }
}

/// Whether all went well.
fn run(options: &Options) -> Result<bool, (u8, String)> {
    let mut finder = Finder::new().exhaustive(options.all);
    if let Some(target) = &options.target {
        finder = finder.target(target);
    }
    // See what a build in this folder would see, its `.venv` too. `cargo run` names mlfind's folder.
    if let Ok(here) = std::env::current_dir() {
        if here.join("Cargo.toml").is_file() || here.join(".venv").is_dir() {
            // SAFETY: no other thread has been started yet.
            unsafe { std::env::set_var("CARGO_MANIFEST_DIR", here) };
        }
    }
    let findings = look(&finder, options).map_err(|error| {
        (
            if error.kind() == ErrorKind::InvalidInput {
                BAD_USAGE
            } else {
                NOT_MET
            },
            error.to_string(),
        )
    })?;
    let all_met = options.requirements.is_none()
        || findings
            .outcomes
            .iter()
            .all(|outcome| outcome.result().is_ok());

    if options.freeze {
        for error in findings
            .outcomes
            .iter()
            .filter_map(|outcome| outcome.result().err())
        {
            eprintln!("{error}");
        }
        say(&if all_met {
            pins::freeze(&findings)
        } else {
            String::new()
        });
    } else if !options.json {
        say(&table::render(&findings, options.all));
    }
    // Where the output is data, progress goes apart from it.
    let progress = |line: &str| {
        if options.json || options.freeze {
            eprint!("{line}")
        } else {
            say(line)
        }
    };
    let proofs = match options.check {
        true => check::run(&findings.libraries(), options.keep.as_deref(), &progress)
            .map_err(|why| (NOT_MET, why))?,
        false => Vec::new(),
    };
    if options.json {
        say(&json::render(&findings, &proofs));
    }
    if let Some(dir) = options.bundle.as_deref().filter(|_| all_met) {
        bundle::copy(&findings.libraries(), dir, &progress).map_err(|why| (NOT_MET, why))?;
    }
    Ok(all_met && proofs.iter().all(Result::is_ok))
}

fn look(finder: &Finder, options: &Options) -> Result<Findings, mlfind::Error> {
    let mut findings = Findings {
        target: finder.triple()?,
        host: None,
        outcomes: Vec::new(),
        skipped: Vec::new(),
    };
    let report =
        |texts: &[String]| finder.report(&texts.iter().map(String::as_str).collect::<Vec<_>>());
    match &options.requirements {
        Some(requirements) => {
            findings.outcomes = report(requirements)?;
            for text in requirements.iter().filter(|text| text.contains(';')) {
                findings
                    .skipped
                    .extend((!finder.applies(text)?).then(|| text.clone()));
            }
        }
        // Pins must hold together, and a survey takes each SDK on its own.
        None if options.freeze => {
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
        None => (findings.host, findings.outcomes) = (Some(finder.host()?), finder.survey()?),
    }
    Ok(findings)
}
