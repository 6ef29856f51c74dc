//! Source 7: the loader's path, and the places where installers put things.

use std::path::{Path, PathBuf};

use super::disk::{self, parent};
use super::env::folders;
use super::names::holds_stubs;
use super::{Batch, Search, Source};
use crate::sdk::Sdk;
use crate::target::Format;

const LABEL: &str = "usual places";

pub(super) fn batches(search: &Search, sdk: &'static Sdk) -> Vec<Batch> {
    let sdks: Vec<&Sdk> = [Some(sdk), sdk.toolkit].into_iter().flatten().collect();
    let windows = search.target.format() == Format::Pe;
    let program_files = search
        .env
        .get("ProgramFiles")
        .filter(|_| windows)
        .map(PathBuf::from);
    let mut parents: Vec<PathBuf> = program_files.iter().cloned().collect();
    let mut places = Vec::new();
    if !windows {
        parents = vec![search.on_target("usr/local"), search.on_target("opt")];
        places = vec![search.on_target("usr/local"), search.on_target("usr")];
        places.extend(search.configured_dirs().iter().cloned());
        let homebrew =
            ["opt/homebrew", "home/linuxbrew/.linuxbrew"].map(|prefix| search.on_target(prefix));
        for prefix in search
            .env
            .get("HOMEBREW_PREFIX")
            .map(PathBuf::from)
            .into_iter()
            .chain(homebrew)
        {
            places.push(prefix.join("opt").join(sdk.name));
            places.push(prefix);
        }
    }
    if let Some(vcpkg) = search.env.get("VCPKG_ROOT") {
        places.extend(search.glob(Path::new(&vcpkg), "installed/*-*"));
    }
    for sdk in &sdks {
        for dir in &parents {
            places.extend(search.glob(dir, &format!("{}*", sdk.name)));
        }
        for pattern in sdk.layout.usual {
            match (pattern.strip_prefix("{ProgramFiles}/"), &program_files) {
                (Some(pattern), Some(dir)) => places.extend(search.glob(dir, pattern)),
                (None, _) if !windows => places.extend(search.glob(&search.on_target(""), pattern)),
                _ => {}
            }
        }
    }
    // `/usr/local/cuda` is a link that someone chose, so it comes before any newer one beside it.
    let chosen = sdks
        .iter()
        .filter(|_| !windows)
        .map(|sdk| search.on_target(&format!("usr/local/{}", sdk.name)));
    let mut batches = vec![
        Batch::new(Source::System, loader_variable(search), loader_path(search)),
        Batch::new(Source::System, LABEL, chosen.collect()),
        Batch::new(Source::System, LABEL, places),
    ];
    batches.retain(|batch| !batch.places.is_empty());
    batches
}

fn loader_variable(search: &Search) -> &'static str {
    match search.target.format() {
        Format::Elf => "LD_LIBRARY_PATH",
        Format::MachO => "DYLD_LIBRARY_PATH",
        Format::Pe => "PATH",
    }
}

pub(super) fn loader_path(search: &Search) -> Vec<PathBuf> {
    if !search.is_native && search.target.format() != Format::Pe {
        return Vec::new();
    }
    let env = &search.env;
    let mut dirs = folders(match loader_variable(search) {
        "PATH" => env.peek("PATH"),
        name => env.get(name),
    });
    // Cargo puts its own folders in front, and they may hold what an earlier build staged.
    let is_cargos = |dir: &Path| {
        dir.ancestors()
            .take(7)
            .any(|above| above.join(".cargo-lock").exists())
    };
    // Windows keeps an ONNX Runtime for its own use, and it is old.
    let is_windows_own = |dir: &Path| {
        ["System32", "SysWOW64"]
            .iter()
            .any(|name| disk::strip(dir, name).is_some())
            || disk::strip(parent(dir), "System32").is_some()
    };
    dirs.retain(|dir| !holds_stubs(dir) && !is_windows_own(dir) && !is_cargos(dir));
    dirs
}
