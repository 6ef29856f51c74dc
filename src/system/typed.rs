//! Paths as people type them into variables: in lists, in quotes, with `~`, relative.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::disk::is_there;
use super::env::Env;

/// How many commas, colons or semicolons one path may hold.
const MAX_SEPARATORS: usize = 8;

/// One path that a person typed, made absolute if it could be.
pub(crate) struct Typed {
    pub(crate) path: PathBuf,
    /// The folders that it was looked for in, if it is relative and in none of them.
    pub(crate) tried_in: Vec<PathBuf>,
}

/// Tools separate paths with `:`, `;` or `,`, and a path may hold each. So an entry runs to the
/// farthest separator at which it names something that exists, or else to the nearest.
pub(crate) fn list(value: &OsStr, env: &Env) -> Vec<Typed> {
    let mut rest = unquoted(value.as_encoded_bytes());
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let is_end = |at: &usize| match rest.get(*at) {
            Some(b':') => !is_drive_colon(rest, *at),
            Some(byte) => b";,".contains(byte),
            None => true,
        };
        let ends: Vec<usize> = (0..=rest.len())
            .filter(is_end)
            .take(MAX_SEPARATORS + 1)
            .collect();
        let exists =
            |end: &&usize| entry(&rest[..**end], env).is_some_and(|typed| is_there(&typed.path));
        let end = *ends[1..].iter().rfind(exists).unwrap_or(&ends[0]);
        entries.extend(entry(&rest[..end], env));
        rest = rest.get(end + 1..).unwrap_or_default();
    }
    entries
}

/// Reads a value that is one path, whatever separators it holds.
pub(crate) fn one(value: &OsStr, env: &Env) -> Option<Typed> {
    entry(value.as_encoded_bytes(), env)
}

/// Whether the colon at `at` is that of a Windows drive with which `text` starts.
fn is_drive_colon(text: &[u8], at: usize) -> bool {
    let start = text.trim_ascii_start();
    let [drive, b':', b'\\', ..] = start.strip_prefix(b"\"").unwrap_or(start) else {
        return false;
    };
    drive.is_ascii_alphabetic() && !text[..at].contains(&b':')
}

fn unquoted(bytes: &[u8]) -> &[u8] {
    match bytes.trim_ascii() {
        [open @ (b'"' | b'\''), inner @ .., close] if open == close && !inner.contains(open) => {
            inner
        }
        _ => bytes,
    }
}

fn entry(bytes: &[u8], env: &Env) -> Option<Typed> {
    // SAFETY: these are the bytes of an `OsStr`, cut only next to ASCII characters.
    let as_path = |bytes| Path::new(unsafe { OsStr::from_encoded_bytes_unchecked(bytes) });
    let exact = as_path(bytes);
    let mut path = as_path(unquoted(bytes).trim_ascii());
    if exact != path && exact.is_absolute() && is_there(exact) {
        path = exact;
    }
    let found = |path: PathBuf| {
        Some(Typed {
            path: path.components().collect(),
            tried_in: Vec::new(),
        })
    };
    if path.as_os_str().is_empty() {
        return None;
    } else if path.is_absolute() {
        return found(path.to_owned());
    }
    for mark in ["~", "$HOME", "${HOME}"] {
        if let Ok(below) = path.strip_prefix(mark) {
            if let Some(home) = env.peek("HOME").or_else(|| env.peek("USERPROFILE")) {
                return found(Path::new(&home).join(below));
            }
        }
    }
    // Cargo runs a build script in its package's folder, but leaves `PWD` as the shell set it.
    let mut tried_in: Vec<PathBuf> = env.peek("PWD").map(PathBuf::from).into_iter().collect();
    tried_in.extend(std::env::current_dir());
    tried_in.retain(|folder| folder.is_absolute());
    tried_in.dedup();
    match tried_in
        .iter()
        .map(|folder| folder.join(path))
        .find(|path| is_there(path))
    {
        Some(path) => found(path),
        None => Some(Typed {
            path: path.to_owned(),
            tried_in,
        }),
    }
}
