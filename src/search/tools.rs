//! Source 4: what the tools on `PATH` imply.

use std::path::PathBuf;

use super::disk::{self, parent};
use super::process::{self, PATIENCE};
use super::{Batch, Search, Source};
use crate::inspect::read_text;
use crate::sdk::Sdk;

/// A tool that is smaller than this may be a script around the real one.
const LARGEST_WRAPPER: u64 = 16 << 10;

pub(super) fn batches(search: &Search, sdk: &Sdk) -> Vec<Batch> {
    let mut batches = Vec::new();
    if let Some(tool) = sdk
        .layout
        .tool
        .or(sdk.toolkit.and_then(|toolkit| toolkit.layout.tool))
    {
        for root in roots_around(search, tool) {
            batches.push(Batch::new(
                Source::Path,
                &format!("{tool} on PATH"),
                vec![root],
            ));
        }
    }
    // This machine's Python has this machine's wheels.
    if search.is_native && !sdk.versions.wheel.is_empty() {
        let paths = search.python_paths.get_or_init(|| python_paths(search));
        batches.extend(
            (!paths.is_empty()).then(|| Batch::new(Source::Path, "python3 on PATH", paths.clone())),
        );
    }
    batches
}

/// The tool may be a link to the real one, a link to ccache, or a script: each implies a root, and
/// the files there decide.
fn roots_around(search: &Search, tool: &str) -> Vec<PathBuf> {
    let mut programs = Vec::new();
    for found in search.env.which_all(tool) {
        programs.extend(disk::real(&found));
        if found
            .metadata()
            .is_ok_and(|metadata| metadata.len() < LARGEST_WRAPPER)
        {
            let script = read_text(&found).unwrap_or_default();
            let words = script
                .split(|c: char| c.is_whitespace() || "\"'=".contains(c))
                .map(PathBuf::from);
            programs.extend(words.filter(|word| word.is_absolute() && word.ends_with(tool)));
        }
        programs.push(found);
    }
    programs.retain(|program| program.file_stem().is_some_and(|name| name == tool));
    let mut roots: Vec<PathBuf> = programs
        .iter()
        .map(|program| parent(parent(program)).to_owned())
        .collect();
    roots.dedup();
    roots
}

fn python_paths(search: &Search) -> Vec<PathBuf> {
    let Some(python) = search
        .env
        .which("python3")
        .or_else(|| search.env.which("python"))
    else {
        return Vec::new();
    };
    // `sys` is built in, so no file in the current folder can stand in for it.
    let mut command = search.env.command(python.as_os_str());
    command
        .args(["-c", "import sys; print(*sys.path, sep='\\n')"])
        .env("PYTHONIOENCODING", "utf-8");
    match process::run(&mut command, PATIENCE) {
        Ok(output) => {
            let paths = output.stdout.lines().map(PathBuf::from);
            paths
                .filter(|path| path.is_absolute() && disk::strip(path, "*-packages").is_some())
                .collect()
        }
        Err(why) => {
            search.note(format!("python3 {why}"));
            Vec::new()
        }
    }
}
