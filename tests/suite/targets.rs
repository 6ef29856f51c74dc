//! Other targets: the choice, and the directives that follow from it.

use std::fs;

use crate::support::foreign::*;
use crate::support::*;

const MSVC: &str = "x86_64-pc-windows-msvc";
const MINGW: &str = "x86_64-pc-windows-gnu";
const APPLE: &str = "aarch64-apple-darwin";

fn windows_cuda(tree: &Tree, prefix: &str, bin: &str, major: u32) {
    let name = format!("cudart64_{major}.dll");
    tree.file(
        &format!("{prefix}/{bin}/{name}"),
        dll(X64, [6, 14, 11, major * 1000 + 10], &["KERNEL32.dll"]),
    );
    tree.file(
        &format!("{prefix}/lib/x64/cudart.lib"),
        import_library(&name),
    );
}

#[test]
fn on_windows_cudnn_follows_the_chosen_toolkit() {
    let tree = Tree::new();
    windows_cuda(
        &tree,
        "programs/NVIDIA GPU Computing Toolkit/CUDA/v12.1",
        "bin",
        12,
    );
    windows_cuda(
        &tree,
        "programs/NVIDIA GPU Computing Toolkit/CUDA/v13.1",
        "bin/x64",
        13,
    );
    let cudnn = "programs/NVIDIA/CUDNN/v9.13";
    for cuda in ["12.9", "13.0"] {
        tree.file(
            &format!("{cudnn}/bin/{cuda}/cudnn64_9.dll"),
            dll(X64, [9, 13, 0, 50], &[]),
        );
        tree.file(
            &format!("{cudnn}/lib/{cuda}/x64/cudnn.lib"),
            import_library("cudnn64_9.dll"),
        );
    }
    for (requirement, cuda, folder) in [("cuda", "13.1", "13.0"), ("cuda<13", "12.1", "12.9")] {
        let report = tree
            .finder(&["ProgramFiles=@/programs"])
            .target(MSVC)
            .report(&[requirement, "cudnn"])
            .unwrap();
        assert_eq!(
            report[0].result().unwrap().version().unwrap().to_string(),
            cuda
        );
        assert_eq!(
            tree.name(report[1].result().unwrap().path()),
            format!("{cudnn}/bin/{folder}/cudnn64_9.dll")
        );
    }
}

#[test]
fn each_versioned_cuda_path_is_a_candidate() {
    let tree = Tree::new();
    windows_cuda(&tree, "12", "bin", 12);
    windows_cuda(&tree, "13", "bin/x64", 13);
    let finder = tree
        .finder(&["CUDA_PATH=@/13", "CUDA_PATH_V12_1=@/12"])
        .target(MSVC);
    assert_eq!(
        [
            version(finder.find("cuda")),
            version(finder.find("cuda<13"))
        ],
        ["13.1", "12.1"]
    );
}

#[test]
fn msvc_links_the_import_library_and_the_dll_goes_beside_the_programs() {
    let tree = Tree::new();
    tree.file(
        "trt/lib/nvinfer_10.dll",
        dll(X64, [10, 3, 0, 26], &["helper.dll"]),
    )
    .file("trt/lib/Helper.dll", dll(X64, [1; 4], &[]));
    tree.file("trt/lib/nvinfer_10.lib", import_library("nvinfer_10.dll"));
    let said = tree.directives(
        MSVC,
        "tensorrt",
        &["TENSORRT_HOME=@/trt", "MLFIND_RPATH=none"],
    );
    assert_eq!(tree.name(&tree.linked(&said)), "trt/lib/nvinfer_10.lib");
    assert!(
        !said.contains("rustc-link-arg") && !tree.at("target/debug/nvinfer_10.dll").exists(),
        "{said}"
    );

    tree.directives(MSVC, "tensorrt", &["TENSORRT_HOME=@/trt"]);
    for dir in ["debug", "debug/deps", "debug/examples"] {
        assert!(
            ["nvinfer_10.dll", "helper.dll"]
                .iter()
                .all(|name| tree.at(&format!("target/{dir}/{name}")).is_file())
        );
    }
}

