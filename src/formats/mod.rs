//! What a binary or a header says about itself. Nothing is loaded or run, and only the parts that
//! are needed are read.

pub(crate) mod archive;
pub(crate) mod bill;
mod constants;
mod edit;
mod elf;
mod exports;
mod fatbin;
mod fields;
#[cfg(feature = "search")]
pub(crate) mod header;
pub(crate) mod lazy_function;
pub(crate) mod loader_cache;
mod macho;
#[cfg(feature = "search")]
pub(crate) mod model;
mod pe;
#[cfg(feature = "search")]
pub(crate) mod project;
mod reader;
#[cfg(feature = "lazy")]
pub(crate) mod recipe;
#[cfg(feature = "search")]
pub(crate) mod record;
#[cfg(feature = "link")]
pub(crate) mod write;

use std::path::Path;
use std::sync::OnceLock;
use std::{fmt, io};

use crate::spec::{Architecture, Format, IOS_SIMULATOR, Kind, Set, Target, Version};
pub(crate) use archive::ArchiveSymbols;
pub(crate) use constants::text_after;
pub(crate) use edit::*;
pub(crate) use elf::abi as elf_abi;
#[cfg(feature = "cli")]
pub(crate) use elf::edit as elf_edit;
pub(crate) use elf::relocations::Binding;
pub(crate) use elf::symbols::{Import, SymbolTable};
pub(crate) use exports::*;
pub(crate) use fatbin::device_code;
#[cfg(feature = "cli")]
pub(crate) use macho::edit as macho_edit;
#[cfg(feature = "cli")]
pub(crate) use pe::is_signed as is_signed_pe;
use reader::Reader;
pub(crate) use reader::read_text;

/// The name on the ELF note that mlfind leaves in a program, with its closing zero.
pub(crate) const NOTE_OWNER: &[u8] = b"mlfind\0";

/// A weak import that nothing defines. Its name keeps room in an ELF program's string table, for the run
/// path that a bundle gives it.
pub(crate) const ROOM_SYMBOL: &str =
    "mlfind_keeps_this_room_for_the_run_path_that_a_bundle_may_give_to_the_copy_of_this_program";

/// The sections that have the note in the other two formats.
pub(crate) const PE_NOTE_SECTION: &str = ".mlfind";
pub(crate) const MACHO_NOTE_SECTION: &str = "__mlfind";

/// What a library says about itself.
#[derive(Default)]
pub(crate) struct Binary {
    pub(crate) kind: Kind,
    pub(crate) architecture: Architecture,
    /// Whether it is a program, and no library.
    pub(crate) is_program: bool,
    /// The loader that an ELF program names in `PT_INTERP`.
    pub(crate) interpreter: Option<String>,
    /// In bytes.
    pub(crate) size: u64,
    /// ELF's `e_machine`.
    pub(crate) cpu_number: u16,
    /// ELF's `e_flags`.
    pub(crate) flags: u32,
    /// The system, where the format serves several and the file says which.
    pub(crate) os: Option<&'static str>,
    /// The SONAME or install name. For an import library, the name of its DLL.
    pub(crate) name: Option<String>,
    /// Its `DT_NEEDED` entries, imported DLLs or `LC_LOAD_DYLIB` commands, in order.
    pub(crate) needed: Vec<String>,
    /// The DLLs that it loads at the first call to each, or the dylibs that it links weakly.
    pub(crate) delayed: Vec<String>,
    /// Those of `needed` whose exports count as its own, by `LC_REEXPORT_DYLIB`.
    pub(crate) reexported: Vec<String>,
    /// Its own run path, with tokens such as `$ORIGIN` unexpanded.
    pub(crate) run_path: Vec<String>,
    /// Whether `run_path` is a RUNPATH, which hides every RPATH from it, and not an RPATH.
    pub(crate) has_runpath: bool,
    /// The symbol versions that it asks of other libraries.
    pub(crate) version_needs: Vec<VersionNeed>,
    /// The symbol versions that it defines.
    pub(crate) version_definitions: Vec<String>,
    /// A DLL's version resource, or a dylib's current version.
    pub(crate) stamp: Option<Version>,
    /// The version of the linker that made a PE file, or of the SDK that a Mach-O file was built
    /// with.
    pub(crate) toolchain: Option<Version>,
    /// The oldest macOS or iOS that it was built for.
    pub(crate) oldest_os: Option<Version>,
    /// The smallest alignment of an ELF file's `PT_LOAD` segments. Pages must be no larger.
    pub(crate) page_size: u64,
    /// For an import library, one of its functions.
    pub(crate) import_symbol: Option<String>,
    /// Whether it is an archive that MSVC compiled with `/MD`.
    pub(crate) needs_shared_crt: bool,
    /// Whether it asks for a stack that can hold code.
    pub(crate) has_executable_stack: bool,
    /// Whether it is an archive that has only the paths of its objects.
    pub(crate) is_thin: bool,
    /// The symbols of an archive, once they have been asked for.
    pub(crate) archive_symbols: OnceLock<Option<ArchiveSymbols>>,
    /// The same for its [`fingerprint`].
    pub(crate) fingerprint: OnceLock<Option<u64>>,
    /// The same for the exports of a DLL or a dylib.
    pub(crate) export_names: OnceLock<Option<Set>>,
}

