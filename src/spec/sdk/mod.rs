//! All that is known about each SDK, as tables. No other folder knows a vendor, by name or by
//! habit.

mod armnn;
mod bindings;
mod cuda;

mod cuda_packages;
mod cudnn;
mod custom;

mod driver;
mod gpu;
mod libtorch;
mod mkl;
pub(crate) mod models;
mod names;
mod nccl;
mod nvcc;
mod nvidia_driver;
#[cfg(feature = "search")]
mod offers;
mod onnxruntime;
mod opened;
mod openvino;
mod packages;
mod parts;
mod table;
mod tensorrt;
#[cfg(test)]
pub(crate) mod test_toolkit;
#[cfg(test)]
mod tests;
mod view;

use super::target::Format;
use super::version::{Version, VersionReq};
pub(crate) use bindings::*;
pub(crate) use custom::*;
pub(crate) use driver::*;
pub(crate) use gpu::*;
pub(crate) use mkl::*;
pub(crate) use names::*;
#[cfg(feature = "search")]
pub(crate) use offers::*;
pub(crate) use opened::*;
pub(crate) use packages::*;
pub(crate) use parts::*;
pub(crate) use table::*;
pub(crate) use view::*;

/// Every SDK, in the order of a survey.
pub(crate) static ALL: &[&Sdk] = &[
    &armnn::SDK,
    &onnxruntime::SDK,
    &cuda::SDK,
    &cudnn::SDK,
    &tensorrt::SDK,
    &libtorch::SDK,
    &openvino::SDK,
    &nccl::SDK,
    #[cfg(test)]
    &test_toolkit::TOOLKIT,
    #[cfg(test)]
    &test_toolkit::NETWORKS,
];

/// The drivers of those SDKs. With a list of their own, a lazy program holds no SDK's table.
static DRIVERS: &[&Driver] = &[
    &nvidia_driver::DRIVER,
    #[cfg(test)]
    &test_toolkit::DRIVER,
];

/// The driver that `Host::has_driver` and the getters beside it describe.
pub(crate) static HOST_DRIVER: &Driver = &nvidia_driver::DRIVER;

/// How the names start of the wheels that an SDK's wheel may depend on for libraries, and not for Python code.
pub(crate) const LIBRARY_WHEELS: &str = "nvidia-";

/// The extra that every SDK has for headers that compile.
pub(crate) const HEADERS: &str = "headers";
/// The extra that every SDK has for linking its archives.
pub(crate) const STATIC: &str = "static";

/// The extra for a program that starts without the SDK; see [`Lazy`].
pub(crate) const LAZY: &str = "lazy";

/// The SDK that a requirement calls `name`.
pub(crate) fn named(name: &str) -> Option<&'static Sdk> {
    ALL.iter().copied().find(|sdk| same_name(sdk.name, name))
}

/// Names and extras ignore case, and treat `-` and `_` alike.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    a.replace('_', "-")
        .eq_ignore_ascii_case(&b.replace('_', "-"))
}

/// One major version of one toolkit, such as CUDA 12.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ToolkitMajor {
    pub(crate) toolkit: &'static Sdk,
    pub(crate) major: u64,
}

impl ToolkitMajor {
    /// The oldest GPU that it runs on.
    pub(crate) fn oldest_gpu(self) -> Option<GpuArchitecture> {
        Some(GpuRange::of(self.toolkit.gpus, &Version::of(&[self.major]))?.oldest)
    }
}

impl Sdk {
    /// Every extra that a requirement may name.
    pub(crate) fn extra_names(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.extras.iter().map(|part| part.extra).collect();
        names.extend([HEADERS, STATIC]);
        if !matches!(self.lazy, Lazy::Never(_)) {
            names.push(LAZY);
        }
        names
    }

