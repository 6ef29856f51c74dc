fn main() {
    // This needs the wheel onnxruntime-gpu, and no CUDA.
    mlfind::link("onnxruntime[cuda,lazy]>=1.19");
}
