fn main() {
    mlfind::link("onnxruntime>=1.17");
}
