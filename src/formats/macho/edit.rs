//! Edits to the install names, the run paths and the notes of a Mach-O file.
//!
//! The load commands are written anew, in the room before the first section, so nothing moves. An
//! ad hoc signature is only a list of page hashes, and those of the changed pages are replaced.

use std::collections::BTreeSet;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::{
    Command, DEPENDENCIES, FILE_HEADER_SIZE, LC_ID_DYLIB, LC_RPATH, commands, section, sections,
    slices,
};
use crate::formats::fields::Encoding;
use crate::formats::reader::Reader;
use crate::formats::{Edit, EditError, FileError, MACHO_NOTE_SECTION, Span, note_edits};

const LC_CODE_SIGNATURE: u32 = 0x1d;

// A signature is big-endian. The names are those of `kern/cs_blobs.h`.
const SIGNATURE: Encoding = Encoding {
    is_64_bit: false,
    big_endian: true,
};
const CSMAGIC_CODEDIRECTORY: u32 = 0xfade_0c02;
const CS_ADHOC: u32 = 2;
const CS_HASHTYPE_SHA256: u8 = 2;
const MAX_BLOBS: u32 = 64;

/// What is to change. Each gets the old text, and gives the new one.
pub(crate) struct Changes<'a> {
    pub(crate) own_name: &'a dyn Fn(&str) -> String,
    pub(crate) needed: &'a dyn Fn(&str) -> String,
    /// A run path that has been given before is dropped, since dyld refuses a repeated one.
    pub(crate) run_path: &'a dyn Fn(&str) -> String,
    pub(crate) note: &'a dyn Fn(&[u8]) -> Vec<u8>,
}

/// The edits that make these changes to every slice of the file at `path`.
pub(crate) fn edits(path: &Path, changes: &Changes) -> Result<Vec<Edit>, EditError> {
    let mut whole = Reader::open(path)?;
    let mut spans: Vec<Span> = slices(&mut whole)?
        .into_iter()
        .map(|(_, span)| span)
        .collect();
    if spans.is_empty() {
        spans.push(Span {
            offset: 0,
            size: whole.len,
        });
    }
    let mut all = Vec::new();
    for span in spans {
        let mut reader = Reader::open(path)?;
        reader.narrow(span.offset, span.size)?;
        let commands = commands(&mut reader)?;
        let notes = section(&mut reader, MACHO_NOTE_SECTION)?;
        let mut edits = note_edits(&mut reader, notes, changes.note)?;
        edits.push(new_commands(&mut reader, &commands, changes)?);
        edits.extend(new_hashes(&mut reader, &commands, &edits)?);
        all.extend(edits.into_iter().map(|edit| Edit {
            offset: span.offset + edit.offset,
            ..edit
        }));
    }
    all.sort_by_key(|edit| edit.offset);
    if all
        .windows(2)
        .any(|pair| pair[0].offset + pair[0].bytes.len() as u64 > pair[1].offset)
    {
        return Err(FileError::Corrupt.into());
    }
    Ok(all)
}

/// The file's header and load commands.
fn new_commands(
    reader: &mut Reader,
    old: &[Command],
    changes: &Changes,
) -> Result<Edit, EditError> {
    let mut run_paths = BTreeSet::new();
    let mut new = Vec::new();
    for command in old {
        let change = match command.kind {
            LC_ID_DYLIB => changes.own_name,
            LC_RPATH => changes.run_path,
            kind if DEPENDENCIES.contains(&kind) => changes.needed,
            _ => {
                new.push(command.bytes.clone());
                continue;
            }
        };
        let path = change(&command.path()?);
        if command.kind != LC_RPATH || run_paths.insert(path.clone()) {
            let path_at = (command.fields(4)?.u32() as usize).max(Command::HEADER_SIZE + 4);
            let mut bytes = [&command.bytes[..path_at], path.as_bytes(), &[0]].concat();
            let size = bytes.len().next_multiple_of(8);
            bytes.resize(size, 0);
            bytes[4..8].copy_from_slice(&(size as u32).to_le_bytes());
            new.push(bytes);
        }
    }

    let mut bytes = reader.bytes(0, FILE_HEADER_SIZE as u64)?;
    bytes[16..20].copy_from_slice(&(new.len() as u32).to_le_bytes());
    bytes[20..24].copy_from_slice(&(new.concat().len() as u32).to_le_bytes());
    bytes.extend(new.concat());
    let old_size = FILE_HEADER_SIZE + old.iter().map(|command| command.bytes.len()).sum::<usize>();
    let first_section = sections(old).iter().map(|(_, span)| span.offset).min();
    if bytes.len() as u64
        > first_section
            .unwrap_or(0)
            .min(reader.len)
            .max(old_size as u64)
    {
        return Err(EditError::NoRoomInHeader);
    }
    bytes.resize(bytes.len().max(old_size), 0);
    Ok(Edit { offset: 0, bytes })
}

/// The hashes of the pages that `edits` change, in each code directory of the signature.
fn new_hashes(
    reader: &mut Reader,
    commands: &[Command],
    edits: &[Edit],
) -> Result<Vec<Edit>, EditError> {
    let Some(signature) = commands
        .iter()
        .find(|command| command.kind == LC_CODE_SIGNATURE)
    else {
        return Ok(Vec::new());
    };
    let signature_at = u64::from(signature.fields(4)?.u32());
    let mut hashes = Vec::new();
    // After a magic number and a length, a count, and the type and the place of each blob.
    let blob_count = reader.fields(signature_at + 8, 4, SIGNATURE)?.u32();
    for index in 0..blob_count.min(MAX_BLOBS) {
        let entry_at = signature_at + 12 + 8 * u64::from(index);
        let blob_at = signature_at + u64::from(reader.fields(entry_at + 4, 4, SIGNATURE)?.u32());
        if reader.fields(blob_at, 4, SIGNATURE)?.u32() != CSMAGIC_CODEDIRECTORY {
            continue;
        }
        let mut fields = reader.fields(blob_at + 12, 28, SIGNATURE)?;
        let (flags, hashes_at) = (fields.u32(), blob_at + u64::from(fields.u32()));
        let (page_count, limit) = (u64::from(fields.skip(8).u32()), u64::from(fields.u32()));
        let (hash_size, hash_type, page_bits) = (fields.u8(), fields.u8(), fields.skip(1).u8());
        if flags & CS_ADHOC == 0 || hash_type != CS_HASHTYPE_SHA256 {
            return Err(EditError::Signed);
        }
        if hash_size != 32 || !(9..=20).contains(&page_bits) {
            return Err(FileError::Corrupt.into());
        }
        reader.holds(hashes_at, 32 * page_count)?;
        let pages_of = |edit: &Edit| {
            edit.offset >> page_bits..=(edit.offset + edit.bytes.len() as u64) >> page_bits
        };
        let pages = BTreeSet::from_iter(edits.iter().flat_map(pages_of));
        for &page in pages.range(..page_count) {
            let start = page << page_bits;
            let mut bytes = reader.bytes(start, limit.saturating_sub(start).min(1 << page_bits))?;
            edits.iter().for_each(|edit| edit.apply(&mut bytes, start));
            hashes.push(Edit {
                offset: hashes_at + 32 * page,
                bytes: Sha256::digest(bytes).to_vec(),
            });
        }
    }
    Ok(hashes)
}
