//! One set that agrees, and the driver beside it.

use mlfind::{Finder, Problem, ProblemKind};

use crate::support::*;

#[track_caller]
fn versions(finder: &Finder, requirements: &[&str]) -> Vec<String> {
    let outcomes = finder.report(requirements).unwrap();
    outcomes
        .iter()
        .map(|outcome| version(outcome.result().cloned().map_err(Clone::clone)))
        .collect()
}

#[test]
fn every_gap_is_in_one_message() {
    let tree = Tree::new();
    tree.provider(
        "venv/lib",
        &[
            "libcublasLt.so.11",
            "libcudart.so.11.0",
            "libcudnn.so.8",
            "libz.so.9",
        ],
    );
    tree.cuda("venv", 12, 4)
        .lib("venv/lib/libcublasLt.so.12")
        .build()
        .lib("venv/lib/libcudnn.so.9.1.0")
        .build();
    let words = [
        "needs libcublasLt.so.11; found only libcublasLt.so.12",
        "needs libcudart.so.11.0; found only libcudart.so.12 (12.4)",
        "needs libcudnn.so.8; found only libcudnn.so.9 (9.1.0)",
        "needs libz.so.9",
    ];
    refused(
        tree.find("onnxruntime[cuda]", &["VIRTUAL_ENV=@/venv"]),
        &words,
    );
}

#[test]
fn the_search_goes_back_to_a_later_toolkit_in_either_order() {
    let tree = Tree::new();
    tree.cuda("root/usr/local/cuda-13.0", 13, 0)
        .cuda("root/usr/local/cuda-12.4", 12, 4);
    tree.provider("venv/lib", &["libcudart.so.12"]);
    let finder = tree.finder(&["VIRTUAL_ENV=@/venv"]);
    assert_eq!(
        versions(&finder, &["cuda", "onnxruntime[cuda]"]),
        ["12.4", "1.23.2"]
    );
    assert_eq!(
        versions(&finder, &["onnxruntime[cuda]", "cuda"]),
        ["1.23.2", "12.4"]
    );
    assert_eq!(
        versions(&finder, &["cuda", "onnxruntime"]),
        ["13.0", "1.23.2"]
    );
    says(
        finder.report(&["cuda>=13", "onnxruntime[cuda]"]).unwrap()[1]
            .result()
            .unwrap_err(),
        &["libcudart.so.13"],
    );
}

#[test]
fn two_toolkits_are_never_mixed() {
    let tree = Tree::new();
    tree.provider("venv/lib", &["libcudart.so.12", "libcublas.so.12"])
        .cuda("venv", 12, 9);
    tree.lib("conda/lib/libcublas.so.12").build();
    let settings = ["VIRTUAL_ENV=@/venv", "CONDA_PREFIX=@/conda"];
    refused(
        tree.find("onnxruntime[cuda]", &settings),
        &["needs libcublas.so.12"],
    );
    tree.cuda("conda", 12, 6)
        .lib("venv/lib/libcublas.so.11")
        .build();
    assert_eq!(
        tree.name(
            tree.find("onnxruntime[cuda]", &settings)
                .unwrap()
                .companions()[0]
                .root()
        ),
        "conda"
    );
    refused(
        tree.find("cuda[cublas]==12.9", &settings),
        &["found only libcublas.so.11"],
    );
}

#[test]
fn a_companion_obeys_its_own_variables() {
    let tree = Tree::new();
    tree.provider("venv/lib", &["libcudnn.so.9"])
        .lib("venv/lib/libcudnn.so.9.1.0")
        .build();
    tree.lib("new/libcudnn.so.9.13.0")
        .build()
        .lib("old/libcudnn.so.8.9.6")
        .build();
    let found = tree
        .find(
            "onnxruntime[cuda]",
            &["VIRTUAL_ENV=@/venv", "CUDNN_PATH=@/new"],
        )
        .unwrap();
    assert_eq!(version(Ok(found.companions().remove(0))), "9.13.0");
    refused(
        tree.find(
            "onnxruntime[cuda]",
            &["VIRTUAL_ENV=@/venv", "CUDNN_PATH=@/old"],
        ),
        &["(8.9.6)", "unset CUDNN_PATH"],
    );
}

#[test]
fn cudnn_is_found_in_the_toolkit_and_must_be_built_for_it() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 4)
        .lib("cuda/lib/libcudnn.so.9.1.0")
        .build();
    tree.lib(&format!("{SITE}/nvidia/cudnn/lib/libcudnn.so.9"))
        .build();
    tree.dir(&format!("{SITE}/nvidia_cudnn_cu13-9.13.0.50.dist-info"));
    let finder = tree.finder(&["VIRTUAL_ENV=@/venv", "CUDA_HOME=@/cuda"]);
    assert_eq!(versions(&finder, &["cudnn"]), ["9.13.0"]);
    assert_eq!(versions(&finder, &["cudnn", "cuda"]), ["9.1.0", "12.4"]);
    says(
        &finder.report(&["cuda", "cudnn"]).unwrap()[1].rejected()[0].problems()[0],
        &["is for CUDA 13", "is for 12"],
    );
}

