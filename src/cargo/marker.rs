//! The marker: an archive with no code that every ELF program links whole. Unlike a linker
//! argument, it travels to dependent crates. It does three things there:
//!
//! - It refers to a symbol of each library that must be listed, so that `--as-needed` keeps that
//!   library though no code calls it.
//! - It leaves a note in the program of what the program was built against.
//! - It makes the link fail if another crate has chosen another install of the same SDK.

use super::elf_writer::{self, Encoder, Section, Strings, Symbol};
use crate::inspect::elf_abi as abi;
use crate::inspect::{Binary, NOTE_OWNER};

/// The `st_info` of a global symbol with no type.
const GLOBAL: u8 = 0x10;
/// The `st_other` of a symbol that a program or library keeps to itself.
const HIDDEN: u8 = 2;
// The numbers of the sections that every object starts with.
const STRINGS: usize = 1;
const SYMBOLS: usize = 2;

/// A crate's claim that one install of an SDK is the only one in the program.
pub(super) struct Claim {
    /// What the linker says if claims differ. It is the same for every claim on one SDK.
    pub(super) complaint: String,
    /// The same for every claim on one install.
    pub(super) install: u64,
    /// Who claims what, for people. The linker quotes it.
    pub(super) claimant: String,
}

/// `like` is any binary for the target. `keep` are the symbols to refer to.
pub(super) fn archive(like: &Binary, note: &[u8], keep: &[String], claims: &[Claim]) -> Vec<u8> {
    let mut members = vec![("note.o", note_object(like, note))];
    if !keep.is_empty() {
        members.push(("keep.o", keep_object(like, keep)));
    }
    members.extend(
        claims
            .iter()
            .map(|claim| (claim.claimant.as_str(), claim_object(like, claim))),
    );

    let names: String = members
        .iter()
        .map(|(name, _)| format!("{name}/\n"))
        .collect();
    let mut archive = b"!<arch>\n".to_vec();
    let mut append = |name: &str, contents: &[u8]| {
        let header = format!(
            "{name:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n",
            0,
            0,
            0,
            644,
            contents.len()
        );
        archive.extend_from_slice(header.as_bytes());
        archive.extend_from_slice(contents);
        archive.resize(archive.len().next_multiple_of(2), b'\n');
    };
    // GNU ld wants an index, though with no symbols in it nothing is taken unless the whole is.
    append("/", &[0; 4]);
    // This member has the names of the others, which give theirs as a place in it.
    append("//", names.as_bytes());
    let mut name_at = 0;
    for (name, object) in &members {
        append(&format!("/{name_at}"), object);
        name_at += name.len() + "/\n".len();
    }
    archive
}

/// An object with these symbols and sections. Without `.note.GNU-stack`, it would get the program
/// an executable stack.
fn object(
    like: &Binary,
    strings: Strings,
    symbols: Encoder,
    locals: usize,
    more: Vec<Section>,
) -> Vec<u8> {
    let mut sections = vec![
        Section::new(".strtab", abi::SHT_STRTAB, strings.0),
        Section {
            link: STRINGS,
            info: 1 + locals,
            entry_size: symbols.sizes().symbol,
            ..Section::new(".symtab", abi::SHT_SYMTAB, symbols.bytes)
        },
    ];
    sections.extend(more);
    sections.push(Section::new(
        ".note.GNU-stack",
        abi::SHT_PROGBITS,
        Vec::new(),
    ));
    elf_writer::file(like, abi::ET_REL, sections)
}

/// Linkers keep a note even under `--gc-sections`, and `strip` leaves it.
fn note_object(like: &Binary, description: &[u8]) -> Vec<u8> {
    let mut note = Encoder::like(like);
    let mut symbols = Encoder::like(like);
    note.put(4, NOTE_OWNER.len())
        .put(4, description.len())
        .put(4, 1);
    for part in [NOTE_OWNER, description] {
        note.bytes.extend_from_slice(part);
        note.align(4);
    }
    symbols.symbol(Symbol::default());
    let section = Section {
        flags: abi::SHF_ALLOC,
        ..Section::new(".note.mlfind", abi::SHT_NOTE, note.bytes)
    };
    object(like, Strings::new(), symbols, 0, vec![section])
}

