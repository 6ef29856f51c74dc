//! One install of one SDK: what is true of it whatever is asked.

use std::path::{Path, PathBuf};

use super::evidence;
use super::reason::Reason;
use crate::Version;
use crate::inspect::Kind;
use crate::sdk::{self, Part, Plugin, Role, Sdk};
use crate::search::disk::{File, parent};
use crate::search::layout::toolkit_of_dir;
use crate::search::{Batch, Search, Source, names, variables};
use crate::text::{push_new, show};

pub(crate) struct Install {
    pub(crate) sdk: &'static Sdk,
    pub(crate) source: Source,
    pub(crate) label: String,
    pub(crate) main: File,
    /// The place that it was found at or below.
    pub(crate) place: PathBuf,
    pub(crate) root: PathBuf,
    pub(crate) version: Option<Version>,
    /// Where its other libraries may be, and its headers.
    pub(crate) lib_dirs: Vec<PathBuf>,
    pub(crate) include_dirs: Vec<PathBuf>,
    /// The variable that names its headers, and the folders that it names.
    pub(crate) named_includes: Option<(String, Vec<PathBuf>)>,
    /// The header that has the version, and why it doesn't go with the library if it doesn't.
    pub(crate) version_header: Option<PathBuf>,
    pub(crate) header_fault: Option<Reason>,
    /// The toolkit that it is, or was built for, and its major version.
    pub(crate) toolkit: Option<(&'static Sdk, u64)>,
}

/// A library of an SDK that another library asks for by name.
#[derive(Clone)]
pub(crate) struct Owned {
    pub(crate) sdk: &'static Sdk,
    pub(crate) stem: &'static str,
    /// `None` for a plugin.
    pub(crate) part: Option<&'static Part>,
    pub(crate) name: String,
    pub(crate) number: Option<u64>,
}

impl Owned {
    pub(crate) fn of(needed: &str) -> Option<Owned> {
        let name = needed.rsplit('/').next()?;
        let lower = name.to_ascii_lowercase();
        for sdk in sdk::ALL {
            let parts = [&sdk.main]
                .into_iter()
                .chain(sdk.extras)
                .map(|part| (part.stem, Some(part)));
            let plugins = sdk.plugins.iter().filter_map(|plugin| match plugin {
                Plugin::SubLibrary { stem, .. } | Plugin::Bridge { stem, .. } => {
                    Some((*stem, None))
                }
                Plugin::Backends(_) => None,
            });
            for (stem, part) in parts.chain(plugins) {
                if let Some(parsed) = names::parse(&lower, stem) {
                    return Some(Owned {
                        sdk,
                        stem,
                        part,
                        name: name.into(),
                        number: parsed.numbers.first().copied(),
                    });
                }
            }
        }
        None
    }

    pub(crate) fn is_main(&self) -> bool {
        self.stem == self.sdk.main.stem
    }
}

pub(crate) fn is_the_drivers(needed: &str) -> bool {
    let mut drivers = sdk::ALL.iter().filter_map(|sdk| sdk.driver);
    drivers.any(|d| {
        needed == d.soname || needed.eq_ignore_ascii_case(d.dll) || needed.starts_with(d.family)
    })
}

/// Opens a library, and refuses it unless it is of this kind and for the target.
pub(crate) fn usable(search: &Search, path: &Path, kind: Kind) -> Result<File, Reason> {
    let file = search
        .open(path)
        .map_err(|fault| Reason::Unreadable(path.to_owned(), fault))?;
    if let Some((found, wanted)) = file.binary.misfit(&search.target) {
        return Err(Reason::WrongTarget {
            file: path.to_owned(),
            found,
            wanted,
        });
    }
    if (file.binary.kind == Kind::Shared) != (kind == Kind::Shared) {
        let kind = if kind == Kind::Shared {
            "shared"
        } else {
            "static"
        };
        return Err(Reason::NoLibrary(format!(
            "{} is not a {kind} library",
            show(path)
        )));
    }
    Ok(file)
}

impl Install {
    /// `pool` are places that have no main library of their own, but may have other parts.
    pub(crate) fn new(
        search: &Search,
        sdk: &'static Sdk,
        main: File,
        batch: &Batch,
        pool: &[PathBuf],
    ) -> Install {
        let mut lib_dirs = vec![main.dir().to_owned()];
        push_new(&mut lib_dirs, parent(&main.found).to_owned());
        let mut prefixes = search.prefixes(sdk, main.dir());
        let root = prefixes
            .last()
            .map_or(main.dir(), PathBuf::as_path)
            .to_owned();
        let mut more = search.prefixes(sdk, parent(&main.found));
        more.extend(search.siblings(sdk, &root));
        for place in pool {
            let dir = if place.is_file() {
                parent(place)
            } else {
                place
            };
            more.extend(
                search
                    .homes(sdk, dir)
                    .into_iter()
                    .chain(search.prefixes(sdk, dir)),
            );
        }
        for prefix in more {
            push_new(&mut prefixes, prefix);
        }
        let numbered = toolkit_of_dir(main.dir());
        for dir in prefixes
            .iter()
            .flat_map(|prefix| search.lib_dirs(sdk, prefix))
        {
            if toolkit_of_dir(&dir).is_none_or(|major| Some(major) == numbered) {
                push_new(&mut lib_dirs, dir);
            }
        }

        let named_includes =
            variables::includes(search, sdk).map(|setting| (setting.name, setting.paths));
        let mut include_dirs = Vec::new();
        match &named_includes {
            Some((_, paths)) => include_dirs.extend(search.at_or_below(sdk, paths, numbered)),
            None => {
                include_dirs.extend(search.include_dirs(sdk, &prefixes, numbered));
                include_dirs.extend(search.at_or_below(sdk, &batch.includes, numbered));
            }
        }
        let (source, label) = (batch.source, batch.label.clone());
        let mut install = Install {
            sdk,
            source,
            label,
            place: batch
                .places
                .iter()
                .find(|place| main.found.starts_with(place))
                .unwrap_or(&root)
                .clone(),
            main,
            root,
            version: None,
            lib_dirs,
            include_dirs,
            named_includes,
            version_header: None,
            header_fault: None,
            toolkit: sdk.toolkit.zip(numbered),
        };
        evidence::weigh(search, &mut install, &prefixes);
        install
    }

