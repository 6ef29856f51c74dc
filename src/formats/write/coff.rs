//! Writes small COFF objects, as "PE Format" in Microsoft's documentation lays them out.

use super::encoder::Encoder;
use crate::spec::Target;

/// The flags of a section of data that is aligned to 4 bytes.
pub(crate) const READ_ONLY: u32 = 0x4030_0040;
pub(crate) const WRITABLE: u32 = 0xc030_0040;
/// The same, aligned to 8 bytes.
pub(crate) const WRITABLE_WORDS: u32 = 0xc040_0040;

// The storage classes of symbols.
pub(crate) const EXTERNAL: u8 = 2;
pub(crate) const STATIC: u8 = 3;
pub(crate) const SECTION: u8 = 104;

const FILE_HEADER: usize = 20;
const SECTION_HEADER: usize = 40;

pub(crate) struct Section {
    /// At most 8 bytes.
    pub(crate) name: &'static str,
    pub(crate) flags: u32,
    pub(crate) bytes: Vec<u8>,
    /// Each place that gets the address of a symbol within the image, with that symbol's index.
    pub(crate) relocations: Vec<(usize, usize)>,
}

pub(crate) struct Symbol {
    name: String,
    /// Counted from 1, with 0 for an undefined symbol and -1 for an absolute one.
    section: i16,
    class: u8,
    value: u32,
}

impl Section {
    pub(crate) fn new(name: &'static str, flags: u32, bytes: Vec<u8>) -> Section {
        Section {
            name,
            flags,
            bytes,
            relocations: Vec::new(),
        }
    }
}

impl Symbol {
    pub(crate) fn new(name: &str, section: i16, class: u8) -> Symbol {
        Symbol {
            name: name.to_owned(),
            section,
            class,
            value: 0,
        }
    }
}

/// The target's `IMAGE_FILE_MACHINE_*`, and the type of its relocation `ADDR32NB`.
pub(crate) fn machine(target: &Target) -> (u16, u16) {
    match target.architecture.cpu {
        "x86" => (0x014c, 7),
        "aarch64" => (0xaa64, 2),
        "arm" => (0x01c4, 2),
        _ => (0x8664, 3),
    }
}

pub(crate) fn object(target: &Target, sections: &[Section], mut symbols: Vec<Symbol>) -> Vec<u8> {
    let (machine, relocation_type) = machine(target);
    // `/SAFESEH` refuses an object that doesn't say that it has no unsafe exception handler.
    if target.architecture.cpu == "x86" {
        symbols.push(Symbol {
            value: 1,
            ..Symbol::new("@feat.00", -1, STATIC)
        });
    }
    let body_at = FILE_HEADER + SECTION_HEADER * sections.len();
    let (mut headers, mut body) = (Encoder::little_endian(), Encoder::little_endian());
    for section in sections {
        let contents_at = body_at + body.bytes.len();
        body.bytes.extend_from_slice(&section.bytes);
        let count = section.relocations.len();
        let relocations_at = if count == 0 {
            0
        } else {
            body_at + body.bytes.len()
        };
        for (place, symbol) in &section.relocations {
            body.put(4, *place)
                .put(4, *symbol)
                .put(2, relocation_type.into());
        }
        headers
            .name(8, section.name)
            .put(8, 0)
            .put(4, section.bytes.len());
        headers.put(4, contents_at).put(4, relocations_at).put(4, 0);
        headers
            .put(2, count)
            .put(2, 0)
            .put(4, section.flags as usize);
    }

    let mut object = Encoder::little_endian();
    let symbols_at = body_at + body.bytes.len();
    object
        .put(2, machine.into())
        .put(2, sections.len())
        .put(4, 0);
    object.put(4, symbols_at).put(4, symbols.len()).put(4, 0);
    object.bytes.extend([headers.bytes, body.bytes].concat());
    // A longer name goes into the string table, which starts with its own size.
    let mut strings = Vec::new();
    for symbol in symbols {
        if symbol.name.len() <= 8 && symbol.name.is_ascii() {
            object.name(8, &symbol.name);
        } else {
            object.put(4, 0).put(4, 4 + strings.len());
            strings.extend_from_slice(format!("{}\0", symbol.name).as_bytes());
        }
        object
            .put(4, symbol.value as usize)
            .put(2, symbol.section as usize);
        object.put(2, 0).put(1, symbol.class.into()).put(1, 0);
    }
    object.put(4, 4 + strings.len()).bytes.extend(strings);
    object.bytes
}
