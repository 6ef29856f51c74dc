//! What an SDK's table is asked when something must be installed, and what it answers.

use crate::{Version, VersionReq};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Manager {
    Pip,
    Conda,
    /// With the release, where the distribution is Debian itself.
    Apt {
        debian: Option<u64>,
    },
}

pub(crate) struct Order<'a> {
    pub(crate) manager: Manager,
    /// Rust's `target_os` and `target_arch`.
    pub(crate) platform: (&'static str, &'static str),
    /// The install that only lacks `extras`; `None` if the SDK itself is wanted too.
    pub(crate) present: Option<&'a Version>,
    pub(crate) extras: &'a [&'static str],
    pub(crate) bounds: &'a VersionReq,
    /// The major version of the toolkit that is there, or that another library was built for.
    pub(crate) toolkit: Option<u64>,
    /// The newest toolkit major that the driver runs.
    pub(crate) ceiling: Option<u64>,
}

impl Order<'_> {
    pub(super) fn wants(&self, extra: &str) -> bool {
        self.extras.contains(&extra)
    }
}

pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) bounds: VersionReq,
    /// A package that owns the same files, and must go first.
    pub(crate) replaces: Option<&'static str>,
}

impl Package {
    pub(super) fn new(name: &str, bounds: VersionReq) -> Self {
        Package {
            name: name.to_owned(),
            bounds,
            replaces: None,
        }
    }

    pub(super) fn any(name: &str) -> Self {
        Package::new(name, VersionReq::default())
    }
}
