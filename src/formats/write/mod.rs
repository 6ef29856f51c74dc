//! What a build script writes: link stubs, import libraries, objects with no code, and the recipe.

pub(crate) mod anchor;
pub(crate) mod ar;
pub(crate) mod coff;
mod elf;
mod encoder;
pub(crate) mod import_library;
pub(crate) mod keeper;
pub(crate) mod link_stub;
pub(crate) mod macho;
pub(crate) mod recipe;
