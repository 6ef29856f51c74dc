//! The header of an ELF file, and its list of sections.

use super::abi::{self, Sizes};
use crate::formats::fields::Encoding;
use crate::formats::reader::Reader;
use crate::formats::{Binary, FileError, Read, Span};
use crate::spec::{Architecture, Format, Kind, UNKNOWN};

/// The size of `e_ident`, which starts the header and tells how the rest is encoded.
const IDENTIFICATION: usize = 16;

/// What the file's header says.
pub(in crate::formats) struct Header {
    /// A `Binary` with what the header tells, and no more.
    pub(in crate::formats) binary: Binary,
    pub(super) encoding: Encoding,
    pub(super) sizes: &'static Sizes,
    pub(super) file_type: u16,
    pub(super) program_headers: Span,
    pub(super) section_headers: Span,
    /// The index of the section that has the names of the sections.
    pub(super) section_names: usize,
}

/// One entry of the section headers.
pub(super) struct SectionHeader {
    /// Where its name is among the names of the sections.
    pub(super) name: usize,
    pub(super) kind: u32,
    pub(super) span: Span,
    /// For a table of symbols, the index of the section with their names.
    pub(super) link: usize,
    /// For a table of symbols, how many are local. For relocations, the section that they apply
    /// to.
    pub(super) info: usize,
}

fn architecture(cpu_number: u16, encoding: Encoding) -> Architecture {
    let cpu = match cpu_number {
        abi::EM_X86_64 => "x86_64",
        abi::EM_386 => "x86",
        abi::EM_AARCH64 => "aarch64",
        abi::EM_ARM => "arm",
        abi::EM_RISCV if encoding.is_64_bit => "riscv64",
        abi::EM_RISCV => "riscv32",
        abi::EM_PPC64 => "powerpc64",
        abi::EM_PPC => "powerpc",
        abi::EM_S390 => "s390x",
        abi::EM_LOONGARCH => "loongarch64",
        _ => UNKNOWN,
    };
    Architecture {
        format: Format::Elf,
        cpu,
        bits: if encoding.is_64_bit { 64 } else { 32 },
        big_endian: encoding.big_endian,
    }
}

impl Header {
    pub(in crate::formats) fn read(reader: &mut Reader) -> Read<Header> {
        let file_size = reader.len;
        let &[_, _, _, _, class @ 1..=2, byte_order @ 1..=2, ..] =
            reader.view(0, IDENTIFICATION as u64)?
        else {
            return Err(FileError::Corrupt);
        };
        let encoding = Encoding {
            is_64_bit: class == 2,
            big_endian: byte_order == 2,
        };
        let sizes = Sizes::of(encoding.is_64_bit);

        let mut fields = reader.fields(0, sizes.file_header, encoding)?;
        let file_type = fields.skip(IDENTIFICATION).u16();
        let cpu_number = fields.u16();
        let _version = fields.u32();
        let _entry_point = fields.word();
        let program_headers_at = fields.word();
        let section_headers_at = fields.word();
        let flags = fields.u32();
        let _header_size = fields.u16();
        // Each list has the size of an entry, and then their number.
        let program_headers_size = u64::from(fields.u16()) * u64::from(fields.u16());
        let section_headers_size = u64::from(fields.u16()) * u64::from(fields.u16());
        let section_names = fields.u16().into();

        let architecture = architecture(cpu_number, encoding);
        let mut header = Header {
            binary: Binary {
                cpu_number,
                flags,
                ..Binary::new(Kind::Shared, architecture, file_size)
            },
            encoding,
            sizes,
            file_type,
            program_headers: Span {
                offset: program_headers_at,
                size: program_headers_size,
            },
            section_headers: Span {
                offset: section_headers_at,
                size: section_headers_size,
            },
            section_names,
        };
        if file_type == abi::ET_REL && section_headers_at != 0 && section_headers_size == 0 {
            header.read_large_counts(reader)?;
        }
        Ok(header)
    }

    /// An object with too many sections for the header's fields has those numbers in its first
    /// section.
    fn read_large_counts(&mut self, reader: &mut Reader) -> Read<()> {
        let entry_size = self.sizes.section_header as u64;
        self.section_headers.size = entry_size;
        let first = self.sections(reader)?.pop().ok_or(FileError::Corrupt)?;
        self.section_headers.size = first.span.size.saturating_mul(entry_size);
        if self.section_names == usize::from(abi::SHN_XINDEX) {
            self.section_names = first.link;
        }
        Ok(())
    }

    pub(super) fn sections(&self, reader: &mut Reader) -> Read<Vec<SectionHeader>> {
        let bytes = reader.bytes(self.section_headers.offset, self.section_headers.size)?;
        let mut fields = self.encoding.fields(&bytes);
        let mut sections = Vec::new();
        while fields.has(self.sizes.section_header) {
            let name = fields.u32() as usize;
            let kind = fields.u32();
            let _flags = fields.word();
            let _address = fields.word();
            let offset = fields.word();
            let size = fields.word();
            let link = fields.u32() as usize;
            let info = fields.u32() as usize;
            let _alignment = fields.word();
            let _entry_size = fields.word();
            sections.push(SectionHeader {
                name,
                kind,
                span: Span { offset, size },
                link,
                info,
            });
        }
        Ok(sections)
    }
}
