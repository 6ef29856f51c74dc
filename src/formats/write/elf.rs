//! Writes small ELF files for the linker to read. Linkers go by the sections, so these have no
//! program headers.

use super::encoder::Encoder;
use crate::formats::Binary;
use crate::formats::elf_abi::{self as abi, Sizes};

/// A string table. It starts with the empty name.
pub(crate) struct Strings(pub(crate) Vec<u8>);

/// One section. They are numbered from 1, in the order that they are given.
pub(crate) struct Section {
    pub(crate) name: &'static str,
    pub(crate) kind: u32,
    pub(crate) flags: u64,
    /// The section that it refers to, such as the strings of a table of symbols.
    pub(crate) link: usize,
    /// Its meaning goes by the kind: for a table of symbols, the index of the first global one.
    pub(crate) info: usize,
    pub(crate) entry_size: usize,
    pub(crate) bytes: Vec<u8>,
}

/// One entry of a table of symbols.
#[derive(Default)]
pub(crate) struct Symbol {
    /// Where its name is in the string table.
    pub(crate) name: usize,
    /// Its binding and its type.
    pub(crate) info: u8,
    pub(crate) visibility: u8,
    /// The section that it is in, or 0 if it is undefined.
    pub(crate) section: usize,
    pub(crate) address: usize,
    pub(crate) size: usize,
}

impl Encoder {
    pub(crate) fn sizes(&self) -> &'static Sizes {
        Sizes::of(self.word_size == 8)
    }

    pub(crate) fn symbol(&mut self, symbol: Symbol) {
        self.put(4, symbol.name);
        if self.word_size == 4 {
            self.word(symbol.address).word(symbol.size);
        }
        self.bytes
            .extend_from_slice(&[symbol.info, symbol.visibility]);
        self.put(2, symbol.section);
        if self.word_size == 8 {
            self.word(symbol.address).word(symbol.size);
        }
    }
}

impl Strings {
    pub(crate) fn new() -> Strings {
        Strings(vec![0])
    }

    /// Appends a name, and returns where it is.
    pub(crate) fn add(&mut self, name: &str) -> usize {
        let at = self.0.len();
        self.0.extend_from_slice(name.as_bytes());
        self.0.push(0);
        at
    }
}

impl Section {
    pub(crate) fn new(name: &'static str, kind: u32, bytes: Vec<u8>) -> Section {
        Section {
            name,
            kind,
            flags: 0,
            link: 0,
            info: 0,
            entry_size: 0,
            bytes,
        }
    }
}

/// A file of these sections, for the target that `like` was built for.
pub(crate) fn file(like: &Binary, file_type: u16, mut sections: Vec<Section>) -> Vec<u8> {
    let mut body = Encoder::like(like);
    let header_size = body.sizes().file_header;
    let section_header_size = body.sizes().section_header;
    let mut names = Strings::new();
    let mut name_places: Vec<usize> = sections
        .iter()
        .map(|section| names.add(section.name))
        .collect();
    name_places.push(names.add(".shstrtab"));
    sections.push(Section::new(".shstrtab", abi::SHT_STRTAB, names.0));

    body.bytes.resize(header_size, 0);
    let mut headers = Encoder::like(like);
    headers.bytes.resize(section_header_size, 0);
    for (section, name) in sections.iter().zip(name_places) {
        let alignment = if section.kind == abi::SHT_NOTE {
            4
        } else {
            body.word_size
        };
        body.align(alignment);
        headers
            .put(4, name)
            .put(4, section.kind as usize)
            .word(section.flags as usize);
        headers
            .word(0)
            .word(body.bytes.len())
            .word(section.bytes.len());
        headers
            .put(4, section.link)
            .put(4, section.info)
            .word(alignment)
            .word(section.entry_size);
        body.bytes.extend_from_slice(&section.bytes);
    }
    body.align(8);

    let mut header = Encoder::like(like);
    let class = header.word_size / 4;
    let byte_order = 1 + usize::from(header.big_endian);
    header.bytes.extend_from_slice(b"\x7fELF");
    header.put(1, class).put(1, byte_order).put(1, 1).align(16);
    header
        .put(2, file_type.into())
        .put(2, like.cpu_number.into())
        .put(4, 1);
    // No entry point and no program headers.
    header.word(0).word(0).word(body.bytes.len());
    header
        .put(4, like.flags as usize)
        .put(2, header_size)
        .put(2, 0)
        .put(2, 0);
    header
        .put(2, section_header_size)
        .put(2, sections.len() + 1)
        .put(2, sections.len());
    body.bytes[..header_size].copy_from_slice(&header.bytes);
    body.bytes.extend_from_slice(&headers.bytes);
    body.bytes
}
