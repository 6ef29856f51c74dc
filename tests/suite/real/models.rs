//! The table of what each ONNX Runtime loads, against real wheels.

use super::{first_fix, sdk};
use crate::support::models::onnx;
use crate::support::{Consumer, Linker, Tree, command, run, says};

/// Prints, for each model that it is given, whether it loads. The numbers are places in `OrtApi`.
const LOAD_EACH: &str = r#"unsafe {
    use std::mem::transmute;
    let base: extern "C" fn() -> &'static [extern "C" fn(u32) -> &'static [usize; 11]; 1] = transmute(symbol);
    let api = base()[0](17);
    let mut environment = 0;
    let mut options = 0;
    transmute::<_, extern "C" fn(i32, *const u8, &mut usize) -> usize>(api[3])(4, "test\0".as_ptr(), &mut environment);
    transmute::<_, extern "C" fn(&mut usize) -> usize>(api[10])(&mut options);
    let create: extern "C" fn(usize, *const u8, usize, &mut usize) -> usize = transmute(api[7]);
    for model in std::env::args().skip(1) {
        println!("{}", create(environment, (model + "\0").as_ptr(), options, &mut 0) == 0);
    }
}"#;

#[test]
#[ignore = "needs wheels"]
fn five_wheels_load_just_the_models_that_mlfind_lets_them() {
    let tree = Tree::new();
    let levels = (9..=15)
        .map(|ir| (ir, 13))
        .chain((19..=29).map(|opset| (9, opset)));
    let models: Vec<_> = levels
        .map(|(ir, opset)| {
            tree.file(&format!("{ir}-{opset}"), onnx(ir, opset))
                .at(&format!("{ir}-{opset}"))
        })
        .collect();
    let main = format!(
        r#"let symbol = mlfind::load("onnxruntime").unwrap().symbol("OrtGetApiBase").unwrap(); {LOAD_EACH}"#
    );
    let consumer = Consumer::new(&tree, "loads_models", "", &main).at_run_time("load");
    for wheel in ["", "-1.20.1", "-1.22.1", "-1.24.4", "-1.32.0"] {
        let venv = [("VIRTUAL_ENV", sdk(&format!("onnxruntime{wheel}")))];
        let loaded = run(consumer
            .built(Linker::Default)
            .envs(venv.clone())
            .args(&models))
        .ok();
        let fits = |model| {
            mlfind::Finder::new()
                .env(venv.clone())
                .model(model)
                .find("onnxruntime")
                .is_ok()
        };
        assert_eq!(
            loaded,
            models
                .iter()
                .map(|model| format!("{}\n", fits(model)))
                .collect::<String>(),
            "{wheel}"
        );
    }
}

#[test]
#[ignore = "needs wheels"]
fn ir_version_12_stops_a_build_on_1_23_and_the_fix_works_as_printed() {
    let tree = Tree::new();
    let main = format!(
        r#"extern "C" {{ fn OrtGetApiBase(); }} let symbol = OrtGetApiBase as *const (); {LOAD_EACH}"#
    );
    let consumer = Consumer::new(
        &tree,
        "ir_12",
        r#"mlfind::Finder::new().model("model.onnx").link("onnxruntime");"#,
        &main,
    );
    tree.file("ir_12/model.onnx", onnx(12, 13));
    run(command("cp")
        .arg("-r")
        .arg(sdk("onnxruntime"))
        .arg(tree.at("ir_12/.venv")))
    .ok();
    let message = consumer.build().failed();
    says(
        &message,
        &["model.onnx has IR version 12", "1.23.2 is older than 1.24"],
    );
    run(command("sh").args(["-c", first_fix(&message)])).ok();
    assert_eq!(
        run(consumer
            .built(Linker::Default)
            .arg(tree.at("ir_12/model.onnx")))
        .ok(),
        "true\n"
    );
}
