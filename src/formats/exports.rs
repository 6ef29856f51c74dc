//! The symbols that a library defines for others, in any format, and those that PE and Mach-O files
//! import.

use std::path::Path;

use super::reader::Reader;
use super::{Binary, Read, SymbolTable, macho, pe};
use crate::spec::{Format, Target};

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
    pub(crate) fn is(&self, kind: ExportKind) -> bool {
        self.info == kind as u8
    }

    /// Whether it is a function of any kind, and no data.
    pub(crate) fn is_function(&self) -> bool {
        const STT_FUNC: u8 = 2;
        const STT_GNU_IFUNC: u8 = 10;
        matches!(self.info & 0xf, STT_FUNC | STT_GNU_IFUNC)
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

/// What a PE or Mach-O file says of an export. Each is written as ELF's `st_info`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ExportKind {
    Function = GLOBAL_FUNCTION as isize,
    Data = 0x11,
    ThreadLocal = 0x16,
    Weak = 0x22,
}

/// What a shared library exports, by the names that its format gives them.
pub(crate) fn exports(path: &Path, target: &Target) -> Read<Vec<Export>> {
    let named = match target.format() {
        Format::Elf => return SymbolTable::open(path)?.exports(),
        Format::Pe => pe::exports(&mut Reader::open(path)?)?,
        Format::MachO => macho::symbols::exports(&mut macho::open(path, target)?)?,
    };
    let export = |(name, kind): (String, ExportKind)| Export {
        info: kind as u8,
        ..Export::named(name)
    };
    Ok(named.into_iter().map(export).collect())
}

/// The same of a library for this system. A lazy program then holds only that system's reader.
#[cfg(feature = "lazy")]
pub(crate) fn native_exports(path: &Path) -> Read<Vec<Export>> {
    if cfg!(target_os = "linux") {
        SymbolTable::open(path)?.exports()
    } else {
        exports(path, &Target::host())
    }
}

/// Each dependency of a PE or Mach-O file, with the symbols that must be in that very library.
pub(crate) fn imports_by_library(path: &Path, target: &Target) -> Read<Vec<(String, Vec<String>)>> {
    match target.format() {
        Format::Elf => Ok(Vec::new()),
        Format::Pe => pe::imported_functions(&mut Reader::open(path)?),
        Format::MachO => macho::symbols::imports(&mut macho::open(path, target)?),
    }
}
