//! The dynamic symbols of a shared library. A name is looked up as the loader does it, through the
//! file's own hash table, since a library may export tens of thousands.

use std::path::Path;

use object::elf::{self, Sym32, Sym64};
use object::{Endianness, U32, U64};

use super::{Fault, LIMIT, Outline, Read, Reader, each, name_at, outline, table, wide};
use crate::inspect::{Binary, Export, Floor};

/// In the table of versions, marks a symbol that only those who ask for its version get.
const HIDDEN: u16 = 0x8000;
/// In the table of versions, the numbers below this one mean that a symbol has none.
const FIRST_VERSION: u16 = 2;

/// A symbol that a library needs from another.
#[derive(Clone)]
pub(crate) struct Import {
    pub(crate) name: String,
    /// The version that it asks for, as an index into the library's `floors`.
    pub(crate) floor: Option<usize>,
    /// The GNU hash of `name`.
    hash: u32,
}

impl Import {
    /// A request for `name` in any version.
    pub(crate) fn of(name: String) -> Import {
        // This is what `object::elf::gnu_hash` does, in a form that is fast without optimization.
        let (mut hash, mut rest) = (5381_u32, name.as_bytes());
        while let [byte, after @ ..] = rest {
            hash = ((hash as u64) * 33 + *byte as u64) as u32;
            rest = after;
        }
        Import {
            name,
            floor: None,
            hash,
        }
    }
}

/// One entry of a table of symbols.
pub(super) struct Entry {
    /// Where its name is in the string table.
    pub(super) name: u32,
    pub(super) binding: elf::SymbolBind,
    pub(super) section: elf::SymbolSection,
    /// Its `st_info`: its binding and its type.
    info: u8,
    size: u64,
}

/// The entries of a table of symbols.
pub(super) fn entries(bytes: &[u8], bits: u8, endian: Endianness) -> Vec<Entry> {
    let mut entries = Vec::new();
    each!(entry: Sym32 | Sym64, bits, bytes, {
        entries.push(Entry {
            name: entry.st_name.get(endian),
            binding: entry.st_bind(),
            section: entry.st_shndx.get(endian),
            info: entry.st_info.0,
            size: wide(entry.st_size.get(endian)),
        });
    });
    entries
}

/// An open library, and where its symbols are.
pub(crate) struct SymbolTable {
    reader: Reader,
    outline: Outline,
    symbols_at: u64,
    strings_at: u64,
    versions_at: Option<u64>,
    count: u64,
    hash: Hash,
}

/// The two kinds of hash table. A bucket leads to a chain of the symbols that share it.
enum Hash {
    /// Symbols from the index `first` on are hashed. A Bloom filter turns most other names away.
    Gnu {
        first: u32,
        shift: u32,
        bloom: Vec<u64>,
        buckets: Words,
        chains: Words,
    },
    SystemV {
        buckets: Words,
        chains: Words,
    },
}

/// A list of 32-bit numbers in the file.
#[derive(Clone, Copy)]
struct Words {
    offset: u64,
    count: u32,
}

impl Words {
    fn end(self) -> u64 {
        self.offset + 4 * u64::from(self.count)
    }
}

impl SymbolTable {
    pub(crate) fn open(path: &Path) -> Read<SymbolTable> {
        let mut reader = Reader::open(path)?;
        let outline = outline(&mut reader)?;
        let sections = outline.header.sections(&mut reader)?;
        let in_section = sections
            .iter()
            .find(|section| section.kind == elf::SHT_DYNSYM)
            .map(|section| section.span.size);
        let no_words = Words {
            offset: 0,
            count: 0,
        };
        let mut table = SymbolTable {
            symbols_at: outline.offset(elf::DT_SYMTAB)?.ok_or(Fault::Corrupt)?,
            strings_at: outline.offset(elf::DT_STRTAB)?.ok_or(Fault::Corrupt)?,
            versions_at: outline.offset(elf::DT_VERSYM)?,
            count: 0,
            hash: Hash::SystemV {
                buckets: no_words,
                chains: no_words,
            },
            reader,
            outline,
        };
        // Only the section headers, or the older kind of hash table, tell how many symbols there are.
        if let Some(offset) = table.outline.offset(elf::DT_HASH)? {
            let buckets = Words {
                offset: offset + 8,
                count: table.number(offset)?,
            };
            let chains = Words {
                offset: buckets.end(),
                count: table.number(offset + 4)?,
            };
            (table.count, table.hash) = (chains.count.into(), Hash::SystemV { buckets, chains });
        } else {
            table.count = in_section.ok_or(Fault::Corrupt)? / table.entry_size();
        }
        table
            .reader
            .holds(table.symbols_at, table.count * table.entry_size())?;
        if let Some(offset) = table.outline.offset(elf::DT_GNU_HASH)? {
            table.hash = table.gnu_hash(offset)?;
        }
        Ok(table)
    }

