//! The build script's side: from a selection to a plan, and from that to staged files and
//! directives.

mod beside;
mod dependencies;
pub(crate) mod directives;

pub(crate) mod kernels;

mod package;
mod plan;
mod script;
pub(crate) mod smoke_test;
mod stage;

mod thunks;
mod watch;

pub(crate) use script::Script;
