//! Apple's dylibs. Every Apple target that Rust has is little-endian, and all but one are 64-bit.

use object::macho::{
    self, DylibCommand, FatArch32, FatArch64, FatHeader, LoadCommandType, MachHeader64, Nlist64,
};
use object::{BigEndian as BE, LittleEndian as LE};

use super::reader::{Reader, name_at, table};
use super::{Binary, Fault, Kind, Read};
use crate::target::{Architecture, Format, Target, UNKNOWN};

/// Java's class files start like fat files, and have their version where the count would be.
const MOST_SLICES: u64 = 32;

fn cpu(number: macho::CpuType) -> Architecture {
    let (cpu, bits) = match number {
        macho::CPU_TYPE_X86_64 => ("x86_64", 64),
        macho::CPU_TYPE_X86 => ("x86", 32),
        macho::CPU_TYPE_ARM64 => ("aarch64", 64),
        macho::CPU_TYPE_ARM => ("arm", 32),
        _ => (UNKNOWN, 64),
    };
    Architecture {
        format: Format::MachO,
        cpu,
        bits,
        big_endian: false,
    }
}

pub(super) fn architecture(head: &[u8]) -> Option<Architecture> {
    let [0xce | 0xcf, 0xfa, 0xed, 0xfe, a, b, c, d, ..] = *head else {
        return None;
    };
    Some(cpu(macho::CpuType(u32::from_le_bytes([a, b, c, d]))))
}

/// Narrows a fat file to the target's slice, or else its first.
pub(super) fn select(reader: &mut Reader, target: &Target) -> Read<()> {
    let header: FatHeader = reader.one(0).map_err(|_| Fault::NotALibrary)?;
    let (start, mut slices) = (size_of::<FatHeader>() as u64, Vec::new());
    if ![macho::FAT_MAGIC, macho::FAT_MAGIC_64].contains(&header.magic.get(BE)) {
        return Ok(());
    }
    for index in 0..u64::from(header.nfat_arch.get(BE)).min(MOST_SLICES) {
        slices.push(if header.magic.get(BE) == macho::FAT_MAGIC {
            let arch: FatArch32 = reader.one(start + index * size_of::<FatArch32>() as u64)?;
            (
                cpu(arch.cputype.get(BE)),
                arch.offset.get(BE).into(),
                arch.size.get(BE).into(),
            )
        } else {
            let arch: FatArch64 = reader.one(start + index * size_of::<FatArch64>() as u64)?;
            (
                cpu(arch.cputype.get(BE)),
                arch.offset.get(BE),
                arch.size.get(BE),
            )
        });
    }
    let slice = slices
        .iter()
        .find(|slice| slice.0 == target.architecture)
        .or(slices.first());
    let &(_, offset, size) = slice.ok_or(Fault::NotALibrary)?;
    reader.narrow(offset, size)
}

/// The kind and the bytes of each load command of a library.
fn commands(reader: &mut Reader) -> Read<Vec<(LoadCommandType, Vec<u8>)>> {
    let header: MachHeader64<LE> = reader.one(0)?;
    if ![macho::MH_DYLIB, macho::MH_BUNDLE].contains(&header.filetype.get(LE)) {
        return Err(Fault::NotALibrary);
    }
    let bytes = reader.bytes(
        size_of_val(&header) as u64,
        header.sizeofcmds.get(LE).into(),
    )?;
    let (mut rest, mut commands) = (bytes.as_slice(), Vec::new());
    for _ in 0..header.ncmds.get(LE) {
        let command: macho::LoadCommand<LE> = first(rest)?;
        let parts = rest.split_at_checked(command.cmdsize.get(LE) as usize);
        let (own, after) = parts
            .filter(|(own, _)| own.len() >= size_of_val(&command))
            .ok_or(Fault::Corrupt)?;
        commands.push((command.cmd.get(LE), own.to_vec()));
        rest = after;
    }
    Ok(commands)
}

fn first<T: object::Pod>(bytes: &[u8]) -> Read<T> {
    table(bytes).first().copied().ok_or(Fault::Corrupt)
}

pub(super) fn binary(reader: &mut Reader) -> Read<Binary> {
    let architecture = architecture(&reader.up_to(0, 8)?).ok_or(Fault::NotALibrary)?;
    let mut binary = Binary::new(Kind::Shared, architecture, reader.len);
    if architecture.bits != 64 {
        return Ok(binary);
    }
    for (kind, bytes) in commands(reader)? {
        let text = |text: macho::LcStr<LE>| {
            name_at(&bytes, text.offset.get(LE) as usize).ok_or(Fault::Corrupt)
        };
        match kind {
            macho::LC_SEGMENT_64 => {
                let segment: macho::SegmentCommand64<LE> = first(&bytes)?;
                reader.holds(segment.fileoff.get(LE), segment.filesize.get(LE))?;
            }
            macho::LC_ID_DYLIB => {
                let id = first::<DylibCommand<LE>>(&bytes)?.dylib;
                let version = u64::from(id.current_version.get(LE).0);
                binary.name = Some(text(id.name)?);
                binary.stamp = vec![version >> 16, version >> 8 & 0xff, version & 0xff];
            }
            // All kinds but the weak one, which may be missing.
            macho::LC_LOAD_DYLIB
            | macho::LC_REEXPORT_DYLIB
            | macho::LC_LAZY_LOAD_DYLIB
            | macho::LC_LOAD_UPWARD_DYLIB => {
                binary
                    .needed
                    .push(text(first::<DylibCommand<LE>>(&bytes)?.dylib.name)?);
            }
            macho::LC_RPATH => binary
                .run_path
                .push(text(first::<macho::RpathCommand<LE>>(&bytes)?.path)?),
            macho::LC_BUILD_VERSION => {
                binary.os = match first::<macho::BuildVersionCommand<LE>>(&bytes)?
                    .platform
                    .get(LE)
                {
                    macho::PLATFORM_MACOS => Some("macos"),
                    macho::PLATFORM_IOS | macho::PLATFORM_IOSSIMULATOR => Some("ios"),
                    _ => None,
                };
            }
            _ => {}
        }
    }
    Ok(binary)
}

/// The names of the symbols that a library defines for others.
pub(super) fn exports(reader: &mut Reader) -> Read<Vec<String>> {
    let commands = commands(reader)?;
    let command = |wanted| {
        commands
            .iter()
            .find(|(kind, _)| *kind == wanted)
            .map_or(&[][..], |(_, bytes)| bytes)
    };
    let all: macho::SymtabCommand<LE> = first(command(macho::LC_SYMTAB))?;
    let external: macho::DysymtabCommand<LE> = first(command(macho::LC_DYSYMTAB))?;
    let width = size_of::<Nlist64<LE>>() as u64;
    let offset = u64::from(all.symoff.get(LE)) + u64::from(external.iextdefsym.get(LE)) * width;
    let entries = reader.bytes(offset, u64::from(external.nextdefsym.get(LE)) * width)?;
    let places = table::<Nlist64<LE>>(&entries)
        .iter()
        .map(|entry| u64::from(all.stroff.get(LE)) + u64::from(entry.n_strx.get(LE)));
    reader.names(&places.collect::<Vec<_>>())
}
