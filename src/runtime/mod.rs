//! The running program: the record of its build, what it has loaded, and loading more.

pub(crate) mod launch;
#[cfg(feature = "load")]
pub(crate) mod load;
pub(crate) mod verify;
