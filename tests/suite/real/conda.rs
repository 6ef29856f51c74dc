use std::fs;

use super::{VERIFY_CLEAN, example, first_fix, ort_example_runs, sdk, set};
use crate::rebuilds::PRINT_CUDA;
use crate::support::{Consumer, LINKERS, Linker, REPO, Tree, command, run, says, target_dir};

#[test]
#[ignore = "needs conda wheels"]
fn ort_runs_a_model_with_condas_own_cxx_runtime() {
    ort_example_runs(
        "ort_conda",
        &set("CONDA_PREFIX", "conda-onnxruntime"),
        "ONNX Runtime 1.24.2",
    );
}

#[test]
#[ignore = "needs conda"]
fn cuda_gives_its_own_version_and_its_stub_links() {
    let tree = Tree::new();
    let consumer = example(&tree, "cuda", "cuda_conda").with(&[&set("CONDA_PREFIX", "conda-cuda")]);
    for linker in LINKERS {
        says(consumer.output(linker), &["CUDA runtime 12.6"]);
    }
    assert!(!consumer.reruns());

    let main =
        r#"extern "C" { fn cuInit(flags: u32) -> i32; } println!("{}", unsafe { cuInit(0) });"#;
    let stubbed = Consumer::new(
        &tree,
        "conda_stub",
        r#"mlfind::link("cuda[driver]");"#,
        main,
    );
    let stubbed = stubbed.with(&[&set("CONDA_PREFIX", "conda-cuda")]);
    for linker in LINKERS {
        stubbed.built(linker);
        let loaded = run(command("ldd").arg(stubbed.program())).ok();
        assert!(
            loaded.contains("libcuda.so.1") && !loaded.contains("stubs"),
            "{loaded}"
        );
    }
}

#[test]
#[ignore = "needs conda wheels"]
fn verify_notices_an_older_runtime_in_the_builds_place() {
    let tree = Tree::new();
    run(command("cp")
        .arg("-r")
        .arg(sdk("cuda12"))
        .arg(tree.at("venv")))
    .ok();
    let consumer = Consumer::new(
        &tree,
        "swapped",
        r#"mlfind::link("cuda>=12.8");"#,
        VERIFY_CLEAN,
    )
    .at_run_time("load");
    let mut program = consumer
        .with(&["VIRTUAL_ENV=@/venv"])
        .built(Linker::Default);
    run(&mut program).ok();
    let runtime = tree.at(&format!(
        "venv/{}/nvidia/cuda_runtime/lib/libcudart.so.12",
        super::SITE
    ));
    fs::copy(sdk("conda-cuda/lib/libcudart.so.12"), &runtime).unwrap();
    says(
        run(&mut program).failed(),
        &[
            "built against CUDA 12.9",
            "12.6 is loaded",
            runtime.to_str().unwrap(),
        ],
    );
}

#[test]
#[ignore = "needs conda libclang"]
fn the_sys_example_generates_bindings_and_its_app_starts_alone() {
    let mut cargo = command(env!("CARGO"));
    cargo
        .args(["build", "--offline", "--target-dir"])
        .arg(target_dir())
        .env("CONDA_PREFIX", sdk("conda-onnxruntime"));
    run(cargo.current_dir(format!("{REPO}/examples/sys-crate"))).ok();
    says(
        run(command(target_dir().join("debug/app")).env_clear()).ok(),
        &["ONNX Runtime 1.24.2 serves API 24"],
    );
    assert!(!run(&mut cargo).stderr.contains("Compiling"));
}

#[test]
#[ignore = "needs conda"]
fn the_fix_for_an_empty_environment_works_as_printed() {
    let tree = Tree::new();
    run(command("micromamba")
        .args(["create", "--yes", "--offline", "--prefix"])
        .arg(tree.at("my env")))
    .ok();
    let consumer = Consumer::new(
        &tree,
        "empty_conda",
        r#"mlfind::link("cuda[headers]==12.6");"#,
        PRINT_CUDA,
    );
    let consumer = consumer.with(&["CONDA_PREFIX=@/my env"]);
    let message = consumer.build().failed();
    says(first_fix(&message), &["-c conda-forge"]);
    run(command("sh").args(["-c", first_fix(&message)])).ok();
    assert_eq!(consumer.output(Linker::Default), "12060");
}

#[test]
#[ignore = "needs conda wheels"]
fn an_environments_older_cxx_runtime_does_not_hide_the_compilers() {
    let tree = Tree::new();
    run(command("cp")
        .arg("-r")
        .arg(sdk("conda-old-cxx"))
        .arg(tree.at("env")))
    .ok();
    let wheel = sdk(&format!(
        "onnxruntime/{}/onnxruntime/capi/libonnxruntime.so.1.23.2",
        super::SITE
    ));
    fs::copy(wheel, tree.at("env/lib/libonnxruntime.so.1")).unwrap();
    let shim = "#include <condition_variable>
        extern \"C\" void wait(bool really) {
            std::mutex mutex; std::condition_variable signal; std::unique_lock<std::mutex> lock(mutex);
            if (really) signal.wait(lock);
        }";
    tree.file("shim.cpp", shim);
    let build = r#"mlfind::link("onnxruntime").cc().cpp(true).file("@/shim.cpp").compile("shim");"#;
    let main = format!(
        r#"extern "C" {{ fn wait(really: bool); }} unsafe {{ wait(false) }}; {}"#,
        super::PRINT_ORT_VERSION
    );
    Consumer::new(&tree, "old_cxx", build, &main)
        .with(&["CONDA_PREFIX=@/env"])
        .prints("1.23.2");
}

#[test]
#[ignore = "needs conda"]
fn a_dependent_gets_condas_newer_cxx_runtime() {
    let tree = Tree::new();
    tree.file(
        "shim.cpp",
        "#include <string>\nextern \"C\" int length() { return std::to_string(1234).size(); }",
    );
    let build = r#"mlfind::link("onnxruntime").cc().cpp(true).file("@/shim.cpp").compile("shim");"#;
    let code = format!(
        r#"extern "C" {{ pub fn length() -> i32; }} pub fn print() {{ {} }}"#,
        super::PRINT_ORT_VERSION
    );
    Consumer::new(&tree, "conda_lib", build, "").into_lib(&code);
    let app = Consumer::dependent(
        &tree,
        "conda_app",
        "conda_lib::print(); assert_eq!(unsafe { conda_lib::length() }, 4);",
        &["conda_lib"],
    );
    app.with(&[&set("CONDA_PREFIX", "conda-onnxruntime")])
        .prints("1.24.2");
}