    fn gnu_hash(&mut self, offset: u64) -> Read<Hash> {
        let (bits, endian) = (self.bits(), self.outline.header.endian);
        let (bucket_count, first) = (self.number(offset)?, self.number(offset + 4)?);
        let (bloom_count, shift) = (self.number(offset + 8)?, self.number(offset + 12)?);
        let bytes = self
            .reader
            .bytes(offset + 16, u64::from(bloom_count) * u64::from(bits / 8))?;
        let mut bloom = Vec::new();
        each!(word: U32 | U64, bits, &bytes, { bloom.push(wide(word.get(endian))) });
        if bloom.is_empty() || shift >= u32::BITS {
            return Err(Fault::Corrupt);
        }
        let buckets = Words {
            offset: offset + 16 + bytes.len() as u64,
            count: bucket_count,
        };
        let chains = Words {
            offset: buckets.end(),
            count: (self.count as u32).saturating_sub(first),
        };
        Ok(Hash::Gnu {
            first,
            shift,
            bloom,
            buckets,
            chains,
        })
    }

    fn bits(&self) -> u8 {
        self.outline.header.bits()
    }

    fn entry_size(&self) -> u64 {
        if self.bits() == 64 { 24 } else { 16 }
    }

    fn number(&mut self, offset: u64) -> Read<u32> {
        let &[a, b, c, d] = self.reader.view(offset, 4)? else {
            return Err(Fault::Truncated);
        };
        Ok(match self.outline.header.endian {
            Endianness::Little => u32::from_le_bytes([a, b, c, d]),
            Endianness::Big => u32::from_be_bytes([a, b, c, d]),
        })
    }

    fn word(&mut self, words: Words, index: u32) -> Read<u32> {
        if index >= words.count {
            return Err(Fault::Corrupt);
        }
        self.number(words.offset + 4 * u64::from(index))
    }

    fn entries(&mut self, first: u64, count: u64) -> Read<Vec<Entry>> {
        let bytes = self.reader.bytes(
            self.symbols_at + first * self.entry_size(),
            count * self.entry_size(),
        )?;
        Ok(entries(&bytes, self.bits(), self.outline.header.endian))
    }

    /// The number of a symbol's version, with the bit `HIDDEN`.
    fn version(&mut self, index: u64) -> Read<u16> {
        let Some(versions_at) = self.versions_at else {
            return Ok(0);
        };
        let &[a, b] = self.reader.view(versions_at + 2 * index, 2)? else {
            return Err(Fault::Truncated);
        };
        Ok(match self.outline.header.endian {
            Endianness::Little => u16::from_le_bytes([a, b]),
            Endianness::Big => u16::from_be_bytes([a, b]),
        })
    }

    /// The symbols that the library can't load without, of those whose version passes `wanted`.
    /// `binary` is what the same file says of itself.
    pub(crate) fn imports(
        &mut self,
        binary: &Binary,
        wanted: &dyn Fn(Option<&Floor>) -> bool,
    ) -> Read<Vec<Import>> {
        // Imports are not hashed, and so come first. With no exports, GNU ld gives no such count.
        let count = match self.hash {
            Hash::Gnu {
                first: first @ 2.., ..
            } => self.count.min(first.into()),
            _ => self.count,
        };
        // For each number of a version: its place among the floors, and whether it is wanted.
        let (unversioned, mut verdicts) = ((None, wanted(None)), Vec::new());
        for (place, floor) in binary.floors.iter().enumerate() {
            let number = usize::from(floor.index);
            verdicts.resize(verdicts.len().max(number + 1), unversioned);
            verdicts[number] = (Some(place), wanted(Some(floor)));
        }
        let (mut imports, mut budget) = (Vec::new(), LIMIT as usize);
        for (index, entry) in self.entries(0, count)?.iter().enumerate() {
            if entry.section != elf::SHN_UNDEF || entry.binding != elf::STB_GLOBAL {
                continue;
            }
            let version = self.version(index as u64)? & !HIDDEN;
            let (floor, is_wanted) = verdicts
                .get(usize::from(version))
                .copied()
                .unwrap_or(unversioned);
            if is_wanted {
                let name = self.reader.name(self.strings_at + u64::from(entry.name))?;
                budget = budget.checked_sub(name.len()).ok_or(Fault::TooLarge)?;
                imports.push(Import {
                    floor,
                    ..Import::of(name)
                });
            }
        }
        Ok(imports)
    }

