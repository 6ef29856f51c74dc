//! The running program: the record of its build, what it has loaded, and loading more.

#[cfg(feature = "load")]
pub(crate) mod gpu;
pub(crate) mod images;
mod launch;
#[cfg(feature = "load")]
pub(crate) mod lazy;
pub(crate) mod lazy_function;
#[cfg(feature = "load")]
pub(crate) mod load;

#[cfg(feature = "cli")]
pub(crate) mod program;
pub(crate) mod record;
pub(crate) mod verify;
