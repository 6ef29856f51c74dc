//! Which install `load` takes in a running program.

use crate::support::{SITE, Tree, says};

#[test]
fn what_was_shipped_wins_over_all_but_the_programs_own_variables() {
    let tree = Tree::new();
    tree.loading_program("bundle/app")
        .cuda("bundle", 12, 4)
        .cuda("other", 12, 9);
    tree.onnxruntime("bundle", "1.22.0")
        .onnxruntime("other/lib", "1.23.0");
    for (requirement, variable, found) in [
        ("cuda", "CONDA_PREFIX", "12.4 program"),
        ("cuda", "VIRTUAL_ENV", "12.4 program"),
        ("cuda", "CUDA_HOME", "12.4 program"),
        ("cuda", "CUDA_ROOT", "12.9 variable"),
        ("cuda>=12.5", "CUDA_HOME", "12.9 variable"),
        ("onnxruntime", "ORT_LIB_PATH", "1.22.0 program"),
        ("onnxruntime", "ORT_DYLIB_PATH", "1.23.0 variable"),
        ("=@/other cuda", "CUDA_HOME", "12.9 root"),
    ] {
        says(
            tree.loads(
                "bundle/app",
                &[requirement],
                &[&format!("{variable}=@/other")],
            ),
            &[found],
        );
    }
}

#[test]
fn the_copy_that_is_held_is_the_one_that_is_judged() {
    let tree = Tree::new();
    tree.loading_program("bin/app")
        .onnxruntime("cpu", "1.22.0")
        .provider("gpu", &[]);
    tree.copy("cpu/libonnxruntime.so.1", "renamed/engine.so");
    for held in ["cpu/libonnxruntime.so.1", "renamed/engine.so"] {
        let steps = [&format!("+@/{held}"), "onnxruntime[cuda]", "onnxruntime"];
        for skip in ["MLFIND_SKIP_CHECKS=0", "MLFIND_SKIP_CHECKS=1"] {
            let printed = tree.loads("bin/app", &steps, &["ONNXRUNTIME_ROOT=@/gpu", skip]);
            says(
                &printed,
                &[
                    "no onnxruntime[cuda] fits",
                    "has already loaded",
                    " process []",
                ],
            );
            assert!(
                !printed.lines().last().unwrap().contains("gpu/"),
                "{printed}"
            );
        }
    }
}

#[test]
fn another_major_is_loaded_only_if_the_one_that_is_held_is_ruled_out() {
    let tree = Tree::new();
    tree.loading_program("bin/app")
        .cuda("12", 12, 4)
        .cuda("13", 13, 0)
        .lib("13/lib/libcublas.so.13")
        .build();
    let loads = |step| tree.loads("bin/app", &["=@/12 cuda", step], &["VIRTUAL_ENV=@/13"]);
    says(
        loads("cuda[cublas]"),
        &[
            "has already loaded",
            r#"holds {"12/lib/libcudart.so.12.4.1"}"#,
        ],
    );
    says(loads("cuda[cublas]>=13"), &["13.0 environment"]);
}

#[test]
fn a_second_call_can_add_a_part_from_another_folder_of_the_same_variable() {
    let tree = Tree::new();
    tree.loading_program("bin/app")
        .cuda("runtime", 12, 4)
        .lib("blas/lib/libcublas.so.12")
        .build();
    let printed = tree.loads(
        "bin/app",
        &["cuda", "cuda[cublas]"],
        &["CUDA_ROOT=@/runtime:@/blas"],
    );
    says(printed, &["blas/lib/libcublas.so.12"]);
}

#[test]
fn threads_that_load_two_installs_at_once_get_one() {
    let tree = Tree::new();
    tree.loading_program("bin/app")
        .onnxruntime("a", "1.22.0")
        .onnxruntime("b", "1.23.0");
    let at_once = ["=@/a onnxruntime", "=@/b onnxruntime"].repeat(4).join("&");
    for _ in 0..100 {
        let printed = tree.loads("bin/app", &[&at_once], &[]);
        assert_eq!(printed.matches("libonnxruntime.so").count(), 1, "{printed}");
    }
}

#[test]
fn a_stub_that_would_answer_for_the_driver_is_named() {
    let tree = Tree::new();
    tree.loading_program("bin/app")
        .cuda("cuda", 12, 4)
        .lib("driver/libcuda.so.1")
        .build();
    tree.lib("cuda/lib/stubs/libcuda.so")
        .soname(Some("libcuda.so.1"))
        .build_alone();
    let loads = |path| tree.loads("bin/app", &["cuda[driver]"], &["CUDA_ROOT=@/cuda", path]);
    says(loads("LD_LIBRARY_PATH=@/driver"), &["driver/libcuda.so.1"]);
    says(
        loads("LD_LIBRARY_PATH=@/cuda/lib/stubs:@/driver"),
        &["stubs/libcuda.so is a stub", "stubs off LD_LIBRARY_PATH"],
    );
}

#[test]
fn a_python_extension_takes_the_wheels_of_the_python_that_imported_it() {
    let tree = Tree::new();
    tree.loading_program("venv/bin/python")
        .file("venv/pyvenv.cfg", "")
        .cuda("conda", 12, 6);
    let said = tree.loads(
        "venv/bin/python",
        &["onnxruntime"],
        &["CONDA_PREFIX=@/conda"],
    );
    says(
        said,
        &[&tree.expand("--python @/venv/bin/python install onnxruntime")],
    );
    tree.cuda(&format!("{SITE}/nvidia/cuda_runtime"), 12, 4);
    for name in ["CONDA_PREFIX", "VIRTUAL_ENV", "CUDA_HOME"] {
        says(
            tree.loads("venv/bin/python", &["cuda"], &[&format!("{name}=@/conda")]),
            &["12.4 program"],
        );
    }
    says(
        tree.loads("venv/bin/python", &["cuda"], &["CUDA_ROOT=@/conda"]),
        &["12.6 variable"],
    );
}
