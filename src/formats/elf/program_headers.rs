//! The program headers and the dynamic section, which are what the loader goes by.

use super::header::Header;
use super::{MAX_NAMES, abi};
use crate::formats::fields::Fields;
use crate::formats::reader::Reader;
use crate::formats::{FileError, Read, Span};

/// What the program headers say.
pub(super) struct ProgramHeaders {
    pub(super) header: Header,
    pub(super) segments: Vec<Segment>,
    /// Each tag of the dynamic section, with its value.
    pub(super) dynamic: Vec<(u64, u64)>,
    /// Where in the file the dynamic section is.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(super) dynamic_at: u64,
}

/// One entry of the program headers.
pub(super) struct Segment {
    pub(super) kind: u32,
    flags: u32,
    /// The address that `span` gets in memory.
    address: u64,
    alignment: u64,
    pub(super) span: Span,
}

impl Segment {
    fn read(fields: &mut Fields) -> Segment {
        let is_64_bit = fields.encoding.is_64_bit;
        let kind = fields.u32();
        // The flags are the one field whose place differs between the two word sizes.
        let mut flags = 0;
        if is_64_bit {
            flags = fields.u32();
        }
        let offset = fields.word();
        let address = fields.word();
        let _physical_address = fields.word();
        let size = fields.word();
        let _size_in_memory = fields.word();
        if !is_64_bit {
            flags = fields.u32();
        }
        let alignment = fields.word();
        Segment {
            alignment,
            kind,
            flags,
            address,
            span: Span { offset, size },
        }
    }
}

impl ProgramHeaders {
    pub(super) fn read(reader: &mut Reader) -> Read<ProgramHeaders> {
        let header = Header::read(reader)?;
        if header.file_type != abi::ET_DYN && header.file_type != abi::ET_EXEC {
            return Err(FileError::NotALibrary);
        }
        let bytes = reader.bytes(header.program_headers.offset, header.program_headers.size)?;
        // Linkers read the section headers, which come last.
        reader.holds(header.section_headers.offset, header.section_headers.size)?;

        let encoding = header.encoding;
        let mut fields = encoding.fields(&bytes);
        let mut segments = Vec::new();
        let mut dynamic_span = Span::default();
        while fields.has(header.sizes.program_header) {
            let segment = Segment::read(&mut fields);
            match segment.kind {
                abi::PT_LOAD => reader.holds(segment.span.offset, segment.span.size)?,
                abi::PT_DYNAMIC => dynamic_span = segment.span,
                _ => {}
            }
            segments.push(segment);
        }

        let entry_size = 2 * encoding.word_size();
        let size = dynamic_span.size.min((entry_size * (MAX_NAMES + 1)) as u64);
        let mut fields = reader.fields(dynamic_span.offset, size as usize, encoding)?;
        let mut dynamic = Vec::new();
        while fields.has(entry_size) {
            let tag = fields.word();
            if tag == abi::DT_NULL {
                break;
            }
            dynamic.push((tag, fields.word()));
        }
        if dynamic.len() > MAX_NAMES {
            return Err(FileError::TooManyNames);
        }
        Ok(ProgramHeaders {
            header,
            segments,
            dynamic,
            dynamic_at: dynamic_span.offset,
        })
    }

    /// The value of the first entry of the dynamic section that has this tag.
    pub(super) fn value(&self, wanted: u64) -> Option<u64> {
        let (_, value) = self.dynamic.iter().find(|(tag, _)| *tag == wanted)?;
        Some(*value)
    }

    /// Where in the file the table that `tag` points at is.
    pub(super) fn offset(&self, tag: u64) -> Read<Option<u64>> {
        let Some(address) = self.value(tag) else {
            return Ok(None);
        };
        for segment in &self.segments {
            if segment.kind == abi::PT_LOAD
                && address >= segment.address
                && address - segment.address < segment.span.size
            {
                return Ok(Some(address - segment.address + segment.span.offset));
            }
        }
        Err(FileError::Corrupt)
    }

    pub(super) fn is_program(&self) -> bool {
        let flags = self.value(abi::DT_FLAGS_1).unwrap_or(0);
        self.header.file_type == abi::ET_EXEC || flags & abi::DF_1_PIE != 0
    }

    pub(super) fn page_size(&self) -> u64 {
        let loaded = self
            .segments
            .iter()
            .filter(|segment| segment.kind == abi::PT_LOAD);
        loaded.map(|segment| segment.alignment).min().unwrap_or(0)
    }

    pub(super) fn has_executable_stack(&self) -> bool {
        let mut segments = self.segments.iter();
        segments.any(|segment| segment.kind == abi::PT_GNU_STACK && segment.flags & abi::PF_X != 0)
    }
}
