//! Static libraries and Windows import libraries.

use std::path::Path;

use object::archive::Header;
use object::pe;

use super::reader::{Reader, name_at};
use super::{Binary, Fault, Read, elf, macho};
use crate::target::{Kind, UNKNOWN};

/// How an archive starts.
pub(super) const MAGIC: &[u8] = b"!<arch>\n";
/// Enough objects to get past the three that start an import library.
const FIRST_OBJECTS: usize = 9;

/// Has `visit` read each object of an archive as if it were a file, until it returns false.
fn each_object(reader: &mut Reader, visit: &mut dyn FnMut(&mut Reader) -> Read<bool>) -> Read<()> {
    let mut offset = MAGIC.len() as u64;
    while offset < reader.len {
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
        let is_index = header.name[0] == b'/' && !header.name[1].is_ascii_digit();
        if !is_index && !reader.within(offset + name_size, size - name_size, visit)? {
            break;
        }
        offset += size + size % 2;
    }
    Ok(())
}

fn number(digits: &[u8]) -> Read<u64> {
    String::from_utf8_lossy(digits)
        .trim()
        .parse()
        .map_err(|_| Fault::Corrupt)
}

/// Reads an archive. Its first objects speak for the rest.
pub(super) fn library(_path: &Path, mut reader: Reader) -> Read<Binary> {
    let (size, mut found, mut seen) = (reader.len, None::<Binary>, 0);
    each_object(&mut reader, &mut |object| {
        let head = object.up_to(0, 512)?;
        if let Some(own) = object_header(object, &head) {
            let binary = found.get_or_insert(Binary {
                kind: Kind::Archive,
                size,
                ..own
            });
            if let [0, 0, 0xff, 0xff, 0, 0, ..] = *head {
                // An import object holds the name of a symbol, and then that of its DLL.
                let symbol =
                    name_at(&head, size_of::<pe::ImportObjectHeader>()).unwrap_or_default();
                binary.name = name_at(
                    &head,
                    size_of::<pe::ImportObjectHeader>() + symbol.len() + 1,
                );
                binary.kind = Kind::Import;
            }
        }
        seen += 1;
        Ok(seen < FIRST_OBJECTS)
    })?;
    found.ok_or(Fault::NotALibrary)
}

/// What the start of an object says, if it is in a format that is known.
fn object_header(object: &mut Reader, head: &[u8]) -> Option<Binary> {
    let architecture = match *head {
        [0x7f, b'E', b'L', b'F', ..] => return Some(elf::header(object).ok()?.binary),
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => macho::architecture(head)?,
        [0, 0, 0xff, 0xff, _, _, low, high, ..] | [low, high, ..] => {
            let architecture =
                super::pe::architecture(pe::Machine(u16::from_le_bytes([low, high])));
            Some(architecture).filter(|architecture| architecture.cpu != UNKNOWN)?
        }
        _ => return None,
    };
    Some(Binary::new(Kind::Archive, architecture, 0))
}
