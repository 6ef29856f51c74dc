//! Facts about single SDKs: what counts as a provider, a backend, a compiler or complete headers.

use crate::support::{SITE, Tree, foreign, probe, refused, says, version};

const VENV: &[&str] = &["VIRTUAL_ENV=@/venv"];

#[test]
fn a_provider_beside_a_cpu_build_is_refused_as_an_overwrite() {
    let tree = Tree::new();
    let capi = format!("{SITE}/onnxruntime/capi");
    tree.lib(&format!("{capi}/libonnxruntime_providers_cuda.so"))
        .build()
        .lib(&format!("{capi}/libonnxruntime.so.1.23.2"))
        .build();
    tree.dir(&format!("{SITE}/onnxruntime-1.23.2.dist-info"))
        .dir(&format!("{SITE}/onnxruntime_gpu-1.23.2.dist-info"))
        .file("venv/bin/python", "");
    let error = refused(
        tree.find("onnxruntime[cuda]", VENV),
        &["built without [cuda]", "overwritten"],
    );
    says(
        &error.fixes()[0],
        &["uninstall -y onnxruntime &&", "--force-reinstall"],
    );
    assert!(!error.fixes()[0].contains("--no-deps"));
}

#[test]
fn cublas_headers_need_cccl() {
    for (home, major, fix) in [
        ("cuda_runtime", 12, "nvidia-cuda-cccl-cu12>=12.6,<12.7"),
        ("cu13", 13, "nvidia-cuda-cccl>=13,<14"),
    ] {
        let tree = Tree::new();
        let prefix = format!("{SITE}/nvidia/{home}");
        tree.cuda(&prefix, major, 6)
            .lib(&format!("{prefix}/lib/libcublas.so.{major}"))
            .build();
        tree.file(&format!("{prefix}/include/cublas_v2.h"), "")
            .file(
                &format!("{prefix}/include/cuda_fp16.h"),
                "#include <nv/target>\n",
            );
        tree.find("cuda[headers]", VENV).unwrap();
        refused(
            tree.find("cuda[cublas,headers]", VENV),
            &["includes nv/target", fix],
        );
        tree.file(&format!("{prefix}/include/nv/target"), "")
            .find("cuda[cublas,headers]", VENV)
            .unwrap();
    }
}

#[test]
fn cudnn_headers_name_the_file_that_the_toolkit_lacks() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 6).file(
        "cuda/include/cuda_runtime_api.h",
        "#define CUDART_VERSION 12060\n#include \"crt/host_defines.h\"\n",
    );
    tree.lib("dnn/lib/libcudnn.so.9")
        .build()
        .file("dnn/include/cudnn.h", "#include <cuda_runtime_api.h>\n");
    refused(
        tree.find("cudnn[headers]", &["CUDA_ROOT=@/cuda", "CUDNN_ROOT=@/dnn"]),
        &["includes crt/host_defines.h"],
    );
}

#[test]
fn nccl_headers_need_the_toolkits_cccl() {
    let tree = Tree::new();
    let fix = |error: mlfind::Error| says(&error.fixes()[0], &["nvidia-cuda-cccl-cu12"]);
    fix(tree.dir("venv").find("nccl[headers]", VENV).unwrap_err());

    let (cuda, nccl) = (
        format!("{SITE}/nvidia/cuda_runtime"),
        format!("{SITE}/nvidia/nccl"),
    );
    tree.cuda(&cuda, 12, 6)
        .file(&format!("{cuda}/include/cuda_runtime.h"), "")
        .file(
            &format!("{cuda}/include/cuda_fp16.h"),
            "#include <nv/target>\n",
        )
        .file(
            &format!("{nccl}/include/nccl.h"),
            "#include <cuda_runtime.h>\n",
        )
        .lib(&format!("{nccl}/lib/libnccl.so.2"))
        .build();
    fix(refused(
        tree.find("nccl[headers]", VENV),
        &["includes nv/target"],
    ));
    let has_headers = || {
        let outcomes = tree.finder(VENV).report(&["nccl", "cuda"]).unwrap();
        outcomes[0].result().unwrap().has("headers")
    };
    assert!(!has_headers());
    tree.file(&format!("{SITE}/nvidia/cuda_cccl/include/nv/target"), "");
    assert!(has_headers());
}

