//! Apple's dylibs. Every Apple target that Rust has is little-endian, and all but one are 64-bit.
//! Constants have their names from `mach-o/loader.h` and `mach-o/fat.h`.

use std::path::Path;

use super::fields::{Encoding, Fields};
use super::reader::{Reader, name_at};
use super::{Binary, FileError, Kind, Read, Span};
use crate::spec::{Architecture, Format, IOS_SIMULATOR, Target, UNKNOWN, Version};

#[cfg(feature = "cli")]
pub(crate) mod edit;
pub(super) mod symbols;

const ENCODING: Encoding = Encoding {
    is_64_bit: true,
    big_endian: false,
};
/// Java's class files start like fat files, and have their version where the count would be.
const MAX_SLICES: u64 = 32;
const FAT_MAGIC: u32 = 0xcafe_babe;
const FAT_MAGIC_64: u32 = 0xcafe_babf;

// Types of file.
const MH_EXECUTE: u32 = 2;
const MH_DYLIB: u32 = 6;
const MH_BUNDLE: u32 = 8;

// Kinds of load command.

const LC_LOAD_DYLIB: u32 = 0x0c;
const LC_ID_DYLIB: u32 = 0x0d;
const LC_SEGMENT_64: u32 = 0x19;
const LC_LAZY_LOAD_DYLIB: u32 = 0x20;
const LC_VERSION_MIN_MACOSX: u32 = 0x24;
const LC_BUILD_VERSION: u32 = 0x32;
const LC_LOAD_WEAK_DYLIB: u32 = 0x8000_0018;
const LC_RPATH: u32 = 0x8000_001c;
const LC_REEXPORT_DYLIB: u32 = 0x8000_001f;
const LC_LOAD_UPWARD_DYLIB: u32 = 0x8000_0023;

/// The commands that name a dependency. Symbols refer to them by their order.
const DEPENDENCIES: [u32; 5] = [
    LC_LOAD_DYLIB,
    LC_LOAD_WEAK_DYLIB,
    LC_REEXPORT_DYLIB,
    LC_LAZY_LOAD_DYLIB,
    LC_LOAD_UPWARD_DYLIB,
];

const FILE_HEADER_SIZE: usize = 32;

const PLATFORM_MACOS: u32 = 1;
const PLATFORM_IOS: u32 = 2;
const PLATFORM_IOSSIMULATOR: u32 = 7;

/// The CPU that one of the numbers `CPU_TYPE_*` stands for.
fn cpu(number: u32) -> Architecture {
    let (cpu, bits) = match number {
        0x0100_0007 => ("x86_64", 64),
        0x0000_0007 => ("x86", 32),
        0x0100_000c => ("aarch64", 64),
        0x0000_000c => ("arm", 32),
        _ => (UNKNOWN, 64),
    };
    Architecture {
        format: Format::MachO,
        cpu,
        bits,
        big_endian: false,
    }
}

/// The CPU of the Mach-O file that starts with `head`, if it is one.
pub(super) fn architecture(head: &[u8]) -> Option<Architecture> {
    let [0xce | 0xcf, 0xfa, 0xed, 0xfe, a, b, c, d, ..] = *head else {
        return None;
    };
    Some(cpu(u32::from_le_bytes([a, b, c, d])))
}

/// The slices of a fat file, each with its CPU. Empty for any other file.
fn slices(reader: &mut Reader) -> Read<Vec<(Architecture, Span)>> {
    const HEADER_SIZE: usize = 8;
    let mut encoding = Encoding {
        is_64_bit: false,
        big_endian: true,
    };
    let Ok(mut header) = reader.fields(0, HEADER_SIZE, encoding) else {
        return Err(FileError::NotALibrary);
    };
    let magic = header.u32();
    let count = u64::from(header.u32());
    if magic != FAT_MAGIC && magic != FAT_MAGIC_64 {
        return Ok(Vec::new());
    }
    encoding.is_64_bit = magic == FAT_MAGIC_64;
    let entry_size = if encoding.is_64_bit { 32 } else { 20 };
    let slice = |index: u64| {
        let mut fields = reader.fields(
            HEADER_SIZE as u64 + index * entry_size as u64,
            entry_size,
            encoding,
        )?;
        let architecture = cpu(fields.u32());
        let _cpu_subtype = fields.u32();
        Ok((
            architecture,
            Span {
                offset: fields.word(),
                size: fields.word(),
            },
        ))
    };
    (0..count.min(MAX_SLICES)).map(slice).collect()
}

/// Narrows a fat file to the target's slice, or else its first.
pub(super) fn select(reader: &mut Reader, target: &Target) -> Read<()> {
    let slices = slices(reader)?;
    match slices
        .iter()
        .find(|(architecture, _)| *architecture == target.architecture)
        .or(slices.first())
    {
        Some((_, span)) => reader.narrow(span.offset, span.size),
        None => Ok(()),
    }
}

pub(super) fn open(path: &Path, target: &Target) -> Read<Reader> {
    let mut reader = Reader::open(path)?;
    select(&mut reader, target)?;
    Ok(reader)
}

