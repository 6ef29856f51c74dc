//! The status of a GPU driver, and what follows from it. A build, `verify`, `load`, `load_lazy!` and
//! the command all get their verdict here.

#[cfg(feature = "lazy")]
mod loaded;

use std::env::split_paths;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf, absolute};

use super::disk::{self, parent};
use crate::formats::read_text;
use crate::spec::{Driver, DriverVersion, Severity, Version, file_name, holds_stubs, show};
#[cfg(feature = "lazy")]
pub(crate) use loaded::LoadedDriver;

/// What a machine has of one driver.
#[derive(Clone, Debug)]
pub(crate) enum DriverStatus {
    Missing,
    /// The loader takes this library, which has every symbol and no code.
    Stub(PathBuf),
    Installed {
        known: DriverVersion,
        /// Its library and that file's version, if the kernel module is of a newer branch than that.
        behind_module: Option<(PathBuf, Version)>,
    },
}

/// What keeps a toolkit from running on a driver, or from running in full.
#[derive(Clone, PartialEq)]
pub(crate) struct DriverFault {
    title: &'static str,
    toolkit: &'static str,
    pub(crate) kind: DriverFaultKind,
}

#[derive(Clone, PartialEq)]
pub(crate) enum DriverFaultKind {
    Missing,
    Stub(PathBuf),
    /// A toolkit's `compat` copy of the library serves only a kernel module that is older than itself.
    BehindModule(PathBuf, Version),
    /// The driver supports toolkits only up to `ceiling`. `enough` is the first driver that would do.
    TooOld {
        version: Option<Version>,
        ceiling: Version,
        toolkit: Version,
        enough: Option<u64>,
    },
}

/// The folders that may have the driver's library, in order: those in the value `listed` of
/// `LD_LIBRARY_PATH`, the loader's own, and then where drivers are installed below `root`.
pub(crate) fn driver_dirs(
    driver: &Driver,
    listed: Option<OsString>,
    of_loader: &[PathBuf],
    root: &Path,
) -> Vec<PathBuf> {
    let listed = listed.unwrap_or_default();
    // The loader takes a relative folder too.
    let mut dirs = Vec::from_iter(split_paths(&listed).filter_map(|dir| absolute(dir).ok()));
    dirs.extend_from_slice(of_loader);
    dirs.extend(driver.places.iter().map(|place| disk::below(root, place)));
    dirs
}

/// The version of the driver's kernel module, as the file `report` states it.
pub(crate) fn kernel_module(driver: &Driver, report: &Path) -> Option<Version> {
    (driver.from_text)(&read_text(report)?)
}

impl DriverStatus {
    /// The status of a driver whose library is the real file `library`, if that has been found.
    pub(crate) fn installed(
        driver: &Driver,
        known: DriverVersion,
        library: Option<&Path>,
        module: Option<Version>,
    ) -> DriverStatus {
        let behind_module = library.zip(module).and_then(|(library, module)| {
            let version = (driver.from_text)(&file_name(library))?;
            (version.part(0) < module.part(0)).then(|| (library.to_owned(), module))
        });
        DriverStatus::Installed {
            known,
            behind_module,
        }
    }

    /// Asks the driver's library, which this process has loaded from `path`. That starts no device.
    #[cfg(any(feature = "find", feature = "lazy"))]
    pub(crate) fn of_loaded(driver: &Driver, path: &Path) -> DriverStatus {
        use crate::spec::sdk::DriverAnswer;
        let real = disk::real(path).unwrap_or_else(|_| path.to_owned());
        let version = (driver.from_text)(&file_name(&real));
        // SAFETY: the library is the driver's, or its stub, by its name.
        let ceiling = match unsafe { (driver.ask)(&|name| super::images::symbol(path, name)) } {
            DriverAnswer::Ceiling(ceiling) => Some(ceiling),
            DriverAnswer::Unknown if !holds_stubs(parent(&real)) => {
                version.as_ref().and_then(driver.ceiling)
            }
            DriverAnswer::Unknown | DriverAnswer::Stub => return DriverStatus::Stub(real),
        };
        let module = kernel_module(driver, Path::new(driver.report));
        DriverStatus::installed(
            driver,
            DriverVersion { version, ceiling },
            Some(&real),
            module,
        )
    }

