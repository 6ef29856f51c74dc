//! What a build script linked, as its program sees it.

use std::fmt;

use super::Finder;
use crate::formats::record::{Record, RecordedSdk};
use crate::runtime::verify::{self, Minors};
use crate::spec::{Error, Problem, Requirement, Version};

/// What a crate's build script linked; see [`built!`](crate::built).
#[derive(Clone)]
pub struct Built {
    record: Record,
    libraries: Vec<Linked>,
    minors: Minors,
}

/// One SDK in a [`Built`].
#[derive(Clone)]
pub struct Linked(RecordedSdk);

/// The record of what this crate's build script linked, as a [`Built`].
///
/// ```ignore
/// for warning in mlfind::built!().verify()? {
///     eprintln!("warning: {warning}");
/// }
/// ```
///
/// It does not compile in a crate whose build script calls neither `link` nor `inherit`.
#[macro_export]
macro_rules! built {
    () => {
        $crate::Built::__from_record($crate::__record!())
    };
}

impl Built {
    #[doc(hidden)]
    pub fn __from_record(record: &str) -> Built {
        let record = Record::parse(record);
        let libraries = record.sdks.iter().cloned().map(Linked).collect();
        Built {
            record,
            libraries,
            minors: Minors::AsTheSdkAllows,
        }
    }

    /// The triple that it was built for.
    pub fn target(&self) -> &str {
        &self.record.target
    }

    /// The SDKs that were linked, and those that they need.
    pub fn libraries(&self) -> &[Linked] {
        &self.libraries
    }

    /// Makes [`verify`](Built::verify) refuse any other minor version, newer too, as Arm NN's own
    /// Python bindings do.
    #[must_use]
    pub fn same_minor(mut self) -> Self {
        self.minors = Minors::OnlyTheSame;
        self
    }

    /// Checks the libraries that this process has really loaded against the build's requirements
    /// and each SDK's own rule, and the driver against the toolkit. Returns the warnings.
    ///
    /// It asks each library for its version, starts no process and prints nothing. What a provider
    /// loads later, such as cuDNN, is checked if it is loaded by then.
    pub fn verify(&self) -> Result<Vec<Problem>, Error> {
        verify::verify(&Finder::new().host_machine(), &self.record, self.minors)
    }
}

impl Linked {
    /// The SDK's name.
    pub fn name(&self) -> &str {
        self.0.requirement.name()
    }

    /// All that the build script asked of it.
    pub fn requirement(&self) -> &Requirement {
        &self.0.requirement
    }

    /// The version that it was built against.
    pub fn version(&self) -> Option<&Version> {
        self.0.version.as_ref()
    }
}

impl fmt::Debug for Built {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Built")
            .field("target", &self.target())
            .field("libraries", &self.libraries)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Linked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Linked")
            .field("requirement", self.requirement())
            .field("version", &self.version())
            .finish_non_exhaustive()
    }
}
