//! What the releases of a crate of bindings ask of the SDK that they are used with.

use super::{Sdk, cuda};
use crate::spec::version::Version;

/// A crate that is generated from one SDK's headers, with a feature for each release of that SDK.
pub(crate) struct Bindings {
    pub(crate) package: &'static str,
    pub(crate) sdk: &'static Sdk,
    /// Up to each release of the crate, the newest release of the SDK that it has a feature for.
    newest: &'static [([u64; 3], [u64; 2])],
    pub(crate) eager: EagerLookup,
}

/// Releases of the crate that look up every function of a library at once, and one function that they
/// expect and that the library may lack.
pub(crate) struct EagerLookup {
    releases: [[u64; 3]; 2],
    pub(crate) sdk_major: u64,
    pub(crate) stem: &'static str,
    pub(crate) function: &'static str,
}

pub(crate) static BINDINGS: &[Bindings] = &[Bindings {
    package: "cudarc",
    sdk: &cuda::SDK,
    newest: &[
        ([0, 12, 1], [12, 6]),
        ([0, 13, 9], [12, 8]),
        ([0, 17, 0], [12, 9]),
        ([0, 17, 8], [13, 0]),
        ([0, 19, 0], [13, 1]),
        ([0, 19, 10], [13, 4]),
    ],
    eager: EagerLookup {
        releases: [[0, 17, 7], [0, 17, 8]],
        sdk_major: 13,
        stem: "cublas",
        function: "cublasGetEmulationSpecialValuesSupport",
    },
}];

impl Bindings {
    /// The newest release of the SDK that this release of the crate knows, if `installed` is newer.
    pub(crate) fn behind(&self, release: &Version, installed: &Version) -> Option<Version> {
        let (_, newest) = self
            .newest
            .iter()
            .find(|(last, _)| *release <= Version::of(last))?;
        Some(Version::of(newest)).filter(|newest| newest < installed)
    }

    /// What to say of this release of the crate beside an SDK that is newer than `newest`.
    pub(crate) fn too_old(
        &self,
        release: &Version,
        newest: &Version,
        installed: &Version,
    ) -> String {
        let (package, Sdk { name, title, .. }) = (self.package, self.sdk);
        let start =
            format!("{package} {release} knows {title} up to {newest}, and this is {installed}");
        match installed.part(0) {
            major if major > newest.part(0) => {
                format!("{start}; fix: ask for {name}<{major}, or upgrade {package}")
            }
            major => format!(
                "{start}, so it can't take its version from the toolkit; fix: turn on its feature {name}-{major}0{}0, or build under `mlfind run`",
                newest.part(1)
            ),
        }
    }

    /// What to say of this release of the crate, if it would panic on a library without the function.
    pub(crate) fn would_panic(&self, release: &Version) -> Option<String> {
        let EagerLookup {
            releases: [first, last],
            sdk_major,
            stem,
            function,
        } = &self.eager;
        (Version::of(first)..=Version::of(last)).contains(release).then(|| {
            format!(
                "with dynamic-loading, {0} {release} panics on a {stem} {sdk_major} that lacks {function}; fix: use its feature dynamic-linking, or upgrade {0} or {stem}",
                self.package
            )
        })
    }
}
