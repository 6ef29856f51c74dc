//! Runs a network of one ReLU layer on Arm NN's CpuRef backend.

use std::ffi::{CStr, CString, c_char, c_uint};
use std::path::PathBuf;
use std::{env, io};

unsafe extern "C" {
    fn shim_version() -> *const c_char;
    fn shim_relu(
        backends: *const c_char,
        input: *const f32,
        output: *mut f32,
        length: c_uint,
    ) -> bool;
}

/// A bundle has its backends beside the program. Otherwise they are where the build found them.
fn backends_dir() -> io::Result<PathBuf> {
    let beside = env::current_exe()?.with_file_name("");
    for entry in beside.read_dir()? {
        if entry?.file_name().to_string_lossy().contains("_backend.so") {
            return Ok(beside);
        }
    }
    Ok(env!("ARMNN_BACKENDS").into())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let backends = CString::new(backends_dir()?.into_os_string().into_encoded_bytes())?;
    let input = [-1.0, 0.0, 2.0];
    let mut output = [f32::NAN; 3];
    // SAFETY: both arrays have three numbers.
    if !unsafe { shim_relu(backends.as_ptr(), input.as_ptr(), output.as_mut_ptr(), 3) } {
        return Err("the network failed".into());
    }
    // SAFETY: it returns a string literal.
    let version = unsafe { CStr::from_ptr(shim_version()) }.to_string_lossy();
    println!("Arm NN {version}: ReLU of {input:?} is {output:?}");
    Ok(())
}
