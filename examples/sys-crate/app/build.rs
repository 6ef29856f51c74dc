fn main() {
    // The program starts without this too, naming its libraries by their full paths. With it, it
    // has a run path instead, and so can fall back on the system's copies on another machine.
    mlfind::inherit();
}