/// A part of a file.
#[derive(Clone, Copy, Default)]
struct Span {
    offset: u64,
    size: u64,
}

/// A symbol version that a binary asks of a dependency: `GLIBC_2.38` of `libc.so.6`.
pub(crate) struct VersionNeed {
    pub(crate) library: String,
    pub(crate) version: String,
    /// The number by which the library's symbols refer to it.
    index: u16,
}

/// Why a file can't be used at all.
#[derive(Clone, PartialEq)]
pub(crate) enum FileError {
    Io(String),
    DanglingLink,
    LinkLoop,
    NotAFile,
    Empty,
    NotALibrary,
    OtherCpu,
    Truncated,
    Corrupt,
    TooLarge,
    TooManyNames,
}

type Read<T> = Result<T, FileError>;

/// Of a file with code for several CPUs, the target's part is read.
pub(crate) fn binary(path: &Path, target: &Target) -> Read<Binary> {
    let mut reader = Reader::open(path)?;
    match reader.up_to(0, 8)?.as_slice() {
        [] => Err(FileError::Empty),
        [0x7f, b'E', b'L', b'F', ..] => elf::library(&mut reader),
        [b'M', b'Z', ..] => pe::library(&mut reader),
        archive::MAGIC | archive::THIN_MAGIC => archive::library(path, reader),
        _ => {
            macho::select(&mut reader, target)?;
            if reader.up_to(0, 8)? == archive::MAGIC {
                archive::library(path, reader)
            } else {
                macho::library(&mut reader)
            }
        }
    }
}

/// A library or program for the system that this code runs on. With no other format to read, a lazy
/// program holds only that one reader.
pub(crate) fn native(path: &Path) -> Read<Binary> {
    let mut reader = Reader::open(path)?;
    match reader.up_to(0, 4)?.as_slice() {
        [] => Err(FileError::Empty),
        b"\x7fELF" if !cfg!(windows) => Ok(elf::program(&mut reader)?.0),
        [b'M', b'Z', ..] if cfg!(windows) => pe::program(&mut reader),
        _ if cfg!(target_vendor = "apple") => Ok(program(path, &Target::host())?.0),
        _ => Err(FileError::NotALibrary),
    }
}

/// Reads a program or a shared library, and the contents of the notes that mlfind has left in it.
pub(crate) fn program(path: &Path, target: &Target) -> Read<(Binary, Vec<Vec<u8>>)> {
    let mut reader = Reader::open(path)?;
    match reader.up_to(0, 4)?.as_slice() {
        [] => Err(FileError::Empty),
        b"\x7fELF" => elf::program(&mut reader),
        [b'M', b'Z', ..] => {
            let section = pe::section(&mut reader, PE_NOTE_SECTION.as_bytes())?;
            Ok((pe::program(&mut reader)?, notes_in(&mut reader, section)?))
        }
        _ => {
            macho::select(&mut reader, target)?;
            let binary = macho::binary(&mut reader)?;
            let section = macho::section(&mut reader, MACHO_NOTE_SECTION).unwrap_or_default();
            Ok((binary, notes_in(&mut reader, section)?))
        }
    }
}

