//! The machine that builds or runs a program: its variables, disk, packages, driver and loader.

pub(crate) mod disk;
pub(crate) mod driver;
pub(crate) mod env;
pub(crate) mod evidence;
#[cfg(feature = "fetch")]
pub(crate) mod folder_lock;
pub(crate) mod folders;
pub(crate) mod gpu;
pub(crate) mod images;
#[cfg(feature = "search")]
pub(crate) mod loader;
#[cfg(feature = "search")]
pub(crate) mod loader_rules;
#[cfg(feature = "search")]
pub(crate) mod machine;
#[cfg(feature = "search")]
pub(crate) mod reason;
pub(crate) mod running;
pub(crate) mod store;
pub(crate) mod trust;
#[cfg(feature = "lazy")]
pub(crate) mod turn;
pub(crate) mod typed;
