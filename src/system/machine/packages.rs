//! The records that pip and conda keep of what they have installed.

use std::path::{Path, PathBuf};

use super::Machine;
use super::file::File;
use crate::formats::project::normalized;
use crate::formats::read_text;
use crate::spec::{Manager, Sdk, Version, base_name, file_name, sort};
use crate::system::disk::{self, site_packages};

/// A folder that packages are installed in.
#[derive(Clone)]
pub(crate) struct Database {
    pub(crate) manager: Manager,
    /// A `site-packages` folder, or a conda prefix.
    pub(crate) dir: PathBuf,
}

/// An installed package, as the name of its record gives it: `onnxruntime_gpu-1.23.2.dist-info`, or
/// `conda-meta/onnxruntime-cpp-1.24.2-h0_cpu.json`.
#[derive(Clone)]
pub(crate) struct InstalledPackage {
    /// As [`normalized`] gives it.
    pub(crate) name: String,
    pub(crate) version: Option<Version>,
    pub(crate) record: PathBuf,
}

/// One line of a wheel's `RECORD`.
pub(crate) struct WheelFile<'a> {
    /// From `site-packages`.
    pub(crate) path: &'a str,
    /// Like `sha256=…`, in URL-safe Base64.
    #[cfg(feature = "cli")]
    pub(crate) hash: &'a str,
    pub(crate) size: Option<u64>,
}

impl<'a> WheelFile<'a> {
    pub(crate) fn parse(line: &'a str) -> Option<Self> {
        let (rest, size) = line.rsplit_once(',')?;
        let (path, _hash) = rest.rsplit_once(',')?;
        Some(WheelFile {
            path: path.trim_matches('"'),
            #[cfg(feature = "cli")]
            hash: _hash,
            size: size.parse().ok(),
        })
    }
}

impl InstalledPackage {
    /// Whether a wheel lists this very file, going by its name and size. `None` if it has no list.
    pub(crate) fn lists(&self, file: &File) -> Option<bool> {
        let name = file_name(&file.found);
        let record = read_text(&self.record.join("RECORD"))?;
        let mut named = record
            .lines()
            .filter(|line| line.contains(&name))
            .filter_map(WheelFile::parse);
        Some(
            named.any(|listed| {
                base_name(listed.path) == name && listed.size == Some(file.binary.size)
            }),
        )
    }
}

impl Machine {
    /// The folder whose packages the install of `sdk` at `root` is among.
    pub(crate) fn database_around(&self, sdk: &Sdk, root: &Path) -> Option<Database> {
        // `pip install --target` makes a folder of any name, above the SDK's own.
        let mut targets = sdk
            .layout
            .homes
            .iter()
            .filter_map(|home| disk::strip(root, home));
        let has_wheels = |dir: &&Path| !self.disk.glob(dir, "*.dist-info").is_empty();
        if let Some(site) = site_packages(root).or_else(|| targets.find(has_wheels)) {
            return Some(Database {
                manager: Manager::Pip,
                dir: site.to_owned(),
            });
        }
        let prefix = root
            .ancestors()
            .take(3)
            .find(|prefix| self.disk.has_trusted(prefix, "conda-meta"))?;
        Some(Database {
            manager: Manager::Conda,
            dir: prefix.to_owned(),
        })
    }

    /// The package of this normalized name in the environment at `prefix`.
    pub(crate) fn package_in(
        &self,
        prefix: &Path,
        manager: Manager,
        name: &str,
    ) -> Option<InstalledPackage> {
        let mut packages = self.packages_in(prefix, manager, &[name]).into_iter();
        packages.find(|package| package.name == name)
    }

    /// The wheels, or the conda packages, of the environment at `prefix` whose names start so.
    pub(crate) fn packages_in(
        &self,
        prefix: &Path,
        manager: Manager,
        starts: &[&str],
    ) -> Vec<InstalledPackage> {
        let dirs = match manager {
            Manager::Pip => self.site_packages_in(prefix),
            _ => vec![prefix.to_owned()],
        };
        let mut packages = Vec::new();
        for dir in dirs {
            packages.extend(self.packages(&Database { manager, dir }, starts));
        }
        packages
    }

    /// Every wheel in a `site-packages` folder.
    pub(crate) fn wheels_in(&self, site: &Path) -> Vec<InstalledPackage> {
        let (manager, dir) = (Manager::Pip, site.to_owned());
        self.packages(&Database { manager, dir }, &[""])
    }

    /// The packages of `database` whose names start with one of `starts`, in the order of their
    /// names.
    pub(crate) fn packages(&self, database: &Database, starts: &[&str]) -> Vec<InstalledPackage> {
        let (dir, ending) = match database.manager {
            Manager::Pip => (database.dir.clone(), ".dist-info"),
            _ => (database.dir.join("conda-meta"), ".json"),
        };
        let starts: Vec<String> = starts.iter().map(|start| normalized(start)).collect();
        let mut packages = Vec::new();
        for entry in &self.disk.list(&dir).entries {
            let Some(mut text) = entry.lower.strip_suffix(ending) else {
                continue;
            };
            if database.manager == Manager::Conda {
                text = text
                    .rsplit_once('-')
                    .map_or(text, |(without_build, _)| without_build);
            }
            let (name, version) = text.rsplit_once('-').unwrap_or((text, ""));
            let name = normalized(name);
            let record = dir.join(&entry.name);
            if starts.iter().any(|start| name.starts_with(start))
                && self.disk.admits(&database.dir, &record)
            {
                packages.push(InstalledPackage {
                    name,
                    version: version.parse().ok(),
                    record,
                });
            }
        }
        sort(&mut packages, &|a, b| a.record.cmp(&b.record));
        packages
    }
}
