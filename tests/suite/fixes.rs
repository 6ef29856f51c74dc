//! The command that a failure ends in.

use crate::support::*;

#[track_caller]
fn fix(tree: &Tree, requirement: &str, settings: &[&str]) -> String {
    let first = tree.finder(settings).report(&[requirement]).unwrap()[0].fixes()[0].clone();
    first.replace(&tree.0.display().to_string(), "@")
}

fn with_venv() -> Tree {
    let tree = Tree::new();
    tree.file("venv/bin/python", "")
        .dir(&format!("{SITE}/pip-25.0.dist-info"));
    tree
}

const VENV: &[&str] = &["VIRTUAL_ENV=@/venv"];

#[test]
fn a_package_is_named_for_the_cuda_that_is_there() {
    for major in [12, 13] {
        let tree = with_venv();
        tree.provider(
            &format!("{SITE}/onnxruntime/capi"),
            &[&format!("libcudart.so.{major}"), "libcudnn.so.9"],
        );
        tree.cuda("root/usr/local/cuda", major, 0);
        let command = format!("@/venv/bin/python -m pip install \"nvidia-cudnn-cu{major}>=9,<10\"");
        assert_eq!(fix(&tree, "onnxruntime[cuda]", VENV), command);
        assert_eq!(fix(&tree, "cudnn>=9,<10", VENV), command);
    }
}

/// A wheel whose provider needs CUDA 12's runtime, cuBLAS and cuFFT.
fn with_provider() -> Tree {
    let tree = with_venv();
    tree.provider(
        &format!("{SITE}/onnxruntime/capi"),
        &["libcudart.so.12", "libcublas.so.12", "libcufft.so.11"],
    );
    tree
}

#[test]
fn a_part_that_cuda_lacks_goes_where_that_cuda_is() {
    let tree = with_provider();
    tree.cuda("conda", 12, 6).dir("conda/conda-meta");
    let fix = fix(
        &tree,
        "onnxruntime[cuda]",
        &[VENV[0], "CONDA_PREFIX=@/conda"],
    );
    says(
        fix,
        &[
            "conda install -y -p @/conda",
            "libcublas-dev",
            "libcufft-dev",
        ],
    );
}

#[test]
fn a_cuda_that_no_installer_can_add_to_is_replaced_whole() {
    let tree = with_provider();
    tree.cuda("root/usr/local/cuda", 12, 6)
        .lib("root/usr/local/cuda/lib64/libcublas.so.12")
        .build();
    let wheels = [
        "nvidia-cuda-runtime-cu12",
        "nvidia-cublas-cu12",
        "nvidia-cufft-cu12",
    ];
    says(fix(&tree, "onnxruntime[cuda]", VENV), &wheels);
    let fix = fix(
        &tree,
        "onnxruntime[cuda]",
        &[VENV[0], "CUDA_ROOT=@/root/usr/local/cuda"],
    );
    assert!(fix.starts_with("unset CUDA_ROOT"), "{fix}");
}

#[test]
fn two_sdks_that_are_built_for_different_cudas_are_named_and_one_is_replaced() {
    let tree = with_venv();
    tree.provider(&format!("{SITE}/onnxruntime/capi"), &["libcudart.so.12"])
        .cuda("root/usr/local/cuda-12.6", 12, 6)
        .cuda("root/usr/local/cuda-13.0", 13, 0)
        .lib(&format!("{SITE}/torch/lib/libtorch_cpu.so"))
        .needs(&["libcudart.so.13"])
        .build()
        .lib(&format!("{SITE}/torch/lib/libc10.so"))
        .build();
    for (requirements, words) in [
        (
            ["libtorch", "onnxruntime[cuda]"],
            ["is for CUDA 12, but libtorch", "onnxruntime-gpu>=1.27"],
        ),
        (
            ["onnxruntime[cuda]", "libtorch"],
            ["is for CUDA 13, but ONNX Runtime", "torch>=2.1,<2.11"],
        ),
    ] {
        let outcomes = tree.finder(VENV).report(&requirements).unwrap();
        let error = outcomes[1].result().unwrap_err().to_string();
        says(&error, &words);
        assert!(!error.contains("found only"), "{error}");
    }
}

