//! `MLFIND_DEFER`: `cargo check` passes, and the link fails.

use crate::projects::{CAPI, LINK};
use crate::support::*;

#[test]
fn with_defer_check_passes_and_a_link_fails_with_the_reason() {
    let tree = Tree::new();
    let build = r#"assert!(mlfind::link("onnxruntime[cuda]").path().as_os_str().is_empty());"#;
    let consumer = Consumer::new(
        &tree,
        "deferred",
        build,
        "#[cfg(not(mlfind_onnxruntime_cuda))] compile_error!(\"no cfg\");",
    );
    let consumer = consumer.with(&["ONNXRUNTIME_ROOT=/nope"]);
    says(consumer.build().failed(), &["MLFIND_DEFER=1 lets check"]);
    let consumer = consumer.with(&["ONNXRUNTIME_ROOT=/nope", "MLFIND_DEFER=1"]);
    let checked = run(&mut consumer.cargo(&["check"]));
    says(&checked.stderr, &["no onnxruntime[cuda] fits"]);
    checked.ok();
    says(
        consumer.build().failed(),
        &[
            "no onnxruntime[cuda] fits",
            "MLFIND_DEFER_is_set_and_mlfind_found_no_onnxruntime",
        ],
    );
}

#[test]
fn with_defer_a_shim_that_needs_the_headers_does_not_stop_check() {
    let tree = Tree::new();
    tree.file("shim.cpp", "#include <armnn/ArmNN.hpp>\n");
    let consumer = Consumer::new(
        &tree,
        "deferred_shim",
        r#"mlfind::link("armnn").cc().file("@/shim.cpp").compile("shim");"#,
        "",
    );
    let consumer = consumer.with(&["ARMNN_ROOT=/nope", "MLFIND_DEFER=1"]);
    run(&mut consumer.cargo(&["check"])).ok();
    says(consumer.build().failed(), &["no armnn fits"]);
}

#[test]
fn with_defer_the_build_passes_once_the_fix_has_been_run() {
    let tree = Tree::new();
    let consumer = Consumer::new(&tree, "deferred_fix", LINK, "")
        .with(&["MLFIND_DEFER=1", "PKG_CONFIG_SYSROOT_DIR=@/root"]);
    says(consumer.build().failed(), &["MLFIND_DEFER_is_set"]);
    tree.onnxruntime(&format!("deferred_fix/.venv/{CAPI}"), "1.23.2");
    consumer.build().ok();
    assert!(!consumer.reruns());
}