/// The section that has the first name in an ELF file, and the second in a PE file. Empty if there is none.
fn section(reader: &mut Reader, in_elf: &str, in_pe: &[u8]) -> Read<Span> {
    let span = match reader.up_to(0, 2)?.as_slice() {
        b"MZ" => pe::section(reader, in_pe)?,
        _ => elf::section(reader, in_elf)?,
    };
    Ok(span.unwrap_or_default())
}

/// The notes in the section of a PE or Mach-O file. The linker joins them, and zeros end each.
fn notes_in(reader: &mut Reader, section: Option<Span>) -> Read<Vec<Vec<u8>>> {
    let span = section.unwrap_or_default();
    let bytes = reader.bytes(span.offset, span.size)?;
    let notes = bytes
        .split(|byte| *byte == 0)
        .filter(|note| !note.is_empty());
    Ok(notes.map(<[u8]>::to_vec).collect())
}

/// The edits that give each note of a PE or Mach-O file new contents, which are no longer.
#[cfg(feature = "cli")]
fn note_edits(
    reader: &mut Reader,
    section: Option<Span>,
    change: &dyn Fn(&[u8]) -> Vec<u8>,
) -> Read<Vec<Edit>> {
    let Some(span) = section else {
        return Ok(Vec::new());
    };
    let notes: Vec<Vec<u8>> = notes_in(reader, section)?
        .iter()
        .map(|note| change(note))
        .collect();
    let mut bytes = notes.join(&0);
    if notes == notes_in(reader, section)? {
        return Ok(Vec::new());
    }
    if bytes.len() as u64 > span.size {
        return Err(FileError::Corrupt);
    }
    bytes.resize(span.size as usize, 0);
    Ok(vec![Edit {
        offset: span.offset,
        bytes,
    }])
}

/// The same for the PE file at `path`. Nothing else in it names a folder.
#[cfg(feature = "cli")]
pub(crate) fn pe_edits(path: &Path, change: &dyn Fn(&[u8]) -> Vec<u8>) -> Read<Vec<Edit>> {
    let mut reader = Reader::open(path)?;
    let section = pe::section(&mut reader, PE_NOTE_SECTION.as_bytes())?;
    note_edits(&mut reader, section, change)
}

/// A number that tells one build of a library from another, whatever its path and date. It is the
/// FNV-1a hash of the file's size and its two ends, which have the build ID and the section table.
pub(crate) fn fingerprint(path: &Path) -> Option<u64> {
    const END: u64 = 2048;
    let mut reader = Reader::open(path).ok()?;
    let mut bytes = reader.len.to_le_bytes().to_vec();
    bytes.extend(reader.up_to(0, END).ok()?);
    bytes.extend(reader.up_to(reader.len.saturating_sub(END), END).ok()?);
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    let mut rest = &bytes[..];
    while let [byte, after @ ..] = rest {
        (hash, rest) = ((hash ^ *byte as u64).wrapping_mul(0x0100_0000_01b3), after);
    }
    Some(hash)
}

/// Enough of a library to tell it from another build of the same size that has no build ID: its
/// [`fingerprint`], and its start, which has the symbol table or all of the code.
pub(crate) fn sample(path: &Path) -> Option<Vec<u8>> {
    const START: u64 = 256 << 10;
    let mut bytes = Reader::open(path).ok()?.up_to(0, START).ok()?;
    bytes.extend(fingerprint(path)?.to_le_bytes());
    Some(bytes)
}

impl Binary {
    fn new(kind: Kind, architecture: Architecture, size: u64) -> Self {
        Binary {
            kind,
            architecture,
            size,
            ..Binary::default()
        }
    }

    /// A library for the same CPU that has nothing else to say.
    pub(crate) fn blank(&self) -> Binary {
        Binary {
            cpu_number: self.cpu_number,
            flags: self.flags,
            ..Binary::new(Kind::Shared, self.architecture, 0)
        }
    }