#[test]
fn a_dll_alone_links_for_gnu_and_gets_an_import_library_for_msvc() {
    let tree = Tree::new();
    tree.file("ort/onnxruntime.dll", dll(X64, [1, 23, 25, 0], &[]));
    let said = tree.directives(MINGW, "onnxruntime", &["ORT_LIB_PATH=@/ort"]);
    assert_eq!(tree.name(&tree.linked(&said)), "ort/onnxruntime.dll");
    let written = tree.linked(&tree.directives(MSVC, "onnxruntime", &["ORT_LIB_PATH=@/ort"]));
    says(
        String::from_utf8_lossy(&std::fs::read(written).unwrap()),
        &["__IMPORT_DESCRIPTOR_onnxruntime"],
    );
    refused(
        tree.finder(&["ORT_LIB_PATH=@/ort"])
            .target("aarch64-pc-windows-msvc")
            .find("onnxruntime"),
        &["x86_64", "aarch64"],
    );
}

#[test]
fn the_copy_in_system32_is_never_chosen_unasked() {
    let tree = Tree::new();
    tree.file(
        "Windows/System32/onnxruntime.dll",
        dll(X64, [1, 17, 0, 0], &[]),
    );
    let finder = |setting| tree.finder(&["SystemRoot=@/Windows", setting]).target(MSVC);
    refused(
        finder("PATH=@/Windows/System32").find("onnxruntime"),
        &["no onnxruntime fits"],
    );
    assert_eq!(
        version(finder("ORT_LIB_PATH=@/Windows/System32").find("onnxruntime")),
        "1.17"
    );
}

#[test]
fn a_fat_file_serves_each_of_its_cpus() {
    let tree = Tree::new();
    let slice = |cpu| {
        (
            cpu,
            dylib(
                cpu,
                "@rpath/libonnxruntime.1.22.0.dylib",
                [1, 22, 0],
                &["/usr/lib/libc++.1.dylib"],
            ),
        )
    };
    tree.file(
        "both/lib/libonnxruntime.1.22.0.dylib",
        fat(&[slice(APPLE_X64), slice(APPLE_ARM64)]),
    );
    tree.file(
        "intel/lib/libonnxruntime.1.22.0.dylib",
        fat(&[slice(APPLE_X64)]),
    );
    for target in [APPLE, "x86_64-apple-darwin"] {
        let said = tree.directives(target, "onnxruntime==1.22.0", &["ONNXRUNTIME_ROOT=@/both"]);
        assert_eq!(
            tree.name(&tree.linked(&said)),
            "both/lib/libonnxruntime.1.22.0.dylib"
        );
        says(&said, &[&tree.expand("link-arg=-Wl,-rpath,@/both/lib\n")]);
        assert!(
            !said.contains("dtags") && !said.contains("as-needed"),
            "{said}"
        );
    }
    refused(
        tree.finder(&["ONNXRUNTIME_ROOT=@/intel"])
            .target(APPLE)
            .find("onnxruntime"),
        &["x86_64", "aarch64"],
    );
    let said = tree.directives(
        APPLE,
        "onnxruntime",
        &["ONNXRUNTIME_ROOT=@/both", "MLFIND_RPATH=origin"],
    );
    says(said, &["link-arg=-Wl,-rpath,@loader_path\n"]);
}

#[test]
fn homebrew_is_searched_and_an_install_name_that_leads_nowhere_is_replaced() {
    let tree = Tree::new();
    let library = dylib(
        APPLE_ARM64,
        "/build/libonnxruntime.1.dylib",
        [1, 22, 1],
        &[],
    );
    tree.file(
        "brew/Cellar/onnxruntime/1.22.1/lib/libonnxruntime.1.22.1.dylib",
        library,
    );
    tree.link("brew/opt/onnxruntime", "../Cellar/onnxruntime/1.22.1");
    let said = tree.directives(APPLE, "onnxruntime>=1.22.1", &["HOMEBREW_PREFIX=@/brew"]);
    says(
        fs::read_to_string(tree.linked(&said)).unwrap(),
        &[
            "arm64-macos",
            "install-name: '@rpath/libonnxruntime.1.22.1.dylib'",
        ],
    );
}

