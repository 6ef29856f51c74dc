//! The installs of one SDK in one batch of places, and why a place has none.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Install, evidence, layout};
use crate::formats::FileError;
use crate::resolve::sources::{Batch, Source};
use crate::spec::{Kind, Sdk, Set, file_name, sort};
use crate::system::{
    File, Folders, Instead, Machine, Reason, below, is_there, parent, site_packages, usable,
};

/// How many names one library may have in a folder: with no number, and with one to three.
const MAX_COPIES: usize = 4;

/// An install, or something that should have been one.
pub(crate) struct Candidate {
    /// The main library, or the place that should have had one.
    pub(crate) path: PathBuf,
    /// How it was found, for people.
    pub(crate) label: String,
    pub(crate) install: Result<Arc<Install>, Reason>,
}

impl Candidate {
    pub(crate) fn of(install: Arc<Install>) -> Candidate {
        Candidate {
            path: install.main.path.clone(),
            label: install.label.clone(),
            install: Ok(install),
        }
    }
}

/// A search of one batch for one form of one SDK's main library.
struct Scan<'a> {
    machine: &'a Machine,
    folders: Folders<'a>,
    sdk: &'static Sdk,
    kind: Kind,
    batch: &'a Batch,
}

/// The unusable come first, so that they are reported before one is chosen; then the newest.
pub(super) fn in_batch(
    machine: &Machine,
    sdk: &'static Sdk,
    kind: Kind,
    batch: &Batch,
) -> Vec<Candidate> {
    let scan = Scan {
        machine,
        folders: Folders::of(machine, sdk),
        sdk,
        kind,
        batch,
    };
    if let Some(why) = &batch.refusal {
        return vec![scan.refused(&batch.places[0], why.clone())];
    }
    let mut candidates = Vec::new();
    let mut empty_places = Vec::new();
    let mut pool = Vec::new();
    let mut mains = Vec::new();
    let mut seen = Set::default();
    for place in &batch.places {
        let mut paths = scan.main_libraries(place);
        if batch.source.is_guess(place) {
            paths.retain(|path| machine.disk.trusts(place, path));
        }
        if paths.is_empty() {
            empty_places.extend(scan.why_empty(place).map(|why| scan.refused(place, why)));
            // A variable's entries make one install; the places of other sources are each on their
            // own. So do the folders of one Python.
            let is_pythons = batch.source == Source::Path && site_packages(place) == Some(place);
            if batch.source == Source::Variable && place.is_absolute() || is_pythons {
                pool.push(place.clone());
            }
        }
        let (usable, unusable) = scan.open(paths);
        mains.extend(usable.into_iter().filter(|file| seen.insert(&file.path)));
        candidates.extend(unusable);
    }

    if mains.is_empty() || pool.is_empty() {
        candidates.extend(empty_places);
    }
    let install = |main| Arc::new(Install::new(machine, sdk, main, batch, &pool));
    let mut installs: Vec<Arc<Install>> = mains.into_iter().map(install).collect();
    sort(&mut installs, &|a, b| b.version.cmp(&a.version));
    candidates.extend(installs.into_iter().map(Candidate::of));
    candidates
}

