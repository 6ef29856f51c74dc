//! `--bundle`: the files that a program needs, in one folder that can go to a customer.
//!
//! [`Bundle::stage`] copies the files, and writes the licences and the bill of materials. The
//! caller may then judge the copies, and [`Bundle::publish`] gives them their places.

mod bill;
mod copy;
mod folder;
mod layout;
mod merge;
mod packages;
pub(super) mod program;
mod relocate;

use std::fs;
use std::path::{Path, PathBuf};

use indicatif::HumanBytes;

use super::console::{Console, coloured_warning};
use super::min_versions::MinVersions;
use crate::formats::Edit;
use crate::formats::record::RecordedSdk;
use crate::resolve::Install;
use crate::spec::{SdkLibraryName, one_line, show};
use crate::system::{Machine, parent};
use bill::{Bill, Entry};
use folder::{Folder, failed, same_contents};
pub(super) use layout::Layout;
use merge::Merge;

/// One file of a bundle.
#[derive(Default)]
pub(super) struct Shipped {
    name: String,
    /// Its folder, from the bundle's.
    dir: PathBuf,
    /// Its other names, which become links.
    aliases: Vec<String>,
    source: PathBuf,
    size: u64,
    edits: Vec<Edit>,
    /// Of the copy, in hex.
    sha256: String,
}

/// What is to be bundled, and where.
pub(super) struct Order<'a> {
    pub(super) dir: &'a Path,
    pub(super) layout: &'a Layout,
    pub(super) libraries: Vec<Shipped>,
    pub(super) program: Option<Shipped>,
    /// The SDKs whose code is in the program itself.
    pub(super) linked_in: Vec<RecordedSdk>,
    /// With no program, the names of the SDKs that were asked for.
    pub(super) sdks: Vec<String>,
}

/// A bundle whose files are written, and don't have their places yet.
pub(super) struct Bundle {
    folder: Folder,
    /// A program is the last.
    files: Vec<Shipped>,
    licences: usize,
    bill: PathBuf,
    merge: Merge,
    pub(super) warnings: Vec<String>,
}

impl Shipped {
    /// From the bundle's folder.
    fn path(&self) -> PathBuf {
        self.dir.join(&self.name)
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.names().map(|name| self.dir.join(name))
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.aliases)
    }
}

/// One entry for each file, given each name that its folder `dir` must have and the file for it.
pub(super) fn gather<'a>(
    wanted: impl IntoIterator<Item = (&'a str, &'a Path)>,
    dir: &Path,
) -> Result<Vec<Shipped>, String> {
    let mut wanted: Vec<_> = wanted.into_iter().collect();
    wanted.sort();
    let mut files: Vec<Shipped> = Vec::new();
    for (name, source) in wanted {
        if let Some(rival) = files
            .iter()
            .find(|file| file.names().any(|known| known == name))
        {
            if rival.source != source
                && !same_contents(&rival.source, source).map_err(failed(source))?
            {
                return Err(format!(
                    "{} differs from {}, and both are needed as {name}; nothing was copied",
                    show(&rival.source),
                    show(source)
                ));
            }
        } else if let Some(file) = files.iter_mut().find(|file| file.source == source) {
            file.aliases.push(name.to_owned());
        } else {
            let metadata = source.metadata().map_err(failed(source))?;
            if !metadata.is_file() {
                return Err(format!(
                    "can't bundle {}: it is not a regular file",
                    show(source)
                ));
            }
            files.push(Shipped {
                name: name.to_owned(),
                dir: dir.to_owned(),
                source: source.to_owned(),
                size: metadata.len(),
                ..Shipped::default()
            });
        }
    }
    Ok(files)
}

