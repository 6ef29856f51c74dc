//! Fixtures are tiny libraries, made with the C compiler on temporary folders. The tests under
//! `real` need fetched SDKs, and `build-support/test` runs them.

#![cfg(target_os = "linux")]

mod bad_input;
mod builds;
mod choosing;
mod dependencies;
mod dependents;
mod fixes;
mod layers;
mod layouts;
mod one_copy;
mod own_needs;
mod plans;
mod probe;
mod real;
mod rebuilds;
mod rules;
mod running;
mod sources;
mod support;
mod targets;
mod versions;