impl Scan<'_> {
    fn refused(&self, path: &Path, why: Reason) -> Candidate {
        Candidate {
            path: path.to_owned(),
            label: self.batch.label.clone(),
            install: Err(why),
        }
    }

    /// The stems that the main library has in this form.
    fn stems(&self, kind: Kind) -> Vec<&'static str> {
        match self.sdk.main.archives.first() {
            Some(archive) if kind == Kind::Archive => archive.stems.to_vec(),
            _ => vec![self.sdk.main.stem],
        }
    }

    /// The files in the library folders of `prefixes` that are named like the main library.
    fn named_like_main(&self, prefixes: &[PathBuf], kind: Kind) -> Vec<PathBuf> {
        let dirs = self.folders.lib_dirs(prefixes);
        let mut paths = Vec::new();
        for stem in self.stems(kind) {
            for (path, name) in self.machine.named(self.sdk, &dirs, stem) {
                if (name.kind == Kind::Shared) == (kind == Kind::Shared) {
                    paths.push(path);
                }
            }
        }
        paths
    }

    fn main_libraries(&self, place: &Path) -> Vec<PathBuf> {
        if !place.is_absolute() {
            Vec::new()
        } else if place.is_dir() {
            // A package may keep only empty folders at its usual prefix, and the files in the
            // system's.
            let mut paths = self.named_like_main(&self.folders.homes(place), self.kind);
            if paths.is_empty() && self.batch.source.is_explicit() {
                paths = self.named_like_main(&self.folders.siblings(place), self.kind);
            }
            if paths.is_empty() && self.batch.source.is_explicit() {
                paths = self.named_like_main(&self.folders.around(self.sdk, place), self.kind);
            }
            paths
        } else if self.batch.source.is_explicit() && is_there(place) {
            self.meant_by_file(place)
        } else {
            Vec::new()
        }
    }

    /// A file that a variable names is the library itself, or its import library, or another part.
    fn meant_by_file(&self, file: &Path) -> Vec<PathBuf> {
        let sdk = self.sdk;
        let name = file_name(file);
        if let Some(parsed) = sdk.parse_name(&name, sdk.main.stem) {
            if parsed.kind == Kind::Import && self.kind == Kind::Shared {
                return self.named_like_main(&self.folders.prefixes(parent(file)), Kind::Shared);
            }
            return vec![file.to_owned()];
        }
        let is_other_part = sdk
            .parts()
            .any(|part| sdk.parse_name(&name, part.stem).is_some());
        // Under another name, it must at least call itself by the SDK's.
        let is_other_library = |file: File| {
            !file
                .own_name()
                .to_lowercase()
                .contains(&sdk.main.stem.to_lowercase())
        };
        if is_other_part || self.machine.open(file).is_ok_and(is_other_library) {
            return Vec::new();
        }
        vec![file.to_owned()]
    }

    /// The libraries among `paths`, each once, and a refusal for each other file.
    fn open(&self, paths: Vec<PathBuf>) -> (Vec<File>, Vec<Candidate>) {
        let mut files = Vec::<File>::new();
        let mut refused = Vec::new();
        for path in paths {
            match usable(self.machine, &path, self.kind) {
                Ok(file) if file.binary.kind == Kind::Import => {
                    refused.push(self.refused(
                        &path,
                        Reason::WrongKind {
                            file: path.clone(),
                            wanted: "static",
                        },
                    ));
                }
                Ok(file)
                    if files
                        .iter()
                        .rev()
                        .take(MAX_COPIES)
                        .any(|other| other.is(&file)) => {}
                Ok(file) => files.push(file),
                Err(why) => {
                    let real = self.machine.open(&path).map_or(path, |file| file.path);
                    refused.push(self.refused(&real, why));
                }
            }
        }
        (files, refused)
    }

    /// Why `place` has no library, if it shows traces of the SDK or someone has pointed at it.
    fn why_empty(&self, place: &Path) -> Option<Reason> {
        let is_explicit = self.batch.source.is_explicit();
        let instead = match place.metadata() {
            Ok(metadata) if place.is_absolute() && metadata.is_dir() => match self.traces_in(place)
            {
                Ok(instead) => instead,
                Err(unreadable) => return Some(unreadable),
            },
            _ if !is_explicit => return None,
            Ok(_) if place.is_absolute() => Instead::Nothing,
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Some(Reason::Unreadable(place.into(), error.into()));
            }
            _ => return Some(Reason::NoSuchPlace),
        };
        if instead == Instead::Nothing && !is_explicit {
            return None;
        }
        let wanted = self
            .machine
            .target
            .library_name(self.stems(self.kind)[0], self.kind);
        Some(Reason::NoLibrary { wanted, instead })
    }

    /// What a folder has of the SDK, or that part of it is closed to us.
    fn traces_in(&self, place: &Path) -> Result<Instead, Reason> {
        let homes = self.folders.homes(place);
        let dirs = self.folders.lib_dirs(&homes);
        let stems = [self.stems(Kind::Shared), self.stems(Kind::Archive)].concat();
        let first = |stem: &&str| self.machine.named(self.sdk, &dirs, stem).into_iter().next();
        let other_form = stems.iter().find_map(first);
        for (pattern, why) in self.sdk.layout.traces {
            let is_shared_install = other_form
                .as_ref()
                .is_some_and(|(_, name)| name.kind == Kind::Shared);
            if !is_shared_install
                && dirs
                    .iter()
                    .any(|dir| !self.machine.disk.glob(dir, pattern).is_empty())
            {
                return Ok(Instead::Trace(
                    why,
                    evidence::of_packaging(self.machine, self.sdk, &homes),
                ));
            }
        }
        match other_form {
            Some((path, name)) if name.kind == Kind::Archive => {
                return Ok(Instead::Archive(self.sdk, file_name(&path)));
            }
            Some((path, _)) => return Ok(Instead::OtherForm(file_name(&path))),
            None => {}
        }
        for dir in &[vec![place.to_owned()], dirs].concat() {
            let listing = self.machine.disk.list(dir);
            if let Some(error) = listing
                .error
                .as_ref()
                .filter(|error| error.kind() == io::ErrorKind::PermissionDenied)
            {
                return Err(Reason::Unreadable(
                    dir.clone(),
                    FileError::Io(error.to_string()),
                ));
            }
        }
        let has_header = |header| {
            layout::include_dirs(self.machine, self.sdk, &homes, None)
                .iter()
                .any(|dir| below(dir, header).is_file())
        };
        Ok(if self.sdk.main.header.is_some_and(has_header) {
            Instead::Headers
        } else {
            Instead::Nothing
        })
    }
}
