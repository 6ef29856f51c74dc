//! Edits to the `DT_NEEDED` entries, the run path and the notes of an ELF file.
//!
//! Nothing moves and nothing grows. New strings go where old ones were in the dynamic string table,
//! and what is left of the old ones is cleared. GNU ld lets one string be the tail of another, so a
//! function called `lib` may lie inside `/opt/sdk/lib`: a byte is free only if nothing else uses it.

use std::fmt;
use std::path::Path;

use super::symbols::SymbolTable;
use super::{ProgramHeaders, abi, our_notes, versions};
use crate::inspect::reader::{Reader, name_at};
use crate::inspect::{Edit, FileError};

/// What is to change. For a string, `None` leaves it as it is.
pub(crate) struct Changes<'a> {
    /// Gets a `DT_NEEDED` entry, and whether a version need names it.
    pub(crate) needed: &'a dyn Fn(&str, bool) -> Option<String>,
    pub(crate) run_path: &'a dyn Fn(&str) -> Option<String>,
    /// Gets the contents of one of mlfind's notes. The new ones are filled up with zeros.
    pub(crate) note: &'a dyn Fn(&[u8]) -> Vec<u8>,
}

/// Why a file can't be edited safely.
pub(crate) enum Refusal {
    Unreadable(FileError),
    NoRoom(String),
    /// The loader aborts on a version need that names no library, and never expands `$ORIGIN` in one.
    HasVersionNeed(String),
}

/// An entry of the dynamic section that gets another string.
struct Replacement {
    entry: usize,
    old: usize,
    old_length: usize,
    new: String,
}

/// The dynamic string table, and which of its bytes nothing refers to any more.
struct StringTable {
    bytes: Vec<u8>,
    is_free: Vec<bool>,
}

/// The edits that make these changes to the file at `path`.
pub(crate) fn edits(path: &Path, changes: &Changes) -> Result<Vec<Edit>, Refusal> {
    let mut reader = Reader::open(path)?;
    let headers = ProgramHeaders::read(&mut reader)?;
    let mut edits = Vec::new();
    for segment in headers
        .segments
        .iter()
        .filter(|segment| segment.kind == abi::PT_NOTE)
    {
        let notes = reader.bytes(segment.span.offset, segment.span.size)?;
        for range in our_notes(&notes, headers.header.encoding) {
            let mut bytes = (changes.note)(&notes[range.clone()]);
            if bytes.len() > range.len() {
                return Err(Refusal::NoRoom("mlfind's note".to_owned()));
            }
            bytes.resize(range.len(), 0);
            edits.push(Edit {
                offset: segment.span.offset + range.start as u64,
                bytes,
            });
        }
    }
    if !headers.dynamic.is_empty() {
        edits.extend(string_edits(path, &mut reader, &headers, changes)?);
    }
    edits.sort_by_key(|edit| edit.offset);
    if edits
        .windows(2)
        .any(|pair| pair[0].offset + pair[0].bytes.len() as u64 > pair[1].offset)
    {
        return Err(FileError::Corrupt.into());
    }
    Ok(edits)
}

