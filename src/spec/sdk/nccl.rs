//! NCCL, for communication between GPUs.

use std::ffi::c_int;

use super::*;
use crate::spec::version::Version;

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
        needs: &[("nccl.h", "cuda_runtime.h"), cuda::NV_TARGET],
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
    packages: &[
        wheel("nvidia-nccl-cu{toolkit}", "main headers").on("linux"),
        conda("nccl", "main headers").on("linux"),
        conda("cuda-version", "main").pin(Pin::Toolkit).on("linux"),
        apt("libnccl-dev", "main headers static"),
    ],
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
