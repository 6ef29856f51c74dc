//! Runs a network of one ReLU layer on Arm NN's CpuRef backend.

use std::ffi::{CStr, CString, c_char, c_uint};

unsafe extern "C" {
    fn shim_version() -> *const c_char;
    fn shim_relu(
        backends: *const c_char,
        input: *const f32,
        output: *mut f32,
        length: c_uint,
    ) -> bool;
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let backends = CString::new(env!("ARMNN_BACKENDS"))?;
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
