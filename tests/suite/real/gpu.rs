//! The large libraries, which need no GPU to load. ONNX Runtime's CUDA provider does so only if all
//! that it needs resolves.

use std::fs;

use super::{SITE, VERIFY_CLEAN, first_fix, sdk, set};
use crate::support::{Consumer, Linker, Tree, command, probe, run, says, target_dir};

/// With `symbol` to look a name up. The numbers are places in `OrtApi`.
const APPEND_PROVIDER: &str = r#"
    unsafe {
        use std::mem::transmute;
        let base: extern "C" fn() -> &'static [extern "C" fn(u32) -> &'static [usize; 11]; 1] = transmute(symbol("OrtGetApiBase"));
        let api = base()[0](17);
        let mut environment = 0;
        let mut options = 0;
        let create: extern "C" fn(i32, *const u8, &mut usize) -> usize = transmute(api[3]);
        assert_eq!(create(3, "test\0".as_ptr(), &mut environment), 0);
        let create: extern "C" fn(&mut usize) -> usize = transmute(api[10]);
        assert_eq!(create(&mut options), 0);
        let append: extern "C" fn(usize, i32) -> usize = transmute(symbol("OrtSessionOptionsAppendExecutionProvider_CUDA"));
        let message: extern "C" fn(usize) -> *const std::ffi::c_char = transmute(api[2]);
        match append(options, 0) {
            0 => println!("loaded"),
            status => panic!("{:?}", std::ffi::CStr::from_ptr(message(status))),
        }
    }"#;

pub(super) fn linking<'a>(tree: &'a Tree, name: &str) -> Consumer<'a> {
    let main = format!(
        r#"extern "C" {{ fn dlsym(handle: usize, name: *const u8) -> usize; }}
        let symbol = |name| unsafe {{ dlsym(0, format!("{{name}}\0").as_ptr()) }};
        {APPEND_PROVIDER}
        mlfind::built!().verify().unwrap();"#
    );
    Consumer::new(tree, name, r#"mlfind::link("onnxruntime[cuda]");"#, &main).at_run_time("load")
}

#[test]
#[ignore = "needs gpu"]
fn the_provider_loads_in_a_linked_program() {
    let tree = Tree::new();
    let consumer = linking(&tree, "gpu_linked").with(&[&set("VIRTUAL_ENV", "gpu")]);
    consumer.prints("loaded");
}

#[test]
#[ignore = "needs gpu"]
fn the_provider_loads_after_load() {
    let tree = Tree::new();
    let main = format!(
        r#"let library = mlfind::load("onnxruntime[cuda]").unwrap();
        let symbol = |name| library.symbol(name).unwrap(); {APPEND_PROVIDER}"#
    );
    let mut program = Consumer::new(&tree, "gpu_loaded", "", &main)
        .at_run_time("load")
        .built(Linker::Default);
    assert_eq!(run(program.env("VIRTUAL_ENV", sdk("gpu"))).ok(), "loaded\n");
}

#[test]
#[ignore = "needs gpu"]
fn without_cudnn_the_build_fails_and_the_fix_works_as_printed() {
    let tree = Tree::new();
    let venv = Tree(target_dir().join("without-cudnn"));
    let _ = fs::remove_dir_all(&venv.0);
    fs::create_dir_all(&venv.0).unwrap();
    run(command("sh")
        .args(["-c", r#"cp -al "$0/." . || cp -a "$0/." ."#, &sdk("gpu")])
        .current_dir(&venv.0))
    .ok();
    run(command("sh")
        .args(["-c", "rm -r nvidia/cudnn nvidia_cudnn*"])
        .current_dir(venv.at(SITE)))
    .ok();
    let consumer =
        linking(&tree, "gpu_fixed").with(&[&format!("VIRTUAL_ENV={}", venv.0.display())]);
    let message = consumer.build().failed();
    says(&message, &["libcudnn.so.9", "nvidia-cudnn-cu12"]);
    run(command("sh").args(["-c", first_fix(&message)])).ok();
    assert_eq!(consumer.output(Linker::Default), "loaded");
}

#[test]
#[ignore = "needs gpu"]
fn cudnn_and_the_math_libraries_give_their_own_versions() {
    let tree = Tree::new();
    let build = r#"mlfind::link_all(&["cudnn>=9.10", "cuda[cublas,cublaslt,cufft,curand]"]);"#;
    let main = r#"extern "C" {
            fn cudnnGetVersion() -> usize;
            fn cublasLtGetVersion() -> usize;
            fn cublasGetProperty(property: i32, value: &mut i32) -> i32;
            fn cufftGetVersion(version: &mut i32) -> i32;
            fn curandGetVersion(version: &mut i32) -> i32;
        }
        let mut cublas_minor = 0;
        let mut cufft = 0;
        let mut curand = 0;
        unsafe {
            let statuses = [cublasGetProperty(1, &mut cublas_minor), cufftGetVersion(&mut cufft), curandGetVersion(&mut curand)];
            assert_eq!(statuses, [0; 3]);
            println!("{} {} {cublas_minor} {cufft} {curand}", cudnnGetVersion(), cublasLtGetVersion());
        }"#;
    let consumer = Consumer::new(&tree, "gpu_math", build, &format!("{main} {VERIFY_CLEAN}"))
        .at_run_time("load")
        .with(&[&set("VIRTUAL_ENV", "gpu")]);
    consumer.prints("91002 120901 9 11401 10310");
    says(
        probe(&["--check", "cudnn"], &consumer.variables).ok(),
        &["check cudnn: ok, cudnnGetVersion gave 91002"],
    );
}

#[test]
#[ignore = "needs gpu"]
fn the_provider_loads_in_a_dependent_with_no_build_script() {
    let tree = Tree::new();
    let code = format!(
        r#"pub fn append() {{ extern "C" {{ fn dlsym(handle: usize, name: *const u8) -> usize; }}
        let symbol = |name| unsafe {{ dlsym(0, format!("{{name}}\0").as_ptr()) }}; {APPEND_PROVIDER} }}"#
    );
    Consumer::new(
        &tree,
        "gpu_lib",
        r#"mlfind::link("onnxruntime[cuda]");"#,
        "",
    )
    .into_lib(&code);
    let app = Consumer::dependent(&tree, "gpu_app", "gpu_lib::append();", &["gpu_lib"]);
    app.with(&[&set("VIRTUAL_ENV", "gpu")]).prints("loaded");
}

