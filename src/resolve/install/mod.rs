//! From a place to the installs in it: what is true of each, whatever is asked of it.

mod candidates;
pub(crate) mod catalog;
mod evidence;
mod layout;

use std::path::PathBuf;

use super::sources::{Batch, SetVariable, Source, variables};
use crate::spec::{
    Kind, Part, Sdk, SdkLibraryName, ToolkitMajor, Version, add_new, push_new, show,
};
use crate::system::{
    Database, File, Folders, InstalledPackage, Machine, Reason, parent, site_packages, usable,
};
pub(crate) use candidates::Candidate;
pub(crate) use catalog::*;

/// One install of one SDK, known by its main library.
pub(crate) struct Install {
    pub(crate) sdk: &'static Sdk,
    pub(crate) source: Source,
    /// How it was found, for people.
    pub(crate) label: String,
    pub(crate) main: File,
    /// The place that it was found at or below.
    pub(crate) place: PathBuf,
    /// The prefix that it is installed in.
    pub(crate) root: PathBuf,
    pub(crate) version: Option<Version>,
    /// Where pip or conda has installed it, if one of them has.
    pub(crate) database: Option<Database>,
    /// The packages there that it may have come in.
    pub(crate) packages: Vec<InstalledPackage>,
    /// Every prefix that may hold a part of it.
    pub(crate) prefixes: Vec<PathBuf>,
    /// Where its other libraries may be.
    pub(crate) lib_dirs: Vec<PathBuf>,
    /// Where its headers may be.
    pub(crate) include_dirs: Vec<PathBuf>,
    /// The variable that names its headers, if one is set.
    pub(crate) named_includes: Option<SetVariable>,
    /// The header that has its version.
    pub(crate) version_header: Option<PathBuf>,
    /// Why its headers don't go with its library, if they don't.
    pub(crate) header_fault: Option<Reason>,
    /// The toolkit that it is, or was built for.
    pub(crate) toolkit: Option<ToolkitMajor>,
}

impl Install {
    /// `pool` are places that have no main library of their own, but may have other parts.
    fn new(
        machine: &Machine,
        sdk: &'static Sdk,
        main: File,
        batch: &Batch,
        pool: &[PathBuf],
    ) -> Install {
        let folders = Folders::of(machine, sdk);
        let (root, prefixes) = prefixes(machine, sdk, &main, pool);
        let toolkit_major = (sdk.layout.toolkit_of_dir)(main.dir());
        let mut lib_dirs = vec![parent(&main.found).to_owned()];
        push_new(&mut lib_dirs, main.dir().to_owned());
        for dir in folders.lib_dirs(&prefixes) {
            if (sdk.layout.toolkit_of_dir)(&dir).is_none_or(|major| Some(major) == toolkit_major) {
                push_new(&mut lib_dirs, dir);
            }
        }

        let named_includes = variables::includes(machine, sdk);
        let include_dirs = match &named_includes {
            Some(setting) => {
                layout::include_dirs_meant_by(machine, sdk, &setting.paths, toolkit_major)
            }
            None => [
                layout::include_dirs(machine, sdk, &prefixes, toolkit_major),
                layout::include_dirs_meant_by(machine, sdk, &batch.includes, toolkit_major),
            ]
            .concat(),
        };
        let place = batch
            .places
            .iter()
            .find(|place| main.found.starts_with(place));
        let database = machine.database_around(sdk, &root);
        let mut install = Install {
            sdk,
            packages: evidence::packages(machine, sdk, database.as_ref()),
            database,
            source: batch.source,
            label: batch.label.clone(),
            place: place.unwrap_or(&root).clone(),
            main,
            root,
            version: None,
            prefixes,
            lib_dirs,
            include_dirs,
            named_includes,
            version_header: None,
            header_fault: None,
            toolkit: toolkit_major.and_then(|major| Some(sdk.built_on?.in_major(major))),
        };
        evidence::weigh(machine, &mut install);
        install
    }

    /// The install around a main library that no search has led to.
    pub(crate) fn around(machine: &Machine, sdk: &'static Sdk, main: File) -> Install {
        Install::new(
            machine,
            sdk,
            main,
            &Batch::new(Source::System, "", Vec::new()),
            &[],
        )
    }

    /// A key that no other live install has. Two sources may each make an install of one library.
    pub(crate) fn identity(&self) -> String {
        format!("{self:p}")
    }

    pub(crate) fn major(&self) -> Option<u64> {
        self.version.as_ref().map(|version| version.part(0))
    }

