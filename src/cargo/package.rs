//! Who ends up with the libraries that a build script links.

use std::path::PathBuf;

use crate::inspect::read_text;
use crate::machine::env::Env;

/// The programs that a build script's directives must serve.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Audience {
    /// Only the package's own. They get its linker arguments, and so a run path.
    OwnPrograms,
    /// Those of other packages too. They get its libraries, but no linker arguments.
    Dependents,
}

/// The package whose build script is running, as far as its manifest tells.
pub(super) struct Package {
    /// Empty if Cargo has named no package.
    dir: PathBuf,
    manifest: String,
}

impl Package {
    pub(super) fn current(env: &Env) -> Package {
        let dir = env
            .peek("CARGO_MANIFEST_DIR")
            .map(PathBuf::from)
            .unwrap_or_default();
        let manifest = if dir.is_absolute() {
            read_text(&dir.join("Cargo.toml"))
        } else {
            None
        };
        Package {
            dir,
            manifest: manifest.unwrap_or_default(),
        }
    }

    /// The audience of a call of `link`.
    pub(super) fn audience(&self) -> Audience {
        if self.has_library() {
            Audience::Dependents
        } else {
            Audience::OwnPrograms
        }
    }

    /// The audience once `inherit` has been called. That asks for the run path, unless the package
    /// is there for others: it has a library, and a `links` key or no program.
    pub(super) fn audience_after_inherit(&self, env: &Env) -> Audience {
        let has_program = self.has_path("src/main.rs")
            || self.has_path("src/bin")
            || self.table("[[bin]]").is_some();
        if has_program && env.peek("CARGO_MANIFEST_LINKS").is_none() {
            Audience::OwnPrograms
        } else {
            self.audience()
        }
    }

    /// Whether it makes a library that another build links in. A `cdylib` is linked here and now,
    /// like a program.
    fn has_library(&self) -> bool {
        let Some(table) = self.table("[lib]") else {
            return self.has_path("src/lib.rs")
                && !self.lines().any(|line| line == "autolib=false");
        };
        let Some((_, after)) = table
            .split_once("crate-type=")
            .or(table.split_once("crate_type="))
        else {
            return true;
        };
        let list = after.split(']').next().unwrap_or_default();
        list.split(['[', ',', '"', '\''])
            .any(|kind| !kind.is_empty() && kind != "cdylib")
    }

    fn has_path(&self, path: &str) -> bool {
        self.dir.is_absolute() && self.dir.join(path).exists()
    }

    /// The manifest's lines, without comments and white space.
    fn lines(&self) -> impl Iterator<Item = String> {
        self.manifest.lines().map(|line| {
            line.split('#')
                .next()
                .unwrap_or_default()
                .split_whitespace()
                .collect()
        })
    }

    /// The lines of the table with this header, run together.
    fn table(&self, header: &str) -> Option<String> {
        let mut lines = self.lines().skip_while(|line| line != header);
        lines.next()?;
        Some(lines.take_while(|line| !line.starts_with('[')).collect())
    }
}
