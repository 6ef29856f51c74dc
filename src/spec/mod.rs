//! Versions, targets, requirements and the SDK tables. Nothing here reads a file or a variable.

pub(crate) mod collections;
pub(crate) mod error;
pub(crate) mod problem;
pub(crate) mod requirement;
pub(crate) mod sdk;
pub(crate) mod target;
#[cfg(test)]
mod tests;
pub(crate) mod text;
pub(crate) mod version;

pub(crate) use collections::*;
pub(crate) use error::*;
pub(crate) use problem::*;
pub(crate) use requirement::*;
pub(crate) use sdk::*;
pub(crate) use target::*;
pub(crate) use text::*;
pub(crate) use version::*;
