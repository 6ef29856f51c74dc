//! `assert_api_level!`.

use crate::builds::LINK_ONNXRUNTIME;
use crate::support::{Consumer, REPO, Tree, run, says};

#[test]
fn it_compiles_only_for_a_linked_sdk_of_that_level() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.22.1");
    let check = |sdk: &str, level: u32, setting: &str| {
        let main = format!(r#"mlfind::assert_api_level!("{sdk}", {level}_u32);"#);
        let consumer = Consumer::new(&tree, "api_level", LINK_ONNXRUNTIME, &main).depends_on(
            &format!("mlfind = {{ path = '{REPO}', default-features = false }}"),
        );
        run(&mut consumer.with(&[setting]).cargo(&["check"]))
    };
    let ort = "ONNXRUNTIME_ROOT=@/ort";
    check("onnxruntime", 22, ort).ok();
    check("ONNXRuntime", 22, ort).ok();
    says(
        check("onnxruntime", 24, ort).failed(),
        &[
            "API level 24",
            "linked onnxruntime 1.22",
            "onnxruntime>=1.24",
        ],
    );
    says(check("ONNXRuntime", 24, ort).failed(), &["API level 24"]);
    for name in ["onnxruntme", "ort", "onnx", "cuda", ""] {
        says(
            check(name, 1, ort).failed(),
            &[&format!("linked no SDK called `{name}`")],
        );
    }
    check("onnxruntime", 99, "DOCS_RS=1").ok();
    says(check("ort", 99, "DOCS_RS=1").failed(), &["linked no SDK"]);
}

/// rust-analyzer reports a false error for `env!("NAME", "message")`.
#[test]
fn no_macro_expands_to_env_with_a_message() {
    for file in ["api/level.rs", "api/built.rs"] {
        let source = std::fs::read_to_string(format!("{REPO}/src/{file}")).unwrap();
        assert!(
            !source.replace("option_env!", "").contains("env!("),
            "{file}"
        );
    }
}
