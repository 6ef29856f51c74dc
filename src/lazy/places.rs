//! Where a customer's machine may have an SDK, in the order of a running program.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Search;
use crate::formats::recipe::Recipe;
use crate::spec::{Target, push_new};
use crate::system::{Folders, disk, folders, images, parent, programs_on_path, store, typed};

/// A folder that has a main library of the SDK.
#[derive(PartialEq)]
pub(super) struct Candidate {
    pub(super) main: PathBuf,
    /// The place that it is below, if nobody has named that, so that its owner must be trusted.
    pub(super) guess: Option<PathBuf>,
}

/// How a place came to be searched.
#[derive(PartialEq)]
enum Known {
    /// A variable, the system or the running Python names it.
    Named,
    /// It lies near the program, so it counts only if it has a trusted owner.
    Guessed,
}

impl Search<'_> {
    pub(super) fn folders<'a>(&'a self, sdk: &Recipe<'a>) -> Folders<'a> {
        Folders {
            disk: &self.disk,
            homes: sdk.values("homes"),
            lib_patterns: sdk.values("lib-dirs"),
            siblings: sdk
                .values("siblings")
                .chunks_exact(2)
                .map(|pair| (pair[0], pair[1]))
                .collect(),
        }
    }

    /// Each main library of `sdk`, in any version.
    pub(super) fn candidates(&self, sdk: &Recipe) -> Vec<Candidate> {
        use Known::*;
        let folders = self.folders(sdk);
        let stem = sdk.value("main").unwrap_or_default();
        let mut candidates = Vec::new();
        let mut add = |places: Vec<PathBuf>, how: Known| {
            for place in places {
                let place = if place.is_file() {
                    parent(&place)
                } else {
                    &place
                };
                for dir in folders.lib_dirs(&folders.homes(place)) {
                    for (main, _) in self.files_in(&dir, stem) {
                        let guess = (how == Guessed).then(|| place.to_owned());
                        if guess.is_none() || self.disk.trusts(place, &main) {
                            push_new(&mut candidates, Candidate { main, guess });
                        }
                    }
                }
            }
        };
        // What is built on a toolkit is often unpacked into it.
        let sdks = [sdk, self.toolkit()];
        add(self.named_by(&sdk.values("own-variables")), Named);
        add(self.running.shipped_dirs(), Guessed);
        add(self.running.python_places(&self.disk, &self.env), Named);
        for sdk in sdks {
            add(self.named_by(&sdk.values("own-variables")), Named);
            add(self.named_by(&sdk.values("variables")), Named);
        }
        add(self.named_by(&["VIRTUAL_ENV", "CONDA_PREFIX"]), Named);
        add(self.installed(&sdks, stem), Named);
        let programs = self.running.program.iter();
        for dir in programs.flat_map(|program| program.ancestors().skip(1)) {
            add(self.environments_in(dir), Guessed);
        }
        // A developer's own machine may have the SDK only by a lock.
        let sets = store::dir(&self.env, &self.disk).map(|dir| self.disk.glob(&dir, "[0-9a-f]*"));
        for set in sets.unwrap_or_default() {
            add(store::places(&self.disk, &set), Named);
        }
        candidates
    }

    fn named_by(&self, variables: &[&str]) -> Vec<PathBuf> {
        let mut places = Vec::new();
        for (_, value) in self.env.scoped(variables, &Target::host()) {
            let entries = typed::list(&value, &self.env).into_iter();
            places.extend(
                entries
                    .map(|entry| entry.path)
                    .filter(|path| path.is_absolute()),
            );
        }
        places
    }

    /// What `PATH` and the loader's path lead to, and where installers put things.
    fn installed(&self, sdks: &[&Recipe], stem: &str) -> Vec<PathBuf> {
        let mut places = Vec::new();
        for sdk in sdks {
            for start in sdk.values("variable-family") {
                let is_member = |(name, _): &(OsString, _)| {
                    let name = name.to_ascii_uppercase();
                    name.as_encoded_bytes().starts_with(start.as_bytes())
                };
                places.extend(
                    self.env
                        .all()
                        .into_iter()
                        .filter(is_member)
                        .map(|(_, value)| PathBuf::from(value)),
                );
            }
            let tools = sdk.values("tool");
            for tool in tools
                .iter()
                .flat_map(|tool| programs_on_path(&self.env, tool))
            {
                places.extend(disk::real(&tool).map(|tool| parent(parent(&tool)).to_owned()));
            }
        }
        places.extend(self.loader_path());
        let root = if cfg!(windows) {
            self.env.peek("ProgramFiles")
        } else {
            Some("/".into())
        };
        for (sdk, root) in sdks.iter().zip(root.iter().cycle()) {
            // `/usr/local/<name>` is a link that someone chose, so it comes before newer ones beside it.
            places.push(Path::new(root).join("usr/local").join(sdk.name));
            for pattern in sdk.values("usual") {
                places.extend(self.disk.glob(root.as_ref(), pattern).into_iter().rev());
            }
        }
        places.extend(images::system_dirs(&|name| {
            self.numbers_in(name, stem).is_some()
        }));
        places.retain(|place| place.is_absolute());
        places
    }

    pub(super) fn loader_path(&self) -> Vec<PathBuf> {
        folders(self.env.peek(if cfg!(windows) {
            "PATH"
        } else {
            "LD_LIBRARY_PATH"
        }))
    }

    /// The Python and conda environments of the project in `dir`, if that is one.
    fn environments_in(&self, dir: &Path) -> Vec<PathBuf> {
        let mut found = Vec::new();
        if ["Cargo.toml", "pyproject.toml", "pixi.toml"]
            .iter()
            .any(|name| self.disk.has_trusted(dir, name))
        {
            found = self.disk.globs(
                dir,
                &[".venv", "venv", ".pixi/envs/default", ".pixi/envs/*"],
            );
        }
        found.retain(|prefix| self.disk.trusts(dir, prefix));
        found
    }
}
