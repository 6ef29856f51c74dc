//! Static libraries and Windows import libraries. Their first objects speak for the rest.

use object::archive::Header;
use object::pe;

use super::reader::{Reader, name_at};
use super::{Binary, Fault, Kind, Read, elf, macho};
use crate::target::{Architecture, UNKNOWN};

/// Enough to pass the indexes, and the three objects that start an import library.
const FIRST_MEMBERS: usize = 12;

pub(super) fn binary(mut reader: Reader) -> Read<Binary> {
    let mut binary: Option<Binary> = None;
    let mut offset = 8;
    for _ in 0..FIRST_MEMBERS {
        if offset >= reader.len {
            break;
        }
        let header: Header = reader.one(offset)?;
        let size = number(&header.size)?;
        offset += size_of::<Header>() as u64;
        reader.holds(offset, size)?;
        // BSD puts a long name before the contents; the names of indexes start with a slash.
        let name_size = header
            .name
            .strip_prefix(b"#1/")
            .map_or(Ok(0), number)?
            .min(size);
        let head = reader.bytes(offset + name_size, (size - name_size).min(512))?;
        let is_index = header.name[0] == b'/' && !header.name[1].is_ascii_digit();
        offset += size + size % 2;

        if is_index {
            continue;
        }
        if let Some(architecture) = architecture(&head) {
            let binary =
                binary.get_or_insert_with(|| Binary::new(Kind::Archive, architecture, reader.len));
            if let [0, 0, 0xff, 0xff, 0, 0, ..] = *head {
                let symbol =
                    name_at(&head, size_of::<pe::ImportObjectHeader>()).unwrap_or_default();
                binary.name = name_at(
                    &head,
                    size_of::<pe::ImportObjectHeader>() + symbol.len() + 1,
                );
                binary.kind = Kind::Import;
            }
        }
    }
    binary.ok_or(Fault::NotALibrary)
}

fn number(digits: &[u8]) -> Read<u64> {
    String::from_utf8_lossy(digits)
        .trim()
        .parse()
        .map_err(|_| Fault::Corrupt)
}

fn architecture(head: &[u8]) -> Option<Architecture> {
    match *head {
        [0x7f, b'E', b'L', b'F', ..] => elf::architecture(head).ok(),
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => macho::architecture(head),
        [0, 0, 0xff, 0xff, _, _, low, high, ..] | [low, high, ..] => {
            let architecture =
                super::pe::architecture(pe::Machine(u16::from_le_bytes([low, high])));
            Some(architecture).filter(|architecture| architecture.cpu != UNKNOWN)
        }
        _ => None,
    }
}
