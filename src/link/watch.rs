//! The paths whose change should rerun the build script.
//!
//! Cargo reruns a script when a watched path is gone, or is dated after the last run. It follows
//! links, and watches a folder with all that is below it. So only what exists is watched, nothing
//! that is dated in the future, and no large folder. Installers may keep a file's old date, so a
//! package's record is watched too: its name has the version, and vanishes when that changes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::advice::Failure;
use crate::resolve::{Install, Selection, variables};
use crate::spec::{SdkLibraryName, push_new};
use crate::system::{DirEntry, Machine, disk, parent};

/// How many links in a row are followed.
const MAX_HOPS: usize = 8;
/// How many files a folder that many share may have below it, and still be watched.
const MAX_FILES: usize = 512;

pub(super) fn paths(
    machine: &Machine,
    selection: &Selection,
    failures: &[Failure],
    out_dir: &Path,
) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for member in &selection.members {
        paths.extend(of_install(machine, &member.install));
        paths.extend(member.files.iter().map(|file| file.file.path.clone()));
    }
    for library in &selection.load_plan.libraries {
        if !library.provenance.is_in_system() {
            push_new(&mut paths, library.file.path.clone());
            push_new(&mut paths, library.location.path());
        }
    }
    if let Some((tool, project)) = machine.managed_project() {
        paths.push(project.dir.join("pyproject.toml"));
        paths.extend(tool.manifest.map(|name| project.dir.join(name)));
        paths.extend(project.lock_file.clone());
    }
    if let Ok(locks) = machine.locks() {
        for lock in [&locks.project, &locks.packaged] {
            paths.extend(lock.as_ref().map(|lock| lock.path.clone()));
        }
    }
    for failure in failures {
        paths.extend(of_failure(machine, failure));
    }
    watchable(machine, paths, out_dir)
}

fn of_install(machine: &Machine, install: &Install) -> Vec<PathBuf> {
    let mut paths = vec![install.main.path.clone()];
    paths.extend(install.version_header.clone());
    paths.extend(folder_links(install));

    let dir = install.main.dir();
    // With no record, only the folder's own date tells of a release that was copied in beside the
    // old one.
    if has_folder_to_itself(machine, install)
        || install.packages.is_empty() && !machine.is_default_dir(dir) && is_small(dir)
    {
        paths.push(dir.to_owned());
    }
    paths.extend(
        install
            .packages
            .iter()
            .map(|package| package.record.clone()),
    );
    paths
}

/// Whether `dir` has few files below it, and none that is dated in the future.
fn is_small(dir: &Path) -> bool {
    let now = SystemTime::now();
    let mut pending = vec![dir.to_owned()];
    let mut count = 0;
    while let Some(dir) = pending.pop() {
        for path in disk::entries(&dir) {
            count += 1;
            let Ok(file) = path.metadata() else {
                continue;
            };
            if count > MAX_FILES || file.modified().is_ok_and(|time| time > now) {
                return false;
            }
            if file.is_dir() {
                pending.push(path);
            }
        }
    }
    true
}

/// After a failure that the script survives, the fix must be noticed.
fn of_failure(machine: &Machine, failure: &Failure) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for refusal in &failure.refusals {
        if let Some(install) = &refusal.install {
            paths.extend(of_install(machine, install));
        }
    }
    for setting in variables::places(machine, failure.request.sdk()) {
        paths.extend(setting.paths);
    }
    for environment in machine.all_environments() {
        paths.extend(machine.site_packages_in(&environment.prefix));
        paths.push(environment.prefix.join("conda-meta"));
    }
    paths
}

/// Those of `paths` that won't rerun the script when nothing has changed.
fn watchable(machine: &Machine, paths: Vec<PathBuf>, out_dir: &Path) -> Vec<PathBuf> {
    let now = SystemTime::now();
    let out_dir = disk::real(out_dir).unwrap_or_else(|_| out_dir.to_owned());
    let is_shared = |dir: &PathBuf| {
        let is_system = ["usr", "usr/local", "usr/lib", "usr/lib64", "opt"]
            .iter()
            .any(|name| *dir == machine.on_target(name));
        out_dir.starts_with(dir) || is_system || machine.default_dirs().contains(dir)
    };
    let (mut present, mut in_future) = (Vec::new(), Vec::new());
    for path in paths {
        if let (Ok(file), true) = (path.metadata(), path.is_absolute()) {
            if file.modified().is_ok_and(|time| time > now) {
                in_future.extend(disk::real(&path).ok());
            }
            present.push((path, file.is_dir()));
        }
    }
    let mut watched = Vec::new();
    for (path, is_dir) in present {
        let real = || machine.disk.real_dir(&path).unwrap_or_else(|| path.clone());
        let holds_future = in_future.iter().any(|late| late.starts_with(real()));
        // What the script itself has built is always newer than the start of its run.
        if !(holds_future || real().starts_with(&out_dir) || is_dir && is_shared(&real())) {
            watched.push(path);
        }
    }
    watched
}

/// The links to folders by which the install was reached, each hop of them: a link in `/usr/local`,
/// and the alternative that it points to.
fn folder_links(install: &Install) -> Vec<PathBuf> {
    let mut links = Vec::new();
    if install.main.found == install.main.path {
        return links;
    }
    let dirs = parent(&install.main.found).ancestors();
    for dir in dirs.filter(|dir| dir.is_symlink()) {
        if dir.starts_with(&install.place)
            || disk::real(dir).is_ok_and(|real| real.starts_with(&install.root))
        {
            let mut link = dir.to_owned();
            for _ in 0..MAX_HOPS {
                let Ok(to) = fs::read_link(&link) else { break };
                let next = parent(&link).join(to).components().collect();
                links.push(std::mem::replace(&mut link, next));
            }
        }
    }
    links
}

/// Whether the main library's folder has the libraries of no other package.
fn has_folder_to_itself(machine: &Machine, install: &Install) -> bool {
    let is_others = |DirEntry { lower: name, .. }: &DirEntry| {
        let is_library = name.contains(".so") || name.ends_with(".dll") || name.ends_with(".dylib");
        name.starts_with("python")
            || is_library && !name.contains(install.sdk.name) && SdkLibraryName::of(name).is_none()
    };
    !machine
        .disk
        .list(install.main.dir())
        .entries
        .iter()
        .any(is_others)
}
