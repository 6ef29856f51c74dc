//! PyTorch's three kinds of file. Each is a zip, and the names of its entries tell which.

use super::{Flaw, Needs, Parsed, Reader, number};
use crate::sdk::models::RUNS_TORCHSCRIPT;

/// The record that ends a zip, with the longest comment.
const LONGEST_END: u64 = 22 + 0xffff;

pub(super) fn identify(reader: &mut Reader) -> Parsed<(&'static str, Needs)> {
    let mut at = directory(reader)?;
    let mut has_pickle = false;
    while reader.up_to(at, 4)? == b"PK\x01\x02" {
        let name_size = number(reader, at + 28, 2)?;
        let name = reader.bytes(at + 46, name_size)?;
        // All lies in one folder, which is named after the file.
        match name
            .splitn(2, |byte| *byte == b'/')
            .nth(1)
            .unwrap_or_default()
        {
            b"archive_format" => return Ok(("pt2", Needs::Nothing)),
            b"constants.pkl" => return Ok(("torchscript", Needs::AnyRelease(RUNS_TORCHSCRIPT))),
            b"data.pkl" => has_pickle = true,
            _ => {}
        }
        at += 46 + name_size + number(reader, at + 30, 2)? + number(reader, at + 32, 2)?;
    }
    if has_pickle {
        Ok(("torch-weights", Needs::Nothing))
    } else {
        Err(Flaw::Unknown)
    }
}

/// Where the list of entries starts.
fn directory(reader: &mut Reader) -> Parsed<u64> {
    let start = reader.len.saturating_sub(LONGEST_END);
    let tail = reader.up_to(start, LONGEST_END)?;
    let end = start
        + tail
            .windows(4)
            .rposition(|bytes| bytes == b"PK\x05\x06")
            .ok_or(Flaw::CutOff(None))? as u64;
    // In a large zip, the record before that one leads to another with wider fields.
    if end >= 20 && reader.view(end - 20, 4)? == b"PK\x06\x07" {
        let wide = number(reader, end - 12, 8)?;
        return number(reader, wide.saturating_add(48), 8);
    }
    number(reader, end + 16, 4)
}
