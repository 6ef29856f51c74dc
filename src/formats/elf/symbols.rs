//! The dynamic symbols of a shared library. A name is looked up as the loader does it, through the
//! file's own hash table, since a library may export tens of thousands.

use std::path::Path;

use super::ProgramHeaders;
use super::abi::{self, VER_NDX_GLOBAL, VERSYM_HIDDEN};
use super::hash::{GnuTable, HashTable, SystemVTable};
use super::relocations::{self, Binding};
use crate::formats::fields::Fields;
use crate::formats::reader::{LIMIT, Reader, name_at};
use crate::formats::{Binary, Export, FileError, Read, VersionNeed};
use crate::spec::sort;

/// A symbol that a library needs from another.
#[derive(Clone)]
pub(crate) struct Import {
    pub(crate) name: String,
    /// The version that it asks for, as an index into the library's `version_needs`.
    pub(crate) version_need: Option<usize>,
    /// Its index in the table of symbols.
    pub(crate) index: u32,
    /// The GNU hash of `name`.
    hash: u32,
}

impl Import {
    /// A request for `name` in any version.
    pub(crate) fn of(name: String) -> Import {
        Import {
            hash: abi::gnu_hash(&name),
            name,
            version_need: None,
            index: 0,
        }
    }
}

/// One entry of a table of symbols.
pub(super) struct SymbolEntry {
    /// Where its name is in the string table.
    pub(super) name: u32,
    /// The section that it is in, or `SHN_UNDEF`.
    pub(super) section: u16,
    /// Its `st_info`: its binding and its type.
    info: u8,
    size: u64,
}

impl SymbolEntry {
    /// Takes the next entry from `fields`.
    pub(super) fn read(fields: &mut Fields) -> SymbolEntry {
        let name = fields.u32();
        // The address and the size come second in a 32-bit file, and last in a 64-bit one.
        let mut size = 0;
        if !fields.encoding.is_64_bit {
            let _address = fields.word();
            size = fields.word();
        }
        let info = fields.u8();
        let _visibility = fields.u8();
        let section = fields.u16();
        if fields.encoding.is_64_bit {
            let _address = fields.word();
            size = fields.word();
        }
        SymbolEntry {
            name,
            section,
            info,
            size,
        }
    }

    fn binding(&self) -> u8 {
        self.info >> 4
    }

    /// Whether another file must define it. A weak symbol may stay undefined.
    pub(super) fn is_needed(&self) -> bool {
        self.section == abi::SHN_UNDEF && self.binding() == abi::STB_GLOBAL
    }

    #[cfg(feature = "cli")]
    pub(super) fn is_weak_import(&self) -> bool {
        const STB_WEAK: u8 = 2;
        self.section == abi::SHN_UNDEF && self.binding() == STB_WEAK
    }

    /// Whether the file defines it for others. Absolute symbols only name versions.
    fn is_exported(&self) -> bool {
        self.binding() != abi::STB_LOCAL
            && self.section != abi::SHN_UNDEF
            && self.section != abi::SHN_ABS
    }
}

/// An open library, and where its symbols are.
pub(crate) struct SymbolTable {
    reader: Reader,
    headers: ProgramHeaders,
    symbols_at: u64,
    strings_at: u64,
    versions_at: Option<u64>,
    count: u64,
    hash_table: HashTable,
}

/// What the imports of one version have in common.
#[derive(Clone, Copy)]
struct ImportKind {
    /// The version, as an index into the library's `version_needs`.
    version_need: Option<usize>,
    is_wanted: bool,
}

impl SymbolTable {
    /// Gives back the memory of what has been read, and keeps the file open.
    pub(crate) fn forget_pages(&mut self) {
        self.reader.forget_pages();
    }

