//! ONNX Runtime.

use std::ffi::{CStr, c_char, c_void};

use super::*;
use crate::{Version, VersionReq};

pub(super) static SDK: Sdk = Sdk {
    name: "onnxruntime",
    title: "ONNX Runtime",
    main: Part {
        stem: "onnxruntime",
        header: Some("onnxruntime_c_api.h"),
        archives: &[Archive::required(&["onnxruntime"])],
        ..Part::PLAIN
    },
    extras: &[
        Part {
            extra: "cuda",
            stem: "onnxruntime_providers_cuda",
            // Some providers list cuDNN as a dependency; that of 1.32 does not.
            role: Role::Provider {
                opens: &[&cudnn::SDK],
            },
            ..Part::PLAIN
        },
        Part {
            extra: "tensorrt",
            stem: "onnxruntime_providers_tensorrt",
            role: Role::Provider { opens: &[] },
            ..Part::PLAIN
        },
    ],
    plugins: &[Plugin::Bridge {
        stem: "onnxruntime_providers_shared",
        symbol: "Provider_GetHost",
    }],
    variables: Variables {
        places: &[
            "ORT_LIB_PATH",
            "ORT_LIB_LOCATION",
            "ORT_DYLIB_PATH",
            "ONNXRUNTIME_DIR",
        ],
        at_run_time: Some("ORT_DYLIB_PATH"),
        ..Variables::NONE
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
        traces: &[
            (
                "*onnxruntime_session.*",
                "it is a raw build tree of many archives; merge them into one libonnxruntime.a, \
                 or build with --build_shared_lib",
            ),
            (
                "onnxruntime_pybind11_state*",
                "it is a wheel with only the Python module; wheels have the library from 1.19 on",
            ),
        ],
        ..Layout::PLAIN
    },
    headers: Headers {
        with_version: &["onnxruntime_c_api.h"],
        needs: &[],
        along: &[],
        cxx: None,
    },
    versions: Versions {
        macros: &[&["ORT_API_VERSION"]],
        from_macros: |api| vec![1, api[0]],
        // What follows the minor is a date in some releases.
        from_resource: |numbers| numbers[..2].to_vec(),
        symbol_prefix: Some("VERS_"),
        files: &[("VERSION_NUMBER", "")],
        wheel: "onnxruntime",
        ..Versions::PLAIN
    },
    toolkit: None,
    driver: None,
    ask: Some(ask),
    // The minor is the API level, and a library serves only the levels up to its own.
    older_minor_fails: true,
    archive_is_c: false,
    host_floors: &[
        HostFloor {
            since: [1, 24],
            of: "macOS",
            oldest: &[14, 0],
        },
        HostFloor {
            since: [1, 23],
            of: "macOS",
            oldest: &[13, 4],
        },
        HostFloor {
            since: [1, 21],
            of: "macOS",
            oldest: &[13, 3],
        },
        HostFloor {
            since: [1, 16],
            of: "glibc",
            oldest: &[2, 28],
        },
        HostFloor {
            since: [1, 15],
            of: "Windows",
            oldest: &[10],
        },
    ],
    packages,
    trial: r#"#include <stdio.h>

struct base { const void *(*api)(unsigned); const char *(*version)(void); };
const struct base *OrtGetApiBase(void);

int main(void) {
    const struct base *base = OrtGetApiBase();
    if (!base->api(1)) return 1;
    printf("ONNX Runtime %s gave its API\n", base->version());
    return 0;
}
"#,
};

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
        (!text.is_null())
            .then(|| CStr::from_ptr(text))?
            .to_str()
            .ok()?
            .parse()
            .ok()
    }
}

fn packages(order: &Order) -> Vec<Package> {
    let gpu = order.wants("cuda") || order.wants("tensorrt");
    let package = match order.manager {
        _ if order.wants(STATIC) => return Vec::new(),
        Manager::Pip if order.wants(HEADERS) => return Vec::new(),
        Manager::Pip if gpu => {
            let built_for_toolkit = match cuda::major_for(order) {
                Some(12) => VersionReq::between(&[1, 19], Some(&[1, 27])),
                Some(13) => VersionReq::between(&[1, 27], None),
                _ => return Vec::new(),
            };
            // With no CUDA and no driver to match, whichever build the bounds allow will do.
            let free = order.toolkit.is_none() && order.ceiling.is_none();
            let bounds = order
                .bounds
                .intersect(&built_for_toolkit)
                .ok()
                .or_else(|| free.then(|| order.bounds.clone()));
            let Some(bounds) = bounds else {
                return Vec::new();
            };
            let name = if order.toolkit.is_some() {
                "onnxruntime-gpu"
            } else {
                "onnxruntime-gpu[cuda,cudnn]"
            };
            Package {
                replaces: Some("onnxruntime"),
                ..Package::new(name, bounds)
            }
        }
        Manager::Pip => Package::new("onnxruntime", order.bounds.clone()),
        Manager::Conda if !gpu => Package::new("onnxruntime-cpp", order.bounds.clone()),
        Manager::Apt { debian }
            if !gpu && (order.present.is_some() || debian >= Some(13) && order.bounds.is_any()) =>
        {
            Package::any("libonnxruntime-dev")
        }
        _ => return Vec::new(),
    };
    let has_a_library = order.manager != Manager::Pip
        || package
            .bounds
            .intersect(&VersionReq::between(&[1, 19], None))
            .is_ok();
    has_a_library.then_some(package).into_iter().collect()
}
