//! Compiles a kernel with NVRTC, through `cudarc`. That takes no GPU.

const KERNEL: &str =
    r#"extern "C" __global__ void twice(float *numbers) { numbers[threadIdx.x] *= 2; }"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let ptx = cudarc::nvrtc::compile_ptx(KERNEL)?.to_src();
    let entry = ptx.lines().find(|line| line.contains(".entry"));
    println!("NVRTC made {}", entry.ok_or("the PTX has no kernel")?);
    Ok(())
}