    pub(crate) fn open(path: &Path) -> Read<SymbolTable> {
        let mut reader = Reader::open(path)?;
        let headers = ProgramHeaders::read(&mut reader)?;
        let symbol_size = headers.header.sizes.symbol as u64;
        let system_v = SystemVTable::read(&mut reader, &headers)?;
        // Only the older kind of hash table, or the section headers, tell how many symbols there
        // are.
        let count = match &system_v {
            Some(table) => table.symbol_count(),
            None => {
                let sections = headers.header.sections(&mut reader)?;
                let symbols = sections
                    .iter()
                    .find(|section| section.kind == abi::SHT_DYNSYM);
                symbols.ok_or(FileError::Corrupt)?.span.size / symbol_size
            }
        };
        let symbols_at = headers.offset(abi::DT_SYMTAB)?.ok_or(FileError::Corrupt)?;
        reader.holds(symbols_at, count * symbol_size)?;
        let hash_table = match GnuTable::read(&mut reader, &headers, count)? {
            Some(table) => HashTable::Gnu(table),
            None => HashTable::SystemV(system_v.ok_or(FileError::Corrupt)?),
        };
        Ok(SymbolTable {
            symbols_at,
            strings_at: headers.offset(abi::DT_STRTAB)?.ok_or(FileError::Corrupt)?,
            versions_at: headers.offset(abi::DT_VERSYM)?,
            count,
            hash_table,
            reader,
            headers,
        })
    }

    /// Has `visit` see each of the first `count` symbols, with the number of its version and that
    /// number's bit `VERSYM_HIDDEN`.
    fn each_symbol(
        &mut self,
        count: u64,
        visit: &mut dyn FnMut(&mut Reader, SymbolEntry, u16) -> Read<()>,
    ) -> Read<()> {
        let header = &self.headers.header;
        let size = count * header.sizes.symbol as u64;
        let symbols = self.reader.bytes(self.symbols_at, size)?;
        let versions = match self.versions_at {
            Some(offset) => self.reader.bytes(offset, 2 * count)?,
            None => Vec::new(),
        };
        let mut symbols = header.encoding.fields(&symbols);
        let mut versions = header.encoding.fields(&versions);
        while symbols.has(header.sizes.symbol) {
            let entry = SymbolEntry::read(&mut symbols);
            visit(&mut self.reader, entry, versions.u16())?;
        }
        Ok(())
    }

    #[cfg(feature = "cli")]
    pub(super) fn entries(&mut self) -> Read<Vec<SymbolEntry>> {
        let mut entries = Vec::new();
        self.each_symbol(self.count, &mut |_, entry, _| {
            entries.push(entry);
            Ok(())
        })?;
        Ok(entries)
    }

    /// The symbols that the library can't load without, of those whose version passes `wanted`.
    /// `binary` is what the same file says of itself.
    pub(crate) fn imports(
        &mut self,
        binary: &Binary,
        wanted: &dyn Fn(Option<&VersionNeed>) -> bool,
    ) -> Read<Vec<Import>> {
        let mut copied = Vec::new();
        if binary.is_program {
            relocations::each(&mut self.reader, &self.headers, &mut |relocation| {
                if relocation.is_copy {
                    copied.push(relocation.symbol);
                }
            })?;
        }
        sort(&mut copied, &Ord::cmp);
        let count = match &self.hash_table {
            // For a library with no exports, GNU ld gives 1 whatever the number of imports.
            HashTable::Gnu(table) if table.first > 1 && !binary.is_program => {
                self.count.min(table.first.into())
            }
            _ => self.count,
        };
        let unversioned = ImportKind {
            version_need: None,
            is_wanted: wanted(None),
        };
        let mut kinds_by_version = Vec::new();
        for (place, version_need) in binary.version_needs.iter().enumerate() {
            let number = usize::from(version_need.index);
            kinds_by_version.resize(kinds_by_version.len().max(number + 1), unversioned);
            kinds_by_version[number] = ImportKind {
                version_need: Some(place),
                is_wanted: wanted(Some(version_need)),
            };
        }

        let strings_at = self.strings_at;
        let mut imports = Vec::new();
        let mut budget = LIMIT as usize;
        let mut next_index = 0;
        self.each_symbol(count, &mut |reader, entry, version| {
            let index = next_index;
            next_index += 1;
            let kind = kinds_by_version.get((version & !VERSYM_HIDDEN) as usize);
            let kind = kind.unwrap_or(&unversioned);
            if kind.is_wanted
                && (entry.is_needed() || binary.is_program && copied.binary_search(&index).is_ok())
            {
                let name = reader.name(strings_at + u64::from(entry.name))?;
                budget = budget.checked_sub(name.len()).ok_or(FileError::TooLarge)?;
                imports.push(Import {
                    version_need: kind.version_need,
                    index,
                    ..Import::of(name)
                });
            }
            Ok(())
        })?;
        Ok(imports)
    }