#[test]
fn fifty_of_each_sdk_resolve_when_only_the_last_of_each_agree() {
    let tree = Tree::new();
    tree.provider(
        "make/bad",
        &[
            "libcudnn.so.9",
            "libnvinfer.so.10",
            "libcudart.so.12",
            "libcufft.so.11",
        ],
    );
    tree.provider(
        "make/good",
        &["libcudnn.so.9", "libnvinfer.so.10", "libcudart.so.12"],
    );
    tree.lib("make/bad/libcudnn.so.9")
        .needs(&["libgone.so.1"])
        .build()
        .lib("make/good/libcudnn.so.9")
        .build();
    tree.lib("make/bad/libnvinfer.so.10")
        .needs(&["libcudart.so.13"])
        .build()
        .lib("make/good/libnvinfer.so.10")
        .build();
    tree.lib("make/bad/libcudart.so.12")
        .floor("libc.so.6", "GLIBC_9")
        .build()
        .lib("make/good/libcudart.so.12")
        .build();
    tree.lib("root/usr/lib/libc.so.6")
        .defines(&["GLIBC_2"])
        .build();
    for minor in 0..50 {
        let kind = if minor == 0 { "good" } else { "bad" };
        for (sdk, name) in [
            ("onnxruntime", "libonnxruntime.so.1"),
            ("cudnn", "libcudnn.so.9"),
            ("tensorrt", "libnvinfer.so.10"),
            ("cuda", "libcudart.so.12"),
        ] {
            tree.copy(
                &format!("make/{kind}/{name}"),
                &format!("root/opt/{sdk}-{minor}/lib/{name}.{minor}"),
            );
        }
        let provider = "libonnxruntime_providers_cuda.so";
        tree.copy(
            &format!("make/{kind}/{provider}"),
            &format!("root/opt/onnxruntime-{minor}/lib/{provider}"),
        );
    }
    let finder = tree.finder(&[]);
    assert_eq!(
        versions(&finder, &["cuda", "cudnn", "tensorrt", "onnxruntime[cuda]"]),
        ["12.0", "9.0", "10.0", "1.0"]
    );
    assert_eq!(versions(&finder, &["onnxruntime[cuda]"]), ["1.0"]);
    refused(
        finder.find("onnxruntime[cuda]>=1.1"),
        &["libcufft.so.11", "and 38 more"],
    );
}

#[test]
fn the_callers_check_refuses_with_its_own_words() {
    let tree = Tree::new();
    tree.cuda("root/opt/cuda-a", 12, 9)
        .cuda("root/opt/cuda-b", 12, 4);
    let finder = tree
        .finder(&[])
        .check(|cuda| match cuda.version().unwrap().release() {
            [12, 9] => vec![Problem::new(
                ProblemKind::Version,
                "it miscompiles\nour kernel",
            )],
            _ => vec![],
        });
    let outcome = finder.report(&["cuda"]).unwrap().remove(0);
    assert_eq!(
        tree.name(outcome.result().unwrap().root()),
        "root/opt/cuda-b"
    );
    assert_eq!(
        outcome.rejected()[0].problems()[0].kind(),
        ProblemKind::Version
    );
    refused(finder.find("cuda>=12.5"), &["it miscompiles\\nour kernel"]);
}

#[test]
fn the_drivers_ceiling_is_never_a_toolkit() {
    let tree = Tree::new();
    tree.cuda("root/usr/local/cuda", 12, 4);
    for banner in [
        "Driver Version: 580.95.05   CUDA Version: 13.0",
        "KMD Version: 610.43.02   CUDA UMD Version: 13.0",
    ] {
        tree.script(
            "bin/nvidia-smi",
            &format!("echo '| NVIDIA-SMI 1.2   {banner} |'"),
        );
        assert_eq!(
            tree.finder(&[])
                .host()
                .unwrap()
                .driver_ceiling()
                .unwrap()
                .to_string(),
            "13.0"
        );
        refused(tree.find("cuda>=13", &[]), &["12.4 is older than 13"]);
    }
}

#[test]
fn an_old_driver_is_read_from_files_and_is_only_a_warning() {
    let tree = Tree::new();
    tree.cuda("cuda", 13, 0)
        .script("bin/nvidia-smi", "touch @/started");
    tree.file(
        "root/proc/driver/nvidia/version",
        "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  550.54.14  Release\nGCC 12.2.0",
    );
    says(
        &tree.find("cuda", &["CUDA_ROOT=@/cuda"]).unwrap().warnings()[0],
        &["550.54.14", "up to 12.4", "will not run"],
    );
    tree.lib("root/usr/lib/libcuda.so.535.261.03")
        .soname(Some("libcuda.so.1"))
        .build();
    assert_eq!(
        tree.finder(&[])
            .host()
            .unwrap()
            .driver_ceiling()
            .unwrap()
            .to_string(),
        "12.2"
    );
    assert!(!tree.at("started").exists());
}

#[test]
fn the_host_is_read_by_key_and_held_against_an_sdks_floor() {
    let tree = Tree::new();
    tree.lib("root/usr/lib/libc.so.6")
        .defines(&["GLIBC_2.3", "GLIBC_2.17"])
        .build()
        .onnxruntime("root/usr/lib", "1.20.0");
    tree.file(
        "root/etc/lsb-release",
        "DISTRIB_RELEASE=18.04\r\nDISTRIB_ID=Ubuntu\r\n",
    );
    assert_eq!(
        tree.finder(&[]).host().unwrap().distribution(),
        Some("Ubuntu")
    );
    tree.file(
        "root/etc/os-release",
        "PRETTY_NAME=\"x 9\"\nVERSION_ID='7'\n\n# NAME=no\nNAME=\"CentOS Linux\"\n",
    );
    let host = tree.finder(&[]).host().unwrap();
    assert_eq!(
        (
            host.distribution(),
            host.distribution_version().unwrap().release()
        ),
        (Some("CentOS Linux"), &[7][..])
    );
    says(
        &host.check(&tree.find("onnxruntime", &[]).unwrap())[0],
        &["glibc from 2.28", "2.17"],
    );
}
