//! cuDNN.

use super::*;
use crate::spec::version::{Version, VersionReq};

const fn sub_library(stem: &'static str, majors: &'static [u64]) -> Opened {
    Opened::plugin(&SDK, stem, Lookup::SubLibrary(majors))
}

const WHEEL: PackageRow = wheel("nvidia-cudnn-cu{toolkit}", "main headers");
const CONDA: PackageRow = conda("cudnn", "main headers");

pub(super) static SDK: Sdk = Sdk {
    name: "cudnn",
    title: "cuDNN",
    main: Part {
        stem: "cudnn",
        entry_point: Some("cudnnGetVersion"),
        header: Some("cudnn.h"),
        // From 8.3 on, each sub-library has an archive, and registers its kernels from
        // constructors.
        archives: &[
            Archive::required(&[
                "cudnn_static",
                "cudnn_graph_static",
                "cudnn_ops_infer_static",
            ]),
            Archive::optional_whole(&["cudnn_graph_static", "cudnn_ops_infer_static"]),
            Archive::optional_whole(&["cudnn_ops_static", "cudnn_ops_train_static"]),
            Archive::optional_whole(&["cudnn_cnn_static", "cudnn_cnn_infer_static"]),
            Archive::optional_whole(&["cudnn_cnn_train_static"]),
            Archive::optional_whole(&["cudnn_adv_static", "cudnn_adv_infer_static"]),
            Archive::optional_whole(&["cudnn_adv_train_static"]),
            Archive::optional_whole(&["cudnn_heuristic_static"]),
            Archive::optional_whole(&["cudnn_engines_precompiled_static"]),
            Archive::optional_whole(&["cudnn_engines_runtime_compiled_static"]),
            Archive::optional_whole(&["cudnn_engines_tensor_ir_static"]),
        ],
        ..Part::PLAIN
    },
    opens: &[
        sub_library("cudnn_ops_infer", &[8]),
        sub_library("cudnn_ops_train", &[8]),
        sub_library("cudnn_cnn_infer", &[8]),
        sub_library("cudnn_cnn_train", &[8]),
        sub_library("cudnn_adv_infer", &[8]),
        sub_library("cudnn_adv_train", &[8]),
        sub_library("cudnn_graph", &[9]),
        sub_library("cudnn_ops", &[9]),
        sub_library("cudnn_cnn", &[9]),
        sub_library("cudnn_adv", &[9]),
        sub_library("cudnn_heuristic", &[9]),
        sub_library("cudnn_engines_precompiled", &[9]),
        sub_library("cudnn_engines_runtime_compiled", &[9]),
        // Only later releases of 9 have these.
        sub_library("cudnn_engines_tensor_ir", &[]),
        sub_library("cudnn_ext", &[]),
        Opened::plugin(
            &SDK,
            "cudnn_",
            Lookup::Family(&["cudnn_graph", "cudnn_ops_infer"]),
        ),
        Opened::sometimes("cudnn_engines_precompiled", &cuda::SDK, "cublasLt"),
        Opened::sometimes("cudnn_engines_precompiled", &cuda::SDK, "nvrtc"),
        Opened::if_present("cudnn_adv", &cuda::SDK, "cublasLt"),
        Opened::if_present("cudnn_graph", &cuda::SDK, "nvrtc"),
        Opened::sometimes("cudnn_ops_infer", &cuda::SDK, "cublas"),
        Opened::sometimes("cudnn_ops_infer", &cuda::SDK, "cublasLt"),
        Opened::if_present("cudnn_ops_infer", &cuda::SDK, "nvrtc"),
        Opened {
            demand: |version, target| {
                let has_no_zlib = VersionReq::between(&[8, 3], &[8, 9, 4])
                    .overlaps(&VersionReq::series(version.release()));
                Demand::sometimes_if(target.os == "windows" && has_no_zlib)
            },
            ..Opened::sometimes("cudnn_cnn_infer", &SDK, "zlibwapi")
        },
    ],
    variables: Variables {
        places: &["CUDNN_PATH", "CUDNN_HOME", "CUDNN_LIBRARY"],
        includes: &["CUDNN_INCLUDE_DIR"],
        ..Variables::PLAIN
    },
    layout: Layout {
        homes: &["nvidia/cudnn", "cudnn*", "v[0-9]*", "torch"],
        lib_dirs: &["targets/*/lib"],
        usual: &["{ProgramFiles}/NVIDIA/CUDNN"],
        pkg_config: &["cudnn"],
        main_packages: &["nvidia-cudnn-cu*", "cudnn", "libcudnn"],
        package_names: &["nvidia_cudnn", "cudnn", "libcudnn"],
        windows_dirs: cuda::WINDOWS_DIRS,
        dll_numbers: cuda::dll_numbers,
        toolkit_of_dir: cuda::toolkit_of_dir,
        ..Layout::PLAIN
    },
    headers: Headers {
        with_version: &[
            "cudnn_version.h",
            "cudnn_version_v{major}.h",
            "cudnn.h",
            "cudnn_v{major}.h",
        ],
        needs: &[
            ("cudnn.h", "cuda_runtime_api.h"),
            ("cudnn.h", "cuda_runtime.h"),
        ],
        ..Headers::PLAIN
    },
    versions: Versions {
        packages_are_finer: true,
        macros: &[&["CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL"]],
        wheel: "nvidia_cudnn",
        toolkit_marks: &["_cuda", "_cu"],
        toolkit_libraries: &["cudnn_adv", "cudnn_ops_infer", "cudnn_engines_precompiled"],
        toolkit_texts: &["libcublasLt.so.", "cublasLt64_"],
        ..Versions::PLAIN
    },
    built_on: Some(&cuda::SDK),
    lazy: Lazy::Thunks,
    gpu_code: &["cudnn_ops", "cudnn_ops_infer"],
    packaged_gpus: &[
        GpuRange::new([8, 0], 50, 90, 0),
        GpuRange::new([9, 7], 50, GpuRange::OPEN, 0),
        GpuRange::new([9, 11], 75, GpuRange::OPEN, 0),
    ],
    ask: Some(ask),
    packages: &[
        // There is no cuDNN 8 for CUDA 13.
        WHEEL.releases(">=8").up_to_toolkit(12),
        WHEEL.releases(">=9").since_toolkit(13),
        CONDA.releases(">=8").up_to_toolkit(12),
        CONDA.releases(">=9").since_toolkit(13),
        conda("cuda-version", "main").pin(Pin::Toolkit),
        apt("libcudnn{major}-dev", "main headers").releases("==8.*"),
        apt("libcudnn{major}-dev-cuda-{toolkit}", "main headers").releases(">=9"),
    ],
    view: ViewRules {
        variables: &[
            ("CUDNN_PATH", ROOT),
            ("CUDNN_HOME", ROOT),
            ("CUDNN_LIBRARY", ViewValue::Path("lib")),
        ],
        watchful_crates: &["cudarc"],
        ..ViewRules::PLAIN
    },
    smoke_test: SmokeTest::without_headers(include_str!("smoke_tests/cudnn.c")),
    ..Sdk::PLAIN
};

/// 8907 is 8.9.7, and 91002 is 9.10.2: later majors leave two digits for the minor.
pub(super) fn decode(number: u64) -> Option<Version> {
    let major = match number {
        0 => return None,
        1..10_000 => 1000,
        _ => 10_000,
    };
    Some(Version::of(&[
        number / major,
        number % major / 100,
        number % 100,
    ]))
}

unsafe fn ask(symbols: Symbols) -> Option<Version> {
    // SAFETY: this is the declaration of `cudnn.h`.
    let number = unsafe {
        let get: unsafe extern "system" fn() -> usize =
            std::mem::transmute(symbols(c"cudnnGetVersion")?);
        get()
    };
    decode(number as u64)
}
