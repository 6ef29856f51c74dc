//! Bounded reads from a file that may be huge, cut short or not a file at all.

use std::fs::{self, File};
use std::io::Read as _;
use std::path::Path;

use super::fields::{Encoding, Fields};
use super::{FileError, Read};

/// The most that one table or one text file may take.
pub(super) const LIMIT: u64 = 16 << 20;
const PAGE: u64 = 4096;
/// Looking a symbol up goes back and forth between its hash, its entry, its name and its version.
const CACHED_PAGES: u64 = 64;
/// How far past its end a page is read, so that it holds the whole of its last entry or name.
const OVERLAP: u64 = 256;
const LONGEST_NAME: u64 = 64 << 10;

/// Opens only a regular file: opening a pipe would wait for a writer.
pub(super) fn open(path: &Path) -> Read<(File, u64)> {
    let metadata = fs::metadata(path)?;
    if metadata.is_file() {
        Ok((File::open(path)?, metadata.len()))
    } else {
        Err(FileError::NotAFile)
    }
}

/// A small text file, or nothing if it is missing or not one.
pub(crate) fn read_text(path: &Path) -> Option<String> {
    let (file, size) = open(path).ok()?;
    let mut bytes = Vec::with_capacity(size.min(LIMIT) as usize);
    file.take(LIMIT).read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    Some(text.trim_start_matches('\u{feff}').to_owned())
}

/// An open file, or a part of one.
pub(super) struct Reader {
    file: File,
    /// Where in the file offsets count from.
    start: u64,
    pub(super) len: u64,
    /// A direct-mapped cache: page `n` of the file goes in slot `n % CACHED_PAGES`.
    pages: Vec<Page>,
}

#[derive(Default)]
struct Page {
    offset: u64,
    bytes: Vec<u8>,
}

impl Reader {
    pub(super) fn open(path: &Path) -> Read<Reader> {
        let (file, len) = open(path)?;
        Ok(Reader {
            file,
            start: 0,
            len,
            pages: Vec::new(),
        })
    }

    /// Does `read` as if the file were only its `size` bytes from `offset` on.
    pub(super) fn within<T>(
        &mut self,
        offset: u64,
        size: u64,
        read: &mut dyn FnMut(&mut Reader) -> Read<T>,
    ) -> Read<T> {
        let start = self.start;
        let len = self.len;
        self.narrow(offset, size)?;
        let result = read(self);
        self.start = start;
        self.len = len;
        result
    }

    /// From now on the file is only its `size` bytes from `offset` on.
    pub(super) fn narrow(&mut self, offset: u64, size: u64) -> Read<()> {
        self.holds(offset, size)?;
        self.start += offset;
        self.len = size;
        Ok(())
    }

    /// Where in the whole file offsets count from.
    pub(super) fn start(&self) -> u64 {
        self.start
    }

    /// Fails if the file ends before these bytes do.
    pub(super) fn holds(&self, offset: u64, size: u64) -> Read<()> {
        if size == 0 || offset <= self.len && size <= self.len - offset {
            Ok(())
        } else {
            Err(FileError::Truncated)
        }
    }

    pub(super) fn bytes(&mut self, offset: u64, size: u64) -> Read<Vec<u8>> {
        if size <= PAGE {
            return Ok(self.view(offset, size)?.to_vec());
        }
        self.holds(offset, size)?;
        self.read(self.start + offset, size)
    }

    /// As `bytes`, but fewer if the file ends first.
    pub(super) fn up_to(&mut self, offset: u64, size: u64) -> Read<Vec<u8>> {
        self.bytes(offset, self.at_most(offset, size))
    }

    /// `size`, or as many bytes as the file has from `offset` on.
    pub(super) fn at_most(&self, offset: u64, size: u64) -> u64 {
        size.min(self.len.saturating_sub(offset))
    }

    /// Bytes that are borrowed from a page, which is read if none holds them.
    pub(super) fn view(&mut self, offset: u64, size: u64) -> Read<&[u8]> {
        self.holds(offset, size)?;
        if size == 0 {
            return Ok(&[]);
        }
        let start = self.start + offset;
        let end = start + size;
        let slot = (start / PAGE % CACHED_PAGES) as usize;
        if self.pages.len() <= slot {
            self.pages.resize_with(slot + 1, Page::default);
        }
        let page = &self.pages[slot];
        if start < page.offset || page.offset + (page.bytes.len() as u64) < end {
            let offset = start - start % PAGE;
            let page_end = (offset + PAGE + OVERLAP).clamp(end, self.start + self.len);
            let bytes = self.read(offset, page_end - offset)?;
            self.pages[slot] = Page { offset, bytes };
        }
        let page = &self.pages[slot];
        Ok(&page.bytes[(start - page.offset) as usize..(end - page.offset) as usize])
    }

    pub(super) fn forget_pages(&mut self) {
        self.pages = Vec::new();
    }

    /// `offset` counts from the start of the whole file.
    fn read(&mut self, offset: u64, size: u64) -> Read<Vec<u8>> {
        if size > LIMIT {
            return Err(FileError::TooLarge);
        }
        let mut bytes = vec![0; size as usize];
        #[cfg(unix)]
        std::os::unix::fs::FileExt::read_exact_at(&self.file, &mut bytes, offset)?;
        #[cfg(not(unix))]
        {
            std::io::Seek::seek(&mut self.file, std::io::SeekFrom::Start(offset))?;
            self.file.read_exact(&mut bytes)?;
        }
        Ok(bytes)
    }

    /// The fields of the structure of `size` bytes that lies at `offset`.
    pub(super) fn fields(
        &mut self,
        offset: u64,
        size: usize,
        encoding: Encoding,
    ) -> Read<Fields<'_>> {
        Ok(encoding.fields(self.view(offset, size as u64)?))
    }

    /// The name at each of these offsets, if together they are within the limit.
    pub(super) fn names(&mut self, offsets: &[u64]) -> Read<Vec<String>> {
        let mut names = Vec::new();
        let mut budget = 2 * LIMIT as usize;
        for offset in offsets {
            let name = self.name(*offset)?;
            budget = budget.checked_sub(name.len()).ok_or(FileError::TooLarge)?;
            names.push(name);
        }
        Ok(names)
    }

    /// The text that ends at the next zero byte.
    pub(super) fn name(&mut self, offset: u64) -> Read<String> {
        for size in [128, LONGEST_NAME] {
            if let Some(name) = name_at(self.view(offset, self.at_most(offset, size))?, 0) {
                return Ok(name);
            }
        }
        Err(FileError::Corrupt)
    }
}

/// The text in `bytes` that starts at `offset` and ends at the next zero byte.
pub(super) fn name_at(bytes: &[u8], offset: usize) -> Option<String> {
    let bytes = bytes.get(offset..)?;
    let name =
        std::ffi::CStr::from_bytes_until_nul(&bytes[..bytes.len().min(LONGEST_NAME as usize)])
            .ok()?;
    Some(name.to_string_lossy().into_owned())
}
