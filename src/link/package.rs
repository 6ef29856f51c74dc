//! Who ends up with the libraries that a build script links.

use std::path::PathBuf;

use crate::formats::project::cargo::CargoManifest;
use crate::system::Env;

/// The programs that a build script's directives must serve.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Audience {
    /// Only the package's own. They get its linker arguments, and so a run path.
    OwnPrograms,
    /// Those of other packages too. They get its libraries, but no linker arguments.
    Dependents,
}

/// The package whose build script is running.
pub(super) struct CargoPackage {
    pub(super) name: String,
    /// `None` if Cargo has named no package.
    pub(super) dir: Option<PathBuf>,
    pub(super) manifest: CargoManifest,
    has_links_key: bool,
}

impl CargoPackage {
    pub(super) fn current(env: &Env) -> CargoPackage {
        let dir = env
            .peek("CARGO_MANIFEST_DIR")
            .map(PathBuf::from)
            .filter(|dir| dir.is_absolute());
        let name = env
            .peek("CARGO_PKG_NAME")
            .unwrap_or_else(|| "a crate".into());
        CargoPackage {
            name: name.to_string_lossy().into_owned(),
            manifest: dir.as_deref().map(CargoManifest::read).unwrap_or_default(),
            dir,
            has_links_key: env.peek("CARGO_MANIFEST_LINKS").is_some(),
        }
    }

    /// The audience of a call of `link`.
    pub(super) fn audience(&self) -> Audience {
        if self.manifest.has_library {
            Audience::Dependents
        } else {
            Audience::OwnPrograms
        }
    }

    /// The audience once `inherit` has been called. That asks for the run path, unless the package
    /// is there for others: it has a library, and a `links` key or no program.
    pub(super) fn audience_after_inherit(&self) -> Audience {
        if self.manifest.has_program && !self.has_links_key {
            Audience::OwnPrograms
        } else {
            self.audience()
        }
    }
}
