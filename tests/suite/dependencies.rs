//! What a library needs, resolved as the loader will resolve it.

use crate::support::*;

#[test]
fn a_missing_library_is_named_with_its_chain() {
    let tree = Tree::new();
    tree.lib("a/lib/libarmnn.so.22")
        .build()
        .lib("a/lib/libmiddle.so.1")
        .needs(&["libflatbuffers.so.2"])
        .build();
    tree.lib("a/lib/libarmnnTfLiteParser.so.22")
        .needs(&["a/lib/libarmnn.so.22", "a/lib/libmiddle.so.1"])
        .build();
    let chain = "libarmnnTfLiteParser.so.22 needs libmiddle.so.1, which needs libflatbuffers.so.2, which was not found";
    refused(
        tree.find("armnn[tflite-parser]", &["ARMNN_ROOT=@/a"]),
        &[chain, "install the package that has"],
    );
    assert!(
        !tree
            .find("armnn[tflite-parser?,onnx-parser?]", &["ARMNN_ROOT=@/a"])
            .unwrap()
            .has("tflite-parser")
    );

    tree.file("root/etc/ld.so.conf", "include ld.so.conf.d/*.conf\n")
        .file("root/etc/ld.so.conf.d/x.conf", "/opt/x # ours\n");
    tree.lib("root/opt/x/libflatbuffers.so.2").build();
    assert!(
        tree.find("armnn[tflite-parser?]", &["ARMNN_ROOT=@/a"])
            .unwrap()
            .has("tflite-parser")
    );
}

#[test]
fn a_parser_for_another_core_is_refused() {
    let tree = Tree::new();
    tree.lib("a/lib/libarmnn.so.32.1")
        .build()
        .lib("a/lib/libarmnn.so.33.0")
        .build();
    tree.lib("a/lib/libarmnnOnnxParser.so.24")
        .needs(&["libarmnn.so.32"])
        .build();
    refused(
        tree.find("armnn[onnx-parser]>=33", &["ARMNN_ROOT=@/a"]),
        &["needs libarmnn.so.32", "only libarmnn.so.33"],
    );
    assert_eq!(
        version(tree.find("armnn[onnx-parser]", &["ARMNN_ROOT=@/a"])),
        "32.1"
    );
}

#[test]
fn symbol_versions_are_judged_by_the_sysroot() {
    let tree = Tree::new();
    tree.lib("root/usr/lib/libc.so.6")
        .defines(&["GLIBC_2.4", "GLIBC_2.36"])
        .build();
    tree.lib("root/usr/lib/libstdc++.so.6")
        .defines(&["GLIBCXX_3.4.9", "GLIBCXX_3.4.30"])
        .build();
    let library = tree.lib("a/lib/libonnxruntime.so.1.24.0");
    library
        .floor("libc.so.6", "GLIBC_2.38")
        .floor("libstdc++.so.6", "GLIBCXX_3.4.32")
        .build();
    let words = [
        "with GLIBC_2.38",
        "has GLIBC_2.36",
        "with GLIBCXX_3.4.32",
        "has GLIBCXX_3.4.30",
    ];
    refused(tree.find("onnxruntime", &["ONNXRUNTIME_ROOT=@/a"]), &words);

    for library in [
        "root/usr/lib/libc.so.6",
        "root/usr/lib/libstdc++.so.6",
        "a/lib/libonnxruntime.so.1.24.0",
    ] {
        foreign::set_cpu(&tree, library, 243);
    }
    let cross = |settings: &[&str]| {
        let variables =
            tree.variables(&[&["ONNXRUNTIME_ROOT=@/a", "CC=@/no-cc"], settings].concat());
        mlfind::Finder::new()
            .env(variables)
            .target("riscv64gc-unknown-linux-gnu")
            .find("onnxruntime")
    };
    refused(cross(&["CFLAGS=-O2 --sysroot=@/root"]), &words);
    assert_eq!(version(cross(&[])), "1.24.0");
}

#[test]
fn a_newer_library_beside_it_or_on_its_own_run_path_serves() {
    let tree = Tree::new();
    tree.lib("root/usr/lib/libstdc++.so.6")
        .defines(&["CXXABI_1.3.13"])
        .build();
    for (prefix, dir, runpath) in [
        ("a", "a/lib", "/nowhere"),
        ("b", "b/vendored", "$ORIGIN/../vendored"),
    ] {
        tree.lib(&format!("{dir}/libstdc++.so.6"))
            .defines(&["CXXABI_1.3.15"])
            .build();
        let library = tree.lib(&format!("{prefix}/lib/libonnxruntime.so.1"));
        library
            .floor("libstdc++.so.6", "CXXABI_1.3.15")
            .runpath(runpath)
            .build();
        let found = tree
            .find("onnxruntime", &[&format!("CONDA_PREFIX=@/{prefix}")])
            .unwrap();
        assert_eq!(
            tree.name(found.runtime_files()[0].1),
            format!("{dir}/libstdc++.so.6")
        );
    }
}

