//! The programs of the last release, built against this crate. These belong to the group `conda`.

use super::{RELU, SQUARES, model, sdk, set};
use crate::support::{Consumer, Linker, REPO, Tree, command, run, says, target_dir};

fn released<'a>(tree: &'a Tree, example: &str) -> Consumer<'a> {
    let name = format!("released-{example}");
    let consumer = Consumer::copy(
        tree,
        "tests/released",
        example,
        &name,
        &format!("path = '{REPO}'"),
    );
    run(consumer.cargo(&["fetch"]).env_remove("CARGO_NET_OFFLINE")).ok();
    consumer
}

#[test]
#[ignore = "needs real SDKs"]
fn the_released_examples_run() {
    let tree = Tree::new();
    let cases = [
        ("armnn", set("ARMNN_ROOT", "armnn"), RELU),
        ("cuda", set("VIRTUAL_ENV", "cuda12"), "CUDA runtime 12.9"),
        (
            "cudarc-dynamic",
            set("VIRTUAL_ENV", "cuda12"),
            "CUDA runtime 12090",
        ),
        ("onnxruntime", set("VIRTUAL_ENV", "onnxruntime"), SQUARES),
        ("ort-dynamic", set("VIRTUAL_ENV", "onnxruntime"), SQUARES),
    ];
    for (example, setting, answer) in cases {
        let consumer = released(&tree, example).with(&[&setting]);
        let mut program = consumer.built(Linker::Default);
        if example.ends_with("-dynamic") {
            program.envs(consumer.variables.clone());
        }
        says(run(program.arg(model())).ok(), &[answer]);
    }
}

#[test]
#[ignore = "needs real SDKs"]
fn the_released_sys_crate_and_its_app_run() {
    let tree = Tree::new();
    let workspace = released(&tree, "sys-crate").with(&[&set("CONDA_PREFIX", "conda-onnxruntime")]);
    let manifest = std::fs::read_to_string(tree.at("released-sys-crate/app/Cargo.toml")).unwrap();
    tree.file(
        "released-sys-crate/app/Cargo.toml",
        manifest.replace("\"app\"", "\"released-app\""),
    );
    workspace.build().ok();
    let printed = run(command(target_dir().join("debug/released-app")).env_clear()).ok();
    says(printed, &["ONNX Runtime 1.24.2 serves API 24"]);
}

#[test]
#[ignore = "needs real SDKs"]
fn the_released_probe_runs() {
    let tree = Tree::new();
    let source = format!(
        "[[bin]]\nname = 'released-probe'\npath = '{REPO}/tests/released/probe.rs'\n[dependencies]"
    );
    let consumer = Consumer::new(&tree, "released-probe", "", "").at_run_time("link");
    let consumer = consumer
        .edit("[dependencies]", &source)
        .edit("2021", "2024")
        .edit("1.70", "1.85");
    let mut probe = command(consumer.built(Linker::Default).get_program());
    probe
        .env("VIRTUAL_ENV", sdk("onnxruntime"))
        .env("CUDA_ROOT", sdk("cuda12"));
    says(
        run(&mut probe).ok(),
        &["onnxruntime  1.23.2", "cuda         12.9"],
    );
    probe.args([
        "--check",
        "--json",
        "--bundle",
        &tree.expand("@/bundle"),
        "onnxruntime",
    ]);
    says(
        run(&mut probe).ok(),
        &["\"version\": \"1.23.2\"", "\"passed\": true"],
    );
    assert!(tree.at("bundle/libonnxruntime.so.1.23.2").is_file());
}
