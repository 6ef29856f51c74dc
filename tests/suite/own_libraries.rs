//! `link_library`: a library that is none of mlfind's SDKs.

use std::fs;
use std::process::Command;

use crate::bundles::bundle;
use crate::support::*;

const CALL: &str = r#"extern "C" { fn speak() -> i32; } println!("{}", unsafe { speak() });"#;

/// ONNX Runtime with the symbol version of its release, whose entry point gives the minor.
fn release(tree: &Tree, dir: &str, minor: u32) {
    tree.file(
        "release.map",
        format!("VERS_1.{minor}.0 {{ OrtGetApiBase; }};"),
    );
    let library = tree
        .lib(&format!("{dir}/libonnxruntime.so.1.{minor}.0"))
        .flag("-Wl,--version-script=@/release.map");
    library
        .code(&format!("int OrtGetApiBase(void) {{ return {minor}; }}"))
        .build();
}

fn speech(tree: &Tree, needs: &str) {
    let code = "int OrtGetApiBase(void); int speak(void) { return OrtGetApiBase(); }";
    tree.lib("vendor/libspeech-api.so")
        .code(code)
        .needs(&[needs])
        .build();
}

#[test]
fn a_library_and_its_neighbours_reach_a_dependent_and_a_bundle() {
    let tree = Tree::new();
    tree.lib("vendor/libhelper.so.2")
        .code("int help(void) { return 5; }")
        .build();
    let main = tree
        .lib("vendor/libmine.so")
        .soname(None)
        .code("int help(void); int speak(void) { return help(); }");
    main.needs(&["vendor/libhelper.so.2"]).build();
    let build = r#"assert_eq!(mlfind::link_library("../vendor/libmine.so").name(), "mine");"#;
    Consumer::new(&tree, "own_lib", build, "").into_lib(&format!(
        r#"#[link(name = "mine")] extern "C" {{}} pub fn run() {{ {CALL} }}"#
    ));
    let app = Consumer::dependent(&tree, "own_app", "own_lib::run();", &["own_lib"]);
    app.prints("5");
    assert!(!app.reruns());
    bundle(&tree, &app.program(), "out", &[]).ok();
    fs::remove_file(tree.at("vendor/libhelper.so.2")).unwrap();
    says(
        app.build().failed(),
        &["libmine.so needs libhelper.so.2, which was not found"],
    );
    fs::remove_dir_all(tree.at("vendor")).unwrap();
    assert_eq!(
        run(Command::new(tree.at("out/own_app")).env_clear()).ok(),
        "5\n"
    );
}

#[test]
fn its_sdk_is_chosen_in_the_release_that_it_demands() {
    let tree = Tree::new();
    release(&tree, "old/lib", 20);
    release(&tree, "new/lib", 23);
    speech(&tree, "old/lib/libonnxruntime.so.1");
    let build = r#"let own = mlfind::link_library("@/vendor/libspeech-api.so");
        assert_eq!(own.companions()[0].path(), mlfind::link("onnxruntime").path());"#;
    let main = format!("assert_eq!(mlfind::built!().libraries().len(), 1); {CALL}");
    let consumer = Consumer::new(&tree, "own_speech", build, &main).at_run_time("find");
    let consumer = consumer.with(&["VIRTUAL_ENV=@/new", "CONDA_PREFIX=@/old"]);
    consumer.prints("20");
    let message = consumer.with(&["VIRTUAL_ENV=@/new"]).build().failed();
    says(
        &message,
        &[
            "no onnxruntime==1.20.0",
            "libspeech-api.so was linked against ONNX Runtime 1.20.0",
            "pip install",
        ],
    );
    assert!(!message.contains("would not load"), "{message}");
}

