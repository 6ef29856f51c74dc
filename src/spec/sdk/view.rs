//! The shape of what other build scripts, CMake and pkg-config expect of an SDK. A view is a folder
//! that gives them that.

use super::GpuArchitecture;
use crate::spec::version::Version;

/// What a view of one SDK has, beyond `include`, `lib`, `lib64` and `<NAME>_ROOT`.
pub(crate) struct ViewRules {
    /// The variables that lead to it.
    pub(crate) variables: &'static [(&'static str, ViewValue)],
    /// The libraries under it that crates name too. Each name brings the same libraries.
    pub(crate) more_names: &'static [&'static str],
    /// The stems of archives that are of no part, and that are linked into the view if they exist.
    pub(crate) archives: &'static [&'static str],
    /// The stems of archives that crates name and can do without. A missing one is made empty.
    pub(crate) optional_archives: &'static [&'static str],
    /// Other paths for its folders, each with the folder that it stands for. `{cpu}` is filled in.
    pub(crate) aliases: &'static [(&'static str, &'static str)],
    /// Files that state its version, each with the text before and after three numbers.
    pub(crate) version_files: &'static [(&'static str, &'static str, &'static str)],
    /// What its kernel compiler needs beside itself in `bin`.
    pub(crate) tools: &'static [&'static str],
    /// Extras that a view has unasked where the install has them, since crates look for their files.
    pub(crate) usual_extras: &'static [&'static str],
    /// A folder where crates look first for the library with this stem, to open it at run time. It
    /// gets links to the real files.
    pub(crate) opened: Option<(&'static str, &'static str)>,
    /// Crates that link the archive of an extra, and fail only after a long build where it is missing.
    pub(crate) static_crates: &'static [(&'static str, &'static str)],
    /// The crates whose build scripts run again when the view changes.
    pub(crate) watchful_crates: &'static [&'static str],
    /// The crates that keep what they built with another view.
    pub(crate) stale_crates: &'static [&'static str],
    /// The build-dependencies whose users do so.
    pub(crate) stale_builders: &'static [&'static str],
}

/// What a variable is set to.
#[derive(Clone, Copy)]
pub(crate) enum ViewValue {
    /// This path below the SDK's folder in the view, if the view has it.
    Path(&'static str),
    /// The real main library, for crates that open it.
    MainLibrary,
    Text(&'static str),
    /// The value of the macro `name`; see `Headers::defines`. Where the variable is not set, the
    /// watchful crates take `usual`.
    Define {
        name: &'static str,
        usual: &'static str,
    },
    /// The release for the crate `package` to build for. That crate has a feature for each release
    /// that it knows, named `prefix` and a number such as 12090; if one is on, nothing is set.
    CrateRelease {
        package: &'static str,
        prefix: &'static str,
        number: fn(&Version) -> u64,
    },
    /// The GPU that `--gpu` names, in this form.
    Gpu(fn(GpuArchitecture) -> String),
    /// It would outrank the others.
    Unset,
}

/// The SDK's own folder in the view.
pub(super) const ROOT: ViewValue = ViewValue::Path("");

impl ViewRules {
    pub(super) const PLAIN: ViewRules = ViewRules {
        variables: &[],
        more_names: &[],
        archives: &[],
        optional_archives: &[],
        aliases: &[],
        version_files: &[],
        tools: &[],
        usual_extras: &[],
        opened: None,
        static_crates: &[],
        watchful_crates: &[],
        stale_crates: &[],
        stale_builders: &[],
    };
}
