//! `mlfind.lock`: which set a build takes, and how the file is read. The files come from a mirror folder.

use std::fs;
use std::process::Command;

use sha2::{Digest, Sha256};

use crate::builds::{LINK_ONNXRUNTIME, PRINT_ANSWER};
use crate::support::*;

pub(crate) const STORE: &str = "XDG_DATA_HOME=@/data";
const MIRROR: &str = "MLFIND_MIRROR=@/files";

/// Packs the folder `name` as `files/<name>.tar.gz`.
pub(crate) fn pack(tree: &Tree, name: &str) {
    run(command("tar")
        .args(["-czf", &format!("files/{name}.tar.gz"), name])
        .current_dir(&tree.dir("files").0))
    .ok();
}

/// A set for this machine, with the file `files/<name>` at `server`.
pub(crate) fn set(tree: &Tree, provides: &str, server: &str, name: &str) -> String {
    let bytes = fs::read(tree.at("files").join(name)).unwrap();
    format!(
        "[[set]]\ntarget = '{}'\nprovides = ['{provides}']\n[[set.file]]\nurl = '{server}/{name}'\nsha256 = '{:x}'\nsize = {}\n",
        host(),
        Sha256::digest(&bytes),
        bytes.len()
    )
}

/// A set with ONNX Runtime in this release.
fn release(tree: &Tree, version: &str) -> String {
    pack(
        tree.onnxruntime(&format!("{version}/lib"), version),
        version,
    );
    set(
        tree,
        &format!("onnxruntime {version}"),
        "https://files.invalid",
        &format!("{version}.tar.gz"),
    )
}

/// The command, in the folder `app`.
pub(crate) fn mlfind(tree: &Tree, arguments: &[&str], settings: &[&str]) -> Command {
    let mut mlfind = command(probe_path());
    mlfind
        .args(arguments)
        .envs(tree.variables(&[&[STORE, "no_proxy=*"], settings].concat()))
        .current_dir(tree.dir("app").at("app"));
    mlfind
}

pub(crate) fn fetching(consumer: Consumer) -> Consumer {
    consumer.edit(
        &format!("mlfind.path = '{REPO}'"),
        &format!("mlfind = {{ path = '{REPO}', features = ['fetch'] }}"),
    )
}

#[test]
fn the_projects_lock_comes_after_the_variables_and_is_final() {
    let tree = Tree::new();
    tree.file(
        "app/mlfind.lock",
        format!("version = 1\n{}", release(&tree, "1.22.0")),
    )
    .onnxruntime("venv/lib", "1.23.0");
    let ask = |requirement: &str, setting: &str| {
        run(&mut mlfind(
            &tree,
            &[requirement, "--json"],
            &[setting, MIRROR],
        ))
        .stdout
    };
    says(
        ask("onnxruntime", "VIRTUAL_ENV=@/venv"),
        &["have not been fetched", "mlfind fetch onnxruntime"],
    );
    run(&mut mlfind(&tree, &["fetch"], &[MIRROR])).ok();
    says(
        ask("onnxruntime", "VIRTUAL_ENV=@/venv"),
        &["\"1.22.0\"", "\"source\": \"lock\""],
    );
    says(
        ask("onnxruntime", "ONNXRUNTIME_ROOT=@/venv"),
        &["\"1.23.0\"", "\"source\": \"variable\""],
    );
    says(
        ask("onnxruntime>=1.23", "VIRTUAL_ENV=@/venv"),
        &["it has only onnxruntime 1.22.0", "mlfind lock"],
    );
}

#[test]
fn a_build_takes_the_smallest_set_that_will_do_and_follows_the_lock() {
    let tree = Tree::new();
    pack(
        tree.provider("gpu/lib", &[])
            .file("gpu/large", include_str!("../data/packaging_answers.txt")),
        "gpu",
    );
    let gpu = set(
        &tree,
        "onnxruntime[cuda] 1.23.2",
        "https://files.invalid",
        "gpu.tar.gz",
    );
    let consumer = fetching(Consumer::new(
        &tree,
        "locked_app",
        LINK_ONNXRUNTIME,
        PRINT_ANSWER,
    ))
    .with(&[STORE, MIRROR]);
    for version in ["1.22.0", "1.21.0"] {
        tree.file(
            "locked_app/mlfind.lock",
            format!("version = 1\n{gpu}{}", release(&tree, version)),
        );
        assert_eq!(consumer.output(Linker::Default), version);
        assert!(!consumer.reruns());
    }
    assert_eq!(
        fs::read_dir(tree.at("data/mlfind/sdks")).unwrap().count(),
        2
    );
}

#[test]
fn without_the_feature_a_build_downloads_nothing_and_its_fix_works() {
    let tree = Tree::new();
    let consumer =
        Consumer::new(&tree, "unfetched", LINK_ONNXRUNTIME, PRINT_ANSWER).with(&[STORE, MIRROR]);
    tree.file(
        "unfetched/mlfind.lock",
        format!("version = 1\n{}", release(&tree, "1.22.0")),
    );
    says(
        consumer.build().failed(),
        &["fix: mlfind fetch onnxruntime\n", "features = [\"fetch\"]"],
    );
    assert!(!tree.at("data").exists());
    run(&mut consumer.cargo_of(probe_path(), &["fetch", "onnxruntime"])).ok();
    assert_eq!(consumer.output(Linker::Default), "1.22.0");
    let packages = run(&mut consumer.cargo(&["tree"])).ok();
    assert!(
        ["sha2", "flate2", "rawzip", "tar "]
            .iter()
            .all(|name| !packages.contains(name)),
        "{packages}"
    );
}