#[test]
fn cudnn_and_nccl_tell_their_cuda_by_their_own_text() {
    let tree = Tree::new();
    tree.cuda("twelve", 12, 6)
        .cuda("thirteen", 13, 0)
        .lib("plain/lib/libcudnn.so.9")
        .build();
    tree.lib("plain/lib/libcudnn_engines_precompiled.so.9")
        .code(r#"const char *name = "libcublasLt.so.12";"#)
        .build();
    tree.lib("plain/lib/libnccl.so.2")
        .code(
            r#"void ncclGetVersion(void) {} const char *banner = "NCCL version 2.32.7+cuda12.9";"#,
        )
        .build();
    for sdk in ["cudnn", "nccl"] {
        let report = |cuda| {
            tree.finder(&[cuda, "CUDNN_ROOT=@/plain", "NCCL_HOME=@/plain"])
                .report(&["cuda", sdk])
                .unwrap()
        };
        assert!(report("CUDA_ROOT=@/twelve")[1].result().is_ok());
        says(
            report("CUDA_ROOT=@/thirteen")[1].result().unwrap_err(),
            &["is for CUDA 12", "is for 13"],
        );
    }
}

#[test]
fn the_compiler_is_the_toolkits_own_and_of_its_major() {
    let tree = Tree::new();
    let prefix = format!("{SITE}/nvidia/cu13");
    tree.cuda(&prefix, 13, 2).script("bin/nvcc", "exit 0");
    refused(
        tree.find("cuda[nvcc]", VENV),
        &[
            "no bin/nvcc",
            "nvidia-cuda-nvcc>=13.2,<13.3",
            "nvidia-nvvm>=13.2,<13.3",
        ],
    );

    let nvcc = |release: &str| {
        tree.lib("made/libnvcc.so")
            .code(&format!(
                r#"const char *banner = "Cuda compilation tools, release {release}";"#
            ))
            .build();
        tree.copy("made/libnvcc.so", &format!("{prefix}/bin/nvcc"))
            .find("cuda[nvcc]", VENV)
    };
    refused(nvcc("12.9"), &["no bin/nvcc of 13.2", "of 12.9"]);
    says(
        &nvcc("13.0").unwrap().warnings()[0],
        &["is 13.0", "are 13.2"],
    );
    assert!(nvcc("13.2").unwrap().warnings().is_empty());
    tree.file(&format!("{prefix}/bin/nvcc.profile"), "");
    refused(nvcc("13.2"), &["no nvvm/bin/cicc"]);
}

#[test]
fn an_armnn_backend_is_built_in_or_can_load() {
    let tree = Tree::new();
    tree.file("root/etc/os-release", "ID=debian\nVERSION_ID=12\n");
    tree.lib("root/usr/lib/libarmnn.so.22.0")
        .code("void _ZN5armnn11NeonBackend11GetIdStaticEv(void) {}")
        .build();
    tree.find("armnn[cpuacc]", &[]).unwrap();
    refused(
        tree.find("armnn[cpuref]", &[]),
        &[
            "no CpuRef backend",
            "apt-get install -y libarmnn-dev libarmnn-cpuref-backend22",
        ],
    );
    tree.lib("root/usr/lib/armnn22/Arm_CpuRef_backend.so")
        .build()
        .find("armnn[cpuref]", &[])
        .unwrap();
    tree.lib("root/usr/lib/armnn22/Arm_GpuAcc_backend.so")
        .needs(&["libOpenCL.so.1"])
        .build();
    refused(tree.find("armnn[gpuacc]", &[]), &["libOpenCL.so.1"]);
}

#[test]
fn cuda_is_found_behind_debians_empty_prefix_and_across_one_pythons_folders() {
    let tree = Tree::new();
    tree.cuda("root/usr", 11, 8).dir("root/usr/lib/cuda/lib64");
    assert_eq!(
        version(tree.find("cuda", &["CUDA_HOME=@/root/usr/lib/cuda"])),
        "11.8"
    );

    tree.cuda("system/site-packages/nvidia/cuda_runtime", 12, 6)
        .lib("user/site-packages/nvidia/cublas/lib/libcublas.so.12")
        .build();
    tree.script(
        "bin/python3",
        "echo @/user/site-packages; echo @/system/site-packages",
    );
    assert_eq!(version(tree.find("cuda[cublas]>=12", &[])), "12.6");
}

#[test]
fn a_stub_and_an_older_driver_library_are_warned_of() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 6)
        .lib("cuda/lib/stubs/libcuda.so")
        .soname(Some("libcuda.so.1"))
        .build_alone();
    says(
        &tree
            .find("cuda[driver]", &["CUDA_ROOT=@/cuda"])
            .unwrap()
            .warnings()[0],
        &["only a stub", "starts only where"],
    );

    tree.lib("root/usr/lib/libcuda.so.580.65.06")
        .soname(Some("libcuda.so.1"))
        .build();
    tree.file(
        "root/proc/driver/nvidia/version",
        "NVRM version: NVIDIA UNIX x86_64 Kernel Module  580.65.06  Tue\n",
    );
    assert!(
        tree.find("cuda[driver]", &["CUDA_ROOT=@/cuda"])
            .unwrap()
            .warnings()
            .is_empty()
    );
    refused(tree.find("cuda[driver]", &[]), &["nvidia-cuda-runtime"]);

    tree.lib("root/compat/libcuda.so.560.35.05")
        .soname(Some("libcuda.so.1"))
        .build()
        .file("root/etc/ld.so.conf", "/compat\n");
    says(
        &tree.find("cuda", &["CUDA_ROOT=@/cuda"]).unwrap().warnings()[0],
        &["compat/libcuda.so.560", "newer NVIDIA driver 580.65.06"],
    );
}

