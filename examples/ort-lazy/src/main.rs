//! One binary that runs a model on the GPU if there is one, and else on the CPU. The wheel's
//! `onnxruntime/datasets/mul_1.onnx` is a model that takes this 3×2 tensor.

use std::error::Error;
use std::ffi::OsStr;

use ort::environment::Environment;
use ort::session::Session;
use ort::value::Tensor;

fn on_gpu(environment: &Environment, model: &OsStr) -> Result<Session, Box<dyn Error>> {
    // This loads CUDA and cuDNN for the provider, which may crash if it is added without them.
    let gpu = mlfind::load_lazy!("onnxruntime")?.gpu()?;
    println!("using {gpu}");
    let provider = ort::ep::CUDA::default().with_device_id(gpu.index() as i32);
    let providers = [provider.build().error_on_failure()];
    let mut builder = Session::builder(environment)?.with_execution_providers(providers)?;
    Ok(builder.commit_from_file(model)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let model = std::env::args_os()
        .nth(1)
        .ok_or("give it the path of mul_1.onnx")?;
    let environment = ort::init().build()?;
    let mut session = on_gpu(&environment, &model).or_else(|why| {
        println!("using the CPU. {why}");
        Session::builder(&environment)?.commit_from_file(&model)
    })?;
    let input = vec![1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0];
    let outputs = session.run(ort::inputs![Tensor::from_array(([3, 2], input.clone()))?])?;
    let output = outputs[0].try_extract_tensor::<f32>()?.1;
    println!("the model turns {input:?} into {output:?}");
    Ok(())
}
