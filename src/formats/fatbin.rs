//! The device code that a library carries: containers in one section, each with an
//! entry for every architecture. Only the headers are read, and those are never compressed.

use std::path::Path;

use super::fields::Encoding;
use super::reader::Reader;
use super::{FileError, Read};
use crate::spec::{CodeForm, CodeScope, DeviceCode, GpuArchitecture};

const ENCODING: Encoding = Encoding {
    is_64_bit: true,
    big_endian: false,
};
const MAGIC: u32 = 0xba55_ed50;
const CONTAINER_HEADER: usize = 16;
/// As much of an entry's header as is read.
const ENTRY_HEADER: usize = 48;
/// The largest libraries have a few thousand containers and entries.
const MAX_HEADERS: usize = 500_000;

/// How many bytes of padding are skipped at a time.
const PADDING: u64 = 256;

const KIND_PTX: u16 = 1;
const KIND_MACHINE_CODE: u16 = 2;
/// Far more kinds of code than there are GPUs and versions of PTX.
const MAX_KINDS: usize = 4096;

const FLAG_EXACT: u64 = 1 << 20;
const FLAG_FAMILY: u64 = 1 << 21;

/// Each kind of code in any container of the library. Empty if it has no device code.
pub(crate) fn device_code(path: &Path) -> Read<Vec<DeviceCode>> {
    let mut reader = Reader::open(path)?;
    let section = super::section(&mut reader, ".nv_fatbin", b".nv_fatb")?;
    reader.narrow(section.offset.min(reader.len), section.size)?;

    let mut code = Vec::new();
    let (mut at, mut container_end) = (0, 0);
    for _ in 0..MAX_HEADERS {
        if at < container_end {
            at = step(
                at,
                ENTRY_HEADER,
                read_entry(&mut reader, at, &mut code)?,
                container_end,
            )?;
            continue;
        }
        // On aarch64 and Windows, zeros lie between containers, and fill the section up.
        let next = reader.up_to(at, PADDING)?;
        match next.iter().position(|byte| *byte != 0) {
            None if next.is_empty() => return Ok(code),
            Some(0) => {}
            zeros => {
                at += zeros.unwrap_or(next.len()) as u64;
                continue;
            }
        }
        let mut fields = reader.fields(at, CONTAINER_HEADER, ENCODING)?;
        if fields.u32() != MAGIC {
            return Err(FileError::Corrupt);
        }
        let header_size = u64::from(fields.skip(2).u16());
        let sizes = (header_size, fields.u64());
        container_end = step(at, CONTAINER_HEADER, sizes, reader.len)?;
        at += header_size;
    }
    Err(FileError::TooLarge)
}

/// Adds the code of the entry at `at`, and returns the sizes of its header and its contents.
fn read_entry(reader: &mut Reader, at: u64, code: &mut Vec<DeviceCode>) -> Read<(u64, u64)> {
    let mut fields = reader.fields(at, ENTRY_HEADER, ENCODING)?;
    let kind = fields.u16();
    let sizes = (u64::from(fields.skip(2).u32()), fields.u64());
    let (minor, major) = (fields.skip(8).u16(), fields.u16());
    let architecture = GpuArchitecture(fields.u32());
    let scope = match fields.skip(8).u64() {
        flags if flags & FLAG_EXACT != 0 => CodeScope::Exact,
        flags if flags & FLAG_FAMILY != 0 => CodeScope::Family,
        _ => CodeScope::Plain,
    };
    let form = match kind {
        KIND_PTX => CodeForm::Ptx(major, minor),
        KIND_MACHINE_CODE => CodeForm::Machine,
        _ => return Ok(sizes),
    };
    let entry = DeviceCode {
        form,
        architecture,
        scope,
    };
    if let Err(place) = code.binary_search(&entry) {
        code.insert(place, entry);
    }
    if code.len() > MAX_KINDS {
        return Err(FileError::Corrupt);
    }
    Ok(sizes)
}

/// Where a header and its contents end. The header has `least` bytes, and both end by `limit`.
fn step(at: u64, least: usize, (header, contents): (u64, u64), limit: u64) -> Read<u64> {
    let end = at.saturating_add(header).saturating_add(contents);
    if header >= least as u64 && end <= limit {
        Ok(end)
    } else {
        Err(FileError::Corrupt)
    }
}
