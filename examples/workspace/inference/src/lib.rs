//! Runs models with the `ort` crate. This crate's build script links ONNX Runtime for every program
//! that depends on it.

use std::path::Path;

use ort::session::Session;
use ort::value::Tensor;

// Any crate of the program may raise `ort`'s API level, by one of its `api-N` features.
mlfind::assert_api_level!("onnxruntime", ort::MINOR_VERSION);

/// Runs a model that takes one 3×2 tensor, such as `onnxruntime/datasets/mul_1.onnx` in the wheel.
pub fn run(model: &Path, input: [f32; 6]) -> ort::Result<Vec<f32>> {
    let mut session = Session::builder(&ort::init().build()?)?.commit_from_file(model)?;
    let outputs = session.run(ort::inputs![Tensor::from_array(([3, 2], input.to_vec()))?])?;
    Ok(outputs[0].try_extract_tensor::<f32>()?.1.to_vec())
}
