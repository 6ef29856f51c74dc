//! The files of one install that a program needs, checked before any of them is opened.

use std::path::{Path, PathBuf};

use super::Search;
use super::places::Candidate;
use crate::formats::recipe::Recipe;
use crate::formats::{self, Binary, FileError};
use crate::spec::{Demand, Kind, Target, Version, file_name, is_in_c_library, show};
use crate::system::{images, parent};

/// A library that the program, or another library, asks for.
#[derive(Clone)]
pub(super) struct Want {
    pub(super) stem: String,
    /// The first number in its name, if the one who asks says so.
    pub(super) number: Option<u64>,
    pub(super) demand: Demand,
}

/// A library that has passed its checks.
#[derive(Clone, Debug)]
pub(crate) struct Library {
    pub(super) stem: String,
    pub(crate) path: PathBuf,
    pub(super) is_required: bool,
    /// Whether its SDK must be the one to open it.
    pub(super) is_plugin: bool,
}

/// One candidate, and what has been found in it so far.
pub(super) struct Install<'a> {
    search: &'a Search<'a>,
    sdk: &'a Recipe<'a>,
    pub(super) candidate: Candidate,
    pub(super) root: PathBuf,
    pub(super) version: Option<Version>,
    /// Its library folders, that of the main library first.
    dirs: Vec<PathBuf>,
    /// The stems that have been looked for.
    visited: Vec<String>,
    /// Each comes after those that it needs.
    pub(super) libraries: Vec<Library>,
    /// What they need of other SDKs.
    pub(super) wants: Vec<Want>,
    pub(super) warnings: Vec<String>,
}

