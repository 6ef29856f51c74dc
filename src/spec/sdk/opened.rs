//! The shape of what an SDK's libraries open by name while they run. No header of a binary says so:
//! the names are only among its strings.

use super::Sdk;
use crate::spec::target::Target;
use crate::spec::version::Version;

/// One library that another opens by name.
pub(crate) struct Opened {
    /// The stem of the library that opens it.
    pub(crate) by: &'static str,
    /// The SDK that it comes with.
    pub(crate) sdk: &'static Sdk,
    pub(crate) stem: &'static str,
    /// The first number in its name, where the opener's release and its toolkit don't settle that.
    pub(crate) number: Option<u64>,
    /// How much it matters, for this release of the opener's SDK.
    pub(crate) demand: fn(&Version, &Target) -> Demand,
}

/// What comes of an opened library that is missing.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Demand {
    /// Every program fails, so the install is refused.
    Always,
    /// Some programs fail, so there is a warning.
    Sometimes,
    /// Nothing that is worth a word. If it is there, it is shipped.
    IfPresent,
}

impl Opened {
    pub(super) const fn always(by: &'static str, sdk: &'static Sdk, stem: &'static str) -> Opened {
        Opened {
            by,
            sdk,
            stem,
            number: None,
            demand: |_, _| Demand::Always,
        }
    }

    pub(super) const fn sometimes(
        by: &'static str,
        sdk: &'static Sdk,
        stem: &'static str,
    ) -> Opened {
        Opened {
            demand: |_, _| Demand::Sometimes,
            ..Opened::always(by, sdk, stem)
        }
    }

    pub(super) const fn if_present(
        by: &'static str,
        sdk: &'static Sdk,
        stem: &'static str,
    ) -> Opened {
        Opened {
            demand: |_, _| Demand::IfPresent,
            ..Opened::always(by, sdk, stem)
        }
    }
}

impl Demand {
    pub(super) fn sometimes_if(condition: bool) -> Demand {
        if condition {
            Demand::Sometimes
        } else {
            Demand::IfPresent
        }
    }
}
