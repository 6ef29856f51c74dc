//! OpenVINO.

use super::*;

/// A device's plugin, or a reader of one format of models.
const fn provider(extra: &'static str, stem: &'static str) -> Part {
    Part {
        extra,
        stem,
        role: Role::Provider { built_with: None },
        ..Part::PLAIN
    }
}

const fn with_npu(stem: &'static str) -> Opened {
    Opened::plugin(&SDK, stem, Lookup::Usual(Some("npu")))
}

/// The wheel of 2024.0 has no C library, and that of 2024.6 has.
const fn in_wheel(brings: &'static str) -> PackageRow {
    let row = wheel("openvino", brings);
    row.releases(">=2024.6").pin(Pin::Installed)
}

const CPUS: &str = "x86_64 aarch64";
/// Where there are plugins for Intel's GPUs and NPUs.
const INTEL: &str = "linux-x86_64 windows-x86_64";

pub(super) static SDK: Sdk = Sdk {
    name: "openvino",
    title: "OpenVINO",
    main: Part {
        stem: "openvino",
        header: Some("openvino/core/version.hpp"),
        ..Part::PLAIN
    },
    also_linked: &[Part {
        stem: "openvino_c",
        ..Part::PLAIN
    }],
    extras: &[
        provider("cpu", "openvino_intel_cpu_plugin"),
        provider("gpu", "openvino_intel_gpu_plugin"),
        provider("npu", "openvino_intel_npu_plugin"),
        provider("onnx", "openvino_onnx_frontend"),
    ],
    other_stems: &[("openvino_intel_cpu_plugin", "openvino_arm_cpu_plugin")],
    opens: &[
        Opened::plugin(&SDK, "openvino_ir_frontend", Lookup::Usual(None)),
        // The readers of the other formats.
        Opened::plugin(&SDK, "openvino_onnx_frontend", Lookup::Usual(None)),
        Opened::plugin(&SDK, "openvino_pytorch_frontend", Lookup::Usual(None)),
        Opened::plugin(&SDK, "openvino_jax_frontend", Lookup::Usual(None)),
        Opened::plugin(
            &SDK,
            "openvino_tensorflow_lite_frontend",
            Lookup::Usual(None),
        ),
        Opened::plugin(&SDK, "openvino_tensorflow_frontend", Lookup::Usual(None)),
        Opened::plugin(&SDK, "openvino_paddle_frontend", Lookup::Usual(None)),
        Opened::plugin(&SDK, "openvino_gguf_frontend", Lookup::Usual(None)),
        Opened::plugin(&SDK, "openvino_intel_cpu_plugin", Lookup::Usual(None)),
        Opened::plugin(&SDK, "openvino_auto_plugin", Lookup::Usual(None)),
        Opened::plugin(&SDK, "openvino_auto_batch_plugin", Lookup::Usual(None)),
        Opened::plugin(&SDK, "openvino_hetero_plugin", Lookup::Usual(None)),
        // Its threading library opens these two from its own folder.
        Opened::plugin(&SDK, "tbbbind_2_5", Lookup::Usual(None)),
        Opened::plugin(&SDK, "tbbmalloc", Lookup::Usual(None)),
        // The NPU's plugin opens these, in the packages that have them.
        with_npu("openvino_intel_npu_compiler"),
        with_npu("openvino_intel_npu_compiler_loader"),
        with_npu("openvino_intel_npu_vm_runtime"),
    ],
    variables: Variables {
        places: &[
            "OPENVINO_BUILD_DIR",
            "OPENVINO_INSTALL_DIR",
            "INTEL_OPENVINO_DIR",
        ],
        ..Variables::PLAIN
    },
    layout: Layout {
        homes: &["openvino", "openvino_[0-9t]*"],
        lib_dirs: &[
            "libs",
            "runtime/lib/*",
            "runtime/lib/*/Release",
            "runtime/bin/*/Release",
            "runtime/3rdparty/tbb/lib",
            "runtime/3rdparty/tbb/bin",
            "bin/*/Release",
        ],
        provider_dirs: &["openvino-[0-9]*"],
        include_dirs: &["runtime/include"],
        usual: &[
            "/opt/intel/openvino*",
            "{ProgramFiles}/../Program Files (x86)/Intel/openvino*",
        ],
        pkg_config: &["openvino"],
        main_packages: &["openvino", "libopenvino"],
        package_names: &["openvino", "libopenvino"],
        ..Layout::PLAIN
    },
    headers: Headers {
        with_version: &["openvino/core/version.hpp"],
        defines: &[Define::string_abi("openvino")],
        ..Headers::PLAIN
    },
    versions: Versions {
        macros: &[&[
            "OPENVINO_VERSION_MAJOR",
            "OPENVINO_VERSION_MINOR",
            "OPENVINO_VERSION_PATCH",
        ]],
        from_name: |numbers| match *numbers {
            // The SONAME of 2026.5.1 ends in 2651.
            [n] if n >= 2200 => Version::known(&[2000 + n / 100, n / 10 % 10, n % 10]),
            _ => Version::known(numbers),
        },
        from_resource: |stamp| Some(stamp.truncated(3)),
        wheel: "openvino",
        ..Versions::PLAIN
    },
    packages: &[
        in_wheel("main headers cpu onnx").on(CPUS),
        in_wheel("gpu npu").on(INTEL),
        conda("libopenvino", "main").pin(Pin::Installed).on(CPUS),
        conda_part("libopenvino-intel-cpu-plugin", "main cpu").on("x86_64"),
        conda_part("libopenvino-arm-cpu-plugin", "main cpu").on("aarch64"),
        conda_part("libopenvino-ir-frontend", "main").on(CPUS),
        conda_part("libopenvino-intel-gpu-plugin", "gpu").on(INTEL),
        conda_part("libopenvino-intel-npu-plugin", "npu").on(INTEL),
        conda_part("libopenvino-onnx-frontend", "onnx"),
        conda_part("libopenvino-dev", "headers"),
    ],
    view: ViewRules {
        variables: &[
            ("OPENVINO_INSTALL_DIR", ROOT),
            ("INTEL_OPENVINO_DIR", ROOT),
            ("OPENVINO_BUILD_DIR", ViewValue::Unset),
        ],
        more_names: &["tbb"],
        aliases: &[
            ("runtime/lib/intel64", "lib"),
            ("runtime/lib/aarch64", "lib"),
            ("runtime/3rdparty/tbb/lib", "lib"),
            ("runtime/include", "include"),
        ],
        // `openvino-sys` gives the linker the folder with `libopenvino.so` first, which is `lib`.
        opened: Some(("lib/Release", "openvino_c")),
        stale_crates: &["openvino-sys"],
        ..ViewRules::PLAIN
    },
    smoke_test: SmokeTest::without_headers(include_str!("smoke_tests/openvino.c")),
    ..Sdk::PLAIN
};