/// Each section that has bytes in the file, with its name.
fn sections(commands: &[Command]) -> Vec<(String, Span)> {
    const SEGMENT_SIZE: usize = 72;
    const SECTION_SIZE: usize = 80;
    let mut sections = Vec::new();
    for segment in commands.iter().filter(|found| found.kind == LC_SEGMENT_64) {
        let headers = segment.bytes.get(SEGMENT_SIZE..).unwrap_or_default();
        for header in headers.chunks_exact(SECTION_SIZE) {
            // Its name, that of its segment, and its address.
            let mut fields = ENCODING.fields(&header[40..]);
            let (size, offset) = (fields.u64(), fields.u32().into());
            if offset != 0 {
                let name = name_at(&[&header[..16], &[0]].concat(), 0);
                sections.push((name.unwrap_or_default(), Span { offset, size }));
            }
        }
    }
    sections
}

/// Where the section of this name is.
pub(super) fn section(reader: &mut Reader, name: &str) -> Read<Option<Span>> {
    let mut sections = sections(&commands(reader)?).into_iter();
    Ok(sections
        .find(|(found, _)| found == name)
        .map(|(_, span)| span))
}

/// 13.4.0 for `0x000d_0400`.
fn version(packed: u32) -> Version {
    Version::of(&[packed >> 16, packed >> 8 & 0xff, packed & 0xff].map(u64::from))
}

/// One load command.
struct Command {
    kind: u32,
    /// All of it, from its kind and its size on.
    bytes: Vec<u8>,
}

impl Command {
    const HEADER_SIZE: usize = 8;

    /// The fields after its kind and its size, of which `size` bytes must be there.
    fn fields(&self, size: usize) -> Read<Fields<'_>> {
        let bytes = self.bytes.get(Self::HEADER_SIZE..Self::HEADER_SIZE + size);
        Ok(ENCODING.fields(bytes.ok_or(FileError::Corrupt)?))
    }

    /// The path of a dylib or of a run path, whose place is the first field.
    fn path(&self) -> Read<String> {
        let offset = self.fields(4)?.u32();
        name_at(&self.bytes, offset as usize).ok_or(FileError::Corrupt)
    }
}

/// The load commands of a library.
fn commands(reader: &mut Reader) -> Read<Vec<Command>> {
    let mut header = reader.fields(0, FILE_HEADER_SIZE, ENCODING)?;
    // The magic number and the CPU.
    header.skip(12);
    let file_type = header.u32();
    let count = header.u32();
    let size = header.u32();
    if ![MH_EXECUTE, MH_DYLIB, MH_BUNDLE].contains(&file_type) {
        return Err(FileError::NotALibrary);
    }
    let bytes = reader.bytes(FILE_HEADER_SIZE as u64, size.into())?;
    let mut rest = bytes.as_slice();
    let mut commands = Vec::new();
    for _ in 0..count {
        let mut fields = ENCODING.fields(rest);
        let kind = fields.u32();
        let size = fields.u32() as usize;
        if size < Command::HEADER_SIZE || size > rest.len() {
            return Err(FileError::Corrupt);
        }
        let bytes = rest[..size].to_vec();
        commands.push(Command { kind, bytes });
        rest = &rest[size..];
    }
    Ok(commands)
}

pub(super) fn library(reader: &mut Reader) -> Read<Binary> {
    let binary = binary(reader)?;
    if binary.is_program {
        return Err(FileError::NotALibrary);
    }
    Ok(binary)
}

/// Reads a program or a library.
pub(super) fn binary(reader: &mut Reader) -> Read<Binary> {
    let architecture = architecture(&reader.up_to(0, 8)?).ok_or(FileError::NotALibrary)?;
    let mut binary = Binary::new(Kind::Shared, architecture, reader.len);
    if architecture.bits != 64 {
        return Ok(binary);
    }
    // The type of the file comes after the magic number and the two numbers of the CPU.
    binary.is_program = reader.fields(12, 4, ENCODING)?.u32() == MH_EXECUTE;
    for command in commands(reader)? {
        match command.kind {
            LC_SEGMENT_64 => {
                let mut fields = command.fields(48)?;
                // Its name, and its place in memory.
                fields.skip(32);
                let offset = fields.u64();
                reader.holds(offset, fields.u64())?;
            }
            LC_ID_DYLIB => {
                // The current version comes after the place of the path and a time.
                binary.stamp = Some(version(command.fields(12)?.skip(8).u32()));
                binary.name = Some(command.path()?);
            }
            LC_LOAD_WEAK_DYLIB => binary.delayed.push(command.path()?),
            LC_REEXPORT_DYLIB => {
                binary.needed.push(command.path()?);
                binary.reexported.push(command.path()?);
            }
            kind if DEPENDENCIES.contains(&kind) => binary.needed.push(command.path()?),
            LC_RPATH => binary.run_path.push(command.path()?),
            LC_BUILD_VERSION | LC_VERSION_MIN_MACOSX => {
                let has_platform = command.kind == LC_BUILD_VERSION;
                let mut fields = command.fields(if has_platform { 12 } else { 8 })?;
                let os = match if has_platform {
                    fields.u32()
                } else {
                    PLATFORM_MACOS
                } {
                    PLATFORM_MACOS => "macos",
                    PLATFORM_IOS => "ios",
                    PLATFORM_IOSSIMULATOR => IOS_SIMULATOR,
                    // A dylib for macOS may have a second command, for Mac Catalyst.
                    _ => continue,
                };
                binary.os = Some(os);
                binary.oldest_os = Some(version(fields.u32()).truncated(2));
                binary.toolchain = Some(version(fields.u32()));
            }
            _ => {}
        }
    }
    Ok(binary)
}
