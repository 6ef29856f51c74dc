//! `--check`: a tiny program for each SDK, all at once.

use std::path::Path;
use std::thread;

use super::console::{Console, coloured};
use crate::api::Library;
use crate::spec::{one_line, show};

/// What a check's program answered, or why the check failed.
pub(super) type CheckResult = Result<String, String>;

/// One result for each library, in their order; each is shown as it arrives.
pub(super) fn run(
    libraries: &[&Library],
    keep: Option<&Path>,
    console: &Console,
) -> Result<Vec<CheckResult>, String> {
    let scratch;
    let dir = match keep {
        Some(dir) => dir,
        None => {
            scratch = tempfile::tempdir()
                .map_err(|error| format!("can't make a temporary folder: {error}"))?;
            scratch.path()
        }
    };
    let prove = |library: &Library| {
        let check = match library.prove(dir) {
            Ok(Some(answer)) => Ok(answer),
            Ok(None) => {
                let mut said = "compiled and linked; not run, as it is a cross build".to_owned();
                let plan = library.selection().map(|selection| &selection.load_plan);
                if let Some(plan) = plan.filter(|plan| !plan.left_to_device.is_empty()) {
                    said += &format!(
                        "; the device must have {}",
                        one_line(&plan.left_to_device.join(", "))
                    );
                }
                Ok(said)
            }
            Err(error) => Err(error.to_string()),
        };
        console.progress(&match &check {
            Ok(answer) => format!("check {}: ok, {answer}\n", library.name()),
            Err(why) => coloured(&format!("check {}: FAILED, {why}", library.name())),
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
    if let Some(dir) = keep {
        console.progress(&format!("the sources and commands are in {}\n", show(dir)));
    }
    Ok(checks)
}
