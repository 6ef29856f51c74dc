//! ONNX Runtime.

use std::ffi::{CStr, c_char, c_void};

use super::names::numbers_after;
use super::*;
use crate::spec::target::Target;
use crate::spec::version::{Version, VersionReq};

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
    packages,
    gap,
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

fn gap(query: &PackageQuery) -> Option<Gap> {
    match query.platform() {
("macos", _) if wants_gpu(query) => Some(Gap::Anywhere(cuda_packages::NOT_ON_APPLE.to_owned())),
("macos", "x86_64") if !query.bounds.overlaps(&VersionReq::between(&[1], &[1, 24])) => Some(Gap::InWheels(
"no release after 1.23 was built for Intel Macs; allow onnxruntime<1.24 there, or build it from source".to_owned())),
_ => None,
}
}

fn wants_gpu(query: &PackageQuery) -> bool {
    query.wants("cuda") || query.wants("tensorrt")
}

fn packages(query: &PackageQuery) -> Vec<Package> {
    match query.manager {
        _ if query.wants(STATIC) => Vec::new(),
        Manager::Pip => {
            let mut wheels = Vec::from_iter(wheel(query));
            // The wheel's extra would bring the newest cuDNN, whatever the GPU.
            if let (Some(gpu), true) = (
                query.gpu,
                wheels.iter().any(|wheel| wheel.needs_dependencies),
            ) {
                let bounds = GpuRange::releases_for(cudnn::SDK.packaged_gpus, gpu)
                    .and(&VersionReq::major(9));
                if !bounds.matches(&Version::of(&[9, 99])) {
                    wheels.extend((cudnn::SDK.packages)(&PackageQuery {
                        bounds: &bounds,
                        extras: &[],
                        ..*query
                    }));
                }
            }
            wheels
        }
        _ if wants_gpu(query) || query.wants("openvino") => Vec::new(),
        Manager::Conda => vec![Package::new("onnxruntime-cpp", query.bounds.clone())],
        Manager::Apt { debian }
            if query.present.is_some() || debian >= Some(13) && query.bounds.is_any() =>
        {
            vec![Package::any("libonnxruntime-dev")]
        }
        Manager::Apt { .. } => Vec::new(),
    }
}

fn wheel(query: &PackageQuery) -> Option<Package> {
    // The wheels have no headers.
    if query.wants(HEADERS) {
        return None;
    }
    let package = if wants_gpu(query) {
        gpu_wheel(query)?
    } else if query.wants("openvino") {
        let wheel = Package {
            replaces: Some("onnxruntime"),
            ..Package::new("onnxruntime-openvino", query.bounds.clone())
        };
        Some(wheel).filter(|_| matches!(query.platform(), ("linux" | "windows", "x86_64")))?
    } else {
        Package::new("onnxruntime", query.bounds.clone())
    };
    // Older wheels have only the Python module.
    let with_library = match query.platform() {
        ("macos", "x86_64") => VersionReq::between(&[1, 20], &[1, 24]),
        ("macos", _) => VersionReq::at_least(&[1, 20]),
        (_, "x86_64" | "aarch64") => VersionReq::at_least(&[1, 19]),
        _ => return None,
    };
    package.bounds.intersect(&with_library).ok()?;
    Some(Package {
        usable: with_library,
        ..package
    })
}

fn gpu_wheel(query: &PackageQuery) -> Option<Package> {
    let for_cuda_13 = VersionReq::at_least(&[1, 27]);
    let is_free =
        query.toolkit.is_none() && query.ceiling.is_none_or(|ceiling| ceiling.major >= 13);
    let mut major = cuda_packages::major_for(query)?;
    // The x86-64 wheels for CUDA 13 have nothing for a B200 or a B300, and those for 12 have PTX.
    if query.gpu.is_some_and(|gpu| gpu.0 / 10 == 10) && query.platform().1 == "x86_64" {
        major = 12;
    }
    let built_for_toolkit = match major {
        // Wheels for Arm start with those for CUDA 13.
        12 if query.platform().1 == "aarch64" && is_free => for_cuda_13,
        12 if query.platform().1 == "x86_64" => VersionReq::between(&[1, 19], &[1, 27]),
        13 => for_cuda_13,
        _ => return None,
    };
    let bounds = match query.bounds.intersect(&built_for_toolkit) {
        Ok(bounds) => bounds,
        // With no CUDA and no driver to match, whichever build the bounds allow will do.
        Err(_) if is_free && query.platform().1 == "x86_64" => query.bounds.clone(),
        Err(_) => return None,
    };
    // The wheel's own extras bring CUDA and cuDNN, but 1.21 is the first that has them, and those
    // of 1.27.0 name packages that don't exist. Without them, the next message names what is
    // missing.
    let has_extras = [
        VersionReq::between(&[1, 21], &[1, 27]),
        VersionReq::at_least(&[1, 27, 1]),
    ];
    let name = if query.toolkit.is_none()
        && !query.wants(LAZY)
        && has_extras.iter().any(|releases| releases.overlaps(&bounds))
    {
        "onnxruntime-gpu[cuda,cudnn]"
    } else {
        "onnxruntime-gpu"
    };
    Some(Package {
        replaces: Some("onnxruntime"),
        ..Package::new(name, bounds)
    })
}
