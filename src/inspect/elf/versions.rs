//! The two tables of symbol versions: those that a binary needs, and those that it defines. Names
//! are given as places in its string table.

use object::Endianness;
use object::elf::{self, Verdaux, Verdef, Vernaux, Verneed};

use super::{Fault, MOST_NAMES, Outline, Read, Reader};

/// One version that is needed of one library.
pub(super) struct Need {
    pub(super) library: u32,
    pub(super) version: u32,
    /// The number by which symbols refer to it.
    pub(super) index: u16,
}

/// The entry that comes `distance` after the one at `offset`. The last one has a distance of zero.
fn after(offset: u64, distance: u32) -> Option<u64> {
    if distance == 0 {
        None
    } else {
        Some(offset + u64::from(distance))
    }
}

/// The versions that must be there. Weak ones need not be, and are left out.
pub(super) fn needs(reader: &mut Reader, outline: &Outline) -> Read<Vec<Need>> {
    let (endian, mut needs, mut steps) = (outline.header.endian, Vec::new(), 0..MOST_NAMES);
    let mut next = outline.offset(elf::DT_VERNEED)?;
    while let Some(offset) = next {
        steps.next().ok_or(Fault::Corrupt)?;
        let library: Verneed<Endianness> = reader.one(offset)?;
        let mut at = offset + u64::from(library.vn_aux.get(endian));
        for _ in 0..library.vn_cnt.get(endian) {
            steps.next().ok_or(Fault::Corrupt)?;
            let version: Vernaux<Endianness> = reader.one(at)?;
            if version.vna_flags.get(endian).0 & elf::VER_FLG_WEAK.0 == 0 {
                needs.push(Need {
                    library: library.vn_file.get(endian),
                    version: version.vna_name.get(endian),
                    index: version.vna_other.get(endian).0,
                });
            }
            at += u64::from(version.vna_next.get(endian));
        }
        next = after(offset, library.vn_next.get(endian));
    }
    Ok(needs)
}

/// The names of the versions that are defined. Symbols refer to the first by the number 1, and so on.
pub(super) fn definitions(reader: &mut Reader, outline: &Outline) -> Read<Vec<u32>> {
    let (endian, mut names) = (outline.header.endian, Vec::new());
    let mut next = outline.offset(elf::DT_VERDEF)?;
    while let Some(offset) = next {
        if names.len() == MOST_NAMES {
            return Err(Fault::Corrupt);
        }
        let definition: Verdef<Endianness> = reader.one(offset)?;
        let name: Verdaux<Endianness> =
            reader.one(offset + u64::from(definition.vd_aux.get(endian)))?;
        names.push(name.vda_name.get(endian));
        next = after(offset, definition.vd_next.get(endian));
    }
    Ok(names)
}
