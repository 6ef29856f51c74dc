//! What one SDK is wanted for, and on which terms.

use std::sync::Arc;

use crate::resolve::install::Install;
use crate::spec::{Kind, Need, Origin, Requirement, STATIC, Sdk};

/// An SDK that a selection must have.
#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) requirement: Requirement,
    pub(crate) origin: Origin,
    pub(crate) purpose: Purpose,
    pub(crate) checks: Checks,
    pub(crate) leniency: Leniency,
    /// The only install that will do, once one has been settled on.
    pub(crate) install: Option<Arc<Install>>,
}

/// What will be done with an install. Each purpose has the rules of the one before it, and more.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Its libraries are loaded, and its headers don't matter.
    Load,
    /// Code may be compiled against its headers, so they must be the library's own.
    Compile,
    /// A program is linked against it.
    Link,
}

/// Whether the checks given to `Finder::check` judge a request.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Checks {
    /// It was made through the `Finder` that is choosing now.
    Callers,
    /// It is a dependency's, or an earlier call's.
    None,
}

/// Which of a request's faults are only warnings, under `MLFIND_SKIP_CHECKS`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Leniency {
    Strict,
    /// Those of the install by itself, such as its version.
    OwnFaults,
    /// Also those that concern what it needs, and the other SDKs.
    AllFaults,
}

impl Request {
    /// The request of a caller who names the SDK.
    pub(crate) fn direct(requirement: Requirement, purpose: Purpose) -> Request {
        Request {
            requirement,
            origin: Origin::Direct,
            purpose,
            checks: Checks::Callers,
            leniency: Leniency::Strict,
            install: None,
        }
    }

    /// The request for any install of an SDK that another one needs.
    pub(crate) fn dependency(sdk: &'static Sdk) -> Request {
        Request {
            origin: Origin::Dependency,
            checks: Checks::None,
            ..Request::direct(Requirement::any(sdk), Purpose::Load)
        }
    }

    pub(crate) fn sdk(&self) -> &'static Sdk {
        self.requirement.sdk
    }

    /// The toolkit that its SDK is, or is built on with these extras.
    pub(crate) fn toolkit(&self) -> Option<&'static Sdk> {
        self.sdk().toolkit_with(&self.requirement.extras())
    }

    pub(crate) fn is_direct(&self) -> bool {
        self.origin == Origin::Direct
    }

    /// Whether it requires `extra`, or another extra that is of no use without that one.
    pub(crate) fn needs(&self, extra: &'static str) -> bool {
        let mut parts = self.sdk().extras.iter();
        self.requirement.requires(extra)
            || parts
                .any(|part| part.implies.contains(&extra) && self.requirement.requires(part.extra))
    }

    /// The form that the main library must have.
    pub(crate) fn kind(&self) -> Kind {
        if self.requirement.requires(STATIC) {
            Kind::Archive
        } else {
            Kind::Shared
        }
    }

    /// The same request, which also requires `extra`.
    pub(crate) fn with(&self, extra: &'static str) -> Request {
        let mut request = self.clone();
        request.requirement.add(extra, Need::Required);
        request
    }

    /// The request as its caller made it, before it got an install, optional extras or leniency. It
    /// stays with archives if it has come to them.
    pub(crate) fn as_asked(&self, requirement: &Requirement) -> Request {
        let request = Request::direct(requirement.clone(), self.purpose);
        if self.kind() == Kind::Archive {
            request.with(STATIC)
        } else {
            request
        }
    }

    /// The same request, for this install only, or for any.
    pub(crate) fn settled_on(&self, install: Option<&Arc<Install>>) -> Request {
        Request {
            install: install.cloned(),
            ..self.clone()
        }
    }
}

impl PartialEq for Request {
    fn eq(&self, other: &Request) -> bool {
        let terms = |request: &Request| {
            let install = request.install.as_ref().map(Arc::as_ptr);
            (
                request.origin,
                request.purpose,
                request.checks,
                request.leniency,
                install,
            )
        };
        terms(self) == terms(other) && self.requirement == other.requirement
    }
}
