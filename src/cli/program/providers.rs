//! A program that has a runtime linked into it, as one on the download of the crate `ort` has. No header
//! of it names a provider, and the runtime opens each from the program's folder.

use super::ProgramReport;
use crate::formats::text_after;
use crate::spec::{Kind, Lookup, sdk};
use crate::system::{Diagnostic, File, Machine};

impl ProgramReport {
    pub(super) fn add_providers(&mut self, machine: &Machine, program: &File) {
        for sdk in sdk::ALL {
            if self.installs.iter().any(|install| install.sdk == *sdk) {
                continue;
            }
            let Some(bridge) = sdk
                .opens
                .iter()
                .find(|row| matches!(row.lookup, Lookup::Bridge(_)))
            else {
                continue;
            };
            let name_of = |stem: &str| machine.target.library_name(stem, Kind::Shared);
            let is_named = |name: &String| text_after(&program.path, name, &|_| true).is_some();
            if !is_named(&name_of(bridge.stem)) {
                continue;
            }
            self.has_runtime_inside = true;
            let stems = sdk
                .extras
                .iter()
                .filter(|part| part.is_provider())
                .map(|part| part.stem);
            let mut missing = Vec::new();
            let stems = [bridge.stem].into_iter().chain(stems);
            for name in stems.map(name_of).filter(is_named) {
                match machine.library(program.dir(), &name) {
                    Some(file) => self.providers.push((name, file.path)),
                    None => missing.push(name),
                }
            }
            // Every build of the runtime names all providers, so only a program with none is doubtful.
            if self.providers.len() < 2 {
                self.diagnostics.push(Diagnostic::warning(format!(
                    "it has {} linked in, which opens a provider from the program's folder, and that has no {}; if it uses the GPU, bundle it where it was built",
                    sdk.title, missing.join(" or ")
                )));
            }
        }
    }
}
