//! All that is known about each SDK, as tables. No other folder names a particular SDK.

mod armnn;
mod cuda;
mod cudnn;
mod nvidia_driver;
mod onnxruntime;
mod packages;
mod table;
mod tensorrt;

pub(crate) use packages::*;
pub(crate) use table::*;

pub(crate) static ALL: &[&Sdk] = &[
    &armnn::SDK,
    &onnxruntime::SDK,
    &cuda::SDK,
    &cudnn::SDK,
    &tensorrt::SDK,
];

/// The two extras that every SDK has.
pub(crate) const HEADERS: &str = "headers";
pub(crate) const STATIC: &str = "static";

pub(crate) fn named(name: &str) -> Option<&'static Sdk> {
    ALL.iter().copied().find(|sdk| same_name(sdk.name, name))
}

/// Names and extras ignore case, and treat `-` and `_` alike.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    a.replace('_', "-")
        .eq_ignore_ascii_case(&b.replace('_', "-"))
}

impl Sdk {
    pub(crate) fn extra_names(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.extras.iter().map(|part| part.extra).collect();
        names.extend([HEADERS, STATIC]);
        names
    }

    pub(crate) fn part(&self, extra: &str) -> Option<&'static Part> {
        self.extras.iter().find(|part| part.extra == extra)
    }

    /// Whether other SDKs are built for one major version of this one.
    pub(crate) fn is_toolkit(&'static self) -> bool {
        ALL.iter().any(|sdk| sdk.toolkit == Some(self))
    }

    /// `ARMNN_ROOT` for `ROOT`.
    pub(crate) fn variable(&self, suffix: &str) -> String {
        format!("{}_{suffix}", self.name.to_ascii_uppercase())
    }
}

impl Part {
    /// Whether a library with this number in its name is known to belong to another toolkit.
    pub(crate) fn is_foreign(&self, number: u64, toolkit: u64) -> bool {
        let own = self.numbers.iter().find(|(major, _)| *major == toolkit);
        own.is_some_and(|(_, own)| *own != number)
            && self.numbers.iter().any(|(_, known)| *known == number)
    }

    /// The one toolkit that has a library with this number in its name.
    pub(crate) fn toolkit_of(&self, number: u64) -> Option<u64> {
        let mut toolkits = self.numbers.iter().filter(|(_, known)| *known == number);
        toolkits
            .next()
            .filter(|_| toolkits.next().is_none())
            .map(|(major, _)| *major)
    }
}

impl PartialEq for Sdk {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Sdk {}
