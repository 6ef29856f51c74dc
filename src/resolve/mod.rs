//! From a query to a checked selection, or to the reasons why there is none.
//!
//! [`sources`] say where to look, [`install`] reads what is there, [`select`] takes the files that a
//! request needs, and [`solve`] searches for installs that work together.

pub(crate) mod install;
pub(crate) mod select;
pub(crate) mod solve;
pub(crate) mod sources;

pub(crate) use install::*;
pub(crate) use select::*;
pub(crate) use solve::*;
pub(crate) use sources::*;
