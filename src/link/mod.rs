//! The build script's side: from a selection to a plan, and from that to staged files and
//! directives.

mod beside;
mod dependencies;
pub(crate) mod directives;
mod extension;
pub(crate) mod kernels;
mod lifetime;
mod package;
mod plan;
mod record;
mod script;
pub(crate) mod smoke_test;
pub(crate) mod stage;
mod thunks;
mod watch;

#[cfg(feature = "cli")]
pub(crate) use plan::elf::view;
pub(crate) use script::Script;
