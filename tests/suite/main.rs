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
mod command_line;
mod cures;
mod customers;
mod defer;
mod dependencies;
mod dependents;
mod differential;
mod fetching;
mod fixes;
mod gpus;
mod hidden_libraries;
mod layers;
mod layouts;
mod lazy;
mod licences;
mod limits;
mod link_stubs;
mod loading;
mod locks;
mod manifests;
mod messages;
mod models;
mod mutants;
mod one_copy;
mod opened;
mod oracle;
mod own_libraries;
mod pinned_projects;
mod pinning;
mod plans;
mod programs;
mod projects;
mod public_api;
mod real;
mod rebuilds;
mod relocating;
mod reports;
mod sdk_rows;
mod settings;
mod shipping;
mod sources;
mod starting;
mod sub_libraries;
mod support;
mod symbols;
mod systems;
mod target_folder;
mod targets;
mod trust;
mod verdicts;
mod verify;
mod versions;
mod views;