fn string_edits(
    path: &Path,
    reader: &mut Reader,
    headers: &ProgramHeaders,
    changes: &Changes,
) -> Result<Vec<Edit>, Refusal> {
    let table_at = headers.offset(abi::DT_STRTAB)?.ok_or(FileError::Corrupt)?;
    let bytes = reader.bytes(
        table_at,
        headers.value(abi::DT_STRSZ).ok_or(FileError::Corrupt)?,
    )?;
    let text = |offset: usize| name_at(&bytes, offset).ok_or(FileError::Corrupt);
    let needs = versions::needs(reader, headers)?;
    let versioned: Vec<_> = needs
        .iter()
        .map(|need| text(need.library as usize))
        .collect::<Result<_, _>>()?;

    let mut kept = Vec::new();
    let mut replacements = Vec::new();
    for (entry, (tag, value)) in headers.dynamic.iter().enumerate() {
        let old = *value as usize;
        let new = match *tag {
            abi::DT_NEEDED => {
                let name = text(old)?;
                let has_versions = versioned.contains(&name);
                let new = (changes.needed)(&name, has_versions);
                if new.is_some() && has_versions {
                    return Err(Refusal::HasVersionNeed(name.to_string()));
                }
                new
            }
            abi::DT_RPATH | abi::DT_RUNPATH => (changes.run_path)(&text(old)?),
            tag if tag == abi::DT_SONAME || abi::RARE_STRING_TAGS.contains(&tag) => None,
            _ => continue,
        };
        match new {
            Some(new) => replacements.push(Replacement {
                entry,
                old,
                old_length: text(old)?.len(),
                new,
            }),
            None => kept.push(old),
        }
    }
    if replacements.is_empty() {
        return Ok(Vec::new());
    }
    let mut others = SymbolTable::open(path)?.name_offsets()?;
    others.extend(needs.iter().flat_map(|need| [need.library, need.version]));
    others.extend(versions::definitions(reader, headers)?);
    kept.extend(others.into_iter().map(|offset| offset as usize));

    let mut table = StringTable::new(bytes, &replacements, kept);
    // Each first gets the chance to end where it did, in case its tail is shared.
    let mut places: Vec<Option<usize>> = replacements
        .iter()
        .map(|own| {
            table.put_at(
                (own.old + own.old_length).checked_sub(own.new.len())?,
                &own.new,
            )
        })
        .collect();
    for (place, own) in places.iter_mut().zip(&replacements) {
        *place = place.or_else(|| (0..table.bytes.len()).find_map(|at| table.put_at(at, &own.new)));
    }

    let encoding = headers.header.encoding;
    let word = encoding.word_size();
    let mut edits = vec![Edit {
        offset: table_at,
        bytes: table.bytes,
    }];
    for (place, own) in places.into_iter().zip(replacements) {
        let place = place.ok_or(Refusal::NoRoom(own.new))? as u64;
        let mut bytes = place.to_le_bytes()[..word].to_vec();
        if encoding.big_endian {
            bytes.reverse();
        }
        edits.push(Edit {
            offset: headers.dynamic_at + ((2 * own.entry + 1) * word) as u64,
            bytes,
        });
    }
    Ok(edits)
}

impl StringTable {
    /// Clears the strings that are replaced, but for the bytes of those that start at `kept`.
    fn new(mut bytes: Vec<u8>, replacements: &[Replacement], mut kept: Vec<usize>) -> StringTable {
        let mut is_free = vec![false; bytes.len()];
        for own in replacements {
            is_free
                .iter_mut()
                .skip(own.old)
                .take(own.old_length + 1)
                .for_each(|free| *free = true);
        }
        kept.sort_unstable();
        let mut at = 0;
        for start in kept {
            // A string that starts inside the last one has been seen.
            if start >= at {
                at = start;
                while let Some(byte) = bytes.get(at) {
                    is_free[at] = false;
                    at += 1;
                    if *byte == 0 {
                        break;
                    }
                }
            }
        }
        for (byte, _) in bytes
            .iter_mut()
            .zip(&is_free)
            .filter(|(_, is_free)| **is_free)
        {
            *byte = 0;
        }
        StringTable { bytes, is_free }
    }

    /// Puts `text` at `at`, if each byte there is free or is the right one already.
    fn put_at(&mut self, at: usize, text: &str) -> Option<usize> {
        let wanted = || (at..).zip(text.bytes().chain([0]));
        if !wanted().all(|(at, byte)| {
            self.bytes
                .get(at)
                .is_some_and(|old| *old == byte || self.is_free[at])
        }) {
            return None;
        }
        for (at, byte) in wanted() {
            self.bytes[at] = byte;
            self.is_free[at] = false;
        }
        Some(at)
    }
}

impl From<FileError> for Refusal {
    fn from(error: FileError) -> Refusal {
        Refusal::Unreadable(error)
    }
}

/// Reads after the file's name.
impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Refusal::Unreadable(error) => error.fmt(f),
            Refusal::NoRoom(text) => write!(f, "has no room for {text}"),
            Refusal::HasVersionNeed(name) => write!(
                f,
                "needs symbol versions of {name} by that path, which the loader can't follow to another folder"
            ),
        }
    }
}
