//! Real Cargo builds against fixtures. Each program is run directly, with no variable at all.

use std::fs;

use crate::support::{Consumer, LINKERS, Linker, SITE, Tree, command, run, says};

pub(crate) const PRINT_ANSWER: &str = r#"
    extern "C" { fn answer() -> *const std::ffi::c_char; }
    println!("{}", unsafe { std::ffi::CStr::from_ptr(answer()) }.to_str().unwrap());"#;
pub(crate) const LINK_ONNXRUNTIME: &str = r#"mlfind::link("onnxruntime");"#;
const PRINT_NUMBER: &str =
    r#"extern "C" { fn number() -> i32; } println!("{}", unsafe { number() });"#;

/// As a wheel has it: with no file that is named after its SONAME.
pub(crate) fn wheel(tree: &Tree, dir: &str) {
    let code = r#"const char *answer(void) { return "the wheel"; }"#;
    tree.lib(&format!("{dir}/libonnxruntime.so.1.23.2"))
        .code(code)
        .code("void OrtSessionOptionsAppendExecutionProvider_CUDA(void) {}")
        .build_alone();
}

#[test]
fn a_wheel_starts_under_both_linkers_and_needs_nothing_of_the_target_folder() {
    let tree = Tree::new();
    wheel(&tree, &format!("{SITE}/onnxruntime/capi"));
    let consumer =
        Consumer::new(&tree, "wheel", LINK_ONNXRUNTIME, PRINT_ANSWER).with(&["VIRTUAL_ENV=@/venv"]);
    consumer.prints("the wheel");
    run(&mut consumer.cargo(&["install", "--debug", "--path", ".", "--root", "installed"])).ok();
    run(&mut consumer.cargo(&["clean", "--package", "wheel"])).ok();
    assert_eq!(
        run(&mut command(tree.at("wheel/installed/bin/wheel"))).ok(),
        "the wheel\n"
    );
}

#[test]
fn the_chosen_library_loads_though_its_name_leads_to_another() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.18.0")
        .onnxruntime("ort/lib", "1.22.0")
        .onnxruntime("other", "1.1.0");
    let build = r#"mlfind::link("onnxruntime<1.20");"#;
    let consumer =
        Consumer::new(&tree, "shadowed", build, PRINT_ANSWER).with(&["ONNXRUNTIME_ROOT=@/ort"]);
    for linker in LINKERS {
        assert_eq!(
            run(consumer
                .built(linker)
                .env("LD_LIBRARY_PATH", tree.at("other")))
            .ok(),
            "1.18.0\n"
        );
    }
}

#[test]
fn the_sdks_folder_shadows_no_other_library() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.22.0")
        .file("ort/lib/libgcc_s.so", "rubbish")
        .file("ort/lib/libc.so", "rubbish");
    let consumer = Consumer::new(&tree, "broad", LINK_ONNXRUNTIME, PRINT_ANSWER)
        .with(&["ONNXRUNTIME_ROOT=@/ort"]);
    consumer.prints("1.22.0");
}

#[test]
fn a_provider_finds_what_it_needs_though_its_runpath_hides_the_programs() {
    let tree = Tree::new();
    let capi = format!("{SITE}/onnxruntime/capi");
    let cudnn = format!("{SITE}/nvidia/cudnn/lib/libcudnn.so.9");
    let cudart = format!("{SITE}/nvidia/cuda_runtime/lib/libcudart.so.12");
    tree.cuda(&format!("{SITE}/nvidia/cuda_runtime"), 12, 9)
        .lib(&cudnn)
        .build()
        .onnxruntime(&capi, "1.23.2");
    tree.lib(&format!("{capi}/libonnxruntime_providers_cuda.so"))
        .runpath("$ORIGIN")
        .needs(&[&cudart, &cudnn])
        .build();
    let main = format!(
        r#"{PRINT_ANSWER} extern "C" {{ fn dlopen(path: *const u8, flags: i32) -> usize; }}
        assert_ne!(unsafe {{ dlopen("@/{capi}/libonnxruntime_providers_cuda.so\0".as_ptr(), 2) }}, 0);"#
    );
    let consumer = Consumer::new(
        &tree,
        "provider",
        r#"mlfind::link("onnxruntime[cuda]");"#,
        &main,
    );
    let consumer = consumer.with(&["VIRTUAL_ENV=@/venv"]);
    consumer.prints("1.23.2");
}

