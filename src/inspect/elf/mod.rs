//! ELF, read as the loader reads it: through the program headers.

pub(super) mod objects;
pub(super) mod symbols;
mod versions;

use object::elf::{
    self, FileHeader32, FileHeader64, ProgramHeader32, ProgramHeader64, SectionHeader32,
    SectionHeader64,
};
use object::{Endianness, U32, U64};

use super::reader::{LIMIT, Reader, name_at, table};
use super::{Binary, Fault, Floor, NOTE_OWNER, Read, Span};
use crate::target::{Architecture, Format, Kind, UNKNOWN};

/// The bit of `e_flags` for 32-bit Arm code that passes floats in integer registers.
pub(super) const ARM_SOFT_FLOAT: u32 = 0x200;
/// The bit of `e_flags` for 32-bit Arm code that passes floats in their own registers.
pub(super) const ARM_HARD_FLOAT: u32 = 0x400;
/// Far more dependencies, or symbol versions, than any library has.
const MOST_NAMES: usize = 2048;

/// Runs `$body` on each entry of a table. The two word sizes have other types, but the same fields.
macro_rules! each {
    ($entry:ident: $narrow:ident | $wide:ident, $bits:expr, $bytes:expr, $body:block) => {
        match $bits {
            64 => for $entry in table::<$wide<Endianness>>($bytes) $body,
            _ => for $entry in table::<$narrow<Endianness>>($bytes) $body,
        }
    };
}
use each;

fn wide(word: impl Into<u64>) -> u64 {
    word.into()
}

/// What the file's header says.
pub(super) struct Header {
    /// A `Binary` with what the header tells, and no more.
    pub(super) binary: Binary,
    endian: Endianness,
    file_type: elf::FileType,
    program_headers: Span,
    section_headers: Span,
    /// The index of the section that has the names of the sections.
    section_names: usize,
}

/// What the program headers say.
struct Outline {
    header: Header,
    /// The address that each loaded part of the file gets.
    segments: Vec<(u64, Span)>,
    dynamic: Vec<(elf::DynamicTag, u64)>,
    notes: Vec<Span>,
    has_executable_stack: bool,
}

/// One entry of the section headers.
struct Section {
    /// Where its name is among the names of the sections.
    name: usize,
    kind: elf::SectionType,
    span: Span,
    /// For a table of symbols, the index of the section with their names.
    link: usize,
    /// For a table of symbols, how many are local. For relocations, the section that they apply to.
    info: usize,
}

