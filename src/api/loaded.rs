//! What `load_lazy!` has loaded.

use std::ffi::{CString, c_void};
use std::fmt;
use std::path::Path;
use std::ptr::NonNull;

use super::Gpu;
use crate::lazy::Found;
use crate::spec::{Error, Problem, Version};

/// An SDK that [`load_lazy!`](crate::load_lazy) has loaded. It stays loaded when this is dropped.
#[derive(Clone)]
pub struct Loaded(pub(super) Found);

impl Loaded {
    /// The main library file, with every link resolved. Empty if the program has only kernels, and
    /// the machine has no toolkit.
    pub fn path(&self) -> &Path {
        &self.0.main
    }

    /// The prefix that it is installed in. Empty if [`path`](Loaded::path) is.
    pub fn root(&self) -> &Path {
        &self.0.root
    }

    /// Its version, as far as its files tell.
    pub fn version(&self) -> Option<&Version> {
        self.0.version.as_ref()
    }

    /// What is doubtful about it, but no reason to refuse it.
    pub fn warnings(&self) -> &[Problem] {
        &self.0.warnings
    }

    /// The address of a function or variable in one of the libraries that were loaded.
    pub fn symbol(&self, name: &str) -> Option<NonNull<c_void>> {
        let name = CString::new(name).ok()?;
        self.0.symbol(&name)
    }

    /// Starts the driver, and returns the first GPU that the libraries and the program's own kernels
    /// will run on. The error is one sentence that a customer can act on.
    pub fn gpu(&self) -> Result<Gpu, Error> {
        self.0.device().map(Gpu::of).map_err(Error::incompatible)
    }
}

impl fmt::Debug for Loaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loaded")
            .field("path", &self.path())
            .field("version", &self.version())
            .finish_non_exhaustive()
    }
}
