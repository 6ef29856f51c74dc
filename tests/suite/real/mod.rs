//! Tests on real SDKs.

mod archives;
mod bundles;
mod conda;
mod cross;
mod debian;
mod extensions;
mod gpu;
mod kernels;
mod lazy;
mod locks;
mod macos;
mod models;
mod more_sdks;
mod msrv;
mod package;
mod recipes;

mod tensorrt;
mod tools;
mod torch;
mod views;
mod wheels;
mod windows;

use std::path::Path;

use crate::bundles::bundle;
use crate::support::{Consumer, LINKERS, Linker, REPO, Tree, run, says};

pub(crate) const SITE: &str = "lib/python3.11/site-packages";
const RELU: &str = "ReLU of [-1.0, 0.0, 2.0] is [0.0, 0.0, 2.0]";
const SQUARES: &str = "into [1.0, 4.0, 9.0, 16.0, 25.0, 36.0]";
const PRINT_ORT_VERSION: &str = r#"
    extern "system" { fn OrtGetApiBase() -> &'static [extern "system" fn() -> *const std::ffi::c_char; 2]; }
    println!("{}", unsafe { std::ffi::CStr::from_ptr(OrtGetApiBase()[1]()) }.to_str().unwrap());"#;
/// Only the driver may get a warning, as the machine need not have one.
const VERIFY_CLEAN: &str = "for warning in mlfind::built!().verify().unwrap() { assert_eq!(warning.kind(), mlfind::ProblemKind::Driver); }";

/// A path among the fetched SDKs. A test fails without it, or if it has not declared its group.
#[track_caller]
pub(crate) fn sdk(path: &str) -> String {
    let sdks = std::env::var("MLFIND_SDKS").unwrap_or_else(|_| format!("{REPO}/.sdks"));
    let full = format!("{sdks}/{path}");
    assert!(
        Path::new(&full).exists(),
        "{full} is missing; build-support/fetch gets it"
    );
    // `build-support/test` passes a line for each test: its name, and then its needs.
    if let Ok(declared) = std::env::var("MLFIND_TEST_NEEDS") {
        let install = path.split('/').next().unwrap();
        let group = std::fs::read_to_string(format!("{sdks}/{install}/.group")).unwrap();
        let test = format!("{} ", std::thread::current().name().unwrap());
        let needs = declared.lines().find_map(|line| line.strip_prefix(&test));
        assert!(
            needs.unwrap().split(' ').any(|need| need == group.trim()),
            "this test uses {install}, so it must declare that it needs {group}"
        );
    }
    full
}

/// `NAME=path`.
#[track_caller]
fn set(name: &str, path: &str) -> String {
    format!("{name}={}", sdk(path))
}

fn model() -> String {
    sdk(&format!(
        "onnxruntime/{SITE}/onnxruntime/datasets/mul_1.onnx"
    ))
}

fn example<'a>(tree: &'a Tree, example: &str, name: &str) -> Consumer<'a> {
    Consumer::example(tree, example, name, &format!("path = '{REPO}'"))
}

/// Under both linkers, and a second build reruns nothing.
fn ort_example_runs(name: &str, setting: &str, release: &str) {
    let tree = Tree::new();
    let consumer = example(&tree, "onnxruntime", name).with(&[setting]);
    for linker in LINKERS {
        says(
            run(consumer.built(linker).arg(model())).ok(),
            &[release, SQUARES],
        );
    }
    assert!(!consumer.reruns());
}

/// Bundles an ordinary build, moves the folder, and returns what the program prints from there. The
/// loader's own log must show that it took no file of an install.
fn from_moved_bundle(tree: &Tree, consumer: Consumer) -> String {
    from_moved_bundle_with(tree, consumer, &[])
}

fn from_moved_bundle_with(tree: &Tree, consumer: Consumer, arguments: &[String]) -> String {
    consumer.built(Linker::Default);
    let said = bundle(tree, &consumer.program(), "bundle", &[]).ok();
    assert!(!said.contains("no licence"), "{said}");
    std::fs::rename(tree.at("bundle"), tree.at("moved")).unwrap();
    let mut program = std::process::Command::new(tree.at("moved").join(&consumer.name));
    let ran = run(program.args(arguments).env_clear().env("LD_DEBUG", "libs"));
    let loaded = ran
        .stderr
        .lines()
        .filter_map(|line| line.split_once("calling init: "));
    let loaded: Vec<&str> = loaded.map(|(_, file)| file).collect();
    assert!(
        loaded.iter().any(|file| file.contains("/moved/")),
        "{}",
        ran.stderr
    );
    for file in loaded {
        assert!(
            file.contains("/moved/") || file.starts_with("/lib") || file.starts_with("/usr/lib"),
            "{file}"
        );
    }
    ran.ok().trim().to_owned()
}

/// The command that a failed build suggests first.
fn first_fix(message: &str) -> &str {
    let fix = message
        .lines()
        .find_map(|line| Some(line.split_once(" fix: ")?.1));
    fix.unwrap_or_else(|| panic!("no fix in:\n{message}"))
}
