//! The installs in each batch of places, found when first asked for and then kept.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::install::{Install, usable};
use super::reason::Reason;
use super::{Goal, Member, Resolver};
use crate::inspect::{Fault, Kind};
use crate::sdk::{STATIC, Sdk};
use crate::search::disk::{File, below, file_name, parent};
use crate::search::{Batch, SOURCES, Search, Source, names, typed};
use crate::text::show;

pub(crate) struct Candidate {
    /// The main library, or the place that should have had one.
    pub(crate) path: PathBuf,
    pub(crate) label: String,
    pub(crate) install: Result<Arc<Install>, Reason>,
}

/// What one source has of one SDK, the best first.
pub(super) struct Shelf {
    pub(super) labels: Vec<String>,
    pub(super) candidates: Vec<Candidate>,
}

/// The SDK, whether static, the source, and for [`Source::Beside`] the place.
pub(super) type ShelfKey = (&'static str, bool, &'static str, OsString);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// As far as a build goes: a variable that is set is final.
    Normal,
    /// The same, but no process is started.
    Quiet,
    /// Past a variable too.
    Everywhere,
    /// The same, but no process is started.
    Elsewhere,
}

impl Resolver<'_> {
    /// Shows `visit` each candidate once, in search order, until it breaks. Returns the labels of
    /// the sources that were consulted.
    pub(super) fn each(
        &self,
        goal: &Goal,
        set: &[Arc<Member>],
        reach: Reach,
        visit: &mut dyn FnMut(&Candidate) -> ControlFlow<()>,
    ) -> Vec<String> {
        let sdk = goal.requirement.sdk;
        let (mut seen, mut labels) = (HashSet::new(), Vec::new());
        for source in SOURCES {
            if matches!(reach, Reach::Quiet | Reach::Elsewhere) && source.starts_processes() {
                continue;
            }
            let mut shelves = Vec::new();
            if source == Source::Beside {
                for (member, place) in set.iter().flat_map(|member| member.neighbourhood(sdk)) {
                    let batch =
                        Batch::new(source, &format!("beside {member}"), vec![place.clone()]);
                    shelves.push(self.shelf(goal, source, place, Some(batch)));
                }
            }
            shelves.push(self.shelf(goal, source, PathBuf::new(), None));
            for shelf in shelves {
                labels.extend(shelf.labels.iter().cloned());
                for candidate in &shelf.candidates {
                    if seen.insert(candidate.path.clone().into_os_string())
                        && visit(candidate).is_break()
                    {
                        return labels;
                    }
                }
            }
            let is_final =
                source == Source::Variable && matches!(reach, Reach::Normal | Reach::Quiet);
            if is_final && self.deciding_variable(sdk).is_some() {
                break;
            }
        }
        labels
    }

    fn shelf(
        &self,
        goal: &Goal,
        source: Source,
        place: PathBuf,
        batch: Option<Batch>,
    ) -> Rc<Shelf> {
        let (sdk, is_static) = (goal.requirement.sdk, goal.requirement.requires(STATIC));
        let key = (sdk.name, is_static, source.name(), place.into_os_string());
        if let Some(shelf) = self.shelves.borrow().get(&key) {
            return shelf.clone();
        }
        let kind = if is_static {
            Kind::Archive
        } else {
            Kind::Shared
        };
        let mut shelf = Shelf {
            labels: Vec::new(),
            candidates: Vec::new(),
        };
        for batch in batch.map_or_else(|| self.search.batches(source, sdk), |batch| vec![batch]) {
            shelf
                .candidates
                .extend(candidates(self.search, sdk, kind, &batch));
            shelf
                .labels
                .extend((source != Source::Beside).then_some(batch.label));
        }
        let shelf = Rc::new(shelf);
        self.shelves.borrow_mut().insert(key, shelf.clone());
        shelf
    }
}

fn candidates(search: &Search, sdk: &'static Sdk, kind: Kind, batch: &Batch) -> Vec<Candidate> {
    let refused = |path: &Path, why| Candidate {
        path: path.into(),
        label: batch.label.clone(),
        install: Err(why),
    };
    let (mut mains, mut bad, mut empty, mut pool) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut visited = HashSet::new();
    for place in &batch.places {
        let mut found = Vec::new();
        let homes = if place.is_absolute() && place.is_dir() {
            search.homes(sdk, place)
        } else {
            Vec::new()
        };
        let dirs: Vec<PathBuf> = homes
            .iter()
            .flat_map(|home| search.lib_dirs(sdk, home))
            .collect();
        for dir in &dirs {
            found.extend(
                search
                    .named(dir, sdk.main.stem)
                    .into_iter()
                    .filter(|(_, name)| name.kind == Kind::Shared),
            );
        }
        if kind == Kind::Archive {
            let stems = sdk
                .main
                .archives
                .iter()
                .take(1)
                .flat_map(|archive| archive.stems);
            found = stems
                .flat_map(|stem| dirs.iter().flat_map(|dir| search.named(dir, stem)))
                .collect();
            found.retain(|(_, name)| name.kind != Kind::Shared);
        }
        let mut found: Vec<PathBuf> = found.into_iter().map(|(path, _)| path).collect();
        if homes.is_empty()
            && batch.source.is_explicit()
            && place.is_absolute()
            && typed::is_there(place)
        {
            found = meant_by_file(search, sdk, kind, place);
        }
        if found.is_empty() {
            pool.extend((batch.source.is_explicit() && place.is_absolute()).then(|| place.clone()));
            let why = why_empty(search, sdk, kind, place, &homes, &dirs);
            let why = why.or_else(|| {
                batch
                    .source
                    .is_explicit()
                    .then(|| nothing_there(search, sdk, kind, place))
            });
            empty.extend(why.map(|why| refused(place, why)));
        }
        let first_of_place = mains.len();
        for path in found {
            match usable(search, &path, kind) {
                Ok(file) if file.binary.kind == Kind::Import => {
                    let why = format!("{} is an import library, not a static one", show(&path));
                    bad.push(refused(&path, Reason::NoLibrary(why)));
                }
                Ok(file) => {
                    let is_copy = |other: &File| other.is(&file);
                    if !mains[first_of_place..].iter().rev().take(4).any(is_copy)
                        && visited.insert(file.path.clone())
                    {
                        mains.push(file);
                    }
                }
                Err(why) => bad.push(refused(
                    &search.open(&path).map_or(path, |file| file.path),
                    why,
                )),
            }
        }
    }

    // Only a variable's entries make one install; roots are each on their own.
    let pool = if batch.source == Source::Variable {
        pool
    } else {
        Vec::new()
    };
    let mut installs: Vec<Arc<Install>> = mains
        .into_iter()
        .map(|main| Arc::new(Install::new(search, sdk, main, batch, &pool)))
        .collect();
    installs.sort_by(|a, b| b.version.cmp(&a.version));
    if !installs.is_empty() && !pool.is_empty() {
        empty.clear();
    }
    // The unusable come first, so that they are seen, and reported, before one is chosen.
    bad.extend(empty);
    for install in installs {
        bad.push(Candidate {
            path: install.main.path.clone(),
            label: batch.label.clone(),
            install: Ok(install),
        });
    }
    bad
}

