//! ELF, read as the loader reads it: through the program headers.

// Only the feature `link` writes ELF, and so uses every number.
#[cfg_attr(not(feature = "link"), allow(dead_code))]
pub(crate) mod abi;
#[cfg(feature = "cli")]
pub(crate) mod edit;
mod hash;
mod header;
pub(super) mod objects;
mod program_headers;
pub(super) mod relocations;
pub(super) mod symbols;
mod versions;

use std::ops::Range;

use super::fields::Encoding;
use super::reader::{LIMIT, Reader, name_at};
use super::{Binary, FileError, NOTE_OWNER, Read, Span, VersionNeed};
pub(super) use header::Header;
use program_headers::ProgramHeaders;

/// Far more dependencies, or symbol versions, than any library has.
pub(super) const MAX_NAMES: usize = 30_000;

/// Reads a shared library.
pub(super) fn library(reader: &mut Reader) -> Read<Binary> {
    let headers = ProgramHeaders::read(reader)?;
    if headers.is_program() {
        return Err(FileError::NotALibrary);
    }
    binary(reader, headers)
}

/// Reads a program or a shared library, and the contents of mlfind's notes in it.
pub(super) fn program(reader: &mut Reader) -> Read<(Binary, Vec<Vec<u8>>)> {
    let mut headers = ProgramHeaders::read(reader)?;
    headers.header.binary.is_program = headers.is_program();
    let mut notes = Vec::new();
    for segment in &headers.segments {
        if segment.kind == abi::PT_NOTE {
            let bytes = reader.bytes(segment.span.offset, segment.span.size)?;
            let ranges = our_notes(&bytes, headers.header.encoding);
            notes.extend(ranges.into_iter().map(|range| bytes[range].to_vec()));
        } else if segment.kind == abi::PT_INTERP {
            headers.header.binary.interpreter = Some(reader.name(segment.span.offset)?);
        }
    }
    // Older linkers don't mark a PIE, but a library that can be run has a SONAME.
    let has_soname = headers.value(abi::DT_SONAME).is_some();
    headers.header.binary.is_program |= headers.header.binary.interpreter.is_some() && !has_soname;
    // A static program has nothing more to tell.
    if headers.dynamic.is_empty() {
        return Ok((headers.header.binary, notes));
    }
    Ok((binary(reader, headers)?, notes))
}

/// Where the contents of mlfind's notes are in one segment. A note has two sizes and a type, then
/// its owner's name and its contents, each padded to four bytes.
fn our_notes(segment: &[u8], encoding: Encoding) -> Vec<Range<usize>> {
    const NOTE_HEADER: usize = 12;
    let mut notes = Vec::new();
    let mut at = 0;
    while let Some(rest) = segment.get(at..).filter(|rest| rest.len() >= NOTE_HEADER) {
        let mut fields = encoding.fields(rest);
        let owner_size = fields.u32() as usize;
        let size = fields.u32() as usize;
        let start = owner_size.saturating_add(NOTE_HEADER + 3) & !3;
        if start.saturating_add(size) > rest.len() {
            break;
        }
        if rest[NOTE_HEADER..NOTE_HEADER + owner_size] == *NOTE_OWNER {
            notes.push(at + start..at + start + size);
        }
        at += (start + size).next_multiple_of(4);
    }
    notes
}

/// Where the section of this name is.
pub(super) fn section(reader: &mut Reader, name: &str) -> Read<Option<Span>> {
    let header = Header::read(reader)?;
    let sections = header.sections(reader)?;
    let names = sections
        .get(header.section_names)
        .ok_or(FileError::Corrupt)?;
    let names = reader.bytes(names.span.offset, names.span.size)?;
    let section = sections
        .iter()
        .find(|section| name_at(&names, section.name).is_some_and(|found| found == name));
    Ok(section.map(|section| section.span))
}

fn binary(reader: &mut Reader, headers: ProgramHeaders) -> Read<Binary> {
    let strings = headers.offset(abi::DT_STRTAB)?.ok_or(FileError::Corrupt)?;
    let needs = versions::needs(reader, &headers)?;
    let defines = versions::definitions(reader, &headers)?;
    let mut budget = LIMIT as usize;
    let mut name = |index: u64| {
        let name = reader.name(strings.saturating_add(index))?;
        budget = budget.checked_sub(name.len()).ok_or(FileError::TooLarge)?;
        Read::Ok(name)
    };

    let runpath = headers.value(abi::DT_RUNPATH);
    let run_path = runpath.or(headers.value(abi::DT_RPATH));
    let mut binary = Binary {
        has_executable_stack: headers.has_executable_stack(),
        has_runpath: runpath.is_some(),
        page_size: headers.page_size(),
        ..headers.header.binary
    };
    for (tag, value) in headers.dynamic {
        match tag {
            abi::DT_NEEDED => binary.needed.push(name(value)?),
            abi::DT_SONAME => binary.name = Some(name(value)?).filter(|name| !name.is_empty()),
            _ => {}
        }
    }
    if let Some(run_path) = run_path {
        binary.run_path = name(run_path)?.split(':').map(str::to_owned).collect();
    }
    for need in needs.iter().filter(|need| !need.is_weak) {
        binary.version_needs.push(VersionNeed {
            library: name(need.library.into())?,
            version: name(need.version.into())?,
            index: need.index,
        });
    }
    for version in defines {
        binary.version_definitions.push(name(version.into())?);
    }
    Ok(binary)
}
