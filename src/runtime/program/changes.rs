//! What a program will load, against what its note says it was built with.

use std::collections::HashMap;

use super::ProgramReport;
use super::fixes::REBUILD;
use crate::inspect;
use crate::install::Install;
use crate::install::catalog::Reach;
use crate::install::layout::Folders;
use crate::machine::Machine;
use crate::machine::disk::parent;
use crate::machine::environments::EnvironmentKind;
use crate::runtime::record::RecordedSdk;
use crate::runtime::verify::Minors;
use crate::sdk::Severity;
use crate::select::Request;
use crate::solve::Solver;
use crate::sources::Source;
use crate::text::{push_new, show};

impl RecordedSdk {
    fn built_against(&self) -> String {
        let version = self.version.as_ref().map(|version| format!(" {version}"));
        format!(
            "it was built against {}{}",
            self.requirement.sdk.title,
            version.unwrap_or_default()
        )
    }

    /// What has become of the install that the program was built against, if it has changed.
    pub(crate) fn change(&self, machine: &Machine) -> Option<String> {
        if !self.path.is_absolute() || self.requirement.requires(crate::sdk::STATIC) {
            return None;
        }
        let sdk = self.requirement.sdk;
        let dir = parent(&self.path);
        let others = Folders::of(machine, sdk)
            .named(dir, sdk.main.stem)
            .into_iter()
            .map(|(path, _)| path);
        let now = [self.path.clone()]
            .into_iter()
            .chain(others)
            .find_map(|path| machine.open(&path).ok());
        match now.map(|file| Install::around(machine, sdk, file).version) {
            None => Some(format!(
                "{} in {}, which is gone",
                self.built_against(),
                show(dir)
            )),
            Some(Some(now)) if self.version.as_ref() != Some(&now) => Some(format!(
                "{}; that environment now has {now}",
                self.built_against()
            )),
            Some(_) => None,
        }
    }
}

impl ProgramReport {
    /// Holds each SDK that it will load against the release that it was built with.
    pub(super) fn compare_versions(&mut self) {
        for install in &self.installs {
            // A library that was copied away from its package may tell only its major version.
            let is_vague = install
                .version
                .as_ref()
                .is_none_or(|version| version.release().len() < 2);
            for recorded in self
                .record
                .sdks
                .iter()
                .filter(|recorded| recorded.requirement.sdk == install.sdk)
            {
                let (built, loaded) = (recorded.built_against(), install.describe());
                match recorded.mismatch(install.version.as_ref(), Minors::AsTheSdkAllows) {
                    Some((Severity::Error, why)) => {
                        push_new(
                            &mut self.problems,
                            format!("{built}, but it will load {loaded}: {why}"),
                        );
                        push_new(&mut self.fixes, REBUILD.to_owned());
                    }
                    _ if is_vague || recorded.version == install.version => {}
                    _ => push_new(
                        &mut self.warnings,
                        format!("{built}, and it will load {loaded}"),
                    ),
                }
            }
        }
    }

    /// Warns of each library that is not the file that the build checked, or that is gone.
    pub(super) fn compare_files(&mut self) {
        let loaded: HashMap<_, _> = self
            .plan
            .libraries
            .iter()
            .flat_map(|library| library.named_files())
            .collect();
        for recorded in &self.record.files {
            let warning = match loaded.get(recorded.name.as_str()) {
                Some(file)
                    if recorded
                        .fingerprint
                        .is_some_and(|own| inspect::fingerprint(file) != Some(own)) =>
                {
                    format!(
                        "{} is not the file that was checked when the program was built",
                        show(file)
                    )
                }
                None if self.problems.is_empty()
                    && !recorded.source.exists()
                    && !self.path.with_file_name(&recorded.name).exists() =>
                {
                    format!(
                        "it was built with {}, which it may open later, and that is gone",
                        recorded.name
                    )
                }
                _ => continue,
            };
            push_new(&mut self.warnings, warning);
        }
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
        for recorded in self
            .record
            .sdks
            .iter()
            .filter(|recorded| comes_later.contains(&recorded.found.as_str()))
        {
            let request = Request::dependency(recorded.requirement.sdk);
            let is_newly_first = |install: &Install| {
                venvs.iter().any(|venv| venv.prefix == install.place)
                    && recorded.requirement.is_met_by(install.version.as_ref())
            };
            let mut installs = solver.installs(&request, &[], Reach::EVERYWHERE.without_tools());
            if let Some(install) = installs.find(|install| is_newly_first(install)) {
                self.warnings.push(format!(
                    "the project's .venv has {}, which is not the file that was checked; `cargo clean -p {}` has the build choose again",
                    install.describe(), recorded.package
                ));
            }
        }
    }
}
