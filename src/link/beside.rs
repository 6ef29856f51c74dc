//! Libraries beside the programs in Cargo's target folder: for Windows, and for
//! `MLFIND_RPATH=origin`.

use std::fs;
use std::path::{Path, PathBuf};

use super::package::CargoPackage;
use super::plan::Beside;
use super::stage::{self, failed, hash};
use crate::formats::read_text;
use crate::formats::record::{self, Record, field};
use crate::resolve::Selection;
use crate::spec::{Error, file_name, push_new, show};
use crate::system::{Env, below, disk, folders, parent};

/// The folders that Cargo puts programs in.
pub(super) struct ProgramDirs {
    /// The one for finished programs is first.
    pub(super) dirs: Vec<PathBuf>,
    /// Whether a later `cargo build` may put finished programs elsewhere.
    pub(super) is_guess: bool,
}

/// `OUT_DIR` is `<profile>/build/<package>/out`, or has one more folder after the package's.
pub(super) fn profile_dir(out_dir: &Path) -> Option<&Path> {
    let mut above = out_dir.ancestors().skip(2).take(2);
    above.find(|dir| dir.ends_with("build")).map(parent)
}

/// With `build.build-dir`, finished programs go to a `<profile>` in another tree. Cargo tells a build
/// script of that tree only by putting the host's `<profile>` on the loader's path, and under
/// `cargo check` not at all.
pub(super) fn program_dirs(out_dir: &Path, env: &Env) -> Option<ProgramDirs> {
    let profile = profile_dir(out_dir)?;
    let profile_name = file_name(profile);
    let above = file_name(parent(profile));
    let is_for_target = env.peek("TARGET").is_some_and(|triple| *triple == *above);
    let variable = if cfg!(windows) {
        "PATH"
    } else if cfg!(target_os = "macos") {
        "DYLD_FALLBACK_LIBRARY_PATH"
    } else {
        "LD_LIBRARY_PATH"
    };
    let is_profile = |dir: &PathBuf| dir.ends_with(&profile_name) && dir.join("examples").is_dir();
    let hosts = folders(env.peek(variable)).into_iter().find(is_profile);
    let finished = match &hosts {
        Some(hosts) if is_for_target => parent(hosts).join(&above).join(&profile_name),
        Some(hosts) => hosts.clone(),
        None => profile.to_owned(),
    };
    let mut dirs = vec![finished.clone(), finished.join("examples")];
    for dir in ["deps", "examples"] {
        push_new(&mut dirs, profile.join(dir));
    }

    let tree = if is_for_target {
        parent(parent(profile))
    } else {
        parent(profile)
    };
    let is_target_dir = match env.peek("CARGO_TARGET_DIR") {
        Some(named) => tree.ends_with(named),
        None => tree.ends_with("target") && env.peek("CARGO_BUILD_BUILD_DIR").is_none(),
    };
    Some(ProgramDirs {
        dirs,
        is_guess: hosts.is_none() && !is_target_dir,
    })
}

/// Puts the libraries of `selection` into each of `dirs`. A link replaces no real file.
pub(super) fn place(selection: &Selection, how: Beside, dirs: &[PathBuf]) -> Result<(), Error> {
    let mut files = Vec::new();
    for library in &selection.load_plan.libraries {
        if !library.provenance.is_in_system() {
            files.extend(library.named_files());
        }
    }
    for (name, file) in files {
        let mut nearest = file.to_owned();
        for dir in &library_dirs(dirs, selection.settings.from_origin) {
            let path = dir.join(name);
            fs::create_dir_all(dir).map_err(failed(dir))?;
            if how == Beside::Copies {
                // The SDK may be on another drive, and then the first copy serves the other
                // folders.
                stage::copy(&nearest, &path)?;
                nearest = path;
            } else if path.is_symlink() || !path.exists() {
                stage::link(file, &path)?;
            }
        }
    }
    Ok(())
}

/// Where the programs in `dirs` look, by this way from each. What lies outside the target folder is left out.
fn library_dirs(dirs: &[PathBuf], from_origin: &str) -> Vec<PathBuf> {
    let from = |programs: &PathBuf| {
        let dir = below(programs, from_origin);
        dir.starts_with(parent(programs)).then_some(dir)
    };
    dirs.iter().filter_map(from).collect()
}

fn reservation(package: &CargoPackage, dir: &Path) -> PathBuf {
    let identity = format!("{} {:?}", package.name, package.dir);
    dir.join(".mlfind")
        .join(format!("{:016x}", hash(identity.as_bytes())))
}

/// Removes the links that an earlier build of `package` has put into `dirs`, and that no other needs.
/// `load` would take them for a shipped copy.
pub(super) fn clear(package: &CargoPackage, dirs: &[PathBuf]) {
    let reserved = reservation(package, &dirs[0]);
    let Some(text) = read_text(&reserved) else {
        return;
    };
    let _ = fs::remove_file(&reserved);
    let mut files = Record::parse(&text).files;
    for other in disk::entries(parent(&reserved)) {
        let kept = Record::parse(&read_text(&other).unwrap_or_default()).files;
        files.retain(|file| kept.iter().all(|other| other.name != file.name));
    }
    for dir in dirs {
        for file in &files {
            if dir.join(&file.name).is_symlink() {
                let _ = fs::remove_file(dir.join(&file.name));
            }
        }
    }
}

/// Fails if the programs of another package in `dir` need another library under one of our names.
///
/// Each package leaves a record of its libraries in `dir/.mlfind`. That record counts until
/// `cargo clean` removes the package's `OUT_DIR`.
pub(super) fn reserve_names(
    selection: &Selection,
    package: &CargoPackage,
    out_dir: &Path,
    dir: &Path,
) -> Result<(), Error> {
    let ours = Record::default().with_files(selection);
    let reservations = dir.join(".mlfind");
    let own_path = reservation(package, dir);
    let text = [
        ours.to_string(),
        field("owner", &package.name),
        field("out", &out_dir.to_string_lossy()),
    ];
    // Written before the others are read, so that of two scripts that run at once, one sees both.
    fs::create_dir_all(&reservations).map_err(failed(&reservations))?;
    stage::write(&own_path, text.concat().as_bytes())?;

    for path in disk::entries(&reservations) {
        let text = read_text(&path).unwrap_or_default();
        let value = |wanted| {
            record::fields(&text)
                .into_iter()
                .find(|(key, _)| *key == wanted)
                .unwrap_or_default()
                .1
        };
        if !Path::new(&value("out")).exists() {
            continue;
        }
        let recorded = Record::parse(&text).files;
        for theirs in recorded.iter().filter(|file| file.source.exists()) {
            let mut files = ours.files.iter();
            let Some(our_file) = files
                .find(|file| file.name == theirs.name && file.fingerprint != theirs.fingerprint)
            else {
                continue;
            };
            let _ = fs::remove_file(&own_path);
            let other = value("owner");
            let text = format!(
                "{} and {other} share the folder {}, and need different files as {} there\n  {}\n  {}",
                package.name,
                show(dir),
                our_file.name,
                show(&our_file.source),
                show(&theirs.source)
            );
            let fixes = [
                format!("cargo clean -p {other}"),
                "give each its own target folder".to_owned(),
            ];
            return Err(Error::incompatible(text).with_fixes(fixes.into()));
        }
    }
    Ok(())
}
