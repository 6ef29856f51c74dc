fn main() {
    let cuda = mlfind::link("cuda[nvcc?]>=11");
    if cuda.has("nvcc") {
        cuda.nvcc().file("src/double.cu").compile("double");
    }
    println!("cargo:rerun-if-changed=src/double.cu");
}
