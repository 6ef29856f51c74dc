//! The anchor archive, and the other objects with no code that a program is linked with.
//!
//! Every ELF program links the anchor archive whole. Unlike a linker argument, it travels to
//! dependent crates. It does three things there:
//!
//! - It leaves a note in the program of what the program was built against, and room for a run path.
//! - It makes the link fail if another crate has chosen another install of the same SDK.
//! - It makes the link fail if the program needs the RPATH, and has not got the linker arguments.
//!
//! A linker can be made to say nothing but the names of symbols, so those names are the messages.

use super::ar::{self, Member};
use super::elf::{self, Section, Strings, Symbol};
use super::encoder::Encoder;
use crate::formats::{Binary, NOTE_OWNER, ROOM_SYMBOL, elf_abi as abi};

/// The `st_info` of a global symbol with no type.
const GLOBAL: u8 = 0x10;
/// The same for a weak symbol, which several objects may define.
const WEAK: u8 = 0x20;

/// The `st_other` of a symbol that a program or library keeps to itself.
pub(crate) const HIDDEN: u8 = 2;
const EI_OSABI: usize = 7;
const ELFOSABI_GNU: u8 = 3;
// The numbers of the sections that every object starts with.
const STRINGS: usize = 1;
const SYMBOLS: usize = 2;
const FIRST_OWN: usize = 3;

/// A crate's claim that one install of an SDK is the only one in the program.
pub(crate) struct Claim {
    /// What the linker says if claims differ. It is the same for every claim on one SDK.
    pub(crate) complaint: String,
    /// The same for every claim on one install.
    pub(crate) install: u64,
    /// Who claims what, for people. The linker quotes it.
    pub(crate) claimant: String,
}

/// `like` is any binary for the target. `guard` is a symbol that the link must fail without; see
/// [`key_object`].
pub(crate) fn archive(
    like: &Binary,
    note: &[u8],
    guard: Option<&str>,
    claims: &[Claim],
) -> Vec<u8> {
    let mut members = vec![
        ("note.o", note_object(like, note)),
        ("room.o", retained(reference(like, ROOM_SYMBOL, 0))),
    ];
    if let Some(guard) = guard {
        members.push(("guard.o", retained(reference(like, guard, HIDDEN))));
    }
    members.extend(
        claims
            .iter()
            .map(|claim| (claim.claimant.as_str(), claim_object(like, claim))),
    );

    let members = members.into_iter().map(|(name, contents)| Member {
        name: name.to_owned(),
        contents,
        symbols: Vec::new(),
    });
    ar::gnu(&Vec::from_iter(members))
}

/// GNU ld heeds `SHF_GNU_RETAIN` only in an object that says it is for GNU.
fn retained(mut object: Vec<u8>) -> Vec<u8> {
    object[EI_OSABI] = ELFOSABI_GNU;
    object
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
    elf::file(like, abi::ET_REL, sections)
}

fn note_object(like: &Binary, description: &[u8]) -> Vec<u8> {
    let mut symbols = Encoder::like(like);
    symbols.symbol(Symbol::default());
    object(
        like,
        Strings::new(),
        symbols,
        0,
        vec![note_section(like, description)],
    )
}

/// Linkers keep a note even under `--gc-sections`, and `strip` leaves it.
fn note_section(like: &Binary, description: &[u8]) -> Section {
    let mut note = Encoder::like(like);
    note.put(4, NOTE_OWNER.len())
        .put(4, description.len())
        .put(4, 1);
    for part in [NOTE_OWNER, description] {
        note.bytes.extend_from_slice(part);
        note.align(4);
    }
    Section {
        flags: abi::SHF_ALLOC,
        ..Section::new(".note.mlfind", abi::SHT_NOTE, note.bytes)
    }
}

/// Makes `--as-needed` keep the library that has `symbol`.
pub(crate) fn keep_object(like: &Binary, symbol: &str) -> Vec<u8> {
    reference(like, symbol, 0)
}

/// Defines the symbol `guard`. It is among the linker arguments, so whichever program has the RPATH
/// has this too.
pub(crate) fn key_object(like: &Binary, guard: &str) -> Vec<u8> {
    let mut strings = Strings::new();
    let mut symbols = Encoder::like(like);
    symbols.symbol(Symbol::default());
    symbols.symbol(Symbol {
        name: strings.add(guard),
        info: WEAK,
        visibility: HIDDEN,
        section: FIRST_OWN,
        ..Symbol::default()
    });
    let contents = Section {
        flags: abi::SHF_ALLOC,
        ..Section::new(".rodata.mlfind", abi::SHT_PROGBITS, vec![0])
    };
    object(like, strings, symbols, 0, vec![contents])
}

fn reference(like: &Binary, symbol: &str, visibility: u8) -> Vec<u8> {
    pointers(like, &[], &[symbol.to_owned()], visibility, None)
}

/// An object with a pointer to each of `symbols`, in a section that `--gc-sections` must leave. It
/// also `defines` these weak symbols there, and may have a note.
pub(crate) fn pointers(
    like: &Binary,
    defines: &[String],
    symbols: &[String],
    visibility: u8,
    note: Option<&[u8]>,
) -> Vec<u8> {
    let mut strings = Strings::new();
    let mut table = Encoder::like(like);
    let mut relocations = Encoder::like(like);
    let word_size = table.word_size;
    let has_addends = !matches!(like.architecture.cpu, "x86" | "arm");
    table.symbol(Symbol::default());
    for (index, symbol) in symbols.iter().enumerate() {
        table.symbol(Symbol {
            name: strings.add(symbol),
            info: if symbol == ROOM_SYMBOL { WEAK } else { GLOBAL },
            visibility,
            ..Symbol::default()
        });
        let number = (index as u64 + 1) << if word_size == 8 { 32 } else { 8 };
        relocations
            .word(index * word_size)
            .word((number | relocation_for(like, symbol)) as usize);
        if has_addends {
            relocations.word(0);
        }
    }
    for symbol in defines {
        table.symbol(Symbol {
            name: strings.add(symbol),
            info: WEAK,
            visibility: HIDDEN,
            section: FIRST_OWN,
            ..Symbol::default()
        });
    }
    let (name, kind) = if has_addends {
        (".rela.data.mlfind", abi::SHT_RELA)
    } else {
        (".rel.data.mlfind", abi::SHT_REL)
    };
    let mut sections = vec![
        Section {
            flags: abi::SHF_ALLOC | abi::SHF_WRITE | abi::SHF_GNU_RETAIN,
            ..Section::new(
                ".data.mlfind",
                abi::SHT_PROGBITS,
                vec![0; word_size * symbols.len().max(1)],
            )
        },
        Section {
            link: SYMBOLS,
            info: FIRST_OWN,
            entry_size: word_size * (2 + usize::from(has_addends)),
            ..Section::new(name, kind, relocations.bytes)
        },
    ];
    sections.extend(note.map(|note| note_section(like, note)));
    object(like, strings, table, 0, sections)
}

/// The type of the relocation that stores a symbol's address in a word, such as `R_AARCH64_ABS64`.
fn relocation_for(like: &Binary, symbol: &str) -> u64 {
    const R_X86_64_GOTPCREL: u64 = 9;
    match (like.architecture.cpu, like.architecture.bits) {
        // There GNU ld lists a weak import only if it has an entry in the GOT.
        ("x86_64", _) if symbol == ROOM_SYMBOL => R_X86_64_GOTPCREL,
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
    const GROUP: usize = FIRST_OWN;
    const CONTENTS: usize = FIRST_OWN + 1;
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
