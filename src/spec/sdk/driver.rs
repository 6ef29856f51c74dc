//! The shape of a driver's table. A driver belongs to the machine that runs the program.

use std::path::Path;

use super::{DRIVERS, Device, Symbols};
use crate::spec::text::starts_with_any;
use crate::spec::version::Version;

/// How to find a toolkit's driver, and to tell which toolkits it can run.
pub(crate) struct Driver {
    /// Its name in messages.
    pub(crate) title: &'static str,
    /// The title of the toolkit that it runs.
    pub(crate) toolkit: &'static str,
    /// The name that the loader is asked for on Linux.
    pub(crate) soname: &'static str,
    /// The name that the loader is asked for on Windows.
    pub(crate) dll: &'static str,
    /// How the names of its other libraries start, in lower case.
    pub(crate) family: &'static [&'static str],
    /// How the names start of the libraries that it opens, by name alone, to compile kernels. Each comes
    /// after those that it needs.
    pub(crate) compilers: &'static [&'static str],
    /// Reads the numbers in the names of the DLLs that are built on it.
    pub(crate) dll_numbers: fn(&str) -> Option<Vec<u64>>,
    /// Whether a symbol is named like one of its libraries'.
    pub(crate) has_symbol: fn(&str) -> bool,
    /// Folders beyond the loader's own where it is installed. All that lies there is the driver's.
    pub(crate) places: &'static [&'static str],
    /// The folder, below the toolkit's libraries, of stubs: they have every symbol and no code.
    pub(crate) stub_dir: &'static str,
    /// The file in which the kernel module states its version.
    pub(crate) report: &'static str,
    /// A file that marks a machine whose driver is numbered on another scale.
    pub(crate) other_scale: &'static str,
    /// The program that describes it.
    pub(crate) tool: &'static str,
    /// Reads the output of `tool`.
    pub(crate) from_tool: fn(&str) -> DriverVersion,
    /// Reads the driver's version from a file name, or from `report`.
    pub(crate) from_text: fn(&str) -> Option<Version>,
    /// The same from the version resource of its DLL.
    pub(crate) from_resource: fn(&Version) -> Option<Version>,
    /// The newest toolkit that a driver of this version supports in full.
    pub(crate) ceiling: fn(&Version) -> Option<Version>,
    /// Asks the loaded library for the newest toolkit that it supports.
    pub(crate) ask: unsafe fn(Symbols) -> DriverAnswer,
    /// Starts the loaded driver, and lists its devices. The error reads after the driver's title.
    pub(crate) devices: unsafe fn(Symbols) -> Result<Vec<Device>, String>,
    /// Has the toolkit's loaded runtime start on the driver. Gives the number of its error, if any.
    pub(crate) runtime_error: unsafe fn(Symbols) -> Option<i32>,
    /// The oldest driver that supports this toolkit in full.
    pub(crate) oldest_for: fn(&Version) -> Option<u64>,
    /// The toolkit's headers that declare its functions. The first must be there.
    pub(crate) headers: &'static [&'static str],
    /// The names that it exports for the text of such a header. Spare names do no harm.
    pub(crate) functions_in: fn(&str) -> Vec<String>,
}

/// What is known of an installed driver.
#[derive(Clone, Debug, Default)]
pub(crate) struct DriverVersion {
    pub(crate) version: Option<Version>,
    /// The newest toolkit that it supports in full.
    pub(crate) ceiling: Option<Version>,
}

/// What a loaded driver library says of itself.
pub(crate) enum DriverAnswer {
    Ceiling(Version),
    Stub,
    Unknown,
}

pub(crate) fn drivers() -> impl Iterator<Item = &'static Driver> {
    DRIVERS.iter().copied()
}

impl Driver {
    /// Whether this is the name of its main library.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        name == self.soname || name.eq_ignore_ascii_case(self.dll)
    }

    /// Whether this is the name of one of its other libraries.
    pub(crate) fn has_in_family(&self, name: &str) -> bool {
        starts_with_any(&name.to_ascii_lowercase(), self.family)
    }
}

/// Whether a library of this name comes with some driver.
pub(crate) fn is_driver_library(name: &str) -> bool {
    drivers().any(|driver| driver.is_called(name) || driver.has_in_family(name))
}

/// Whether `dir` is a folder that only a driver is installed in, here or in a sysroot.
pub(crate) fn is_driver_dir(dir: &Path) -> bool {
    let is_place = |place: &&str| dir.ends_with(&place[1..]);
    drivers().any(|driver| driver.places.iter().any(is_place))
}

/// Whether a symbol of this name comes with some driver.
pub(crate) fn is_driver_symbol(name: &str) -> bool {
    drivers().any(|driver| (driver.has_symbol)(name))
}

/// Whether `dir` has stubs for linking. Only the folder's name gives them away.
pub(crate) fn holds_stubs(dir: &Path) -> bool {
    let name = dir.file_name().unwrap_or_default();
    drivers().any(|driver| name == driver.stub_dir)
}
