//! The machine that builds or runs a program: its variables, disk, packages, driver and loader.

pub(crate) mod disk;
pub(crate) mod env;
pub(crate) mod images;
pub(crate) mod loader;
pub(crate) mod machine;
pub(crate) mod reason;
pub(crate) mod trust;
