//! The shapes that installs come in.

use mlfind::ErrorKind;

use crate::support::*;

#[test]
fn cuda_spread_over_usr() {
    let tree = Tree::new();
    let multiarch = format!("root/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    tree.lib(&format!("{multiarch}/libcudart.so.11.8.89"))
        .soname(Some("libcudart.so.11.0"))
        .build();
    tree.file("root/usr/include/cuda.h", "#define CUDA_VERSION 11080")
        .script("root/usr/bin/nvcc", "");
    let cuda = tree.find("cuda==11.8", &["PATH=@/root/usr/bin"]).unwrap();
    assert_eq!(
        (cuda.source(), tree.name(cuda.root())),
        ("path", "root/usr".into())
    );
    assert_eq!(tree.relative(cuda.include_dirs()), ["root/usr/include"]);
}

#[test]
fn either_targets_folder_serves_an_arm_triple() {
    for folder in ["aarch64-linux", "sbsa-linux"] {
        let tree = Tree::new();
        tree.cuda("cuda/targets/x86_64-linux", 12, 6).cuda(
            &format!("cuda/targets/{folder}"),
            12,
            6,
        );
        foreign::set_cpu(
            &tree,
            "cuda/targets/x86_64-linux/lib/libcudart.so.12.6.1",
            62,
        );
        foreign::set_cpu(
            &tree,
            &format!("cuda/targets/{folder}/lib/libcudart.so.12.6.1"),
            183,
        );
        tree.link("cuda/include", "targets/x86_64-linux/include")
            .link("cuda/lib64", "targets/x86_64-linux/lib");
        let cuda = tree
            .finder(&["CUDA_PATH=@/cuda"])
            .target("aarch64-unknown-linux-gnu")
            .find("cuda")
            .unwrap();
        assert_eq!(
            tree.relative(cuda.include_dirs()),
            [format!("cuda/targets/{folder}/include")]
        );
    }
}

#[test]
fn a_variable_takes_a_prefix_a_library_folder_or_a_file() {
    let tree = Tree::new();
    tree.lib("cudnn/lib/libcudnn.so.8").build();
    tree.file(
        "cudnn/include/cudnn_version.h",
        "#define CUDNN_MAJOR 8\n#define CUDNN_MINOR 9\n#define CUDNN_PATCHLEVEL 7",
    );
    for place in ["cudnn", "cudnn/", "cudnn/lib", "cudnn/lib/libcudnn.so.8"] {
        let cudnn = tree
            .find("cudnn==8.9.7", &[&format!("CUDNN_PATH=@/{place}")])
            .unwrap();
        assert_eq!(tree.relative(cudnn.include_dirs()), ["cudnn/include"]);
    }
}

#[test]
fn the_hpc_sdk_is_one_install() {
    let tree = Tree::new();
    let sdk = "root/opt/nvidia/hpc_sdk/Linux_x86_64/24.7";
    tree.cuda(&format!("{sdk}/cuda/12.5"), 12, 5)
        .file(&format!("{sdk}/math_libs/12.5/include/cublas_v2.h"), "");
    tree.lib(&format!("{sdk}/math_libs/12.5/lib64/libcublas.so.12"))
        .build();
    tree.lib(&format!("{sdk}/math_libs/11.8/lib64/libcufft.so.11"))
        .build();
    let cuda = tree.find("cuda[cublas,cufft?,headers]", &[]).unwrap();
    assert_eq!(
        (cuda.extras(), cuda.include_dirs().len()),
        (&["cublas", "headers"][..], 2)
    );
}

#[test]
fn a_list_with_a_folder_for_each_component_is_one_install() {
    let tree = Tree::new();
    tree.lib("store/cudart/lib/libcudart.so.12")
        .build()
        .lib("store/cublas/lib/libcublas.so.12")
        .build();
    tree.file(
        "store/dev/include/cuda_runtime_api.h",
        "#define CUDART_VERSION 12040",
    );
    tree.file("store/cublas/include/cublas_v2.h", "");
    let cuda = tree.find(
        "cuda[cublas,headers]==12.4",
        &["CUDAToolkit_ROOT=@/store/dev;@/store/cublas;@/store/cudart"],
    );
    assert_eq!(
        tree.relative(cuda.unwrap().include_dirs()),
        ["store/dev/include", "store/cublas/include"]
    );
}

#[test]
fn an_archive_is_found_by_its_files_though_its_pc_file_lies() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.22.0").file(
        "ort/include/onnxruntime_c_api.h",
        "#define ORT_API_VERSION 22",
    );
    let pc = "Name: x\nDescription: x\nVersion: 9\nLibs: -L/nowhere/lib64 -lonnxruntime\nCflags: -I/nowhere/include\n";
    tree.file("ort/lib/pkgconfig/libonnxruntime.pc", pc);
    let found = tree
        .find(
            "onnxruntime[headers]==1.22.0",
            &["PKG_CONFIG_PATH=@/ort/lib/pkgconfig"],
        )
        .unwrap();
    assert_eq!(
        (found.source(), tree.relative(found.include_dirs())),
        ("pkg-config", vec!["ort/include".into()])
    );
}

