//! The report for people, at 100 columns. A path or a command is never broken.

use std::fmt::Display;
use std::path::Path;

use clap::builder::styling::Style;

use super::console::{BOLD, DIM, GREEN, RED, YELLOW, coloured};
use super::findings::Findings;
use super::options::Options;
use crate::api::{Host, Library, Outcome};
use crate::spec::{HOST_DRIVER, show};

const WIDTH: usize = 100;

/// The text so far: a label in the first column of each line, and its value in the second.
struct Table {
    text: String,
}

pub(super) fn render(findings: &Findings, options: &Options) -> String {
    let mut table = Table {
        text: String::new(),
    };
    for (file, model) in &findings.models {
        let needs = model
            .requirement()
            .map_or("no one SDK".to_owned(), ToString::to_string);
        let caveat = if model.is_checked() {
            ""
        } else {
            "; not checked for being whole"
        };
        table.text += &format!(
            "model {}: {}, needs {needs}{caveat}\n",
            show(file),
            model.format()
        );
    }
    if !findings.models.is_empty() && findings.outcomes.is_empty() {
        return table.text;
    }
    if let Some(host) = &findings.host {
        table.host(host);
    }
    table.heading("target", BOLD, &findings.target);
    for outcome in &findings.outcomes {
        table.text.push('\n');
        match outcome.result() {
            Ok(library) => {
                table.library(findings, library);
                table.others(outcome);
            }
            Err(_) if findings.host.is_some() || options.all => {
                let state = if outcome.rejected().is_empty() {
                    "not found"
                } else {
                    "none fits"
                };
                table.heading(outcome.requirement().name(), RED, state);
                table.others(outcome);
                for (index, fix) in outcome.fixes().iter().enumerate() {
                    table.line(if index == 0 { "fix" } else { "or" }, DIM, fix);
                }
            }
            Err(error) => table.text += &coloured(&error.to_string()),
        }
    }
    for requirement in &findings.skipped {
        table.text.push('\n');
        table.heading(
            "skipped",
            DIM,
            &format!("{requirement} (its marker is false)"),
        );
    }
    table.text
}

/// `path` as seen from an install's `root`, if it is in it or beside it.
fn relative_to(root: &Path, path: &Path) -> String {
    if path == root {
        return ".".to_owned();
    }
    if let Ok(below) = path.strip_prefix(root) {
        return below.display().to_string();
    }
    match root
        .parent()
        .and_then(|parent| path.strip_prefix(parent).ok())
    {
        Some(beside) if root.components().count() > 3 => format!("../{}", beside.display()),
        _ => short(path),
    }
}

/// `path` with `~` for the home folder.
fn short(path: &Path) -> String {
    let home = std::env::var_os("HOME").filter(|home| home.len() > 1);
    let below = home.and_then(|home| path.strip_prefix(home).ok());
    below.map_or_else(
        || path.display().to_string(),
        |below| format!("~/{}", below.display()),
    )
}

fn versioned(name: &str, version: Option<impl Display>) -> String {
    version.map_or_else(|| name.to_owned(), |version| format!("{name} {version}"))
}

fn version(library: &Library) -> String {
    library
        .version()
        .map_or_else(|| "unknown version".to_owned(), ToString::to_string)
}

impl Table {
    fn heading(&mut self, label: &str, style: Style, value: &str) {
        let value = value.replace(char::is_control, "\u{fffd}");
        self.text += &format!("{style}{label:12}{style:#} {value}\n");
    }

    fn line(&mut self, label: &str, style: Style, value: &str) {
        self.heading(&format!("  {label}"), style, value);
    }

    /// A line whose value is wrapped at spaces.
    fn prose(&mut self, mut label: &str, style: Style, value: &str) {
        let mut line = String::new();
        for word in value.split(' ') {
            if !line.is_empty() && 13 + line.chars().count() + word.chars().count() > WIDTH {
                self.line(
                    std::mem::take(&mut label),
                    style,
                    std::mem::take(&mut line).trim_end(),
                );
            }
            line += &format!("{word} ");
        }
        self.line(label, style, line.trim_end());
    }

    fn host(&mut self, host: &Host) {
        let mut system = versioned(
            host.distribution().unwrap_or(host.os()),
            host.distribution_version(),
        );
        system.extend(
            host.libc()
                .map(|libc| format!(", {}", versioned(libc, host.libc_version()))),
        );
        self.heading("host", BOLD, &system);
        self.heading("compiler", BOLD, host.compiler().unwrap_or("none"));
        let mut driver = if host.has_driver() {
            versioned(
                HOST_DRIVER.title.trim_end_matches(" driver"),
                host.driver_version(),
            )
        } else {
            "none".into()
        };
        driver.extend(
            host.driver_ceiling()
                .map(|ceiling| format!(", supports {} up to {ceiling}", HOST_DRIVER.toolkit)),
        );
        self.heading("driver", BOLD, &driver);
    }

    fn library(&mut self, findings: &Findings, library: &Library) {
        self.heading(
            library.name(),
            GREEN,
            &format!("{} ({})", version(library), library.found_through()),
        );
        let root = library.root();
        let inside = |path: &Path| relative_to(root, path);
        self.line("root", DIM, &short(root));
        self.line("library", DIM, &inside(library.path()));
        for (label, dirs) in [
            ("headers", library.include_dirs()),
            ("plugins", library.plugin_dirs()),
        ] {
            for (index, dir) in dirs.iter().enumerate() {
                self.line(if index == 0 { label } else { "" }, DIM, &inside(dir));
            }
        }
        if !library.include_dirs().is_empty() && !library.has("headers") {
            self.line(
                "",
                DIM,
                &format!(
                    "(incomplete; ask for {}[headers] to see what is missing)",
                    library.name()
                ),
            );
        }
        if !library.extras().is_empty() {
            self.prose("extras", DIM, &library.extras().join(", "));
        }
        let is_first = findings.host.is_some() || findings.libraries()[0].name() == library.name();
        let companions = if is_first {
            library.companions()
        } else {
            Vec::new()
        };
        for companion in &companions {
            self.line(
                "with",
                DIM,
                &format!(
                    "{} {} in {}",
                    companion.name(),
                    version(companion),
                    short(companion.root())
                ),
            );
        }
        for warning in findings.warnings(library) {
            self.prose("warning", YELLOW, &warning.to_string());
        }
    }

    /// The installs that were not chosen.
    fn others(&mut self, outcome: &Outcome) {
        for other in outcome.alternatives() {
            self.line(
                "also fits",
                GREEN,
                &format!(
                    "{} in {} ({})",
                    version(other),
                    short(other.root()),
                    other.found_through()
                ),
            );
        }
        for rejection in outcome.rejected() {
            let version = rejection
                .version()
                .map_or_else(String::new, |version| format!("{version} at "));
            self.prose(
                "refused",
                RED,
                &format!(
                    "{version}{} ({})",
                    short(rejection.path()),
                    rejection.found_through()
                ),
            );
            for problem in rejection.problems() {
                self.prose("", RED, &problem.to_string());
            }
        }
    }
}