    pub(crate) fn known(&self) -> Option<&DriverVersion> {
        match self {
            DriverStatus::Installed { known, .. } => Some(known),
            DriverStatus::Missing | DriverStatus::Stub(_) => None,
        }
    }

    /// The newest toolkit that it supports in full.
    pub(crate) fn ceiling(&self) -> Option<&Version> {
        self.known()?.ceiling.as_ref()
    }

    /// What is wrong with running the toolkit on it, in this version if that is known.
    pub(crate) fn fault(&self, driver: &Driver, toolkit: Option<&Version>) -> Option<DriverFault> {
        let kind = match self {
            DriverStatus::Missing => DriverFaultKind::Missing,
            DriverStatus::Stub(path) => DriverFaultKind::Stub(path.clone()),
            DriverStatus::Installed {
                behind_module: Some((library, module)),
                ..
            } => DriverFaultKind::BehindModule(library.clone(), module.clone()),
            DriverStatus::Installed { known, .. } => {
                let toolkit = toolkit?;
                let ceiling = known
                    .ceiling
                    .as_ref()
                    .filter(|ceiling| *ceiling < toolkit)?;
                let major = toolkit.truncated(1);
                let needed = if *ceiling < major { &major } else { toolkit };
                DriverFaultKind::TooOld {
                    version: known.version.clone(),
                    ceiling: ceiling.clone(),
                    toolkit: toolkit.clone(),
                    enough: (driver.oldest_for)(needed),
                }
            }
        };
        Some(DriverFault {
            title: driver.title,
            toolkit: driver.toolkit,
            kind,
        })
    }
}

impl DriverFault {
    /// Whether there is no driver at all. The machine that builds a program needs none.
    pub(crate) fn is_absence(&self) -> bool {
        matches!(
            self.kind,
            DriverFaultKind::Missing | DriverFaultKind::Stub(_)
        )
    }

    /// A driver of an older minor version runs all but PTX and the newest functions.
    pub(crate) fn severity(&self) -> Severity {
        match &self.kind {
            DriverFaultKind::TooOld {
                ceiling, toolkit, ..
            } if ceiling.part(0) == toolkit.part(0) => Severity::Warning,
            _ => Severity::Error,
        }
    }

    /// For a developer, who can also build on an older toolkit.
    #[cfg(feature = "search")]
    pub(crate) fn with_fix(&self) -> String {
        match &self.kind {
            DriverFaultKind::TooOld { ceiling, .. } => {
                format!("{self}, or build with {} {ceiling} or older", self.toolkit)
            }
            DriverFaultKind::Stub(_) => {
                format!("{self} for linking; take it off the loader's path")
            }
            _ => self.to_string(),
        }
    }
}

/// For a customer.
impl fmt::Display for DriverFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let DriverFault {
            title,
            toolkit: name,
            kind,
        } = self;
        match kind {
            DriverFaultKind::Missing => write!(f, "no {title} is installed"),
            DriverFaultKind::Stub(path) => {
                write!(f, "no {title} is loaded: {} is only a stub", show(path))
            }
            DriverFaultKind::BehindModule(library, module) => write!(
                f,
                "the loader takes {}, which can't work with the newer {title} {module}; take its folder off the loader's path",
                show(library)
            ),
            DriverFaultKind::TooOld {
                version,
                ceiling,
                toolkit,
                enough,
            } => {
                let effect = match self.severity() {
                    Severity::Error => "will not run on it",
                    Severity::Warning => {
                        "runs on it, but the driver lacks its new functions, and refuses all PTX from its compilers (error 222)"
                    }
                };
                let number = version
                    .as_ref()
                    .map(|version| format!(" {version}"))
                    .unwrap_or_default();
                let newer = enough
                    .map(|oldest| format!(" to {oldest} or later"))
                    .unwrap_or_default();
                write!(
                    f,
                    "the {title}{number} supports {name} up to {ceiling}; {name} {toolkit} {effect}; fix: upgrade the driver{newer}"
                )
            }
        }
    }
}
