//! What the tools on `PATH` imply.

use std::path::PathBuf;

use super::{Batch, Source};
use crate::formats::read_text;
use crate::spec::Sdk;
use crate::system::{Machine, disk, parent};

/// A tool that is smaller than this may be a script around the real one.
const LARGEST_WRAPPER: u64 = 16 << 10;

pub(super) fn batches(machine: &Machine, sdk: &Sdk) -> Vec<Batch> {
    let mut batches = Vec::new();
    if let Some(tool) = sdk
        .layout
        .tool
        .or(sdk.built_on.and_then(|toolkit| toolkit.layout.tool))
    {
        for root in roots_around(machine, tool) {
            batches.push(Batch::new(
                Source::Path,
                &format!("{tool} on PATH"),
                vec![root],
            ));
        }
    }
    // This machine's Python has this machine's wheels.
    if machine.is_native && !sdk.versions.wheel.is_empty() {
        let paths = machine.python_packages();
        if !paths.is_empty() {
            batches.push(Batch::new(Source::Path, "python3 on PATH", paths.to_vec()));
        }
    }
    batches
}

/// The tool may be a link to the real one, a link to ccache, or a script: each implies a root, and
/// the files there decide.
fn roots_around(machine: &Machine, tool: &str) -> Vec<PathBuf> {
    let mut programs = Vec::new();
    for found in machine.env.which_all(tool) {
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