    /// Its title, version and root, for people.
    pub(crate) fn describe(&self) -> String {
        match &self.version {
            Some(version) => format!("{} {version} in {}", self.sdk.title, show(&self.root)),
            None => format!("{} in {}", self.sdk.title, show(&self.root)),
        }
    }

    /// Whether a file of `part` with this number in its name belongs to another major version.
    pub(crate) fn is_foreign(&self, part: Option<&Part>, number: Option<u64>) -> bool {
        match (part, number, self.major()) {
            (Some(part), Some(number), Some(major)) => part.is_foreign(number, major),
            _ => false,
        }
    }

    /// The first number in the own name of its library `stem`.
    pub(crate) fn number_of(&self, file: &File, stem: &str) -> Option<u64> {
        self.sdk
            .parse_name(&file.own_name(), stem)?
            .numbers
            .first()
            .copied()
    }

    /// Its file that answers to the name that another library asks for.
    pub(crate) fn provide(&self, machine: &Machine, wanted: &SdkLibraryName) -> Option<File> {
        let answers = |file: &File| {
            file.binary.name.is_some() && file.own_name().eq_ignore_ascii_case(&wanted.name)
        };
        let by_name = || machine.library_in(&self.lib_dirs, &wanted.name);
        if wanted.is_main() && self.main.binary.kind == Kind::Shared {
            let is_it = answers(&self.main) || by_name().is_some_and(|file| file.is(&self.main));
            return if is_it { Some(self.main.clone()) } else { None };
        }
        if self.is_foreign(wanted.part, wanted.number) {
            return None;
        }
        by_name().or_else(|| self.shared(machine, wanted.stem).into_iter().find(answers))
    }

    /// Every file named like the library `stem`, the nearest folder's first, or why it won't do.
    pub(crate) fn files(
        &self,
        machine: &Machine,
        stem: &str,
        kind: Kind,
    ) -> Vec<Result<File, Reason>> {
        let mut files = Vec::new();
        for (path, name) in machine.named(self.sdk, &self.lib_dirs, stem) {
            // On Windows an archive is named like an import library.
            if name.kind == kind || (name.kind, kind) == (Kind::Import, Kind::Archive) {
                files.push(usable(machine, &path, kind));
            }
        }
        files
    }

    /// Its shared libraries called `stem`, whatever their numbers.
    pub(crate) fn shared(&self, machine: &Machine, stem: &str) -> Vec<File> {
        let files = self.files(machine, stem, Kind::Shared);
        files.into_iter().filter_map(Result::ok).collect()
    }

    /// The first of those that has the install's major number, or none.
    pub(crate) fn of_own_major(&self, machine: &Machine, stem: &str) -> Option<File> {
        let is_own = |file: &File| [None, self.major()].contains(&self.number_of(file, stem));
        self.shared(machine, stem).into_iter().find(is_own)
    }

    /// The own names of its shared libraries called `stem`, whatever their numbers.
    pub(crate) fn names_of(&self, machine: &Machine, stem: &str) -> Vec<String> {
        let mut names = Vec::new();
        for file in self.shared(machine, stem) {
            push_new(&mut names, file.own_name());
        }
        names
    }
}

/// The root of the install around `main`, and every prefix that may hold more of it.
fn prefixes(
    machine: &Machine,
    sdk: &'static Sdk,
    main: &File,
    pool: &[PathBuf],
) -> (PathBuf, Vec<PathBuf>) {
    let folders = Folders::of(machine, sdk);
    // A wheel's files may be links into a cache, where each wheel lies alone.
    let found_dir = machine.found_dir(main);
    let own_dir = if site_packages(&found_dir).is_some() {
        &found_dir
    } else {
        main.dir()
    };
    let mut prefixes = folders.prefixes(own_dir);
    let root = prefixes.last().map_or(own_dir, PathBuf::as_path).to_owned();

    let mut more = Vec::new();
    if main.found != main.path {
        more = folders.prefixes(parent(&main.found));
        more.extend(
            more.last()
                .map(|found_root| folders.siblings(found_root))
                .unwrap_or_default(),
        );
    }
    more.extend(folders.siblings(&root));
    // pip leaves a wheel where it is, so some may be the user's and some the system's.
    if let Some(site) = site_packages(&root) {
        for other in pool {
            if site_packages(other) == Some(other) && other != site {
                more.extend(
                    root.strip_prefix(site)
                        .map(|home| folders.siblings(&other.join(home)))
                        .unwrap_or_default(),
                );
            }
        }
    }
    for place in pool {
        let dir = if place.is_file() {
            parent(place)
        } else {
            place
        };
        more.extend(folders.homes(dir));
        more.extend(folders.prefixes(dir));
    }
    add_new(&mut prefixes, more);
    (root, prefixes)
}
