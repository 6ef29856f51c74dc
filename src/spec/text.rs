//! Users' text on its way into a message or a command.

use std::path::Path;

/// Build scripts run unoptimized, where a loop over bytes is many times as fast as one over characters.
fn has_control(text: &str) -> bool {
    let mut rest = text.as_bytes();
    while let [b' '..=b'~', after @ ..] = rest {
        rest = after;
    }
    !rest.is_empty() && text.contains(char::is_control)
}

/// `text` with control characters spelled out, so that it stays on its line.
pub(crate) fn one_line(text: &str) -> String {
    if !has_control(text) {
        return text.to_owned();
    }
    let mut line = String::new();
    for c in text.chars() {
        if c.is_control() {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// `path` for a message.
pub(crate) fn show(path: &Path) -> String {
    one_line(&path.to_string_lossy())
}

/// `path` as text that survives a line-based protocol, which also trims its lines.
pub(crate) fn plain(path: &Path) -> Option<&str> {
    path.to_str()
        .filter(|text| !has_control(text) && text.trim() == *text)
}

/// `word` as one word of this machine's shell.
pub(crate) fn quote(word: &str) -> String {
    let special = if cfg!(windows) { "\"$`%!" } else { "\"$`\\!" };
    let bare =
        |c: char| c.is_alphanumeric() || "_-./:+=".contains(c) || (cfg!(windows) && c == '\\');
    if !word.is_empty() && word.chars().all(bare) {
        word.to_owned()
    } else if !word.contains(|c| special.contains(c)) {
        format!("\"{word}\"")
    } else if cfg!(windows) {
        format!("'{}'", word.replace('\'', "''"))
    } else {
        format!("'{}'", word.replace('\'', "'\\''"))
    }
}

/// The numbers of `1.2.3`, or `None` if `text` is anything else.
pub(crate) fn dotted(text: &str) -> Option<Vec<u64>> {
    let mut numbers = Vec::new();
    for part in text.split('.') {
        if part.starts_with('+') {
            return None;
        }
        numbers.push(part.parse().ok()?);
    }
    Some(numbers)
}

/// The first run of digits and dots in `text`.
pub(crate) fn first_dotted(text: &str) -> Option<&str> {
    let rest = &text[text.find(|c: char| c.is_ascii_digit())?..];
    let end = rest
        .find(|c: char| !c.is_ascii_digit() && c != '.')
        .unwrap_or(rest.len());
    Some(rest[..end].trim_end_matches('.'))
}

/// The last part of a path, as text.
pub(crate) fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// The last part of a name that a binary holds, such as `@rpath/libx.dylib`.
pub(crate) fn base_name(name: &str) -> &str {
    name.rsplit_once('/').map_or(name, |(_, base)| base)
}

/// `url` without a user, a password or a query.
pub(crate) fn without_credentials(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + "://".len()));
    // A password may hold any character, so all before the last `@` goes.
    let rest = rest.rsplit('@').next().unwrap_or_default();
    format!(
        "{scheme}{}",
        rest.split(['?', '#']).next().unwrap_or_default()
    )
}

/// Most names differ from each start in their first bytes, and unoptimized, a pattern tells that soonest.
pub(crate) fn starts_with_any(name: &str, mut starts: &[&str]) -> bool {
    while let [start, others @ ..] = starts {
        let (mut name, mut start) = (name.as_bytes(), start.as_bytes());
        while let ([a, name_rest @ ..], [b, start_rest @ ..]) = (name, start) {
            if *a != *b {
                break;
            }
            (name, start) = (name_rest, start_rest);
        }
        if start.is_empty() {
            return true;
        }
        starts = others;
    }
    false
}
