//! One set of rules serves choosing, explaining, waiving and the probe, and judges each request
//! apart.

use mlfind::Library;

use crate::rebuilds::PRINT_CUDA;
use crate::support::*;

fn chosen(tree: &Tree, requirements: &[&str], settings: &[&str]) -> Vec<Library> {
    let outcomes = tree.finder(settings).report(requirements).unwrap();
    outcomes
        .iter()
        .map(|outcome| outcome.result().unwrap().clone())
        .collect()
}

#[test]
fn a_check_judges_only_the_requests_of_its_own_call() {
    let tree = Tree::new();
    tree.cuda("env", 12, 4).onnxruntime("env/lib", "1.22.0");
    let build = r#"mlfind::link("cuda");
        let only_onnxruntime = |library: &mlfind::Library| match library.name() {
            "onnxruntime" => vec![],
            _ => vec![mlfind::Problem::new(mlfind::ProblemKind::Other, "not approved")],
        };
        mlfind::Finder::new().check(only_onnxruntime).link("onnxruntime");
        assert!(mlfind::Finder::new().check(only_onnxruntime).try_link("cuda>=12").is_err());
        assert_eq!(mlfind::try_link_all(&["cuda", "onnxruntime"]).unwrap().len(), 2);"#;
    let consumer =
        Consumer::new(&tree, "own_check", build, PRINT_CUDA).with(&["CONDA_PREFIX=@/env"]);
    assert_eq!(consumer.output(Linker::Default), "12040");
}

#[test]
fn only_the_request_that_nothing_fits_is_waived() {
    let tree = Tree::new();
    tree.cuda("root/opt/cuda-13.0", 13, 0)
        .cuda("root/opt/cuda-12.6", 12, 6);
    tree.lib("root/usr/lib/libarmnn.so.33.1")
        .build()
        .lib("root/usr/lib/libarmnnTfLiteParser.so.24")
        .build();
    tree.lib("root/usr/lib/libarmnnOnnxParser.so.24")
        .needs(&["libgone.so.1"])
        .build();
    let armnn = "armnn[tflite-parser?,onnx-parser?]>=99";
    for (requirements, armnn_at) in [([armnn, "cuda<13"], 0), (["cuda<13", armnn], 1)] {
        let libraries = chosen(&tree, &requirements, &["MLFIND_SKIP_CHECKS=1"]);
        let armnn = &libraries[armnn_at];
        let cuda = &libraries[1 - armnn_at];
        assert_eq!(
            (cuda.version().unwrap().to_string(), cuda.warnings()),
            ("12.6".to_owned(), &[][..])
        );
        assert_eq!(armnn.extras(), ["tflite-parser"]);
        says(&armnn.warnings()[0], &["older than 99"]);
    }
}

#[test]
fn a_waived_version_still_gets_the_toolkit_that_suits_it() {
    let tree = Tree::new();
    tree.cuda("root/opt/cuda-13.0", 13, 0)
        .cuda("root/opt/cuda-12.6", 12, 6)
        .provider("venv/lib", &["libcudart.so.12"]);
    let libraries = chosen(
        &tree,
        &["cuda", "onnxruntime[cuda]>=9"],
        &["MLFIND_SKIP_CHECKS=1", "VIRTUAL_ENV=@/venv"],
    );
    assert_eq!(libraries[0].version().unwrap().to_string(), "12.6");
    assert_eq!(libraries[1].warnings().len(), 1);
}

#[test]
fn an_optional_static_never_fails_a_build() {
    let tree = Tree::new();
    tree.provider("venv/lib", &["libcudart.so.12"])
        .cuda("venv", 12, 6);
    tree.cuda("root/opt/cuda-13.0", 13, 0)
        .archive("root/opt/cuda-13.0/lib/libcudart_static.a", &[""]);
    let venv = ["VIRTUAL_ENV=@/venv"];
    assert!(chosen(&tree, &["cuda[static?]"], &venv)[0].has("static"));
    for requirements in [
        ["onnxruntime[cuda]", "cuda[static?]"],
        ["cuda[static?]", "onnxruntime[cuda]"],
    ] {
        let libraries = chosen(&tree, &requirements, &venv);
        let cuda = libraries
            .iter()
            .find(|library| library.name() == "cuda")
            .unwrap();
        assert_eq!(
            (cuda.version().unwrap().to_string(), cuda.has("static")),
            ("12.6".to_owned(), false)
        );
    }
}

