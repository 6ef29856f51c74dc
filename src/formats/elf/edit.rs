//! Edits to the `DT_NEEDED` entries, the run path and the notes of an ELF file.
//!
//! Nothing moves and nothing grows. New strings go where old ones were in the dynamic string table,
//! and what is left of the old ones is cleared. GNU ld lets one string be the tail of another, so a
//! function called `lib` may lie inside `/opt/sdk/lib`: a byte is free only if nothing else uses
//! it.
//!
//! A file that has no run path gets one at the cost of two things that it can do without. The entry
//! is that of `DT_RELACOUNT`, which only saves the loader a test for each relocation. The string,
//! if there is no other room, is the name of one of the [`SPARE_SYMBOLS`].

use std::ffi::CStr;
use std::ops::Range;
use std::path::Path;

use super::symbols::SymbolTable;
use super::{ProgramHeaders, abi, our_notes, versions};
use crate::formats::reader::{Reader, name_at};
use crate::formats::{Edit, EditError, FileError, ROOM_SYMBOL};

/// Weak imports that a program can lose, the least missed first. glibc's start-up code has the second,
/// and only a build for `gprof` defines it.
const SPARE_SYMBOLS: [&str; 2] = [ROOM_SYMBOL, "__gmon_start__"];
/// What is to change. For a string, `None` leaves it as it is.
pub(crate) struct Changes<'a> {
    pub(crate) needed: &'a dyn Fn(&str) -> Option<String>,
    /// Gets an empty text if the file has no run path.
    pub(crate) run_path: &'a dyn Fn(&str) -> Option<String>,
    /// Gets the contents of one of mlfind's notes. The new ones are filled up with zeros.
    pub(crate) note: &'a dyn Fn(&[u8]) -> Vec<u8>,
}

/// An entry of the dynamic section that gets another string.
struct Replacement {
    entry: usize,
    tag: u64,
    /// Where the old string is in the string table, with its closing zero.
    old: Range<usize>,
    new: String,
}

/// The dynamic string table, and which of its bytes nothing refers to any more.
struct StringTable {
    bytes: Vec<u8>,
    is_free: Vec<bool>,
}