#[test]
fn a_dependencys_lock_is_the_last_source() {
    let tree = Tree::new();
    fetching(Consumer::new(&tree, "locking_lib", LINK_ONNXRUNTIME, ""))
        .into_lib(&format!("pub fn print() {{ {PRINT_ANSWER} }}"));
    tree.file(
        "locking_lib/mlfind.lock",
        format!("version = 1\n{}", release(&tree, "1.22.0")),
    )
    .onnxruntime("venv/lib", "1.23.0");
    let app = Consumer::dependent(
        &tree,
        "above_a_lock",
        "locking_lib::print();",
        &["locking_lib"],
    )
    .with(&[STORE, MIRROR, "VIRTUAL_ENV=@/venv"]);
    assert_eq!(app.output(Linker::Default), "1.23.0");
    assert!(!tree.at("data").exists());
    let app = app.with(&[STORE, MIRROR]);
    assert_eq!(app.output(Linker::Default), "1.22.0");
    // The lock of the project that Cargo was told to build outranks it, and an environment too.
    tree.file(
        "above_a_lock/mlfind.lock",
        format!("version = 1\n{}", release(&tree, "1.21.0")),
    );
    assert_eq!(
        app.with(&[STORE, MIRROR, "VIRTUAL_ENV=@/venv"])
            .output(Linker::Default),
        "1.21.0"
    );
}

#[test]
fn a_lock_opens_however_it_was_saved_or_says_what_is_wrong() {
    let tree = Tree::new();
    let good = format!("version = 1\n{}", release(&tree, "1.22.0"));
    let fetch = |text: &str| {
        run(&mut mlfind(
            tree.file("app/mlfind.lock", text),
            &["fetch"],
            &[MIRROR],
        ))
    };
    for text in [
        good.replace('\n', "\r\n"),
        format!("\u{feff}{good}"),
        format!("{good}later_key = true"),
    ] {
        says(fetch(&text).ok(), &["onnxruntime 1.22.0"]);
    }
    for (text, why) in [
        (
            format!("<<<<<<< HEAD\n{good}=======\n>>>>>>> other\n"),
            "merge conflict",
        ),
        (good.replace("version = 1", "version = 2"), "upgrade mlfind"),
        (good.replace("sha256 = '", "sha256 = '../"), "64 hex digits"),
        (good.replace("size", "sise"), "has no `size`"),
        (
            good.replace("https://", "file:///"),
            "no HTTP or HTTPS address",
        ),
        (good.replace("https://", "https://me:secret@"), "~/.netrc"),
        (good[..good.len() / 2].to_owned(), "is not TOML"),
        (String::new(), "version = 1"),
    ] {
        let said = fetch(&text).failed();
        says(&said, &["mlfind.lock can't be used", why]);
        assert!(!said.contains("secret"));
        says(
            run(&mut mlfind(&tree, &["onnxruntime"], &[])).failed(),
            &[why],
        );
    }
}

#[test]
fn the_first_format_opens() {
    let tree = Tree::new();
    tree.file(
        "app/mlfind.lock",
        include_str!("../data/lock-version-1.toml"),
    );
    let ran = run(&mut mlfind(
        &tree,
        &[
            "fetch",
            "onnxruntime>=1.24",
            "--target",
            "aarch64-apple-darwin",
        ],
        &["MLFIND_OFFLINE=1"],
    ));
    says(
        ran.failed(),
        &[
            "onnxruntime-1.24.4-cp312-cp312-macosx_14_0_arm64.whl",
            "MLFIND_OFFLINE forbids a download",
        ],
    );
}

#[test]
fn a_damaged_set_is_refused_and_fetched_again() {
    let tree = Tree::new();
    tree.file(
        "app/mlfind.lock",
        format!("version = 1\n{}", release(&tree, "1.22.0")),
    );
    let said = run(&mut mlfind(&tree, &["fetch"], &[MIRROR])).ok();
    let library = format!(
        "{}/archive/1.22.0/lib/libonnxruntime.so.1.22.0",
        said.trim().split(" is in ").nth(1).unwrap()
    );
    let whole = fs::read(&library).unwrap();
    for damaged in [[&whole[1..], b"x"].concat(), Vec::new()] {
        fs::write(&library, damaged).unwrap();
        says(
            run(&mut mlfind(&tree, &["onnxruntime"], &[])).stdout,
            &["fix: mlfind fetch onnxruntime"],
        );
        run(&mut mlfind(&tree, &["fetch", "onnxruntime"], &[MIRROR])).ok();
        assert!(fs::read(&library).unwrap() == whole);
    }
}

#[test]
fn where_a_wheel_would_fit_a_lock_is_offered_and_first_if_there_is_no_python() {
    let tree = Tree::new();
    let fixes = |requirement| {
        tree.finder(&[]).report(&[requirement]).unwrap()[0]
            .fixes()
            .to_vec()
    };
    assert_eq!(
        fixes("onnxruntime>=1.20")[0],
        "mlfind lock \"onnxruntime>=1.20\""
    );
    assert!(!fixes("armnn").concat().contains("mlfind lock"));
    tree.script("bin/python3", "exit 1");
    assert_eq!(
        fixes("onnxruntime").last().unwrap(),
        "mlfind lock onnxruntime"
    );
}
