fn main() {
    let armnn = mlfind::link("armnn[headers]");
    armnn
        .cc()
        .warnings(false)
        .file("src/shim.cpp")
        .compile("shim");
    println!("cargo:rerun-if-changed=src/shim.cpp");

    // Debian ships the backends as plugins, and Arm NN must be told where they are.
    let backends = armnn
        .plugin_dirs()
        .first()
        .map(|dir| dir.display().to_string());
    println!(
        "cargo:rustc-env=ARMNN_BACKENDS={}",
        backends.unwrap_or_default()
    );
}