#[test]
fn of_two_companions_that_clash_only_the_one_for_another_cuda_is_replaced() {
    let tree = with_venv();
    tree.cuda(&format!("{SITE}/nvidia/cu13"), 13, 0).provider(
        &format!("{SITE}/onnxruntime/capi"),
        &["libcudart.so.13", "libcudnn.so.9", "libnccl.so.2"],
    );
    for (name, major, wheel) in [("cudnn", 9, "cu12-9.1.0"), ("nccl", 2, "cu13-2.30.7")] {
        tree.lib(&format!("{SITE}/nvidia/{name}/lib/lib{name}.so.{major}"))
            .build()
            .dir(&format!("{SITE}/nvidia_{name}_{wheel}.dist-info"));
    }
    let fix = fix(&tree, "onnxruntime[cuda]", VENV);
    assert!(
        fix.contains("nvidia-cudnn-cu13") && !fix.contains("nccl"),
        "{fix}"
    );
}

#[test]
fn a_cuda_whose_minor_is_unknown_takes_parts_of_any_minor() {
    let tree = with_venv();
    tree.lib(&format!("{SITE}/nvidia/cuda_runtime/lib/libcudart.so.12"))
        .build();
    says(
        fix(&tree, "cuda[nvrtc]", VENV),
        &["nvidia-cuda-nvrtc-cu12>=12,<13"],
    );
}

#[test]
fn one_command_fills_every_gap() {
    let tree = with_venv();
    tree.provider(
        &format!("{SITE}/onnxruntime/capi"),
        &["libcufft.so.11", "libcudart.so.12", "libcudnn.so.9"],
    );
    let packages = [
        "nvidia-cuda-runtime-cu12>=12,<13",
        "nvidia-cufft-cu12>=11,<12",
        "nvidia-cudnn-cu12>=9,<10",
    ];
    says(fix(&tree, "onnxruntime[cuda]", VENV), &packages);
}

#[test]
fn a_torch_wheel_that_lacks_a_library_of_no_sdk_is_installed_with_its_dependencies() {
    let tree = with_venv();
    tree.lib(&format!("{SITE}/torch/lib/libtorch_cpu.so"))
        .needs(&["libnvToolsExt.so.1"])
        .build()
        .lib(&format!("{SITE}/torch/lib/libc10.so"))
        .build()
        .file(
            &format!("{SITE}/torch/version.py"),
            "__version__ = '2.4.1+cu121'",
        )
        .dir(&format!("{SITE}/torch-2.4.1.dist-info"));
    assert_eq!(
        fix(&tree, "libtorch", VENV),
        r#"@/venv/bin/python -m pip install "torch>=2.4.1,<2.4.2" --force-reinstall"#
    );
}

#[test]
fn with_no_toolkit_the_driver_decides() {
    let tree = with_venv();
    tree.file("root/proc/driver/nvidia/version", "NVRM version: 470.42.01");
    says(fix(&tree, "cuda", VENV), &["nvidia-cuda-runtime-cu11"]);
    tree.file("root/proc/driver/nvidia/version", "NVRM version: 580.65.06");
    says(fix(&tree, "cuda", VENV), &["nvidia-cuda-runtime-cu12"]);
}

#[test]
fn the_gpu_wheel_replaces_the_plain_one() {
    let tree = with_venv();
    tree.onnxruntime(&format!("{SITE}/onnxruntime/capi"), "1.23.2")
        .dir(&format!("{SITE}/onnxruntime-1.23.2.dist-info"));
    says(
        fix(&tree, "onnxruntime[cuda]>=1.20", VENV),
        &[
            "pip uninstall -y onnxruntime && ",
            "\"onnxruntime-gpu[cuda,cudnn]>=1.20,<1.27\"",
        ],
    );
    tree.cuda("root/usr/local/cuda", 13, 0);
    says(
        fix(&tree, "onnxruntime[cuda]", VENV),
        &["\"onnxruntime-gpu>=1.27\""],
    );
}

#[test]
fn each_kind_of_machine_gets_its_own_tool() {
    let tree = Tree::new();
    tree.dir("my env/conda-meta")
        .script("bin/micromamba", "")
        .file("root/etc/os-release", "ID=debian\nVERSION_ID=12");
    let conda = "micromamba install -y -p \"@/my env\" -c conda-forge \"onnxruntime-cpp>=1.20,<2\"";
    assert_eq!(
        fix(&tree, "onnxruntime^1.20", &["CONDA_PREFIX=@/my env"]),
        conda
    );
    assert_eq!(
        fix(&tree, "armnn", &[]),
        "apt-get install -y libarmnn-dev \"libarmnn-cpuref-backend*\""
    );
    tree.lib("root/usr/lib/libarmnn.so.22.0").build();
    assert_eq!(
        fix(&tree, "armnn[headers]", &[]),
        "apt-get install -y libarmnn-dev"
    );
    tree.script("bin/python3", "exit 1");
    says(
        fix(&tree, "onnxruntime", &["CARGO_MANIFEST_DIR=@/app"]),
        &["python3 -m venv @/app/.venv && "],
    );
}