#[test]
fn a_library_for_another_cpu_or_c_library_is_refused() {
    let tree = Tree::new();
    tree.cuda("riscv", 12, 4)
        .lib("glibc/libcudart.so.12")
        .needs(&["libc.so.6"])
        .build();
    foreign::set_cpu(&tree, "riscv/lib/libcudart.so.12.4.1", 243);
    refused(
        tree.find("cuda", &["CUDA_ROOT=@/riscv"]),
        &[
            "built for riscv64",
            &format!("target is {}", std::env::consts::ARCH),
        ],
    );
    let musl = tree
        .finder(&["CUDA_ROOT=@/glibc"])
        .target(&format!("{}-unknown-linux-musl", std::env::consts::ARCH));
    refused(
        musl.find("cuda"),
        &["built for glibc, but the target is musl"],
    );
}

#[test]
fn libraries_may_need_each_other() {
    let tree = Tree::new();
    tree.lib("a/libone.so.1")
        .needs(&["libtwo.so.1", "libcudart.so.12"])
        .build()
        .lib("a/libtwo.so.1")
        .needs(&["libone.so.1"])
        .build();
    tree.lib("a/libcudart.so.12")
        .needs(&["libone.so.1"])
        .build();
    assert_eq!(
        tree.find("cuda", &["CUDA_LIB=@/a"])
            .unwrap()
            .runtime_files()
            .len(),
        3
    );
}

#[test]
fn a_backend_that_cannot_load_is_a_warning() {
    let tree = Tree::new();
    tree.lib("a/lib/libarmnn.so.22")
        .build()
        .lib("a/lib/armnn22/Arm_GpuAcc_backend.so")
        .needs(&["libOpenCL.so.1"])
        .build();
    let armnn = tree.find("armnn", &["ARMNN_ROOT=@/a"]).unwrap();
    assert_eq!(tree.relative(armnn.plugin_dirs()), ["a/lib/armnn22"]);
    says(&armnn.warnings()[0], &["GpuAcc", "libOpenCL.so.1"]);
}

#[test]
fn a_sub_library_that_only_another_cudnn_has_is_a_warning() {
    let tree = Tree::new();
    tree.lib(&format!("{SITE}/nvidia/cudnn/lib/libcudnn.so.9.1.0"))
        .build()
        .lib("root/usr/lib/libcudnn.so.9.13.0")
        .build();
    for part in [
        "graph",
        "ops",
        "cnn",
        "adv",
        "heuristic",
        "engines_precompiled",
        "engines_runtime_compiled",
    ] {
        tree.lib(&format!("root/usr/lib/libcudnn_{part}.so.9"))
            .build();
        if part != "heuristic" {
            tree.copy(
                &format!("root/usr/lib/libcudnn_{part}.so.9"),
                &format!("{SITE}/nvidia/cudnn/lib/libcudnn_{part}.so.9"),
            );
        }
    }
    let cudnn = tree.find("cudnn", &["VIRTUAL_ENV=@/venv"]).unwrap();
    says(
        cudnn.warnings().last().unwrap(),
        &[
            "cuDNN 9.1.0",
            "lacks libcudnn_heuristic.so;",
            "cuDNN 9.13.0",
        ],
    );
}

#[test]
fn cublas_without_the_rest_of_the_toolkit_serves_cudnn() {
    let tree = Tree::new();
    tree.lib(&format!("{SITE}/nvidia/cublas/lib/libcublas.so.12"))
        .build();
    let cudnn = tree.lib(&format!("{SITE}/nvidia/cudnn/lib/libcudnn.so.8"));
    cudnn
        .needs(&["libcublas.so.12"])
        .runpath("$ORIGIN/../../cublas/lib")
        .build();
    assert_eq!(
        tree.find("cudnn", &["VIRTUAL_ENV=@/venv"])
            .unwrap()
            .runtime_files()[0]
            .0,
        "libcublas.so.12"
    );
}

#[test]
fn a_provider_needs_its_bridge_but_not_the_driver() {
    let tree = Tree::new();
    let provider = tree
        .onnxruntime("a", "1.23.2")
        .lib("a/libonnxruntime_providers_cuda.so")
        .needs(&["libcuda.so.1"]);
    provider
        .code("void Provider_GetHost(void); void start(void) { Provider_GetHost(); }")
        .build();
    refused(
        tree.find("onnxruntime[cuda]", &["ORT_LIB_PATH=@/a"]),
        &["libonnxruntime_providers_shared.so"],
    );
    tree.lib("a/libonnxruntime_providers_shared.so").build();
    assert!(
        tree.find("onnxruntime[cuda]", &["ORT_LIB_PATH=@/a"])
            .unwrap()
            .has("cuda")
    );
}

#[test]
fn a_copy_with_another_soname_cannot_take_the_place_of_an_older_one() {
    let tree = Tree::new();
    tree.lib("other/libdep.so.1")
        .soname(Some("libdep.so.10"))
        .defines(&["DEP_2"])
        .build()
        .lib("ort/lib/libdep.so.1")
        .defines(&["DEP_1"])
        .build()
        .lib("ort/lib/libonnxruntime.so.1")
        .floor("libdep.so.1", "DEP_2")
        .runpath("$ORIGIN:@/other")
        .build();
    let settings = ["ONNXRUNTIME_ROOT=@/ort"];
    refused(
        tree.find("onnxruntime", &settings),
        &["another SONAME", "remove every libdep.so.1 but"],
    );
    std::fs::remove_file(tree.at("ort/lib/libdep.so.1")).unwrap();
    tree.find("onnxruntime", &settings).unwrap();
}
