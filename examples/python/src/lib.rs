//! A Python extension that ships no ONNX Runtime: it uses whichever wheel its Python has.

use std::error::Error;
use std::path::{Path, PathBuf};

use ort::session::Session;
use ort::value::Tensor;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

fn infer(model: &Path, input: Vec<f32>) -> Result<(String, Vec<f32>), Box<dyn Error>> {
    let library = mlfind::load("onnxruntime>=1.20")?;
    let environment = ort::init_from(library.path())?.build()?;
    let mut session = Session::builder(&environment)?.commit_from_file(model)?;
    let outputs = session.run(ort::inputs![Tensor::from_array(([3, 2], input))?])?;
    let version = library
        .version()
        .map(ToString::to_string)
        .unwrap_or_default();
    Ok((version, outputs[0].try_extract_tensor::<f32>()?.1.to_vec()))
}

/// Runs a model that takes one 3×2 tensor. Returns ONNX Runtime's version, and the output.
#[pyfunction]
fn run(model: PathBuf, input: Vec<f32>) -> PyResult<(String, Vec<f32>)> {
    infer(&model, input).map_err(|error| PyRuntimeError::new_err(error.to_string()))
}

#[pymodule]
fn embedder(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(run, module)?)
}
