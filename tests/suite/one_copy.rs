//! One install of an SDK in a process, whichever crates ask for it.

use crate::builds::{LINK_ONNXRUNTIME, PRINT_ANSWER};
use crate::dependents::printer;
use crate::support::*;

const BOTH: &str = "ONNXRUNTIME_ROOT=@/old:@/new";

fn two_installs() -> Tree {
    let tree = Tree::new();
    tree.onnxruntime("old/lib", "1.23.2")
        .onnxruntime("new/lib", "1.32.0");
    tree
}

fn sys(tree: &Tree, name: &str, bounds: &str) {
    let build = format!(r#"mlfind::link("onnxruntime{bounds}");"#);
    Consumer::new(tree, name, &build, "").into_sys(&format!("pub fn print() {{ {PRINT_ANSWER} }}"));
}

#[test]
fn a_program_that_inherits_two_installs_gets_one_message() {
    let tree = two_installs();
    sys(&tree, "heir_low", "<1.24");
    sys(&tree, "heir_high", ">=1.30");
    let app = Consumer::new(
        &tree,
        "two_heir",
        "mlfind::inherit();",
        "heir_low::print(); heir_high::print();",
    );
    let message = run(&mut app
        .on(&["heir_low", "heir_high"])
        .with(&[BOTH])
        .cargo(&["build"]))
    .failed();
    let low = "heir_low asks for onnxruntime<1.24 and links 1.23.2";
    let high = "heir_high asks for onnxruntime>=1.30 and links 1.32.0";
    says(
        &message,
        &[
            "two crates chose different installs of ONNX Runtime",
            low,
            high,
            "fix: change the requirement",
        ],
    );
    assert!(!message.contains("linking with"), "{message}");
}

#[test]
fn the_linker_stops_two_installs_that_no_script_can_see_and_lets_one_through() {
    let tree = two_installs();
    printer(&tree, "blind_low", r#"mlfind::link("onnxruntime<1.24");"#);
    printer(&tree, "blind_high", r#"mlfind::link("onnxruntime>=1.20");"#);
    let app = Consumer::dependent(
        &tree,
        "blind",
        "blind_low::print(); blind_high::print();",
        &["blind_low", "blind_high"],
    );
    let app = app.with(&[BOTH]);
    for linker in ["-Cdebuginfo=0", "-Clink-arg=-fuse-ld=bfd"] {
        let message = run(&mut app.cargo(&["rustc", "--", linker])).failed();
        says(
            message,
            &[
                "two crates chose different installs of ONNX Runtime",
                "blind_low asks for onnxruntime<1.24 and links 1.23.2",
                "1.32.0",
            ],
        );
    }
    app.with(&["ONNXRUNTIME_ROOT=@/old"])
        .prints("1.23.2\n1.23.2");
}

#[test]
fn a_crate_takes_the_install_that_its_dependency_has_linked() {
    let tree = Tree::new();
    tree.onnxruntime("conda/lib", "1.23.2")
        .onnxruntime("venv/lib", "1.32.0");
    sys(&tree, "taken_low", "<1.24");
    let app = Consumer::new(
        &tree,
        "taken",
        LINK_ONNXRUNTIME,
        &format!("taken_low::print(); {PRINT_ANSWER}"),
    )
    .on(&["taken_low"]);
    let app = app.with(&["VIRTUAL_ENV=@/venv", "CONDA_PREFIX=@/conda"]);
    app.prints("1.23.2\n1.23.2");
    tree.file(
        "taken/build.rs",
        r#"fn main() { mlfind::link("onnxruntime>=1.30"); }"#,
    );
    says(
        app.build().failed(),
        &[
            "taken_low asks for onnxruntime<1.24",
            "taken asks for onnxruntime>=1.30",
        ],
    );
}

/// A crate that links a copy of its own by the plain name, from `dir`.
fn bringer(tree: &Tree, name: &str, dir: &str) {
    tree.lib("own/libonnxruntime.so")
        .code(r#"const char *answer(void) { return "its own"; }"#)
        .build();
    let build = format!(
        r#"let dir = {dir}; std::fs::copy("@/own/libonnxruntime.so", dir.clone() + "/libonnxruntime.so").unwrap();
        println!("cargo:rustc-link-search=native={{dir}}\ncargo:rustc-link-lib=onnxruntime");"#
    );
    printer(tree.dir("copied"), name, &build);
}

#[test]
fn the_chosen_install_answers_a_crate_that_brings_its_own() {
    let tree = two_installs();
    sys(&tree, "own_sys", ">=1.30");
    let main = "a_bringer::print(); own_sys::print();";
    bringer(&tree, "a_bringer", r#"String::from("@/copied")"#);
    let app =
        Consumer::dependent(&tree, "own_plain", main, &["a_bringer", "own_sys"]).with(&[BOTH]);
    app.prints("1.32.0\n1.32.0");
    bringer(&tree, "a_bringer", r#"std::env::var("OUT_DIR").unwrap()"#);
    let heir = Consumer::new(&tree, "own_heir", "mlfind::inherit();", main)
        .on(&["a_bringer", "own_sys"])
        .with(&[BOTH]);
    heir.prints("1.32.0\n1.32.0");
}

#[test]
fn verify_reports_a_second_copy() {
    let tree = two_installs();
    let main = format!(
        r#"{PRINT_ANSWER} extern "C" {{ fn dlopen(path: *const u8, flags: i32) -> usize; }}
        mlfind::built!().verify().unwrap();
        unsafe {{ dlopen("@/old/lib/libonnxruntime.so.1\0".as_ptr(), 2) }};
        println!("{{}}", mlfind::built!().verify().unwrap_err());"#
    );
    let consumer = Consumer::new(&tree, "second_copy", LINK_ONNXRUNTIME, &main)
        .at_run_time("load")
        .with(&[BOTH]);
    says(
        consumer.output(Linker::Default),
        &[
            "two copies of ONNX Runtime are loaded",
            "so.1.32.0 and",
            "so.1.23.2",
        ],
    );
}