/// A file that a variable names is the library itself, or its import library, or another part.
fn meant_by_file(search: &Search, sdk: &'static Sdk, kind: Kind, file: &Path) -> Vec<PathBuf> {
    let name = file_name(file);
    let is_other_part = sdk
        .extras
        .iter()
        .any(|part| names::parse(&name, part.stem).is_some());
    match names::parse(&name, sdk.main.stem).map(|name| name.kind) {
        Some(Kind::Import) if kind == Kind::Shared => {
            let prefixes = search.prefixes(sdk, parent(file));
            let dirs = prefixes
                .iter()
                .flat_map(|prefix| search.lib_dirs(sdk, prefix));
            let named = dirs.flat_map(|dir| search.named(&dir, sdk.main.stem));
            named
                .filter(|(_, name)| name.kind == Kind::Shared)
                .map(|(path, _)| path)
                .collect()
        }
        Some(_) => vec![file.to_owned()],
        None if is_other_part => Vec::new(),
        // Under another name, it must at least call itself by the SDK's.
        None => {
            let own = search
                .open(file)
                .map(|file| file.binary.name.clone().unwrap_or_else(|| file.file_name()));
            let is_it = |own: String| own.to_lowercase().contains(&sdk.main.stem.to_lowercase());
            if own.map_or(true, is_it) {
                vec![file.to_owned()]
            } else {
                Vec::new()
            }
        }
    }
}

/// What shows that the SDK is at `place`, though no library of this kind is.
fn why_empty(
    search: &Search,
    sdk: &Sdk,
    kind: Kind,
    place: &Path,
    homes: &[PathBuf],
    dirs: &[PathBuf],
) -> Option<Reason> {
    let said = |why: String| Some(Reason::NoLibrary(why));
    let wanted = wanted_name(search, sdk, kind);
    for (pattern, why) in sdk.layout.traces {
        if dirs.iter().any(|dir| !search.glob(dir, pattern).is_empty()) {
            return said(format!("it has no {wanted}: {why}"));
        }
    }
    let stems = [sdk.main.stem].into_iter().chain(
        sdk.main
            .archives
            .iter()
            .take(1)
            .map(|archive| archive.stems[0]),
    );
    if let Some((other, name)) = stems
        .flat_map(|stem| dirs.iter().flat_map(|dir| search.named(dir, stem)))
        .next()
    {
        let hint = if name.kind == Kind::Archive {
            format!("; ask for {}[{STATIC}]", sdk.name)
        } else {
            String::new()
        };
        return said(format!(
            "it has no {wanted}, only {}{hint}",
            file_name(&other)
        ));
    }
    for dir in [place.to_owned()].iter().chain(dirs) {
        if let Some(error) = search
            .list(dir)
            .error
            .as_ref()
            .filter(|e| e.kind() == io::ErrorKind::PermissionDenied)
        {
            return Some(Reason::Unreadable(
                dir.clone(),
                Fault::Io(error.to_string()),
            ));
        }
    }
    let header = sdk.main.header?;
    let has_headers = search
        .include_dirs(sdk, homes, None)
        .iter()
        .any(|dir| below(dir, header).is_file());
    said(format!("it has only headers, and no {wanted}")).filter(|_| has_headers)
}

fn nothing_there(search: &Search, sdk: &Sdk, kind: Kind, place: &Path) -> Reason {
    match place.metadata() {
        Ok(_) if place.is_absolute() => {
            Reason::NoLibrary(format!("it has no {}", wanted_name(search, sdk, kind)))
        }
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Reason::Unreadable(place.into(), error.into())
        }
        _ => Reason::NoLibrary("it does not exist".to_owned()),
    }
}

fn wanted_name(search: &Search, sdk: &Sdk, kind: Kind) -> String {
    let archive = sdk.main.archives.first().filter(|_| kind == Kind::Archive);
    names::plain(
        archive.map_or(sdk.main.stem, |archive| archive.stems[0]),
        kind,
        &search.target,
    )
}
