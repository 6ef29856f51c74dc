//! `--program`: whether a built program will start, and its bundle.

use std::path::Path;

use mlfind::{Finder, Program};

use super::json::{list, object, optional, text};
use super::options::{Format, Options};
use super::{Stop, bundle, say, say_progress};

/// Whether the program, or with `--bundle` its copy, will start.
pub(super) fn run(finder: &Finder, file: &Path, options: &Options) -> Result<bool, Stop> {
    let examined = examine(finder, file, options);
    match (&examined, options.format) {
        (Ok(program), Format::Json) => say(&as_json(program)),
        (Ok(program), _) => say(&as_text(program)),
        (Err(stop), Format::Json) => say(&json_report(
            file,
            Vec::new(),
            vec![text(&stop.why)],
            Vec::new(),
            Vec::new(),
        )),
        (Err(_), _) => {}
    }
    Ok(examined?.problems().is_empty())
}

fn examine(finder: &Finder, file: &Path, options: &Options) -> Result<Program, Stop> {
    let program = Program::examine(finder, file)?;
    let Some(dir) = &options.bundle else {
        return Ok(program);
    };
    let libraries = program
        .files_to_ship()
        .map_err(|why| format!("can't bundle {}: {why}", file.display()))?;
    let name = file
        .file_name()
        .and_then(|name| name.to_str())
        .ok_or(format!("{file:?} has no name in UTF-8"))?;
    let mut files: Vec<(&str, &Path)> = libraries
        .iter()
        .map(|(name, file)| (name.as_str(), file.as_path()))
        .collect();
    files.push((name, program.path()));
    bundle::copy(files, dir, &|line| say_progress(options.format, line))?;
    Ok(Program::examine(finder, &dir.join(name))?)
}

fn as_text(program: &Program) -> String {
    let verdict = if program.problems().is_empty() {
        "will start here"
    } else {
        "will not start here as it was built to"
    };
    let mut lines = vec![format!("{} {verdict}", program.path().display())];
    for (name, version, path) in program.sdks() {
        let version = version.map_or("?".to_owned(), ToString::to_string);
        lines.push(format!("  {name} {version}  {}", path.display()));
    }
    lines.extend(
        program
            .problems()
            .iter()
            .map(|problem| format!("  {problem}")),
    );
    lines.extend(
        program
            .warnings()
            .iter()
            .map(|warning| format!("  warning: {warning}")),
    );
    for (index, fix) in program.fixes().iter().enumerate() {
        lines.push(format!(
            "  {}: {fix}",
            if index == 0 { "fix" } else { " or" }
        ));
    }
    lines
        .iter()
        .map(|line| line.replace(char::is_control, "?") + "\n")
        .collect()
}

fn as_json(program: &Program) -> String {
    let sdks = program.sdks().into_iter().map(|(name, version, path)| {
        object(&[
            ("name", text(name)),
            ("version", optional(version)),
            ("path", text(path.display())),
        ])
    });
    json_report(
        program.path(),
        sdks.collect(),
        program.problems().iter().map(text).collect(),
        program.warnings().iter().map(text).collect(),
        program.fixes().iter().map(text).collect(),
    )
}

/// The report has the same keys whether or not the file could be read. Each list's items are JSON.
fn json_report(
    file: &Path,
    sdks: Vec<String>,
    problems: Vec<String>,
    warnings: Vec<String>,
    fixes: Vec<String>,
) -> String {
    let fields = [
        ("format", "1".to_owned()),
        ("program", text(file.display())),
        ("starts", problems.is_empty().to_string()),
        ("sdks", list(sdks)),
        ("problems", list(problems)),
        ("warnings", list(warnings)),
        ("fixes", list(fixes)),
    ];
    object(&fields) + "\n"
}
