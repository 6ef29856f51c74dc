use std::fs;

use super::{RELU, example, sdk, set};
use crate::support::{Consumer, LINKERS, Linker, Tree, command, probe, run, says};

fn lib_dir() -> String {
    format!("usr/lib/{}-linux-gnu", std::env::consts::ARCH)
}

#[test]
#[ignore = "needs debian"]
fn a_network_runs_however_arm_nn_is_pointed_at() {
    let tree = Tree::new();
    let lib = format!("armnn/{}", lib_dir());
    let include = "armnn/usr/include";
    let ways = [
        vec![set("ARMNN_ROOT", "armnn")],
        vec![set("ARMNN_LIB", &lib), set("ARMNN_INCLUDE", include)],
        vec![set("LIBRARY_PATH", &lib), set("CPATH", include)],
    ];
    let mut consumer = example(&tree, "armnn", "armnn_debian");
    for settings in ways {
        consumer = consumer.with(&settings.iter().map(String::as_str).collect::<Vec<_>>());
        for linker in LINKERS {
            says(consumer.output(linker), &[RELU]);
        }
        assert!(!consumer.reruns());
    }
}

#[test]
#[ignore = "needs debian"]
fn the_tflite_parser_starts_and_is_refused_without_flatbuffers() {
    let tree = Tree::new();
    run(command("cp")
        .arg("-r")
        .arg(sdk("armnn"))
        .arg(tree.at("armnn")))
    .ok();
    let shim = r#"#include <armnnTfLiteParser/ITfLiteParser.hpp>
        extern "C" bool parser() { return armnnTfLiteParser::ITfLiteParser::Create() != nullptr; }"#;
    tree.file("shim.cpp", shim);
    let build = r#"mlfind::link("armnn[tflite-parser,onnx-parser?]").cc().file("@/shim.cpp").compile("shim");"#;
    let main = r#"extern "C" { fn parser() -> bool; } println!("{}", unsafe { parser() });"#;
    let consumer = Consumer::new(&tree, "tflite", build, main).with(&["ARMNN_ROOT=@/armnn"]);
    consumer.prints("true");
    for entry in fs::read_dir(tree.at("armnn").join(lib_dir()))
        .unwrap()
        .flatten()
    {
        if entry
            .file_name()
            .to_str()
            .unwrap()
            .starts_with("libflatbuffers")
        {
            fs::remove_file(entry.path()).unwrap();
        }
    }
    says(
        consumer.build().failed(),
        &["libarmnnTfLiteParser.so.", "needs libflatbuffers.so."],
    );
}

#[test]
#[ignore = "needs debian"]
fn check_proves_it_and_a_bundle_has_the_backend() {
    let tree = Tree::new();
    let consumer = example(&tree, "armnn", "armnn_bundled")
        .with(&[&set("ARMNN_ROOT", "armnn"), "MLFIND_RPATH=origin"])
        .apart();
    let printed = probe(
        &["--check", "--bundle", &tree.expand("@/bundle"), "armnn"],
        &consumer.variables,
    )
    .ok();
    says(
        printed,
        &["check armnn: ok", "built a network", "CpuRef_backend.so"],
    );
    consumer.built(Linker::Default);
    run(command("cp").arg(consumer.program()).arg(tree.at("bundle"))).ok();
    says(
        run(&mut command(tree.at("bundle/armnn_bundled"))).ok(),
        &[RELU],
    );
}

#[test]
#[ignore = "needs debian"]
fn an_ordinary_build_runs_on_the_backend_in_its_bundle() {
    let tree = Tree::new();
    let consumer = example(&tree, "armnn", "armnn_shipped").with(&[&set("ARMNN_ROOT", "armnn")]);
    says(super::from_moved_bundle(&tree, consumer), &[RELU]);
}

#[test]
#[ignore = "needs debian"]
fn check_runs_a_network_on_the_backend_that_is_asked_for() {
    let machine = Tree::new().variables(&[&set("ARMNN_ROOT", "armnn")]);
    let printed = crate::support::probe(&["--check", "armnn[cpuref,tflite-parser]"], &machine).ok();
    says(
        printed,
        &[
            "ITfLiteParser",
            "on CpuRef, ReLU of [-1, 0, 2] is [0, 0, 2]",
        ],
    );
}
