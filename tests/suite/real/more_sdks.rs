//! OpenVINO, NCCL and libtorch.

use super::{VERIFY_CLEAN, from_moved_bundle, sdk, set};
use crate::support::{Consumer, Linker, REPO, Tree, probe, run, says};

#[test]
#[ignore = "needs wheels"]
fn openvino_infers_when_linked_and_from_a_moved_bundle() {
    let tree = Tree::new();
    let build = format!(
        r#"let mut shim = mlfind::link("openvino[cpu,onnx]>=2026").cc();
        shim.define("main", "infer_relu").define("WITH_CPU", None).define("WITH_ONNX", None);
        shim.file("{REPO}/src/spec/sdk/smoke_tests/openvino.c").compile("shim");"#
    );
    let main = format!(
        r#"extern "C" {{ fn infer_relu() -> i32; }} assert_eq!(unsafe {{ infer_relu() }}, 0); {VERIFY_CLEAN}"#
    );
    let consumer = Consumer::new(&tree, "openvino_linked", &build, &main)
        .at_run_time("load")
        .with(&[&set("VIRTUAL_ENV", "openvino")]);
    let answer = ["OpenVINO 2026.5.1", "it read an ONNX model", "is [0, 0, 2]"];
    says(consumer.output(Linker::Default), &answer);
    says(consumer.output(Linker::Gnu), &answer);
    says(
        probe(&["--check", "openvino[cpu,onnx]"], &consumer.variables).ok(),
        &answer,
    );
    says(from_moved_bundle(&tree, consumer), &answer);
}

#[test]
#[ignore = "needs wheels"]
fn nccl_gives_its_version_and_is_held_to_its_cuda() {
    let tree = Tree::new();
    let main = format!(
        r#"extern "C" {{ fn ncclGetVersion(version: &mut i32) -> i32; }}
        let mut version = 0; unsafe {{ ncclGetVersion(&mut version) }}; println!("{{version}}"); {VERIFY_CLEAN}"#
    );
    let wheels = set("VIRTUAL_ENV", "nccl");
    Consumer::new(
        &tree,
        "nccl_linked",
        r#"mlfind::link_all(&["nccl>=2.32", "cuda"]);"#,
        &main,
    )
    .at_run_time("load")
    .with(&[&wheels])
    .prints("23207");

    // With no wheel's name around it, only the library's own text tells its CUDA.
    tree.dir("plain/lib");
    let library = sdk(&format!(
        "nccl/{}/nvidia/nccl/lib/libnccl.so.2",
        super::SITE
    ));
    let copy = tree.at("plain/lib/libnccl.so.2");
    std::fs::hard_link(&library, &copy)
        .or_else(|_| std::fs::copy(&library, &copy).map(drop))
        .unwrap();
    let refused = probe(
        &["cuda", "nccl"],
        &tree.variables(&["NCCL_HOME=@/plain", &set("CUDA_ROOT", "cuda13")]),
    );
    says(refused.stdout, &["is for CUDA 12", "is for 13"]);
}

pub(super) fn multiplying<'a>(tree: &'a Tree, name: &str, requirement: &str) -> Consumer<'a> {
    let shim = r#"#include <ATen/ATen.h>
        extern "C" float square_trace() {
            auto m = at::arange(1, 5, at::kFloat).reshape({2, 2});
            // This links only with the library's own kind of string.
            if (m.toString() != "CPUFloatType") return 0;
            return m.mm(m).trace().item<float>();
        }"#;
    tree.file("shim.cpp", shim);
    let build = format!(
        r#"mlfind::link("{requirement}").cc().warnings(false).file("@/shim.cpp").compile("shim");"#
    );
    let main = format!(
        r#"extern "C" {{ fn square_trace() -> f32; }} println!("{{}}", unsafe {{ square_trace() }}); {VERIFY_CLEAN}"#
    );
    Consumer::new(tree, name, &build, &main).at_run_time("load")
}

#[test]
#[ignore = "needs conda"]
fn condas_libtorch_multiplies_matrices_linked_and_bundled_and_loads() {
    let tree = Tree::new();
    let consumer = multiplying(&tree, "torch_conda", "libtorch[headers]==2.13.*")
        .with(&[&set("CONDA_PREFIX", "conda-libtorch")]);
    consumer.prints("29");
    says(
        probe(&["--check", "libtorch"], &consumer.variables).ok(),
        &["[7 10; 15 22]"],
    );
    assert_eq!(from_moved_bundle(&tree, consumer), "29");

    let main = r#"println!("{}", mlfind::load("libtorch").unwrap().symbol("aoti_torch_abi_version").is_some());"#;
    let mut loaded = Consumer::new(&tree, "torch_loaded", "", main)
        .at_run_time("load")
        .built(Linker::Default);
    assert_eq!(
        run(loaded.env("LIBTORCH", sdk("conda-libtorch"))).ok(),
        "true\n"
    );
}
