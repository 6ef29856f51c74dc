//! Text among the constants of a binary, for what no header or table of it says.

use std::io::{BufRead, BufReader, Read as _, Seek, SeekFrom};
use std::path::Path;

use super::reader::{self, Reader};
use super::{Read, Span};

/// How much of what follows a match is returned, in bytes.
const MAX_TEXT_AFTER: usize = 32;

/// The start of what follows each place where `text` stands among a binary's constants, until
/// `wanted` takes one.
pub(crate) fn text_after(path: &Path, text: &str, wanted: &dyn Fn(&str) -> bool) -> Option<String> {
    search(path, text.as_bytes(), wanted).ok()?
}

fn search(path: &Path, text: &[u8], wanted: &dyn Fn(&str) -> bool) -> Read<Option<String>> {
    let mut reader = Reader::open(path)?;
    let Span { offset, size } = super::section(&mut reader, ".rodata", b".rdata")?;
    // The search skips to each place that has one byte of the text: a capital or a sign, if it has
    // one.
    let anchor = text
        .iter()
        .position(|byte| !byte.is_ascii_lowercase())
        .unwrap_or(0);
    let (mut file, _) = reader::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    let mut section = BufReader::with_capacity(1 << 16, file.take(size));
    let mut passed = 0;
    loop {
        match section.skip_until(text[anchor])? {
            0 => return Ok(None),
            count => passed += count as u64,
        }
        let next = section.buffer().first();
        if next.is_some() && anchor + 1 < text.len() && next != Some(&text[anchor + 1]) {
            continue;
        }
        let start = (offset + passed).saturating_sub(anchor as u64 + 1);
        if let Some(after) = reader
            .up_to(start, (text.len() + MAX_TEXT_AFTER) as u64)?
            .strip_prefix(text)
        {
            let after = String::from_utf8_lossy(after);
            let after = after.split('\0').next().unwrap_or_default();
            if wanted(after) {
                return Ok(Some(after.to_owned()));
            }
        }
    }
}
