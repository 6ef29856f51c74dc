//! The paths whose change should rerun the build script.
//!
//! Cargo reruns on every build for a path that is missing or dated in the future, and watches a
//! folder with all that is below it. So only what exists is watched, and no folder that many share.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::resolve::{Choice, Failure, Install, Owned};
use crate::search::disk::{self, parent};
use crate::search::{Search, variables};
use crate::text::push_new;

const MOST_HOPS: usize = 8;

pub(super) fn paths(
    search: &Search,
    choice: &Choice,
    failures: &[Failure],
    out_dir: &Path,
) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let refusals = || failures.iter().flat_map(|failure| &failure.refusals);
    let refused = refusals().filter_map(|refusal| refusal.install.as_ref());
    for install in choice
        .members
        .iter()
        .map(|member| &member.install)
        .chain(refused)
    {
        paths.push(install.main.path.clone());
        paths.extend(install.version_header.clone());
        paths.extend(links(install));
        paths.extend(is_its_own(search, install).then(|| install.main.dir().to_owned()));
    }
    let pieces = choice
        .members
        .iter()
        .flat_map(|member| &member.pieces)
        .map(|piece| &piece.file);
    let loads = choice
        .startup
        .loads
        .iter()
        .filter(|load| !load.is_system)
        .map(|load| &load.file);
    pieces
        .chain(loads)
        .for_each(|file| push_new(&mut paths, file.path.clone()));

    // After a failure that the script survives, the fix must be noticed.
    for failure in failures {
        paths.extend(
            variables::places(search, failure.goal.sdk())
                .into_iter()
                .flat_map(|setting| setting.paths),
        );
        for prefix in search
            .environments()
            .into_iter()
            .flat_map(|batch| batch.places)
        {
            for pattern in [
                "lib/python*/site-packages",
                "Lib/site-packages",
                "conda-meta",
            ] {
                paths.extend(search.glob(&prefix, pattern));
            }
        }
    }

    let (now, out_dir) = (
        SystemTime::now(),
        disk::real(out_dir).unwrap_or_else(|_| out_dir.to_owned()),
    );
    let is_shared = |dir: PathBuf| {
        let is_system = ["usr", "usr/local", "usr/lib", "usr/lib64", "opt"]
            .iter()
            .any(|d| dir == search.on_target(d));
        out_dir.starts_with(&dir) || is_system || search.default_dirs().contains(&dir)
    };
    let is_in_future = |path: &&PathBuf| {
        path.metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|time| time > now)
    };
    let in_future: Vec<PathBuf> = paths
        .iter()
        .filter(is_in_future)
        .flat_map(|path| disk::real(path))
        .collect();
    let mut watched = Vec::new();
    for path in paths.into_iter().filter(|path| path.is_absolute()) {
        let Ok(real) = disk::real(&path) else {
            continue;
        };
        if !(in_future.iter().any(|late| late.starts_with(&real))
            || real.is_dir() && is_shared(real))
        {
            push_new(&mut watched, path);
        }
    }
    watched
}

/// The links to folders by which the install was reached, each hop of them: `/usr/local/cuda`, and
/// the alternative that it points to.
fn links(install: &Install) -> Vec<PathBuf> {
    let mut links = Vec::new();
    if install.main.found == install.main.path {
        return links;
    }
    for dir in parent(&install.main.found)
        .ancestors()
        .filter(|dir| dir.is_symlink())
    {
        if dir.starts_with(&install.place)
            || disk::real(dir).is_ok_and(|real| real.starts_with(&install.root))
        {
            let mut link = dir.to_owned();
            for _ in 0..MOST_HOPS {
                let Ok(to) = fs::read_link(&link) else { break };
                let next = parent(&link).join(to).components().collect();
                links.push(std::mem::replace(&mut link, next));
            }
        }
    }
    links
}

/// Whether the main library's folder has the libraries of no other package.
fn is_its_own(search: &Search, install: &Install) -> bool {
    let is_others = |(name, _): &(String, _)| {
        let is_library = name.contains(".so") || name.ends_with(".dll") || name.ends_with(".dylib");
        name.starts_with("python")
            || is_library && !name.contains(install.sdk.name) && Owned::of(name).is_none()
    };
    !search.list(install.main.dir()).names.iter().any(is_others)
}