#[test]
fn another_crate_cannot_bring_a_second_copy() {
    let tree = Tree::new();
    release(&tree, "vendor", 17);
    release(&tree, "new/lib", 23);
    speech(&tree, "vendor/libonnxruntime.so.1");
    Consumer::new(
        &tree,
        "own_first",
        r#"mlfind::link_library("@/vendor/libspeech-api.so");"#,
        "",
    )
    .into_lib(&format!("pub fn run() {{ {CALL} }}"));
    Consumer::new(&tree, "own_second", r#"mlfind::link("onnxruntime");"#, "")
        .into_lib("pub fn run() {}");
    let settings = ["VIRTUAL_ENV=@/new"];
    Consumer::dependent(&tree, "own_alone", "own_first::run();", &["own_first"])
        .with(&settings)
        .prints("17");
    let both = Consumer::dependent(
        &tree,
        "own_both",
        "own_first::run(); own_second::run();",
        &["own_first", "own_second"],
    );
    says(
        both.with(&settings).build().failed(),
        &["different installs of ONNX Runtime"],
    );
}

#[test]
fn a_library_that_the_script_builds_causes_no_rerun_and_a_wrong_file_is_named() {
    let tree = Tree::new();
    tree.lib("made/libmade.so")
        .code("int speak(void) { return 3; }")
        .build()
        .file("text.so", "hello, world");
    let build = r#"
        let error = |path: &str| mlfind::try_link_library(path).unwrap_err();
        if std::env::var_os("WRONG").is_some() {
            panic!("{:?} {} {:?}", error("@/none.so").kind(), error("@/text.so"), error("").kind());
        }
        println!("cargo:rerun-if-env-changed=WRONG");
        let copy = std::env::var("OUT_DIR").unwrap() + "/libmade.so";
        std::fs::copy("@/made/libmade.so", &copy).unwrap();
        mlfind::link_library(copy);"#;
    let consumer = Consumer::new(&tree, "own_built", build, CALL);
    consumer.prints("3");
    assert!(!consumer.reruns());
    says(
        consumer.with(&["WRONG=1"]).build().failed(),
        &["NotFound", "text.so is not a library", "InvalidInput"],
    );
}

#[test]
fn with_no_environment_the_fix_for_its_toolkit_makes_one() {
    let tree = Tree::with_runtimes();
    tree.lib("vendor/libkernels.so")
        .needs(&["libcudart.so.12"])
        .build();
    let build = r#"mlfind::link_library("@/vendor/libkernels.so");"#;
    says(
        Consumer::new(&tree, "own_kernels", build, "")
            .build()
            .failed(),
        &[
            "libkernels.so would not load on",
            "-m venv",
            "nvidia-cuda-runtime-cu12",
        ],
    );
}

/// `DIR/libDIR.so`, whose function `DIR` gives the answer of the `libggml.so` beside it.
fn with_own_ggml(tree: &Tree, dir: &str, answer: u32) -> String {
    tree.lib(&format!("{dir}/libggml.so"))
        .code(&format!("int ggml(void) {{ return {answer}; }}"))
        .build();
    tree.lib(&format!("{dir}/lib{dir}.so"))
        .code(&format!(
            "int ggml(void); int {dir}(void) {{ return ggml(); }}"
        ))
        .needs(&[&format!("{dir}/libggml.so")])
        .build();
    format!("mlfind::link_library(\"@/{dir}/lib{dir}.so\");")
}

#[test]
fn two_different_dependencies_of_one_name_stop_the_build() {
    let main = r#"extern "C" { fn llama() -> i32; fn whisper() -> i32; } println!("{}", unsafe { llama() + whisper() });"#;
    for answer in [1, 2] {
        let tree = Tree::new();
        let calls = [
            with_own_ggml(&tree, "llama", 1),
            with_own_ggml(&tree, "whisper", answer),
        ];
        let names = ["llama", "whisper"].map(|name| format!("ggml_{name}_{answer}"));
        for (name, call) in names.iter().zip(&calls) {
            Consumer::new(&tree, name, call, "").into_lib("");
        }
        let both = format!("use {} as _; use {} as _; {main}", names[0], names[1]);
        for program in [
            Consumer::new(
                &tree,
                &format!("ggml_script_{answer}"),
                &calls.concat(),
                main,
            ),
            Consumer::dependent(
                &tree,
                &format!("ggml_crates_{answer}"),
                &both,
                &[&names[0], &names[1]],
            ),
        ] {
            match answer {
                1 => program.prints("2"),
                _ => says(
                    program.build().failed(),
                    &["libggml.so", "can hold only one"],
                ),
            }
        }
    }
}

#[test]
fn the_named_file_runs_and_not_an_older_one_under_its_soname() {
    let tree = Tree::new();
    for (name, answer) in [("libfoo.so.2", 1), ("libfoo.so", 2)] {
        tree.lib(&format!("vendor/{name}"))
            .soname(Some("libfoo.so.2"))
            .code(&format!("int speak(void) {{ return {answer}; }}"))
            .build_alone();
    }
    let consumer = Consumer::new(
        &tree,
        "stale_soname",
        r#"mlfind::link_library("@/vendor/libfoo.so");"#,
        CALL,
    );
    consumer.prints("2");
    bundle(&tree, &consumer.program(), "out", &[]).ok();
    assert_eq!(run(&mut command(tree.at("out/stale_soname"))).ok(), "2\n");
}

#[test]
fn a_library_that_will_be_deleted_is_named_in_the_build() {
    let (tree, temporary) = (Tree::new(), Tree::new());
    let code = "int speak(void) { return 3; }";
    temporary.lib("made/libmade.so").code(code).build();
    let made = temporary.at("made/libmade.so");
    let in_place = format!("mlfind::link_library({made:?});");
    let said = Consumer::new(&tree, "in_tmp", &in_place, CALL)
        .build()
        .stderr;
    says(said, &["libmade.so lies in a temporary folder", "--bundle"]);

    let copied = format!(
        r#"let copy = std::env::var("OUT_DIR").unwrap() + "/libmade.so";
        std::fs::copy({made:?}, &copy).unwrap();
        mlfind::link_library(copy);"#
    );
    let consumer = Consumer::new(&tree, "in_out_dir", &copied, CALL);
    says(
        consumer.build().stderr,
        &[
            "libmade.so lies in Cargo's target folder",
            "cargo clean",
            "--bundle",
        ],
    );
    tree.install(consumer.program(), "installed");
    run(&mut consumer.cargo(&["clean", "-p", "in_out_dir"])).ok();
    let said = probe(&["--program", &tree.expand("@/installed")], &[]).stdout;
    says(said, &["libmade.so, which is gone", "--bundle"]);
}

#[test]
fn one_crate_calls_a_library_that_another_only_preloads() {
    let tree = Tree::new();
    tree.lib("ort/libspeech.so.1")
        .code("int speak(void) { return 7; }")
        .build()
        .provider("ort", &["libspeech.so.1"]);
    // The names decide whose folder the linker searches first.
    for (preloads, calls) in [("a_preloads", "b_calls"), ("b_preloads", "a_calls")] {
        Consumer::new(&tree, preloads, r#"mlfind::link("onnxruntime[cuda]");"#, "")
            .into_lib("pub fn run() {}");
        let script = r#"mlfind::link_library("@/ort/libspeech.so.1");"#;
        Consumer::new(&tree, calls, script, "").into_lib(&format!("pub fn run() {{ {CALL} }}"));
        let main = format!("{preloads}::run(); {calls}::run();");
        Consumer::dependent(&tree, &format!("on_{calls}"), &main, &[calls, preloads])
            .with(&["ONNXRUNTIME_ROOT=@/ort"])
            .prints("7");
    }
}