#[test]
fn static_cudnn_links_each_sub_library_whole() {
    let tree = Tree::new();
    for part in ["graph", "ops", "engines_precompiled"] {
        tree.archive(&format!("dnn/lib/libcudnn_{part}_static.a"), &["int x;"]);
    }
    let libs = tree.plan(&["cudnn[static]"], &["CUDNN_ROOT=@/dnn"]).libs;
    let whole = ["graph", "ops", "engines_precompiled"]
        .map(|part| format!("static:-bundle,+whole-archive=<cudnn_{part}_static>"));
    assert_eq!(libs[..3], whole);
}

#[test]
fn other_releases_and_layouts_of_openvino() {
    let tree = Tree::new();
    tree.lib("conda/lib/libopenvino.so.2026.4.0")
        .soname(Some("libopenvino.so.2640"))
        .build();
    tree.lib("conda/lib/libopenvino_c.so.2026.4.0")
        .soname(Some("libopenvino_c.so.2640"))
        .build()
        .dir("conda/conda-meta");
    refused(
        tree.find("openvino[cpu]", &["CONDA_PREFIX=@/conda"]),
        &["libopenvino-intel-cpu-plugin"],
    );
    tree.lib("conda/lib/openvino-2026.4.0/libopenvino_intel_cpu_plugin.so")
        .soname(None)
        .build();
    assert_eq!(
        version(tree.find("openvino[cpu]", &["CONDA_PREFIX=@/conda"])),
        "2026.4.0"
    );

    let dir = "root/opt/intel/openvino_2024/runtime/lib/intel64";
    tree.lib(&format!("{dir}/libopenvino.so.2460"))
        .build()
        .lib(&format!("{dir}/libopenvino_c.so.2460"))
        .build();
    assert_eq!(version(tree.find("openvino", &[])), "2024.6.0");
}

#[test]
fn libtorch_gets_the_standard_and_the_string_abi_that_its_files_show() {
    for (minor, export, flags) in [
        (5, "_ZN3c103strESs", ["-std=c++17", "ABI=0"]),
        (
            4,
            "_ZN3c103strESs, _ZNSt7__cxx1112basic_string, _ZGTtNSt11logic_errorC1ERKNSt7__cxx11",
            ["-std=c++17", "ABI=0"],
        ),
        (7, "_ZN3c103strB5cxx11Ev", ["-std=c++17", "ABI=1"]),
        (15, "_ZN3c103strENSt7__cxx11", ["-std=c++20", "ABI=1"]),
    ] {
        let tree = Tree::new();
        tree.lib("torch/lib/libtorch_cpu.so")
            .build()
            .lib("torch/lib/libc10.so")
            .code(&format!("int {export};"))
            .build();
        let macros = format!(
            "#define TORCH_VERSION_MAJOR 2\n#define TORCH_VERSION_MINOR {minor}\n#define TORCH_VERSION_PATCH 0\n"
        );
        tree.file(
            "torch/include/torch/csrc/api/include/torch/version.h",
            macros,
        );
        let library = tree
            .find(
                "libtorch[headers]",
                &["LIBTORCH=@/torch", "CXX=/usr/bin/c++", "PATH=/usr/bin"],
            )
            .unwrap();
        assert_eq!(
            tree.relative(library.include_dirs()),
            ["torch/include", "torch/include/torch/csrc/api/include"]
        );
        says(format!("{:?}", library.cc().get_compiler().args()), &flags);
    }
}

#[test]
fn no_fix_offers_a_wheel_that_could_not_serve() {
    let tree = Tree::new();
    tree.dir(SITE);
    let fix = |requirement| tree.find(requirement, VENV).unwrap_err().fixes()[0].clone();
    says(
        fix("onnxruntime[cuda]==1.23.2"),
        &["onnxruntime-gpu[cuda,cudnn]==1.23.2"],
    );
    says(
        fix("onnxruntime[cuda]==1.20.1"),
        &["install onnxruntime-gpu==1.20.1"],
    );
    says(
        fix("onnxruntime[cuda]==1.27.0"),
        &["install onnxruntime-gpu==1.27.0"],
    );
    says(
        fix("onnxruntime[headers]"),
        &["release archives", "onnxruntime-cpp"],
    );
    assert!(!fix("cuda[nvcc]<13").contains("pip"));
}

#[test]
fn arm64ec_takes_the_dlls_of_x86_64() {
    let tree = Tree::new();
    tree.file(
        "ort/lib/onnxruntime.dll",
        foreign::dll(foreign::X64, [1, 23, 0, 0], &[]),
    );
    let find = |target| {
        tree.finder(&["ONNXRUNTIME_ROOT=@/ort"])
            .target(target)
            .find("onnxruntime")
    };
    assert_eq!(version(find("arm64ec-pc-windows-msvc")), "1.23");
    refused(find("aarch64-pc-windows-msvc"), &["built for x86_64"]);
}

#[test]
fn check_passes_where_the_runtime_has_a_driver_and_no_device() {
    let tree = Tree::new();
    tree.lib("cuda/lib/libcudart.so.11.8.89")
        .code("int cudaRuntimeGetVersion(int *version) { return 100; }")
        .build();
    says(
        probe(&["--check", "cuda"], &tree.variables(&["CUDA_ROOT=@/cuda"])).ok(),
        &["no device to use"],
    );
}
