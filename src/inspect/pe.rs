//! Windows DLLs.

use object::LittleEndian as LE;
use object::pe::{
    self, ImageDataDirectory, ImageDosHeader, ImageFileHeader, ImageImportDescriptor,
};
use object::pe::{ImageOptionalHeader32, ImageOptionalHeader64, ImageSectionHeader};

use super::reader::{Reader, table};
use super::{Binary, Fault, Kind, Read};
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

pub(super) fn binary(reader: &mut Reader) -> Read<Binary> {
    let start = u64::from(reader.one::<ImageDosHeader>(0)?.e_lfanew.get(LE));
    if reader.bytes(start, 4)? != b"PE\0\0" {
        return Err(Fault::NotALibrary);
    }
    let header: ImageFileHeader = reader.one(start + 4)?;
    if header.characteristics.get(LE).0 & pe::IMAGE_FILE_DLL.0 == 0 {
        return Err(Fault::NotALibrary);
    }
    let mut binary = Binary::new(
        Kind::Shared,
        architecture(header.machine.get(LE)),
        reader.len,
    );

    let optional_at = start + 4 + size_of::<ImageFileHeader>() as u64;
    let optional = reader.bytes(optional_at, header.size_of_optional_header.get(LE).into())?;
    let fixed = match binary.architecture.bits {
        64 => size_of::<ImageOptionalHeader64>(),
        _ => size_of::<ImageOptionalHeader32>(),
    };
    let directories = table::<ImageDataDirectory>(optional.get(fixed..).ok_or(Fault::Corrupt)?);
    let size =
        u64::from(header.number_of_sections.get(LE)) * size_of::<ImageSectionHeader>() as u64;
    let sections = reader.bytes(optional_at + optional.len() as u64, size)?;
    let sections = table::<ImageSectionHeader>(&sections);
    for section in sections {
        reader.holds(
            section.pointer_to_raw_data.get(LE).into(),
            section.size_of_raw_data.get(LE).into(),
        )?;
    }
    let offset = |address: u32| {
        sections
            .iter()
            .find_map(|section| offset_in(section, address))
    };
    let directory = |index: usize| {
        directories
            .get(index)
            .map(|d| d.virtual_address.get(LE))
            .filter(|at| *at != 0)
    };

    if let Some(address) = directory(pe::IMAGE_DIRECTORY_ENTRY_IMPORT) {
        let size = MOST_IMPORTS * size_of::<ImageImportDescriptor>() as u64;
        let imports = reader.up_to(offset(address).ok_or(Fault::Corrupt)?, size)?;
        for import in table::<ImageImportDescriptor>(&imports)
            .iter()
            .take_while(|import| !import.is_null())
        {
            binary
                .needed
                .push(reader.name(offset(import.name.get(LE)).ok_or(Fault::Corrupt)?)?);
        }
    }
    let resources = directory(pe::IMAGE_DIRECTORY_ENTRY_RESOURCE).and_then(offset);
    binary.stamp = resources
        .and_then(|root| file_version(reader, root, &offset))
        .unwrap_or_default();
    Ok(binary)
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

/// Resources are a tree of three levels: type, name and language.
fn file_version(
    reader: &mut Reader,
    root: u64,
    offset: &dyn Fn(u32) -> Option<u64>,
) -> Option<Vec<u64>> {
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
        .up_to(offset(data.offset_to_data.get(LE))?, 128)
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
