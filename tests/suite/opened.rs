//! What libraries open by name while they run.

use mlfind::Library;

use crate::support::foreign::{X64, delaying, dll};
use crate::support::{Consumer, SITE, Tree, foreign, refused, says};

const VENV: &[&str] = &["VIRTUAL_ENV=@/venv"];

fn shipped(library: &Library) -> Vec<&str> {
    let mut names: Vec<&str> = library
        .runtime_files()
        .into_iter()
        .map(|(name, _)| name)
        .collect();
    names.sort_unstable();
    names
}

/// An NVRTC that has no run path, and whose `compile` tells whether it could open its builtins.
fn nvrtc(tree: &Tree) {
    let code = r#"void *dlopen(const char *, int); int compile(void) { return dlopen("libnvrtc-builtins.so.12.6", 2) != 0; }"#;
    tree.cuda(&format!("{SITE}/nvidia/cuda_runtime"), 12, 6);
    tree.lib(&format!("{SITE}/nvidia/cuda_nvrtc/lib/libnvrtc.so.12"))
        .code(code)
        .flag("-lc")
        .build();
}

#[test]
fn nvrtc_without_its_builtins_is_refused_and_with_them_a_dependent_reaches_them() {
    let tree = Tree::new();
    nvrtc(&tree);
    refused(
        tree.find("cuda[nvrtc]", VENV),
        &[
            "libnvrtc.so.12 opens libnvrtc-builtins.so.12.6",
            "nvidia-cuda-nvrtc-cu12",
        ],
    );

    let builtins = format!("{SITE}/nvidia/cuda_nvrtc/lib/libnvrtc-builtins.so.12.6");
    tree.lib(&builtins)
        .soname(Some("libnvrtc-builtins.so.12.6"))
        .build();
    assert_eq!(
        shipped(&tree.find("cuda[nvrtc]", VENV).unwrap()),
        [
            "libcudart.so.12",
            "libnvrtc-builtins.so.12.6",
            "libnvrtc.so.12"
        ]
    );
    Consumer::new(&tree, "opens_lib", r#"mlfind::link("cuda[nvrtc]");"#, "")
        .into_lib(r#"extern "C" { pub fn compile() -> i32; }"#);
    Consumer::dependent(
        &tree,
        "opens_app",
        r#"println!("{}", unsafe { opens_lib::compile() });"#,
        &["opens_lib"],
    )
    .with(VENV)
    .prints("1");
}

#[test]
fn what_only_some_programs_need_is_a_warning_with_its_fix() {
    let tree = Tree::new();
    let capi = format!("{SITE}/onnxruntime/capi");
    tree.cuda(&format!("{SITE}/nvidia/cu13"), 13, 0)
        .onnxruntime(&capi, "1.32.0");
    tree.lib(&format!("{capi}/libonnxruntime_providers_cuda.so"))
        .needs(&["libcudart.so.13"])
        .build();
    tree.lib("root/usr/lib/libcufft.so.11").build();
    let library = tree.find("onnxruntime[cuda]", VENV).unwrap();
    says(
        &library.warnings()[0],
        &["opens libcudnn.so", "fix: ", "nvidia-cudnn-cu13>=9,<10"],
    );
    says(
        &library.warnings()[1],
        &[
            "opens libcufft.so",
            "usr/lib/libcufft.so.11, of another release",
            "nvidia-cufft>=12,<13",
        ],
    );

    tree.lib(&format!("{SITE}/nvidia/cu13/lib/libcufft.so.12"))
        .build();
    tree.lib(&format!("{SITE}/nvidia/cudnn/lib/libcudnn.so.9"))
        .build();
    let library = tree.find("onnxruntime[cuda]", VENV).unwrap();
    assert!(
        library
            .warnings()
            .iter()
            .all(|warning| !warning.to_string().contains("opens")),
        "{library:?}"
    );
    assert_eq!(
        shipped(&library)[..3],
        ["libcudart.so.13", "libcudnn.so.9", "libcufft.so.12"]
    );
}

#[test]
fn one_that_could_not_load_is_left_out_so_that_the_program_starts() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 6)
        .lib("cuda/lib/libcupti.so.12")
        .build();
    tree.lib("cuda/lib/libnvperf_host.so")
        .needs(&["libgone.so.1"])
        .build();
    let library = tree.find("cuda[cupti]", &["CUDA_ROOT=@/cuda"]).unwrap();
    says(
        &library.warnings()[0],
        &["libnvperf_host.so", "libgone.so.1"],
    );
    assert_eq!(shipped(&library), ["libcudart.so.12", "libcupti.so.12"]);
}

#[test]
fn the_tensorrt_provider_needs_the_cuda_one() {
    let tree = Tree::new();
    tree.lib("ort/lib/libonnxruntime_providers_tensorrt.so")
        .build()
        .onnxruntime("ort/lib", "1.23.2");
    refused(
        tree.find("onnxruntime[tensorrt]", &["ONNXRUNTIME_ROOT=@/ort"]),
        &["no libonnxruntime_providers_cuda.so"],
    );
}

