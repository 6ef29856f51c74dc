//! `--program`: a built program is explained, and never run.

use std::fs;

use tinyjson::JsonValue;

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
        &["will not start", "the symbol answer"],
    );
    assert!(!tree.at("ran").exists());
    says(
        probe(&["--program", &tree.expand("@/main.c")], &[]).failed(),
        &["not a compiled program"],
    );
}
