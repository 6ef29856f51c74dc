//! cuDNN.

use super::*;
use crate::{Version, VersionReq};

const fn sub_library(stem: &'static str, majors: &'static [u64]) -> Plugin {
    Plugin::SubLibrary { stem, majors }
}

pub(super) static SDK: Sdk = Sdk {
    name: "cudnn",
    title: "cuDNN",
    main: Part {
        stem: "cudnn",
        header: Some("cudnn.h"),
        archives: &[Archive::required(&["cudnn_static"])],
        ..Part::PLAIN
    },
    extras: &[],
    plugins: &[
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
    ],
    variables: Variables {
        places: &["CUDNN_PATH", "CUDNN_HOME", "CUDNN_LIBRARY"],
        includes: &["CUDNN_INCLUDE_DIR"],
        ..Variables::NONE
    },
    layout: Layout {
        homes: &["nvidia/cudnn", "cudnn*", "v[0-9]*"],
        lib_dirs: &["targets/*/lib"],
        usual: &["{ProgramFiles}/NVIDIA/CUDNN"],
        pkg_config: &["cudnn"],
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
        along: &[],
        cxx: None,
    },
    versions: Versions {
        packages_are_finer: true,
        macros: &[&["CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL"]],
        wheel: "nvidia_cudnn",
        toolkit_marks: &["_cuda", "_cu"],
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

size_t cudnnGetVersion(void);

int main(void) {
    unsigned long version = cudnnGetVersion();
    printf("cudnnGetVersion gave %lu\n", version);
    return version == 0;
}
"#,
};

/// 8907 is 8.9.7, and 91002 is 9.10.2: later majors leave two digits for the minor.
pub(super) fn decode(number: u64) -> Version {
    let major = if number < 10_000 { 1000 } else { 10_000 };
    Version::of(&[number / major, number % major / 100, number % 100])
}

unsafe fn ask(symbols: Symbols) -> Option<Version> {
    // SAFETY: this is the declaration of `cudnn.h`.
    let number = unsafe {
        let get: unsafe extern "system" fn() -> usize =
            std::mem::transmute(symbols(c"cudnnGetVersion")?);
        get()
    };
    (number > 0).then(|| decode(number as u64))
}

fn packages(order: &Order) -> Vec<Package> {
    let Some(cuda) = cuda::major_for(order).filter(|_| !order.wants(STATIC)) else {
        return Vec::new();
    };
    // There is no cuDNN 8 for CUDA 13.
    let built = VersionReq::between(&[if cuda >= 13 { 9 } else { 8 }], None);
    match (order.manager, order.present) {
        _ if order.bounds.intersect(&built).is_err() => Vec::new(),
        (Manager::Pip, _) => vec![Package::new(
            &format!("nvidia-cudnn-cu{cuda}"),
            order.bounds.clone(),
        )],
        (Manager::Conda, _) => {
            vec![
                Package::new("cudnn", order.bounds.clone()),
                Package::new("cuda-version", VersionReq::series(&[cuda])),
            ]
        }
        (Manager::Apt { .. }, Some(version)) => match (version.part(0), order.toolkit) {
            (major @ ..=8, _) => vec![Package::any(&format!("libcudnn{major}-dev"))],
            (major, Some(cuda)) => vec![Package::any(&format!("libcudnn{major}-dev-cuda-{cuda}"))],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}
