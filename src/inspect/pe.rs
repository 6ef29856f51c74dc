//! Windows DLLs.

use object::pe::{
    self, ImageDataDirectory, ImageDosHeader, ImageFileHeader, ImageImportDescriptor,
};
use object::pe::{ImageOptionalHeader32, ImageOptionalHeader64, ImageSectionHeader};
use object::{LittleEndian as LE, Pod};

use super::reader::{Reader, table};
use super::{Binary, Fault, Kind, Read, Span};
use crate::target::{Architecture, Format, UNKNOWN};

const MOST_IMPORTS: u64 = 1024;
const VERSION_RESOURCE: u32 = 16;
/// Starts a `VS_FIXEDFILEINFO`.
const VERSION_SIGNATURE: u32 = 0xfeef_04bd;

pub(super) fn architecture(number: pe::Machine) -> Architecture {
    let (cpu, bits) = match number {
        pe::IMAGE_FILE_MACHINE_AMD64 => ("x86_64", 64),
        pe::IMAGE_FILE_MACHINE_I386 => ("x86", 32),
        pe::IMAGE_FILE_MACHINE_ARM64 => ("aarch64", 64),
        pe::IMAGE_FILE_MACHINE_ARMNT => ("arm", 32),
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
    header: ImageFileHeader,
    /// Where its tables are, by the numbers `IMAGE_DIRECTORY_ENTRY_*`.
    directories: Vec<ImageDataDirectory>,
    sections: Vec<ImageSectionHeader>,
}

impl Image {
    fn read(reader: &mut Reader) -> Read<Image> {
        let start = u64::from(reader.one::<ImageDosHeader>(0)?.e_lfanew.get(LE));
        if reader.bytes(start, 4)? != b"PE\0\0" {
            return Err(Fault::NotALibrary);
        }
        let header: ImageFileHeader = reader.one(start + 4)?;
        let optional_at = start + 4 + size_of::<ImageFileHeader>() as u64;
        let optional = reader.bytes(optional_at, header.size_of_optional_header.get(LE).into())?;
        let fixed = match architecture(header.machine.get(LE)).bits {
            64 => size_of::<ImageOptionalHeader64>(),
            _ => size_of::<ImageOptionalHeader32>(),
        };
        let directories = table(optional.get(fixed..).ok_or(Fault::Corrupt)?).to_vec();
        let size =
            u64::from(header.number_of_sections.get(LE)) * size_of::<ImageSectionHeader>() as u64;
        let sections: Vec<ImageSectionHeader> =
            table(&reader.bytes(optional_at + optional.len() as u64, size)?).to_vec();
        for section in &sections {
            reader.holds(
                section.pointer_to_raw_data.get(LE).into(),
                section.size_of_raw_data.get(LE).into(),
            )?;
        }
        Ok(Image {
            header,
            directories,
            sections,
        })
    }

    /// Where in the file an address is.
    fn offset(&self, address: u32) -> Read<u64> {
        self.sections
            .iter()
            .find_map(|section| offset_in(section, address))
            .ok_or(Fault::Corrupt)
    }

    /// Where in the file one of its tables is, if it has that table.
    fn directory(&self, index: usize) -> Read<Option<u64>> {
        match self
            .directories
            .get(index)
            .map(|directory| directory.virtual_address.get(LE))
        {
            None | Some(0) => Ok(None),
            Some(address) => self.offset(address).map(Some),
        }
    }

    /// The names of the DLLs in a table of imports, whose entries have the address of the name where
    /// `name` says. An entry with none ends the table.
    fn imports<T: Pod>(
        &self,
        reader: &mut Reader,
        index: usize,
        name: fn(&T) -> u32,
    ) -> Read<Vec<String>> {
        let Some(offset) = self.directory(index)? else {
            return Ok(Vec::new());
        };
        let entries = reader.up_to(offset, MOST_IMPORTS * size_of::<T>() as u64)?;
        let addresses = table::<T>(&entries)
            .iter()
            .map(name)
            .take_while(|address| *address != 0);
        reader.names(
            &addresses
                .map(|address| self.offset(address))
                .collect::<Read<Vec<u64>>>()?,
        )
    }
}

/// Reads a DLL.
pub(super) fn library(reader: &mut Reader) -> Read<Binary> {
    let image = Image::read(reader)?;
    if image.header.characteristics.get(LE).0 & pe::IMAGE_FILE_DLL.0 == 0 {
        return Err(Fault::NotALibrary);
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
    Ok(sections
        .iter()
        .find(|section| section.name.starts_with(name))
        .map(|section| Span {
            offset: section.pointer_to_raw_data.get(LE).into(),
            size: section.size_of_raw_data.get(LE).into(),
        }))
}

fn binary(reader: &mut Reader, image: &Image) -> Read<Binary> {
    let mut binary = Binary::new(
        Kind::Shared,
        architecture(image.header.machine.get(LE)),
        reader.len,
    );
    binary.needed = image.imports(
        reader,
        pe::IMAGE_DIRECTORY_ENTRY_IMPORT,
        |entry: &ImageImportDescriptor| entry.name.get(LE),
    )?;
    let dll_name = |entry: &pe::ImageDelayloadDescriptor| entry.dll_name_rva.get(LE);
    binary.delayed = image
        .imports(reader, pe::IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT, dll_name)
        .unwrap_or_default();
    if let Ok(Some(resources)) = image.directory(pe::IMAGE_DIRECTORY_ENTRY_RESOURCE) {
        binary.stamp = file_version(reader, image, resources).unwrap_or_default();
    }
    Ok(binary)
}

/// The names that a DLL exports.
pub(super) fn exports(reader: &mut Reader) -> Read<Vec<String>> {
    let image = Image::read(reader)?;
    let Some(offset) = image.directory(pe::IMAGE_DIRECTORY_ENTRY_EXPORT)? else {
        return Ok(Vec::new());
    };
    let directory: pe::ImageExportDirectory = reader.one(offset)?;
    let size = 4 * u64::from(directory.number_of_names.get(LE));
    let addresses = reader.bytes(image.offset(directory.address_of_names.get(LE))?, size)?;
    let offsets = table::<object::U32<LE>>(&addresses)
        .iter()
        .map(|address| image.offset(address.get(LE)));
    reader.names(&offsets.collect::<Read<Vec<u64>>>()?)
}

/// Where in the file an address is, if `section` has it.
fn offset_in(section: &ImageSectionHeader, address: u32) -> Option<u64> {
    let inside = address.checked_sub(section.virtual_address.get(LE))?;
    let size = section
        .virtual_size
        .get(LE)
        .min(section.size_of_raw_data.get(LE));
    if inside >= size {
        return None;
    }
    Some(u64::from(section.pointer_to_raw_data.get(LE)) + u64::from(inside))
}

/// The four numbers of the version resource. Resources are a tree of three levels, which starts at
/// `root`: type, name and language.
fn file_version(reader: &mut Reader, image: &Image, root: u64) -> Option<Vec<u64>> {
    let mut at = root;
    for wanted in [Some(VERSION_RESOURCE), None, None] {
        let folder: pe::ImageResourceDirectory = reader.one(at).ok()?;
        let count = u64::from(folder.number_of_named_entries.get(LE))
            + u64::from(folder.number_of_id_entries.get(LE));
        let entries = reader
            .bytes(at + size_of_val(&folder) as u64, count * 8)
            .ok()?;
        let mut entries = table::<pe::ImageResourceDirectoryEntry>(&entries).iter();
        let entry = entries.find(|entry| wanted.is_none_or(|id| entry.name_or_id.get(LE) == id))?;
        at = root
            + u64::from(
                entry.offset_to_data_or_directory.get(LE) & !pe::IMAGE_RESOURCE_DATA_IS_DIRECTORY,
            );
    }
    let data: pe::ImageResourceDataEntry = reader.one(at).ok()?;
    let info = reader
        .up_to(image.offset(data.offset_to_data.get(LE)).ok()?, 128)
        .ok()?;
    let words: Vec<u32> = table::<object::U32<LE>>(&info)
        .iter()
        .map(|word| word.get(LE))
        .collect();
    let &[_, _, high, low] = words
        .windows(4)
        .find(|words| words[0] == VERSION_SIGNATURE)?
    else {
        return None;
    };
    Some(
        [high >> 16, high & 0xffff, low >> 16, low & 0xffff]
            .map(u64::from)
            .to_vec(),
    )
}
