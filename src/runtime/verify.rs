//! What is loaded now, against what was linked.

use std::path::{Path, PathBuf};

use super::images;
use crate::inspect::Kind;
use crate::resolve::{Install, against_driver};
use crate::sdk::{Driver, DriverAnswer, Role, STATIC, Sdk};
use crate::search::disk::{self, file_name, parent};
use crate::search::driver::Installed;
use crate::search::{Batch, Search, Source, names};
use crate::target::Target;
use crate::text::show;
use crate::{Built, Error, Finder, Host, Linked, Problem, ProblemKind, Version};

#[derive(Default)]
struct Findings {
    errors: Vec<Problem>,
    warnings: Vec<Problem>,
}

impl Findings {
    fn add(&mut self, is_error: bool, problem: Problem) {
        if is_error {
            self.errors.push(problem)
        } else {
            self.warnings.push(problem)
        }
    }
}

impl Built {
    /// Checks the libraries that this process has really loaded against the build's requirements and
    /// each SDK's own rule, and the driver against the toolkit. Returns the warnings.
    ///
    /// It asks each library for its version, starts no process and prints nothing. What a provider
    /// loads later, such as cuDNN, is checked if it is loaded by then.
    pub fn verify(&self) -> Result<Vec<Problem>, Error> {
        let search = Finder::new().search_for(Target::host());
        let (loaded, host, mut findings) =
            (images::loaded(), Host::system(&search), Findings::default());
        for linked in &self.libraries {
            let (sdk, is_static) = (linked.requirement.sdk, linked.requirement.requires(STATIC));
            let mut running = linked.version().cloned();
            let copies = copies_of(&loaded, sdk.main.stem)
                .filter(|_| !is_static)
                .collect::<Vec<_>>();
            if copies.is_empty() && !is_static && !linked.is_companion {
                let text = format!(
                    "{} is not loaded, so it was not checked: nothing in this program calls it",
                    sdk.title
                );
                findings.add(false, Problem::new(ProblemKind::Other, text));
            }
            for path in copies {
                running = version_of(&search, sdk, path);
                self.compare(linked, running.as_ref(), path, &mut findings);
            }
            findings.warnings.extend(
                running
                    .iter()
                    .flat_map(|version| host.warnings(sdk, version)),
            );
            if let Some(driver) = sdk.driver {
                check_driver(
                    &search,
                    &loaded,
                    linked,
                    running.as_ref(),
                    driver,
                    &mut findings,
                );
            }
        }
        for field in &self.unread {
            let text = format!(
                "`{field}` was linked by a newer mlfind than this program has, and was not checked"
            );
            findings.add(false, Problem::new(ProblemKind::Other, text));
        }
        if findings.errors.is_empty() {
            return Ok(findings.warnings);
        }
        let lines: String = findings
            .errors
            .iter()
            .map(|problem| format!("\n  {problem}"))
            .collect();
        Err(Error::incompatible(format!(
            "what this program has loaded does not fit its build{lines}"
        )))
    }

