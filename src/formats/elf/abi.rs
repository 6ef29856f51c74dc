//! The numbers that the ELF specification and its GNU extensions assign, under their names in
//! `elf.h`.

// Types of file.
pub(crate) const ET_REL: u16 = 1;
pub(crate) const ET_EXEC: u16 = 2;
pub(crate) const ET_DYN: u16 = 3;

// CPUs.
pub(crate) const EM_386: u16 = 3;
pub(crate) const EM_PPC: u16 = 20;
pub(crate) const EM_PPC64: u16 = 21;
pub(crate) const EM_S390: u16 = 22;
pub(crate) const EM_ARM: u16 = 40;
pub(crate) const EM_X86_64: u16 = 62;
pub(crate) const EM_AARCH64: u16 = 183;
pub(crate) const EM_RISCV: u16 = 243;
pub(crate) const EM_LOONGARCH: u16 = 258;

/// 32-bit Arm code that passes floats in integer registers.
pub(crate) const EF_ARM_ABI_FLOAT_SOFT: u32 = 0x200;
/// 32-bit Arm code that passes floats in their own registers.
pub(crate) const EF_ARM_ABI_FLOAT_HARD: u32 = 0x400;

// Types of segment.
pub(crate) const PT_LOAD: u32 = 1;
pub(crate) const PT_DYNAMIC: u32 = 2;
pub(crate) const PT_INTERP: u32 = 3;
pub(crate) const PT_NOTE: u32 = 4;
pub(crate) const PT_GNU_STACK: u32 = 0x6474_e551;
/// A segment that can hold code.
pub(crate) const PF_X: u32 = 1;

// Types of section.
pub(crate) const SHT_PROGBITS: u32 = 1;
pub(crate) const SHT_SYMTAB: u32 = 2;
pub(crate) const SHT_STRTAB: u32 = 3;
pub(crate) const SHT_RELA: u32 = 4;
pub(crate) const SHT_DYNAMIC: u32 = 6;
pub(crate) const SHT_NOTE: u32 = 7;
pub(crate) const SHT_REL: u32 = 9;
pub(crate) const SHT_DYNSYM: u32 = 11;
pub(crate) const SHT_INIT_ARRAY: u32 = 14;
pub(crate) const SHT_GROUP: u32 = 17;
pub(crate) const SHT_GNU_VERDEF: u32 = 0x6fff_fffd;
pub(crate) const SHT_GNU_VERSYM: u32 = 0x6fff_ffff;

// Flags of a section.
pub(crate) const SHF_WRITE: u64 = 1;
pub(crate) const SHF_ALLOC: u64 = 2;
pub(crate) const SHF_EXECINSTR: u64 = 4;
pub(crate) const SHF_GROUP: u64 = 0x200;
pub(crate) const SHF_GNU_RETAIN: u64 = 0x20_0000;
/// Of the groups of sections that have one name, the linker keeps one.
pub(crate) const GRP_COMDAT: u32 = 1;

// SectionHeader numbers that stand for no section.
pub(crate) const SHN_UNDEF: u16 = 0;
pub(crate) const SHN_ABS: u16 = 0xfff1;
pub(crate) const SHN_XINDEX: u16 = 0xffff;

// Bindings of a symbol.
pub(crate) const STB_LOCAL: u8 = 0;
pub(crate) const STB_GLOBAL: u8 = 1;

