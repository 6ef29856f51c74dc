//! What a build leaves in Cargo's target folder, and what becomes of that when the folder is shared
//! or copied.

use std::fs;

use crate::builds::{LINK_ONNXRUNTIME, PRINT_ANSWER};
use crate::support::*;

const ORIGIN: &str = "MLFIND_RPATH=origin";

#[test]
fn with_a_build_folder_a_check_before_the_first_build_does_no_harm() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.22.0");
    let build_dir = format!(
        "CARGO_BUILD_BUILD_DIR={}",
        target_dir().join("origin").display()
    );
    let app = Consumer::new(&tree, "checked_first", LINK_ONNXRUNTIME, PRINT_ANSWER);
    let app = app.with(&[
        "ONNXRUNTIME_ROOT=@/ort",
        ORIGIN,
        "CARGO_TARGET_DIR=@/target",
        &build_dir,
    ]);
    run(&mut app.cargo(&["check"])).ok();
    app.build().ok();
    assert_eq!(
        run(command(tree.at("target/debug/checked_first")).env_clear()).ok(),
        "1.22.0\n"
    );
    assert!(!app.reruns());
}

#[test]
fn two_packages_that_need_different_files_under_one_name_do_not_share_it() {
    let tree = Tree::new();
    tree.onnxruntime("old/lib", "1.20.0")
        .onnxruntime("new/lib", "1.22.0");
    let [first, second] = [("sharing_old", "old"), ("sharing_new", "new")].map(|(name, root)| {
        let root = format!("ONNXRUNTIME_ROOT=@/{root}");
        Consumer::new(&tree, name, LINK_ONNXRUNTIME, PRINT_ANSWER)
            .with(&[&root, ORIGIN])
            .apart()
    });
    let mut program = first.built(Linker::Default);
    says(
        second.build().failed(),
        &["share the folder", "cargo clean -p sharing_old"],
    );
    assert_eq!(run(&mut program).ok(), "1.20.0\n");
    run(&mut first.cargo(&["clean", "-p", "sharing_old"])).ok();
    assert_eq!(second.output(Linker::Default), "1.22.0");
}

#[test]
fn an_installed_program_that_was_built_for_origin_gets_the_cause() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.22.0");
    let app = Consumer::new(&tree, "installed_origin", LINK_ONNXRUNTIME, PRINT_ANSWER);
    let app = app.with(&["ONNXRUNTIME_ROOT=@/ort", ORIGIN]).apart();
    app.build().ok();
    tree.install(app.program(), "installed");
    says(
        probe(&["--program", &tree.expand("@/installed")], &[]).stdout,
        &["will not work", "`cargo install`", "without MLFIND_RPATH"],
    );
}

#[test]
fn a_copied_project_runs_on_the_venv_of_the_copy() {
    let tree = Tree::new();
    let capi = ".venv/lib/python3.12/site-packages/onnxruntime/capi";
    tree.onnxruntime(&format!("copied/{capi}"), "1.20.0");
    let app = Consumer::new(&tree, "member", LINK_ONNXRUNTIME, PRINT_ANSWER);
    fs::rename(tree.at("member"), tree.at("copied/member")).unwrap();
    tree.file(
        "copied/Cargo.toml",
        "[workspace]\nmembers = ['member']\nresolver = '2'",
    )
    .copy("copied/member/Cargo.lock", "copied/Cargo.lock");
    let output_in = |dir: &str| {
        run(app
            .cargo(&["build"])
            .env_remove("CARGO_TARGET_DIR")
            .current_dir(tree.at(dir)))
        .ok();
        run(command(tree.at(dir).join("target/debug/member")).env_clear()).ok()
    };
    assert_eq!(output_in("copied"), "1.20.0\n");
    run(command("cp")
        .args(["-a", "copied", "copy"])
        .current_dir(&tree.0))
    .ok();
    fs::remove_dir_all(tree.at("copy/.venv")).unwrap();
    tree.onnxruntime(&format!("copy/{capi}"), "1.22.0");
    assert_eq!(output_in("copy"), "1.22.0\n");
}
