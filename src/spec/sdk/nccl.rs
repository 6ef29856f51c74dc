//! NCCL, for communication between GPUs.

use std::ffi::c_int;

use super::*;
use crate::spec::version::{Version, VersionReq};

pub(super) static SDK: Sdk = Sdk {
    name: "nccl",
    title: "NCCL",
    main: Part {
        stem: "nccl",
        entry_point: Some("ncclGetVersion"),
        header: Some("nccl.h"),
        archives: &[Archive::required(&["nccl_static"])],
        ..Part::PLAIN
    },
    variables: Variables {
        places: &["NCCL_HOME", "NCCL_ROOT_DIR"],
        includes: &["NCCL_INCLUDE_DIR"],
        ..Variables::PLAIN
    },
    layout: Layout {
        homes: &["nvidia/nccl", "nccl*", "build"],
        lib_dirs: &["targets/*/lib"],
        pkg_config: &["nccl"],
        main_packages: &["nvidia-nccl-cu*", "nccl"],
        package_names: &["nvidia_nccl", "nccl"],
        ..Layout::PLAIN
    },
    headers: Headers {
        with_version: &["nccl.h"],
        needs: &[("nccl.h", "cuda_runtime.h")],
        ..Headers::PLAIN
    },
    versions: Versions {
        packages_are_finer: true,
        macros: &[&["NCCL_MAJOR", "NCCL_MINOR", "NCCL_PATCH"]],
        wheel: "nvidia_nccl",
        toolkit_marks: &["+cuda", "_cu"],
        // Its banner reads `NCCL version 2.32.7+cuda12.9`.
        toolkit_libraries: &["nccl"],
        toolkit_texts: &["+cuda"],
        ..Versions::PLAIN
    },
    built_on: Some(&cuda::SDK),
    lazy: Lazy::Thunks,
    gpu_code: &["nccl"],
    ask: Some(ask),
    packages,
    gap: |query| {
        (query.target.os != "linux").then(|| Gap::Anywhere("there is no NCCL but for Linux; add `; target_os == 'linux'` to the requirement, and pass it to link_all".to_owned()))
    },
    view: ViewRules {
        variables: &[("NCCL_HOME", ROOT), ("NCCL_ROOT_DIR", ROOT)],
        watchful_crates: &["cudarc"],
        ..ViewRules::PLAIN
    },
    smoke_test: SmokeTest::without_headers(include_str!("smoke_tests/nccl.c")),
    ..Sdk::PLAIN
};

unsafe fn ask(symbols: Symbols) -> Option<Version> {
    let mut number = 0;
    // SAFETY: this is the declaration of `nccl.h`.
    unsafe {
        let get: unsafe extern "C" fn(*mut c_int) -> c_int =
            std::mem::transmute(symbols(c"ncclGetVersion")?);
        get(&mut number);
    }
    cudnn::decode(number.try_into().ok()?)
}

fn packages(query: &PackageQuery) -> Vec<Package> {
    let Some(cuda) = cuda_packages::major_for(query) else {
        return Vec::new();
    };
    let bounds = query.bounds.clone();
    match query.manager {
        _ if query.target.os != "linux" => Vec::new(),
        Manager::Apt { .. } if query.present.is_some() => vec![Package::any("libnccl-dev")],
        Manager::Apt { .. } => Vec::new(),
        _ if query.wants(STATIC) => Vec::new(),
        Manager::Pip => vec![Package::new(&format!("nvidia-nccl-cu{cuda}"), bounds)],
        Manager::Conda => vec![
            Package::new("nccl", bounds),
            Package::new("cuda-version", VersionReq::series(&[cuda])),
        ],
    }
}
