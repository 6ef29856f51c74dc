//! When the build script runs again, and when it doesn't.

use std::fs;
use std::time::{Duration, SystemTime};

use crate::builds::{LINK_ONNXRUNTIME, PRINT_ANSWER, wheel};
use crate::support::{Consumer, Linker, SITE, Tree, command, run, target_dir};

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
