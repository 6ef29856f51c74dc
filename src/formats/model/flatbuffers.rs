//! `.ort` and `.tflite` files, which are FlatBuffers.
//!
//! A FlatBuffer doesn't state its size. It is written from its end, so one that is cut off lacks
//! what its writer put in first.

use super::{Flaw, Parsed, Reader, number};
use crate::spec::sdk::models::OnnxLevel;

/// Far more domains than any model imports.
const MAX_OPSETS: u64 = 1024;
/// How many entries of a list are looked at.
const MAX_TABLES: u64 = 1 << 16;

/// Where the offset at `at` leads.
fn follow(reader: &mut Reader, at: u64) -> Parsed<u64> {
    Ok(at + number(reader, at, 4)?)
}

/// Where a field of the table at `table` is. A table starts with the distance back to its vtable,
/// which has its own size, the table's, and then the offset of each field.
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

/// Only the default domain's opset counts. The writer lists every other domain at its own highest,
/// and the runtime doesn't look at the IR version of such a file.
pub(super) fn ort_level(reader: &mut Reader) -> Parsed<OnnxLevel> {
    let root = follow(reader, 0)?;
    // The format's version, as text, is the last thing in the file.
    if let Some(text) = child(reader, root, 0)? {
        let size = number(reader, text, 4)?;
        reader.holds(text + 4, size)?;
    }
    let model = child(reader, root, 1)?.ok_or(Flaw::Unknown)?;
    let opsets = child(reader, model, 1)?.ok_or(Flaw::Unknown)?;
    let mut level = OnnxLevel::default();
    for index in 0..number(reader, opsets, 4)?.min(MAX_OPSETS) {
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

/// Fails if a `.tflite` file ends before the last of its operator codes or graphs starts, or
/// before a buffer does.
pub(super) fn check_tflite(reader: &mut Reader) -> Parsed<()> {
    const OPERATOR_CODES: u64 = 1;
    const GRAPHS: u64 = 2;
    const BUFFERS: u64 = 4;
    let root = follow(reader, 0)?;
    match has_schema_3(reader, root) {
        Ok(true) => {}
        // The root's vtable may be one that it shares with a table at the far end.
        Err(flaw @ Flaw::CutOff(_)) if root + 4 <= reader.len => return Err(flaw),
        _ => return Ok(()),
    }
    for list in [OPERATOR_CODES, GRAPHS, BUFFERS] {
        let Some(tables) = child(reader, root, list)? else {
            continue;
        };
        for index in 0..number(reader, tables, 4)?.min(MAX_TABLES) {
            let table = follow(reader, tables + 4 + 4 * index)?;
            reader.holds(table, 4)?;
            if list == BUFFERS {
                check_buffer(reader, table)?;
            }
        }
    }
    Ok(())
}

/// A buffer has its bytes in a vector, or, in a model of over 2 GB, at an offset after the
/// FlatBuffer.
fn check_buffer(reader: &mut Reader, buffer: u64) -> Parsed<()> {
    if let Some(data) = child(reader, buffer, 0)? {
        let size = number(reader, data, 4)?;
        reader.holds(data + 4, size)?;
    }
    let (offset, size) = (integer(reader, buffer, 1)?, integer(reader, buffer, 2)?);
    // An offset of 1 is a writer's placeholder.
    if offset > 1 {
        reader.holds(offset, size)?;
    }
    Ok(())
}

/// Whether a `.tflite` file has the one schema whose fields are known here.
fn has_schema_3(reader: &mut Reader, root: u64) -> Parsed<bool> {
    match field(reader, root, 0)? {
        Some(at) => Ok(number(reader, at, 4)? == 3),
        None => Ok(false),
    }
}
