//! The objects in a static library, which have sections and no program headers.

use super::abi;
use super::header::{Header, SectionHeader};
use super::symbols::SymbolEntry;
use crate::formats::reader::Reader;
use crate::formats::{ArchiveSymbols, Edit, FileError, Read};

/// Adds the symbols that an object defines and those that it needs.
pub(in crate::formats) fn symbols(object: &mut Reader, found: &mut ArchiveSymbols) -> Read<()> {
    let header = Header::read(object)?;
    let sections = header.sections(object)?;
    let Some(table) = sections
        .iter()
        .find(|section| section.kind == abi::SHT_SYMTAB)
    else {
        return Ok(());
    };
    let strings = sections.get(table.link).ok_or(FileError::Corrupt)?.span;
    // The local symbols come first.
    let local = table.info as u64 * header.sizes.symbol as u64;
    let bytes = object.bytes(
        table.span.offset.saturating_add(local),
        table.span.size.saturating_sub(local),
    )?;
    let mut fields = header.encoding.fields(&bytes);
    while fields.has(header.sizes.symbol) {
        let entry = SymbolEntry::read(&mut fields);
        let name_at = strings.offset.saturating_add(entry.name.into());
        if entry.section != abi::SHN_UNDEF {
            found.defined.insert(object.name(name_at)?);
        } else if entry.is_needed() {
            let name = object.name(name_at)?;
            found.needed.entry(name.clone(), name);
        }
    }
    Ok(())
}

/// The edits that turn an object's `.ctors` sections into `.init_array` ones, as GNU ld does when
/// it links. LLD doesn't, and the C library then never runs them.
///
/// No edit changes the object's size: `.rela.ctors`, the name of the section's relocations, is just
/// as long as `.init_array`, and no linker reads that name.
pub(in crate::formats) fn constructor_edits(object: &mut Reader) -> Read<Vec<Edit>> {
    let header = Header::read(object)?;
    let mut edits = Vec::new();
    if !header.encoding.is_64_bit || header.encoding.big_endian {
        return Ok(edits);
    }
    let sections = header.sections(object)?;
    let Some(names) = sections
        .get(header.section_names)
        .map(|section| section.span)
    else {
        return Ok(edits);
    };

    for relocations in &sections {
        if relocations.kind != abi::SHT_RELA {
            continue;
        }
        let offset = names.offset.saturating_add(relocations.name as u64);
        if !object
            .view(offset, 11)
            .is_ok_and(|name| name == b".rela.ctors")
        {
            continue;
        }
        let name = object.name(offset)?;
        let Some(new_name) = init_array_name(&name) else {
            continue;
        };
        edits.push(Edit {
            offset,
            bytes: new_name.into_bytes(),
        });
        edits.push(retype(&header, relocations));
        let size = sections
            .get(relocations.info)
            .ok_or(FileError::Corrupt)?
            .span
            .size;
        edits.push(reverse(object, relocations, size)?);
    }
    Ok(edits)
}

/// The two kinds of section count priorities from opposite ends.
fn init_array_name(relocations: &str) -> Option<String> {
    match relocations.strip_prefix(".rela.ctors")? {
        "" => Some(".init_array".to_owned()),
        priority if priority.len() == 6 => {
            let priority: u16 = priority.strip_prefix('.')?.parse().ok()?;
            Some(format!(".init_array.{:05}", u16::MAX - priority))
        }
        _ => None,
    }
}

/// Gives the section that `relocations` apply to their name, and its new type. Those are the first
/// two fields of its header.
fn retype(header: &Header, relocations: &SectionHeader) -> Edit {
    let size = header.sizes.section_header;
    Edit {
        offset: header.section_headers.offset + (relocations.info * size) as u64,
        bytes: [
            (relocations.name as u32).to_le_bytes(),
            abi::SHT_INIT_ARRAY.to_le_bytes(),
        ]
        .concat(),
    }
}

/// `.ctors` run last to first. Each relocation starts with the offset of the pointer that it fills
/// in.
fn reverse(object: &mut Reader, relocations: &SectionHeader, size: u64) -> Read<Edit> {
    let mut bytes = object.bytes(relocations.span.offset, relocations.span.size)?;
    for relocation in bytes.chunks_exact_mut(24) {
        let Some(offset) = relocation.first_chunk_mut() else {
            continue;
        };
        let mirrored = size.checked_sub(u64::from_le_bytes(*offset).saturating_add(8));
        *offset = mirrored.ok_or(FileError::Corrupt)?.to_le_bytes();
    }
    Ok(Edit {
        offset: relocations.span.offset,
        bytes,
    })
}
