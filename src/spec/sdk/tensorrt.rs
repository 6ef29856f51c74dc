//! TensorRT.

use super::*;
use crate::spec::version::Version;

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
    opens: &[
        // Only building an engine takes it; running one doesn't. From 10.14 on, each kind of GPU
        // has its own.
        Opened {
            demand: |version, _| Demand::sometimes_if(*version < Version::of(&[10, 14])),
            ..Opened::sometimes("nvinfer", &SDK, "nvinfer_builder_resource")
        },
        Opened::if_present("nvinfer", &SDK, "nvinfer_builder_resource_ptx"),
        Opened::if_present("nvinfer", &SDK, "nvinfer_builder_resource_sm75"),
        Opened::if_present("nvinfer", &SDK, "nvinfer_builder_resource_sm80"),
        Opened::if_present("nvinfer", &SDK, "nvinfer_builder_resource_sm86"),
        Opened::if_present("nvinfer", &SDK, "nvinfer_builder_resource_sm89"),
        Opened::if_present("nvinfer", &SDK, "nvinfer_builder_resource_sm90"),
        Opened::if_present("nvinfer", &SDK, "nvinfer_builder_resource_sm100"),
        Opened::if_present("nvinfer", &SDK, "nvinfer_builder_resource_sm120"),
        // These supply more kernels to choose from, where a program turns them on.
        Opened::if_present("nvinfer", &cuda::SDK, "cublas"),
        Opened::if_present("nvinfer", &cuda::SDK, "cublasLt"),
        Opened {
            number: Some(8),
            ..Opened::if_present("nvinfer", &cudnn::SDK, "cudnn")
        },
    ],
    variables: Variables {
        places: &["TENSORRT_HOME"],
        ..Variables::PLAIN
    },
    layout: Layout {
        homes: &[
            "TensorRT-*[!o]",
            "tensorrt_libs",
            "tensorrt",
            "tensorrt_lean_libs",
            "tensorrt_dispatch_libs",
        ],
        traces: &[
            (
                "*nvinfer_lean[._]*",
                "it is the lean runtime, which can't build an engine, and runs only those built \
                 for it",
            ),
            (
                "*nvinfer_dispatch[._]*",
                "it is the dispatch runtime, which only loads a lean one",
            ),
        ],
        lib_dirs: &["targets/*/lib"],
        usual: &["{ProgramFiles}/NVIDIA*/TensorRT*"],
        pkg_config: &["nvinfer", "tensorrt"],
        main_packages: &["tensorrt", "tensorrt-cu*", "tensorrt-libs"],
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
        come_with: "NVIDIA's archives and apt's libnvinfer-dev, and no wheel",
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
    // It refuses a GPU that its release does not list, whatever PTX it has.
    gpus: &[
        GpuRange::new([7, 0], 30, 75, 0),
        GpuRange::new([7, 2], 35, 86, 0),
        GpuRange::new([8, 0], 35, 87, 0),
        GpuRange::new([8, 5], 35, 90, 0),
        GpuRange::new([8, 6], 60, 90, 0),
        GpuRange::new([9, 0], 70, 90, 0),
        GpuRange::new([10, 5], 75, 90, 0),
        GpuRange::new([10, 8], 75, GpuRange::OPEN, 0),
    ],
    ask: Some(ask),
    packages: &[
        wheel("tensorrt-cu{toolkit}-libs", "main onnx-parser plugin").releases(">=10"),
        apt("libnvinfer-dev", "main headers static"),
        apt("libnvonnxparsers-dev", "onnx-parser"),
        apt("libnvinfer-plugin-dev", "plugin"),
    ],
    view: ViewRules {
        variables: &[("TENSORRT_HOME", ROOT)],
        ..ViewRules::PLAIN
    },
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
