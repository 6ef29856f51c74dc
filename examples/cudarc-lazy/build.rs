fn main() {
    // cudarc tells the linker `-lcuda -lnvrtc`. With `lazy`, the program needs neither to start.
    mlfind::link("cuda[lazy,driver,nvrtc]==12.*");
}
