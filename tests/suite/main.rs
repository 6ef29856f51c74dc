//! Fixtures are tiny libraries, made with the C compiler in temporary folders.
//!
//! A test that needs more says so with `#[ignore = "needs wheels libclang"]`. Each word is a group
//! of installs in `build-support/fetch`, or a tool. `build-support/test` reads those lists, and
//! runs the tests whose needs this machine can meet.

#![cfg(target_os = "linux")]

mod api_level;
mod bad_input;
mod builds;
mod bundles;
mod choosing;
mod dependencies;
mod dependents;
mod differential;
mod fixes;
mod layers;
mod layouts;
mod licences;
mod limits;
mod loading;
mod manifests;
mod models;
mod mutants;
mod one_copy;
mod opened;
mod own_needs;
mod pinning;
mod plans;
mod probe;
mod programs;
mod projects;
mod real;
mod rebuilds;
mod rules;
mod running;
mod sdk_rows;
mod settings;
mod sources;
mod sub_libraries;
mod support;
mod symbols;
mod target_folder;
mod targets;
mod trust;
mod versions;
