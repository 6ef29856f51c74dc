//! The CUDA toolkit.

use std::ffi::c_int;
use std::path::Path;

use super::*;
use crate::spec::text::file_name;
use crate::spec::version::Version;

/// For a library whose SONAME has the toolkit's own major number.
const FOLLOWS_TOOLKIT: &[(u64, u64)] = &[(10, 10), (11, 11), (12, 12), (13, 13), (14, 14)];
const CULIBOS: Archive = Archive::required(&["culibos"]);
const CUBLAS_LT: Archive = Archive::since(11, &["cublasLt_static"]);
const JIT_LINK: Archive = Archive::since(12, &["nvJitLink_static"]);
const PTX_COMPILER: Archive = Archive::since(12, &["nvptxcompiler_static"]);

/// The header for half floats, which NCCL and the linear algebra libraries include, needs CCCL.
pub(super) const NV_TARGET: (&str, &str) = ("cuda_fp16.h", "nv/target");

/// A component whose header leads to these.
const fn including(header_needs: &'static [(&'static str, &'static str)], part: Part) -> Part {
    Part {
        header_needs,
        ..part
    }
}

/// A library of the toolkit that programs link.
const fn component(
    extra: &'static str,
    stem: &'static str,
    header: &'static str,
    numbers: &'static [(u64, u64)],
    archives: &'static [Archive],
) -> Part {
    Part {
        extra,
        stem,
        header: Some(header),
        numbers,
        archives,
        ..Part::PLAIN
    }
}

