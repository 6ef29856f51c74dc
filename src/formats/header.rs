//! The two things that are asked of a C header: its version macros, and what it includes.

use std::io::{BufRead, BufReader};
use std::path::Path;

use super::reader::{self, LIMIT};
use super::{FileError, Read};
use crate::spec::Map;

/// How many macros may stand between a version's name and its number.
const MAX_HOPS: usize = 16;

/// The branch of a conditional that a line of a header is in.
#[derive(PartialEq)]
enum Branch {
    Plain,
    /// Another branch may define the same macros.
    Doubtful,
    /// Under `#if 0`.
    Dead,
}

/// The values of the first set of macros that the header defines in full. A macro that is defined
/// with two values is no evidence, since the conditions around them are not evaluated; only `#if 0`
/// is.
pub(crate) fn macros(path: &Path, sets: &[&[&str]]) -> Read<Option<Vec<u64>>> {
    let mut defined = Map::default();
    let values = |defined: &Map<String>, set: &[&str]| -> Option<Vec<u64>> {
        set.iter().map(|name| value(defined, name)).collect()
    };
    // The conditionals that are open, the outermost first.
    let mut open: Vec<Branch> = Vec::new();
    directives(path, &mut |keyword, text| {
        match keyword {
            "if" | "ifdef" | "ifndef" if text == "0" => open.push(Branch::Dead),
            // An include guard, or a default such as `#ifndef VERSION`, has no rival.
            "ifndef" => open.push(Branch::Plain),
            "if" if text.starts_with("!defined") => open.push(Branch::Plain),
            "if" | "ifdef" => open.push(Branch::Doubtful),
            "else" | "elif" => {
                open.pop();
                open.push(Branch::Doubtful);
            }
            "endif" => drop(open.pop()),
            "define" if !open.contains(&Branch::Dead) => {
                let (name, value) = text.split_once([' ', '\t']).unwrap_or((text, ""));
                let known = defined.entry(name, value.trim().to_owned());
                if known != value.trim() {
                    known.clear();
                }
            }
            _ => return false,
        }
        // The version comes early in headers that run to 600 kB, so stop at the preferred set.
        !open.contains(&Branch::Doubtful)
            && sets
                .first()
                .is_some_and(|set| values(&defined, set).is_some())
    })?;
    Ok(sets.iter().find_map(|set| values(&defined, set)))
}

fn value<'a>(defined: &'a Map<String>, mut name: &'a str) -> Option<u64> {
    for _ in 0..MAX_HOPS {
        name = defined.get(name)?.trim_matches([' ', '\t', '(', ')', '"']);
        // Leading zeros are months, not octal.
        if let Ok(number) = name.trim_end_matches(['u', 'U', 'l', 'L']).parse::<u32>() {
            return Some(number.into());
        }
    }
    None
}

pub(crate) fn includes(path: &Path, other: &str) -> bool {
    let mut found = false;
    let read = directives(path, &mut |keyword, text| {
        found = keyword == "include" && text.trim_matches(['"', '<', '>']) == other;
        found
    });
    read.is_ok() && found
}

/// Gives `done` each directive's keyword and the rest of it, without comments, until it returns
/// true.
fn directives(path: &Path, done: &mut dyn FnMut(&str, &str) -> bool) -> Read<()> {
    let (file, size) = reader::open(path)?;
    if size > LIMIT {
        return Err(FileError::TooLarge);
    }
    let mut file = BufReader::new(file);
    let mut bytes = Vec::new();
    let mut code = String::new();
    let mut in_comment = false;
    while file.read_until(b'\n', &mut bytes)? > 0 {
        // Most lines before a version are a licence's.
        if in_comment && code.is_empty() && !bytes.contains(&b'/') {
            bytes.clear();
            continue;
        }
        strip_comments(&String::from_utf8_lossy(&bytes), &mut in_comment, &mut code);
        bytes.clear();
        if let Some(start) = code.trim_end().strip_suffix('\\') {
            code.truncate(start.len());
            continue;
        }
        let directive = code
            .trim_start_matches(['\u{feff}', ' ', '\t'])
            .strip_prefix('#');
        if let Some(text) = directive.map(str::trim_start) {
            let (keyword, rest) = text.split_at(
                text.find(|c: char| !c.is_ascii_lowercase())
                    .unwrap_or(text.len()),
            );
            if done(keyword, rest.trim()) {
                break;
            }
        }
        code.clear();
    }
    Ok(())
}

fn strip_comments(mut line: &str, in_comment: &mut bool, code: &mut String) {
    while let Some((before, after)) = line.split_once('/') {
        line = after;
        if *in_comment {
            *in_comment = !before.ends_with('*');
            continue;
        }
        code.push_str(before);
        match after.as_bytes() {
            [b'/', ..] => return,
            [b'*', ..] => {
                line = &after[1..];
                *in_comment = true;
                code.push(' ');
            }
            _ => code.push('/'),
        }
    }
    if !*in_comment {
        code.push_str(line);
    }
}
