//! Numbers as the bytes of a file.

use crate::formats::Binary;

/// Numbers in a target's byte order and word size.
pub(crate) struct Encoder {
    pub(crate) bytes: Vec<u8>,
    /// The size of an address, in bytes.
    pub(crate) word_size: usize,
    pub(super) big_endian: bool,
}

impl Encoder {
    /// For COFF and Mach-O.
    pub(super) fn little_endian() -> Encoder {
        Encoder {
            bytes: Vec::new(),
            word_size: 8,
            big_endian: false,
        }
    }

    /// Appends `text`, and zeros up to `size` bytes.
    pub(super) fn name(&mut self, size: usize, text: &str) -> &mut Self {
        let end = self.bytes.len() + size;
        self.bytes.extend_from_slice(text.as_bytes());
        self.bytes.resize(end, 0);
        self
    }

    /// For the target that `binary` was built for.
    pub(crate) fn like(binary: &Binary) -> Encoder {
        let architecture = binary.architecture;
        Encoder {
            bytes: Vec::new(),
            word_size: usize::from(architecture.bits / 8),
            big_endian: architecture.big_endian,
        }
    }

    /// Appends `value` as a number of `size` bytes.
    pub(crate) fn put(&mut self, size: usize, value: usize) -> &mut Self {
        if self.big_endian {
            self.bytes
                .extend_from_slice(&(value as u64).to_be_bytes()[8 - size..]);
        } else {
            self.bytes
                .extend_from_slice(&(value as u64).to_le_bytes()[..size]);
        }
        self
    }

    /// Appends an address or a size.
    pub(crate) fn word(&mut self, value: usize) -> &mut Self {
        self.put(self.word_size, value)
    }

    /// Appends zeros up to the next multiple of `alignment`.
    pub(crate) fn align(&mut self, alignment: usize) {
        self.bytes
            .resize(self.bytes.len().next_multiple_of(alignment), 0);
    }
}
