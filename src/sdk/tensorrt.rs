//! TensorRT.

use super::*;
use crate::version::Version;

pub(super) static SDK: Sdk = Sdk {
    name: "tensorrt",
    title: "TensorRT",
    main: Part {
        stem: "nvinfer",
        entry_point: Some("getInferLibVersion"),
        header: Some("NvInferVersion.h"),
        archives: &[Archive::required(&["nvinfer_static"])],
        ..Part::PLAIN
    },
    extras: &[
        Part {
            extra: "onnx-parser",
            stem: "nvonnxparser",
            header: Some("NvOnnxParser.h"),
            ..Part::PLAIN
        },
        Part {
            extra: "plugin",
            stem: "nvinfer_plugin",
            header: Some("NvInferPlugin.h"),
            ..Part::PLAIN
        },
    ],
    variables: Variables {
        places: &["TENSORRT_HOME"],
        ..Variables::PLAIN
    },
    layout: Layout {
        homes: &["TensorRT-*[!o]", "tensorrt_libs"],
        lib_dirs: &["targets/*/lib"],
        usual: &["{ProgramFiles}/NVIDIA*/TensorRT*"],
        pkg_config: &["nvinfer", "tensorrt"],
        package_names: &["tensorrt", "libnvinfer"],
        windows_dirs: cuda::WINDOWS_DIRS,
        dll_numbers: cuda::dll_numbers,
        toolkit_of_dir: cuda::toolkit_of_dir,
        ..Layout::PLAIN
    },
    headers: Headers {
        with_version: &["NvInferVersion.h"],
        needs: &[
            ("NvInferRuntimeBase.h", "cuda_runtime_api.h"),
            ("NvInferRuntimeCommon.h", "cuda_runtime_api.h"),
        ],
        cxx: Some(|_| "c++17"),
        ..Headers::PLAIN
    },
    versions: Versions {
        parts: 4,
        macros: &[
            &[
                "NV_TENSORRT_MAJOR",
                "NV_TENSORRT_MINOR",
                "NV_TENSORRT_PATCH",
                "NV_TENSORRT_BUILD",
            ],
            &[
                "NV_TENSORRT_MAJOR",
                "NV_TENSORRT_MINOR",
                "NV_TENSORRT_PATCH",
            ],
        ],
        wheel: "tensorrt",
        toolkit_marks: &[".cuda-", "_cu"],
        ..Versions::PLAIN
    },
    built_on: Some(&cuda::SDK),
    ask: Some(ask),
    packages,
    smoke_test: SmokeTest::without_headers(include_str!("smoke_tests/tensorrt.cpp")),
    ..Sdk::PLAIN
};

unsafe fn ask(symbols: Symbols) -> Option<Version> {
    // SAFETY: this is the declaration of `NvInferRuntimeBase.h`.
    let number = unsafe {
        let get: unsafe extern "C" fn() -> i32 =
            std::mem::transmute(symbols(c"getInferLibVersion")?);
        get()
    };
    cudnn::decode(number.try_into().ok()?)
}

fn packages(query: &PackageQuery) -> Vec<Package> {
    match (query.manager, cuda_packages::major_for(query)) {
        (Manager::Pip, Some(cuda)) if !query.wants(HEADERS) && !query.wants(STATIC) => {
            vec![Package::new(
                &format!("tensorrt-cu{cuda}-libs"),
                query.bounds.clone(),
            )]
        }
        (Manager::Apt { .. }, _) if query.present.is_some() => {
            let mut packages = vec![Package::any("libnvinfer-dev")];
            if query.wants("onnx-parser") {
                packages.push(Package::any("libnvonnxparsers-dev"));
            }
            if query.wants("plugin") {
                packages.push(Package::any("libnvinfer-plugin-dev"));
            }
            packages
        }
        _ => Vec::new(),
    }
}
