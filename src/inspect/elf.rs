//! ELF, read as the loader reads it: through the program headers.

use object::elf::{
    self, FileHeader32, FileHeader64, ProgramHeader32, ProgramHeader64, Sym32, Sym64,
};
use object::elf::{SectionHeader32, SectionHeader64, Verdaux, Verdef, Vernaux, Verneed};
use object::{Endianness, U32, U64};

use super::reader::{LIMIT, Reader, name_at, table};
use super::{Binary, Fault, Floor, Kind, Read, Symbol};
use crate::target::{Architecture, Format, UNKNOWN};

pub(super) const ARM_SOFT_FLOAT: u32 = 0x200;
pub(super) const ARM_HARD_FLOAT: u32 = 0x400;
/// Far more dependencies, or symbol versions, than any library has.
const MOST_NAMES: usize = 2048;

/// The CPU in an ELF header, whose start is the same for both word sizes.
pub(super) fn architecture(head: &[u8]) -> Read<Architecture> {
    let [_, _, _, _, class @ 1..=2, order @ 1..=2, ..] = *head else {
        return Err(Fault::Corrupt);
    };
    let (bits, big_endian) = (class * 32, order == 2);
    let &[first, second] = head.get(18..20).ok_or(Fault::Truncated)? else {
        return Err(Fault::Truncated);
    };
    let number = u16::from_be_bytes(if big_endian {
        [first, second]
    } else {
        [second, first]
    });
    let cpu = match (elf::Machine(number), bits) {
        (elf::EM_X86_64, _) => "x86_64",
        (elf::EM_386, _) => "x86",
        (elf::EM_AARCH64, _) => "aarch64",
        (elf::EM_ARM, _) => "arm",
        (elf::EM_RISCV, 64) => "riscv64",
        (elf::EM_RISCV, _) => "riscv32",
        (elf::EM_PPC64, _) => "powerpc64",
        (elf::EM_PPC, _) => "powerpc",
        (elf::EM_S390, _) => "s390x",
        (elf::EM_LOONGARCH, _) => "loongarch64",
        _ => UNKNOWN,
    };
    Ok(Architecture {
        format: Format::Elf,
        cpu,
        bits,
        big_endian,
    })
}

/// Runs `$body` on each entry of a table. The two word sizes have other types, but the same fields.
macro_rules! each {
    ($entry:ident: $narrow:ident | $wide:ident, $architecture:expr, $bytes:expr, $body:block) => {
        match $architecture.bits {
            64 => for $entry in table::<$wide<Endianness>>($bytes) $body,
            _ => for $entry in table::<$narrow<Endianness>>($bytes) $body,
        }
    };
}

fn wide(word: impl Into<u64>) -> u64 {
    word.into()
}

/// What the file's header and its program headers say.
struct Outline {
    binary: Binary,
    endian: Endianness,
    /// Offset and size of the section headers.
    sections: [u64; 2],
    /// Address, offset and size of each loaded segment.
    segments: Vec<[u64; 3]>,
    dynamic: Vec<(elf::DynamicTag, u64)>,
}