    /// Every symbol that the library defines for others.
    pub(crate) fn exports(&mut self) -> Read<Vec<Export>> {
        let size = self.outline.value(elf::DT_STRSZ).ok_or(Fault::Corrupt)?;
        let strings = self.reader.bytes(self.strings_at, size)?;
        let entries = self.entries(0, self.count)?;
        let versions = match self.versions_at {
            Some(offset) => self.reader.bytes(offset, 2 * self.count)?,
            None => vec![0; 2 * self.count as usize],
        };
        let (versions, endian) = (
            table::<object::U16<Endianness>>(&versions),
            self.outline.header.endian,
        );
        let (mut exports, mut budget) = (Vec::new(), 2 * LIMIT as usize);
        for (index, entry) in entries.iter().enumerate() {
            // Absolute symbols only name versions.
            if entry.binding == elf::STB_LOCAL
                || entry.section == elf::SHN_UNDEF
                || entry.section == elf::SHN_ABS
            {
                continue;
            }
            let name = name_at(&strings, entry.name as usize).ok_or(Fault::Corrupt)?;
            budget = budget.checked_sub(name.len()).ok_or(Fault::TooLarge)?;
            let version = versions[index].get(endian);
            exports.push(Export {
                name,
                info: entry.info,
                size: entry.size,
                version: Some(version & !HIDDEN).filter(|version| *version >= FIRST_VERSION),
                is_default: version & HIDDEN == 0,
            });
        }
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
        for index in self.candidates(import)? {
            let Some(entry) = self.entries(index.into(), 1)?.pop() else {
                continue;
            };
            let name = self.reader.up_to(
                self.strings_at + u64::from(entry.name),
                import.name.len() as u64 + 1,
            )?;
            if entry.section == elf::SHN_UNDEF
                || name.strip_suffix(b"\0") != Some(import.name.as_bytes())
            {
                continue;
            }
            let Some(version) = version else {
                return Ok(true);
            };
            let own = self.version(index.into())? & !HIDDEN;
            if own < FIRST_VERSION
                || defines
                    .get(usize::from(own) - 1)
                    .is_some_and(|own| own == version)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The indexes of the symbols that the hash table offers for a name.
    fn candidates(&mut self, import: &Import) -> Read<Vec<u32>> {
        let (hash, bits) = (import.hash, u32::from(self.bits()));
        let mut candidates = Vec::new();
        match self.hash {
            Hash::Gnu {
                first,
                shift,
                ref bloom,
                buckets,
                chains,
            } => {
                let mask = 1 << (hash % bits) | 1 << ((hash >> shift) % bits);
                if bloom[(hash / bits) as usize % bloom.len()] & mask != mask || buckets.count == 0
                {
                    return Ok(candidates);
                }
                let Some(start) = self.word(buckets, hash % buckets.count)?.checked_sub(first)
                else {
                    return Ok(candidates);
                };
                for link in start..chains.count {
                    // Each link is a symbol's hash, with the lowest bit set on the last of a chain.
                    let stored = self.word(chains, link)?;
                    if stored | 1 == hash | 1 {
                        candidates.push(first + link);
                    }
                    if stored & 1 == 1 {
                        break;
                    }
                }
            }
            Hash::SystemV { buckets, chains } => {
                let bucket = elf::hash(import.name.as_bytes())
                    .checked_rem(buckets.count)
                    .ok_or(Fault::Corrupt)?;
                let mut index = self.word(buckets, bucket)?;
                while index != 0 {
                    if candidates.len() >= chains.count as usize {
                        return Err(Fault::Corrupt);
                    }
                    candidates.push(index);
                    index = self.word(chains, index)?;
                }
            }
        }
        Ok(candidates)
    }
}
