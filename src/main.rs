//! The command `mlfind`.

fn main() -> std::process::ExitCode {
    mlfind::command()
}
