//! `--program`: a built program is explained, and never run.

use std::fs;

use tinyjson::JsonValue;

use crate::bundles::{bundle, compile};
use crate::support::REPO;
use crate::support::{Consumer, Linker, Tree, command, probe, run, says};

const LINK: &str = r#"mlfind::link("onnxruntime");"#;
const MAIN: &str = r#"extern "C" { fn answer() -> *const std::ffi::c_char; }
    println!("{}", unsafe { std::ffi::CStr::from_ptr(answer()) }.to_str().unwrap());"#;

/// As in a wheel, no file is called by the SONAME.
pub(crate) fn wheel(tree: &Tree, version: &str) {
    let _ = fs::remove_dir_all(tree.at("ort"));
    tree.onnxruntime("ort/lib", version);
    fs::remove_file(tree.at("ort/lib/libonnxruntime.so.1")).unwrap();
}

#[test]
fn it_tells_what_a_program_will_load_and_what_has_changed_since() {
    let tree = Tree::new();
    wheel(&tree, "1.23.2");
    let consumer = Consumer::new(&tree, "explained", LINK, MAIN).with(&["ONNXRUNTIME_ROOT=@/ort"]);
    consumer.built(Linker::Default);
    let program = consumer.program().display().to_string();
    says(
        probe(&["--program", &program], &[]).ok(),
        &[
            "will start here",
            &tree.expand("onnxruntime 1.23.2  @/ort/lib/"),
        ],
    );

    wheel(&tree, "1.32.0");
    let explained = probe(&["--program", &program], &[]);
    assert_eq!(explained.code, Some(1));
    says(
        explained.stdout,
        &[
            "built against ONNX Runtime 1.23.2; that environment now has 1.32.0",
            "fix: rebuild",
        ],
    );
    let json: JsonValue = probe(&["--program", &program, "--json"], &[])
        .stdout
        .parse()
        .unwrap();
    assert_eq!(json["starts"], JsonValue::Boolean(false));

    let of_no_file: JsonValue = probe(&["--program", "/nope", "--json"], &[])
        .stdout
        .parse()
        .unwrap();
    for key in ["sdks", "warnings", "fixes"] {
        assert_eq!(of_no_file[key], JsonValue::Array(Vec::new()));
    }
}

#[test]
fn a_program_that_was_built_without_mlfind_is_pointed_at_an_install() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.23.2").file(
        "main.c",
        r#"#include <stdio.h>
        char *answer(void); int main(void) { return !fopen("ran", "w") || !answer(); }"#,
    );
    run(command("cc")
        .args(["main.c", "ort/lib/libonnxruntime.so.1", "-Wl,-z,now"])
        .current_dir(&tree.0))
    .ok();
    let explain = |settings: &[&str]| {
        probe(
            &["--program", &tree.expand("@/a.out")],
            &tree.variables(settings),
        )
    };
    says(
        explain(&["ONNXRUNTIME_ROOT=@/ort"]).stdout,
        &[
            "a.out needs libonnxruntime.so.1",
            &tree.expand("export LD_LIBRARY_PATH=@/ort/lib"),
        ],
    );
    says(
        explain(&["LD_LIBRARY_PATH=@/ort/lib"]).ok(),
        &["onnxruntime 1.23.2"],
    );
    tree.lib("old/libonnxruntime.so.1").build();
    says(
        explain(&["LD_LIBRARY_PATH=@/old"]).stdout,
        &["will not work", "the symbol answer"],
    );
    assert!(!tree.at("ran").exists());
    says(
        probe(&["--program", &tree.expand("@/main.c")], &[]).failed(),
        &["not a compiled program"],
    );
}

#[test]
fn a_provider_and_what_it_needs_are_held_to_the_rules_of_link() {
    let tree = Tree::new();
    let provider = "ort/lib/libonnxruntime_providers_cuda.so";
    tree.lib("ort/lib/libhelper.so.1")
        .code("int newer;")
        .build()
        .provider("ort/lib", &[]);
    tree.lib(provider)
        .code("extern int newer; int *used = &newer;")
        .needs(&["ort/lib/libhelper.so.1"])
        .build();
    tree.lib("ort/lib/libonnxruntime_providers_shared.so")
        .build();
    let consumer = Consumer::new(
        &tree,
        "provided",
        r#"mlfind::link("onnxruntime[cuda]");"#,
        "",
    )
    .with(&["ONNXRUNTIME_ROOT=@/ort"]);
    consumer.built(Linker::Default);
    let explain = || probe(&["--program", consumer.program().to_str().unwrap()], &[]);
    explain().ok();
    tree.lib("ort/lib/libhelper.so.1").build();
    says(explain().stdout, &["will not work", "the symbol newer"]);
    fs::remove_file(tree.at(provider)).unwrap();
    says(
        explain().stdout,
        &["will not work", "libonnxruntime_providers_cuda.so"],
    );
}

#[test]
fn a_plugin_that_is_gone_since_the_build_is_warned_of() {
    let tree = Tree::new();
    for name in ["", "_c", "_paddle_frontend"] {
        tree.lib(&format!("ov/lib/libopenvino{name}.so.2651"))
            .build();
    }
    let consumer = Consumer::new(&tree, "lost_plugin", r#"mlfind::link("openvino");"#, "")
        .with(&["OPENVINO_ROOT=@/ov"]);
    consumer.built(Linker::Default);
    fs::remove_file(tree.at("ov/lib/libopenvino_paddle_frontend.so.2651")).unwrap();
    says(
        probe(&["--program", consumer.program().to_str().unwrap()], &[]).ok(),
        &["paddle_frontend.so.2651, which it may open later, and that is gone"],
    );
}

/// The note is that of a program which commit f57ab3c built.
#[test]
fn a_note_in_the_first_format_is_read_and_bundled() {
    let tree = Tree::new();
    let note = format!("{REPO}/tests/data/note-f57ab3c.bin");
    let main = format!(
        r#"__asm__(".section .note.mlfind,\"a\",%note\n.balign 4\n.incbin \"{note}\"\n.text"); int main(void) {{}}"#
    );
    tree.onnxruntime("ort/lib", "1.20.0");
    let program = compile(
        &tree,
        &main,
        &["ort/lib/libonnxruntime.so.1", "-Wl,-rpath,@/ort/lib"],
    );
    says(
        probe(&["--program", &tree.expand("@/a.out")], &[]).stdout,
        &["built against ONNX Runtime 1.23.2", "1.20.0"],
    );
    tree.onnxruntime("ort/lib", "1.23.2");
    bundle(&tree, program, "out", &[]).ok();
    assert!(
        !String::from_utf8_lossy(&fs::read(tree.at("out/a.out")).unwrap())
            .contains("/opt/mlfind-sdk")
    );
}
