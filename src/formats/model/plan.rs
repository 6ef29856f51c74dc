//! A TensorRT plan. NVIDIA doesn't document its header; this is what real plans of 8.6 have.

use super::{Flaw, Needs, Parsed, Reader, number};
use crate::spec::Version;
use crate::spec::sdk::models::RUNS_PLANS;

/// `None` if the file, which starts with `head`, is no plan.
pub(super) fn needs(reader: &mut Reader, head: &[u8]) -> Parsed<Option<Needs>> {
    // Ultralytics puts a length, and that much JSON, before the plan.
    let start = match head {
        [_, _, _, _, b'{', ..] => 4 + number(reader, 0, 4)?,
        _ => 0,
    };
    match reader.up_to(start, 4)?.as_slice() {
        b"ftrt" => {}
        b"ptrt" => return Ok(Some(Needs::OldPlan)),
        _ => return Ok(None),
    }
    // Older plans have a larger number here, and other fields after it.
    if number(reader, start + 8, 4)? != 1 {
        return Ok(Some(Needs::OldPlan));
    }
    let size = start.saturating_add(number(reader, start + 16, 8)?);
    if size > reader.len {
        return Err(Flaw::CutOff(Some(size)));
    }
    Ok(Some(match *reader.view(start + 24, 3)? {
        [major @ 8..=30, minor, patch] => {
            Needs::Builder(Version::of(&[major, minor, patch].map(u64::from)))
        }
        _ => Needs::AnyRelease(RUNS_PLANS),
    }))
}
