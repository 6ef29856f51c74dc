//! What a program will load, against what its note says it was built with.

use std::collections::HashMap;

use super::{ProgramReport, Start};
use crate::advice::remedy::REBUILD;
use crate::formats;
use crate::resolve::{Install, Reach, Request, Solver, Source};
use crate::runtime::verify::Minors;
use crate::spec::{Severity, Version, push_new, show};
use crate::system::{Diagnostic, EnvironmentKind, parent};

impl ProgramReport {
    /// Holds each SDK that it will load against the release that it was built with.
    pub(super) fn compare_versions(&mut self) {
        for install in &self.installs {
            // A library that was copied away from its package may tell only its major version.
            let is_vague = !install.version.as_ref().is_some_and(Version::has_minor);
            for recorded in self.record.of_sdk(install.sdk) {
                let (built, loaded) = (recorded.built_against(), install.describe());
                match recorded.mismatch(install.version.as_ref(), Minors::AsTheSdkAllows) {
                    Some((Severity::Error, why)) => {
                        let text = format!("{built}, but it will load {loaded}: {why}");
                        push_new(&mut self.diagnostics, Diagnostic::error(text, &[REBUILD]));
                    }
                    _ if is_vague || recorded.version == install.version => {}
                    _ => push_new(
                        &mut self.diagnostics,
                        Diagnostic::warning(format!("{built}, and it will load {loaded}")),
                    ),
                }
            }
        }
    }

    /// Warns of each library that is not the file that the build checked, or that is gone.
    pub(super) fn compare_files(&mut self, start: Start) {
        let is_sound = self.is_sound();
        let loaded: HashMap<_, _> = self
            .plan
            .libraries
            .iter()
            .flat_map(|library| library.named_files())
            .collect();
        let mut warnings = Vec::new();
        for recorded in &self.record.files {
            let warning = match loaded.get(recorded.name.as_str()) {
                Some(file)
                    if recorded
                        .fingerprint
                        .is_some_and(|checked| formats::fingerprint(file) != Some(checked)) =>
                {
                    format!(
                        "{} is not the file that was checked when the program was built",
                        show(&start.shown(file, Severity::Warning))
                    )
                }
                None if is_sound
                    && !recorded.source.exists()
                    && self.shipped_file(&recorded.name).is_none() =>
                {
                    format!(
                        "it was built with {}, which it may open later, and that is gone",
                        recorded.name
                    )
                }
                _ => continue,
            };
            warnings.push(Diagnostic::warning(warning));
        }
        warnings.into_iter().for_each(|warning| self.add(warning));
    }

    /// Warns if the project has got a `.venv` since the build, which Cargo has no way to notice.
    pub(super) fn compare_with_project(&mut self, solver: &Solver) {
        let mut venvs = solver
            .machine
            .environments_in(&solver.machine.dirs_around(parent(&self.path)));
        venvs.retain(|environment| environment.kind == EnvironmentKind::DotVenv);
        let comes_later = [
            Source::Path,
            Source::PkgConfig,
            Source::Compiler,
            Source::System,
        ]
        .map(Source::name);
        for recorded in &self.record.sdks {
            if !comes_later.contains(&recorded.found.as_str()) {
                continue;
            }
            let request = Request::dependency(recorded.requirement.sdk);
            let is_newly_first = |install: &Install| {
                venvs.iter().any(|venv| venv.prefix == install.place)
                    && recorded.requirement.is_met_by(install.version.as_ref())
            };
            let mut installs = solver.installs(&request, &[], Reach::EVERYWHERE.without_tools());
            if let Some(install) = installs.find(|install| is_newly_first(install)) {
                self.diagnostics.push(Diagnostic::warning(format!(
                    "the project's .venv has {}, which is not the file that was checked; `cargo clean -p {}` has the build choose again",
                    install.describe(), recorded.package)));
            }
        }
    }
}