    pub(crate) fn major(&self) -> Option<u64> {
        self.version.as_ref().map(|version| version.part(0))
    }

    /// `cuDNN 9.1.0 in /opt/cudnn`.
    pub(crate) fn describe(&self) -> String {
        let version = self
            .version
            .as_ref()
            .map_or_else(String::new, |version| format!(" {version}"));
        format!("{}{version} in {}", self.sdk.title, show(&self.root))
    }

    pub(crate) fn is_foreign(&self, part: Option<&Part>, number: Option<u64>) -> bool {
        matches!((part, number, self.major()), (Some(part), Some(number), Some(major)) if part.is_foreign(number, major))
    }

    /// Its file that answers to the name that another library asks for.
    pub(crate) fn provide(&self, search: &Search, wanted: &Owned) -> Option<File> {
        let answers = |file: &File| {
            let own = file
                .binary
                .name
                .as_ref()
                .and_then(|name| name.rsplit('/').next());
            own.is_some_and(|own| own.eq_ignore_ascii_case(&wanted.name))
        };
        let by_name = || {
            self.lib_dirs
                .iter()
                .find_map(|dir| search.library(dir, &wanted.name))
        };
        if wanted.is_main() && self.main.binary.kind == Kind::Shared {
            let is_it = answers(&self.main) || by_name().is_some_and(|file| file.is(&self.main));
            return is_it.then(|| self.main.clone());
        } else if self.is_foreign(wanted.part, wanted.number) {
            return None;
        }
        by_name().or_else(|| {
            self.files(search, wanted.stem, Kind::Shared)
                .flatten()
                .find(answers)
        })
    }

    /// Every file named like the library `stem`, the nearest folder's first.
    pub(crate) fn files<'a>(
        &'a self,
        search: &'a Search,
        stem: &'a str,
        kind: Kind,
    ) -> impl Iterator<Item = Result<File, Reason>> + 'a {
        let named = self
            .lib_dirs
            .iter()
            .flat_map(move |dir| search.named(dir, stem));
        let of_kind =
            move |found: Kind| found == kind || (found, kind) == (Kind::Import, Kind::Archive);
        named
            .filter(move |(_, name)| of_kind(name.kind))
            .map(move |(path, _)| usable(search, &path, kind))
    }

    /// The files that it has of the library `stem`, whatever their numbers.
    pub(crate) fn versions_of(&self, search: &Search, stem: &str) -> Vec<String> {
        let mut names = Vec::new();
        for file in self.files(search, stem, Kind::Shared).flatten() {
            push_new(
                &mut names,
                file.binary.name.clone().unwrap_or_else(|| file.file_name()),
            );
        }
        names
    }
}

impl Part {
    pub(crate) fn is_provider(&self) -> bool {
        matches!(self.role, Role::Provider { .. })
    }
}
