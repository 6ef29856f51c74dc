//! The link plan, compared as data.

use crate::support::*;

const ORT: &str = "ONNXRUNTIME_ROOT=@/ort";

#[test]
fn the_run_path_is_an_rpath_so_that_it_serves_plugins() {
    let tree = Tree::new();
    let plan = tree
        .onnxruntime("ort/lib", "1.22.0")
        .plan(&["onnxruntime"], &[ORT]);
    assert_eq!(plan.libs, ["dylib=<onnxruntime>"]);
    let args = [
        "-Wl,--no-as-needed",
        "-l<onnxruntime>",
        "-Wl,--as-needed",
        "-Wl,-rpath,@/ort/lib",
        "-Wl,--disable-new-dtags",
    ];
    assert_eq!(plan.args, args);
}

#[test]
fn what_is_left_to_the_driver_may_stay_undefined() {
    let tree = Tree::new();
    tree.lib("ort/lib/libonnxruntime.so.1")
        .needs(&["libcuda.so.1"])
        .build();
    assert_eq!(
        tree.plan(&["onnxruntime"], &[ORT]).args.last().unwrap(),
        "-Wl,--allow-shlib-undefined"
    );
}

#[test]
fn a_version_that_is_asked_of_a_library_with_none_may_stay_undefined() {
    let tree = Tree::new();
    tree.lib("ort/lib/libdep.so.1")
        .code("int DEP_2_call(void) { return 0; }")
        .build()
        .lib("ort/lib/libonnxruntime.so.1")
        .floor("libdep.so.1", "DEP_2")
        .runpath("/nowhere")
        .build();
    assert_eq!(
        tree.plan(&["onnxruntime"], &[ORT]).args.last().unwrap(),
        "-Wl,--allow-shlib-undefined"
    );
}

#[test]
fn what_a_plugins_runpath_would_miss_in_a_bundle_is_preloaded() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.22.0")
        .lib("ort/private/libhelper.so.1")
        .build();
    let provider = tree
        .lib("ort/lib/libonnxruntime_providers_cuda.so")
        .runpath("$ORIGIN/../private");
    provider.needs(&["ort/private/libhelper.so.1"]).build();
    for mode in ["MLFIND_RPATH=absolute", "MLFIND_RPATH=origin"] {
        assert_eq!(
            tree.plan(&["onnxruntime[cuda]"], &[ORT, mode]).libs,
            ["dylib=<helper>", "dylib=<onnxruntime>"]
        );
    }
}

#[test]
fn a_program_with_a_static_c_library_gets_no_shared_library() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.22.0");
    let plan = tree.plan(
        &["onnxruntime"],
        &[ORT, "CARGO_CFG_TARGET_FEATURE=crt-static,sse2"],
    );
    assert_eq!(plan.libs, [""; 0]);
    says(
        plan.errors.join("\n"),
        &["static C library", "onnxruntime[static]"],
    );
}

#[test]
fn a_toolkits_archives_come_after_those_that_are_built_on_it() {
    let tree = Tree::new();
    tree.archive("all/lib/libcudart_static.a", &[""])
        .archive("all/lib/libcudnn_static.a", &[""]);
    let plan = tree.plan(&["cuda[static]&cudnn[static]"], &["CONDA_PREFIX=@/all"]);
    assert_eq!(
        plan.libs[..2],
        [
            "static:-bundle=<cudnn_static>",
            "static:-bundle=<cudart_static>"
        ]
    );
}

#[test]
fn a_later_call_knows_what_the_earlier_run_path_hides() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 4)
        .onnxruntime("ort/lib", "1.22.0")
        .cuda("ort", 12, 1);
    // The second call asks for CUDA last, though its folder is first on the run path already.
    let settings = [ORT, "CUDA_ROOT=@/cuda"];
    tree.plan(&["cuda", "onnxruntime", "cuda>=12"], &settings);
    assert_eq!(tree.staged_name("cudart"), "libcudart.so.12");
    tree.plan(&["onnxruntime", "cuda", "onnxruntime>=1"], &settings);
    assert_eq!(tree.staged_name("cudart"), "@/cuda/lib/libcudart.so.12");
}

#[test]
fn a_sub_library_is_preloaded_unless_cudnn_is_sure_to_find_it() {
    let tree = Tree::new();
    tree.lib("cudnn/lib/libcudnn_graph.so.9").build();
    // `LD_LIBRARY_PATH` comes before a RUNPATH, and after an RPATH.
    for (run_path, count) in [
        ("--enable-new-dtags,-rpath,/nowhere", 2),
        ("--enable-new-dtags,-rpath,$ORIGIN", 2),
        ("--disable-new-dtags,-rpath,$ORIGIN", 1),
    ] {
        tree.lib("cudnn/lib/libcudnn.so.9")
            .flag(&format!("-Wl,{run_path}"))
            .build();
        assert_eq!(
            tree.plan(&["cudnn"], &["CUDNN_ROOT=@/cudnn"]).libs.len(),
            count,
            "{run_path}"
        );
    }
}
