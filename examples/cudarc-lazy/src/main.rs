//! One binary that doubles some numbers on the GPU if there is one, and else on the CPU.

use std::error::Error;

use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};

const KERNEL: &str =
    r#"extern "C" __global__ void twice(float *numbers) { numbers[threadIdx.x] *= 2; }"#;

fn on_gpu(numbers: &[f32]) -> Result<Vec<f32>, Box<dyn Error>> {
    // No function of cudarc may be called before this has succeeded.
    let gpu = mlfind::load_lazy!("cuda")?.gpu()?;
    println!("using {gpu}");

    let context = CudaContext::new(gpu.index() as usize)?;
    let module = context.load_module(cudarc::nvrtc::compile_ptx(KERNEL)?)?;
    let twice = module.load_function("twice")?;
    let stream = context.default_stream();
    let mut on_device = stream.clone_htod(numbers)?;
    let one_block = LaunchConfig {
        grid_dim: (1, 1, 1),
        block_dim: (numbers.len() as u32, 1, 1),
        shared_mem_bytes: 0,
    };
    // SAFETY: the kernel takes one pointer, and each thread has a number of its own.
    unsafe {
        stream
            .launch_builder(&twice)
            .arg(&mut on_device)
            .launch(one_block)
    }?;
    Ok(stream.clone_dtoh(&on_device)?)
}

fn main() {
    let numbers = [1.0, 2.0, 3.0];
    let doubled = on_gpu(&numbers).unwrap_or_else(|why| {
        println!("using the CPU. {why}");
        numbers.iter().map(|number| number * 2.0).collect()
    });
    println!("twice {numbers:?} is {doubled:?}");
}
