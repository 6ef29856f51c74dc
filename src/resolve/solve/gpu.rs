//! Whether libraries have code for a GPU.
//!
//! A library passes if any of its kernels runs there, so a pass is likely, and not certain.

use crate::formats;
use crate::spec::sdk::{self, GpuArchitecture, Sdk, ToolkitMajor};
use crate::spec::version::Version;
use crate::system::loader::LoadedLibrary;
use crate::system::reason::Reason;

/// Why `libraries` can't run on `gpu`, each reason with the SDK that it is about. `ceiling` is the
/// newest toolkit that the GPU's driver supports, if that is known.
pub(crate) fn faults(
    libraries: &[LoadedLibrary],
    toolkit: Option<ToolkitMajor>,
    gpu: GpuArchitecture,
    ceiling: Option<&Version>,
) -> Vec<(&'static Sdk, Reason)> {
    let too_old = toolkit.and_then(|toolkit| {
        let oldest = toolkit.oldest_gpu().filter(|oldest| gpu < *oldest)?;
        Some((
            toolkit.toolkit,
            Reason::GpuTooOld {
                toolkit,
                gpu,
                oldest,
            },
        ))
    });
    let mut faults = Vec::from_iter(too_old);
    for library in libraries {
        let file = &library.location.name;
        let tells = |sdk: &&&Sdk| {
            sdk.gpu_code
                .iter()
                .any(|stem| sdk.parse_name(file, stem).is_some())
        };
        let Some(&sdk) = sdk::ALL.iter().find(tells) else {
            continue;
        };
        match formats::device_code(&library.file.path) {
            Ok(code) if code.is_empty() || code.iter().any(|code| code.serves(gpu, ceiling)) => {}
            Ok(code) => faults.push((
                sdk,
                Reason::NoGpuCode {
                    file: file.clone(),
                    gpu,
                    has: Vec::from_iter(code),
                },
            )),
            Err(error) => faults.push((sdk, Reason::Unreadable(library.file.path.clone(), error))),
        }
    }
    faults
}
