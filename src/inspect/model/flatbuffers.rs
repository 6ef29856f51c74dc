//! An `.ort` file, which is a FlatBuffer.

use super::{Flaw, Parsed, Reader, number};
use crate::sdk::models::OnnxLevel;

/// Far more domains than any model imports.
const MOST_OPSETS: u64 = 1024;

/// Where the offset at `at` leads.
fn follow(reader: &mut Reader, at: u64) -> Parsed<u64> {
    Ok(at + number(reader, at, 4)?)
}

/// Where a field of the table at `table` is. A table starts with the distance back to its vtable, which
/// has its own size, the table's, and then the offset of each field.
fn field(reader: &mut Reader, table: u64, index: u64) -> Parsed<Option<u64>> {
    let back = number(reader, table, 4)? as u32 as i32;
    let vtable = table
        .checked_add_signed(-i64::from(back))
        .ok_or(Flaw::Unknown)?;
    let slot = 4 + 2 * index;
    if slot >= number(reader, vtable, 2)? {
        return Ok(None);
    }
    Ok(match number(reader, vtable + slot, 2)? {
        0 => None,
        offset => Some(table + offset),
    })
}

/// Where a field that holds a table, a vector or a string leads.
fn child(reader: &mut Reader, table: u64, index: u64) -> Parsed<Option<u64>> {
    field(reader, table, index)?
        .map(|at| follow(reader, at))
        .transpose()
}

fn integer(reader: &mut Reader, table: u64, index: u64) -> Parsed<u64> {
    field(reader, table, index)?.map_or(Ok(0), |at| number(reader, at, 8))
}

/// Only the default domain's opset counts. The writer lists every other domain at its own highest, and
/// the runtime doesn't look at the IR version of such a file.
pub(super) fn ort_level(reader: &mut Reader) -> Parsed<OnnxLevel> {
    let root = follow(reader, 0)?;
    let model = child(reader, root, 1)?.ok_or(Flaw::Unknown)?;
    let opsets = child(reader, model, 1)?.ok_or(Flaw::Unknown)?;
    let mut level = OnnxLevel::default();
    for index in 0..number(reader, opsets, 4)?.min(MOST_OPSETS) {
        let opset = follow(reader, opsets + 4 + 4 * index)?;
        let domain = match child(reader, opset, 0)? {
            Some(text) => {
                let size = number(reader, text, 4)?;
                reader.bytes(text + 4, size.min(64))?
            }
            None => Vec::new(),
        };
        if domain.is_empty() || domain == b"ai.onnx" {
            level.opset = level.opset.max(integer(reader, opset, 1)?);
        }
    }
    Ok(level)
}
