//! `--json`. Keys are only ever added.

use std::fmt::Display;
use std::path::PathBuf;

use mlfind::{Host, Library, Outcome};

use super::Findings;
use super::check::Check;

/// A JSON string.
pub(super) fn text(value: impl Display) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!(
        "\"{}\"",
        value.to_string().chars().map(escape).collect::<String>()
    )
}

pub(super) fn optional(value: Option<impl Display>) -> String {
    value.map_or_else(|| "null".to_owned(), text)
}

pub(super) fn list(values: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", values.into_iter().collect::<Vec<_>>().join(", "))
}

pub(super) fn object(fields: &[(&str, String)]) -> String {
    format!(
        "{{{}}}",
        fields
            .iter()
            .map(|(key, value)| format!("\"{key}\": {value}"))
            .collect::<Vec<_>>()
            .join(", ")
    )
}

pub(super) fn render(findings: &Findings, checks: &[Check]) -> String {
    let mut checks = checks.iter();
    let results = findings.outcomes.iter().map(|outcome| {
        let check = outcome.result().ok().and_then(|_| checks.next());
        format!("\n  {}", result(findings, outcome, check))
    });
    let mut fields = vec![
        ("format", "1".to_owned()),
        ("target", text(&findings.target)),
    ];
    fields.extend(findings.host.as_ref().map(|found| ("host", host(found))));
    let models = findings.models.iter().map(|(file, model)| {
        object(&[
            ("path", text(file.display())),
            ("format", text(model.format())),
            ("requirement", optional(model.requirement())),
        ])
    });
    fields.extend([
        ("models", list(models)),
        ("skipped", list(findings.skipped.iter().map(text))),
        ("results", list(results)),
    ]);
    object(&fields) + "\n"
}

fn host(host: &Host) -> String {
    object(&[
        ("os", text(host.os())),
        ("distribution", optional(host.distribution())),
        (
            "distribution_version",
            optional(host.distribution_version()),
        ),
        ("libc", optional(host.libc())),
        ("libc_version", optional(host.libc_version())),
        ("compiler", optional(host.compiler())),
        ("has_driver", host.has_driver().to_string()),
        ("driver_version", optional(host.driver_version())),
        ("driver_ceiling", optional(host.driver_ceiling())),
    ])
}

/// The keys that describe one install, or the lack of one.
fn install(
    findings: &Findings,
    name: &str,
    library: Option<&Library>,
) -> Vec<(&'static str, String)> {
    let paths = |paths: Option<&[PathBuf]>| {
        list(
            paths
                .unwrap_or_default()
                .iter()
                .map(|path| text(path.display())),
        )
    };
    vec![
        ("name", text(name)),
        ("found", library.is_some().to_string()),
        ("version", optional(library.and_then(Library::version))),
        (
            "path",
            optional(library.map(|library| library.path().display())),
        ),
        (
            "root",
            optional(library.map(|library| library.root().display())),
        ),
        ("include_dirs", paths(library.map(Library::include_dirs))),
        ("plugin_dirs", paths(library.map(Library::plugin_dirs))),
        (
            "extras",
            list(library.into_iter().flat_map(Library::extras).map(text)),
        ),
        ("source", optional(library.map(Library::source))),
        (
            "warnings",
            list(
                library
                    .into_iter()
                    .flat_map(|library| findings.warnings(library))
                    .map(text),
            ),
        ),
    ]
}

fn result(findings: &Findings, outcome: &Outcome, check: Option<&Check>) -> String {
    let others = |all: &[Library]| {
        list(
            all.iter()
                .map(|other| object(&install(findings, other.name(), Some(other)))),
        )
    };
    let rejected = outcome.rejected().iter().map(|rejection| {
        let reasons: Vec<String> = rejection
            .problems()
            .iter()
            .map(ToString::to_string)
            .collect();
        let path = text(rejection.path().display());
        let version = optional(rejection.version());
        object(&[
            ("path", path),
            ("version", version),
            ("reason", text(reasons.join("; "))),
        ])
    });
    let mut fields = vec![("requirement", text(outcome.requirement()))];
    fields.extend(install(
        findings,
        outcome.requirement().name(),
        outcome.result().ok(),
    ));
    fields.extend([
        (
            "companions",
            others(
                &outcome
                    .result()
                    .map(Library::companions)
                    .unwrap_or_default(),
            ),
        ),
        ("alternatives", others(outcome.alternatives())),
        ("rejected", list(rejected)),
        ("fixes", list(outcome.fixes().iter().map(text))),
    ]);
    fields.extend(check.map(|check| {
        let (Ok(detail) | Err(detail)) = check;
        (
            "check",
            object(&[
                ("passed", check.is_ok().to_string()),
                ("detail", text(detail)),
            ]),
        )
    }));
    object(&fields)
}