#[test]
fn a_shim_that_is_compiled_later_links_and_the_cfgs_tell_which_extras_are_there() {
    let tree = Tree::new();
    tree.armnn_headers("armnn/include", 33, 1);
    tree.lib("armnn/lib/libarmnn.so.33.1")
        .code("int core(void) { return 2; }")
        .build();
    tree.lib("armnn/lib/libhelper.so.2")
        .code("int helper(void) { return 7; }")
        .build();
    let parser = tree
        .lib("armnn/lib/libarmnnTfLiteParser.so.24")
        .code("int helper(void); int parse(void) { return helper(); }");
    parser
        .needs(&["armnn/lib/libarmnn.so.33", "armnn/lib/libhelper.so.2"])
        .build();
    let shim = "#include <armnn/Version.hpp>\nextern \"C\" { int core(); int parse();
        int number() { return ARMNN_MAJOR_VERSION * 100 + core() * 10 + parse(); } }";
    tree.file("shim.cpp", shim);
    let build = r#"let armnn = mlfind::link("armnn[tflite-parser?,onnx-parser?]");
        assert!(armnn.has("TFLite_Parser") && !armnn.has("onnx-parser"));
        armnn.cc().file("@/shim.cpp").cpp_link_stdlib(None).compiler("cc").compile("shim");"#;
    let main = format!(
        r#"{PRINT_NUMBER}
        println!("{{:?}}", [cfg!(mlfind_armnn), cfg!(mlfind_armnn_tflite_parser), cfg!(mlfind_armnn_onnx_parser), cfg!(mlfind_cuda)]);"#
    );
    let consumer = Consumer::new(&tree, "shim", build, &main)
        .with(&["ARMNN_LIB=@/armnn/lib", "ARMNN_INCLUDE=@/armnn/include"]);
    assert!(!consumer.build().stderr.contains("unexpected `cfg`"));
    consumer.prints("3327\n[true, true, false, false]");
}

#[test]
fn a_failure_is_one_message_and_no_dump() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.16.3");
    let consumer = Consumer::new(
        &tree,
        "failing",
        r#"mlfind::link("onnxruntime>=1.20"); unreachable!();"#,
        "",
    );
    let message = run(&mut consumer.with(&["ORT_LIB_PATH=@/ort"]).cargo(&["build"])).failed();
    says(
        &message,
        &[
            "no onnxruntime>=1.20 fits",
            "refused 1.16.3",
            "older than 1.20",
            "fix: ",
        ],
    );
    assert!(
        !message.contains("panicked") && !message.contains("cargo:"),
        "{message}"
    );
}

#[test]
fn docs_rs_needs_no_sdk() {
    let tree = Tree::new();
    let build = r#"let library = mlfind::link("tensorrt[plugin]>=99");
        assert!(library.include_dirs().is_empty() && library.path().as_os_str().is_empty());"#;
    let consumer = Consumer::new(
        &tree,
        "docs",
        build,
        r#"println!("{}", cfg!(mlfind_tensorrt_plugin));"#,
    );
    assert_eq!(
        consumer.with(&["DOCS_RS=1"]).output(Linker::Default),
        "true"
    );
}

#[test]
fn a_later_call_agrees_with_an_earlier_one_and_a_failed_one_links_nothing() {
    let tree = Tree::new();
    tree.cuda("cuda12", 12, 4).cuda("cuda13", 13, 0);
    for (name, cuda) in [("9.1.0", 12), ("9.9.0", 13)] {
        let cudnn = tree
            .lib(&format!("cudnn{cuda}/lib/libcudnn.so.{name}"))
            .code(&format!("int number(void) {{ return {cuda}; }}"));
        cudnn
            .needs(&[&format!("cuda{cuda}/lib/libcudart.so.{cuda}")])
            .build();
    }
    let build = r#"assert!(mlfind::try_link("cuda>=99").is_err());
        let linked = mlfind::link_all(&["cuda<13", "tensorrt; target_os == 'windows'"]);
        assert_eq!(linked.len(), 1);
        mlfind::link("cudnn");
        let error = mlfind::try_link("cuda>=13").unwrap_err().to_string();
        assert!(error.contains("cuda<13") && error.contains("cuda>=13"), "{error}");"#;
    let consumer = Consumer::new(&tree, "successive", build, PRINT_NUMBER);
    let consumer = consumer.with(&[
        "CUDA_ROOT=@/cuda13:@/cuda12",
        "CUDNN_ROOT=@/cudnn13:@/cudnn12",
    ]);
    consumer.prints("12");
}

