//! `built!`, `verify` and `load`, in programs that meet other libraries than they were built with.

use std::fs;

use crate::builds::PRINT_ANSWER;
use crate::support::{Consumer, Linker, Ran, SITE, Tree, run, says};

const VERIFY: &str = r#"
    let built = mlfind::built!();
    let built = if std::env::args().len() > 1 { built.same_minor() } else { built };
    built.verify().unwrap().iter().for_each(|warning| println!("{:?}: {warning}", warning.kind()));"#;

/// Runs the program with no run path, so that the folders that it is given stand for another
/// machine.
fn on(consumer: &Consumer, tree: &Tree, dirs: &str, arguments: &[&str]) -> Ran {
    let mut program = consumer.built(Linker::Default);
    program
        .env("LD_LIBRARY_PATH", tree.expand(dirs))
        .env("PKG_CONFIG_SYSROOT_DIR", tree.at("root"));
    run(program.args(arguments))
}

fn verifier<'a>(tree: &'a Tree, name: &str, requirement: &str, variable: &str) -> Consumer<'a> {
    let consumer = Consumer::new(
        tree,
        name,
        &format!("mlfind::link({requirement:?});"),
        VERIFY,
    );
    consumer.at_run_time("load").with(&[
        variable,
        "MLFIND_RPATH=none",
        "PKG_CONFIG_SYSROOT_DIR=@/root",
    ])
}

#[test]
fn cudnn_may_be_newer_than_the_builds_but_not_older() {
    let tree = Tree::new();
    for minor in [10, 13] {
        let code = format!("unsigned long cudnnGetVersion(void) {{ return 9{minor}00; }}");
        tree.lib(&format!("9.{minor}/libcudnn.so.9"))
            .code(&code)
            .build();
        let macros = format!(
            "#define CUDNN_MAJOR 9\n#define CUDNN_MINOR {minor}\n#define CUDNN_PATCHLEVEL 0\n"
        );
        tree.file(&format!("9.{minor}/include/cudnn_version.h"), macros);
    }
    let newer = verifier(&tree, "cudnn_newer", "cudnn", "CUDNN_ROOT=@/9.13");
    assert_eq!(on(&newer, &tree, "@/9.13", &[]).ok(), "");
    says(
        on(&newer, &tree, "@/9.10", &[]).failed(),
        &[
            "built against cuDNN 9.13.0",
            "9.10.0 is loaded",
            "9.10/libcudnn.so.9",
        ],
    );
    let older = verifier(&tree, "cudnn_older", "cudnn", "CUDNN_ROOT=@/9.10");
    assert_eq!(on(&older, &tree, "@/9.13", &[]).ok(), "");
}

#[test]
fn arm_nn_can_be_held_to_the_same_minor() {
    let tree = Tree::new();
    for minor in 0..3 {
        tree.lib(&format!("33.{minor}/libarmnn.so.33.{minor}"))
            .build();
    }
    let consumer = verifier(&tree, "armnn_minor", "armnn", "ARMNN_ROOT=@/33.1");
    says(
        on(&consumer, &tree, "@/33.0", &[]).failed(),
        &["33.1", "33.0 is loaded"],
    );
    assert_eq!(on(&consumer, &tree, "@/33.2", &[]).ok(), "");
    says(
        on(&consumer, &tree, "@/33.2", &["same"]).failed(),
        &["same minor"],
    );
}

#[test]
fn an_older_cuda_minor_and_a_missing_driver_are_warnings() {
    let tree = Tree::new();
    tree.cuda("12.9", 12, 9)
        .cuda("12.6", 12, 6)
        .cuda("12.1", 12, 1);
    let consumer = verifier(&tree, "cuda_minor", "cuda>=12.4", "CUDA_ROOT=@/12.9");
    assert_eq!(
        on(&consumer, &tree, "@/12.9/lib", &[]).ok(),
        "Driver: no NVIDIA driver is installed\n"
    );
    says(
        on(&consumer, &tree, "@/12.6/lib", &[]).ok(),
        &["Version: built against CUDA 12.9, but 12.6"],
    );
    says(
        on(&consumer, &tree, "@/12.1/lib", &[]).failed(),
        &["12.9", "12.1", "does not meet cuda>=12.4"],
    );

    tree.lib("root/usr/lib/libcuda.so.470.57.02")
        .soname(Some("libcuda.so.1"))
        .build();
    says(
        on(&consumer, &tree, "@/12.9/lib", &[]).failed(),
        &["470.57", "up to 11.4", "will not run"],
    );
}

