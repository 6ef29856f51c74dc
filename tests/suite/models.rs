//! Model files, and the bounds that follow from them.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};

use mlfind::{Error, Model};

use crate::support::models::{
    IR, external_tensor, field, onnx, onnx_with, opset, ort, plan, safetensors, tflite,
    tflite_with_buffer, varint, zip,
};
use crate::support::{Consumer, Random, Tree, probe, refused, says};

fn open(tree: &Tree, bytes: impl AsRef<[u8]>) -> Result<Model, Error> {
    Model::open(tree.file("model.xml", bytes).at("model.xml"))
}

fn every_format() -> Vec<(Vec<u8>, &'static str, &'static str)> {
    vec![
        (onnx(6, 11), "onnx", "onnxruntime"),
        (onnx(10, 21), "onnx", "onnxruntime>=1.18"),
        (onnx(12, 13), "onnx", "onnxruntime>=1.24"),
        (onnx(14, 29), "onnx", "onnxruntime>=1.33"),
        (
            [
                onnx(9, 13),
                opset("ai.onnx.ml", 4),
                opset("com.microsoft", 99),
            ]
            .concat(),
            "onnx",
            "onnxruntime>=1.17",
        ),
        (
            [onnx(9, 13), opset("ai.onnx", 22)].concat(),
            "onnx",
            "onnxruntime>=1.21",
        ),
        (ort(22), "ort", "onnxruntime>=1.21"),
        (ort(13), "ort", "onnxruntime"),
        (plan([8, 6, 1, 6], 32), "tensorrt", "tensorrt>=8.6.1"),
        (
            [&b"\x02\0\0\0{}"[..], &plan([10, 3, 0, 1], 32)].concat(),
            "tensorrt",
            "tensorrt>=10.3.0",
        ),
        (b"ptrt....".to_vec(), "tensorrt", "tensorrt"),
        (
            zip(&["m/data.pkl", "m/code/x.py", "m/constants.pkl"]),
            "torchscript",
            "libtorch",
        ),
        (zip(&["m/data.pkl"]), "torch-weights", ""),
        (
            zip(&["m/data/constants.pkl", "m/archive_format"]),
            "pt2",
            "",
        ),
        (IR.into(), "openvino", "openvino"),
        (b"\x1c\0\0\0TFL3".to_vec(), "tflite", ""),
        (tflite(), "tflite", ""),
        (b"GGUF\x03\0\0\0".to_vec(), "gguf", ""),
        (b"\x08\0\0\0\0\0\0\0{\"a\":{}}".to_vec(), "safetensors", ""),
        (safetensors(), "safetensors", ""),
    ]
}

#[test]
fn each_format_is_named_with_its_requirement() {
    let tree = Tree::new();
    tree.file("model.bin", [0; 16]);
    for (bytes, format, requirement) in every_format() {
        let model = open(&tree, bytes).unwrap();
        assert_eq!(
            (
                model.format(),
                model
                    .requirement()
                    .map(ToString::to_string)
                    .unwrap_or_default()
                    .as_str()
            ),
            (format, requirement)
        );
    }
}

#[test]
fn what_is_no_whole_model_gets_its_own_cause_and_cure() {
    let tree = Tree::new();
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 90387606\n";
    let external = onnx_with(9, 13, &external_tensor());
    let cases: [(Vec<u8>, [&str; 2]); 9] = [
        (pointer.into(), ["Git LFS pointer", "git lfs pull"]),
        (
            "\u{feff}\n <!DOCTYPE HTML><html>".into(),
            ["web page", "the file itself"],
        ),
        (Vec::new(), ["is empty", "again"]),
        (
            onnx(9, 13)[..30].into(),
            ["cut off: it has 30 bytes of at least", "again"],
        ),
        (plan([8, 6, 1, 6], 99), ["32 bytes of at least 99", "again"]),
        (zip(&["m/data.pkl"])[..40].into(), ["cut off", "again"]),
        (
            "just some text".into(),
            ["no format that mlfind knows", "the model itself"],
        ),
        (
            external.clone(),
            ["weights.data, which is missing", "it comes with the model"],
        ),
        (
            IR.into(),
            ["model.bin, which is missing", "it comes with the model"],
        ),
    ];
    for (bytes, words) in cases {
        says(open(&tree, bytes).unwrap_err(), &words);
    }
    says(
        open(tree.file("weights.data", [0; 119]), &external).unwrap_err(),
        &["119 bytes of at least 120"],
    );
    says(
        open(tree.file("weights.data", pointer), &external).unwrap_err(),
        &["weights.data, which is a Git LFS pointer"],
    );
    open(tree.file("weights.data", [0; 120]), &external).unwrap();
}

