//! The dynamic relocations, which say when the loader looks each symbol up.

use super::{ProgramHeaders, abi};
use crate::formats::Read;
use crate::formats::reader::Reader;

/// How many relocations are read at once. A large library has hundreds of thousands.
const BATCH: u64 = 4096;

/// When the loader looks a symbol up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Binding {
    /// No relocation refers to it.
    Never,
    /// It is a function that is only called through the PLT, in a file without `BIND_NOW`.
    AtFirstCall,
    AtLoad,
}

/// A relocation that refers to a symbol.
pub(super) struct Relocation {
    /// The symbol's index.
    pub(super) symbol: u32,
    pub(super) binding: Binding,
    /// Whether it has a program copy a library's variable, which the program then defines.
    pub(super) is_copy: bool,
}

/// The number of `R_X86_64_COPY` and its like.
fn copy_type(cpu: &str) -> Option<u64> {
    Some(match cpu {
        "x86_64" | "x86" => 5,
        "aarch64" => 1024,
        "arm" => 20,
        "riscv64" | "riscv32" | "loongarch64" => 4,
        "powerpc64" | "powerpc" => 19,
        "s390x" => 9,
        _ => return None,
    })
}

/// Has `visit` see each relocation that refers to a symbol.
pub(super) fn each(
    reader: &mut Reader,
    headers: &ProgramHeaders,
    visit: &mut dyn FnMut(Relocation),
) -> Read<()> {
    let encoding = headers.header.encoding;
    let value = |tag| headers.value(tag).unwrap_or(0);
    let binds_now = headers.value(abi::DT_BIND_NOW).is_some()
        || value(abi::DT_FLAGS) & abi::DF_BIND_NOW != 0
        || value(abi::DT_FLAGS_1) & abi::DF_1_NOW != 0;
    let of_plt = if binds_now {
        Binding::AtLoad
    } else {
        Binding::AtFirstCall
    };
    let plt_words = if value(abi::DT_PLTREL) == abi::DT_RELA {
        3
    } else {
        2
    };
    let type_bits = if encoding.is_64_bit { 32 } else { 8 };
    let copy = copy_type(headers.header.binary.architecture.cpu);
    // Each table, its size, the words in an entry, and how many entries at its start have no
    // symbol.
    for (table, size, words, relative, binding) in [
        (
            abi::DT_RELA,
            abi::DT_RELASZ,
            3,
            value(abi::DT_RELACOUNT),
            Binding::AtLoad,
        ),
        (
            abi::DT_REL,
            abi::DT_RELSZ,
            2,
            value(abi::DT_RELCOUNT),
            Binding::AtLoad,
        ),
        (abi::DT_JMPREL, abi::DT_PLTRELSZ, plt_words, 0, of_plt),
    ] {
        let entry_size = words * encoding.word_size() as u64;
        let count = value(size) / entry_size;
        if count == 0 {
            continue;
        }
        let Some(offset) = headers.offset(table)? else {
            continue;
        };
        reader.holds(offset, count * entry_size)?;
        for first in (relative..count).step_by(BATCH as usize) {
            let bytes = reader.bytes(
                offset + first * entry_size,
                BATCH.min(count - first) * entry_size,
            )?;
            for entry in bytes.chunks_exact(entry_size as usize) {
                let info = encoding.fields(entry).skip(encoding.word_size()).word();
                let symbol = (info >> type_bits) as u32;
                if symbol != 0 {
                    let is_copy = Some(info & ((1 << type_bits) - 1)) == copy;
                    visit(Relocation {
                        symbol,
                        binding,
                        is_copy,
                    });
                }
            }
        }
    }
    Ok(())
}
