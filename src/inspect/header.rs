//! The two things that are asked of a C header: its version macros, and what it includes.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::path::Path;

use super::reader::{self, LIMIT};
use super::{FileError, Read};

/// How many macros may stand between a version's name and its number.
const MAX_HOPS: usize = 16;

/// The values of the first set of macros that the header defines in full.
pub(crate) fn macros(path: &Path, sets: &[&[&str]]) -> Read<Option<Vec<u64>>> {
    let mut defined = HashMap::new();
    let values = |defined: &HashMap<String, String>, set: &[&str]| -> Option<Vec<u64>> {
        set.iter().map(|name| value(defined, name)).collect()
    };
    // The version comes early in headers that run to 600 kB, so stop at the preferred set.
    directives(path, "define", &mut |text| {
        let (name, value) = text.split_once([' ', '\t']).unwrap_or((text, ""));
        defined
            .entry(name.to_owned())
            .or_insert_with(|| value.to_owned());
        sets.first()
            .is_some_and(|set| values(&defined, set).is_some())
    })?;
    Ok(sets.iter().find_map(|set| values(&defined, set)))
}

fn value<'a>(defined: &'a HashMap<String, String>, mut name: &'a str) -> Option<u64> {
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
    let read = directives(path, "include", &mut |text| {
        found = text.trim_matches(['"', '<', '>']) == other;
        found
    });
    read.is_ok() && found
}

/// Gives `done` what follows each `#keyword`, without comments, until it returns true.
fn directives(path: &Path, keyword: &str, done: &mut dyn FnMut(&str) -> bool) -> Read<()> {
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
        if directive
            .and_then(|text| text.trim_start().strip_prefix(keyword))
            .is_some_and(|text| done(text.trim()))
        {
            break;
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