fn outline(reader: &mut Reader) -> Read<Outline> {
    let architecture = architecture(&reader.bytes(0, 20)?)?;
    let endian = if architecture.big_endian {
        Endianness::Big
    } else {
        Endianness::Little
    };
    let mut binary = Binary::new(Kind::Shared, architecture, reader.len);
    let (mut headers, mut sections) = (Vec::new(), [0; 2]);
    let width = match architecture.bits {
        64 => size_of::<ProgramHeader64<Endianness>>(),
        _ => size_of::<ProgramHeader32<Endianness>>(),
    };
    let head = reader.bytes(0, size_of::<FileHeader64<Endianness>>() as u64)?;
    each!(header: FileHeader32 | FileHeader64, architecture, &head, {
        if header.e_type.get(endian) != elf::ET_DYN {
            return Err(Fault::NotALibrary);
        }
        if usize::from(header.e_phentsize.get(endian)) != width {
            return Err(Fault::Corrupt);
        }
        (binary.cpu_number, binary.flags) = (header.e_machine.get(endian).0, header.e_flags.get(endian).0);
        let size = wide(header.e_shnum.get(endian)) * wide(header.e_shentsize.get(endian));
        sections = [wide(header.e_shoff.get(endian)), size];
        let size = wide(header.e_phnum.get(endian)) * width as u64;
        headers = reader.bytes(wide(header.e_phoff.get(endian)), size)?;
    });
    // Linkers read the section headers, which come last.
    reader.holds(sections[0], sections[1])?;

    let (mut segments, mut words) = (Vec::new(), Vec::new());
    each!(segment: ProgramHeader32 | ProgramHeader64, architecture, &headers, {
        let (offset, size) = (wide(segment.p_offset.get(endian)), wide(segment.p_filesz.get(endian)));
        if segment.p_type.get(endian) == elf::PT_LOAD {
            reader.holds(offset, size)?;
            segments.push([wide(segment.p_vaddr.get(endian)), offset, size]);
        } else if segment.p_type.get(endian) == elf::PT_DYNAMIC && words.is_empty() {
            let bytes = reader.bytes(offset, size.min(16 * MOST_NAMES as u64))?;
            each!(word: U32 | U64, architecture, &bytes, { words.push(wide(word.get(endian))) });
        }
    });
    let entries = words
        .chunks_exact(2)
        .map(|entry| (elf::DynamicTag(entry[0] as i64), entry[1]));
    let dynamic = entries
        .take_while(|entry| entry.0 != elf::DT_NULL)
        .collect();
    Ok(Outline {
        binary,
        endian,
        sections,
        segments,
        dynamic,
    })
}

impl Outline {
    fn value(&self, tag: elf::DynamicTag) -> Option<u64> {
        self.dynamic
            .iter()
            .find(|entry| entry.0 == tag)
            .map(|entry| entry.1)
    }

    /// Where in the file the table that `tag` points at is.
    fn offset(&self, tag: elf::DynamicTag) -> Read<Option<u64>> {
        let Some(address) = self.value(tag) else {
            return Ok(None);
        };
        let segment = self
            .segments
            .iter()
            .find(|[start, _, size]| address >= *start && address - start < *size);
        segment
            .map(|[start, offset, _]| Some(address - start + offset))
            .ok_or(Fault::Corrupt)
    }
}

pub(super) fn binary(reader: &mut Reader) -> Read<Binary> {
    let outline = outline(reader)?;
    if outline
        .value(elf::DT_FLAGS_1)
        .is_some_and(|flags| flags & elf::DF_1_PIE.0 != 0)
    {
        return Err(Fault::NotALibrary);
    }
    let strings = outline.offset(elf::DT_STRTAB)?.ok_or(Fault::Corrupt)?;
    let (floors, defines) = (floors(reader, &outline)?, defines(reader, &outline)?);
    let mut budget = LIMIT as usize;
    let mut name = |index: u64| {
        let name = reader.name(strings.saturating_add(index))?;
        budget = budget.checked_sub(name.len()).ok_or(Fault::TooLarge)?;
        Read::Ok(name)
    };

    let path = outline
        .value(elf::DT_RUNPATH)
        .or(outline.value(elf::DT_RPATH));
    let Outline {
        mut binary,
        dynamic,
        ..
    } = outline;
    for (tag, value) in dynamic {
        match tag {
            elf::DT_NEEDED => binary.needed.push(name(value)?),
            elf::DT_SONAME => binary.name = Some(name(value)?).filter(|name| !name.is_empty()),
            elf::DT_RUNPATH => binary.has_runpath = true,
            _ => {}
        }
    }
    if let Some(path) = path {
        binary.run_path = name(path)?.split(':').map(str::to_owned).collect();
    }
    for (file, version) in floors {
        binary.floors.push(Floor {
            library: name(file.into())?,
            version: name(version.into())?,
        });
    }
    for version in defines {
        binary.defines.push(name(version.into())?);
    }
    Ok(binary)
}

