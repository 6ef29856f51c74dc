fn main() {
    // `cargo run` and `cargo test` work without this. With it, the program starts on its own too.
    mlfind::inherit();
}
