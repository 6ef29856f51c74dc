//! Arm NN.

use super::*;
use crate::spec::version::{Release, Version};

pub(super) static SDK: Sdk = Sdk {
    name: "armnn",
    title: "Arm NN",
    main: Part {
        stem: "armnn",
        header: Some("armnn/Version.hpp"),
        // Backends register from constructors. The rest depends on how it was configured.
        archives: &[
            Archive::whole(&["armnn"]),
            Archive::optional(&["armnnUtils"]),
            Archive::optional(&["pipeClient"]),
            Archive::optional(&["pipeCommon"]),
            Archive::optional(&["fmt"]),
            Archive::optional(&["arm_compute-static"]),
            Archive::optional(&["arm_compute_core-static"]),
        ],
        ..Part::PLAIN
    },
    extras: &[
        Part {
            extra: "tflite-parser",
            stem: "armnnTfLiteParser",
            header: Some("armnnTfLiteParser/ITfLiteParser.hpp"),
            archives: &[
                Archive::required(&["armnnTfLiteParser"]),
                Archive::optional(&["flatbuffers"]),
            ],
            ..Part::PLAIN
        },
        Part {
            extra: "onnx-parser",
            stem: "armnnOnnxParser",
            header: Some("armnnOnnxParser/IOnnxParser.hpp"),
            archives: &[
                Archive::required(&["armnnOnnxParser"]),
                Archive::optional(&["protobuf"]),
            ],
            ..Part::PLAIN
        },
        Part {
            extra: "caffe-parser",
            stem: "armnnCaffeParser",
            header: Some("armnnCaffeParser/ICaffeParser.hpp"),
            ..Part::PLAIN
        },
        Part {
            extra: "tf-parser",
            stem: "armnnTfParser",
            header: Some("armnnTfParser/ITfParser.hpp"),
            ..Part::PLAIN
        },
        Part {
            extra: "serializer",
            stem: "armnnSerializer",
            header: Some("armnnSerializer/ISerializer.hpp"),
            archives: &[
                Archive::required(&["armnnSerializer"]),
                Archive::optional(&["flatbuffers"]),
            ],
            ..Part::PLAIN
        },
        Part {
            extra: "delegate",
            stem: "armnnDelegate",
            header: Some("armnn_delegate.hpp"),
            ..Part::PLAIN
        },
        backend("cpuref", "CpuRef", "_ZN5armnn10RefBackend11GetIdStaticEv"),
        backend("cpuacc", "CpuAcc", "_ZN5armnn11NeonBackend11GetIdStaticEv"),
        backend("gpuacc", "GpuAcc", "_ZN5armnn9ClBackend11GetIdStaticEv"),
    ],
    opens: &[
        Opened::plugin(&SDK, "armnn{major}/*_backend.so", Lookup::Backends),
        Opened::plugin(&SDK, "*_backend.so", Lookup::Backends),
    ],
    layout: Layout {
        homes: &["armnn*", "*_build"],
        lib_dirs: &[
            "build",
            "delegate",
            "third-party/fmt",
            "profiling/common/src",
            "profiling/client/src",
        ],
        include_dirs: &[
            "profiling/common/include",
            "delegate/include",
            "delegate/classic/include",
        ],
        pkg_config: &["armnn"],
        ..Layout::PLAIN
    },
    headers: Headers {
        with_version: &["armnn/Version.hpp"],
        along: &["profiling/common/include"],
        cxx: Some(|version| match version {
            Some(version) if version.part(0) < 32 => "c++14",
            _ => "c++17",
        }),
        ..Headers::PLAIN
    },
    versions: Versions {
        macros: &[
            &[
                "ARMNN_MAJOR_VERSION",
                "ARMNN_MINOR_VERSION",
                "ARMNN_PATCH_VERSION",
            ],
            &["ARMNN_VERSION"],
        ],
        from_macros: |numbers| match numbers {
            // Up to 19.08 there is only the string "YYYYMMPP".
            [date] => Version::of(&[date / 10_000 % 100, date / 100 % 100, date % 100]),
            _ => Version::of(numbers),
        },
        releases: RELEASES,
        ..Versions::PLAIN
    },

    // `armnn::GetVersion` returns a C++ string, and older releases lack it.
    ask: None,
    packages: &[
        apt("libarmnn-dev", "main headers serializer"),
        apt("libarmnntfliteparser-dev", "tflite-parser"),
        apt("libarmnn-cpuref-backend{major}", "cpuref"),
        apt("libarmnn-cpuacc-backend{major}", "cpuacc").on("aarch64 arm"),
        apt("libarmnn-gpuacc-backend{major}", "gpuacc").on("aarch64 arm"),
    ],
    apt_has: |debian, bounds| {
        bounds.is_any() || debian == Some(12) && bounds.matches(&Version::of(&[22, 0, 0]))
    },
    smoke_test: SmokeTest::with_headers(include_str!("smoke_tests/armnn.cpp")),
    ..Sdk::PLAIN
};

const fn backend(extra: &'static str, stem: &'static str, built_in: &'static str) -> Part {
    Part {
        extra,
        stem,
        role: Role::Backend { built_in },
        ..Part::PLAIN
    }
}

const fn release(date: [u64; 2], first: [u64; 2], end: [u64; 2]) -> Release {
    Release { date, first, end }
}

/// A release whose minor number is not established spans all that it might be.
const RELEASES: &[Release] = &[
    release([19, 2], [19, 2], [19, 3]),
    release([19, 5], [19, 5], [19, 6]),
    release([19, 8], [19, 8], [19, 9]),
    release([19, 11], [19, 11], [19, 12]),
    release([20, 2], [20, 2], [20, 3]),
    release([20, 5], [21, 0], [22, 0]),
    release([20, 8], [22, 0], [23, 0]),
    release([20, 11], [23, 0], [24, 0]),
    release([21, 2], [24, 0], [25, 0]),
    release([21, 5], [25, 0], [26, 0]),
    release([21, 8], [26, 0], [27, 0]),
    release([21, 11], [27, 0], [28, 0]),
    release([22, 2], [28, 0], [29, 0]),
    release([22, 5], [29, 0], [30, 0]),
    release([22, 8], [30, 0], [31, 0]),
    release([22, 11], [31, 0], [32, 0]),
    release([23, 2], [32, 0], [33, 0]),
    release([23, 5], [32, 0], [33, 0]),
    release([23, 8], [33, 0], [33, 1]),
    release([23, 11], [33, 1], [33, 2]),
    release([24, 2], [33, 1], [33, 2]),
    release([24, 5], [33, 1], [34, 0]),
    release([24, 8], [33, 2], [34, 0]),
    release([24, 11], [34, 0], [35, 0]),
    release([25, 2], [35, 0], [36, 0]),
    release([25, 11], [36, 0], [36, 1]),
    release([26, 1], [36, 0], [36, 1]),
    release([26, 7], [36, 0], [37, 0]),
];