/// The edits that make these changes to the file at `path`.
pub(crate) fn edits(path: &Path, changes: &Changes) -> Result<Vec<Edit>, EditError> {
    let mut reader = Reader::open(path)?;
    let headers = ProgramHeaders::read(&mut reader)?;
    let mut edits = Vec::new();
    for segment in &headers.segments {
        if segment.kind != abi::PT_NOTE {
            continue;
        }
        let notes = reader.bytes(segment.span.offset, segment.span.size)?;
        for range in our_notes(&notes, headers.header.encoding) {
            let mut bytes = (changes.note)(&notes[range.clone()]);
            if bytes.len() > range.len() {
                return Err(EditError::NoRoom("mlfind's note".to_owned()));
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
) -> Result<Vec<Edit>, EditError> {
    let table_at = headers.offset(abi::DT_STRTAB)?.ok_or(FileError::Corrupt)?;
    let strings = reader.bytes(
        table_at,
        headers.value(abi::DT_STRSZ).ok_or(FileError::Corrupt)?,
    )?;
    let needs = versions::needs(reader, headers)?;
    let (replacements, mut kept) = replacements(headers, &strings, changes)?;
    if replacements.is_empty() {
        return Ok(Vec::new());
    }
    for replacement in &replacements {
        if replacement.tag != abi::DT_NEEDED {
            continue;
        }
        let old = name_at(&strings, replacement.old.start);
        if needs
            .iter()
            .any(|need| name_at(&strings, need.library as usize) == old)
        {
            return Err(EditError::HasVersionNeed(
                old.unwrap_or_default().to_string(),
            ));
        }
    }
    kept.extend(
        needs
            .iter()
            .flat_map(|need| [need.library as usize, need.version as usize]),
    );
    kept.extend(
        versions::definitions(reader, headers)?
            .into_iter()
            .map(|name| name as usize),
    );
    let mut spares = Vec::new();
    for symbol in SymbolTable::open(path)?.entries()? {
        let start = symbol.name as usize;
        match name_at(&strings, start) {
            Some(name) if symbol.is_weak_import() && SPARE_SYMBOLS.contains(&&*name) => {
                spares.push(start..start + name.len())
            }
            _ => kept.push(start),
        }
    }
    spares.sort_by_key(|spare| std::cmp::Reverse(spare.len()));
    let attempt = |lost: usize| {
        let old = replacements
            .iter()
            .map(|renamed| renamed.old.clone())
            .chain(spares[..lost].to_vec());
        let kept = Vec::from_iter(
            kept.iter()
                .copied()
                .chain(spares[lost..].iter().map(|spare| spare.start)),
        );
        let mut table = StringTable::new(strings.clone(), old.collect(), &kept);
        table
            .place(&replacements)
            .map(|places| (table.bytes, places))
    };
    let (bytes, places) =
        (1..=spares.len()).fold(attempt(0), |result, lost| result.or_else(|_| attempt(lost)))?;

    let encoding = headers.header.encoding;
    let size = encoding.word_size();
    let word = |value: u64| {
        if encoding.big_endian {
            value.to_be_bytes()[8 - size..].to_vec()
        } else {
            value.to_le_bytes()[..size].to_vec()
        }
    };
    let mut edits = vec![Edit {
        offset: table_at,
        bytes,
    }];
    edits.extend(
        replacements
            .iter()
            .zip(places)
            .map(|(renamed, place)| Edit {
                offset: headers.dynamic_at + (2 * renamed.entry * size) as u64,
                bytes: [word(renamed.tag), word(place as u64)].concat(),
            }),
    );
    Ok(edits)
}

/// The entries of the dynamic section that change, and where the strings of the others start.
fn replacements(
    headers: &ProgramHeaders,
    strings: &[u8],
    changes: &Changes,
) -> Result<(Vec<Replacement>, Vec<usize>), FileError> {
    let has_run_path = headers
        .value(abi::DT_RPATH)
        .or(headers.value(abi::DT_RUNPATH))
        .is_some();
    let mut replacements = Vec::new();
    let mut kept = Vec::new();
    for (entry, &(tag, value)) in headers.dynamic.iter().enumerate() {
        let start = value as usize;
        let change = match tag {
            abi::DT_NEEDED => changes.needed,
            abi::DT_RPATH | abi::DT_RUNPATH => changes.run_path,
            abi::DT_RELACOUNT | abi::DT_RELCOUNT if !has_run_path => {
                let new = (changes.run_path)("");
                replacements.extend(new.map(|new| Replacement {
                    entry,
                    tag: abi::DT_RPATH,
                    old: 0..0,
                    new,
                }));
                continue;
            }
            _ if tag == abi::DT_SONAME || abi::RARE_STRING_TAGS.contains(&tag) => &|_: &str| None,
            _ => continue,
        };
        let rest = strings
            .get(start..)
            .and_then(|rest| CStr::from_bytes_until_nul(rest).ok());
        let old = rest.ok_or(FileError::Corrupt)?;
        match change(&old.to_string_lossy()) {
            Some(new) => replacements.push(Replacement {
                entry,
                tag,
                old: start..start + old.count_bytes() + 1,
                new,
            }),
            None => kept.push(start),
        }
    }
    Ok((replacements, kept))
}

impl StringTable {
    /// Clears the bytes of `old`, but for those of the strings that start at `kept`.
    fn new(mut bytes: Vec<u8>, old: Vec<Range<usize>>, kept: &[usize]) -> StringTable {
        let mut is_free = vec![false; bytes.len()];
        for range in old {
            is_free[range].fill(true);
        }
        let mut kept = kept.to_vec();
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
        for (byte, is_free) in bytes.iter_mut().zip(&is_free) {
            if *is_free {
                *byte = 0;
            }
        }
        StringTable { bytes, is_free }
    }

    /// Puts the new strings in, and returns where each starts.
    fn place(&mut self, replacements: &[Replacement]) -> Result<Vec<usize>, EditError> {
        // Each first gets the chance to end where it did, in case its tail is shared.
        let in_place = |renamed: &Replacement| {
            self.put_at(
                renamed.old.end.checked_sub(renamed.new.len() + 1)?,
                &renamed.new,
            )
        };
        let places: Vec<Option<usize>> = replacements.iter().map(in_place).collect();
        let anywhere = |(renamed, place): (&Replacement, Option<usize>)| {
            let place = place
                .or_else(|| (0..self.bytes.len()).find_map(|at| self.put_at(at, &renamed.new)));
            place.ok_or_else(|| EditError::NoRoom(renamed.new.clone()))
        };
        replacements.iter().zip(places).map(anywhere).collect()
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
