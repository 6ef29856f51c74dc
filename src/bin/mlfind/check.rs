//! `--check`: a tiny program for each SDK, all at once.

use std::path::{Path, PathBuf};
use std::{fs, io, thread};

use mlfind::Library;

/// What a check's program answered, or why the check failed.
pub(super) type Check = Result<String, String>;

/// One result for each library, in their order; each is shown as it arrives.
pub(super) fn run(
    libraries: &[&Library],
    keep: Option<&Path>,
    show: &(dyn Fn(&str) + Sync),
) -> Result<Vec<Check>, String> {
    let dir = keep.map_or_else(scratch, |dir| Ok(dir.to_owned()));
    let dir = dir.map_err(|error| format!("can't make a temporary folder: {error}"))?;
    let prove = |library: &Library| {
        let check = match library.prove(&dir) {
            Ok(answer) => Ok(answer
                .unwrap_or_else(|| "compiled and linked; not run, as it is a cross build".into())),
            Err(error) => Err(error.to_string()),
        };
        show(&match &check {
            Ok(answer) => format!("check {}: ok, {answer}\n", library.name()),
            Err(why) => format!("check {}: FAILED, {why}\n", library.name()),
        });
        check
    };
    let checks = thread::scope(|scope| {
        let running: Vec<_> = libraries
            .iter()
            .map(|library| scope.spawn(|| prove(library)))
            .collect();
        running
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|_| Err("it panicked".into())))
            .collect()
    });
    match keep {
        Some(dir) => show(&format!(
            "the sources and commands are in {}\n",
            dir.display()
        )),
        None => drop(fs::remove_dir_all(&dir)),
    }
    Ok(checks)
}

/// A folder that was not there before, so that no one else has a hand in it.
fn scratch() -> io::Result<PathBuf> {
    let time = std::time::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_nanos();
    let dir = std::env::temp_dir().join(format!("mlfind-check-{}-{time}", std::process::id()));
    fs::create_dir(&dir).map(|()| dir)
}