#[test]
fn an_unknown_number_is_not_zero() {
    let tree = Tree::new();
    tree.file(
        "ort/onnxruntime.dll",
        foreign::dll(foreign::X64, [1, 20, 24, 0], &[]),
    );
    let finder = tree
        .finder(&["ORT_LIB_PATH=@/ort"])
        .target("x86_64-pc-windows-gnu");
    for bounds in [
        "<1.20.1",
        "!=1.20.1",
        "==1.20.0",
        "<=1.20.0",
        ">=1.20.1",
        "!=1.20.3.*",
    ] {
        refused(
            finder.find(&format!("onnxruntime{bounds}")),
            &["unknown beyond 1.20"],
        );
    }
    for bounds in [
        ">=1.20", ">=1.20.0", "<1.21", "==1.20.*", "~=1.20.0", "!=1.19.2", "==1.20",
    ] {
        assert_eq!(
            version(finder.find(&format!("onnxruntime{bounds}"))),
            "1.20"
        );
    }
}

#[test]
fn the_probe_and_link_give_one_verdict_on_a_folders_name() {
    let tree = Tree::new();
    for dir in ["a:b", "$LIB", "line\nbreak"] {
        let root = format!("ONNXRUNTIME_LIB=@/{dir}");
        tree.onnxruntime(dir, "1.22.0");
        for (mode, is_refused) in [("MLFIND_RPATH=", true), ("MLFIND_RPATH=origin", false)] {
            let probed = probe(&["onnxruntime"], &tree.machine(&[&root, mode]));
            let errors = tree
                .plan(&["onnxruntime"], &[&root, mode])
                .errors
                .join("\n");
            assert_eq!(
                [
                    probed.stdout.contains("can't be on a run path"),
                    errors.contains("can't be on a run path")
                ],
                [is_refused; 2]
            );
            assert_eq!(probed.code, Some(is_refused.into()));
        }
    }
}

#[test]
fn a_release_and_an_abi_number_are_compared_in_one_numbering() {
    let tree = Tree::new();
    tree.lib("a/lib/libarmnn.so.33.1").build();
    refused(
        tree.find("armnn>=24.11", &["ARMNN_ROOT=@/a"]),
        &["33.1 is older than 34.0 (release 24.11)"],
    );
}

#[test]
fn a_fix_has_no_bound_that_another_implies() {
    let tree = Tree::new();
    tree.file("venv/bin/python", "")
        .dir(&format!("{SITE}/pip-25.0.dist-info"));
    tree.cuda(&format!("{SITE}/nvidia/cu13"), 13, 2);
    let error = tree
        .find("cuda[nvrtc]>=11,>=12,<15,<14", &["VIRTUAL_ENV=@/venv"])
        .unwrap_err();
    assert!(
        error.fixes()[0].ends_with("install \"nvidia-cuda-nvrtc>=13.2,<13.3\""),
        "{error}"
    );
    assert_eq!(
        error.fixes()[1],
        "set CUDA_ROOT to an install of CUDA >=12,<14 that has nvrtc"
    );
}

#[test]
fn a_drivers_version_is_spelled_as_its_maker_does() {
    let tree = Tree::new();
    tree.cuda("cuda", 13, 0)
        .lib("root/usr/lib/libcuda.so.535.261.03")
        .soname(Some("libcuda.so.1"))
        .build();
    assert_eq!(
        tree.finder(&[])
            .host()
            .unwrap()
            .driver_version()
            .unwrap()
            .to_string(),
        "535.261.03"
    );
    says(
        &tree.find("cuda", &["CUDA_ROOT=@/cuda"]).unwrap().warnings()[0],
        &["driver 535.261.03 supports"],
    );
}
