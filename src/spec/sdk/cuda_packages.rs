//! The packages that the CUDA toolkit comes in.

use super::cuda::{NV_TARGET, SDK};
use super::{Gap, HEADERS, Manager, Package, PackageQuery, Part, STATIC, ToolkitMajor};
use crate::spec::version::VersionReq;

/// The majors whose packages are known, in the order to offer them: 12 runs on the most machines.
const PACKAGED: [u64; 3] = [12, 13, 11];
const NEWEST_PACKAGED: u64 = 13;

/// The CUDA major that a library built on CUDA should be installed for, if it has packages here.
pub(super) fn major_for(query: &PackageQuery) -> Option<u64> {
    if !query.is_gpu_platform() {
        return None;
    }
    let runs_gpu = |major: &u64| {
        let oldest = ToolkitMajor {
            toolkit: &SDK,
            major: *major,
        }
        .oldest_gpu();
        // CUDA 13 drops Maxwell, Pascal and Volta, so it is offered only for a GPU that is known.
        query
            .gpu
            .map_or(*major <= PACKAGED[0], |gpu| Some(gpu) >= oldest)
    };
    let newest = query
        .ceiling_of(&SDK)
        .unwrap_or(PACKAGED[0])
        .min(NEWEST_PACKAGED);
    let major = query.major_of(&SDK).or((0..=newest).rfind(runs_gpu))?;
    PACKAGED.into_iter().find(|packaged| *packaged == major)
}

pub(super) fn packages(query: &PackageQuery) -> Vec<Package> {
    let Some((major, release)) = release_for(query) else {
        return Vec::new();
    };
    if !query.is_gpu_platform() {
        return Vec::new();
    }
    let components: Vec<&Part> = query
        .extras
        .iter()
        .filter_map(|extra| SDK.part(extra))
        .collect();
    match query.manager {
        Manager::Pip => wheels(query, major, &release, &components),
        // CUDA 13 has no archive of cuFFT without callbacks.
        Manager::Conda if major >= 13 && query.wants(STATIC) && query.wants("cufft") => Vec::new(),
        Manager::Conda => conda(query, major, release, &components),
        Manager::Apt { .. } if query.present.is_some() && query.wants("nvcc") => {
            vec![Package::any("nvidia-cuda-toolkit")]
        }
        Manager::Apt { .. } if query.present.is_some() => vec![Package::any("nvidia-cuda-dev")],
        Manager::Apt { .. } => Vec::new(),
    }
}

pub(super) fn gap(query: &PackageQuery) -> Option<Gap> {
    let only_shared = [
        "cublas", "cublaslt", "cufft", "curand", "cusolver", "cusparse",
    ];
    let library = only_shared.into_iter().find(|extra| query.wants(extra));
    let allows = |bounds: VersionReq| match query.present {
        Some(present) => bounds.matches(present),
        None => query.bounds.overlaps(&bounds),
    };
    Some(match (query.target.os, library) {
        ("macos" | "ios", _) => Gap::Anywhere(NOT_ON_APPLE.to_owned()),
        ("windows", Some(library)) if query.wants(STATIC) => Gap::Anywhere(format!("there is no static {library} for Windows; ask for cuda[{library}] without `static`, and ship its DLL")),
        _ if query.wants(STATIC) && query.wants("cufft") && !query.bounds.overlaps(&VersionReq::between(&[0], &[13])) => {
            Gap::Anywhere("CUDA 13 has no static cuFFT that links without nvcc; ask for cuda<13, or leave out `static`".to_owned())
        }
        _ if query.wants("nvcc") && !allows(VersionReq::at_least(&[13])) => Gap::InWheels("no wheel has nvcc before CUDA 13; ask for cuda[nvcc]>=13, or use conda-forge's cuda-nvcc-impl or NVIDIA's toolkit".to_owned()),
        _ if query.wants(STATIC) && library.is_some() => Gap::InWheels("no wheel has the static libraries; leave out `static`, or use conda-forge's or NVIDIA's packages".to_owned()),
        _ => return None,
    })
}

/// For CUDA, and for all that is built on it.
pub(super) const NOT_ON_APPLE: &str = "there is no CUDA for Apple's systems; add `; target_os != 'macos'` to the requirement, and pass it to link_all";

/// The releases of `release` whose PTX the driver takes, or all of them if there are none.
fn within_driver(query: &PackageQuery, major: u64, release: &VersionReq) -> VersionReq {
    let Some(ceiling) = query.driver_runs.filter(|ceiling| ceiling.part(0) == major) else {
        return release.clone();
    };
    let taken = VersionReq::between(&[major], &[major, ceiling.part(1) + 1]);
    release
        .intersect(&taken)
        .unwrap_or_else(|_| release.clone())
}

/// The major to install, and the bounds on the releases of it whose packages have all that is
/// wanted.
fn release_for(query: &PackageQuery) -> Option<(u64, VersionReq)> {
    // Before 13, the compiler's wheel has only the assembler.
    let first_major = if query.manager == Manager::Pip && query.wants("nvcc") {
        13
    } else {
        0
    };
    let is_allowed = |major: &u64| {
        *major >= first_major && query.bounds.overlaps(&VersionReq::series(&[*major]))
    };
    let major = match query.present {
        Some(version) => version.part(0),
        None if query.major_of(&SDK).is_some() => major_for(query).filter(is_allowed)?,
        None => major_for(query)
            .into_iter()
            .chain(PACKAGED)
            .find(is_allowed)?,
    };
    if !PACKAGED.contains(&major) || major < first_major {
        return None;
    }
    let release = match query.present {
        Some(version) if !version.has_minor() => VersionReq::major(major),
        Some(version) => VersionReq::series(&[major, version.part(1)]),
        None => query.bounds.and(&VersionReq::major(major)),
    };
    let makes_ptx = ["nvrtc", "nvcc", "nvvm"]
        .iter()
        .any(|extra| query.wants(extra));
    let release = if makes_ptx {
        within_driver(query, major, &release)
    } else {
        release
    };
    let oldest: &[u64] = if query.manager == Manager::Pip && query.wants(STATIC) {
        &[12, 9]
    } else if query.manager == Manager::Conda || query.wants("nvjitlink") {
        &[12]
    } else {
        &[11]
    };
    Some((
        major,
        release.intersect(&VersionReq::at_least(oldest)).ok()?,
    ))
}