#[test]
#[ignore = "needs gpu wheels"]
fn the_cpu_wheel_over_the_gpu_one_is_refused() {
    let tree = Tree::new();
    let capi = format!("{SITE}/onnxruntime/capi");
    tree.link(
        &format!("venv/{capi}/libonnxruntime_providers_cuda.so"),
        &sdk(&format!("gpu/{capi}/libonnxruntime_providers_cuda.so")),
    );
    tree.link(
        &format!("venv/{capi}/libonnxruntime.so.1.23.2"),
        &sdk(&format!("onnxruntime/{capi}/libonnxruntime.so.1.23.2")),
    );
    says(
        probe(
            &["onnxruntime[cuda]"],
            &tree.variables(&["VIRTUAL_ENV=@/venv"]),
        )
        .stdout,
        &["built without [cuda]"],
    );
}

#[test]
#[ignore = "needs gpu"]
fn check_loads_the_provider_and_the_headers_of_cublas_lack_cccl() {
    let machine = Tree::new().variables(&[&set("VIRTUAL_ENV", "gpu")]);
    says(
        probe(&["--check", "onnxruntime[cuda]"], &machine).ok(),
        &["the CUDA provider loaded"],
    );
    says(
        probe(&["cuda[cublas,headers]"], &machine).stdout,
        &["includes nv/target", "nvidia-cuda-cccl-cu12"],
    );
}

#[test]
#[ignore = "needs gpu"]
fn check_passes_on_the_releases_whose_provider_needs_a_driver() {
    let tree = Tree::new();
    let check = |settings: &[&str]| {
        probe(&["--check", "onnxruntime[cuda]"], &tree.variables(settings)).ok()
    };
    says(
        check(&[
            &set("ONNXRUNTIME_ROOT", "gpu-1.19"),
            &set("VIRTUAL_ENV", "gpu"),
        ]),
        &["ok, ONNX Runtime 1.19.2", "the CUDA provider"],
    );
    // This one opens cuDNN and cuFFT by name, and the environment has neither.
    says(
        check(&[&set("VIRTUAL_ENV", "gpu-1.32")]),
        &[
            "ok, ONNX Runtime 1.32.0",
            "the CUDA provider",
            "nvidia-cudnn-cu13",
            "nvidia-cufft",
        ],
    );
}

#[test]
#[ignore = "needs gpu wheels"]
fn a_cudnn_that_was_copied_out_of_its_wheel_still_tells_its_cuda() {
    let tree = Tree::new();
    for name in ["libcudnn.so.9", "libcudnn_adv.so.9"] {
        tree.file(
            &format!("plain/lib/{name}"),
            fs::read(sdk(&format!("gpu/{SITE}/nvidia/cudnn/lib/{name}"))).unwrap(),
        );
    }
    says(
        probe(
            &["cuda", "cudnn"],
            &tree.variables(&["CUDNN_ROOT=@/plain", &set("CUDA_ROOT", "cuda13")]),
        )
        .stdout,
        &["is for CUDA 12"],
    );
}

#[test]
#[ignore = "needs gpu"]
fn a_delay_loaded_dll_is_shipped() {
    let finder = Tree::new()
        .finder(&[&set("VIRTUAL_ENV", "directml"), "PKG_CONFIG_SYSROOT_DIR="])
        .target("x86_64-pc-windows-gnu");
    let library = finder.find("onnxruntime").unwrap();
    assert!(
        library
            .runtime_files()
            .iter()
            .any(|(name, _)| *name == "DirectML.dll")
    );
}
