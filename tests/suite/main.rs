//! Fixtures are tiny libraries, made with the C compiler on temporary folders. The tests under
//! `real` need fetched SDKs, and `build-support/test` runs them.

#![cfg(target_os = "linux")]

mod bad_input;
mod builds;
mod choosing;
mod dependencies;
mod dependents;
mod differential;
mod fixes;
mod layers;
mod layouts;
mod limits;
mod models;
mod mutants;
mod one_copy;
mod opened;
mod own_needs;
mod plans;
mod probe;
mod programs;
mod projects;
mod real;
mod rebuilds;
mod rules;
mod running;
mod sdk_rows;
mod sources;
mod support;
mod symbols;
mod targets;
mod versions;
