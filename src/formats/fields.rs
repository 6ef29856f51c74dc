//! The fields of a binary format's structures, read in the order that its specification lists them.

/// How a file writes its numbers.
#[derive(Clone, Copy)]
pub(super) struct Encoding {
    /// Whether an address or a size takes 8 bytes, and not 4.
    pub(super) is_64_bit: bool,
    pub(super) big_endian: bool,
}

impl Encoding {
    /// The size of an address, in bytes.
    pub(super) fn word_size(self) -> usize {
        if self.is_64_bit { 8 } else { 4 }
    }

    pub(super) fn fields(self, bytes: &[u8]) -> Fields<'_> {
        Fields {
            rest: bytes,
            encoding: self,
        }
    }

    /// Each whole 32-bit number in `bytes`.
    pub(super) fn numbers(self, bytes: &[u8]) -> Vec<u32> {
        let mut fields = self.fields(bytes);
        let mut numbers = Vec::new();
        while fields.has(4) {
            numbers.push(fields.u32());
        }
        numbers
    }
}

/// Takes one field after another from the start of some bytes.
///
/// A field that lies past their end reads as zero, so a caller first makes sure that the whole
/// structure is there.
pub(super) struct Fields<'a> {
    rest: &'a [u8],
    pub(super) encoding: Encoding,
}

impl Fields<'_> {
    /// Whether this many bytes are left.
    pub(super) fn has(&self, size: usize) -> bool {
        self.rest.len() >= size
    }

    /// Passes over fields that together take `size` bytes.
    pub(super) fn skip(&mut self, size: usize) -> &mut Self {
        self.rest = self.rest.get(size..).unwrap_or_default();
        self
    }

    pub(super) fn u8(&mut self) -> u8 {
        let [byte, rest @ ..] = self.rest else {
            return 0;
        };
        self.rest = rest;
        *byte
    }

    pub(super) fn u16(&mut self) -> u16 {
        let &[a, b, ref rest @ ..] = self.rest else {
            return 0;
        };
        self.rest = rest;
        if self.encoding.big_endian {
            u16::from_be_bytes([a, b])
        } else {
            u16::from_le_bytes([a, b])
        }
    }

    pub(super) fn u32(&mut self) -> u32 {
        let &[a, b, c, d, ref rest @ ..] = self.rest else {
            return 0;
        };
        self.rest = rest;
        if self.encoding.big_endian {
            u32::from_be_bytes([a, b, c, d])
        } else {
            u32::from_le_bytes([a, b, c, d])
        }
    }

    pub(super) fn u64(&mut self) -> u64 {
        let &[a, b, c, d, e, f, g, h, ref rest @ ..] = self.rest else {
            return 0;
        };
        self.rest = rest;
        if self.encoding.big_endian {
            u64::from_be_bytes([a, b, c, d, e, f, g, h])
        } else {
            u64::from_le_bytes([a, b, c, d, e, f, g, h])
        }
    }

    /// An address or a size.
    pub(super) fn word(&mut self) -> u64 {
        if self.encoding.is_64_bit {
            self.u64()
        } else {
            self.u32() as u64
        }
    }
}
