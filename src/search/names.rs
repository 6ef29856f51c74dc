//! How libraries are named on each system.

use std::path::{Path, PathBuf};

use super::Search;
use super::disk::file_name;
use crate::inspect::Kind;
use crate::target::{Format, Target};
use crate::text::dotted;

pub(crate) struct Name {
    /// `.lib` is taken for an import library; only its contents tell it from a static one.
    pub(crate) kind: Kind,
    pub(crate) numbers: Vec<u64>,
}

/// Reads `name` as one of the names of the library `stem`, for any system.
pub(crate) fn parse(name: &str, stem: &str) -> Option<Name> {
    let after = |name: &'_ str| {
        name.get(..stem.len())
            .filter(|start| start.eq_ignore_ascii_case(stem))
            .map(str::len)
    };
    let name = name.strip_prefix("lib").unwrap_or(name);
    let rest = name[after(name)?..].to_ascii_lowercase();
    let numbers = |text: &str, separator| match text {
        "" => Some(Vec::new()),
        _ => dotted(text.strip_prefix(separator)?),
    };
    let (kind, numbers) = if let Some(rest) = rest.strip_prefix(".so") {
        (Kind::Shared, numbers(rest, '.')?)
    } else if let Some(rest) = rest.strip_suffix(".dylib") {
        (Kind::Shared, numbers(rest, '.')?)
    } else if rest == ".a" {
        (Kind::Archive, Vec::new())
    } else {
        let endings = [
            (".dll", Kind::Shared),
            (".lib", Kind::Import),
            (".dll.a", Kind::Import),
        ];
        let (rest, kind) = endings
            .iter()
            .find_map(|(ending, kind)| Some((rest.strip_suffix(ending)?, *kind)))?;
        let rest = rest.strip_prefix("64").unwrap_or(rest);
        let rest = rest.strip_suffix("_0").unwrap_or(rest);
        match numbers(rest, '_')?.as_slice() {
            // `cudart64_110.dll` is 11.0, and `cupti64_2025.3.1.dll` is numbered by year.
            [number @ 100..1000] => (kind, vec![number / 10, number % 10]),
            [year, ..] if *year >= 1000 => (kind, Vec::new()),
            numbers => (kind, numbers.to_vec()),
        }
    };
    Some(Name { kind, numbers })
}

/// The plainest name of a library, for messages.
pub(crate) fn plain(stem: &str, kind: Kind, target: &Target) -> String {
    match (kind, target.format()) {
        (Kind::Shared, Format::Elf) => format!("lib{stem}.so"),
        (Kind::Shared, Format::MachO) => format!("lib{stem}.dylib"),
        (Kind::Shared, Format::Pe) => format!("{stem}.dll"),
        _ if target.env == "msvc" || kind == Kind::Import => format!("{stem}.lib"),
        _ => format!("lib{stem}.a"),
    }
}

/// Stubs have every symbol and no code. Only the folder's name gives them away.
pub(crate) fn holds_stubs(dir: &Path) -> bool {
    file_name(dir) == "stubs"
}

impl Search {
    /// The files of the library `stem` in `dir`, those with the highest numbers first.
    pub(crate) fn named(&self, dir: &Path, stem: &str) -> Vec<(PathBuf, Name)> {
        let bare = stem.to_lowercase();
        let prefixed = format!("lib{bare}");
        let mut found: Vec<(PathBuf, Name)> = Vec::new();
        for (lower, name) in &self.list(dir).names {
            if lower.starts_with(&prefixed) || lower.starts_with(&bare) {
                if let Some(parsed) = parse(lower, stem) {
                    let path = dir.join(name);
                    let at = found.partition_point(|(other, name)| {
                        (&name.numbers, other) > (&parsed.numbers, &path)
                    });
                    found.insert(at, (path, parsed));
                }
            }
        }
        found
    }
}