/// A table with the address of each symbol, in a section that `--gc-sections` must leave.
fn keep_object(like: &Binary, keep: &[String]) -> Vec<u8> {
    const ADDRESSES: usize = 3;
    let mut strings = Strings::new();
    let mut symbols = Encoder::like(like);
    let mut relocations = Encoder::like(like);
    let word_size = symbols.word_size;
    let has_addends = !matches!(like.architecture.cpu, "x86" | "arm");
    let symbol_shift = if word_size == 8 { 32 } else { 8 };
    symbols.symbol(Symbol::default());
    for (index, name) in keep.iter().enumerate() {
        symbols.symbol(Symbol {
            name: strings.add(name),
            info: GLOBAL,
            ..Symbol::default()
        });
        let symbol_and_type = ((index + 1) as u64) << symbol_shift | address_relocation(like);
        relocations
            .word(index * word_size)
            .word(symbol_and_type as usize);
        if has_addends {
            relocations.word(0);
        }
    }
    let (name, kind, words) = if has_addends {
        (".rela.data.mlfind", abi::SHT_RELA, 3)
    } else {
        (".rel.data.mlfind", abi::SHT_REL, 2)
    };
    let flags = abi::SHF_ALLOC | abi::SHF_WRITE | abi::SHF_GNU_RETAIN;
    let sections = vec![
        Section {
            flags,
            ..Section::new(
                ".data.mlfind",
                abi::SHT_PROGBITS,
                vec![0; keep.len() * word_size],
            )
        },
        Section {
            link: SYMBOLS,
            info: ADDRESSES,
            entry_size: words * word_size,
            ..Section::new(name, kind, relocations.bytes)
        },
    ];
    object(like, strings, symbols, 0, sections)
}

/// The type of the relocation that stores a symbol's address in a word, such as `R_AARCH64_ABS64`.
fn address_relocation(like: &Binary) -> u64 {
    match (like.architecture.cpu, like.architecture.bits) {
        ("x86_64", 32) => 10,
        ("aarch64", 64) => 257,
        ("arm" | "riscv64" | "loongarch64", _) => 2,
        ("powerpc64", _) => 38,
        ("s390x", _) => 22,
        _ => 1,
    }
}

/// The linker keeps one COMDAT group for each name. So claims on one install become one, and claims
/// on two installs define the same symbol twice, which is an error that quotes the symbol's name.
fn claim_object(like: &Binary, claim: &Claim) -> Vec<u8> {
    const GROUP: usize = 3;
    const CONTENTS: usize = 4;
    const GROUP_NAME: usize = 1;
    let mut strings = Strings::new();
    let mut symbols = Encoder::like(like);
    let mut group = Encoder::like(like);
    symbols.symbol(Symbol::default());
    symbols.symbol(Symbol {
        name: strings.add(&format!("mlfind.{:016x}", claim.install)),
        section: GROUP,
        ..Symbol::default()
    });
    symbols.symbol(Symbol {
        name: strings.add(&claim.complaint),
        info: GLOBAL,
        visibility: HIDDEN,
        section: CONTENTS,
        ..Symbol::default()
    });
    group.put(4, abi::GRP_COMDAT as usize).put(4, CONTENTS);
    let sections = vec![
        Section {
            link: SYMBOLS,
            info: GROUP_NAME,
            entry_size: 4,
            ..Section::new(".group", abi::SHT_GROUP, group.bytes)
        },
        Section {
            flags: abi::SHF_ALLOC | abi::SHF_GROUP,
            ..Section::new(".rodata.mlfind", abi::SHT_PROGBITS, vec![0])
        },
    ];
    object(like, strings, symbols, 1, sections)
}
