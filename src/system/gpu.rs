//! Whether a program can run on a GPU. `gpu()`, `--gpu` and `--program` all ask here.
//!
//! A binary passes if any of its kernels runs there, so a pass is likely, and not certain.

use std::fmt;
use std::path::PathBuf;

use crate::formats::{self, FileError};
use crate::spec::{
    DeviceCode, Driver, FileName, GpuArchitecture, GpuRange, Version, file_name, show,
};

/// One thing that a program asks of a GPU or its driver.
#[derive(Clone)]
pub(crate) enum GpuNeed {
    /// The `.nv_fatbin` of this library or program must have code for it, if there is such a section.
    Code {
        file: PathBuf,
        toolkit: Option<Version>,
    },
    /// It must be no older than this toolkit supports.
    Toolkit(Release),
    /// This compiler or SDK must know it.
    Known(Release),
    /// The driver must take the PTX of the compiler with this title and version.
    #[cfg_attr(not(feature = "lazy"), allow(dead_code))]
    Ptx(String, Version),
}

/// A release of an SDK or a compiler, with the table of what its releases support.
#[derive(Clone)]
pub(crate) struct Release {
    pub(crate) title: String,
    pub(crate) version: Version,
    pub(crate) table: Vec<GpuRange>,
}

/// Why a program can't run on `gpu`.
#[derive(Clone, PartialEq)]
pub(crate) enum GpuFault {
    /// `file` has only this device code.
    NoCode {
        file: String,
        gpu: GpuArchitecture,
        has: Vec<DeviceCode>,
    },
    Unreadable(PathBuf, FileError),
    /// `release` runs only on GPUs from `oldest` on.
    TooOld {
        release: String,
        gpu: GpuArchitecture,
        oldest: GpuArchitecture,
    },
    /// `release` came out before the GPU, which `first` is the first to know.
    TooNew {
        release: String,
        gpu: GpuArchitecture,
        first: Option<[u64; 2]>,
    },
}

impl GpuNeed {
    /// `ceiling` is the newest toolkit that the GPU's driver supports, if that is known.
    pub(crate) fn fault(
        &self,
        gpu: GpuArchitecture,
        ceiling: Option<&Version>,
    ) -> Option<GpuFault> {
        let Release {
            title,
            version,
            table,
        } = match self {
            GpuNeed::Code { file, toolkit } => {
                return match formats::device_code(file) {
                    Ok(code)
                        if code.is_empty()
                            || code
                                .iter()
                                .any(|code| code.serves(gpu, toolkit.as_ref(), ceiling)) =>
                    {
                        None
                    }
                    Ok(code) => Some(GpuFault::NoCode {
                        file: file_name(file),
                        gpu,
                        has: code,
                    }),
                    Err(error) => Some(GpuFault::Unreadable(file.clone(), error)),
                };
            }
            GpuNeed::Toolkit(release) | GpuNeed::Known(release) => release,
            GpuNeed::Ptx(..) => return None,
        };
        let range = GpuRange::of(table, version)?;
        if gpu < range.oldest {
            let shown = if matches!(self, GpuNeed::Toolkit(_)) {
                &Version::of(&[version.part(0)])
            } else {
                version
            };
            return Some(GpuFault::TooOld {
                release: format!("{title} {shown}"),
                gpu,
                oldest: range.oldest,
            });
        }
        // Of a release whose minor version is unknown, nothing more can be said.
        if range.has(gpu) || matches!(self, GpuNeed::Toolkit(_)) || !version.has_minor() {
            return None;
        }
        let first = table
            .iter()
            .find(|range| range.has(gpu))
            .map(|range| range.since);
        Some(GpuFault::TooNew {
            release: format!("{title} {version}"),
            gpu,
            first,
        })
    }

    /// Why the driver would refuse every kernel of a compiler, with error 222.
    #[cfg(feature = "lazy")]
    pub(crate) fn ptx_fault(
        &self,
        driver: &Driver,
        status: &super::driver::DriverStatus,
    ) -> Option<String> {
        let GpuNeed::Ptx(compiler, version) = self else {
            return None;
        };
        let ceiling = status.ceiling().filter(|ceiling| *ceiling < version)?;
        let needed = (driver.oldest_for)(version).map_or("a newer driver".to_owned(), |oldest| {
            format!("driver {oldest} or later")
        });
        Some(format!(
            "the {} supports {} up to {ceiling}, so it refuses the PTX of {compiler} {version}, which needs {needed}",
            driver.title, driver.toolkit
        ))
    }
}

/// The major and minor version in the name of the first of `files` that is called like one of `stems`
/// and has both, such as `libnvrtc-builtins.so.12.9`.
pub(crate) fn compiler_version(
    driver: &Driver,
    stems: &[&str],
    files: &[PathBuf],
) -> Option<Version> {
    stems.iter().find_map(|stem| {
        let mut names = files
            .iter()
            .filter_map(|file| FileName::parse(&file_name(file), stem, driver.dll_numbers));
        names.find_map(|name| name.numbers.get(..2).map(Version::of))
    })
}

impl fmt::Display for GpuFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            GpuFault::NoCode { file, gpu, has } => {
                let has: Vec<String> = has.iter().map(ToString::to_string).collect();
                write!(
                    f,
                    "{file} has no code for {gpu}, only for {}",
                    has.join(", ")
                )
            }
            GpuFault::Unreadable(file, error) => write!(f, "{} {error}", show(file)),
            GpuFault::TooOld {
                release,
                gpu,
                oldest,
            } => write!(
                f,
                "{release} needs a GPU of {oldest} or later, and not {gpu}"
            ),
            GpuFault::TooNew {
                release,
                gpu,
                first: Some([major, minor]),
            } => write!(
                f,
                "{release} does not know {gpu}, which needs {major}.{minor} or later"
            ),
            GpuFault::TooNew { release, gpu, .. } => write!(f, "{release} does not know {gpu}"),
        }
    }
}
