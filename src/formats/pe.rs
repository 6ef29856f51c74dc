//! Windows DLLs. Capitals in the comments are the names that `winnt.h` gives the structures.

use super::fields::Encoding;
use super::reader::Reader;
use super::{Binary, ExportKind, FileError, Kind, Read, Span};
use crate::spec::{Architecture, Format, UNKNOWN, Version};

/// Every field that is read here is little-endian and has at most 32 bits.
const ENCODING: Encoding = Encoding {
    is_64_bit: false,
    big_endian: false,
};
const MAX_IMPORTS: usize = 1024;
/// The flag of an image that is a DLL.
const IMAGE_FILE_DLL: u16 = 0x2000;
const IMAGE_SCN_MEM_EXECUTE: u32 = 0x2000_0000;

/// A DLL can export no more.
const MAX_FUNCTIONS: usize = 1 << 16;

/// The type of the resource that has the version.
const VERSION_RESOURCE: u32 = 16;
/// Starts a `VS_FIXEDFILEINFO`.
const VERSION_SIGNATURE: u32 = 0xfeef_04bd;

/// The tables of an image, by their places in its list of them.
#[derive(Clone, Copy)]
enum Directory {
    Exports = 0,
    Imports = 1,
    Resources = 2,
    Certificates = 4,
    DelayedImports = 13,
}

/// How one kind of table names the DLLs that are imported.
struct ImportTable {
    directory: Directory,
    entry_size: usize,
    /// Where in an entry the address of the DLL's name is.
    name_at: usize,
}

/// Its entries are `IMAGE_IMPORT_DESCRIPTOR`s.
const IMPORTS: ImportTable = ImportTable {
    directory: Directory::Imports,
    entry_size: 20,
    name_at: 12,
};
/// Its entries are `IMAGE_DELAYLOAD_DESCRIPTOR`s.
const DELAYED_IMPORTS: ImportTable = ImportTable {
    directory: Directory::DelayedImports,
    entry_size: 32,
    name_at: 4,
};

/// The CPU that one of the numbers `IMAGE_FILE_MACHINE_*` stands for.
pub(super) fn architecture(machine: u16) -> Architecture {
    let (cpu, bits) = match machine {
        0x8664 => ("x86_64", 64),
        0x014c => ("x86", 32),
        0xaa64 => ("aarch64", 64),
        0x01c4 => ("arm", 32),
        _ => (UNKNOWN, 64),
    };
    Architecture {
        format: Format::Pe,
        cpu,
        bits,
        big_endian: false,
    }
}

/// What the headers of a DLL or a program say.
struct Image {
    architecture: Architecture,
    is_dll: bool,
    /// The major and minor version of the linker.
    linker: Version,
    /// The address of each [`Directory`], or zero.
    directories: Vec<u32>,
    /// The size of the directory of exports.
    export_size: u32,
    sections: Vec<SectionHeader>,
}

/// An `IMAGE_SECTION_HEADER`.
struct SectionHeader {
    name: [u8; 8],
    size_in_memory: u32,
    address: u32,
    span: Span,
    is_code: bool,
}

impl SectionHeader {
    const SIZE: usize = 40;

    fn read(bytes: &[u8]) -> SectionHeader {
        let mut fields = ENCODING.fields(bytes);
        let name = fields.u64().to_le_bytes();
        let size_in_memory = fields.u32();
        let address = fields.u32();
        let size = fields.u32().into();
        let offset = fields.u32().into();
        // Where its relocations and line numbers are, and how many.
        let is_code = fields.skip(12).u32() & IMAGE_SCN_MEM_EXECUTE != 0;
        SectionHeader {
            is_code,
            name,
            size_in_memory,
            address,
            span: Span { offset, size },
        }
    }

    /// Where in the file an address is, if this section has it.
    fn offset(&self, address: u32) -> Option<u64> {
        let inside = u64::from(address.checked_sub(self.address)?);
        if inside < self.span.size.min(self.size_in_memory.into()) {
            Some(self.span.offset + inside)
        } else {
            None
        }
    }
}