#[test]
fn the_builtins_are_those_that_nvrtc_names_whatever_its_own_numbers() {
    let tree = Tree::new();
    let code = r#"const char *name = "libnvrtc-builtins.so.11.8";"#;
    tree.cuda("cuda", 11, 8)
        .lib("cuda/lib/libnvrtc.so.11.2")
        .soname(Some("libnvrtc.so.11.2"))
        .code(code)
        .build();
    tree.lib("cuda/lib/libnvrtc-builtins.so.11.2")
        .soname(None)
        .build();
    refused(
        tree.find("cuda[nvrtc]", &["CUDA_ROOT=@/cuda"]),
        &["opens libnvrtc-builtins.so.11.8"],
    );
    tree.lib("cuda/lib/libnvrtc-builtins.so.11.8")
        .soname(Some("libnvrtc-builtins.so.11.8"))
        .build();
    assert_eq!(
        shipped(&tree.find("cuda[nvrtc]", &["CUDA_ROOT=@/cuda"]).unwrap())[1],
        "libnvrtc-builtins.so.11.8"
    );
}

#[test]
fn on_windows_they_are_found_too_even_among_torchs_libraries() {
    let tree = Tree::new();
    for name in [
        "cudart64_12",
        "nvrtc64_120_0",
        "nvrtc-builtins64_129",
        "cudnn64_9",
    ] {
        tree.file(
            &format!("venv/Lib/site-packages/torch/lib/{name}.dll"),
            foreign::dll(foreign::X64, [0; 4], &[]),
        );
    }
    let find = |requirement| {
        tree.finder(VENV)
            .target("x86_64-pc-windows-gnu")
            .find(requirement)
            .unwrap()
    };
    assert_eq!(
        shipped(&find("cuda[nvrtc]")),
        [
            "cudart64_12.dll",
            "nvrtc-builtins64_129.dll",
            "nvrtc64_120_0.dll"
        ]
    );
    assert_eq!(find("cudnn").version().unwrap().to_string(), "9");
}

#[test]
fn the_kernels_that_mkl_picks_from_are_shipped_with_it() {
    let tree = Tree::new();
    for name in ["mkl_core", "mkl_def", "mkl_vml_avx2", "mkl_scalapack_lp64"] {
        tree.lib(&format!("torch/lib/lib{name}.so.2")).build();
    }
    tree.lib("torch/lib/libmkl_rt.so.2")
        .build()
        .link("torch/lib/libblas.so.3", "libmkl_rt.so.2")
        .lib("torch/lib/libc10.so")
        .build();
    for needed in ["libmkl_core.so.2", "libblas.so.3"] {
        tree.lib("torch/lib/libtorch_cpu.so")
            .needs(&[needed])
            .build();
        let library = tree.find("libtorch", &["LIBTORCH=@/torch"]).unwrap();
        let shipped = format!("{:?}", library.runtime_files());
        says(
            &shipped,
            &[
                "libmkl_core.so.2",
                "libmkl_def.so.2",
                "libmkl_vml_avx2.so.2",
            ],
        );
        assert!(!shipped.contains("scalapack"), "{shipped}");
    }
}

#[test]
fn openvino_ships_its_other_readers_and_with_npu_its_compiler() {
    let tree = Tree::new();
    for name in [
        "",
        "_c",
        "_tensorflow_lite_frontend",
        "_intel_npu_plugin",
        "_intel_npu_compiler",
    ] {
        tree.lib(&format!("ov/lib/libopenvino{name}.so.2651"))
            .build();
    }
    let shipped = |requirement| {
        let library = tree.find(requirement, &["OPENVINO_ROOT=@/ov"]).unwrap();
        format!("{:?}", library.runtime_files())
    };
    says(shipped("openvino"), &["tensorflow_lite_frontend"]);
    assert!(!shipped("openvino").contains("npu"));
    says(shipped("openvino[npu]"), &["npu_plugin", "npu_compiler"]);
}

#[test]
fn a_library_beside_its_opener_counts_with_no_cuda_around_it() {
    let tree = Tree::new();
    for name in ["", "_ops_infer"] {
        tree.lib(&format!("env/lib/libcudnn{name}.so.8")).build();
    }
    let warnings = || {
        format!(
            "{:?}",
            tree.find("cudnn", &["CONDA_PREFIX=@/env"])
                .unwrap()
                .warnings()
        )
    };
    says(warnings(), &["opens libcublas.so"]);
    tree.lib("env/lib/libcublas.so.12").build();
    assert!(!warnings().contains("opens libcublas.so"), "{}", warnings());
}

#[test]
fn a_dll_that_is_loaded_at_its_first_call_is_shipped() {
    let tree = Tree::new();
    let dll = dll(X64, [1, 23, 0, 0], &[]);
    tree.file("ort/DirectML.dll", &dll)
        .file("ort/onnxruntime.dll", delaying(dll, "DirectML.dll"));
    let finder = tree
        .finder(&["ONNXRUNTIME_ROOT=@/ort"])
        .target("x86_64-pc-windows-gnu");
    assert_eq!(
        shipped(&finder.find("onnxruntime").unwrap()),
        ["DirectML.dll", "onnxruntime.dll"]
    );
}
