//! A safetensors file: the length of a header, that header in JSON, and then the tensors' bytes.

use super::{Flaw, Parsed, Reader, number};

/// How much of the header is read. That of a model with 10,000 tensors is about 1 MB.
const MAX_HEADER: u64 = 4 << 20;

/// Fails if the header or a tensor is cut off.
pub(super) fn check(reader: &mut Reader) -> Parsed<()> {
    let header_size = number(reader, 0, 8)?;
    let header = reader.up_to(8, header_size.min(MAX_HEADER))?;
    let tensors_size = String::from_utf8_lossy(&header)
        .split("\"data_offsets\"")
        .skip(1)
        .filter_map(end_of_tensor)
        .max();
    let size = (8 + header_size).saturating_add(tensors_size.unwrap_or(0));
    if size > reader.len {
        return Err(Flaw::CutOff(Some(size)));
    }
    Ok(())
}

/// The second number of text that starts like `: [0, 4096]`.
fn end_of_tensor(text: &str) -> Option<u64> {
    let (offsets, _) = text.split_once(']')?;
    let (_, end) = offsets.split_once(',')?;
    end.trim().parse().ok()
}
