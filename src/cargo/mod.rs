//! The build script's side: from a selection to a plan, and from that to staged files and
//! directives.

mod dependencies;
pub(crate) mod directives;
mod elf_writer;
pub(crate) mod kernels;
mod marker;
mod package;
mod plan;
mod script;
pub(crate) mod smoke_test;
mod stage;
mod stand_in;
mod watch;

pub(crate) use script::Script;
