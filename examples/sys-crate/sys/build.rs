fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bindings = mlfind::link("onnxruntime[headers]")
        .bindgen()
        .header_contents("api.h", "#include <onnxruntime_c_api.h>")
        .allowlist_item("OrtGetApiBase|ORT_API_VERSION")
        .generate_comments(false)
        .generate()?;
    Ok(bindings
        .write_to_file(std::path::Path::new(&std::env::var("OUT_DIR")?).join("bindings.rs"))?)
}
