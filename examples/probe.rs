//! The command `mlfind`, as an example, so that a checkout can run it without installing anything.

#[path = "../src/bin/mlfind/main.rs"]
mod command;

fn main() -> std::process::ExitCode {
    command::main()
}