impl Bundle {
    pub(super) fn stage(machine: &Machine, order: Order) -> Result<Bundle, String> {
        let Order {
            dir,
            layout,
            libraries: mut files,
            program,
            linked_in,
            sdks,
        } = order;
        let installs = installs_of(machine, &files);
        let mut warnings = left_out(machine, &files, &installs);
        let count = files.len();
        let title = program
            .as_ref()
            .map_or("bundle".to_owned(), |program| program.name.clone());
        files.extend(program);
        let folder = Folder::open(dir)?;
        copy::all(&mut files, folder.staging())?;

        let libraries = &files[..count];
        let packages = packages::of(machine, libraries, &installs, &linked_in);
        warnings.extend(packages::warnings(libraries, &packages));
        let entry = |path: PathBuf, sha256: String| Entry {
            path,
            sha256,
            wanted_by: sdks.clone(),
            ..Entry::default()
        };
        let mut bill = Bill {
            path: layout.texts().join(format!("{title}.cdx.json")),
            program: files
                .get(count)
                .map(|file| entry(file.path(), file.sha256.clone())),
            ..Bill::default()
        };
        for file in libraries {
            let install = installs
                .iter()
                .find(|install| install.main.path == file.source);
            let package = packages
                .iter()
                .find(|package| package.files.contains(&file.source));
            bill.entries.push(Entry {
                version: install.and_then(|install| Some(install.version.as_ref()?.to_string())),
                package: package
                    .map(|package| package.component.clone())
                    .unwrap_or_default(),
                ..entry(file.path(), file.sha256.clone())
            });
        }
        let mut names = Vec::new();
        for package in &packages {
            if package.is_linked_in() {
                bill.linked_in.push(package.component.clone());
            }
            for (source, name) in package.licence_files() {
                let name = layout.texts().join(name);
                if !names.contains(&name) {
                    let copy = folder.staged(&name)?;
                    let hash = fs::read(source)
                        .and_then(|text| fs::write(&copy, text))
                        .and_then(|()| copy::sha256(&copy));
                    bill.entries.push(Entry {
                        package: package.component.clone(),
                        ..entry(name.clone(), hash.map_err(failed(source))?)
                    });
                    names.push(name);
                }
            }
        }
        let (licences, path) = (names.len(), bill.path.clone());
        names.extend(files.iter().flat_map(Shipped::paths));
        let merge = merge::plan(&folder, bill, &names, &sdks)?;
        let others = merge.other_programs.iter().map(|program| parent(program));
        for dir in [&*layout.bin, &layout.lib].into_iter().chain(others) {
            folder.mirror(dir, &merge.going, &machine.target)?;
        }
        Ok(Bundle {
            folder,
            files,
            licences,
            bill: path,
            merge,
            warnings,
        })
    }

    /// What the folder asks of the system that it runs on.
    pub(super) fn min_versions(
        &self,
        machine: &Machine,
        is_systems: &dyn Fn(&str) -> bool,
    ) -> MinVersions {
        let binaries = self.files.iter().filter_map(|file| {
            let (binary, _) =
                crate::formats::program(&self.folder.staging().join(file.path()), &machine.target)
                    .ok()?;
            Some((file.name.clone(), binary.into()))
        });
        let has = |name: &str| {
            self.files
                .iter()
                .flat_map(Shipped::names)
                .any(|known| known.eq_ignore_ascii_case(name))
        };
        MinVersions::of(machine, binaries.collect(), &|name| {
            has(name) && !is_systems(name)
        })
    }

    /// Gives the files their places, the program last, and lists them with a total.
    pub(super) fn publish(self, console: &Console) -> Result<(), String> {
        let dir = self.folder.dir().to_owned();
        self.folder.publish(&self.merge.moves, &self.merge.going)?;
        for name in self.files.iter().flat_map(Shipped::paths) {
            console.progress(&format!("bundled {}\n", show(&dir.join(name))));
        }
        for name in &self.merge.going {
            console.progress(&format!("removed {}\n", show(&dir.join(name))));
        }
        let count = |count: usize, noun: &str| {
            format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
        };
        console.progress(&format!(
            "total: {}, {}, with {} and {}\n",
            count(self.files.len(), "file"),
            HumanBytes(self.files.iter().map(|file| file.size).sum()),
            count(self.licences, "licence text"),
            show(&self.bill)
        ));
        for warning in &self.warnings {
            console.progress(&coloured_warning(&one_line(warning)));
        }
        Ok(())
    }
}

/// The install around each SDK's main library.
fn installs_of(machine: &Machine, files: &[Shipped]) -> Vec<Install> {
    let install = |file: &Shipped| {
        let name = SdkLibraryName::of(&file.name).filter(SdkLibraryName::is_main)?;
        Some(Install::around(
            machine,
            name.sdk,
            machine.open(&file.source).ok()?,
        ))
    };
    files.iter().filter_map(install).collect()
}

/// Names the providers of ONNX Runtime that the install has and the bundle lacks.
fn left_out(machine: &Machine, files: &[Shipped], installs: &[Install]) -> Vec<String> {
    let mut warnings = Vec::new();
    for install in installs {
        for entry in &machine.disk.list(install.main.dir()).entries {
            let name = entry.name.to_string_lossy();
            let is_provider = name.contains(&format!("{}_providers_", install.sdk.main.stem))
                && !name.contains("_providers_shared");
            let Some(file) = is_provider
                .then(|| machine.library(install.main.dir(), &name))
                .flatten()
            else {
                continue;
            };
            if files.iter().all(|shipped| shipped.source != file.path) {
                let extra = SdkLibraryName::of(&name)
                    .and_then(|name| name.part)
                    .map(|part| part.extra);
                let cure = match extra.filter(|extra| !extra.is_empty()) {
                    Some(extra) => format!("ask for {}[{extra}]", install.sdk.name),
                    None => "copy it and the libraries that it needs".to_owned(),
                };
                warnings.push(format!(
                    "{} is left out; if the program uses it, {cure}",
                    show(&file.found)
                ));
            }
        }
    }
    warnings
}