#[test]
fn a_stub_links_the_driver_and_is_on_no_run_path() {
    let tree = Tree::new();
    let number = |value| format!("int number(void) {{ return {value}; }}");
    tree.cuda("cuda", 12, 4)
        .lib("cuda/lib/stubs/libcuda.so")
        .soname(Some("libcuda.so.1"))
        .code(&number(0))
        .build();
    tree.lib("cuda/compat/libcuda.so.1")
        .code(&number(1))
        .build()
        .lib("driver/libcuda.so.1")
        .code(&number(2))
        .build();
    let consumer = Consumer::new(
        &tree,
        "stub",
        r#"mlfind::link("cuda[driver]");"#,
        PRINT_NUMBER,
    );
    let consumer = consumer.with(&["CUDA_PATH=@/cuda", "PKG_CONFIG_SYSROOT_DIR=@/root"]);
    for linker in LINKERS {
        assert_eq!(
            run(consumer
                .built(linker)
                .env("LD_LIBRARY_PATH", tree.at("driver")))
            .ok(),
            "2\n"
        );
    }
    tree.lib("root/usr/lib/wsl/lib/libcuda.so.1")
        .code(&number(3))
        .build();
    for copy in ["libcuda.so", "libcuda.so.1.1"] {
        tree.copy(
            "root/usr/lib/wsl/lib/libcuda.so.1",
            &format!("root/usr/lib/wsl/lib/{copy}"),
        );
    }
    assert_eq!(
        consumer
            .with(&["CUDA_HOME=@/cuda", "PKG_CONFIG_SYSROOT_DIR=@/root"])
            .output(Linker::Default),
        "3"
    );
}

#[test]
fn a_static_arm_nn_keeps_the_backends_that_nothing_calls() {
    let tree = Tree::new();
    tree.armnn_headers("armnn/include", 33, 1);
    let core = "int backends; int utility(void); int number(void) { return backends * utility(); }";
    let backend =
        "extern int backends; __attribute__((constructor)) static void add(void) { backends++; }";
    tree.archive("armnn/libarmnn.a", &[core, backend]).archive(
        "armnn/libarmnnUtils.a",
        &["int utility(void) { return 5; }"],
    );
    let consumer = Consumer::new(&tree, "whole", r#"mlfind::link("armnn");"#, PRINT_NUMBER);
    let consumer = consumer.with(&["ARMNN_ROOT=@/armnn", "ARMNN_STATIC=1"]);
    consumer.prints("5");
}

#[test]
fn static_companions_come_in_order() {
    let tree = Tree::new();
    tree.cuda("cuda", 12, 4).archive(
        "cuda/lib/libcudart_static.a",
        &["int runtime(void) { return 1; }"],
    );
    let calls =
        |name, next| format!("int {next}(void); int {name}(void) {{ return 1 + {next}(); }}");
    tree.archive("cuda/lib/libcublas_static.a", &[&calls("number", "light")]);
    tree.archive(
        "cuda/lib/libcublasLt_static.a",
        &[&calls("light", "system")],
    );
    tree.archive("cuda/lib/libculibos.a", &[&calls("system", "runtime")]);
    let consumer = Consumer::new(
        &tree,
        "ordered",
        r#"mlfind::link("cuda[cublas,static]");"#,
        PRINT_NUMBER,
    );
    let consumer = consumer.with(&["CUDA_PATH=@/cuda"]);
    consumer.prints("4");
}

#[test]
fn an_odd_path_works_or_is_refused_and_adds_no_directive() {
    let tree = Tree::new();
    let main = format!("{PRINT_ANSWER} assert!(option_env!(\"INJECTED\").is_none());");
    let mut consumer = Consumer::new(&tree, "odd", LINK_ONNXRUNTIME, &main);
    for dir in ["my SDKs, côté", "it's \"quoted\" $HOME [a]*"] {
        wheel(&tree, dir);
        consumer = consumer.with(&[&format!("ONNXRUNTIME_LIB=@/{dir}")]);
        consumer.prints("the wheel");
    }
    for dir in ["a\ncargo:rustc-env=INJECTED=1", "a:b", "$ORIGIN"] {
        wheel(&tree, dir);
        consumer = consumer.with(&[&format!("ONNXRUNTIME_LIB=@/{dir}")]);
        says(consumer.build().failed(), &["can't be on a run path"]);
    }
}

#[test]
fn the_run_path_is_absolute_or_relative_or_absent() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.22.0");
    let consumer = Consumer::new(&tree, "modes", LINK_ONNXRUNTIME, PRINT_ANSWER);
    let consumer = consumer.with(&["ONNXRUNTIME_ROOT=@/ort", "MLFIND_RPATH=none"]);
    says(
        run(&mut consumer.built(Linker::Default)).failed(),
        &["libonnxruntime.so.1"],
    );
    assert_eq!(
        run(consumer
            .built(Linker::Gnu)
            .env("LD_LIBRARY_PATH", tree.at("ort/lib")))
        .ok(),
        "1.22.0\n"
    );

    let consumer = consumer
        .with(&["ONNXRUNTIME_ROOT=@/ort", "MLFIND_RPATH=origin"])
        .apart();
    assert_eq!(consumer.output(Linker::Default), "1.22.0");
    run(command("cp").arg(consumer.program()).arg(tree.at("ort"))).ok();
    fs::rename(tree.at("ort"), tree.at("moved")).unwrap();
    assert_eq!(run(&mut command(tree.at("moved/modes"))).ok(), "1.22.0\n");

    says(
        consumer.with(&["MLFIND_RPATH=relative"]).build().failed(),
        &["absolute, origin, none"],
    );
}

