//! `--json`. Keys are only ever added.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::check::CheckResult;
use super::findings::Findings;
use super::min_versions::MinVersions;
use crate::api::{Host, Library, Outcome, Rejection};

/// A value's text, or `null`.
pub(super) fn optional(value: Option<impl Display>) -> Value {
    value.map(|value| value.to_string()).into()
}

pub(super) fn path(path: &Path) -> Value {
    path.to_string_lossy().into()
}

pub(super) fn render(
    findings: &Findings,
    checks: &[CheckResult],
    min_versions: Option<&MinVersions>,
) -> String {
    let mut checks = checks.iter();
    let results = findings.outcomes.iter().map(|outcome| {
        let check = outcome.result().ok().and_then(|_| checks.next());
        result(findings, outcome, check)
    });
    let models = findings.models.iter().map(|(file, model)| {
        json!({
            "path": path(file),
            "format": model.format(),
            "requirement": optional(model.requirement()),
            "checked": model.is_checked(),
        })
    });
    let mut report = json!({ "format": 1, "target": findings.target });
    if let Some(found) = &findings.host {
        report["host"] = host(found);
    }
    report["models"] = models.collect();
    report["skipped"] = json!(findings.skipped);
    report["results"] = results.collect();
    if let Some(min_versions) = min_versions {
        min_versions.add_to(&mut report);
    }

    format!("{report:#}\n")
}

fn host(host: &Host) -> Value {
    json!({
        "os": host.os(),
        "distribution": host.distribution(),
        "distribution_version": optional(host.distribution_version()),
        "libc": host.libc(),
        "libc_version": optional(host.libc_version()),
        "compiler": host.compiler(),
        "has_driver": host.has_driver(),
        "driver_version": optional(host.driver_version()),
        "driver_ceiling": optional(host.driver_ceiling()),
    })
}

/// The keys that describe one install, or the lack of one.
fn install(findings: &Findings, name: &str, library: Option<&Library>) -> Value {
    let paths = |dirs: fn(&Library) -> &[PathBuf]| -> Value {
        library
            .into_iter()
            .flat_map(dirs)
            .map(|dir| path(dir))
            .collect()
    };
    let warnings = library
        .into_iter()
        .flat_map(|library| findings.warnings(library));
    json!({
        "name": name,
        "found": library.is_some(),
        "version": optional(library.and_then(Library::version)),
        "path": library.map(Library::path).map(path),
        "root": library.map(Library::root).map(path),
        "include_dirs": paths(Library::include_dirs),
        "plugin_dirs": paths(Library::plugin_dirs),
        "extras": library.map(Library::extras).unwrap_or_default(),
        "source": library.map(Library::source),
        "warnings": warnings.map(|warning| warning.to_string()).collect::<Value>(),
    })
}

fn rejection(rejection: &Rejection) -> Value {
    let reasons: Vec<String> = rejection
        .problems()
        .iter()
        .map(ToString::to_string)
        .collect();
    json!({
        "path": path(rejection.path()),
        "version": optional(rejection.version()),
        "reason": reasons.join("; "),
    })
}

fn result(findings: &Findings, outcome: &Outcome, check: Option<&CheckResult>) -> Value {
    let installs = |libraries: &[Library]| -> Value {
        let each = libraries.iter();
        each.map(|library| install(findings, library.name(), Some(library)))
            .collect()
    };
    let library = outcome.result().ok();
    let mut result = install(findings, outcome.requirement().name(), library);
    result["requirement"] = outcome.requirement().to_string().into();
    result["companions"] = installs(&library.map(Library::companions).unwrap_or_default());
    result["alternatives"] = installs(outcome.alternatives());
    result["rejected"] = outcome.rejected().iter().map(rejection).collect();
    result["fixes"] = outcome.fixes().into();
    if let Some(check @ (Ok(detail) | Err(detail))) = check {
        result["check"] = json!({ "passed": check.is_ok(), "detail": detail });
    }
    result
}
