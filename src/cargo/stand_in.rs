//! A library with the symbols of a real one, no code, and another name. Only the linker sees it.

use super::elf_writer::{self, Encoder, Section, Strings, Symbol};
use crate::inspect::elf_abi as abi;
use crate::inspect::{Binary, Export};
use crate::target::Target;

// The numbers of the sections that others refer to.
const STRINGS: usize = 1;
const SYMBOLS: usize = 2;
const CONTENTS: usize = 3;

/// A shared library that calls itself `soname`.
///
/// A program that is linked against it asks for no symbol version, and so starts on any release
/// that has the symbols. Each symbol is there once more under its real version, for other libraries
/// on the linker's line that were built against the real one.
pub(super) fn elf(real: &Binary, soname: &str, exports: &[Export]) -> Vec<u8> {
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
        if export.is_default {
            add(abi::VER_NDX_GLOBAL);
        }
        if let Some(version) = export
            .version
            .filter(|version| usize::from(*version) <= real.version_definitions.len())
        {
            add(version | abi::VERSYM_HIDDEN);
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
    elf_writer::file(real, abi::ET_DYN, sections)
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

/// Apple's linkers take a library as text.
pub(super) fn tbd(target: &Target, install_name: &str, symbols: &[Export]) -> Vec<u8> {
    let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let cpu = target.architecture.cpu.replace("aarch64", "arm64");
    let is_simulator = target.triple.ends_with("-sim") || target.os == "ios" && cpu == "x86_64";
    let targets = format!(
        "[ {cpu}-{}{} ]",
        target.os,
        if is_simulator { "-simulator" } else { "" }
    );
    let symbols: Vec<String> = symbols.iter().map(|symbol| quoted(&symbol.name)).collect();
    let lines = [
        "--- !tapi-tbd".to_owned(),
        "tbd-version: 4".to_owned(),
        format!("targets: {targets}"),
        format!("install-name: {}", quoted(install_name)),
        "current-version: 0".to_owned(),
        "compatibility-version: 0".to_owned(),
        "exports:".to_owned(),
        format!("  - targets: {targets}"),
        format!("    symbols: [ {} ]", symbols.join(", ")),
        "...\n".to_owned(),
    ];
    lines.join("\n").into_bytes()
}
