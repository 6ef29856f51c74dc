//! Requirement files, read by `-r` and written by `--freeze`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::findings::Findings;
use crate::api::Library;
use crate::spec::{HEADERS, Requirement};

const HEADING: &str = "# mlfind pins, format ";
const FORMAT: u32 = 1;
const LARGEST_FILE: u64 = 1 << 20;

/// What a `--freeze` that fails prints. The shell has made the file already.
pub(super) const FAILED: &str = "--freeze failed, so this file has no pins\n";

/// The requirements in a file, each of which parses. There is at least one.
pub(super) fn read(path: &Path) -> Result<Vec<String>, String> {
    let name = path.display();
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
    if read.map_err(|error| format!("can't read {name}: {error}"))? as u64 > LARGEST_FILE {
        return Err(format!("{name} is over the limit of 1 MB"));
    }
    // This heeds a byte order mark, such as that of the UTF-16 from Windows PowerShell's `>`.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(format!("{name} is not valid UTF-8; save it as that"));
    }
    if text.trim() == FAILED.trim() {
        return Err(format!(
            "{name} has no pins: the --freeze that wrote it failed"
        ));
    }
    let text = text.replace("\r\n", "\n");
    let format = text
        .strip_prefix(HEADING)
        .and_then(|rest| rest.split([',', '\n']).next()?.parse::<u32>().ok());
    if format > Some(FORMAT) {
        return Err(format!(
            "{name} was written by a newer mlfind; this one reads format {FORMAT}"
        ));
    }
    let mut requirements = Vec::new();
    for (index, line) in text.split(['\n', '\r']).enumerate() {
        let line = line.split('#').next().unwrap_or_default().trim();
        if !line.is_empty() {
            line.parse::<Requirement>()
                .map_err(|error| format!("{name}, line {}: {error}", index + 1))?;
            requirements.push(line.to_owned());
        }
    }
    if requirements.is_empty() {
        return Err(format!(
            "{name} has no requirement, so nothing would be checked"
        ));
    }
    Ok(requirements)
}

/// A file of requirements that only these versions and extras meet.
pub(super) fn freeze(findings: &Findings) -> String {
    let mut text = format!("{HEADING}{FORMAT}, for {}\n", findings.target);
    for outcome in &findings.outcomes {
        if let Ok(library) = outcome.result() {
            text += &pin(library, Some(outcome.requirement()));
        }
    }
    let companions = findings.libraries().first().map(|first| first.companions());
    for companion in companions.unwrap_or_default() {
        text += &pin(&companion, None);
    }
    text
}

/// The line for one library. Headers that were only found, and not asked for, are left out.
fn pin(library: &Library, requirement: Option<&Requirement>) -> String {
    let with_headers = requirement.is_some_and(|asked| asked.all_extras().contains(&HEADERS));
    let extras: Vec<&str> = library
        .extras()
        .iter()
        .copied()
        .filter(|extra| with_headers || *extra != HEADERS)
        .collect();
    let extras = if extras.is_empty() {
        String::new()
    } else {
        format!("[{}]", extras.join(","))
    };
    let bound = match library.version() {
        Some(version) if !version.has_minor() => format!("=={version}.*"),
        Some(version) => format!("=={version}"),
        None => "  # its version is unknown".to_owned(),
    };
    format!("{}{extras}{bound}\n", library.name())
}
