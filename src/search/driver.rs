//! The driver of this machine: from files where they tell, from its tool last.

use std::path::PathBuf;

use super::Search;
use super::disk::{self, File};
use super::names::holds_stubs;
use super::process::{self, PATIENCE};
use crate::Version;
use crate::inspect::read_text;
use crate::sdk::Driver;
use crate::target::Format;

#[derive(Clone, Debug, Default)]
pub(crate) struct Installed {
    pub(crate) version: Option<Version>,
    /// The newest toolkit that it supports in full.
    pub(crate) ceiling: Option<Version>,
}

impl Search {
    /// The driver's real library, never a stub, and never a toolkit's `compat` copy unasked.
    pub(crate) fn driver_library(&self, driver: &Driver) -> Option<File> {
        let root = self.root()?;
        if self.target.format() == Format::Pe {
            return self.library(
                &PathBuf::from(self.env.peek("SystemRoot")?).join("System32"),
                driver.dll,
            );
        }
        let asked = self.loader_path();
        let places: Vec<PathBuf> = driver
            .places
            .iter()
            .map(|place| disk::below(root, place))
            .collect();
        let mut dirs = asked.iter().chain(&places).chain(self.default_dirs());
        dirs.find_map(|dir| {
            self.library(dir, driver.soname)
                .filter(|file| !holds_stubs(file.dir()))
        })
    }

    /// `None` if there is no driver.
    pub(crate) fn driver(&self, driver: &Driver, may_run_tool: bool) -> Option<Installed> {
        if !self.is_native {
            return None;
        }
        let library = self.driver_library(driver);
        let from_name = library
            .as_ref()
            .and_then(|file| (driver.from_text)(&file.file_name()));
        let version =
            from_name.or_else(|| (driver.from_text)(&read_text(&self.on_target(driver.report))?));
        let on_scale = |_: &&Version| !self.on_target(driver.other_scale).exists();
        let mut installed = Installed {
            ceiling: version.as_ref().filter(on_scale).and_then(driver.ceiling),
            version,
        };

        if let Some(tool) = (may_run_tool && installed.ceiling.is_none())
            .then(|| self.env.which(driver.tool))
            .flatten()
        {
            match process::run(&mut self.env.command(tool.as_os_str()), PATIENCE) {
                Ok(output) => {
                    let (version, ceiling) = (driver.from_tool)(&output.stdout);
                    installed = Installed {
                        version: installed.version.or(version),
                        ceiling,
                    };
                }
                Err(why) => self.note(format!("{} {why}", driver.tool)),
            }
        }
        (library.is_some() || installed.version.is_some() || installed.ceiling.is_some())
            .then_some(installed)
    }
}
