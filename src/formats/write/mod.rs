//! The small files that only a linker reads: link stubs, import libraries, and objects with no code.

pub(crate) mod anchor;
pub(crate) mod ar;
pub(crate) mod coff;
mod elf;
mod encoder;
pub(crate) mod import_library;
pub(crate) mod keeper;
pub(crate) mod link_stub;
pub(crate) mod macho;
