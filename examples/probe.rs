//! The command `mlfind`, as an example, so that a checkout can run it without installing anything.

fn main() -> std::process::ExitCode {
    mlfind::command()
}
