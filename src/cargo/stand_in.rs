//! A library with the symbols of a real one, no code, and another name. Only the linker sees it.

use object::elf;

use crate::inspect::{Binary, Symbol};
use crate::target::Target;

/// Writes numbers in the target's byte order and word size.
struct Out {
    bytes: Vec<u8>,
    word: usize,
    big_endian: bool,
}

impl Out {
    /// Each field is a size, with 0 for a word, and a value.
    fn put(&mut self, fields: &[(usize, usize)]) {
        for &(size, value) in fields {
            let size = if size == 0 { self.word } else { size };
            if self.big_endian {
                self.bytes.extend(&(value as u64).to_be_bytes()[8 - size..]);
            } else {
                self.bytes.extend(&(value as u64).to_le_bytes()[..size]);
            }
        }
    }
}

/// Linkers read a shared library through its sections, so it needs no program headers.
pub(super) fn elf(real: &Binary, soname: &str, symbols: &[Symbol]) -> Vec<u8> {
    const NAMES: &str = "\0.dynstr\0.dynsym\0.dynamic\0.text\0";
    const STRINGS: usize = 1;
    const TEXT: usize = 4;
    let word = usize::from(real.architecture.bits / 8);
    let (header_size, symbol_size, section_size) = if word == 8 {
        (64, 24, 64)
    } else {
        (52, 16, 40)
    };
    let mut strings = format!("{NAMES}{soname}\0");
    let mut body = Out {
        bytes: vec![0; 64 + symbol_size],
        word,
        big_endian: real.architecture.big_endian,
    };

    for (
        index,
        Symbol {
            name,
            shape: (info, size),
            ..
        },
    ) in symbols.iter().enumerate()
    {
        // Symbols at one address would be taken for aliases.
        let (name_at, address, size) = (
            (4, strings.len()),
            (0, 16 * (index + 1)),
            (0, *size as usize),
        );
        let (info, other, section) = ((1, usize::from(*info)), (1, 0), (2, TEXT));
        match word {
            8 => body.put(&[name_at, info, other, section, address, size]),
            _ => body.put(&[name_at, address, size, info, other, section]),
        }
        strings.extend([name.as_str(), "\0"]);
    }
    let dynamic_at = body.bytes.len();
    body.put(&[
        (0, elf::DT_SONAME.0 as usize),
        (0, NAMES.len()),
        (0, 0),
        (0, 0),
    ]);
    let strings_at = body.bytes.len();
    body.bytes.extend(strings.as_bytes());
    let sections_at = body.bytes.len().next_multiple_of(8);
    body.bytes.resize(sections_at + section_size, 0);

    let sections = [
        (".dynstr", elf::SHT_STRTAB, strings_at, strings.len(), 0, 0),
        (
            ".dynsym",
            elf::SHT_DYNSYM,
            64,
            dynamic_at - 64,
            STRINGS,
            symbol_size,
        ),
        (
            ".dynamic",
            elf::SHT_DYNAMIC,
            dynamic_at,
            4 * word,
            STRINGS,
            2 * word,
        ),
        (".text", elf::SHT_NOBITS, 0, 16 * (symbols.len() + 1), 0, 0),
    ];
    for (name, kind, offset, size, link, entry_size) in sections {
        let (flags, align) = if kind == elf::SHT_NOBITS {
            (7, 16)
        } else {
            (2, 1)
        };
        let first_global = usize::from(kind == elf::SHT_DYNSYM);
        body.put(&[
            (4, NAMES.find(name).unwrap_or(0)),
            (4, kind.0 as usize),
            (0, flags),
            (0, 0),
            (0, offset),
        ]);
        body.put(&[
            (0, size),
            (4, link),
            (4, first_global),
            (0, align),
            (0, entry_size),
        ]);
    }

    let mut header = Out {
        bytes: b"\x7fELF".to_vec(),
        ..body
    };
    header.put(&[
        (1, word / 4),
        (1, 1 + usize::from(header.big_endian)),
        (1, 1),
        (1, 0),
        (8, 0),
    ]);
    header.put(&[
        (2, elf::ET_DYN.0.into()),
        (2, real.cpu_number.into()),
        (4, 1),
        (0, 0),
        (0, 0),
        (0, sections_at),
    ]);
    header.put(&[(4, real.flags as usize), (2, header_size), (2, 0), (2, 0)]);
    header.put(&[(2, section_size), (2, sections.len() + 1), (2, STRINGS)]);
    body.bytes[..header_size].copy_from_slice(&header.bytes);
    body.bytes
}

/// Apple's linkers take a library as text.
pub(super) fn tbd(target: &Target, install_name: &str, symbols: &[Symbol]) -> Vec<u8> {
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