#[test]
fn an_unpacked_aar_gives_the_targets_abi() {
    let tree = Tree::new();
    for (abi, cpu) in [("arm64-v8a", 183), ("x86_64", 62)] {
        let path = format!("aar/jni/{abi}/libonnxruntime.so");
        tree.lib(&path)
            .needs(&["liblog.so", "libandroid.so"])
            .build();
        set_cpu(&tree, &path, cpu);
    }
    tree.file(
        "aar/headers/onnxruntime_c_api.h",
        "#define ORT_API_VERSION 22\n",
    );
    for (target, abi) in [
        ("aarch64-linux-android", "arm64-v8a"),
        ("x86_64-linux-android", "x86_64"),
    ] {
        let said = tree.directives(
            target,
            "onnxruntime[headers]>=1.22",
            &["ORT_LIB_LOCATION=@/aar"],
        );
        assert_eq!(
            tree.name(&tree.linked(&said)),
            format!("aar/jni/{abi}/libonnxruntime.so")
        );
        says(&said, &[&tree.expand("cargo:include=@/aar/headers\n")]);
        assert!(!said.contains("-rpath"), "{said}");
    }
}

#[test]
fn a_cross_build_takes_the_sysroots_library_and_its_path_on_the_target() {
    let tree = Tree::new();
    tree.cuda("host", 12, 9).cuda("root/usr/local/cuda", 12, 2);
    set_cpu(&tree, "root/usr/local/cuda/lib/libcudart.so.12.2.1", 243);
    let said = tree.directives(
        "riscv64gc-unknown-linux-gnu",
        "cuda",
        &["CONDA_PREFIX=@/host", "HOST_CUDA_PATH=@/host"],
    );
    says(
        said,
        &[
            "cargo:version=12.2\n",
            "link-arg=-Wl,-rpath,/usr/local/cuda/lib\n",
        ],
    );
}

#[test]
fn onnx_runtime_links_statically_from_one_merged_archive() {
    let tree = Tree::new();
    tree.archive("tree/libonnxruntime_session.a", &["int session;"])
        .archive("merged/lib/libonnxruntime.a", &["int all;"]);
    refused(
        tree.find("onnxruntime[static]", &["ORT_LIB_PATH=@/tree"]),
        &["raw build tree", "merge"],
    );
    let host = mlfind::Finder::new().triple().unwrap();
    let said = tree.directives(&host, "onnxruntime[static]", &["ORT_LIB_PATH=@/merged"]);
    let at = |word| said.find(word).unwrap_or_else(|| panic!("{said}"));
    assert!(at("link-lib=static:-bundle=mlfind_onnxruntime") < at("link-lib=dylib=stdc++"));
}

#[test]
fn with_no_sysroot_one_line_asks_for_one() {
    let tree = Tree::new();
    tree.lib("toolchain/libc.so.6")
        .defines(&["GLIBC_2.36"])
        .build()
        .lib("toolchain/libstdc++.so.6")
        .defines(&["GLIBCXX_3.4.30"])
        .build();
    tree.lib("ort/libonnxruntime.so.1")
        .floor("libc.so.6", "GLIBC_2.38")
        .floor("libstdc++.so.6", "GLIBCXX_3.4.32")
        .build();
    for library in [
        "toolchain/libc.so.6",
        "toolchain/libstdc++.so.6",
        "ort/libonnxruntime.so.1",
    ] {
        set_cpu(&tree, library, 243);
    }
    tree.script(
        "cc",
        "case \"$*\" in *-print-search-dirs*) echo 'libraries: =@/toolchain' ;; esac",
    );
    let finder = tree
        .finder(&["ORT_LIB_PATH=@/ort", "CC=@/cc", "PKG_CONFIG_SYSROOT_DIR="])
        .target("riscv64gc-unknown-linux-gnu");
    let outcome = finder.report(&["onnxruntime"]).unwrap().remove(0);
    assert_eq!(outcome.rejected()[0].problems().len(), 1);
    says(&outcome.fixes()[0], &["sysroot"]);
}
