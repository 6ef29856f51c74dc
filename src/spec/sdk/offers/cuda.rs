//! Which release of the CUDA toolkit to offer, and which of its many packages.

use super::{MAIN, Package, PackageQuery};
use crate::spec::sdk::cuda::{NV_TARGET, SDK};
use crate::spec::sdk::{HEADERS, Manager, Part, STATIC};
use crate::spec::version::VersionReq;

pub(super) fn packages(query: &PackageQuery) -> Option<Vec<Package>> {
    if !query.is_gpu_platform() {
        return None;
    }
    let (major, release) = release_for(query)?;
    let parts = Vec::from_iter(query.extras.iter().filter_map(|extra| SDK.part(extra)));
    let compiles = query.wants(HEADERS) || query.wants("nvcc");
    let includes_cccl = |part: &&Part| part.header_needs.contains(&NV_TARGET);
    let mut headers = if compiles { vec!["crt"] } else { Vec::new() };
    if query.missing_headers.contains(&NV_TARGET.1) || compiles && parts.iter().any(includes_cccl) {
        headers.push("cccl");
    }
    let query = &PackageQuery {
        bounds: &release,
        ..*query
    };
    match query.manager {
        Manager::Pip => wheels(query, major, &parts, headers),
        Manager::Conda => conda(query, major, &parts, headers),
        Manager::Apt { .. } if query.wants("nvcc") => SDK.bringing("nvcc", query, None),
        Manager::Apt { .. } => SDK.bringing(MAIN, query, None),
    }
}

/// The releases of `release` whose PTX the driver takes, or all of them if there are none.
fn within_driver(query: &PackageQuery, major: u64, release: &VersionReq) -> VersionReq {
    let Some(ceiling) = query.driver_runs.filter(|ceiling| ceiling.part(0) == major) else {
        return release.clone();
    };
    let taken = VersionReq::between(&[major], &[major, ceiling.part(1) + 1]);
    release.narrowed(&taken)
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
        None if query.major_of(&SDK).is_some() => query.major_to_offer(&SDK).filter(is_allowed)?,
        None => {
            let majors = [query.major_to_offer(&SDK).as_slice(), SDK.packaged_majors].concat();
            majors.into_iter().find(is_allowed)?
        }
    };
    if !SDK.packaged_majors.contains(&major) || major < first_major {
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
    parts: &[&Part],
    headers: Vec<&str>,
) -> Option<Vec<Package>> {
    let is_static = query.wants(STATIC);
    let platform = match query.platform() {
        // CUDA 13 has no archive of cuFFT without callbacks.
        _ if major >= 13 && is_static && query.wants("cufft") => return None,
        ("linux", "x86_64") => "linux-64",
        ("linux", "aarch64") => "linux-aarch64",
        ("windows", "x86_64") if !is_static || parts.is_empty() => "win-64",
        _ => return None,
    };
    let mut needs = vec![(MAIN, "")];
    for part in [&[&SDK.main], parts].concat() {
        if !is_static || part.archives.is_empty() || query.wants(HEADERS) {
            needs.push((part.stem, "dev"));
        }
        for archive in if is_static { part.archives } else { &[] } {
            needs.push((archive.stems[0].split(['_', '-']).next()?, "static"));
        }
    }
    needs.extend(headers.iter().map(|header| (*header, "dev")));
    let mut packages = Vec::new();
    for (need, kind) in needs {
        // Of two rows for one need, the first is for the newer releases.
        let mut package = SDK.bringing(need, query, Some(major))?.swap_remove(0);
        package.name = package
            .name
            .replace("{kind}", kind)
            .replace("{platform}", platform);
        packages.push(package);
    }
    Some(packages)
}

fn wheels(
    query: &PackageQuery,
    major: u64,
    parts: &[&Part],
    mut needs: Vec<&str>,
) -> Option<Vec<Package>> {
    let has_archives = parts.iter().any(|part| !part.archives.is_empty());
    // No wheel has the driver. To link it, the runtime's `cuda.h` will do.
    let lacks_driver = query.wants("driver") && !query.is_for_linking && query.ceiling.is_none();
    if query.wants(STATIC) && has_archives || lacks_driver {
        return None;
    }
    if query.present.is_none() || query.wants("driver") {
        needs.insert(0, MAIN);
    }
    if query.wants("nvcc") {
        needs.push("nvvm");
    }
    needs.extend(parts.iter().map(|part| part.extra));
    let is_ahead = query.driver_runs.is_some() && query.present > query.driver_runs;
    let mut packages = Vec::new();
    for need in needs {
        let mut package = SDK.bringing(need, query, Some(major))?.swap_remove(0);
        let any_minor = VersionReq::major(major);
        match need {
            // From 13 on, its minor numbers are its own.
            "cccl" if major >= 13 && !query.wants("nvcc") => package.bounds = any_minor,
            // NVRTC may be older than the runtime that is there.
            "nvrtc" if is_ahead => package.bounds = within_driver(query, major, &any_minor),
            _ => {}
        }
        // From CUDA 13 on, the names no longer carry the major.
        if major < 13 {
            package.name += &format!("-cu{major}");
        }
        packages.push(package);
    }
    Some(packages)
}