fn conda(
    query: &PackageQuery,
    major: u64,
    release: VersionReq,
    components: &[&Part],
) -> Vec<Package> {
    let platform = match query.platform() {
        ("linux", "x86_64") => "linux-64",
        ("linux", "aarch64") => "linux-aarch64",
        ("windows", "x86_64") if !query.wants(STATIC) || components.is_empty() => "win-64",
        _ => return Vec::new(),
    };
    // The headers under `crt/` were part of the compiler until 12.2.
    let has_crt = release.overlaps(&VersionReq::at_least(&[12, 2]));
    let package = |library: &str, kind: &str| {
        Package::any(&match library {
            "crt" if has_crt => format!("cuda-crt-dev_{platform}"),
            "crt" | "nvptxcompiler" => format!("cuda-nvcc-dev_{platform}"),
            "culibos" if major < 13 => format!("cuda-cudart-{kind}"),
            "cuda" => format!("cuda-driver-{kind}"),
            "nvvm" => "cuda-nvvm-impl".to_owned(),
            "cudart" | "culibos" | "nvrtc" | "cupti" => format!("cuda-{library}-{kind}"),
            _ => format!(
                "lib{}-{kind}",
                library.trim_end_matches("Lt").to_lowercase()
            ),
        })
    };
    let mut packages = vec![Package::new("cuda-version", release)];
    for part in [&SDK.main].iter().chain(components) {
        if part.extra == "nvcc" {
            packages.push(Package::any("cuda-nvcc-impl"));
            packages.push(package("crt", "dev"));
            continue;
        }
        let archives = if query.wants(STATIC) {
            part.archives
        } else {
            &[]
        };
        if archives.is_empty() || query.wants(HEADERS) {
            packages.push(package(part.stem, "dev"));
        }
        let libraries = archives
            .iter()
            .filter_map(|archive| archive.stems[0].split(['_', '-']).next());
        packages.extend(libraries.map(|library| package(library, "static")));
    }
    if query.wants(HEADERS) {
        packages.push(package("crt", "dev"));
    }
    if needs_cccl(query, components) {
        packages.push(Package::any(&format!("cuda-cccl_{platform}")));
    }
    packages
}

fn needs_cccl(query: &PackageQuery, components: &[&Part]) -> bool {
    let compiles = query.wants(HEADERS) || query.wants("nvcc");
    let is_included = components
        .iter()
        .any(|part| part.header_needs.contains(&NV_TARGET));
    query.missing_headers.contains(&NV_TARGET.1) || compiles && is_included
}

fn wheels(
    query: &PackageQuery,
    major: u64,
    release: &VersionReq,
    components: &[&Part],
) -> Vec<Package> {
    let has_libraries = components.iter().any(|part| !part.archives.is_empty());
    if query.wants(STATIC) && has_libraries {
        return Vec::new();
    }
    // No wheel has the driver. To link it, the runtime's `cuda.h` will do.
    if query.wants("driver") && !query.is_for_linking && query.ceiling.is_none() {
        return Vec::new();
    }

    // From CUDA 13 on, the names no longer carry the major.
    let wheel = |name: &str, bounds| match major {
        13.. => Package::new(&format!("nvidia-{name}"), bounds),
        _ => Package::new(&format!("nvidia-{name}-cu{major}"), bounds),
    };
    let mut packages = Vec::new();
    if query.present.is_none() || query.wants("driver") {
        packages.push(wheel("cuda-runtime", release.clone()));
    }
    if query.wants(HEADERS) || query.wants("nvcc") {
        let with_crt = if major >= 13 { "cuda-crt" } else { "cuda-nvcc" };
        packages.push(wheel(with_crt, release.clone()));
    }
    if needs_cccl(query, components) {
        // From 13 on, its minor numbers are its own.
        let bounds = if major >= 13 && !query.wants("nvcc") {
            VersionReq::major(major)
        } else {
            release.clone()
        };
        packages.push(wheel("cuda-cccl", bounds));
    }
    if query.wants("nvcc") {
        packages.push(wheel("nvvm", release.clone()));
    }
    for part in components.iter().filter(|part| part.extra != "driver") {
        let own_major = part
            .number_in(major)
            .map(VersionReq::major)
            .unwrap_or_default();
        packages.push(match part.extra {
            // NVRTC may be older than the runtime that is there.
            "nvrtc"
                if query.present.is_some_and(|runtime| {
                    Some(runtime) > query.driver_runs && query.driver_runs.is_some()
                }) =>
            {
                wheel(
                    "cuda-nvrtc",
                    within_driver(query, major, &VersionReq::major(major)),
                )
            }
            "nvvm" => wheel(
                if major >= 13 { "nvvm" } else { "cuda-nvcc" },
                release.clone(),
            ),
            "nvrtc" | "cupti" | "nvcc" => wheel(&format!("cuda-{}", part.extra), release.clone()),
            "cublaslt" => wheel("cublas", own_major),
            extra => wheel(extra, own_major),
        });
    }
    packages
}