pub(super) static SDK: Sdk = Sdk {
    name: "cuda",
    title: "CUDA",
    main: Part {
        stem: "cudart",
        entry_point: Some("cudaRuntimeGetVersion"),
        header: Some("cuda_runtime_api.h"),
        numbers: FOLLOWS_TOOLKIT,
        archives: &[Archive::required(&["cudart_static"])],
        ..Part::PLAIN
    },
    extras: &[
        Part {
            extra: "driver",
            stem: "cuda",
            role: Role::Driver,
            header: Some("cuda.h"),
            ..Part::PLAIN
        },
        including(
            &[NV_TARGET],
            component(
                "cublas",
                "cublas",
                "cublas_v2.h",
                FOLLOWS_TOOLKIT,
                &[Archive::required(&["cublas_static"]), CUBLAS_LT, CULIBOS],
            ),
        ),
        including(
            &[NV_TARGET],
            component(
                "cublaslt",
                "cublasLt",
                "cublasLt.h",
                FOLLOWS_TOOLKIT,
                &[CUBLAS_LT, CULIBOS],
            ),
        ),
        component(
            "cufft",
            "cufft",
            "cufft.h",
            &[(10, 10), (11, 10), (12, 11), (13, 12)],
            // `cufft_static` links only with nvcc's device linker.
            &[Archive::required(&["cufft_static_nocallback"]), CULIBOS],
        ),
        component(
            "curand",
            "curand",
            "curand.h",
            &[(10, 10), (11, 10), (12, 10), (13, 10)],
            &[Archive::required(&["curand_static"]), CULIBOS],
        ),
        including(
            &[NV_TARGET, ("cusolverDn.h", "cublas_v2.h")],
            component(
                "cusolver",
                "cusolver",
                "cusolverDn.h",
                // CUDA 11 has had both 10 and 11.
                &[(10, 10), (12, 11), (13, 12)],
                &[
                    Archive::required(&["cusolver_static"]),
                    Archive::since(11, &["cusolver_lapack_static", "lapack_static"]),
                    Archive::since(12, &["cusolver_metis_static", "metis_static"]),
                    Archive::required(&["cublas_static"]),
                    CUBLAS_LT,
                    Archive::required(&["cusparse_static"]),
                    JIT_LINK,
                    PTX_COMPILER,
                    CULIBOS,
                ],
            ),
        ),
        including(
            &[NV_TARGET],
            component(
                "cusparse",
                "cusparse",
                "cusparse.h",
                &[(10, 10), (11, 11), (12, 12), (13, 12)],
                &[
                    Archive::required(&["cusparse_static"]),
                    JIT_LINK,
                    PTX_COMPILER,
                    CULIBOS,
                ],
            ),
        ),
        Part {
            compiler: Some(("NVRTC", &["nvrtc-builtins", "nvrtc"])),
            ..component(
                "nvrtc",
                "nvrtc",
                "nvrtc.h",
                FOLLOWS_TOOLKIT,
                &[
                    Archive::required(&["nvrtc_static"]),
                    Archive::required(&["nvrtc-builtins_static"]),
                    PTX_COMPILER,
                ],
            )
        },
        component(
            "nvjitlink",
            "nvJitLink",
            "nvJitLink.h",
            FOLLOWS_TOOLKIT,
            &[JIT_LINK, PTX_COMPILER],
        ),
        component(
            "cupti",
            "cupti",
            "cupti.h",
            FOLLOWS_TOOLKIT,
            &[Archive::required(&["cupti_static"])],
        ),
        component("nvvm", "nvvm", "nvvm.h", &[], &[]),
        Part {
            extra: "nvcc",
            stem: "nvcc",
            role: Role::Compiler(&nvcc::COMPILER),
            compiler: Some(("nvcc", &[])),
            implies: &[HEADERS],
            header_needs: &[NV_TARGET],
            ..Part::PLAIN
        },
    ],
    opens: &[
        Opened::always("nvrtc", &SDK, "nvrtc-builtins"),
        // Only CUPTI's profiling calls need these two.
        Opened::sometimes("cupti", &SDK, "nvperf_host"),
        Opened::if_present("cupti", &SDK, "nvperf_target"),
        // It compiles some kernels as it runs, and has others to fall back on.
        Opened::if_present("cublasLt", &SDK, "nvrtc"),
    ],
    variables: Variables {
        places: &[
            "CUDA_PATH",
            "CUDA_HOME",
            "CUDA_TOOLKIT_ROOT_DIR",
            "CUDAToolkit_ROOT",
            "CUDA_LIBRARY_PATH",
        ],
        family: Some("CUDA_PATH_V"),
        ..Variables::PLAIN
    },
    layout: Layout {
        homes: &[
            "nvidia/cuda_runtime",
            "nvidia/cu[0-9]*",
            "cuda_runtime",
            "cu[0-9]*",
            "cuda/[0-9]*",
            // PyTorch's wheels for Windows have the toolkit's libraries among their own.
            "torch",
        ],
        lib_dirs: &[
            "targets/*/lib",
            "extras/CUPTI/lib64",
            "nvvm/lib64",
            "nvvm/bin",
            "nvvm/bin/x64",
            "nvvm/lib/x64",
        ],
        include_dirs: &["include/cccl", "extras/CUPTI/include", "nvvm/include"],
        siblings: &[
            ("nvidia/cuda_runtime", "../cu[a-z]*"),
            ("nvidia/cuda_runtime", "../nvjitlink"),
            ("cuda/[0-9]*", "../../math_libs/{name}"),
            ("usr/lib/cuda", "../.."),
        ],
        usual: &[
            "/opt/nvidia/hpc_sdk/*/[0-9]*",
            "/usr/lib/cuda",
            "{ProgramFiles}/NVIDIA GPU Computing Toolkit/CUDA/v*",
        ],
        tool: Some("nvcc"),
        pkg_config: &["cudart", "cudart-*", "cuda-*"],
        main_packages: &[
            "nvidia-cuda-runtime",
            "nvidia-cuda-runtime-cu*",
            "cuda-cudart",
            "cuda-cudart-dev",
            "cuda-toolkit",
            "cuda",
        ],
        package_names: &["nvidia_cu", "nvidia_nv", "cuda", "libcu", "libnv"],
        windows_dirs: WINDOWS_DIRS,
        dll_numbers,
        ..Layout::PLAIN
    },
    headers: Headers {
        with_version: &["cuda_runtime_api.h", "cuda.h"],
        needs: &[("cuda_runtime_api.h", "crt/host_defines.h")],
        along: &["nv/target", "cuda/std/version"],
        ..Headers::PLAIN
    },
    versions: Versions {
        parts: 2,
        packages_are_finer: true,
        macros: &[&["CUDART_VERSION"], &["CUDA_VERSION"]],
        from_macros: |number| decode(number[0]),
        from_name: |numbers| match numbers {
            // Every CUDA 11 has the SONAME libcudart.so.11.0, and the DLL cudart64_110.dll.
            [11, 0] => Version::known(&[11]),
            _ => Version::known(numbers),
        },
        from_resource: |stamp| (stamp.part(3) >= 1000).then(|| decode(stamp.part(3))),
        files: &[
            ("version.json", "\"cuda\""),
            ("version.txt", "CUDA Version"),
        ],
        wheel: "nvidia_cuda_runtime",
        ..Versions::PLAIN
    },
    driver: Some(&nvidia_driver::DRIVER),
    lazy: Lazy::Thunks,
    gpu_code: &["cublas"],
    gpus: &[
        GpuRange::new([11, 0], 35, 80, 0),
        GpuRange::new([11, 1], 35, 86, 0),
        GpuRange::new([11, 4], 35, 87, 0),
        GpuRange::new([11, 8], 35, 90, 0),
        GpuRange::new([12, 0], 50, 90, 0),
        GpuRange::new([12, 8], 50, 120, 103),
        GpuRange::new([12, 9], 50, 121, 0),
        GpuRange::new([13, 0], 75, GpuRange::OPEN, 0),
    ],
    ask: Some(ask),
    older_minor: Severity::Warning,
    archive_is_c: true,
    packages: cuda_packages::ROWS,
    packaged_majors: &[12, 13, 11],
    view: ViewRules {
        variables: &[
            ("CUDA_PATH", ROOT),
            ("CUDA_HOME", ROOT),
            ("CUDA_TOOLKIT_ROOT_DIR", ROOT),
            ("CUDAToolkit_ROOT", ROOT),
            ("CUDA_LIBRARY_PATH", ROOT),
            ("NVCC", ViewValue::Path("bin/nvcc")),
            ("CUDACXX", ViewValue::Path("bin/nvcc")),
            (
                "CUDARC_CUDA_VERSION",
                ViewValue::CrateRelease {
                    package: "cudarc",
                    prefix: "cuda-",
                    number: |version| version.part(0) * 1000 + version.part(1) * 10,
                },
            ),
            ("CUDA_COMPUTE_CAP", ViewValue::Gpu(|gpu| gpu.0.to_string())),
            ("CUDAARCHS", ViewValue::Gpu(|gpu| gpu.0.to_string())),
        ],
        archives: &["cudadevrt"],
        optional_archives: &["culibos"],
        aliases: &[
            ("targets/{cpu}-linux/lib", "lib"),
            ("targets/{cpu}-linux/include", "include"),
            ("targets/{cpu}-linux/nvvm", "nvvm"),
            ("targets/sbsa-linux", "targets/aarch64-linux"),
        ],
        version_files: &[
            ("version.txt", "CUDA Version ", "\n"),
            (
                "version.json",
                r#"{"cuda": {"name": "CUDA SDK", "version": ""#,
                "\"}}\n",
            ),
        ],
        tools: &[
            "nvcc.profile",
            "crt",
            "cudafe++",
            "ptxas",
            "nvlink",
            "fatbinary",
            "bin2c",
            "tileiras",
            "cuobjdump",
            "nvdisasm",
            "nvprune",
            "cu++filt",
            "__nvcc_device_query",
        ],
        static_crates: &[("llama-cpp-sys-2", "cublas")],
        watchful_crates: &["cudarc", "find_cuda_helper"],
        stale_crates: &["whisper-rs-sys", "llama-cpp-sys-2"],
        stale_builders: &["cudaforge", "bindgen_cuda"],
        ..ViewRules::PLAIN
    },
    smoke_test: SmokeTest::without_headers(include_str!("smoke_tests/cuda.c")),
    ..Sdk::PLAIN
};

