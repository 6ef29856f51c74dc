//! Loads the CUDA runtime when the program runs. `cudarc` then asks for it by name, and gets that
//! one.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cuda = mlfind::load("cuda==12.*")?;
    let version = cudarc::runtime::result::version::get_runtime_version()?;
    println!(
        "cudarc sees CUDA runtime {version}, from {}",
        cuda.path().display()
    );
    Ok(())
}