#[test]
fn a_file_that_lacks_only_its_last_byte_is_cut_off() {
    let tree = Tree::new();
    for mut bytes in [onnx(9, 13), ort(21), tflite(), safetensors()] {
        open(&tree, &bytes).unwrap();
        bytes.pop();
        says(open(&tree, &bytes).unwrap_err(), &["cut off"]);
    }
    let vtable_is_past_the_end = b"\x08\0\0\0TFL3\xa2\x31\xd8\xff\x14\0\0\0";
    says(
        open(&tree, vtable_is_past_the_end).unwrap_err(),
        &["cut off"],
    );
}

#[test]
fn a_model_bounds_the_call_and_is_named_as_the_reason() {
    let tree = Tree::new();
    tree.onnxruntime("venv/lib", "1.23.2")
        .file("fits.onnx", onnx(11, 23))
        .file("new.onnx", onnx(12, 13))
        .file("beyond.onnx", onnx(14, 29));
    let find = |model: &str, requirement: &str, more: &str| {
        tree.finder(&["VIRTUAL_ENV=@/venv", more])
            .model(tree.at(model))
            .find(requirement)
    };
    find("fits.onnx", "onnxruntime", "A=").unwrap();
    let words = [
        "because the model",
        "new.onnx has IR version 12",
        "onnxruntime>=1.24",
        "at most opset 23 and IR version 11",
    ];
    refused(find("new.onnx", "onnxruntime", "A="), &words);
    refused(
        find("new.onnx", "onnxruntime<1.24", "A="),
        &["rules out the model", "IR version 12"],
    );
    let beyond = refused(
        find("beyond.onnx", "onnxruntime", "A="),
        &["a later ONNX Runtime than 1.32", "fix: export"],
    );
    assert_eq!(beyond.fixes().len(), 1);
    assert_eq!(
        find("beyond.onnx", "onnxruntime", "MLFIND_SKIP_CHECKS=1")
            .unwrap()
            .warnings()
            .len(),
        1
    );

    let machine = tree.machine(&["VIRTUAL_ENV=@/venv"]);
    says(
        probe(&["--model", &tree.expand("@/fits.onnx")], &machine).ok(),
        &["onnx, needs onnxruntime>=1.23", "1.23.2"],
    );
    assert_eq!(
        probe(
            &[
                "--model",
                &tree.expand("@/fits.onnx"),
                "--model",
                &tree.expand("@/new.onnx")
            ],
            &machine
        )
        .code,
        Some(1)
    );
}

#[test]
fn a_plan_of_an_older_builder_is_a_warning() {
    let tree = Tree::new();
    tree.lib("trt/lib/libnvinfer.so.10.16.1")
        .build()
        .file("model.plan", plan([8, 6, 1, 6], 32));
    let library = tree
        .finder(&["TENSORRT_ROOT=@/trt"])
        .model(tree.at("model.plan"))
        .find("tensorrt")
        .unwrap();
    says(
        &library.warnings()[0],
        &["built by 8.6.1", "version-compatible"],
    );
}

