//! The CUDA toolkit.

use std::ffi::c_int;

use super::*;
use crate::{Version, VersionReq};

const FOLLOWS_TOOLKIT: &[(u64, u64)] = &[(10, 10), (11, 11), (12, 12), (13, 13), (14, 14)];
const CULIBOS: Archive = Archive::required(&["culibos"]);
const CUBLAS_LT: Archive = Archive {
    stems: &["cublasLt_static"],
    since: 11,
    whole: false,
};
const JIT_LINK: Archive = Archive {
    stems: &["nvJitLink_static"],
    since: 12,
    whole: false,
};
const PTX_COMPILER: Archive = Archive {
    stems: &["nvptxcompiler_static"],
    since: 12,
    whole: false,
};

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
        role: Role::Linked,
        header: Some(header),
        numbers,
        archives,
    }
}

pub(super) static SDK: Sdk = Sdk {
    name: "cuda",
    title: "CUDA",
    main: component(
        "",
        "cudart",
        "cuda_runtime_api.h",
        FOLLOWS_TOOLKIT,
        &[Archive::required(&["cudart_static"])],
    ),
    extras: &[
        Part {
            extra: "driver",
            stem: "cuda",
            role: Role::Driver,
            header: Some("cuda.h"),
            ..Part::PLAIN
        },
        component(
            "cublas",
            "cublas",
            "cublas_v2.h",
            FOLLOWS_TOOLKIT,
            &[Archive::required(&["cublas_static"]), CUBLAS_LT, CULIBOS],
        ),
        component(
            "cublaslt",
            "cublasLt",
            "cublasLt.h",
            FOLLOWS_TOOLKIT,
            &[CUBLAS_LT, CULIBOS],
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
        component(
            "cusolver",
            "cusolver",
            "cusolverDn.h",
            // CUDA 11 has had both 10 and 11.
            &[(10, 10), (12, 11), (13, 12)],
            &[
                Archive::required(&["cusolver_static"]),
                Archive {
                    stems: &["cusolver_lapack_static", "lapack_static"],
                    since: 11,
                    whole: false,
                },
                Archive {
                    stems: &["cusolver_metis_static", "metis_static"],
                    since: 12,
                    whole: false,
                },
                Archive::required(&["cublas_static"]),
                CUBLAS_LT,
                Archive::required(&["cusparse_static"]),
                JIT_LINK,
                PTX_COMPILER,
                CULIBOS,
            ],
        ),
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
        component(
            "nvrtc",
            "nvrtc",
            "nvrtc.h",
            FOLLOWS_TOOLKIT,
            &[
                Archive::required(&["nvrtc_static"]),
                Archive::required(&["nvrtc-builtins_static"]),
                PTX_COMPILER,
            ],
        ),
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
    ],
    plugins: &[],
    variables: Variables {
        places: &[
            "CUDA_PATH",
            "CUDA_HOME",
            "CUDA_TOOLKIT_ROOT_DIR",
            "CUDAToolkit_ROOT",
            "CUDA_LIBRARY_PATH",
        ],
        family: Some("CUDA_PATH_V"),
        ..Variables::NONE
    },
    layout: Layout {
        homes: &[
            "nvidia/cuda_runtime",
            "nvidia/cu[0-9]*",
            "cuda_runtime",
            "cu[0-9]*",
            "cuda/[0-9]*",
        ],
        lib_dirs: &["targets/*/lib", "extras/CUPTI/lib64"],
        include_dirs: &["include/cccl", "extras/CUPTI/include"],
        siblings: &[
            ("nvidia/cuda_runtime", "../cu[a-z]*"),
            ("nvidia/cuda_runtime", "../nvjitlink"),
            ("cuda/[0-9]*", "../../math_libs/{name}"),
        ],
        usual: &[
            "/opt/nvidia/hpc_sdk/*/[0-9]*",
            "/usr/lib/cuda",
            "{ProgramFiles}/NVIDIA GPU Computing Toolkit/CUDA/v*",
        ],
        tool: Some("nvcc"),
        pkg_config: &["cudart", "cudart-*", "cuda-*"],
        ..Layout::PLAIN
    },
    headers: Headers {
        with_version: &["cuda_runtime_api.h", "cuda.h"],
        needs: &[("cuda_runtime_api.h", "crt/host_defines.h")],
        along: &["nv/target", "cuda/std/version"],
        cxx: None,
    },
    versions: Versions {
        parts: 2,
        packages_are_finer: true,
        macros: &[&["CUDART_VERSION"], &["CUDA_VERSION"]],
        from_macros: |number| decode(number[0]),
        from_name: |numbers| match numbers {
            // Every CUDA 11 has the SONAME libcudart.so.11.0, and the DLL cudart64_110.dll.
            [11, 0] => vec![11],
            _ => numbers.to_vec(),
        },
        from_resource: |numbers| {
            if numbers[3] >= 1000 {
                decode(numbers[3])
            } else {
                Vec::new()
            }
        },
        files: &[
            ("version.json", "\"cuda\""),
            ("version.txt", "CUDA Version"),
        ],
        wheel: "nvidia_cuda_runtime",
        ..Versions::PLAIN
    },
    toolkit: None,
    driver: Some(&nvidia_driver::DRIVER),
    ask: Some(ask),
    older_minor_fails: false,
    archive_is_c: true,
    host_floors: &[],
    packages,
    trial: r#"#include <stdio.h>

int cudaRuntimeGetVersion(int *);

int main(void) {
    int version = 0, status = cudaRuntimeGetVersion(&version);
    /* Before CUDA 12, even this call wants a driver. */
    if (status == 35) printf("the CUDA runtime answered that it has no driver to use\n");
    else if (status == 0) printf("the CUDA runtime is %d.%d\n", version / 1000, version % 1000 / 10);
    else printf("cudaRuntimeGetVersion gave error %d\n", status);
    return status != 0 && status != 35;
}
"#,
};

/// 12090 is 12.9.
pub(super) fn decode(number: u64) -> Vec<u64> {
    vec![number / 1000, number % 1000 / 10]
}

unsafe fn ask(symbols: Symbols) -> Option<Version> {
    let mut number = 0;
    // SAFETY: this is the declaration of `cuda_runtime_api.h`.
    let status = unsafe {
        let get: unsafe extern "system" fn(*mut c_int) -> c_int =
            std::mem::transmute(symbols(c"cudaRuntimeGetVersion")?);
        get(&mut number)
    };
    (status == 0 && number > 0).then(|| Version::of(&decode(number as u64)))
}

/// The majors whose packages are known, in the order to offer them: 12 runs on the most machines.
const PACKAGED: [u64; 3] = [12, 13, 11];

/// The CUDA major that a library built on CUDA should be installed for.
pub(super) fn major_for(order: &Order) -> Option<u64> {
    let major = order
        .toolkit
        .or(order.ceiling.map(|ceiling| ceiling.min(13)))
        .unwrap_or(PACKAGED[0]);
    PACKAGED.contains(&major).then_some(major)
}

fn packages(order: &Order) -> Vec<Package> {
    let allowed = |major: &u64| {
        order
            .bounds
            .intersect(&VersionReq::series(&[*major]))
            .is_ok()
    };
    let major = match order.present {
        Some(version) => Some(version.part(0)),
        None if order.toolkit.is_some() => major_for(order).filter(allowed),
        None => major_for(order)
            .filter(allowed)
            .or_else(|| PACKAGED.into_iter().find(allowed)),
    };
    let Some(major) = major.filter(|major| PACKAGED.contains(major)) else {
        return Vec::new();
    };
    let toolkit = match order.present {
        Some(version) => VersionReq::series(&[major, version.part(1)]),
        None => order
            .bounds
            .and(&VersionReq::between(&[major], Some(&[major + 1]))),
    };
    // The first release whose packages have all that is wanted.
    let oldest: &[u64] = match order.manager {
        Manager::Pip if order.wants(STATIC) => &[12, 9],
        _ if order.manager == Manager::Conda || order.wants("nvjitlink") => &[12],
        _ => &[11],
    };
    let Ok(toolkit) = toolkit.intersect(&VersionReq::between(oldest, None)) else {
        return Vec::new();
    };
    let components = order
        .extras
        .iter()
        .filter_map(|extra| SDK.part(extra))
        .collect();
    match order.manager {
        Manager::Pip => wheels(order, major, &toolkit, components),
        // CUDA 13 has no archive of cuFFT without callbacks.
        Manager::Conda if major >= 13 && order.wants(STATIC) && order.wants("cufft") => Vec::new(),
        Manager::Conda => conda(order, major, toolkit, components),
        Manager::Apt { .. } => {
            Vec::from_iter(order.present.map(|_| Package::any("nvidia-cuda-dev")))
        }
    }
}

fn conda(order: &Order, major: u64, toolkit: VersionReq, components: Vec<&Part>) -> Vec<Package> {
    let platform = match order.platform {
        ("linux", "x86_64") => "linux-64",
        ("linux", "aarch64") => "linux-aarch64",
        ("windows", "x86_64") if !order.wants(STATIC) || components.is_empty() => "win-64",
        _ => return Vec::new(),
    };
    // The headers under `crt/` were part of the compiler until 12.2.
    let has_crt = toolkit
        .intersect(&VersionReq::between(&[12, 2], None))
        .is_ok();
    let package = |library: &str, kind: &str| {
        Package::any(&match library {
            "crt" if has_crt => format!("cuda-crt-dev_{platform}"),
            "crt" | "nvptxcompiler" => format!("cuda-nvcc-dev_{platform}"),
            "culibos" if major < 13 => format!("cuda-cudart-{kind}"),
            "cuda" => format!("cuda-driver-{kind}"),
            "cudart" | "culibos" | "nvrtc" | "cupti" => format!("cuda-{library}-{kind}"),
            _ => format!(
                "lib{}-{kind}",
                library.trim_end_matches("Lt").to_lowercase()
            ),
        })
    };
    let mut packages = vec![Package::new("cuda-version", toolkit)];
    for part in [&SDK.main].into_iter().chain(components) {
        let archives = if order.wants(STATIC) {
            part.archives
        } else {
            &[]
        };
        packages.extend(
            (archives.is_empty() || order.wants(HEADERS)).then(|| package(part.stem, "dev")),
        );
        let libraries = archives
            .iter()
            .filter_map(|archive| archive.stems[0].split(['_', '-']).next());
        packages.extend(libraries.map(|library| package(library, "static")));
    }
    packages.extend(order.wants(HEADERS).then(|| package("crt", "dev")));
    packages
}

fn wheels(order: &Order, major: u64, toolkit: &VersionReq, components: Vec<&Part>) -> Vec<Package> {
    if order.wants("driver") || order.wants(STATIC) && !components.is_empty() {
        return Vec::new();
    }
    // From CUDA 13 on, the names no longer carry the major.
    let wheel = |name: &str, bounds| match major {
        13.. => Package::new(&format!("nvidia-{name}"), bounds),
        _ => Package::new(&format!("nvidia-{name}-cu{major}"), bounds),
    };
    let mut packages = Vec::new();
    packages.extend(
        order
            .present
            .is_none()
            .then(|| wheel("cuda-runtime", toolkit.clone())),
    );
    packages.extend(order.wants(HEADERS).then(|| {
        wheel(
            if major >= 13 { "cuda-crt" } else { "cuda-nvcc" },
            toolkit.clone(),
        )
    }));
    for part in components {
        let number = part
            .numbers
            .iter()
            .find(|(known, _)| *known == major)
            .map(|(_, number)| *number);
        let own_major = number.map_or_else(VersionReq::default, |n| {
            VersionReq::between(&[n], Some(&[n + 1]))
        });
        packages.push(match part.extra {
            "nvrtc" | "cupti" => wheel(&format!("cuda-{}", part.extra), toolkit.clone()),
            "cublaslt" => wheel("cublas", own_major),
            extra => wheel(extra, own_major),
        });
    }
    packages
}
