//! Finds ONNX Runtime when the program runs, and hands it to `ort`. There is no build script.

use ort::session::Session;
use ort::value::Tensor;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let library = mlfind::find("onnxruntime>=1.17")?;
    let environment = ort::init_from(library.path())?.build()?;
    println!("ONNX Runtime from {}", library.path().display());

    let model = std::env::args_os()
        .nth(1)
        .ok_or("give it the path of the wheel's datasets/mul_1.onnx")?;
    let input = vec![1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0];
    let mut session = Session::builder(&environment)?.commit_from_file(model)?;
    let outputs = session.run(ort::inputs![Tensor::from_array(([3, 2], input.clone()))?])?;
    println!(
        "the model turns {input:?} into {:?}",
        outputs[0].try_extract_tensor::<f32>()?.1
    );
    Ok(())
}
