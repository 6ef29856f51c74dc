//! What a project has built with an earlier view, and won't build again by itself.

use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::cargo::stage;
use crate::inspect::read_text;
use crate::machine::Machine;
use crate::machine::disk::parent;
use crate::project::cargo::{LockedCrate, locked_crates};
use crate::sdk::ViewRules;
use crate::solve::Selection;
use crate::text::{file_name, quote};

/// Notes that the project now uses the view at `dir`. If it used another, returns what to clean.
pub(super) fn advice(machine: &Machine, selection: &Selection, dir: &Path) -> Option<String> {
    let root = machine.project_root()?;
    let key = format!("{:x}", Sha256::digest(root.as_os_str().as_encoded_bytes()));
    let memory = parent(dir).join("projects").join(&key[..16]);
    let last = read_text(&memory);
    if last == Some(file_name(dir)) {
        return None;
    }
    // A store that can't be written to still has its views.
    let _ = fs::create_dir_all(parent(&memory));
    let _ = stage::write(&memory, file_name(dir).as_bytes());
    last?;

    let rules: Vec<&ViewRules> = selection
        .users_members()
        .map(|member| &member.sdk().view)
        .collect();
    let crates = stale_crates(&locked_crates(&root.join("Cargo.lock")), &rules);
    let mut steps = Vec::new();
    if !crates.is_empty() {
        steps.push(format!("cargo clean -p {}", crates.join(" -p ")));
    }
    if root.join("CMakeLists.txt").is_file() {
        steps.push("remove CMakeCache.txt from the build folder".to_owned());
    }
    steps.first()?;
    Some(format!(
        "this project's SDKs have changed, and some of it would stay built on the old ones\n  fix: {}",
        steps.join("\n  and: ")
    ))
}

fn stale_crates(packages: &[LockedCrate], rules: &[&ViewRules]) -> Vec<String> {
    let is_in = |list: fn(&ViewRules) -> &'static [&'static str], name: &str| {
        rules.iter().any(|own| list(own).contains(&name))
    };
    let is_stale = |package: &&LockedCrate| {
        // A CMake build folder keeps the view in its cache.
        let keeps = |builder: &String| {
            is_in(|own| own.stale_builders, builder) || package.is_local && builder == "cmake"
        };
        is_in(|own| own.stale_crates, &package.name) || package.dependencies.iter().any(keeps)
    };
    let mut stale: Vec<&LockedCrate> = packages.iter().filter(is_stale).collect();
    // With no crate that is known to look for the SDK, the project may only name it to the linker.
    let is_watchful = |package: &LockedCrate| {
        package.name == "mlfind" || is_in(|own| own.watchful_crates, &package.name)
    };
    if stale.is_empty() && !packages.iter().any(is_watchful) {
        stale.extend(packages.iter().filter(|package| package.is_local));
    }
    stale.dedup_by_key(|package| &package.name);
    stale.iter().map(|package| quote(&package.name)).collect()
}