#[test]
fn conda_gets_every_package_that_holds_a_wanted_file() {
    let tree = Tree::new();
    tree.dir("env/conda-meta");
    let platform = if cfg!(target_arch = "aarch64") {
        "linux-aarch64"
    } else {
        "linux-64"
    };
    let cases = [
        (
            "cuda[headers]==12.1",
            "\"cuda-version==12.1.*\" cuda-cudart-dev cuda-nvcc-dev_*",
        ),
        (
            "cuda[headers]==12.2",
            "\"cuda-version==12.2.*\" cuda-cudart-dev cuda-crt-dev_*",
        ),
        (
            "cuda[static,headers]",
            "cuda-cudart-dev cuda-cudart-static cuda-crt-dev_*",
        ),
        (
            "cuda[static,driver]",
            "<13\" cuda-cudart-static cuda-driver-dev",
        ),
        (
            "cuda[static,cusparse]",
            "cuda-cudart-static libcusparse-static libnvjitlink-static cuda-nvcc-dev_*",
        ),
        (
            "cuda[static,cublas]>=13",
            "cuda-cudart-static libcublas-static cuda-culibos-static",
        ),
        (
            "cudnn[headers]",
            "cudnn \"cuda-version>=12,<13\" cuda-cudart-dev cuda-crt-dev_*",
        ),
    ];
    for (requirement, packages) in cases {
        let command = fix(&tree, requirement, &["CONDA_PREFIX=@/env"]);
        assert!(
            command.ends_with(&packages.replace("_*", &format!("_{platform}"))),
            "{requirement}: {command}"
        );
    }
    says(
        fix(&tree, "cuda[static,cufft]>=13", &["CONDA_PREFIX=@/env"]),
        &["ask for cuda<13"],
    );
}

#[test]
fn wheels_are_offered_only_from_the_release_that_has_what_is_wanted() {
    let tree = with_venv();
    says(
        fix(&tree, "cuda[static]", VENV),
        &["nvidia-cuda-runtime-cu12<13,>=12.9"],
    );
    says(
        fix(&tree, "cudnn[headers]", VENV),
        &[
            "nvidia-cudnn-cu12",
            "nvidia-cuda-runtime-cu12",
            "nvidia-cuda-nvcc-cu12",
        ],
    );
    for requirement in ["cuda[static]==12.8", "cuda[nvjitlink]<12"] {
        says(fix(&tree, requirement, VENV), &["set CUDA_ROOT"]);
    }
}

#[test]
fn where_no_package_is_known_none_is_guessed() {
    let tree = with_venv();
    assert_eq!(
        fix(&tree, "armnn>=24.11", VENV),
        "set ARMNN_ROOT to an install of Arm NN >=24.11"
    );
    assert_eq!(
        fix(&tree, "cuda>=14", VENV),
        "set CUDA_ROOT to an install of CUDA >=14"
    );
    let cross = tree
        .finder(VENV)
        .target("riscv64gc-unknown-linux-gnu")
        .report(&["onnxruntime"])
        .unwrap();
    assert_eq!(
        cross[0].fixes(),
        ["set ONNXRUNTIME_ROOT to an install of ONNX Runtime"]
    );
}

#[test]
fn a_path_in_a_command_stays_one_word() {
    let tree = Tree::new();
    let folder = "it's $(touch x) `y` \"z\"";
    tree.script(&format!("{folder}/bin/python"), "echo \"$0|$*\"")
        .dir(&format!(
            "{folder}/lib/python3.12/site-packages/pip-1.dist-info"
        ));
    let fixes = tree
        .finder(&[&format!("VIRTUAL_ENV=@/{folder}")])
        .report(&["onnxruntime>=1.20,<2"])
        .unwrap();
    let printed = run(command("sh")
        .args(["-c", &fixes[0].fixes()[0]])
        .current_dir(&tree.0))
    .ok();
    assert_eq!(
        printed,
        tree.expand(&format!(
            "@/{folder}/bin/python|-m pip install onnxruntime>=1.20,<2\n"
        ))
    );
}

#[test]
fn a_folder_that_only_ends_like_site_packages_changes_no_fix() {
    let fix = |dir: &str| {
        let tree = Tree::new();
        tree.cuda(&format!("{dir}/env"), 12, 4)
            .dir(&format!("{dir}/env/conda-meta"));
        let error = tree
            .find("cuda[cublas]", &[&format!("CONDA_PREFIX=@/{dir}/env")])
            .unwrap_err();
        error.fixes()[0].replace(tree.at(dir).to_str().unwrap(), "")
    };
    assert_eq!(fix("my-packages"), fix("mine"));
}