#[test]
fn dependents_of_a_sys_crate_run_under_cargo_and_inherit_to_start_alone() {
    let tree = Tree::new();
    wheel(&tree, "ort/lib");
    tree.file(
        "ort/include/onnxruntime_c_api.h",
        "#define ORT_API_VERSION 23\n",
    );
    Consumer::new(&tree, "lower", LINK_ONNXRUNTIME, "")
        .into_sys(&format!("pub fn print() {{ {PRINT_ANSWER} }}"));
    let metadata = r#"for (key, value) in [("ROOT", "@/ort"), ("VERSION", "1.23.2"), ("INCLUDE", "@/ort/include"), ("RPATH", "@/ort/lib")] {
        assert_eq!(std::env::var(format!("DEP_LOWER_{key}")).unwrap(), value);
    }
    mlfind::inherit();"#;
    Consumer::new(&tree, "wrapper", metadata, "")
        .into_sys("pub use lower::print;")
        .depends_on("lower.path = '../lower'");

    let plain = Consumer::new(
        &tree,
        "plain",
        "",
        "lower::print(); } #[test] fn calls() { lower::print();",
    );
    let plain = plain
        .depends_on("lower.path = '../lower'")
        .with(&["ONNXRUNTIME_ROOT=@/ort"]);
    assert_eq!(run(&mut plain.cargo(&["run"])).ok(), "the wheel\n");
    says(run(&mut plain.cargo(&["test"])).ok(), &["1 passed"]);

    let main = r#"wrapper::print(); assert!(env!("MLFIND_BUILT").contains("sdk=onnxruntime\tversion=1.23.2"));"#;
    let heir = Consumer::new(&tree, "heir", "mlfind::inherit();", main)
        .depends_on("wrapper.path = '../wrapper'");
    let heir = heir.with(&["ONNXRUNTIME_ROOT=@/ort"]);
    heir.prints("the wheel");
}

#[test]
fn a_failing_link_in_a_test_fails_that_test() {
    let tree = Tree::new();
    let consumer = Consumer::new(&tree, "link_in_test", "", "")
        .at_run_time("link")
        .into_lib(r#"#[test] fn links() { mlfind::link("armnn>=99"); }"#);
    says(
        run(&mut consumer.cargo(&["test", "--lib"])).failed(),
        &["no armnn>=99 fits"],
    );
}

#[test]
fn a_shim_is_not_compiled_on_docs_rs() {
    let tree = Tree::new();
    tree.file("shim.cpp", "#include <armnn/ArmNN.hpp>");
    let build = r#"mlfind::link("armnn[headers]").cc().file("@/shim.cpp").compile("shim");"#;
    let consumer = Consumer::new(&tree, "shim_on_docs_rs", build, "").with(&["DOCS_RS=1"]);
    run(&mut consumer.cargo(&["check"])).ok();
}
