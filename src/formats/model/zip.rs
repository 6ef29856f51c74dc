//! PyTorch's three kinds of file. Each is a zip, and the names of its entries tell which.

use super::{Flaw, Needs, Parsed, Reader, number};

/// The record that ends a zip, with the longest comment.
const LONGEST_END: u64 = 22 + 0xffff;

pub(super) fn identify(reader: &mut Reader) -> Parsed<(&'static str, Needs)> {
    let mut at = directory(reader)?;
    let (mut has_pickle, mut has_constants, mut format) = (false, false, 0);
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
            b"constants.pkl" => has_constants = true,
            b"version" | b".data/version" => format = stored_number(reader, at).unwrap_or(0),
            b"data.pkl" => has_pickle = true,
            _ => {}
        }
        at += 46 + name_size + number(reader, at + 30, 2)? + number(reader, at + 32, 2)?;
    }
    if has_constants {
        Ok(("torchscript", Needs::TorchScript(format)))
    } else if has_pickle {
        Ok(("torch-weights", Needs::Nothing))
    } else {
        Err(Flaw::Unknown)
    }
}

/// The number that a file holds as text, given its entry in the list. PyTorch compresses only code.
fn stored_number(reader: &mut Reader, entry: u64) -> Parsed<u64> {
    let (size, header) = (
        number(reader, entry + 24, 4)?,
        number(reader, entry + 42, 4)?,
    );
    let start = header + 30 + number(reader, header + 26, 2)? + number(reader, header + 28, 2)?;
    String::from_utf8_lossy(&reader.up_to(start, size.min(16))?)
        .trim()
        .parse()
        .map_err(|_| Flaw::Unknown)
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