    /// The part that an extra stands for.
    pub(crate) fn part(&self, extra: &str) -> Option<&'static Part> {
        self.extras.iter().find(|part| part.extra == extra)
    }

    /// The part that stands for its driver.
    pub(crate) fn driver_part(&self) -> Option<&'static Part> {
        self.extras
            .iter()
            .find(|part| matches!(part.role, Role::Driver))
    }

    /// The main library, those that are always linked with it, and those of the extras.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Part> {
        let mut parts = vec![&self.main];
        parts.extend(self.also_linked);
        parts.extend(self.extras);
        parts.into_iter()
    }

    /// Whether only the output of its kernel compiler calls this function.
    pub(crate) fn is_compilers_own(&self, function: &str) -> bool {
        let mut roles = self.extras.iter().map(|part| part.role);
        roles.any(|role| matches!(role, Role::Compiler(compiler) if function.starts_with(compiler.private_prefix)))
    }

    /// Whether other SDKs are built for one major version of this one.
    pub(crate) fn is_toolkit(&'static self) -> bool {
        ALL.iter().any(|sdk| sdk.built_on == Some(self))
    }

    /// One major version of this toolkit.
    pub(crate) fn in_major(&'static self, major: u64) -> ToolkitMajor {
        ToolkitMajor {
            toolkit: self,
            major,
        }
    }

    /// The toolkit whose version decides which build of this SDK, with these extras, will do.
    pub(crate) fn toolkit_with(&'static self, extras: &[&str]) -> Option<&'static Sdk> {
        if self.is_toolkit() {
            return Some(self);
        }
        let mut parts = extras.iter().filter_map(|extra| self.part(extra));
        self.built_on
            .or_else(|| parts.find_map(|part| part.built_on))
    }

    /// The releases that run on `gpu` with these extras, as far as its tables tell.
    pub(crate) fn releases_for_gpu(
        &'static self,
        gpu: GpuArchitecture,
        extras: &[&str],
    ) -> VersionReq {
        let compiles = extras
            .iter()
            .any(|extra| self.part(extra).is_some_and(|part| part.compiler.is_some()));
        if self.toolkit_with(extras).is_none() || self.is_toolkit() && !compiles {
            return VersionReq::default();
        }
        GpuRange::releases_for(&[self.gpus, self.packaged_gpus].concat(), gpu)
    }

    /// Whether the main library looks for plugins in its own folder.
    pub(crate) fn has_providers(&self) -> bool {
        self.extras.iter().any(Part::is_provider)
    }

    /// The C++ standard that the headers of this version need, if the API is C++.
    pub(crate) fn cxx_standard(&self, version: Option<&Version>) -> Option<&'static str> {
        self.headers.cxx.map(|standard| standard(version))
    }

    /// Whether the package of this normalized name is among its `main_packages`.
    pub(crate) fn is_main_package(&self, name: &str) -> bool {
        let unnumbered = name
            .trim_end_matches("-libs")
            .trim_end_matches(char::is_numeric);
        let mut known = self.layout.main_packages.iter();
        known.any(|known| *known == name || known.strip_suffix('*') == Some(unnumbered))
    }

    /// Where installers put it: patterns below the root, or on Windows below `Program Files`.
    pub(crate) fn usual_places(&self, format: Format) -> Vec<String> {
        let (dirs, start) = match format {
            Format::Pe => (&[""][..], "{ProgramFiles}/"),
            _ => (&["usr/local/", "opt/"][..], "/"),
        };
        let mut places = Vec::from_iter(dirs.iter().map(|dir| format!("{dir}{}*", self.name)));
        places.extend(
            self.layout
                .usual
                .iter()
                .filter_map(|pattern| Some(pattern.strip_prefix(start)?.to_owned())),
        );
        places
    }

    /// The name of one of its own variables: `ARMNN_ROOT` for `ROOT`.
    pub(crate) fn variable(&self, suffix: &str) -> String {
        format!("{}_{suffix}", self.name.to_ascii_uppercase())
    }
}

impl PartialEq for Sdk {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Sdk {}
