//! Source 3: the active Python or conda environment.

use std::path::{Path, PathBuf};

use super::{Batch, Search, Source, typed};
use crate::inspect::read_text;

pub(super) fn batches(search: &Search) -> Vec<Batch> {
    let mut batches = Vec::new();
    for name in ["VIRTUAL_ENV", "CONDA_PREFIX"] {
        if let Some(prefix) = search
            .env
            .get(name)
            .and_then(|value| typed::one(&value, &search.env))
        {
            batches.push(Batch::new(Source::Environment, name, vec![prefix.path]));
        }
    }
    if let Some(package) = search.env.peek("CARGO_MANIFEST_DIR").map(PathBuf::from) {
        let workspace = workspace(&package).filter(|workspace| *workspace != package);
        for venv in [Some(&*package), workspace]
            .into_iter()
            .flatten()
            .map(|folder| folder.join(".venv"))
        {
            if venv.is_dir() {
                batches.push(Batch::new(Source::Environment, ".venv", vec![venv]));
            }
        }
    }
    batches
}

/// The nearest folder whose manifest has a `[workspace]` table, as Cargo finds it.
fn workspace(package: &Path) -> Option<&Path> {
    let opens_table = |line: &str| {
        let name = line.trim_start().strip_prefix('[').map(str::trim_start);
        name.and_then(|name| name.strip_prefix("workspace"))
            .is_some_and(|rest| rest.starts_with([']', '.', ' ']))
    };
    let is_root = |folder: &&Path| {
        read_text(&folder.join("Cargo.toml")).is_some_and(|t| t.lines().any(opens_table))
    };
    package.ancestors().find(is_root)
}