    fn compare(
        &self,
        linked: &Linked,
        loaded: Option<&Version>,
        path: &Path,
        findings: &mut Findings,
    ) {
        let (requirement, sdk) = (&linked.requirement, linked.requirement.sdk);
        let minor = |version: &Version| version.release().get(1).copied();
        // A build that skipped the checks may not have met its own bounds.
        let was_met = requirement.bounds.is_met_by(linked.version());
        let (is_error, why) = match linked.version().zip(loaded) {
            _ if loaded.is_some_and(|loaded| minor(loaded).is_some())
                && !requirement.bounds.is_met_by(loaded) =>
            {
                (was_met, format!("that does not meet {requirement}"))
            }
            Some((built, loaded)) if built.part(0) != loaded.part(0) => {
                (true, "the major version must be the same".into())
            }
            Some((built, loaded)) => match (minor(built), minor(loaded)) {
                (Some(built), Some(loaded)) if self.same_minor && built != loaded => {
                    (true, "the same minor version was demanded".into())
                }
                (Some(built), Some(loaded)) if loaded < built => (
                    sdk.older_minor_fails,
                    "an older minor version may lack what the program calls".into(),
                ),
                (Some(_), None) => (false, "its minor version can't be told".into()),
                _ => return,
            },
            None if loaded.is_none() && linked.version().is_some() => {
                (false, "it could not be checked".into())
            }
            None => return,
        };
        let [built, loaded] = [linked.version(), loaded]
            .map(|version| version.map_or("an unknown version".into(), Version::to_string));
        let file = show(&disk::real(path).unwrap_or_else(|_| path.to_owned()));
        let text = format!(
            "built against {} {built}, but {loaded} is loaded from {file}: {why}",
            sdk.title
        );
        findings.add(is_error, Problem::new(ProblemKind::Version, text));
    }
}

pub(super) fn copies_of<'a>(
    loaded: &'a [PathBuf],
    stem: &'a str,
) -> impl Iterator<Item = &'a PathBuf> {
    loaded.iter().filter(|path| {
        names::parse(&file_name(path), stem).is_some_and(|name| name.kind == Kind::Shared)
    })
}

/// The library's own answer, or else what its files say.
fn version_of(search: &Search, sdk: &'static Sdk, path: &Path) -> Option<Version> {
    // SAFETY: the library is the SDK's by its name, and the program is linked against it.
    let asked = sdk
        .ask
        .and_then(|ask| unsafe { ask(&|name| images::symbol(path, name)) });
    asked.or_else(|| {
        Install::new(
            search,
            sdk,
            search.open(path).ok()?,
            &Batch::new(Source::System, "", vec![]),
            &[],
        )
        .version
    })
}

fn check_driver(
    search: &Search,
    loaded: &[PathBuf],
    linked: &Linked,
    toolkit: Option<&Version>,
    driver: &Driver,
    findings: &mut Findings,
) {
    let sdk = linked.requirement.sdk;
    let Some(part) = sdk.extras.iter().find(|part| part.role == Role::Driver) else {
        return;
    };
    let is_required = linked.requirement.requires(part.extra);
    // Asking the toolkit for its version may have loaded the driver.
    let now = images::loaded();
    let is_dll = |path: &&PathBuf| file_name(path).eq_ignore_ascii_case(driver.dll);
    let path = copies_of(&now, part.stem)
        .next()
        .or_else(|| loaded.iter().find(is_dll));
    let mut installed = search.driver(driver, false);
    if let Some(path) = path {
        let real = disk::real(path).unwrap_or_else(|_| path.clone());
        // SAFETY: the library is the driver's, or its stub, by its name.
        let answer = unsafe { (driver.ask)(&|name| images::symbol(path, name)) };
        let version = (driver.from_text)(&file_name(&real));
        match answer {
            DriverAnswer::Ceiling(ceiling) => {
                installed = Some(Installed {
                    version,
                    ceiling: Some(ceiling),
                })
            }
            DriverAnswer::Unknown if !names::holds_stubs(parent(&real)) => {
                installed = Some(Installed {
                    ceiling: version.as_ref().and_then(driver.ceiling),
                    version,
                });
            }
            _ => {
                let text = format!(
                    "{} is a stub for linking, not the {}; take it off the loader's path",
                    show(&real),
                    driver.title
                );
                return findings.add(is_required, Problem::new(ProblemKind::Driver, text));
            }
        }
    }
    match installed {
        None => findings.add(
            is_required,
            Problem::new(
                ProblemKind::Driver,
                format!("no {} is installed", driver.title),
            ),
        ),
        Some(installed) => {
            if let Some((problem, is_fatal)) =
                toolkit.and_then(|version| against_driver(sdk, version, driver, &installed))
            {
                findings.add(is_fatal, problem);
            }
        }
    }
}
