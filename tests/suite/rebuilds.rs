//! When the build script runs again, and when it doesn't.

use std::fs;
use std::time::{Duration, SystemTime};

use crate::builds::{LINK_ONNXRUNTIME, PRINT_ANSWER, wheel};
use crate::support::{Consumer, Linker, SITE, Tree, command, probe, run, says, target_dir};

pub(crate) const PRINT_CUDA: &str = r#"extern "C" { fn cudaRuntimeGetVersion(version: &mut i32) -> i32; }
    let mut version = 0;
    unsafe { cudaRuntimeGetVersion(&mut version) };
    println!("{version}");"#;

#[test]
fn only_a_change_that_matters_reruns_the_script() {
    let tree = Tree::new();
    tree.cuda("cuda-12.4", 12, 4).cuda("cuda-13.0", 13, 0);
    tree.link("alternatives/cuda", "@/cuda-12.4")
        .link("cuda", "@/alternatives/cuda");
    let consumer = Consumer::new(&tree, "watched", r#"mlfind::link("cuda");"#, PRINT_CUDA)
        .with(&["CUDA_HOME=@/cuda"]);
    assert_eq!(consumer.output(Linker::Default), "12040");
    assert!(!consumer.reruns());

    let path = format!("PATH={}:@/editor", std::env::var("PATH").unwrap());
    let consumer = consumer.with(&["CUDA_HOME=@/cuda", &path]);
    assert!(!consumer.reruns());

    tree.link("alternatives/cuda", "@/cuda-13.0");
    assert_eq!(consumer.output(Linker::Default), "13000");
    tree.link("cuda", "@/cuda-12.4");
    assert_eq!(consumer.output(Linker::Default), "12040");

    let consumer = consumer.with(&["CUDA_HOME=@/cuda", "CUDA_PATH=@/cuda-13.0"]);
    assert_eq!(consumer.output(Linker::Default), "13000");
    assert!(!consumer.reruns());
}

#[test]
fn an_upgraded_wheel_is_noticed_and_an_unrelated_one_is_not() {
    let tree = Tree::new();
    let capi = format!("{SITE}/onnxruntime/capi");
    wheel(&tree, &capi);
    let consumer = Consumer::new(&tree, "upgraded", LINK_ONNXRUNTIME, PRINT_ANSWER)
        .with(&["VIRTUAL_ENV=@/venv"]);
    assert_eq!(consumer.output(Linker::Default), "the wheel");
    tree.file(&format!("{SITE}/numpy/__init__.py"), "");
    assert!(!consumer.reruns());

    fs::remove_dir_all(tree.at(&capi)).unwrap();
    tree.onnxruntime(&capi, "1.24.0");
    assert_eq!(consumer.output(Linker::Default), "1.24.0");
}

#[test]
fn an_optional_sdk_is_noticed_once_it_is_installed() {
    let tree = Tree::new();
    tree.dir(SITE);
    let build = r#"let _ = mlfind::try_link("onnxruntime==1.99.*");"#;
    let consumer = Consumer::new(
        &tree,
        "optional",
        build,
        r#"println!("{}", cfg!(mlfind_onnxruntime));"#,
    );
    let consumer = consumer.with(&["VIRTUAL_ENV=@/venv"]);
    assert_eq!(consumer.output(Linker::Default), "false");
    assert!(!consumer.reruns());
    tree.onnxruntime(&format!("{SITE}/onnxruntime/capi"), "1.99.0");
    assert_eq!(consumer.output(Linker::Default), "true");
}

#[test]
fn a_library_dated_in_the_future_does_not_rerun_every_build() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.22.0");
    let file = fs::File::open(tree.at("ort/lib/libonnxruntime.so.1.22.0")).unwrap();
    file.set_modified(SystemTime::now() + Duration::from_secs(86_400))
        .unwrap();
    let consumer = Consumer::new(&tree, "future", LINK_ONNXRUNTIME, PRINT_ANSWER)
        .with(&["ONNXRUNTIME_ROOT=@/ort"]);
    assert_eq!(consumer.output(Linker::Default), "1.22.0");
    assert!(!consumer.reruns());
}

