fn main() {
    mlfind::link("cuda>=11");
}
