//! The two tables of symbol versions: those that a binary needs, and those that it defines. Names
//! are given as places in its string table.

use super::{MAX_NAMES, ProgramHeaders, abi};
use crate::formats::reader::Reader;
use crate::formats::{FileError, Read};

/// One version that is needed of one library.
pub(super) struct RawNeed {
    pub(super) library: u32,
    pub(super) version: u32,
    /// The number by which symbols refer to it.
    pub(super) index: u16,
    /// Whether the loader does without it.
    pub(super) is_weak: bool,
}

/// The entry that comes `distance` after the one at `offset`. The last one has a distance of zero.
fn after(offset: u64, distance: u32) -> Option<u64> {
    if distance == 0 {
        None
    } else {
        Some(offset + u64::from(distance))
    }
}

pub(super) fn needs(reader: &mut Reader, headers: &ProgramHeaders) -> Read<Vec<RawNeed>> {
    let encoding = headers.header.encoding;
    let mut needs = Vec::new();
    let mut entries_seen = 0;
    let mut next = headers.offset(abi::DT_VERNEED)?;
    while let Some(offset) = next {
        let mut fields = reader.fields(offset, abi::VERNEED_SIZE, encoding)?;
        let _revision = fields.u16();
        let count = fields.u16();
        let library = fields.u32();
        let mut version_at = offset + u64::from(fields.u32());
        next = after(offset, fields.u32());

        entries_seen += 1 + usize::from(count);
        if entries_seen > MAX_NAMES {
            return Err(FileError::TooManyNames);
        }
        for _ in 0..count {
            let mut fields = reader.fields(version_at, abi::VERNAUX_SIZE, encoding)?;
            let _hash = fields.u32();
            let flags = fields.u16();
            let index = fields.u16();
            let version = fields.u32();
            version_at += u64::from(fields.u32());
            needs.push(RawNeed {
                library,
                version,
                index,
                is_weak: flags & abi::VER_FLG_WEAK != 0,
            });
        }
    }
    Ok(needs)
}

/// The names of the versions that are defined. Symbols refer to the first by the number 1, and so
/// on.
pub(super) fn definitions(reader: &mut Reader, headers: &ProgramHeaders) -> Read<Vec<u32>> {
    let encoding = headers.header.encoding;
    let mut names = Vec::new();
    let mut next = headers.offset(abi::DT_VERDEF)?;
    while let Some(offset) = next {
        if names.len() == MAX_NAMES {
            return Err(FileError::TooManyNames);
        }
        let mut fields = reader.fields(offset, abi::VERDEF_SIZE, encoding)?;
        // Its revision, flags, index, count of names and hash.
        fields.skip(12);
        let name_at = offset + u64::from(fields.u32());
        next = after(offset, fields.u32());
        names.push(reader.fields(name_at, abi::VERDAUX_SIZE, encoding)?.u32());
    }
    Ok(names)
}