impl Image {
    fn read(reader: &mut Reader) -> Read<Image> {
        // The last field of the IMAGE_DOS_HEADER.
        let signature_at = u64::from(reader.fields(60, 4, ENCODING)?.u32());
        if reader.bytes(signature_at, 4)? != b"PE\0\0" {
            return Err(FileError::NotALibrary);
        }
        // The IMAGE_FILE_HEADER.
        let mut fields = reader.fields(signature_at + 4, 20, ENCODING)?;
        let architecture = architecture(fields.u16());
        let section_count = u64::from(fields.u16());
        // The time, and where the COFF symbols are.
        fields.skip(12);
        let optional_size = u64::from(fields.u16());
        let flags = fields.u16();

        // The IMAGE_OPTIONAL_HEADER ends in an address and a size for each directory.
        let optional_at = signature_at + 24;
        let optional = reader.bytes(optional_at, optional_size)?;
        let directories_at = if architecture.bits == 64 { 112 } else { 96 };
        let pairs = ENCODING.numbers(optional.get(directories_at..).ok_or(FileError::Corrupt)?);

        let sections_size = section_count * SectionHeader::SIZE as u64;
        let sections = reader.bytes(optional_at + optional_size, sections_size)?;
        let sections: Vec<SectionHeader> = sections
            .chunks(SectionHeader::SIZE)
            .map(SectionHeader::read)
            .collect();
        for section in &sections {
            reader.holds(section.span.offset, section.span.size)?;
        }
        Ok(Image {
            architecture,
            is_dll: flags & IMAGE_FILE_DLL != 0,
            linker: Version::of(&[optional[2].into(), optional[3].into()]),
            export_size: pairs.get(1).copied().unwrap_or(0),
            directories: pairs.into_iter().step_by(2).collect(),
            sections,
        })
    }

    /// Where in the file an address is.
    fn offset(&self, address: u32) -> Read<u64> {
        self.sections
            .iter()
            .find_map(|section| section.offset(address))
            .ok_or(FileError::Corrupt)
    }

    /// Where in the file one of its tables is, if it has that table.
    fn directory(&self, directory: Directory) -> Read<Option<u64>> {
        match self.directories.get(directory as usize) {
            None | Some(0) => Ok(None),
            Some(address) => self.offset(*address).map(Some),
        }
    }

    /// The names of the DLLs in a table of imports. An entry with no name ends the table.
    fn imports(&self, reader: &mut Reader, table: &ImportTable) -> Read<Vec<String>> {
        let Some(offset) = self.directory(table.directory)? else {
            return Ok(Vec::new());
        };
        let entries = reader.up_to(offset, (MAX_IMPORTS * table.entry_size) as u64)?;
        let mut offsets = Vec::new();
        for entry in entries.chunks_exact(table.entry_size) {
            let address = ENCODING.fields(entry).skip(table.name_at).u32();
            if address == 0 {
                break;
            }
            offsets.push(self.offset(address)?);
        }
        reader.names(&offsets)
    }
}

/// Reads a DLL.
pub(super) fn library(reader: &mut Reader) -> Read<Binary> {
    let image = Image::read(reader)?;
    if !image.is_dll {
        return Err(FileError::NotALibrary);
    }
    binary(reader, &image)
}

/// Reads a program or a DLL.
pub(super) fn program(reader: &mut Reader) -> Read<Binary> {
    let image = Image::read(reader)?;
    binary(reader, &image)
}

/// Where the section of this name is.
pub(super) fn section(reader: &mut Reader, name: &[u8]) -> Read<Option<Span>> {
    let sections = Image::read(reader)?.sections;
    let section = sections
        .iter()
        .find(|section| section.name.starts_with(name));
    Ok(section.map(|section| section.span))
}

fn binary(reader: &mut Reader, image: &Image) -> Read<Binary> {
    let mut binary = Binary::new(Kind::Shared, image.architecture, reader.len);
    binary.is_program = !image.is_dll;
    binary.toolchain = Some(image.linker.clone());
    binary.needed = image.imports(reader, &IMPORTS)?;
    binary.delayed = image.imports(reader, &DELAYED_IMPORTS).unwrap_or_default();
    if let Ok(Some(resources)) = image.directory(Directory::Resources) {
        binary.stamp = file_version(reader, image, resources);
    }
    Ok(binary)
}