// Tags in the dynamic section.
pub(crate) const DT_NULL: u64 = 0;
pub(crate) const DT_NEEDED: u64 = 1;
pub(crate) const DT_PLTRELSZ: u64 = 2;
pub(crate) const DT_HASH: u64 = 4;
pub(crate) const DT_STRTAB: u64 = 5;
pub(crate) const DT_SYMTAB: u64 = 6;
pub(crate) const DT_RELA: u64 = 7;
pub(crate) const DT_RELASZ: u64 = 8;
pub(crate) const DT_STRSZ: u64 = 10;
pub(crate) const DT_SONAME: u64 = 14;
pub(crate) const DT_RPATH: u64 = 15;
pub(crate) const DT_REL: u64 = 17;
pub(crate) const DT_RELSZ: u64 = 18;
pub(crate) const DT_PLTREL: u64 = 20;
pub(crate) const DT_JMPREL: u64 = 23;
pub(crate) const DT_BIND_NOW: u64 = 24;
pub(crate) const DT_RUNPATH: u64 = 29;
pub(crate) const DT_FLAGS: u64 = 30;
/// `DT_CONFIG`, `DT_DEPAUDIT`, `DT_AUDIT`, `DT_AUXILIARY` and `DT_FILTER`, whose values are strings
/// too.
#[cfg(feature = "cli")]
pub(crate) const RARE_STRING_TAGS: [u64; 5] = [
    0x6fff_fefa,
    0x6fff_fefb,
    0x6fff_fefc,
    0x7fff_fffd,
    0x7fff_ffff,
];
pub(crate) const DT_GNU_HASH: u64 = 0x6fff_fef5;
pub(crate) const DT_VERSYM: u64 = 0x6fff_fff0;
pub(crate) const DT_RELACOUNT: u64 = 0x6fff_fff9;
pub(crate) const DT_RELCOUNT: u64 = 0x6fff_fffa;
pub(crate) const DT_FLAGS_1: u64 = 0x6fff_fffb;
pub(crate) const DT_VERDEF: u64 = 0x6fff_fffc;
pub(crate) const DT_VERNEED: u64 = 0x6fff_fffe;
/// In `DT_FLAGS`, and in `DT_FLAGS_1`: every function is looked up when the file is loaded.
pub(crate) const DF_BIND_NOW: u64 = 8;
pub(crate) const DF_1_NOW: u64 = 1;
/// In `DT_FLAGS_1`: the file is a program, though its type is `ET_DYN`.
pub(crate) const DF_1_PIE: u64 = 0x0800_0000;

// Symbol versions.
pub(crate) const VER_DEF_CURRENT: u16 = 1;
pub(crate) const VER_FLG_BASE: u16 = 1;
pub(crate) const VER_FLG_WEAK: u16 = 2;
/// The version of a symbol that has none. Real versions have higher numbers.
pub(crate) const VER_NDX_GLOBAL: u16 = 1;
/// Marks a symbol that only those who ask for its version get.
pub(crate) const VERSYM_HIDDEN: u16 = 0x8000;

// The sizes in bytes of the entries in the tables of versions, which are the same in every file.
pub(crate) const VERNEED_SIZE: usize = 16;
pub(crate) const VERNAUX_SIZE: usize = 16;
pub(crate) const VERDEF_SIZE: usize = 20;
pub(crate) const VERDAUX_SIZE: usize = 8;

/// The sizes in bytes of the structures that differ between 32-bit and 64-bit files.
pub(crate) struct Sizes {
    pub(crate) file_header: usize,
    pub(crate) program_header: usize,
    pub(crate) section_header: usize,
    pub(crate) symbol: usize,
}

impl Sizes {
    pub(crate) fn of(is_64_bit: bool) -> &'static Sizes {
        if is_64_bit {
            &Sizes {
                file_header: 64,
                program_header: 56,
                section_header: 64,
                symbol: 24,
            }
        } else {
            &Sizes {
                file_header: 52,
                program_header: 32,
                section_header: 40,
                symbol: 16,
            }
        }
    }
}

/// The hash of a name in a `DT_GNU_HASH` table.
pub(crate) fn gnu_hash(name: &str) -> u32 {
    let mut hash = 5381_u32;
    // Without optimization, a pattern takes a byte several times faster than an iterator does.
    let mut rest = name.as_bytes();
    while let [byte, after @ ..] = rest {
        hash = (hash as u64 * 33 + *byte as u64) as u32;
        rest = after;
    }
    hash
}

/// The hash of a name in a `DT_HASH` table, and in the tables of versions.
pub(crate) fn system_v_hash(name: &str) -> u32 {
    let mut hash = 0_u32;
    for byte in name.bytes() {
        hash = (hash << 4).wrapping_add(byte.into());
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fff_ffff;
    }
    hash
}
