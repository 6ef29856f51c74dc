//! OpenVINO's IR: XML, with the weights in a `.bin` file of the same name.

use std::path::{Path, PathBuf};

use super::{Flaw, Parsed, Reader, check_weights};

/// How much is read at once, and how much of that is read again so that no tag is split.
const PIECE: u64 = 1 << 20;
const OVERLAP: u64 = 4096;

/// Only the tensors that are named this far in are held to the size of the weights. The XML of the
/// largest models has a few megabytes.
const MAX_READ: u64 = 32 << 20;

/// Fails if the XML or its weights are cut off. Returns the file of the weights, if it has any.
pub(super) fn check(path: &Path, reader: &mut Reader) -> Parsed<Option<PathBuf>> {
    let mut size = 0;
    let tail = reader.up_to(reader.len.saturating_sub(OVERLAP), OVERLAP)?;
    if !String::from_utf8_lossy(&tail).contains("</net>") {
        return Err(Flaw::CutOff(None));
    }
    for start in (0..reader.len.min(MAX_READ)).step_by((PIECE - OVERLAP) as usize) {
        let bytes = reader.up_to(start, PIECE)?;
        let text = String::from_utf8_lossy(&bytes);
        let tags = text.split("<data ").skip(1);
        for (tag, _) in tags.filter_map(|rest| rest.split_once('>')) {
            if let (Some(offset), Some(length)) = (attribute(tag, "offset"), attribute(tag, "size"))
            {
                size = offset.saturating_add(length).max(size);
            }
        }
    }

    if size == 0 {
        Ok(None)
    } else {
        check_weights(path.with_extension("bin"), size).map(Some)
    }
}

fn attribute(tag: &str, name: &str) -> Option<u64> {
    let value = tag
        .split_whitespace()
        .find_map(|word| word.strip_prefix(name)?.strip_prefix('='))?;
    value.trim_matches(['"', '\'', '/']).parse().ok()
}
