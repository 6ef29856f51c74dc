//! TensorRT's wheels.

use super::{VERIFY_CLEAN, set};
use crate::support::{Consumer, Tree, probe, says};

#[test]
#[ignore = "needs tensorrt"]
fn the_wheel_links_and_ships_its_builder_resource() {
    let tree = Tree::new();
    let build = r#"let library = mlfind::link("tensorrt[plugin,onnx-parser]==8.6.0");
        assert!(library.runtime_files().iter().any(|(name, _)| *name == "libnvinfer_builder_resource.so.8.6.0"));"#;
    let main = format!(
        r#"extern "C" {{ fn getInferLibVersion() -> i32; }} println!("{{}}", unsafe {{ getInferLibVersion() }}); {VERIFY_CLEAN}"#
    );
    let consumer = Consumer::new(&tree, "tensorrt_linked", build, &main)
        .at_run_time("load")
        .with(&[&set("VIRTUAL_ENV", "tensorrt")]);
    consumer.prints("8600");
    says(
        probe(
            &["--check", "tensorrt[plugin,onnx-parser]"],
            &consumer.variables,
        )
        .ok(),
        &["its plugins are registered"],
    );
}

#[test]
#[ignore = "needs tensorrt"]
fn the_lean_wheel_is_refused_as_that() {
    let refused = probe(
        &["tensorrt"],
        &Tree::new().variables(&[&set("VIRTUAL_ENV", "tensorrt-lean")]),
    );
    says(refused.stdout, &["it is the lean runtime"]);
}