#[test]
fn arm_nn_with_its_libraries_at_the_top_or_in_a_source_tree() {
    let tree = Tree::new();
    tree.lib("tarball/libarmnn.so.33.1")
        .build()
        .lib("tarball/delegate/libarmnnDelegate.so.29")
        .build();
    assert!(
        tree.find("armnn[delegate]==23.11", &["ARMNN_ROOT=@/tarball"])
            .unwrap()
            .has("delegate")
    );

    tree.lib("source/build/libarmnn.so.33.1")
        .build()
        .armnn_headers("source/include", 33, 1);
    tree.file("source/profiling/common/include/ProfilingGuid.hpp", "");
    for settings in [
        &["ARMNN_ROOT=@/source"][..],
        &["ARMNN_LIB=@/source/build"],
        &["ARMNN_LIB=@/tarball", "ARMNN_ROOT=@/source"],
        &[
            "ARMNN_LIB=@/tarball",
            "ARMNN_INCLUDE=@/source/include:@/source/profiling/common/include",
        ],
        &[
            "ARMNN_LIB=@/tarball",
            "ARMNN_INCLUDE=@/gone,@/source/include,@/source/profiling/common/include",
        ],
    ] {
        let armnn = tree.find("armnn[headers]==33.1.0", settings).unwrap();
        assert_eq!(
            tree.relative(armnn.include_dirs()),
            ["source/include", "source/profiling/common/include"]
        );
    }
}

#[test]
fn wheels_of_one_toolkit_are_one_install() {
    let tree = Tree::new();
    tree.cuda(&format!("{SITE}/nvidia/cuda_runtime"), 12, 9);
    let header = "#include \"crt/host_defines.h\"\n#define CUDART_VERSION 12090\n";
    tree.file(
        &format!("{SITE}/nvidia/cuda_runtime/include/cuda_runtime_api.h"),
        header,
    );
    refused(
        tree.find("cuda[headers]", &["VIRTUAL_ENV=@/venv"]),
        &["crt/host_defines.h", "nvidia-cuda-nvcc-cu12"],
    );
    assert!(
        !tree
            .find("cuda", &["VIRTUAL_ENV=@/venv"])
            .unwrap()
            .has("headers")
    );

    tree.file(
        &format!("{SITE}/nvidia/cuda_nvcc/include/crt/host_defines.h"),
        "",
    );
    assert_eq!(
        tree.find("cuda[headers]", &["VIRTUAL_ENV=@/venv"])
            .unwrap()
            .include_dirs()
            .len(),
        2
    );
}

#[test]
fn cudnn_gets_the_toolkits_headers_that_it_includes() {
    let tree = Tree::new();
    tree.lib("cudnn/lib/libcudnn.so.9")
        .build()
        .file("cudnn/include/cudnn.h", "#include <cuda_runtime_api.h>");
    refused(
        tree.find("cudnn[headers]", &["CUDNN_ROOT=@/cudnn"]),
        &["cudnn.h includes cuda_runtime_api.h"],
    );
    tree.cuda("root/usr/local/cuda", 12, 4);
    for requirement in ["cudnn[headers]", "cudnn"] {
        let cudnn = tree.find(requirement, &["CUDNN_ROOT=@/cudnn"]).unwrap();
        assert_eq!(
            tree.relative(cudnn.include_dirs()),
            ["cudnn/include", "root/usr/local/cuda/include"]
        );
    }
}

#[test]
fn an_install_with_nothing_to_link_says_so() {
    let tree = Tree::new();
    tree.file("headers/include/onnxruntime_c_api.h", "");
    let error = refused(
        tree.find("onnxruntime", &["CONDA_PREFIX=@/headers"]),
        &["only headers"],
    );
    assert_eq!(error.kind(), ErrorKind::NotFound);
    tree.file(
        &format!("{SITE}/onnxruntime/capi/onnxruntime_pybind11_state.so"),
        "",
    );
    refused(
        tree.find("onnxruntime", &["VIRTUAL_ENV=@/venv"]),
        &["only the Python module"],
    );
    tree.archive("build/Release/libonnxruntime_session.a", &[""]);
    refused(
        tree.find("onnxruntime[static]", &["ORT_LIB_LOCATION=@/build"]),
        &["raw build tree", "merge"],
    );
    tree.archive("merged/lib/libonnxruntime.a", &[""]);
    refused(
        tree.find("onnxruntime", &["ORT_LIB_PATH=@/merged"]),
        &["onnxruntime[static]"],
    );
    assert!(
        tree.find(
            "onnxruntime",
            &["ORT_LIB_PATH=@/merged", "ONNXRUNTIME_STATIC=1"]
        )
        .unwrap()
        .has("static")
    );
    assert!(
        tree.find("onnxruntime[static?]", &["ORT_LIB_PATH=@/merged"])
            .unwrap()
            .has("static")
    );
}

#[test]
fn a_static_component_needs_its_companions() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 4)
        .archive("cuda/lib/libcudart_static.a", &[""])
        .archive("cuda/lib/libcublas_static.a", &[""]);
    refused(
        tree.find("cuda[cublas,static]", &["CUDA_ROOT=@/cuda"]),
        &["libcublasLt_static.a", "libculibos.a"],
    );
    tree.archive("cuda/lib/libculibos.a", &[""])
        .archive("cuda/lib/libcufft_static.a", &[""]);
    refused(
        tree.find("cuda[cufft,static]", &["CUDA_ROOT=@/cuda"]),
        &["libcufft_static_nocallback.a"],
    );
}