/// The CPU in an ELF header, whose start is the same for both word sizes.
fn architecture(head: &[u8]) -> Read<Architecture> {
    let [_, _, _, _, class @ 1..=2, order @ 1..=2, ..] = *head else {
        return Err(Fault::Corrupt);
    };
    let (bits, big_endian) = (class * 32, order == 2);
    let Some(&[first, second]) = head.get(18..20) else {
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

pub(super) fn header(reader: &mut Reader) -> Read<Header> {
    let architecture = architecture(&reader.bytes(0, 20)?)?;
    let endian = if architecture.big_endian {
        Endianness::Big
    } else {
        Endianness::Little
    };
    let mut binary = Binary::new(Kind::Shared, architecture, reader.len);
    let head = reader.bytes(0, size_of::<FileHeader64<Endianness>>() as u64)?;
    let mut read = None;
    each!(header: FileHeader32 | FileHeader64, architecture.bits, &head, {
        binary.cpu_number = header.e_machine.get(endian).0;
        binary.flags = header.e_flags.get(endian).0;
        let span = |offset, count: u16, width: u16| Span { offset, size: wide(count) * wide(width) };
        read = Some((
            header.e_type.get(endian),
            span(wide(header.e_phoff.get(endian)), header.e_phnum.get(endian), header.e_phentsize.get(endian)),
            span(wide(header.e_shoff.get(endian)), header.e_shnum.get(endian), header.e_shentsize.get(endian)),
            usize::from(header.e_shstrndx.get(endian).0),
        ));
    });
    let (file_type, program_headers, section_headers, section_names) =
        read.ok_or(Fault::Truncated)?;
    let mut header = Header {
        binary,
        endian,
        file_type,
        program_headers,
        section_headers,
        section_names,
    };
    if file_type == elf::ET_REL && section_headers.offset != 0 && section_headers.size == 0 {
        header.read_large_counts(reader)?;
    }
    Ok(header)
}

impl Header {
    fn bits(&self) -> u8 {
        self.binary.architecture.bits
    }

    /// An object with too many sections for the header's fields has those numbers in its first section.
    fn read_large_counts(&mut self, reader: &mut Reader) -> Read<()> {
        let entry_size = if self.bits() == 64 {
            size_of::<SectionHeader64<Endianness>>()
        } else {
            size_of::<SectionHeader32<Endianness>>()
        };
        self.section_headers.size = entry_size as u64;
        let first = self.sections(reader)?.pop().ok_or(Fault::Corrupt)?;
        self.section_headers.size = first.span.size.saturating_mul(entry_size as u64);
        if self.section_names == usize::from(elf::SHN_XINDEX.0) {
            self.section_names = first.link;
        }
        Ok(())
    }

    fn sections(&self, reader: &mut Reader) -> Read<Vec<Section>> {
        let (endian, mut sections) = (self.endian, Vec::new());
        let bytes = reader.bytes(self.section_headers.offset, self.section_headers.size)?;
        each!(section: SectionHeader32 | SectionHeader64, self.bits(), &bytes, {
            sections.push(Section {
                name: section.sh_name.get(endian) as usize,
                kind: section.sh_type.get(endian),
                span: Span { offset: wide(section.sh_offset.get(endian)), size: wide(section.sh_size.get(endian)) },
                link: section.sh_link.get(endian) as usize,
                info: section.sh_info.get(endian) as usize,
            });
        });
        Ok(sections)
    }
}

fn outline(reader: &mut Reader) -> Read<Outline> {
    let header = header(reader)?;
    if ![elf::ET_DYN, elf::ET_EXEC].contains(&header.file_type) {
        return Err(Fault::NotALibrary);
    }
    let (endian, bits) = (header.endian, header.bits());
    let program_headers =
        reader.bytes(header.program_headers.offset, header.program_headers.size)?;
    // Linkers read the section headers, which come last.
    reader.holds(header.section_headers.offset, header.section_headers.size)?;

    let mut outline = Outline {
        header,
        segments: Vec::new(),
        dynamic: Vec::new(),
        notes: Vec::new(),
        has_executable_stack: false,
    };
    let mut dynamic = Span::default();
    each!(segment: ProgramHeader32 | ProgramHeader64, bits, &program_headers, {
        let span = Span { offset: wide(segment.p_offset.get(endian)), size: wide(segment.p_filesz.get(endian)) };
        match segment.p_type.get(endian) {
            elf::PT_LOAD => {
                reader.holds(span.offset, span.size)?;
                outline.segments.push((wide(segment.p_vaddr.get(endian)), span));
            }
            elf::PT_DYNAMIC => dynamic = span,
            elf::PT_NOTE => outline.notes.push(span),
            elf::PT_GNU_STACK => outline.has_executable_stack = segment.p_flags.get(endian).0 & elf::PF_X.0 != 0,
            _ => {}
        }
    });
    let bytes = reader.bytes(dynamic.offset, dynamic.size.min(16 * MOST_NAMES as u64))?;
    let mut words = Vec::new();
    each!(word: U32 | U64, bits, &bytes, { words.push(wide(word.get(endian))) });
    let entries = words
        .chunks_exact(2)
        .map(|entry| (elf::DynamicTag(entry[0] as i64), entry[1]));
    outline.dynamic = entries
        .take_while(|(tag, _)| *tag != elf::DT_NULL)
        .collect();
    Ok(outline)
}

impl Outline {
    fn value(&self, wanted: elf::DynamicTag) -> Option<u64> {
        let (_, value) = self.dynamic.iter().find(|(tag, _)| tag.0 == wanted.0)?;
        Some(*value)
    }

    /// Where in the file the table that `tag` points at is.
    fn offset(&self, tag: elf::DynamicTag) -> Read<Option<u64>> {
        let Some(address) = self.value(tag) else {
            return Ok(None);
        };
        let segment = self
            .segments
            .iter()
            .find(|(start, span)| address >= *start && address - start < span.size);
        let (start, span) = segment.ok_or(Fault::Corrupt)?;
        Ok(Some(address - start + span.offset))
    }

    fn is_program(&self) -> bool {
        let is_position_independent = self
            .value(elf::DT_FLAGS_1)
            .is_some_and(|flags| flags & elf::DF_1_PIE.0 != 0);
        self.header.file_type == elf::ET_EXEC || is_position_independent
    }
}

/// Reads a shared library.
pub(super) fn library(reader: &mut Reader) -> Read<Binary> {
    let outline = outline(reader)?;
    if outline.is_program() {
        return Err(Fault::NotALibrary);
    }
    binary(reader, outline)
}

/// Reads a program or a shared library, and the contents of mlfind's notes in it.
pub(super) fn program(reader: &mut Reader) -> Read<(Binary, Vec<Vec<u8>>)> {
    let outline = outline(reader)?;
    let mut notes = Vec::new();
    for span in &outline.notes {
        let bytes = reader.bytes(span.offset, span.size)?;
        let mut rest = bytes.as_slice();
        while let [name_size, size, _, ..] = table::<U32<Endianness>>(rest) {
            let [name_size, size] =
                [name_size, size].map(|size| size.get(outline.header.endian) as usize);
            let start = name_size.saturating_add(15) & !3;
            let Some(contents) = rest.get(start..start.saturating_add(size)) else {
                break;
            };
            if rest[12..12 + name_size] == *NOTE_OWNER {
                notes.push(contents.to_vec());
            }
            rest = rest
                .get((start + size).next_multiple_of(4)..)
                .unwrap_or_default();
        }
    }
    // A static program has nothing more to tell.
    if outline.dynamic.is_empty() {
        return Ok((outline.header.binary, notes));
    }
    Ok((binary(reader, outline)?, notes))
}

/// Where the section of this name is.
pub(super) fn section(reader: &mut Reader, name: &str) -> Read<Option<Span>> {
    let header = header(reader)?;
    let sections = header.sections(reader)?;
    let names = sections
        .get(header.section_names)
        .ok_or(Fault::Corrupt)?
        .span;
    let names = reader.bytes(names.offset, names.size)?;
    let section = sections
        .iter()
        .find(|section| name_at(&names, section.name).is_some_and(|own| own == name));
    Ok(section.map(|section| section.span))
}

fn binary(reader: &mut Reader, outline: Outline) -> Read<Binary> {
    let strings = outline.offset(elf::DT_STRTAB)?.ok_or(Fault::Corrupt)?;
    let (needs, defines) = (
        versions::needs(reader, &outline)?,
        versions::definitions(reader, &outline)?,
    );
    let mut budget = LIMIT as usize;
    let mut name = |index: u64| {
        let name = reader.name(strings.saturating_add(index))?;
        budget = budget.checked_sub(name.len()).ok_or(Fault::TooLarge)?;
        Read::Ok(name)
    };

    let run_path = outline
        .value(elf::DT_RUNPATH)
        .or(outline.value(elf::DT_RPATH));
    let mut binary = outline.header.binary;
    binary.has_executable_stack = outline.has_executable_stack;
    for (tag, value) in outline.dynamic {
        match tag {
            elf::DT_NEEDED => binary.needed.push(name(value)?),
            elf::DT_SONAME => binary.name = Some(name(value)?).filter(|name| !name.is_empty()),
            elf::DT_RUNPATH => binary.has_runpath = true,
            _ => {}
        }
    }
    if let Some(run_path) = run_path {
        binary.run_path = name(run_path)?.split(':').map(str::to_owned).collect();
    }
    for need in needs {
        binary.floors.push(Floor {
            library: name(need.library.into())?,
            version: name(need.version.into())?,
            index: need.index,
        });
    }
    for version in defines {
        binary.defines.push(name(version.into())?);
    }
    Ok(binary)
}
