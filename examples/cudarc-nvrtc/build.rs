fn main() {
    // cudarc tells the linker `-lnvrtc`. No wheel has a file of that name, so mlfind supplies one.
    mlfind::link("cuda[nvrtc]==12.*");
}