/// Where NVIDIA's SDKs keep DLLs and import libraries. A folder named by a number holds the build
/// for that toolkit.
pub(super) const WINDOWS_DIRS: &[&str] = &[
    "bin/[ax][r68]*",
    "bin/[0-9]*",
    "bin/[0-9]*/[ax][r68]*",
    "lib/Win32",
    "lib/[0-9]*",
    "lib/[0-9]*/[ax][r68]*",
];

/// The CUDA major that a Windows folder such as `bin/12.9/x64` is for.
pub(super) fn toolkit_of_dir(dir: &Path) -> Option<u64> {
    let is_in_prefix_folder = |dir: &&Path| {
        let parent = dir.parent().map(file_name).unwrap_or_default();
        ["bin", "lib", "include"].contains(&parent.as_str())
    };
    let numbered = dir.ancestors().take(2).find(is_in_prefix_folder)?;
    file_name(numbered).split_once('.')?.0.parse().ok()
}

/// Reads the middle of NVIDIA's DLL names, such as the `64_120_0` of `nvrtc64_120_0.dll`.
pub(super) fn dll_numbers(text: &str) -> Option<Vec<u64>> {
    let text = text.strip_prefix("64").unwrap_or(text);
    let text = text.strip_suffix("_0").unwrap_or(text);
    Some(match names::numbers_after('_', text)?.as_slice() {
        // `cudart64_110.dll` is 11.0, and `cupti64_2025.3.1.dll` is numbered by year.
        [number @ 100..1000] => vec![number / 10, number % 10],
        [year, ..] if *year >= 1000 => Vec::new(),
        numbers => numbers.to_vec(),
    })
}

/// 12090 is 12.9.
pub(super) fn decode(number: u64) -> Version {
    Version::of(&[number / 1000, number % 1000 / 10])
}

unsafe fn ask(symbols: Symbols) -> Option<Version> {
    let mut number = 0;
    // SAFETY: this is the declaration of `cuda_runtime_api.h`.
    let status = unsafe {
        let get: unsafe extern "system" fn(*mut c_int) -> c_int =
            std::mem::transmute(symbols(c"cudaRuntimeGetVersion")?);
        get(&mut number)
    };
    (status == 0 && number > 0).then(|| decode(number as u64))
}