/// The names of the library and the version in each requirement that is not weak.
fn floors(reader: &mut Reader, outline: &Outline) -> Read<Vec<(u32, u32)>> {
    let (endian, mut floors, mut steps) = (outline.endian, Vec::new(), 0..MOST_NAMES);
    let mut next = outline.offset(elf::DT_VERNEED)?;
    while let Some(offset) = next {
        steps.next().ok_or(Fault::Corrupt)?;
        let need: Verneed<Endianness> = reader.one(offset)?;
        let mut at = offset + u64::from(need.vn_aux.get(endian));
        for _ in 0..need.vn_cnt.get(endian) {
            steps.next().ok_or(Fault::Corrupt)?;
            let version: Vernaux<Endianness> = reader.one(at)?;
            if version.vna_flags.get(endian).0 & elf::VER_FLG_WEAK.0 == 0 {
                floors.push((need.vn_file.get(endian), version.vna_name.get(endian)));
            }
            at += u64::from(version.vna_next.get(endian));
        }
        next = Some(offset + u64::from(need.vn_next.get(endian))).filter(|next| *next != offset);
    }
    Ok(floors)
}

fn defines(reader: &mut Reader, outline: &Outline) -> Read<Vec<u32>> {
    let (endian, mut names) = (outline.endian, Vec::new());
    let mut next = outline.offset(elf::DT_VERDEF)?;
    while let Some(offset) = next {
        if names.len() == MOST_NAMES {
            return Err(Fault::Corrupt);
        }
        let definition: Verdef<Endianness> = reader.one(offset)?;
        let name: Verdaux<Endianness> =
            reader.one(offset + u64::from(definition.vd_aux.get(endian)))?;
        names.push(name.vda_name.get(endian));
        next =
            Some(offset + u64::from(definition.vd_next.get(endian))).filter(|next| *next != offset);
    }
    Ok(names)
}

pub(super) fn symbols(reader: &mut Reader) -> Read<Vec<Symbol>> {
    let Outline {
        binary: Binary { architecture, .. },
        endian,
        sections: [offset, size],
        ..
    } = outline(reader)?;
    let (mut sections, mut links) = (Vec::new(), None);
    each!(section: SectionHeader32 | SectionHeader64, architecture, &reader.bytes(offset, size)?, {
        if section.sh_type.get(endian) == elf::SHT_DYNSYM {
            links = Some((sections.len(), section.sh_link.get(endian) as usize));
        }
        sections.push([wide(section.sh_offset.get(endian)), wide(section.sh_size.get(endian))]);
    });
    let mut contents = |index: usize| {
        let &[offset, size] = sections.get(index).ok_or(Fault::Corrupt)?;
        reader.bytes(offset, size)
    };
    let (entries, strings) = links.ok_or(Fault::Corrupt)?;
    let (entries, strings) = (contents(entries)?, contents(strings)?);

    let (mut symbols, mut budget) = (Vec::new(), 2 * LIMIT as usize);
    each!(entry: Sym32 | Sym64, architecture, &entries, {
        let section = entry.st_shndx.get(endian);
        // Absolute symbols only name versions.
        if entry.st_bind() != elf::STB_LOCAL && section != elf::SHN_ABS {
            let name = name_at(&strings, entry.st_name.get(endian) as usize).ok_or(Fault::Corrupt)?;
            budget = budget.checked_sub(name.len()).ok_or(Fault::TooLarge)?;
            let shape = (entry.st_info.0, wide(entry.st_size.get(endian)));
            symbols.push(Symbol { name, defined: section != elf::SHN_UNDEF, shape });
        }
    });
    Ok(symbols)
}