    /// When the loader looks up each symbol, by its index.
    pub(crate) fn bindings(&mut self) -> Read<Vec<Binding>> {
        let mut bindings = vec![Binding::Never; self.count.min(LIMIT) as usize];
        relocations::each(&mut self.reader, &self.headers, &mut |relocation| {
            if let Some(binding) = bindings.get_mut(relocation.symbol as usize) {
                *binding = relocation.binding.max(*binding);
            }
        })?;
        Ok(bindings)
    }

    /// How many symbols it has, defined or not.
    pub(crate) fn len(&self) -> u64 {
        self.count
    }

    /// The names of all that it defines, the absolute symbols too.
    pub(crate) fn defined_names(&mut self) -> Read<Vec<String>> {
        let mut offsets = Vec::new();
        let strings_at = self.strings_at;
        self.each_symbol(self.count, &mut |_, entry, _| {
            if entry.section != abi::SHN_UNDEF {
                offsets.push(strings_at + u64::from(entry.name));
            }
            Ok(())
        })?;
        self.reader.names(&offsets)
    }

    /// Every symbol that the library defines for others.
    pub(crate) fn exports(&mut self) -> Read<Vec<Export>> {
        let size = self
            .headers
            .value(abi::DT_STRSZ)
            .ok_or(FileError::Corrupt)?;
        let strings = self.reader.bytes(self.strings_at, size)?;
        let mut exports = Vec::new();
        let mut budget = 2 * LIMIT as usize;
        self.each_symbol(self.count, &mut |_, entry, version| {
            if !entry.is_exported() {
                return Ok(());
            }
            let name = name_at(&strings, entry.name as usize).ok_or(FileError::Corrupt)?;
            budget = budget.checked_sub(name.len()).ok_or(FileError::TooLarge)?;
            let number = version & !VERSYM_HIDDEN;
            exports.push(Export {
                name,
                info: entry.info,
                size: entry.size,
                version: if number > VER_NDX_GLOBAL {
                    Some(number)
                } else {
                    None
                },
                is_default: version & VERSYM_HIDDEN == 0,
            });
            Ok(())
        })?;
        Ok(exports)
    }

    /// Whether the library defines `import`. With a `version`, the symbol must have that version or
    /// none; `defines` are the versions that this library has.
    pub(crate) fn has(
        &mut self,
        import: &Import,
        version: Option<&str>,
        defines: &[String],
    ) -> Read<bool> {
        let candidates = self
            .hash_table
            .candidates(&mut self.reader, &import.name, import.hash)?;
        for index in candidates {
            if !self.defines_at(index, &import.name)? {
                continue;
            }
            let Some(version) = version else {
                return Ok(true);
            };
            let number = self.version_at(index)?;
            if number <= VER_NDX_GLOBAL {
                return Ok(true);
            }
            if defines
                .get(usize::from(number) - 1)
                .is_some_and(|defined| defined == version)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the symbol with this index is a definition of `name`.
    fn defines_at(&mut self, index: u32, name: &str) -> Read<bool> {
        let header = &self.headers.header;
        let offset = self.symbols_at + u64::from(index) * header.sizes.symbol as u64;
        let mut fields = self
            .reader
            .fields(offset, header.sizes.symbol, header.encoding)?;
        let entry = SymbolEntry::read(&mut fields);
        let name_at = self.strings_at + u64::from(entry.name);
        let size = self.reader.at_most(name_at, name.len() as u64 + 1);
        let own_name = self.reader.view(name_at, size)?;
        let is_named = matches!(own_name, [text @ .., 0] if text == name.as_bytes());
        Ok(is_named && entry.section != abi::SHN_UNDEF)
    }

    /// The number of the version of the symbol with this index.
    fn version_at(&mut self, index: u32) -> Read<u16> {
        let Some(versions_at) = self.versions_at else {
            return Ok(VER_NDX_GLOBAL);
        };
        let offset = versions_at + 2 * u64::from(index);
        let mut fields = self
            .reader
            .fields(offset, 2, self.headers.header.encoding)?;
        Ok(fields.u16() & !VERSYM_HIDDEN)
    }
}
