//! What a binary or a header says about itself. Nothing is loaded or run, and only the parts that
//! are needed are read.

pub(crate) mod archive;
mod constants;
mod elf;
mod fatbin;
mod fields;
pub(crate) mod header;
pub(crate) mod loader_cache;
mod macho;
pub(crate) mod model;
mod pe;
mod reader;

use std::fmt;
use std::io;
use std::path::Path;

use crate::target::{Architecture, Format, Kind, Target};
pub(crate) use archive::{ArchiveSymbols, Edit};
pub(crate) use constants::text_after;
pub(crate) use elf::abi as elf_abi;
#[cfg(feature = "cli")]
pub(crate) use elf::edit as elf_edit;
pub(crate) use elf::relocations::Binding;
pub(crate) use elf::symbols::{Import, SymbolTable};
pub(crate) use fatbin::device_code;
use reader::Reader;
pub(crate) use reader::read_text;

/// The name on the ELF note that mlfind leaves in a program, with its closing zero.
pub(crate) const NOTE_OWNER: &[u8] = b"mlfind\0";

/// What a library says about itself.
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
    /// The DLLs that it loads at the first call to each.
    pub(crate) delayed: Vec<String>,
    /// Its own run path, with tokens such as `$ORIGIN` unexpanded.
    pub(crate) run_path: Vec<String>,
    /// Whether `run_path` is a RUNPATH, which hides every RPATH from it, and not an RPATH.
    pub(crate) has_runpath: bool,
    /// The symbol versions that it asks of other libraries.
    pub(crate) version_needs: Vec<VersionNeed>,
    /// The symbol versions that it defines.
    pub(crate) version_definitions: Vec<String>,
    /// A DLL's version resource, or a dylib's current version.
    pub(crate) stamp: Vec<u64>,
    /// Whether it asks for a stack that can hold code.
    pub(crate) has_executable_stack: bool,
    /// Whether it is an archive that has only the paths of its objects.
    pub(crate) is_thin: bool,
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

/// A symbol that a library defines for others.
pub(crate) struct Export {
    pub(crate) name: String,
    /// ELF's `st_info`: its binding and its type.
    pub(crate) info: u8,
    /// ELF's `st_size`.
    pub(crate) size: u64,
    /// Which of the library's `version_definitions` it has, counting from 1.
    pub(crate) version: Option<u16>,
    /// Whether a program that is linked now gets it. If not, it is kept for older programs.
    pub(crate) is_default: bool,
}

/// ELF's `st_info` for a global function.
const GLOBAL_FUNCTION: u8 = 0x12;

impl Export {
    /// Whether it is a function of any kind, and no data.
    pub(crate) fn is_function(&self) -> bool {
        const STT_FUNC: u8 = 2;
        const STT_GNU_IFUNC: u8 = 10;
        matches!(self.info & 0xf, STT_FUNC | STT_GNU_IFUNC)
    }

    /// Whether it is a function, and no weak copy of one that others may have too.
    pub(crate) fn is_strong_function(&self) -> bool {
        self.info == GLOBAL_FUNCTION
    }

    /// The name of its version, given the library that it is of.
    pub(crate) fn version_name<'a>(&self, library: &'a Binary) -> Option<&'a str> {
        let name = library
            .version_definitions
            .get(usize::from(self.version?) - 1)?;
        Some(name)
    }

    /// An export of which only the name is known.
    pub(crate) fn named(name: String) -> Export {
        Export {
            name,
            info: GLOBAL_FUNCTION,
            size: 0,
            version: None,
            is_default: true,
        }
    }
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

/// Reads a program or a shared library, and the contents of the notes that mlfind has left in it.
pub(crate) fn program(path: &Path, target: &Target) -> Read<(Binary, Vec<Vec<u8>>)> {
    let mut reader = Reader::open(path)?;
    match reader.up_to(0, 4)?.as_slice() {
        [] => Err(FileError::Empty),
        b"\x7fELF" => elf::program(&mut reader),
        [b'M', b'Z', ..] => Ok((pe::program(&mut reader)?, Vec::new())),
        _ => {
            macho::select(&mut reader, target)?;
            Ok((macho::binary(&mut reader)?, Vec::new()))
        }
    }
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
    for byte in bytes {
        hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    }
    Some(hash)
}

/// What a shared library exports, by the names that its format gives them.
pub(crate) fn exports(path: &Path, target: &Target) -> Read<Vec<Export>> {
    let names = match target.format() {
        Format::Elf => return SymbolTable::open(path)?.exports(),
        Format::Pe => pe::exports(&mut Reader::open(path)?)?,
        Format::MachO => {
            let mut reader = Reader::open(path)?;
            macho::select(&mut reader, target)?;
            macho::exports(&mut reader)?
        }
    };
    Ok(names.into_iter().map(Export::named).collect())
}

/// Whether a shared library exports the C function or variable `name`. `None` if that can't be
/// told.
pub(crate) fn has_export(path: &Path, target: &Target, name: &str) -> Option<bool> {
    if target.format() == Format::Elf {
        return SymbolTable::open(path)
            .ok()?
            .has(&Import::of(name.to_owned()), None, &[])
            .ok();
    }
    let exports = exports(path, target)
        .ok()
        .filter(|exports| !exports.is_empty())?;
    let prefix = if target.format() == Format::MachO {
        "_"
    } else {
        ""
    };
    Some(
        exports
            .iter()
            .any(|export| export.name.strip_prefix(prefix) == Some(name)),
    )
}

impl Binary {
    fn new(kind: Kind, architecture: Architecture, size: u64) -> Self {
        Binary {
            kind,
            architecture,
            size,
            is_program: false,
            interpreter: None,
            cpu_number: 0,
            flags: 0,
            os: None,
            name: None,
            needed: Vec::new(),
            run_path: Vec::new(),
            has_runpath: false,
            version_needs: Vec::new(),
            version_definitions: Vec::new(),
            stamp: Vec::new(),
            has_executable_stack: false,
            delayed: Vec::new(),
            is_thin: false,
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
        if let Some(os) = self.os.filter(|os| *os != target.os) {
            return Some((os.to_owned(), target.os.to_owned()));
        }
        let (own, other) = if target.has_hard_float() {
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
            return Some((format!("{other}-float Arm"), format!("{own}-float Arm")));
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
