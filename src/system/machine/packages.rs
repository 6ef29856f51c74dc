//! The records that pip and conda keep of what they have installed.

use std::path::{Path, PathBuf};

use super::Machine;
use crate::formats::project::normalized;
use crate::spec::sdk::Manager;
use crate::spec::version::Version;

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

impl Machine {
    /// Where the environment at `prefix` has its wheels, and its conda packages.
    pub(crate) fn databases_in(&self, prefix: &Path) -> Vec<Database> {
        let sites = self.site_packages_in(prefix).into_iter();
        let mut databases = Vec::from_iter(sites.map(|dir| Database {
            manager: Manager::Pip,
            dir,
        }));
        databases.push(Database {
            manager: Manager::Conda,
            dir: prefix.to_owned(),
        });
        databases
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
                let at = packages.partition_point(|other: &InstalledPackage| other.record < record);
                packages.insert(
                    at,
                    InstalledPackage {
                        name,
                        version: version.parse().ok(),
                        record,
                    },
                );
            }
        }
        packages
    }
}
