//! `--gpu`: whether an install has code for a GPU.

use crate::mutants::damage;
use crate::support::gpu::device_code;
use crate::support::*;

fn judge(tree: &Tree, gpu: &str) -> Ran {
    probe(
        &["cuda[cublas]", "--gpu", gpu],
        &tree.machine(&["CUDA_ROOT=@/cuda"]),
    )
}

#[test]
fn each_kind_of_code_serves_the_gpus_that_it_runs_on() {
    for (code, served, others) in [
        (
            "86",
            &["sm_86", "8.9", " SM89"][..],
            &["sm_80", "sm_90"][..],
        ),
        ("90a", &["90"], &["sm_100", "sm_89"]),
        ("100f", &["sm_100", "10.3"], &["sm_120"]),
        ("ptx80", &["compute_80", "sm_120"], &["sm_75"]),
        ("ptx100f", &["sm_103"], &["sm_110"]),
    ] {
        let tree = Tree::new();
        tree.cuda("cuda", 12, 9)
            .lib("cuda/lib/libcublas.so.12")
            .code(&device_code(&[code]))
            .build();
        for gpu in served {
            judge(&tree, gpu).ok();
        }
        for gpu in others {
            let ran = judge(&tree, gpu);
            assert_eq!(ran.code, Some(1));
            says(ran.stdout, &[&format!("has no code for {gpu}")]);
        }
    }
}

#[test]
fn a_toolkit_has_an_oldest_gpu_and_a_mistyped_gpu_is_bad_usage() {
    let tree = Tree::new();
    tree.cuda("cuda", 13, 0)
        .lib("cuda/lib/libcublas.so.13")
        .build();
    judge(&tree, "sm_75").ok();
    says(
        judge(&tree, "sm_70").stdout,
        &["CUDA 13 needs a GPU of sm_75 or later"],
    );
    for gpu in ["rtx4090", "8", "sm_", "8.10", "99999999999"] {
        let ran = judge(&tree, gpu);
        assert_eq!(ran.code, Some(2));
        says(ran.stderr, &["write sm_89"]);
    }
}

#[test]
fn damaged_device_code_never_panics() {
    let tree = Tree::new();
    let code = device_code(&["70", "75", "80", "86", "ptx90"]);
    tree.cuda("cuda", 12, 9)
        .lib("cuda/lib/libcublas.so.12")
        .code(&code)
        .flag("-Wl,-s,-z,noseparate-code,-z,norelro")
        .build();
    damage(&tree, "cuda/lib/libcublas.so.12", 300, &|| {
        let ran = judge(&tree, "sm_86");
        assert!(matches!(ran.code, Some(0 | 1)), "{}", ran.stderr);
        ran.code == Some(0)
    });
}

#[test]
fn a_jetson_takes_only_its_own_code() {
    for (minor, code, gpu, runs) in [
        (9, "80", "sm_87", false),
        (9, "87", "sm_87", true),
        (9, "87", "sm_89", false),
        (9, "ptx80", "sm_87", true),
        (9, "101", "sm_110", true),
    ] {
        let tree = Tree::new();
        tree.cuda("cuda", 12, minor)
            .lib("cuda/lib/libcublas.so.12")
            .code(&device_code(&[code]))
            .build();
        assert_eq!(judge(&tree, gpu).code == Some(0), runs, "{code} on {gpu}");
    }
    let tree = Tree::new();
    tree.cuda("cuda", 13, 2)
        .lib("cuda/lib/libcublas.so.13")
        .code(&device_code(&["80"]))
        .build();
    judge(&tree, "sm_87").ok();
}

#[test]
fn every_container_is_read_across_the_padding() {
    let tree = Tree::new();
    let words = |code: String| code.rsplit_once('{').unwrap().1.replace("};", "");
    let code = device_code(&["90a"]).replace(
        "};",
        &format!("0, 0, 0, 0, 0, 0, {} }};", words(device_code(&["75"]))),
    );
    tree.cuda("cuda", 12, 9)
        .lib("cuda/lib/libcublas.so.12")
        .code(&code)
        .build();
    judge(&tree, "sm_75").ok();
    says(judge(&tree, "sm_80").stdout, &["only for sm_75, sm_90a"]);
}

#[test]
fn tensorrt_knows_the_gpus_of_its_release() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 9)
        .lib("cuda/lib/libnvinfer.so.8.6.1")
        .code("int getInferLibVersion;")
        .build();
    let judge = |gpu| {
        probe(
            &["tensorrt", "--gpu", gpu],
            &tree.machine(&["CUDA_ROOT=@/cuda", "TENSORRT_ROOT=@/cuda"]),
        )
    };
    judge("sm_89").ok();
    says(
        judge("sm_120").stdout,
        &["TensorRT 8.6.1 does not know sm_120"],
    );
}

#[test]
fn a_fix_names_a_release_that_has_code_for_the_gpu() {
    let tree = Tree::new();
    tree.file("venv/bin/python", "").file("venv/pyvenv.cfg", "");
    for (requirement, gpu, fix) in [
        ("cudnn", "sm_70", "<9.11"),
        ("onnxruntime[cuda]", "sm_100", "<1.27"),
        ("cuda[nvrtc]", "sm_120", ">=12.8"),
        ("libtorch[cuda]", "sm_70", "<2.11"),
    ] {
        says(
            probe(
                &[requirement, "--gpu", gpu],
                &tree.machine(&["VIRTUAL_ENV=@/venv"]),
            )
            .stdout,
            &[fix],
        );
    }
}