#[test]
fn a_loaded_stub_is_named() {
    let tree = Tree::new();
    let answers = |status| {
        format!("int cuDriverGetVersion(int *version) {{ *version = 13000; return {status}; }}")
    };
    tree.cuda("cuda", 12, 4)
        .lib("cuda/lib/stubs/libcuda.so")
        .soname(Some("libcuda.so.1"))
        .code(&answers(34))
        .build();
    tree.lib("driver/libcuda.so.1")
        .code(&answers(0))
        .build()
        .copy("cuda/lib/stubs/libcuda.so", "copied/libcuda.so.1");
    let consumer = verifier(&tree, "stub_loaded", "cuda[driver]", "CUDA_ROOT=@/cuda");
    let calls = "extern \"C\" { fn cuDriverGetVersion(version: &mut i32) -> i32; } unsafe { cuDriverGetVersion(&mut 0) };";
    tree.file(
        "stub_loaded/src/main.rs",
        format!("fn main() {{ {calls} {VERIFY} }}"),
    );
    assert_eq!(on(&consumer, &tree, "@/cuda/lib:@/driver", &[]).ok(), "");
    for stubs in ["@/cuda/lib:@/cuda/lib/stubs", "@/cuda/lib:@/copied"] {
        says(
            on(&consumer, &tree, stubs, &[]).failed(),
            &["is only a stub"],
        );
    }
}

#[test]
fn the_record_names_what_was_linked_and_a_crate_without_one_is_told_what_to_add() {
    let tree = Tree::new();
    tree.onnxruntime("ort", "1.22.0");
    let main = format!(
        r#"{PRINT_ANSWER} let built = mlfind::built!();
        assert!(built.target().contains("-linux-"));
        for linked in built.libraries() {{ println!("{{}} {{}} {{}}", linked.name(), linked.requirement(), linked.version().unwrap()); }}"#
    );
    let consumer = Consumer::new(
        &tree,
        "record",
        r#"mlfind::link("ONNXRuntime >= 1.17");"#,
        &main,
    )
    .at_run_time("load");
    assert_eq!(
        consumer
            .with(&["ORT_LIB_PATH=@/ort"])
            .output(Linker::Default),
        "1.22.0\nonnxruntime onnxruntime>=1.17 1.22.0"
    );
    let without = Consumer::new(&tree, "no_record", "", "mlfind::built!();").at_run_time("load");
    says(
        without.build().failed(),
        &["[build-dependencies]", "mlfind::link("],
    );
}

#[test]
fn load_takes_any_release_that_fits_and_a_bad_one_is_an_error() {
    let tree = Tree::new();
    let main = r#"
        let threads: Vec<_> = (0..8).map(|_| std::thread::spawn(|| mlfind::load("onnxruntime>=1.20"))).collect();
        for thread in threads {
            match thread.join().unwrap() {
                Ok(library) => {
                    let answer: extern "C" fn() -> i32 = unsafe { std::mem::transmute(library.symbol("number").unwrap()) };
                    print!("{}", answer());
                }
                Err(error) => return print!("{:?}: {error}", error.kind()),
            }
        }"#;
    let consumer = Consumer::new(&tree, "loading", "", main).at_run_time("load");
    let mut program = consumer.built(Linker::Default);
    let mut load = || run(program.envs(tree.machine(&["VIRTUAL_ENV=@/venv"]))).ok();
    says(load(), &["NotFound"]);

    let capi = format!("{SITE}/onnxruntime/capi");
    let code = "int helper(void); int number(void) { return helper(); }";
    tree.onnxruntime(&capi, "1.16.3");
    says(load(), &["Incompatible", "older than 1.20"]);

    let library = format!("{capi}/libonnxruntime.so.1.22.1");
    tree.lib(&library).code(code).build_alone();
    says(load(), &["could not be loaded", "helper"]);

    tree.lib("venv/lib/libhelper.so.2")
        .code("int helper(void) { return 7; }")
        .build();
    tree.lib(&library)
        .code(code)
        .needs(&["venv/lib/libhelper.so.2"])
        .build_alone();
    assert_eq!(load(), "77777777");

    let bytes = fs::read(tree.at(&library)).unwrap();
    tree.file(&library, &bytes[..bytes.len() / 2]);
    says(load(), &["libonnxruntime.so.1.22.1", "truncated"]);
}

#[test]
fn another_major_under_the_same_name_is_an_error() {
    let tree = Tree::new();
    let code = "int cudaRuntimeGetVersion(int *version) { *version = 13000; return 0; }";
    tree.cuda("12", 12, 4)
        .lib("13/libcudart.so.12")
        .code(code)
        .build();
    let consumer = verifier(&tree, "cuda_major", "cuda", "CUDA_ROOT=@/12");
    says(
        on(&consumer, &tree, "@/13", &[]).failed(),
        &["13.0 is loaded", "major version must be the same"],
    );
}
