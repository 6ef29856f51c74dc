//! TensorRT.

use super::*;
use crate::Version;

pub(super) static SDK: Sdk = Sdk {
    name: "tensorrt",
    title: "TensorRT",
    main: Part {
        stem: "nvinfer",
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
    plugins: &[],
    variables: Variables {
        places: &["TENSORRT_HOME"],
        ..Variables::NONE
    },
    layout: Layout {
        homes: &["TensorRT-*[!o]", "tensorrt_libs"],
        lib_dirs: &["targets/*/lib"],
        usual: &["{ProgramFiles}/NVIDIA*/TensorRT*"],
        pkg_config: &["nvinfer", "tensorrt"],
        ..Layout::PLAIN
    },
    headers: Headers {
        with_version: &["NvInferVersion.h"],
        needs: &[
            ("NvInferRuntimeBase.h", "cuda_runtime_api.h"),
            ("NvInferRuntimeCommon.h", "cuda_runtime_api.h"),
        ],
        along: &[],
        cxx: Some(|_| "c++17"),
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
    toolkit: Some(&cuda::SDK),
    driver: None,
    ask: Some(ask),
    older_minor_fails: true,
    archive_is_c: false,
    host_floors: &[],
    packages,
    trial: r#"#include <stdio.h>

extern "C" int getInferLibVersion();

int main() {
    int version = getInferLibVersion();
    printf("getInferLibVersion gave %d\n", version);
    return version <= 0;
}
"#,
};

unsafe fn ask(symbols: Symbols) -> Option<Version> {
    // SAFETY: this is the declaration of `NvInferRuntimeBase.h`.
    let number = unsafe {
        let get: unsafe extern "C" fn() -> i32 =
            std::mem::transmute(symbols(c"getInferLibVersion")?);
        get()
    };
    (number > 0).then(|| cudnn::decode(number as u64))
}

fn packages(order: &Order) -> Vec<Package> {
    match (order.manager, cuda::major_for(order)) {
        (Manager::Pip, Some(cuda)) if !order.wants(HEADERS) && !order.wants(STATIC) => {
            vec![Package::new(
                &format!("tensorrt-cu{cuda}-libs"),
                order.bounds.clone(),
            )]
        }
        (Manager::Apt { .. }, _) if order.present.is_some() => {
            let mut packages = vec![Package::any("libnvinfer-dev")];
            packages.extend(
                order
                    .wants("onnx-parser")
                    .then(|| Package::any("libnvonnxparsers-dev")),
            );
            packages.extend(
                order
                    .wants("plugin")
                    .then(|| Package::any("libnvinfer-plugin-dev")),
            );
            packages
        }
        _ => Vec::new(),
    }
}
