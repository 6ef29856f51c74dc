//! Unmodified crates and CMake projects under `mlfind run`.

use std::process::Command;

use super::{SQUARES, example, model, sdk, set};
use crate::bundles::bundle;
use crate::support::*;

pub(super) const KERNEL: &str = r#"#include <cuda_fp16.h>
    __global__ void twice(float *x) { *x *= 2; }
    extern "C" int version() { int own = 0; twice<<<1, 1>>>(0); cudaRuntimeGetVersion(&own); return own; }"#;

/// A toolkit with nvcc from wheels and one from conda, each with its runtime's version.
fn toolkits() -> [(String, &'static str); 2] {
    [
        (set("VIRTUAL_ENV", "nvcc"), "13020"),
        (set("CONDA_PREFIX", "conda-nvcc"), "12060"),
    ]
}

#[test]
#[ignore = "needs wheels conda"]
fn cudarc_compiles_a_kernel() {
    for (name, setting) in [
        ("cudarc_view", set("VIRTUAL_ENV", "nvrtc")),
        ("cudarc_conda_view", set("CONDA_PREFIX", "conda-nvcc")),
    ] {
        let tree = Tree::new();
        let consumer = example(&tree, "cudarc-nvrtc", name)
            .edit("cuda-12090", "cuda-version-from-build-system");
        let consumer = consumer.without_script().with(&[&setting]);
        says(
            run(&mut consumer.built_in_view(&["cuda[nvrtc]"])).ok(),
            &[".entry twice"],
        );
        bundle(&tree, &consumer.program(), "out", &[]).ok();
        says(
            run(Command::new(tree.at("out").join(name)).env_clear()).ok(),
            &[".entry twice"],
        );
    }
}

#[test]
#[ignore = "needs wheels conda"]
fn the_cc_crate_builds_a_kernel() {
    for (setting, version) in toolkits() {
        let tree = Tree::new();
        tree.file("kernel.cu", KERNEL);
        let build = r#"cc::Build::new().cuda(true).file("@/kernel.cu").compile("kernel");"#;
        let main = r#"extern "C" { fn version() -> i32; } println!("{}", unsafe { version() });"#;
        let consumer = Consumer::new(&tree, &format!("cc_kernel_{version}"), build, main);
        let consumer = consumer
            .edit("[build-dependencies]", "[build-dependencies]\ncc = '1'")
            .with(&[&setting]);
        says(
            run(&mut consumer.built_in_view(&["cuda[nvcc]"])).ok(),
            &[version],
        );
    }
}

#[test]
#[ignore = "needs wheels conda"]
fn ort_sys_links_a_program_that_runs_a_model() {
    for (name, setting) in [
        ("ort_view", set("VIRTUAL_ENV", "onnxruntime")),
        ("ort_conda_view", set("CONDA_PREFIX", "conda-onnxruntime")),
    ] {
        let tree = Tree::new();
        let consumer = example(&tree, "onnxruntime", name)
            .edit(r#""disable-linking""#, "")
            .without_script()
            .with(&[&setting]);
        says(
            run(consumer.built_in_view(&["onnxruntime"]).arg(model())).ok(),
            &[SQUARES],
        );
    }
}

#[test]
#[ignore = "needs wheels conda tools pkg-config make"]
fn cmake_and_pkg_config_build_programs_that_start() {
    const PROJECT: &str = "cmake_minimum_required(VERSION 3.24)\nproject(both C CXX CUDA)\nfind_package(CUDAToolkit REQUIRED)
        add_executable(found main.c)\ntarget_link_libraries(found CUDA::cudart)
        add_executable(language kernel.cu main.cu)";
    const MAIN: &str = "#include <cuda_runtime_api.h>\n#include <stdio.h>\nint main(void) { int v = 0; cudaRuntimeGetVersion(&v); printf(\"%d\\n\", v); }";
    for (setting, version) in toolkits() {
        let tree = Tree::new();
        tree.file("CMakeLists.txt", PROJECT)
            .file("main.c", MAIN)
            .file("main.cu", MAIN)
            .file("kernel.cu", KERNEL);
        let script = r#""$0" . && "$0" --build . && cc main.c -o flags $(pkg-config --cflags --libs cudart) && rm -r cache"#;
        let mut mlfind = command(probe_path());
        mlfind.args([
            "run",
            "cuda[nvcc]",
            "--gpu",
            "sm_89",
            "--",
            "sh",
            "-c",
            script,
            &sdk("cmake/bin/cmake"),
        ]);
        run(mlfind
            .envs(tree.variables(&[&setting, "XDG_CACHE_HOME=@/cache"]))
            .current_dir(&tree.0))
        .ok();
        for program in ["found", "language", "flags"] {
            says(
                run(Command::new(tree.at(program)).env_clear()).ok(),
                &[version],
            );
        }
    }
}

#[test]
#[ignore = "needs wheels"]
fn a_library_that_was_built_on_the_wheel_is_linked_by_its_file() {
    let tree = Tree::new();
    let wheel = sdk(&format!(
        "onnxruntime-1.22.1/{}/onnxruntime/capi/libonnxruntime.so.1.22.1",
        super::SITE
    ));
    let code = "const char *(**OrtGetApiBase(void))(void); const char *speak(void) { return OrtGetApiBase()[1](); }";
    tree.lib("vendor/libspeech.so")
        .code(code)
        .flag(&wheel)
        .build();
    let main = r#"extern "C" { fn speak() -> *const std::ffi::c_char; } println!("{:?}", unsafe { std::ffi::CStr::from_ptr(speak()) });"#;
    let consumer = Consumer::new(
        &tree,
        "on_the_wheel",
        r#"mlfind::link_library("@/vendor/libspeech.so");"#,
        main,
    );
    let consumer = consumer.with(&[
        &set("VIRTUAL_ENV", "onnxruntime"),
        &set("CONDA_PREFIX", "onnxruntime-1.22.1"),
    ]);
    consumer.prints("\"1.22.1\"");
    bundle(&tree, &consumer.program(), "out", &[]).ok();
    says(
        run(Command::new(tree.at("out/on_the_wheel")).env_clear()).ok(),
        &["1.22.1"],
    );
}

#[test]
#[ignore = "needs recipes wheels"]
fn openvino_sys_links_a_program_that_finds_its_plugins() {
    let main = r#"println!("{:?}", openvino::Core::new().unwrap().available_devices().unwrap());"#;
    for (name, setting) in [
        ("openvino_view", set("VIRTUAL_ENV", "openvino")),
        ("openvino_conda_view", set("CONDA_PREFIX", "conda-openvino")),
    ] {
        let tree = Tree::new();
        let consumer = Consumer::new(&tree, name, "", main)
            .depends_on("openvino = '0.11'")
            .without_script()
            .with(&[&setting]);
        run(consumer.cargo(&["fetch"]).env_remove("CARGO_NET_OFFLINE")).ok();
        run(&mut consumer.cargo(&["clean", "-p", "openvino-sys"])).ok();
        says(
            run(&mut consumer.built_in_view(&["openvino[cpu]"])).ok(),
            &["CPU"],
        );
    }
}

#[test]
#[ignore = "needs recipes"]
fn candle_is_one_binary_that_computes_on_the_cpu_without_cuda() {
    let tree = Tree::with_runtimes();
    let main = r#"use candle_core::{Device, Tensor};
        let gpu = mlfind::load_lazy!("cuda").and_then(|cuda| cuda.gpu());
        let device = match gpu {
            Ok(gpu) => Device::new_cuda(gpu.index() as usize).unwrap(),
            Err(why) => { println!("{why}"); Device::Cpu }
        };
        let matrix = Tensor::new(&[[1f32, 2.], [3., 4.]], &device).unwrap();
        println!("{:?}", matrix.matmul(&matrix).unwrap().to_vec2::<f32>().unwrap());"#;
    let requirement = "cuda[lazy,nvcc,driver,nvrtc,cublas,curand]";
    let script = format!("mlfind::link({requirement:?});");
    let consumer = Consumer::new(&tree, "candle_lazy", &script, main)
        .at_run_time("lazy")
        .depends_on("candle-core = { version = '0.11', features = ['cuda'] }");
    let mut program = built_lazily(consumer, requirement, &[]);
    says(
        run(program.envs(tree.machine(&[]))).ok(),
        &["no NVIDIA driver", "[[7.0, 10.0], [15.0, 22.0]]"],
    );
}

#[test]
#[ignore = "needs recipes tools libclang make"]
fn whisper_is_one_binary_that_starts_its_backends_without_cuda() {
    let tree = Tree::with_runtimes();
    let main = r#"println!("{}", mlfind::load_lazy!("cuda").unwrap_err());
        println!("{}", whisper_rs::print_system_info());
        let parameters = whisper_rs::WhisperContextParameters::default();
        println!("{:?}", whisper_rs::WhisperContext::new_from_buffer_with_params(&[0; 8], parameters).err());"#;
    let requirement = "cuda[lazy,nvcc,driver,cublas,cublaslt]";
    let script = format!("mlfind::link({requirement:?});");
    let consumer = Consumer::new(&tree, "whisper_lazy", &script, main)
        .at_run_time("lazy")
        .depends_on("whisper-rs = { version = '0.16', features = ['cuda'] }");
    let settings = [
        &*set("CMAKE", "cmake/bin/cmake"),
        "GGML_CUDA_NO_VMM=ON",
        // No kernel is launched, and optimized ones take an hour of CPU time to compile.
        "GGML_CUDA_FA=OFF",
        "NVCC_APPEND_FLAGS=-Ofc=max",
    ];
    let mut program = built_lazily(consumer, requirement, &settings);
    says(
        run(program.envs(tree.machine(&[]))).ok(),
        &[
            "no NVIDIA driver",
            "CUDA : ARCHS = 800 | NO_VMM = 1",
            "InitError",
        ],
    );
    // ggml would call this wherever there is a GPU, even after `load_lazy!` has failed.
    let symbols = run(command("nm").arg(program.get_program())).ok();
    assert!(symbols.contains(" cublasCreate_v2\n") && !symbols.contains(" cuDeviceGet\n"));
}

/// Builds in a view of CUDA's wheels, and sees that the program has no `DT_NEEDED` entry for CUDA.
fn built_lazily(consumer: Consumer, requirement: &str, settings: &[&str]) -> Command {
    let wheels = set("VIRTUAL_ENV", "candle");
    let consumer = super::recipes::fetched(consumer).with(&[&[&*wheels], settings].concat());
    let program = consumer.built_in_view(&[requirement, "--gpu", "sm_80"]);
    let is_cudas = |name: &String| name.contains("libcu") || name.contains("libnv");
    assert!(!consumer.needed().iter().any(is_cudas));
    program
}

#[test]
#[ignore = "needs wheels"]
fn cudarc_keeps_the_release_that_its_feature_has_chosen() {
    let tree = Tree::new();
    let consumer =
        example(&tree, "cudarc-nvrtc", "cudarc_own_feature").edit("cuda-12090", "cuda-12000");
    let consumer = consumer
        .without_script()
        .with(&[&set("VIRTUAL_ENV", "nvrtc")]);
    says(
        run(&mut consumer.built_in_view(&["cuda[nvrtc]"])).ok(),
        &[".entry twice"],
    );
}

#[test]
#[ignore = "needs wheels"]
fn openvino_opens_a_real_library_in_a_view() {
    let tree = Tree::new();
    let main = r#"println!("{:?}", openvino::Core::new().unwrap().available_devices().unwrap());"#;
    let consumer = Consumer::new(&tree, "openvino_opened", "", main)
        .without_script()
        .depends_on("openvino = { version = '0.11', features = ['runtime-linking'] }");
    let consumer = super::recipes::fetched(consumer).with(&[&set("VIRTUAL_ENV", "openvino")]);
    assert_eq!(
        run(&mut consumer.in_view(&["openvino[cpu]"], &["run"])).ok(),
        "[CPU]\n"
    );
}
