//! Bounded reads from a file that may be huge, cut short or not a file at all.

use std::fs::{self, File};
use std::io::{Read as _, Seek, SeekFrom};
use std::path::Path;

use object::pod::{self, Pod};

use super::{Fault, Read};

/// The most that one table or one text file may take.
pub(super) const LIMIT: u64 = 16 << 20;
const PAGE: u64 = 4096;
const LONGEST_NAME: u64 = 64 << 10;

/// Opens only a regular file: opening a pipe would wait for a writer.
pub(super) fn open(path: &Path) -> Read<(File, u64)> {
    let metadata = fs::metadata(path)?;
    if metadata.is_file() {
        Ok((File::open(path)?, metadata.len()))
    } else {
        Err(Fault::NotAFile)
    }
}

/// A small text file, or nothing if it is missing or not one.
pub(crate) fn read_text(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    open(path)
        .ok()?
        .0
        .take(LIMIT)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(
        String::from_utf8_lossy(&bytes)
            .trim_start_matches('\u{feff}')
            .to_owned(),
    )
}

pub(super) struct Reader {
    file: File,
    /// The part of the file that offsets count from.
    start: u64,
    pub(super) len: u64,
    /// The last small read and its surroundings; tables and their names lie close together.
    page: (u64, Vec<u8>),
}

impl Reader {
    pub(super) fn open(path: &Path) -> Read<Reader> {
        let (file, len) = open(path)?;
        Ok(Reader {
            file,
            start: 0,
            len,
            page: (0, Vec::new()),
        })
    }

    pub(super) fn narrow(&mut self, offset: u64, size: u64) -> Read<()> {
        self.holds(offset, size)?;
        (self.start, self.len, self.page) = (self.start + offset, size, (0, Vec::new()));
        Ok(())
    }

    pub(super) fn holds(&self, offset: u64, size: u64) -> Read<()> {
        if size == 0 || offset.checked_add(size).is_some_and(|end| end <= self.len) {
            Ok(())
        } else {
            Err(Fault::Truncated)
        }
    }

    pub(super) fn bytes(&mut self, offset: u64, size: u64) -> Read<Vec<u8>> {
        if size <= PAGE {
            return Ok(self.view(offset, size)?.to_vec());
        }
        self.holds(offset, size)?;
        self.read(offset, size)
    }

    pub(super) fn up_to(&mut self, offset: u64, size: u64) -> Read<Vec<u8>> {
        self.bytes(offset, self.at_most(offset, size))
    }

    fn at_most(&self, offset: u64, size: u64) -> u64 {
        size.min(self.len.saturating_sub(offset))
    }

    /// Borrowed from the page, which moves if it doesn't hold them.
    fn view(&mut self, offset: u64, size: u64) -> Read<&[u8]> {
        self.holds(offset, size)?;
        if size == 0 {
            return Ok(&[]);
        } else if offset < self.page.0 || offset + size > self.page.0 + self.page.1.len() as u64 {
            self.page = (
                offset,
                self.read(offset, self.at_most(offset, size.max(PAGE)))?,
            );
        }
        let start = (offset - self.page.0) as usize;
        Ok(&self.page.1[start..start + size as usize])
    }

    fn read(&mut self, offset: u64, size: u64) -> Read<Vec<u8>> {
        if size > LIMIT {
            return Err(Fault::TooLarge);
        }
        let mut bytes = vec![0; size as usize];
        self.file.seek(SeekFrom::Start(self.start + offset))?;
        self.file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub(super) fn one<T: Pod>(&mut self, offset: u64) -> Read<T> {
        Ok(table::<T>(self.view(offset, size_of::<T>() as u64)?)[0])
    }

    /// The text that ends at the next zero byte.
    pub(super) fn name(&mut self, offset: u64) -> Read<String> {
        for size in [128, LONGEST_NAME] {
            if let Some(name) = name_at(self.view(offset, self.at_most(offset, size))?, 0) {
                return Ok(name);
            }
        }
        Err(Fault::Corrupt)
    }
}

/// As many whole entries as `bytes` holds.
pub(super) fn table<T: Pod>(bytes: &[u8]) -> &[T] {
    pod::slice_from_bytes(bytes, bytes.len() / size_of::<T>()).map_or(&[], |(entries, _)| entries)
}

pub(super) fn name_at(bytes: &[u8], offset: usize) -> Option<String> {
    let bytes = bytes.get(offset..)?;
    let name =
        std::ffi::CStr::from_bytes_until_nul(&bytes[..bytes.len().min(LONGEST_NAME as usize)])
            .ok()?;
    Some(name.to_string_lossy().into_owned())
}
