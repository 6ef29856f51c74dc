//! Calls ONNX Runtime through the -sys crate.

use std::ffi::CStr;

use example_sys::{ORT_API_VERSION, OrtGetApiBase};

fn main() -> Result<(), &'static str> {
    // SAFETY: the library returns static tables and strings.
    unsafe {
        let base = &*OrtGetApiBase();
        let version = CStr::from_ptr(base.GetVersionString.ok_or("no GetVersionString")?());
        let api = base.GetApi.ok_or("no GetApi")?(ORT_API_VERSION)
            .as_ref()
            .ok_or("the library is older than its headers")?;
        let build = CStr::from_ptr(api.GetBuildInfoString.ok_or("no GetBuildInfoString")?());
        println!(
            "ONNX Runtime {} serves API {ORT_API_VERSION}",
            version.to_string_lossy()
        );
        println!("{}", build.to_string_lossy());
    }
    Ok(())
}