#[test]
fn an_interrupted_or_parallel_run_leaves_nothing_that_breaks_the_next() {
    let tree = Tree::new();
    wheel(&tree, "ort/lib");
    let build = format!(
        r#"{LINK_ONNXRUNTIME}
        let own = format!("{{}}\n{{}}", std::env::var("OUT_DIR").unwrap(), std::env::args().next().unwrap());
        std::fs::write("@/own", own).unwrap();"#
    );
    let consumer =
        Consumer::new(&tree, "interrupted", &build, PRINT_ANSWER).with(&["ONNXRUNTIME_ROOT=@/ort"]);
    assert_eq!(consumer.output(Linker::Default), "the wheel");
    let own = fs::read_to_string(tree.at("own")).unwrap();
    let (out_dir, script) = own.split_once('\n').unwrap();
    assert!(out_dir.starts_with(target_dir().to_str().unwrap()));

    for entry in fs::read_dir(format!("{out_dir}/mlfind/link")).unwrap() {
        let path = entry.unwrap().path();
        fs::remove_file(&path).unwrap();
        fs::write(path, "\x7fEL").unwrap();
    }
    let again = || {
        run(command(script)
            .env("OUT_DIR", out_dir)
            .envs(consumer.variables.clone()))
        .ok()
    };
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert!(!again().contains("cargo::error")));
        }
    });
    assert_eq!(consumer.output(Linker::Gnu), "the wheel");
}

/// Dates everything below `dir` as an installer that keeps the old dates would.
fn backdate(tree: &Tree, dir: &str) {
    run(command("find").arg(tree.at(dir)).args([
        "-exec",
        "touch",
        "-h",
        "-d",
        "2020-01-01",
        "{}",
        "+",
    ]))
    .ok();
}

#[test]
fn a_package_that_is_put_back_with_its_old_dates_is_noticed() {
    for (name, variable, prefix, record) in [
        (
            "old_wheel",
            "VIRTUAL_ENV=@/venv",
            format!("{SITE}/nvidia/cu13"),
            format!("{SITE}/nvidia_cuda_runtime-*.dist-info/RECORD"),
        ),
        (
            "old_conda",
            "CONDA_PREFIX=@/venv",
            "venv".to_owned(),
            "venv/conda-meta/cuda-cudart-*-0.json".to_owned(),
        ),
    ] {
        let tree = Tree::new();
        let install = |version: &str| {
            let _ = fs::remove_dir_all(tree.at("venv"));
            let header = format!("#define CUDART_VERSION 130{}0", &version[3..4]);
            tree.lib(&format!("{prefix}/lib/libcudart.so.13"))
                .build()
                .file(&format!("{prefix}/lib/libcufile.so.0"), "");
            tree.file(&format!("{prefix}/include/cuda_runtime_api.h"), header)
                .file(&record.replace('*', version), "");
            backdate(&tree, "venv");
        };
        install("13.5.1");
        let consumer =
            Consumer::new(&tree, name, r#"mlfind::link("cuda>=13.5");"#, "").with(&[variable]);
        assert!(consumer.reruns() && !consumer.reruns());
        install("13.0.96");
        says(consumer.build().failed(), &["13.0 is older than 13.5"]);
    }
}

#[test]
fn a_release_that_is_copied_into_a_shared_folder_starts_and_is_noticed() {
    let tree = Tree::new();
    let install = |version: &str| {
        tree.file("tag.map", format!("VERS_{version} {{ answer; }};"));
        let code = format!("const char *answer(void) {{ return \"{version}\"; }}");
        let path = format!("local/lib/libonnxruntime.so.{version}");
        tree.lib(&path)
            .code(&code)
            .flag("-Wl,--version-script=@/tag.map")
            .build();
        backdate(&tree, &path);
    };
    install("1.22.0");
    tree.file("local/lib/libother.so.1", "");
    let build = r#"mlfind::link("onnxruntime>=1.22");"#;
    let consumer = Consumer::new(&tree, "shared_folder", build, PRINT_ANSWER)
        .with(&["ONNXRUNTIME_ROOT=@/local"]);
    let mut program = consumer.built(Linker::Default);
    assert!(!consumer.reruns());
    install("1.24.0");
    assert_eq!(run(&mut program).ok(), "1.24.0\n");
    assert!(consumer.reruns() && !consumer.reruns());
}

#[test]
fn a_change_that_cargo_cannot_see_is_told_by_program() {
    let tree = Tree::new();
    let library = |version: &str| {
        let code = format!("const char *answer(void) {{ return \"{version}\"; }}");
        tree.lib("root/usr/local/lib/libonnxruntime.so.1")
            .code(&code)
            .build();
        backdate(&tree, "root");
    };
    library("1.22");
    let consumer = Consumer::new(&tree, "unseen", LINK_ONNXRUNTIME, PRINT_ANSWER)
        .with(&["ONNXRUNTIME_ROOT=@/root/usr/local"]);
    consumer.build().ok();
    library("1.20");
    let program = consumer.program().display().to_string();
    says(
        probe(&["--program", &program], &[]).stdout,
        &["libonnxruntime.so.1 is not the file that was checked"],
    );
}