#[test]
fn a_build_watches_its_model() {
    let tree = Tree::new();
    tree.onnxruntime("ort/lib", "1.23.2");
    let consumer = Consumer::new(
        &tree,
        "watches_model",
        r#"mlfind::Finder::new().model("m.onnx").link("onnxruntime");"#,
        "",
    );
    let consumer = consumer.with(&["ONNXRUNTIME_ROOT=@/ort"]);
    tree.file("watches_model/m.onnx", onnx_with(9, 13, &external_tensor()))
        .file("watches_model/weights.data", [0; 120]);
    consumer.build().ok();
    assert!(!consumer.reruns());
    tree.file(
        "watches_model/weights.data",
        "version https://git-lfs.github.com/spec/v1\n",
    );
    says(consumer.build().failed(), &["Git LFS pointer"]);
    tree.file("watches_model/m.onnx", onnx(12, 13));
    says(consumer.build().failed(), &["IR version 12"]);
}

#[test]
fn five_gigabytes_of_weights_are_stepped_over() {
    let tree = Tree::new();
    let size = 5_u64 << 30;
    let raw = [vec![0x4a], varint(size)].concat();
    let tensor = [vec![0x2a], varint(raw.len() as u64 + size), raw].concat();
    let head = [
        vec![0x08, 10, 0x3a],
        varint(tensor.len() as u64 + size),
        tensor,
    ]
    .concat();
    let mut file = File::create(tree.at("large.onnx")).unwrap();
    file.write_all(&head).unwrap();
    file.seek(SeekFrom::Current(size as i64)).unwrap();
    file.write_all(&opset("", 21)).unwrap();
    assert_eq!(
        Model::open(tree.at("large.onnx"))
            .unwrap()
            .requirement()
            .unwrap()
            .to_string(),
        "onnxruntime>=1.18"
    );
}

#[test]
fn no_damage_makes_a_reader_panic() {
    let tree = Tree::new();
    let mut random = Random(13);
    let mut samples: Vec<Vec<u8>> = every_format()
        .into_iter()
        .map(|(bytes, ..)| bytes)
        .collect();
    samples.push(onnx_with(9, 13, &external_tensor()));
    let mut opened = 0;
    let mut refused = 0;
    for _ in 0..6000 {
        let mut bytes = samples[random.below(samples.len())].clone();
        for _ in 0..=random.below(3) {
            let at = random.below(bytes.len());
            match random.below(4) {
                0 => bytes.truncate(at + 1),
                1 => drop(bytes.splice(at..at, [0xff; 9])),
                _ => bytes[at] = random.below(256) as u8,
            }
        }
        match open(&tree, bytes) {
            Ok(_) => opened += 1,
            Err(_) => refused += 1,
        }
    }
    assert!(
        opened > 500 && refused > 500,
        "{opened} opened, {refused} refused"
    );
}

#[test]
fn weights_with_no_length_or_in_a_function_or_after_the_flatbuffer_must_be_whole() {
    let tree = Tree::new();
    let location = field(
        13,
        [field(1, "location"), field(2, "weights.data")].concat(),
    );
    let thirty_floats = [vec![0x08, 5, 0x08, 6, 0x10, 1], location].concat();
    let function = field(7, field(5, field(5, &thirty_floats)));
    let in_a_function = [
        onnx(9, 13),
        varint(25 << 3 | 2),
        varint(function.len() as u64),
        function,
    ]
    .concat();
    for model in [onnx_with(9, 13, &field(5, &thirty_floats)), in_a_function] {
        open(tree.file("weights.data", [0; 120]), &model).unwrap();
        says(
            open(tree.file("weights.data", [0; 119]), &model).unwrap_err(),
            &["119 bytes of at least 120"],
        );
    }

    let mut model = tflite_with_buffer(100, 50);
    model.resize(150, 0);
    open(&tree, &model).unwrap();
    says(open(&tree, &model[..149]).unwrap_err(), &["cut off"]);
}

#[test]
fn a_format_that_is_not_read_through_is_called_not_checked() {
    let tree = Tree::new();
    tree.file("m.gguf", b"GGUF\x03\0\0\0")
        .onnxruntime("ort/lib", "1.22.0");
    let said = probe(&["--model", &tree.expand("@/m.gguf")], &tree.machine(&[]));
    says(said.stdout + &said.stderr, &["not checked"]);
}
