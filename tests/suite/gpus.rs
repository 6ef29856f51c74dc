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
