//! libtorch, the C++ library of PyTorch.

use super::*;
use crate::spec::version::{Version, VersionReq};

pub(super) static SDK: Sdk = Sdk {
    name: "libtorch",
    title: "libtorch",
    // The library called `torch` has no code: it only lists this one and, in a GPU build, the one
    // for CUDA. Leaving it out lets a GPU build serve on the CPU without gigabytes of CUDA.
    main: Part {
        stem: "torch_cpu",
        header: Some("ATen/ATen.h"),
        ..Part::PLAIN
    },
    link_names: &["torch"],
    also_linked: &[Part {
        stem: "c10",
        ..Part::PLAIN
    }],
    // It registers its kernels when it is loaded, and no program calls it.
    extras: &[Part {
        extra: "cuda",
        stem: "torch_cuda",
        built_on: Some(&cuda::SDK),
        ..Part::PLAIN
    }],
    opens: &[
        // It needs the driver, so it may only be loaded when libtorch asks for it.
        Opened::plugin(&SDK, "caffe2_nvrtc", Lookup::Usual(Some("cuda"))),
        Opened::sometimes("torch_cuda", &SDK, "torch_cuda_linalg"),
    ],
    variables: Variables {
        places: &["LIBTORCH"],
        ..Variables::PLAIN
    },
    layout: Layout {
        homes: &["torch", "libtorch"],
        include_dirs: &["include/torch/csrc/api/include"],
        traces: &[(
            "libtorch.*",
            "it is too old: releases before 1.5 have no libtorch_cpu",
        )],
        main_packages: &["torch", "libtorch", "pytorch"],
        package_names: &["torch", "libtorch", "pytorch"],
        ..Layout::PLAIN
    },
    headers: Headers {
        with_version: &[
            "torch/headeronly/version.h",
            "torch/csrc/api/include/torch/version.h",
        ],
        along: &["torch/csrc/api/include"],
        cxx: Some(|version| match version {
            Some(version) if *version < Version::of(&[2, 1]) => "c++14",
            Some(version) if *version < Version::of(&[2, 14]) => "c++17",
            _ => "c++20",
        }),
        defines: &[Define::string_abi("c10")],
        ..Headers::PLAIN
    },
    versions: Versions {
        macros: &[&[
            "TORCH_VERSION_MAJOR",
            "TORCH_VERSION_MINOR",
            "TORCH_VERSION_PATCH",
        ]],
        files: &[
            (
                "share/cmake/Torch/TorchConfigVersion.cmake",
                "PACKAGE_VERSION",
            ),
            ("build-version", ""),
            ("version.py", "__version__ ="),
        ],
        wheel: "torch",
        ..Versions::PLAIN
    },
    gpu_code: &["torch_cuda"],
    packaged_gpus: &[
        GpuRange::new([2, 1], 50, 90, 0),
        GpuRange::new([2, 8], 70, GpuRange::OPEN, 0),
        GpuRange::new([2, 11], 75, GpuRange::OPEN, 0),
    ],
    ask: Some(ask),
    // Its C++ API is stable for no longer than one release, and its files have no number to say so.
    needs_same_minor: true,
    // Such as NVTX, cuSPARSELt and NVSHMEM, by release.
    wheel_brings_others: true,
    packages: &[
        wheel("torch", "main headers cuda").on("linux-x86_64"),
        // For these, the wheels on PyPI are built for the CPU.
        wheel("torch", "main headers").on("linux-aarch64 macos-aarch64 windows-x86_64"),
        conda("libtorch", "main headers"),
        apt("libtorch-dev", "main headers"),
    ],
    apt_has: |debian, bounds| match debian {
        Some(12) => bounds.overlaps(&VersionReq::series(&[1, 13])),
        Some(13) => bounds.overlaps(&VersionReq::series(&[2, 6])),
        _ => false,
    },
    view: ViewRules {
        variables: &[
            ("LIBTORCH", ROOT),
            (
                "LIBTORCH_CXX11_ABI",
                ViewValue::Define {
                    name: "_GLIBCXX_USE_CXX11_ABI",
                    usual: "1",
                },
            ),
            ("LIBTORCH_USE_PYTORCH", ViewValue::Unset),
            ("LIBTORCH_INCLUDE", ViewValue::Unset),
            ("LIBTORCH_LIB", ViewValue::Unset),
        ],
        version_files: &[("build-version", "", "\n")],
        // `torch-sys` links CUDA only if it finds `libtorch_cuda.so`.
        usual_extras: &["cuda"],
        watchful_crates: &["torch-sys"],
        ..ViewRules::PLAIN
    },
    smoke_test: SmokeTest::without_headers(include_str!("smoke_tests/libtorch.cpp")),
    ..Sdk::PLAIN
};

/// Releases before 2.9 don't answer.
unsafe fn ask(symbols: Symbols) -> Option<Version> {
    // SAFETY: this is the declaration of `torch/csrc/inductor/aoti_torch/c/shim.h`.
    let number = unsafe {
        let get: unsafe extern "C" fn() -> u64 =
            std::mem::transmute(symbols(c"aoti_torch_abi_version")?);
        get()
    };
    let [major, minor, patch, ..] = number.to_be_bytes().map(u64::from);
    if major == 0 {
        return None;
    }
    Some(Version::of(&[major, minor, patch]))
}
