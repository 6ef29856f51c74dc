//! Runs a model with the `ort` crate. The wheel's `onnxruntime/datasets/mul_1.onnx` is one that
//! takes this 3×2 tensor.

use std::ffi::CStr;

use ort::session::Session;
use ort::value::Tensor;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // SAFETY: the library returns a static table, and that a static string.
    let version = unsafe { CStr::from_ptr(((*ort_sys::OrtGetApiBase()).GetVersionString)()) };
    println!("ONNX Runtime {}", version.to_string_lossy());

    let Some(model) = std::env::args_os().nth(1) else {
        println!("give it the path of mul_1.onnx to run that model");
        return Ok(());
    };
    let input = vec![1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0];
    let mut session = Session::builder(&ort::init().build()?)?.commit_from_file(model)?;
    let outputs = session.run(ort::inputs![Tensor::from_array(([3, 2], input.clone()))?])?;
    println!(
        "the model turns {input:?} into {:?}",
        outputs[0].try_extract_tensor::<f32>()?.1
    );
    Ok(())
}
