//! What a project has built with an earlier view, and won't build again by itself. Cargo sees only
//! the variables that a build script names, and never the libraries that a program was linked to.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::cli::cargo_config;
use crate::formats::project::cargo::locked_crates;
use crate::formats::read_text;
use crate::link::stage;
use crate::resolve::{Selected, Selection};
use crate::runtime::launch;
use crate::spec::{file_name, quote, show};
use crate::system::{Machine, disk, parent};

/// Has Cargo link again each program that has another install than the view at `view`. Returns what
/// the user must clean, for as long as it is there.
pub(super) fn refresh(
    machine: &Machine,
    selection: &Selection,
    view: &Path,
    command: &[OsString],
) -> Option<String> {
    let root = machine.project_root()?;
    let build_dir = build_dir(machine, root, command);
    let in_profiles = |pattern: &str| {
        ["*", "*-*-*/*"]
            .map(|profile| {
                machine
                    .disk
                    .glob(&build_dir, &format!("{profile}/{pattern}"))
            })
            .concat()
    };
    // Cargo makes a file in `deps` again if it is gone, and the user's `target/debug/app` is another name.
    for dir in [in_profiles("deps"), in_profiles("examples")].concat() {
        for file in disk::entries(&dir) {
            if file.extension().is_none_or(|ending| ending == "so")
                && (dir.ends_with("deps") || file_name(&file).contains('-'))
                && machine.disk.admits(&dir, &file)
                && has_other_install(machine, selection, &file)
            {
                let _ = fs::remove_file(file);
            }
        }
    }

    let outputs = in_profiles("build/*/output");
    let mut crates = Vec::new();
    let mut steps = Vec::new();
    for member in selection.direct_members() {
        let keepers = keepers(machine, root, member);
        let chosen_at = if keepers.is_empty() {
            None
        } else {
            chosen_at(machine, member, &build_dir)
        };
        for output in &outputs {
            let folder = file_name(parent(output));
            let name = folder.rsplit_once('-').map_or(&*folder, |(name, _)| name);
            let is_older = output.metadata().and_then(|file| file.modified()).ok() < chosen_at;
            let said = read_text(output).unwrap_or_default();
            if keepers.iter().any(|keeper| keeper == name) && is_older
                || names_other_view(&said, view, member) && !watches_view(&said, member)
            {
                crates.push(quote(name));
            }
        }
        for cache in machine.disk.glob(root, "*/CMakeCache.txt") {
            if names_other_view(&read_text(&cache).unwrap_or_default(), view, member) {
                steps.push(format!("rm {}", quote(&show(&cache))));
            }
        }
    }
    crates.sort();
    crates.dedup();
    if !crates.is_empty() {
        steps.insert(0, format!("cargo clean -p {}", crates.join(" -p ")));
    }
    steps.first()?;
    Some(format!(
        "this project's SDKs have changed, and some of it would stay built on the old ones\n  fix: {}",
        steps.join("\n  and: ")
    ))
}

/// The folder that has Cargo's `debug/deps`.
fn build_dir(machine: &Machine, root: &Path, command: &[OsString]) -> PathBuf {
    let variable = |name| machine.env.peek(name).map(PathBuf::from);
    let option = command.iter().enumerate().find_map(|(index, word)| {
        match word.to_str()?.strip_prefix("--target-dir")? {
            "" => command.get(index + 1).map(PathBuf::from),
            attached => attached.strip_prefix('=').map(PathBuf::from),
        }
    });
    let configured = || {
        cargo_config::files(machine)
            .into_iter()
            .find_map(|config| config.build_dir)
    };
    let named = variable("CARGO_BUILD_BUILD_DIR")
        .or(option)
        .or(variable("CARGO_TARGET_DIR"))
        .or(variable("CARGO_BUILD_TARGET_DIR"));
    named
        .or_else(configured)
        .unwrap_or_else(|| root.join("target"))
}

/// Whether a view has linked `file` to another install of one of these SDKs.
fn has_other_install(machine: &Machine, selection: &Selection, file: &Path) -> bool {
    let Ok((_, record)) = launch::open(file, &machine.target) else {
        return false;
    };
    // A build script's own `link` names its package, and watches its install.
    let mut of_views = record
        .sdks
        .iter()
        .filter(|recorded| recorded.package.is_empty());
    record.target == machine.target.triple
        && of_views.any(|recorded| {
            let member = selection
                .position(recorded.requirement.sdk)
                .map(|index| &selection.members[index]);
            member.is_some_and(|member| {
                member.install.main.path != recorded.path
                    || member.install.version != recorded.version
            })
        })
}

/// The project's crates that are known to keep what they have compiled against the SDK, whatever the
/// variables say.
fn keepers(machine: &Machine, root: &Path, member: &Selected) -> Vec<String> {
    if !machine.disk.has_trusted(root, "Cargo.lock") {
        return Vec::new();
    }
    let rules = &member.sdk().view;
    let names = [rules.stale_crates, rules.stale_builders, &["cmake"]].concat();
    let mut keepers = Vec::new();
    for package in locked_crates(&root.join("Cargo.lock"), &names) {
        // A CMake build folder keeps the view in its cache.
        let keeps = |builder: &String| {
            rules.stale_builders.contains(&&**builder) || package.is_local && builder == "cmake"
        };
        if rules.stale_crates.contains(&&*package.name) || package.dependencies.iter().any(keeps) {
            keepers.push(package.name);
        }
    }
    keepers
}

/// When the project changed to the install of `member`. That is the date of a file in `build_dir`,
/// so it lasts as long as what was built.
fn chosen_at(
    machine: &Machine,
    member: &Selected,
    build_dir: &Path,
) -> Option<std::time::SystemTime> {
    let install = &member.install;
    let gpu = machine.settings.gpu.map(|gpu| gpu.to_string());
    let choice = format!("{:?} {:?} {gpu:?}", install.main.path, install.version);
    let memory = build_dir.join(format!(".mlfind-view-{}", install.sdk.name));
    if !build_dir.exists() {
        fs::create_dir_all(build_dir).ok()?;
        // Cargo leaves this tag only in a folder that it makes itself.
        stage::write(
            &build_dir.join("CACHEDIR.TAG"),
            b"Signature: 8a477f597d28d172789f06886806bc55\n",
        )
        .ok()?;
    }
    if read_text(&memory).as_ref() != Some(&choice) {
        stage::write(&memory, choice.as_bytes()).ok()?;
    }
    memory.metadata().ok()?.modified().ok()
}

/// Whether `text` has a path like `…/mlfind/0123456789abcdef/cuda` that is not in `view`.
fn names_other_view(text: &str, view: &Path, member: &Selected) -> bool {
    text.split("/mlfind/")
        .skip(1)
        .filter_map(|rest| rest.split_once('/'))
        .any(|(hash, rest)| {
            hash.len() == 16 && !view.ends_with(hash) && rest.starts_with(member.sdk().name)
        })
}

/// Whether the output of a build script has Cargo watch a variable that leads to the view.
fn watches_view(output: &str, member: &Selected) -> bool {
    let sdk = member.sdk();
    let mut watched = output
        .lines()
        .filter_map(|line| line.split_once("rerun-if-env-changed="));
    watched.any(|(_, name)| name == sdk.variable("ROOT") || sdk.variables.places.contains(&name))
}
