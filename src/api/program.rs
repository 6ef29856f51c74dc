//! What the command's `--program` prints. It is public only for the command, and may change.

use std::path::{Path, PathBuf};

use super::Finder;
use crate::error::Error;
use crate::runtime::program::{self, Verdict};
use crate::version::Version;

/// A built program, as this machine's loader sees it.
#[doc(hidden)]
pub struct Program(Verdict);

impl Program {
    pub fn examine(finder: &Finder, path: &Path) -> Result<Program, Error> {
        let machine = finder.machine()?;
        program::examine(&finder.solver(&machine, finder.sources()), path).map(Program)
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The name, the version and the main library of each SDK that it will load.
    pub fn sdks(&self) -> Vec<(&str, Option<&Version>, &Path)> {
        let installs = self.0.installs.iter();
        installs
            .map(|install| {
                (
                    install.sdk.name,
                    install.version.as_ref(),
                    install.main.path.as_path(),
                )
            })
            .collect()
    }

    /// Why it won't start, or won't work as it was built to.
    pub fn problems(&self) -> &[String] {
        &self.0.problems
    }

    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    pub fn fixes(&self) -> &[String] {
        &self.0.fixes
    }

    /// What to ship beside it: each name and file. Or why no folder would do.
    pub fn files_to_ship(&self) -> Result<&[(String, PathBuf)], &str> {
        self.0.bundle.as_deref().map_err(String::as_str)
    }
}
