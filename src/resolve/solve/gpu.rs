//! What the SDKs of a program ask of a GPU.

use std::path::PathBuf;
use std::sync::Arc;

use crate::resolve::select::Selected;
use crate::spec::{GpuArchitecture, Role, Sdk, ToolkitMajor, Version, sdk};
use crate::system::{GpuNeed, LoadedLibrary, Reason, Release, compiler_version};

/// An SDK that a program uses, with its version and extras.
pub(crate) type Used = (&'static Sdk, Option<Version>, Vec<&'static str>);

/// Whether the kernels from a toolkit's compiler are compiled already.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    /// The compiler must know the GPU.
    Build,
    /// The program's own device code tells.
    #[cfg(feature = "load")]
    Run,
}

/// The members of a set, and the toolkit that they are built for if it is none of them.
pub(crate) fn used_by(set: &[Arc<Selected>]) -> Vec<Used> {
    let mut used = Vec::from_iter(set.iter().map(|member| {
        (
            member.sdk(),
            member.install.version.clone(),
            member.extras.clone(),
        )
    }));
    for ToolkitMajor { toolkit, major } in set.iter().filter_map(|member| member.toolkit) {
        if used.iter().all(|(sdk, ..)| *sdk != toolkit) {
            used.push((toolkit, Some(Version::of(&[major])), Vec::new()));
        }
    }
    used
}

/// What these SDKs and their `libraries` need, each need with the SDK that has it.
pub(crate) fn needs(
    used: &[Used],
    libraries: &[LoadedLibrary],
    stage: Stage,
) -> Vec<(&'static Sdk, GpuNeed)> {
    let files: Vec<PathBuf> = libraries
        .iter()
        .map(|library| library.file.path.clone())
        .collect();
    let mut needs = Vec::new();
    let mut toolkit = None;
    for (sdk, version, extras) in used {
        let Some(version) = version else { continue };
        let release = |title: &str, version: &Version| Release {
            title: title.to_owned(),
            version: version.clone(),
            table: sdk.gpus.to_vec(),
        };
        let Some(driver) = sdk.driver else {
            needs.push((*sdk, GpuNeed::Known(release(sdk.title, version))));
            continue;
        };
        toolkit = Some(version.clone());
        needs.push((*sdk, GpuNeed::Toolkit(release(sdk.title, version))));
        for part in extras.iter().filter_map(|extra| sdk.part(extra)) {
            let Some((title, stems)) = part.compiler else {
                continue;
            };
            let version = compiler_version(driver, stems, &files).unwrap_or(version.clone());
            if stage == Stage::Build || matches!(part.role, Role::Linked) {
                needs.push((*sdk, GpuNeed::Known(release(title, &version))));
            }
            needs.push((*sdk, GpuNeed::Ptx(title.to_owned(), version)));
        }
    }
    for library in libraries {
        let tells = |sdk: &&&Sdk| {
            sdk.gpu_code
                .iter()
                .any(|stem| sdk.parse_name(&library.location.name, stem).is_some())
        };
        if let Some(&sdk) = sdk::ALL.iter().find(tells) {
            needs.push((
                sdk,
                GpuNeed::Code {
                    file: library.location.path(),
                    toolkit: toolkit.clone(),
                },
            ));
        }
    }
    needs
}

/// The reasons why a GPU that need not be here fails `needs`.
pub(crate) fn faults(needs: Vec<(&'static Sdk, GpuNeed)>, gpu: GpuArchitecture) -> Vec<Reason> {
    let fault = |(sdk, need): (_, GpuNeed)| {
        Some(Reason::Gpu {
            sdk,
            gpu,
            fault: need.fault(gpu, None)?,
        })
    };
    needs.into_iter().filter_map(fault).collect()
}
