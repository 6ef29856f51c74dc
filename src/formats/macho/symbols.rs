//! What a Mach-O file exports and imports.

use std::ffi::CStr;

use super::{Command, DEPENDENCIES, ENCODING, commands};
use crate::formats::reader::{LIMIT, Reader};
use crate::formats::{ExportKind, FileError, Read};

const LC_SYMTAB: u32 = 0x02;
const LC_DYSYMTAB: u32 = 0x0b;
const LC_DYLD_INFO: u32 = 0x22;
const LC_DYLD_INFO_ONLY: u32 = 0x8000_0022;
const LC_DYLD_EXPORTS_TRIE: u32 = 0x8000_0033;

const EXPORT_KIND_MASK: usize = 3;
const EXPORT_KIND_THREAD_LOCAL: usize = 1;
const EXPORT_WEAK_DEFINITION: usize = 4;

/// The import may be missing, or may come from any library.
const N_WEAK_REF: u16 = 0x40;
const N_REF_TO_WEAK: u16 = 0x80;

/// The groups into which `LC_DYSYMTAB` divides the symbols, after the local ones.
#[derive(Clone, Copy)]
enum Group {
    Defined = 1,
    Undefined = 2,
}

/// The symbols that a library defines for others: those of the trie that dyld reads, if it has one.
pub(in crate::formats) fn exports(reader: &mut Reader) -> Read<Vec<(String, ExportKind)>> {
    let commands = commands(reader)?;
    for command in &commands {
        let before = match command.kind {
            LC_DYLD_EXPORTS_TRIE => 0,
            LC_DYLD_INFO | LC_DYLD_INFO_ONLY => 32,
            _ => continue,
        };
        let mut fields = command.fields(before + 8)?;
        let (offset, size) = (fields.skip(before).u32(), fields.u32());
        if size > 0 {
            return walk_trie(&reader.bytes(offset.into(), size.into())?).ok_or(FileError::Corrupt);
        }
    }
    let symbols = group(reader, &commands, Group::Defined)?.into_iter();
    Ok(symbols
        .map(|(name, _)| (name, ExportKind::Function))
        .collect())
}

/// Each node has the size of what it says of a symbol, that, a count, and then for each child a
/// piece of the name and the child's place.
fn walk_trie(trie: &[u8]) -> Option<Vec<(String, ExportKind)>> {
    let mut exports = Vec::new();
    let mut is_visited = vec![false; trie.len()];
    let mut budget = 8 * LIMIT as usize;
    let mut pending = vec![(0, Vec::new())];
    while let Some((at, name)) = pending.pop() {
        if std::mem::replace(is_visited.get_mut(at)?, true) {
            return None;
        }
        let mut rest = &trie[at..];
        let size = number(&mut rest)?;
        if size > 0 {
            let kind = match number(&mut &*rest)? {
                flags if flags & EXPORT_KIND_MASK == EXPORT_KIND_THREAD_LOCAL => {
                    ExportKind::ThreadLocal
                }
                flags if flags & EXPORT_WEAK_DEFINITION != 0 => ExportKind::Weak,
                _ => ExportKind::Function,
            };
            exports.push((String::from_utf8_lossy(&name).into_owned(), kind));
        }
        let (&count, mut rest) = rest.get(size..)?.split_first()?;
        for _ in 0..count {
            let piece = CStr::from_bytes_until_nul(rest).ok()?.to_bytes();
            rest = &rest[piece.len() + 1..];
            budget = budget.checked_sub(name.len() + piece.len())?;
            pending.push((number(&mut rest)?, [&name, piece].concat()));
        }
    }
    Some(exports)
}

/// Takes a ULEB128 from the start of `bytes`.
fn number(bytes: &mut &[u8]) -> Option<usize> {
    let mut number = 0;
    for shift in (0..usize::BITS).step_by(7) {
        let (byte, rest) = bytes.split_first()?;
        *bytes = rest;
        number |= usize::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some(number);
        }
    }
    None
}

/// Each dependency, with the symbols that must be in it.
pub(in crate::formats) fn imports(reader: &mut Reader) -> Read<Vec<(String, Vec<String>)>> {
    let commands = commands(reader)?;
    let mut imports = Vec::new();
    for command in &commands {
        if DEPENDENCIES.contains(&command.kind) {
            imports.push((command.path()?, Vec::new()));
        }
    }
    for (name, description) in group(reader, &commands, Group::Undefined)? {
        // The high byte counts the dependencies from 1. Other values mean a flat lookup.
        let library = usize::from(description >> 8)
            .checked_sub(1)
            .and_then(|index| imports.get_mut(index));
        if let (Some((_, symbols)), 0) = (library, description & (N_WEAK_REF | N_REF_TO_WEAK)) {
            symbols.push(name);
        }
    }
    Ok(imports)
}

/// The name and the `n_desc` of each symbol in a group.
fn group(reader: &mut Reader, commands: &[Command], group: Group) -> Read<Vec<(String, u16)>> {
    const SYMBOL_SIZE: u64 = 16;
    let fields_of = |kind, size| {
        let command = commands.iter().find(|command| command.kind == kind);
        command.ok_or(FileError::Corrupt)?.fields(size)
    };
    let mut all = fields_of(LC_SYMTAB, 12)?;
    let symbols_at = u64::from(all.u32());
    let strings_at = u64::from(all.skip(4).u32());
    let mut groups = fields_of(LC_DYSYMTAB, 24)?;
    let first = u64::from(groups.skip(8 * group as usize).u32());
    let count = u64::from(groups.u32());
    let symbols = reader.bytes(symbols_at + first * SYMBOL_SIZE, count * SYMBOL_SIZE)?;
    let read = |symbol: &[u8]| {
        let mut fields = ENCODING.fields(symbol);
        (strings_at + u64::from(fields.u32()), fields.skip(2).u16())
    };
    let (offsets, descriptions): (Vec<u64>, Vec<u16>) =
        symbols.chunks_exact(SYMBOL_SIZE as usize).map(read).unzip();
    Ok(reader
        .names(&offsets)?
        .into_iter()
        .zip(descriptions)
        .collect())
}
