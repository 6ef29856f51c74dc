//! A library's own hash table, which leads from a name to the few symbols that may have it.

use super::{ProgramHeaders, abi};
use crate::formats::fields::Encoding;
use crate::formats::reader::Reader;
use crate::formats::{FileError, Read};

/// The two kinds of hash table. In both, a bucket leads to a chain of the symbols that share it.
pub(super) enum HashTable {
    Gnu(GnuTable),
    SystemV(SystemVTable),
}

/// What `DT_GNU_HASH` points at.
pub(super) struct GnuTable {
    /// The index of the first symbol that is hashed. Imports are not, and so come before it.
    pub(super) first: u32,
    /// A Bloom filter, which turns away most names that the library doesn't have.
    bloom: Vec<u8>,
    /// How far a hash is shifted to give the second of its two bits in the filter.
    shift: u32,
    buckets: Numbers,
    chains: Numbers,
}

/// What `DT_HASH` points at.
pub(super) struct SystemVTable {
    buckets: Numbers,
    /// One for each symbol.
    chains: Numbers,
}

/// A list of 32-bit numbers in the file.
#[derive(Clone, Copy)]
struct Numbers {
    offset: u64,
    count: u32,
    encoding: Encoding,
}

impl Numbers {
    fn get(self, reader: &mut Reader, index: u32) -> Read<u32> {
        if index >= self.count {
            return Err(FileError::Corrupt);
        }
        let offset = self.offset + 4 * u64::from(index);
        Ok(reader.fields(offset, 4, self.encoding)?.u32())
    }

    /// The list that comes right after this one.
    fn next(self, count: u32) -> Numbers {
        Numbers {
            offset: self.offset + 4 * u64::from(self.count),
            count,
            ..self
        }
    }
}

impl SystemVTable {
    pub(super) fn read(
        reader: &mut Reader,
        headers: &ProgramHeaders,
    ) -> Read<Option<SystemVTable>> {
        let Some(offset) = headers.offset(abi::DT_HASH)? else {
            return Ok(None);
        };
        let encoding = headers.header.encoding;
        let mut fields = reader.fields(offset, 8, encoding)?;
        let buckets = Numbers {
            offset: offset + 8,
            count: fields.u32(),
            encoding,
        };
        let chains = buckets.next(fields.u32());
        Ok(Some(SystemVTable { buckets, chains }))
    }

    pub(super) fn symbol_count(&self) -> u64 {
        self.chains.count.into()
    }

    fn candidates(&self, reader: &mut Reader, name: &str) -> Read<Vec<u32>> {
        let bucket = abi::system_v_hash(name).checked_rem(self.buckets.count);
        let mut index = self
            .buckets
            .get(reader, bucket.ok_or(FileError::Corrupt)?)?;
        let mut candidates = Vec::new();
        while index != 0 {
            if candidates.len() >= self.chains.count as usize {
                return Err(FileError::Corrupt);
            }
            candidates.push(index);
            index = self.chains.get(reader, index)?;
        }
        Ok(candidates)
    }
}

impl GnuTable {
    pub(super) fn read(
        reader: &mut Reader,
        headers: &ProgramHeaders,
        symbol_count: u64,
    ) -> Read<Option<GnuTable>> {
        let Some(offset) = headers.offset(abi::DT_GNU_HASH)? else {
            return Ok(None);
        };
        let encoding = headers.header.encoding;
        let mut fields = reader.fields(offset, 16, encoding)?;
        let bucket_count = fields.u32();
        let first = fields.u32();
        let bloom_size = u64::from(fields.u32()) * encoding.word_size() as u64;
        let shift = fields.u32();

        let bloom = reader.bytes(offset + 16, bloom_size)?;
        if bloom.is_empty() || shift >= u32::BITS {
            return Err(FileError::Corrupt);
        }
        let buckets = Numbers {
            offset: offset + 16 + bloom_size,
            count: bucket_count,
            encoding,
        };
        Ok(Some(GnuTable {
            first,
            bloom,
            shift,
            buckets,
            chains: buckets.next((symbol_count as u32).saturating_sub(first)),
        }))
    }

    fn may_have(&self, hash: u32) -> bool {
        let encoding = self.buckets.encoding;
        let bits = 8 * encoding.word_size() as u32;
        let mask = 1 << (hash % bits) | 1 << ((hash >> self.shift) % bits);
        let word_at = (hash / bits) as usize * encoding.word_size() % self.bloom.len();
        encoding.fields(&self.bloom[word_at..]).word() & mask == mask
    }

    fn candidates(&self, reader: &mut Reader, hash: u32) -> Read<Vec<u32>> {
        let mut candidates = Vec::new();
        if self.buckets.count == 0 || !self.may_have(hash) {
            return Ok(candidates);
        }
        let symbol = self.buckets.get(reader, hash % self.buckets.count)?;
        // An empty bucket holds zero.
        let Some(start) = symbol.checked_sub(self.first) else {
            return Ok(candidates);
        };
        for link in start..self.chains.count {
            // Each link is a symbol's hash, with the lowest bit set on the last of a chain.
            let stored = self.chains.get(reader, link)?;
            if stored | 1 == hash | 1 {
                candidates.push(self.first + link);
            }
            if stored & 1 == 1 {
                break;
            }
        }
        Ok(candidates)
    }
}

impl HashTable {
    /// The indexes of the symbols that may have this name, whose GNU hash is `gnu_hash`.
    pub(super) fn candidates(
        &self,
        reader: &mut Reader,
        name: &str,
        gnu_hash: u32,
    ) -> Read<Vec<u32>> {
        match self {
            HashTable::Gnu(table) => table.candidates(reader, gnu_hash),
            HashTable::SystemV(table) => table.candidates(reader, name),
        }
    }
}
