//! A link stub: a shared library with the symbols of a real library, no code, and a SONAME of our
//! choice. Only the linker sees it.

use super::elf::{self, Section, Strings, Symbol};
use super::encoder::Encoder;
use crate::formats::{Binary, Export, elf_abi as abi};

// The numbers of the sections that others refer to.
const STRINGS: usize = 1;
const SYMBOLS: usize = 2;
const CONTENTS: usize = 3;

/// The symbol versions that a program gets no version need for. Their symbols are in the stub with no
/// version, and once more under that version for other libraries on the linker's line.
#[derive(Clone, Copy)]
pub(crate) enum Versions<'a> {
    DropAll,
    Drop(&'a dyn Fn(&str) -> bool),
}

/// The stub of `real` that has these exports, each with its version.
pub(crate) fn write(real: &Binary, soname: &str, exports: &[Export], dropped: Versions) -> Vec<u8> {
    let is_dropped = |version: &str| match dropped {
        Versions::DropAll => true,
        Versions::Drop(is_dropped) => is_dropped(version),
    };
    let mut strings = Strings::new();
    let mut symbols = Encoder::like(real);
    let mut versions = Encoder::like(real);
    symbols.symbol(Symbol::default());
    versions.put(2, 0);
    for (index, export) in exports.iter().enumerate() {
        let name = strings.add(&export.name);
        let mut add = |version: u16| {
            // Symbols at one address would be taken for aliases.
            let address = 16 * (index + 1);
            let size = export.size as usize;
            symbols.symbol(Symbol {
                name,
                info: export.info,
                visibility: 0,
                section: CONTENTS,
                address,
                size,
            });
            versions.put(2, version.into());
        };
        match export.version.zip(export.version_name(real)) {
            None => add(abi::VER_NDX_GLOBAL),
            Some((number, _)) if !export.is_default => add(number | abi::VERSYM_HIDDEN),
            Some((number, name)) if is_dropped(name) => {
                add(abi::VER_NDX_GLOBAL);
                add(number | abi::VERSYM_HIDDEN);
            }
            Some((number, _)) => add(number),
        }
    }
    let mut dynamic = Encoder::like(real);
    dynamic
        .word(abi::DT_SONAME as usize)
        .word(strings.add(soname))
        .word(0)
        .word(0);
    let definitions = version_definitions(real, &mut strings);

    let writable_code = abi::SHF_ALLOC | abi::SHF_WRITE | abi::SHF_EXECINSTR;
    let mut sections = vec![
        Section::new(".dynstr", abi::SHT_STRTAB, strings.0),
        Section {
            link: STRINGS,
            info: 1,
            entry_size: symbols.sizes().symbol,
            ..Section::new(".dynsym", abi::SHT_DYNSYM, symbols.bytes)
        },
        Section {
            flags: writable_code,
            ..Section::new(".text", abi::SHT_PROGBITS, vec![0; 16])
        },
        Section {
            link: STRINGS,
            entry_size: 2 * dynamic.word_size,
            ..Section::new(".dynamic", abi::SHT_DYNAMIC, dynamic.bytes)
        },
    ];
    if !real.version_definitions.is_empty() {
        sections.extend([
            Section {
                link: SYMBOLS,
                entry_size: 2,
                ..Section::new(".gnu.version", abi::SHT_GNU_VERSYM, versions.bytes)
            },
            Section {
                link: STRINGS,
                info: real.version_definitions.len(),
                ..Section::new(".gnu.version_d", abi::SHT_GNU_VERDEF, definitions)
            },
        ]);
    }
    elf::file(real, abi::ET_DYN, sections)
}

/// The table of the versions that `real` defines. The first of them only names the library.
fn version_definitions(real: &Binary, strings: &mut Strings) -> Vec<u8> {
    let mut table = Encoder::like(real);
    for (index, name) in real.version_definitions.iter().enumerate() {
        let flags = if index == 0 { abi::VER_FLG_BASE } else { 0 };
        let to_next = if index + 1 < real.version_definitions.len() {
            abi::VERDEF_SIZE + abi::VERDAUX_SIZE
        } else {
            0
        };
        table
            .put(2, abi::VER_DEF_CURRENT.into())
            .put(2, flags.into())
            .put(2, index + 1)
            .put(2, 1);
        table
            .put(4, abi::system_v_hash(name) as usize)
            .put(4, abi::VERDEF_SIZE)
            .put(4, to_next);
        table.put(4, strings.add(name)).put(4, 0);
    }
    table.bytes
}