/// What a DLL exports by name.
pub(super) fn exports(reader: &mut Reader) -> Read<Vec<(String, ExportKind)>> {
    let image = Image::read(reader)?;
    let Some(offset) = image.directory(Directory::Exports)? else {
        return Ok(Vec::new());
    };
    // The IMAGE_EXPORT_DIRECTORY, from its two counts on.
    let mut fields = reader.fields(offset + 20, 20, ENCODING)?;
    let (count, name_count) = (u64::from(fields.u32()), u64::from(fields.u32()));
    let tables = [
        (fields.u32(), 4 * count),
        (fields.u32(), 4 * name_count),
        (fields.u32(), 2 * name_count),
    ];
    if name_count == 0 {
        return Ok(Vec::new());
    }
    let [addresses, names, indexes] =
        tables.map(|(address, size)| reader.bytes(image.offset(address)?, size));
    let (addresses, indexes) = (ENCODING.numbers(&addresses?), indexes?);
    let offsets: Read<Vec<u64>> = ENCODING
        .numbers(&names?)
        .into_iter()
        .map(|name| image.offset(name))
        .collect();

    // An address within the directory is the name of a function in another DLL.
    let directory = image.directories[Directory::Exports as usize];
    let forwarders = directory..directory.saturating_add(image.export_size);
    let mut indexes = ENCODING.fields(&indexes);
    let with_kind = |name| {
        let address = addresses
            .get(usize::from(indexes.u16()))
            .copied()
            .unwrap_or(0);
        let is_code = image
            .sections
            .iter()
            .any(|section| section.is_code && section.offset(address).is_some());
        (
            name,
            if is_code || forwarders.contains(&address) {
                ExportKind::Function
            } else {
                ExportKind::Data
            },
        )
    };
    Ok(reader
        .names(&offsets?)?
        .into_iter()
        .map(with_kind)
        .collect())
}

/// Each DLL that is imported, with the functions that are imported from it by name.
pub(super) fn imported_functions(reader: &mut Reader) -> Read<Vec<(String, Vec<String>)>> {
    let image = Image::read(reader)?;
    let encoding = Encoding {
        is_64_bit: image.architecture.bits == 64,
        ..ENCODING
    };
    let word_size = encoding.word_size();
    let table = image.directory(Directory::Imports)?.unwrap_or(0);
    let mut imports = Vec::new();
    let mut budget = 4 * MAX_FUNCTIONS;
    for (index, dll) in image.imports(reader, &IMPORTS)?.into_iter().enumerate() {
        // The list of names is in the first field, or else only in the last.
        let mut fields = reader.fields(
            table + (index * IMPORTS.entry_size) as u64,
            IMPORTS.entry_size,
            ENCODING,
        )?;
        let lists = [fields.u32(), fields.skip(12).u32()];
        let Some(list) = lists.into_iter().find(|address| *address != 0) else {
            continue;
        };
        let mut at = image.offset(list)?;
        let mut offsets = Vec::new();
        loop {
            budget = budget.checked_sub(1).ok_or(FileError::TooLarge)?;
            match reader.fields(at, word_size, encoding)?.word() {
                0 => break,
                // The top bit marks an import by number. A name comes after a hint of two bytes.
                entry if entry >> (8 * word_size - 1) == 0 => {
                    offsets.push(image.offset(entry as u32)? + 2)
                }
                _ => {}
            }
            at += word_size as u64;
        }
        imports.push((dll, reader.names(&offsets)?));
    }
    Ok(imports)
}

/// The four numbers of the version resource. Resources are a tree of three levels, which starts at
/// `root`: type, name and language.
fn file_version(reader: &mut Reader, image: &Image, root: u64) -> Option<Version> {
    const LEADS_TO_FOLDER: u32 = 1 << 31;
    let mut at = root;
    for wanted in [Some(VERSION_RESOURCE), None, None] {
        // An IMAGE_RESOURCE_DIRECTORY ends in two counts. Each entry then has an id and a place.
        let mut counts = reader.fields(at + 12, 4, ENCODING).ok()?;
        let count = u64::from(counts.u16()) + u64::from(counts.u16());
        let entries = ENCODING.numbers(&reader.bytes(at + 16, 8 * count).ok()?);
        let entry = entries
            .chunks_exact(2)
            .find(|entry| wanted.is_none_or(|id| entry[0] == id))?;
        at = root + u64::from(entry[1] & !LEADS_TO_FOLDER);
    }
    let address = reader.fields(at, 4, ENCODING).ok()?.u32();
    let info = ENCODING.numbers(&reader.up_to(image.offset(address).ok()?, 128).ok()?);
    let &[_, _, high, low] = info
        .windows(4)
        .find(|words| words[0] == VERSION_SIGNATURE)?
    else {
        return None;
    };
    let version = [high >> 16, high & 0xffff, low >> 16, low & 0xffff];
    Version::known(&version.map(u64::from))
}

/// Whether it has an Authenticode signature.
#[cfg(feature = "cli")]
pub(crate) fn is_signed(path: &std::path::Path) -> bool {
    let image = Reader::open(path).and_then(|mut reader| Image::read(&mut reader));
    image.is_ok_and(|image| image.directories.get(Directory::Certificates as usize) > Some(&0))
}