    /// What it was built for and what `target` wants instead, if they differ.
    pub(crate) fn misfit(&self, target: &Target) -> Option<(String, String)> {
        if self.architecture != target.architecture {
            return Some((
                self.architecture.to_string(),
                target.architecture.to_string(),
            ));
        }
        if let Some(os) = self.os.filter(|os| *os != target.platform()) {
            return Some((os.to_owned(), target.platform().to_owned()));
        }
        let (wanted, other) = if target.has_hard_float() {
            ("hard", "soft")
        } else {
            ("soft", "hard")
        };
        let other_flag = if target.has_hard_float() {
            elf_abi::EF_ARM_ABI_FLOAT_SOFT
        } else {
            elf_abi::EF_ARM_ABI_FLOAT_HARD
        };
        if self.architecture.cpu == "arm" && self.flags & other_flag != 0 {
            return Some((format!("{other}-float Arm"), format!("{wanted}-float Arm")));
        }
        let wanted = match (target.os, target.env) {
            ("linux", "gnu") => "glibc",
            ("linux", "musl") => "musl",
            ("android", _) => "Bionic",
            _ => return None,
        };
        let found = self.needed.iter().find_map(|name| match name.as_str() {
            "libc.so.6" => Some("glibc"),
            "libc.so" if wanted == "glibc" => Some("musl or Bionic"),
            name if name.starts_with("libc.musl") || name.starts_with("ld-musl") => Some("musl"),
            "liblog.so" | "libandroid.so" if wanted == "musl" => Some("Bionic"),
            _ => None,
        })?;
        if found == wanted {
            None
        } else {
            Some((found.to_owned(), wanted.to_owned()))
        }
    }

    /// A triple that it could have been built for.
    pub(crate) fn likely_triple(&self) -> String {
        let cpu = match self.architecture.cpu {
            "x86" => "i686",
            "arm" => "armv7",
            "riscv64" => "riscv64gc",
            "powerpc64" if !self.architecture.big_endian => "powerpc64le",
            cpu => cpu,
        };
        let float = match self.architecture.cpu {
            "arm" if self.flags & elf_abi::EF_ARM_ABI_FLOAT_HARD != 0 => "eabihf",
            "arm" => "eabi",
            _ => "",
        };
        let mut names = self.interpreter.iter().chain(&self.needed);
        let is_android = self
            .interpreter
            .as_ref()
            .is_some_and(|path| path.starts_with("/system/"));
        match self.architecture.format {
            Format::Pe => format!("{cpu}-pc-windows-msvc"),
            Format::MachO if self.os == Some("ios") => format!("{cpu}-apple-ios"),
            Format::MachO if self.os == Some(IOS_SIMULATOR) => format!("{cpu}-apple-ios-sim"),
            Format::MachO => format!("{cpu}-apple-darwin"),
            Format::Elf if is_android => format!("{cpu}-linux-android"),
            Format::Elf
                if names.any(|name| name.contains("ld-musl") || name.starts_with("libc.musl")) =>
            {
                format!("{cpu}-unknown-linux-musl{float}")
            }
            Format::Elf => format!("{cpu}-unknown-linux-gnu{float}"),
        }
    }
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        FileError::Io(error.to_string())
    }
}

/// Reads after the file's name.
impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FileError::Io(error) => write!(f, "can't be read: {error}"),
            FileError::DanglingLink => {
                f.write_str("is a dangling link: what it points to does not exist")
            }
            FileError::LinkLoop => f.write_str("is a loop of links"),
            FileError::NotAFile => {
                f.write_str("is not a regular file, but a folder, pipe or device")
            }
            FileError::Empty => f.write_str("is empty, not a library"),
            FileError::NotALibrary => f.write_str("is not a library"),
            FileError::Truncated => f.write_str("is truncated: it ends before its contents do"),
            FileError::OtherCpu => f.write_str("is built for another CPU"),
            FileError::Corrupt => f.write_str("is corrupt"),
            FileError::TooManyNames => write!(
                f,
                "is over the limit of {} dependencies or symbol versions",
                elf::MAX_NAMES
            ),
            FileError::TooLarge => write!(
                f,
                "is over the limit of {} MB for a header or a table",
                reader::LIMIT >> 20
            ),
        }
    }
}