impl<'a> Install<'a> {
    pub(super) fn new(
        search: &'a Search,
        sdk: &'a Recipe,
        candidate: Candidate,
    ) -> Result<Install<'a>, String> {
        let binary = read(&candidate.main)?;
        let dir = parent(&candidate.main);
        let folders = search.folders(sdk);
        let mut prefixes = folders.prefixes(dir);
        let root = prefixes.get(1).map_or(dir, PathBuf::as_path).to_owned();
        prefixes.extend(folders.siblings(&root));
        Ok(Install {
            search,
            sdk,
            root,
            version: search.version(sdk, &candidate.main, &binary, &prefixes),
            dirs: [vec![dir.to_owned()], folders.lib_dirs(&prefixes)].concat(),
            candidate,
            visited: Vec::new(),
            libraries: Vec::new(),
            wants: Vec::new(),
            warnings: Vec::new(),
        })
    }

    /// Such as `CUDA 12.4 in /usr/local/cuda`.
    pub(super) fn describe(&self) -> String {
        let version = self
            .version
            .as_ref()
            .map(|version| format!(" {version}"))
            .unwrap_or_default();
        format!("{}{version} in {}", self.sdk.title(), show(&self.root))
    }

    /// Adds the SDK's providers and all of `wants`, or gives the first reason why it can't.
    pub(super) fn complete(&mut self, wants: &[Want]) -> Result<(), String> {
        let main = self.candidate.main.clone();
        for row in self.sdk.rows("provider") {
            let [stem, built_with] = row else { continue };
            let path = self.beside_main(stem).ok_or_else(|| missing(stem))?;
            let names = exports(&main);
            if !built_with.is_empty()
                && !names.is_empty()
                && !names.iter().any(|name| name == built_with)
            {
                return Err(format!("{} is a build for the CPU", show(&main)));
            }
            if let [bridge, _] = self.sdk.values("bridge")[..] {
                let needs_it = formats::text_after(&main, bridge, &|_| true).is_some();
                if needs_it && self.beside_main(bridge).is_none() {
                    return Err(missing(bridge));
                }
            }
            self.add_file(stem, path, Demand::Always)?;
        }
        wants.iter().try_for_each(|want| self.add(want))
    }

    fn beside_main(&self, stem: &str) -> Option<PathBuf> {
        let mut files = self.search.files_in(&self.dirs[0], stem).into_iter();
        files.find_map(|(path, _)| self.counts(&path).then_some(path))
    }

    fn counts(&self, path: &Path) -> bool {
        self.candidate
            .guess
            .as_ref()
            .is_none_or(|place| self.search.disk.trusts(place, path))
    }

    fn add(&mut self, want: &Want) -> Result<(), String> {
        let Some(row) = self
            .sdk
            .rows("library")
            .into_iter()
            .find(|row| row[0] == want.stem)
        else {
            self.wants.push(want.clone());
            return Ok(());
        };
        if self.visited.contains(&want.stem) {
            return Ok(());
        }
        self.visited.push(want.stem.clone());
        // A toolkit's libraries have numbers of their own, such as `12:11` for 11 in its version 12.
        let major = self.version.as_ref().map(|version| version.part(0));
        let in_table = row
            .iter()
            .find_map(|pair| pair.strip_prefix(&format!("{}:", major?))?.parse().ok());
        let added = match self.find(&want.stem, want.number.or(in_table), major) {
            Some(path) => self.add_file(&want.stem, path, want.demand),
            None => Err(missing(&want.stem)),
        };
        match (added, want.demand) {
            (Err(why), Demand::Always) => return Err(why),
            (Err(why), Demand::Sometimes) => {
                self.warnings.push(format!("{why}, so some calls may fail"))
            }
            (Err(_), Demand::IfPresent) => self.visited.retain(|stem| *stem != want.stem),
            (Ok(()), _) => {}
        }
        Ok(())
    }

    /// The copy that the process holds, or else this install's. With no `number`, one that has `major`
    /// in its name comes first.
    fn find(&self, stem: &str, number: Option<u64>, major: Option<u64>) -> Option<PathBuf> {
        let mut files = self.search.held(stem);
        files.retain(|(_, found)| *found == number.or(major) || found.is_none());
        if Some(stem) == self.sdk.value("main") {
            return Some(self.candidate.main.clone());
        }
        for dir in &self.dirs {
            files.extend(self.search.files_in(dir, stem));
        }
        files.retain(|(path, found)| {
            (number.is_none() || found.is_none() || *found == number) && self.counts(path)
        });
        let exact = files.iter().find(|(_, found)| *found == number.or(major));
        exact.or(files.first()).map(|(path, _)| path.clone())
    }

    /// Checks a library, and adds it after what it needs and before what it opens.
    fn add_file(&mut self, stem: &str, path: PathBuf, demand: Demand) -> Result<(), String> {
        let binary = read(&path)?;
        let called = Vec::from_iter(
            self.search
                .functions
                .iter()
                .filter(|function| function.stem == stem),
        );
        if !called.is_empty() {
            let names = exports(&path);
            if let Some(function) = called
                .iter()
                .find(|function| !names.contains(&function.name))
            {
                return Err(format!(
                    "{} is too old: it has no function {}",
                    file_name(&path),
                    function.name
                ));
            }
        }
        for name in &binary.needed {
            match self.search.want_of(name, demand) {
                Some(want) => self.add(&want)?,
                None => self.check_dependency(&path, &binary, name)?,
            }
        }
        self.libraries.push(Library {
            stem: stem.to_owned(),
            path: path.clone(),
            is_required: demand == Demand::Always,
            is_plugin: self.sdk.values("provider").contains(&stem),
        });
        for row in self.sdk.rows("opens") {
            let &[by, opened, number, own_demand] = row else {
                continue;
            };
            if by != stem {
                continue;
            }
            let mut want = Want {
                stem: opened.to_owned(),
                number: number.parse().ok(),
                demand: demand.max(Demand::named(own_demand)),
            };
            // The table is for all releases, and only the strings of this one tell what it opens.
            let is_named = || formats::text_after(&path, opened, &|_| true).is_some();
            if want.demand == Demand::Always
                && self.find(opened, None, None).is_none()
                && !is_named()
            {
                want.demand = Demand::IfPresent;
            }
            self.add(&want)?;
        }
        Ok(())
    }

    /// Checks that the loader will find `name`, which is no SDK's, in a version that is new enough.
    fn check_dependency(&mut self, path: &Path, binary: &Binary, name: &str) -> Result<(), String> {
        let is_drivers =
            self.search.driver.is_called(name) || self.search.driver.has_in_family(name);
        if cfg!(windows) || is_drivers {
            return Ok(());
        }
        let origin = parent(path).to_string_lossy();
        let mut dirs = self.search.loader_path();
        dirs.extend(binary.run_path.iter().map(|entry| {
            entry
                .replace("${ORIGIN}", &origin)
                .replace("$ORIGIN", &origin)
                .into()
        }));
        let held = self
            .search
            .running
            .loaded
            .iter()
            .find(|held| file_name(held) == name)
            .cloned();
        let in_dirs = |dirs: &[PathBuf]| {
            dirs.iter()
                .map(|dir| dir.join(name))
                .find(|path| read(path).is_ok())
        };
        let found = held.or_else(|| in_dirs(&dirs)).or_else(|| {
            // A system may keep its libraries anywhere, but this process has got its own from there.
            let mut system = images::system_dirs(&|cached| cached == name);
            system.extend(
                self.search
                    .running
                    .loaded
                    .iter()
                    .filter(|held| held.is_absolute())
                    .map(|held| parent(held).to_owned()),
            );
            in_dirs(&system)
        });
        let found = match found {
            Some(found) => found,
            // musl answers to these names itself, and an emulator may hide the files.
            None if is_in_c_library(name) => return Ok(()),
            // Where the loader would not look, it has to be opened first.
            None => {
                let beside = in_dirs(&self.dirs).filter(|path| {
                    self.counts(path) && self.search.disk.admits(parent(path), path)
                });
                let path = beside.ok_or_else(|| {
                    format!("{} needs {name}, which was not found", file_name(path))
                })?;
                self.libraries.push(Library {
                    stem: name.to_owned(),
                    path: path.clone(),
                    is_required: false,
                    is_plugin: false,
                });
                path
            }
        };
        let defined = read(&found)
            .map(|binary| binary.version_definitions)
            .unwrap_or_default();
        let mut needs = binary
            .version_needs
            .iter()
            .filter(|need| need.library == name);
        match needs.find(|need| !defined.is_empty() && !defined.contains(&need.version)) {
            Some(need) => Err(format!(
                "{} needs {}, which {} lacks",
                file_name(path),
                need.version,
                show(&found)
            )),
            None => Ok(()),
        }
    }
}

/// A shared library that is whole, and built for this machine.
fn read(path: &Path) -> Result<Binary, String> {
    let host = Target::host();
    let fault = match formats::native(path) {
        Ok(binary) => match binary.misfit(&host) {
            Some((built, wanted)) => format!("is built for {built}, and not for {wanted}"),
            None if !binary.is_program => return Ok(binary),
            None => FileError::NotALibrary.to_string(),
        },
        Err(error) => error.to_string(),
    };
    Err(format!("{} {fault}", show(path)))
}

fn exports(path: &Path) -> Vec<String> {
    let exports = formats::native_exports(path).unwrap_or_default();
    exports.into_iter().map(|export| export.name).collect()
}

fn missing(stem: &str) -> String {
    format!(
        "the file {} is missing",
        Target::host().library_name(stem, Kind::Shared)
    )
}
