//! ONNX Runtime.

use std::ffi::{CStr, c_char, c_void};

use super::names::numbers_after;
use super::*;
use crate::spec::target::Target;
use crate::spec::version::Version;

const WHEEL: PackageRow = wheel("onnxruntime", "main").releases(">=1.19");

/// The wheel of a build with more providers.
const fn build(name: &'static str, brings: &'static str) -> PackageRow {
    let row = wheel(name, brings);
    row.releases(">=1.19").replaces("onnxruntime")
}

pub(super) static SDK: Sdk = Sdk {
    name: "onnxruntime",
    title: "ONNX Runtime",
    main: Part {
        stem: "onnxruntime",
        entry_point: Some("OrtGetApiBase"),
        header: Some("onnxruntime_c_api.h"),
        archives: &[Archive::required(&["onnxruntime"])],
        ..Part::PLAIN
    },
    extras: &[
        Part {
            extra: "cuda",
            stem: "onnxruntime_providers_cuda",
            built_on: Some(&cuda::SDK),
            role: Role::Provider {
                built_with: Some("OrtSessionOptionsAppendExecutionProvider_CUDA"),
            },
            ..Part::PLAIN
        },
        Part {
            extra: "tensorrt",
            stem: "onnxruntime_providers_tensorrt",
            built_on: Some(&cuda::SDK),
            role: Role::Provider {
                built_with: Some("OrtSessionOptionsAppendExecutionProvider_Tensorrt"),
            },
            // It leaves to that provider whatever TensorRT can't run, and takes its memory from it.
            implies: &["cuda"],
            ..Part::PLAIN
        },
        Part {
            extra: "openvino",
            stem: "onnxruntime_providers_openvino",
            role: Role::Provider {
                built_with: Some("OrtSessionOptionsAppendExecutionProvider_OpenVINO"),
            },
            ..Part::PLAIN
        },
    ],

    // Until 1.28 the provider lists the first two as dependencies.
    opens: &[
        Opened::plugin(
            &SDK,
            "onnxruntime_providers_shared",
            Lookup::Bridge("Provider_GetHost"),
        ),
        Opened {
            number: Some(9),
            demand: from_1_28,
            ..Opened::sometimes("onnxruntime_providers_cuda", &cudnn::SDK, "cudnn")
        },
        Opened {
            demand: from_1_28,
            ..Opened::sometimes("onnxruntime_providers_cuda", &cuda::SDK, "cufft")
        },
        Opened::if_present("onnxruntime_providers_cuda", &cuda::SDK, "nvrtc"),
        Opened::if_present(
            "onnxruntime_providers_tensorrt",
            &tensorrt::SDK,
            "nvinfer_plugin",
        ),
    ],
    variables: Variables {
        places: &[
            "ORT_LIB_PATH",
            "ORT_LIB_LOCATION",
            "ORT_DYLIB_PATH",
            "ONNXRUNTIME_DIR",
        ],
        at_run_time: Some("ORT_DYLIB_PATH"),
        ..Variables::PLAIN
    },
    layout: Layout {
        homes: &["onnxruntime", "onnxruntime-*[!o]"],
        lib_dirs: &[
            "capi",
            "jni/*",
            "runtimes/*/native",
            "Release",
            "RelWithDebInfo",
            "MinSizeRel",
            "Debug",
        ],
        include_dirs: &[
            "include/onnxruntime",
            "include/onnxruntime/core/session",
            "headers",
            "build/native/include",
        ],
        pkg_config: &["libonnxruntime"],
        main_packages: &[
            "onnxruntime",
            "onnxruntime-gpu",
            "onnxruntime-cpp",
            "onnxruntime-directml",
            "onnxruntime-openvino",
        ],
        package_names: &["onnxruntime"],
        // conda's DLL is `onnxruntime_conda.dll`.
        dll_numbers: |text| numbers_after('_', text.trim_start_matches("_conda")),
        traces: &[
            (
                "*onnxruntime_session.*",
                "it is a raw build tree of many archives; merge them into one libonnxruntime.a, \
                 or build with --build_shared_lib",
            ),
            (
                "onnxruntime_pybind11_state*",
                "it is a wheel with only the Python module; wheels have the library from 1.19 on, \
                 and for macOS from 1.20",
            ),
        ],
        ..Layout::PLAIN
    },
    headers: Headers {
        with_version: &["onnxruntime_c_api.h"],
        come_with: "its release archives on GitHub and conda's onnxruntime-cpp, and no wheel",
        ..Headers::PLAIN
    },
    versions: Versions {
        macros: &[&["ORT_API_VERSION"]],
        from_macros: |api| Version::of(&[1, api[0]]),
        // What follows the minor is a date in some releases.
        from_resource: |stamp| Some(stamp.truncated(2)),
        symbol_prefix: Some("VERS_"),
        files: &[("VERSION_NUMBER", "")],
        wheel: "onnxruntime",
        ..Versions::PLAIN
    },
    lazy: Lazy::Providers,
    providers_crash_before: &[1, 23],
    gpu_code: &["onnxruntime_providers_cuda"],
    ask: Some(ask),
    // The minor is the API level, and a library serves only the levels up to its own.
    older_minor: Severity::Error,
    host_floors: &[
        HostFloor {
            since: [1, 17],
            of: Platform::Glibc,
            oldest: &[2, 28],
        },
        HostFloor {
            since: [1, 16],
            of: Platform::Glibc,
            oldest: &[2, 17],
        },
        HostFloor {
            since: [1, 15],
            of: Platform::Windows,
            oldest: &[10],
        },
    ],
    packages: &[
        // The wheels have no headers, and older ones have only the Python module.
        WHEEL.on("macos-x86_64").releases(">=1.20,<1.24"),
        WHEEL.on("macos-aarch64").releases(">=1.20"),
        WHEEL.on("linux-x86_64 linux-aarch64 windows-x86_64 windows-aarch64"),
        build("onnxruntime-gpu", "cuda tensorrt"),
        build("onnxruntime-openvino", "openvino").on("linux-x86_64 windows-x86_64"),
        conda("onnxruntime-cpp", "main headers"),
        apt("libonnxruntime-dev", "main headers"),
    ],
    apt_has: |debian, bounds| debian >= Some(13) && bounds.is_any(),
    view: ViewRules {
        variables: &[
            ("ORT_LIB_PATH", ViewValue::Path("lib")),
            ("ORT_LIB_LOCATION", ViewValue::Path("lib")),
            ("ORT_PREFER_DYNAMIC_LINK", ViewValue::Text("1")),
            ("ORT_DYLIB_PATH", ViewValue::MainLibrary),
            ("ONNXRUNTIME_DIR", ROOT),
        ],
        watchful_crates: &["ort-sys"],
        ..ViewRules::PLAIN
    },
    smoke_test: SmokeTest::without_headers(include_str!("smoke_tests/onnxruntime.c")),
    ..Sdk::PLAIN
};

fn from_1_28(version: &Version, _: &Target) -> Demand {
    Demand::sometimes_if(*version >= Version::of(&[1, 28]))
}

unsafe fn ask(symbols: Symbols) -> Option<Version> {
    #[repr(C)]
    struct ApiBase {
        get_api: *const c_void,
        get_version_string: Option<unsafe extern "system" fn() -> *const c_char>,
    }
    // SAFETY: these are the declarations of `onnxruntime_c_api.h`, and the string is static.
    unsafe {
        let get_base: unsafe extern "system" fn() -> *const ApiBase =
            std::mem::transmute(symbols(c"OrtGetApiBase")?);
        let text = get_base().as_ref()?.get_version_string?();
        if text.is_null() {
            return None;
        }
        CStr::from_ptr(text).to_str().ok()?.parse().ok()
    }
}
