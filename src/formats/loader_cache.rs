//! glibc's `/etc/ld.so.cache`.

use std::path::{Path, PathBuf};

use super::fields::Encoding;
use super::reader::{Reader, name_at};
use super::{FileError, Read};
use crate::spec::{Architecture, Map};

const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
/// Before 2.32, `ldconfig` put a table in this format first.
const OLD_MAGIC: &[u8] = b"ld.so-1.7.0\0";
const HEADER_SIZE: usize = 48;
const ENTRY_SIZE: usize = 24;

/// Each SONAME with its paths, in the order of the file. They may be for several CPUs.
pub(crate) fn read(path: &Path, architecture: Architecture) -> Read<Map<(String, Vec<PathBuf>)>> {
    let encoding = Encoding {
        is_64_bit: false,
        big_endian: architecture.big_endian,
    };
    let mut reader = Reader::open(path)?;
    let bytes = reader.bytes(0, reader.len)?;
    let mut start = 0;
    if let Some(rest) = bytes.strip_prefix(OLD_MAGIC) {
        let old_entries = encoding.fields(rest).u32() as usize;
        start = old_entries.saturating_mul(12).saturating_add(16 + 7) & !7;
    }
    let table = bytes
        .get(start..)
        .filter(|table| table.starts_with(MAGIC))
        .ok_or(FileError::Corrupt)?;
    let count = encoding.fields(&table[MAGIC.len()..]).u32() as usize;
    let entries = table
        .get(HEADER_SIZE..)
        .unwrap_or_default()
        .chunks_exact(ENTRY_SIZE);
    let mut cache = Map::default();
    for entry in entries.take(count) {
        let mut fields = encoding.fields(entry);
        let _flags = fields.u32();
        let mut text = || name_at(table, fields.u32() as usize).ok_or(FileError::Corrupt);
        let name = text()?;
        let (_, paths) = cache.entry(name.clone(), (name, Vec::new()));
        paths.push(text()?.into());
    }
    Ok(cache)
}
