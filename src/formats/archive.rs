//! Static libraries and Windows import libraries.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::reader::{Reader, name_at};
use super::{Binary, Edit, FileError, Read, elf, macho};
use crate::spec::{Format, Kind, Map, Set, UNKNOWN};

/// How an archive starts.
pub(crate) const MAGIC: &[u8] = b"!<arch>\n";
/// How a thin archive starts. It has only the paths of its objects, from its own folder.
pub(super) const THIN_MAGIC: &[u8] = b"!<thin>\n";
/// Enough objects to get past the three that start an import library.
const FIRST_OBJECTS: usize = 9;
/// The size of the header of each member. It is text: a name, then numbers, the last of them a
/// size.
const MEMBER_HEADER: u64 = 60;
const MEMBER_NAME: Range<usize> = 0..16;
const MEMBER_SIZE: Range<usize> = 48..58;
/// The size of the header that starts an object of a Windows import library.
const IMPORT_HEADER: usize = 20;

/// An object with thousands of sections has its first one this far in.
const DIRECTIVES_WITHIN: u64 = 256 << 10;

/// The global symbols of all the objects in an archive.
#[derive(Default)]
pub(crate) struct ArchiveSymbols {
    pub(crate) defined: Set,
    pub(crate) needed: Map<String>,
}

/// Has `visit` read each object of the archive at `path` as if it were a file, until it returns
/// false.
fn each_object(
    path: &Path,
    reader: &mut Reader,
    visit: &mut dyn FnMut(&mut Reader) -> Read<bool>,
) -> Read<()> {
    let is_thin = reader.up_to(0, 8)? == THIN_MAGIC;
    let mut offset = MAGIC.len() as u64;
    let mut long_names = Vec::new();
    while offset < reader.len {
        let header = reader.bytes(offset, MEMBER_HEADER)?;
        let name = &header[MEMBER_NAME];
        let size = number(&header[MEMBER_SIZE])?;
        offset += MEMBER_HEADER;
        // The names of indexes start with a slash. A slash and a number refer to a long name.
        let is_index = name[0] == b'/' && !name[1].is_ascii_digit();
        if is_thin && !is_index {
            let object = path.with_file_name("").join(long_name(&long_names, name)?);
            if !visit(&mut Reader::open(&object)?)? {
                break;
            }
            continue;
        }
        reader.holds(offset, size)?;
        if is_thin && name.starts_with(b"//") {
            long_names = reader.bytes(offset, size)?;
        }
        // BSD puts a long name before the contents.
        let name_size = name.strip_prefix(b"#1/").map_or(Ok(0), number)?.min(size);
        if !is_index && !reader.within(offset + name_size, size - name_size, visit)? {
            break;
        }
        offset += size + size % 2;
    }
    Ok(())
}

/// The entry of `long_names` that `reference`, a slash and a number, stands for.
fn long_name(long_names: &[u8], reference: &[u8]) -> Read<PathBuf> {
    let digits = reference[1..]
        .split(|byte| !byte.is_ascii_digit())
        .next()
        .unwrap_or_default();
    let rest = long_names
        .get(number(digits)? as usize..)
        .ok_or(FileError::Corrupt)?;
    let line = rest.split(|byte| *byte == b'\n').next().unwrap_or_default();
    Ok(String::from_utf8_lossy(line).trim_end_matches('/').into())
}

/// The symbols of an archive of ELF objects.
pub(crate) fn symbols(path: &Path) -> Read<ArchiveSymbols> {
    let mut symbols = ArchiveSymbols::default();
    each_object(path, &mut Reader::open(path)?, &mut |object| {
        elf::objects::symbols(object, &mut symbols).map(|()| true)
    })?;
    Ok(symbols)
}

/// The edits to an archive of ELF objects after which every linker has its constructors run.
pub(crate) fn constructor_edits(path: &Path) -> Read<Vec<Edit>> {
    let mut edits = Vec::new();
    each_object(path, &mut Reader::open(path)?, &mut |object| {
        for edit in elf::objects::constructor_edits(object).unwrap_or_default() {
            edits.push(Edit {
                offset: object.start() + edit.offset,
                ..edit
            });
        }
        Ok(true)
    })?;
    Ok(edits)
}

fn number(digits: &[u8]) -> Read<u64> {
    String::from_utf8_lossy(digits)
        .trim()
        .parse()
        .map_err(|_| FileError::Corrupt)
}

/// Reads an archive. Its first objects speak for the rest.
pub(super) fn library(path: &Path, mut reader: Reader) -> Read<Binary> {
    let size = reader.len;
    let mut found = None::<Binary>;
    let mut seen = 0;
    let is_thin = reader.up_to(0, 8)? == THIN_MAGIC;
    each_object(path, &mut reader, &mut |object| {
        let head = object.up_to(0, 512)?;
        if let Some(header) = object_header(object, &head) {
            let own_format = header.architecture.format;
            let binary = found.get_or_insert(Binary {
                kind: Kind::Archive,
                size,
                is_thin,
                ..header
            });
            if let [0, 0, 0xff, 0xff, 0, 0, ..] = *head {
                // An import object holds the name of a symbol, and then that of its DLL.
                let symbol = name_at(&head, IMPORT_HEADER).unwrap_or_default();
                binary.name = name_at(&head, IMPORT_HEADER + symbol.len() + 1);
                binary.kind = Kind::Import;
                binary.import_symbol.get_or_insert(symbol);
            }
            // MSVC puts its directives for the linker first.
            if own_format == Format::Pe {
                let start =
                    String::from_utf8_lossy(&object.up_to(0, DIRECTIVES_WITHIN)?).into_owned();
                binary.needs_shared_crt |= start.contains("RuntimeLibrary=MD");
            }
        }
        seen += 1;
        Ok(seen < FIRST_OBJECTS)
    })?;
    found.ok_or(FileError::NotALibrary)
}

/// What the start of an object says, if it is in a format that is known.
fn object_header(object: &mut Reader, head: &[u8]) -> Option<Binary> {
    let architecture = match *head {
        [0x7f, b'E', b'L', b'F', ..] => return Some(elf::Header::read(object).ok()?.binary),
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => macho::architecture(head)?,
        [0, 0, 0xff, 0xff, _, _, low, high, ..] | [low, high, ..] => {
            let architecture = super::pe::architecture(u16::from_le_bytes([low, high]));
            Some(architecture).filter(|architecture| architecture.cpu != UNKNOWN)?
        }
        _ => return None,
    };
    Some(Binary::new(Kind::Archive, architecture, 0))
}
