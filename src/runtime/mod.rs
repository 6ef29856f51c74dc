//! The same requirements in the running program.

pub(crate) mod built;
pub(crate) mod host;
mod images;
#[cfg(feature = "load")]
mod load;
mod verify;
