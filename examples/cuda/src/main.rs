//! Prints the CUDA runtime's version, and the devices or why there are none. Where the toolkit has
//! its compiler, it also runs a kernel.

use std::ffi::{CStr, c_char, c_int};

const COMPUTE_MAJOR: c_int = 75;
const COMPUTE_MINOR: c_int = 76;

unsafe extern "system" {
    safe fn cudaRuntimeGetVersion(version: &mut c_int) -> c_int;
    safe fn cudaGetDeviceCount(count: &mut c_int) -> c_int;
    safe fn cudaDeviceGetAttribute(value: &mut c_int, attribute: c_int, device: c_int) -> c_int;
    safe fn cudaGetErrorString(status: c_int) -> *const c_char;
}

#[cfg(mlfind_cuda_nvcc)]
unsafe extern "C" {
    safe fn double_on_gpu(value: &mut c_int) -> c_int;
}

/// The number that a call writes, or its error.
fn ask(call: impl FnOnce(&mut c_int) -> c_int) -> Result<c_int, String> {
    let mut value = 0;
    match call(&mut value) {
        0 => Ok(value),
        // SAFETY: it returns a static string for any number.
        status => Err(format!(
            "{} (error {status})",
            unsafe { CStr::from_ptr(cudaGetErrorString(status)) }.to_string_lossy()
        )),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Is the library that was loaded as good as the one that this was built against?
    for warning in mlfind::built!().verify()? {
        println!("warning: {warning}");
    }
    match ask(|version| cudaRuntimeGetVersion(version)) {
        Ok(version) => println!("CUDA runtime {}.{}", version / 1000, version % 1000 / 10),
        Err(why) => println!("the CUDA runtime won't tell its version: {why}"),
    }
    match ask(|count| cudaGetDeviceCount(count)) {
        Ok(count) => {
            for device in 0..count {
                let attribute = |which| ask(|value| cudaDeviceGetAttribute(value, which, device));
                println!(
                    "device {device}: compute capability {}.{}",
                    attribute(COMPUTE_MAJOR)?,
                    attribute(COMPUTE_MINOR)?
                );
            }
        }
        Err(why) => println!("no devices: {why}"),
    }
    #[cfg(mlfind_cuda_nvcc)]
    match ask(|value| {
        *value = 21;
        double_on_gpu(value)
    }) {
        Ok(doubled) => println!("the kernel doubles 21 to {doubled}"),
        Err(why) => println!("the kernel is linked, and can't run: {why}"),
    }
    Ok(())
}
