//! `--bundle`: the files that a program needs, in one folder that can go to a customer.
//!
//! [`Bundle::stage`] copies the files, and writes the licences and the bill of materials. The
//! caller may then judge the copies, and [`Bundle::publish`] gives them their places.

mod copy;
mod folder;
mod packages;
pub(super) mod program;
mod relocate;
mod sbom;

use std::fs;
use std::path::{Path, PathBuf};

use indicatif::HumanBytes;

use super::console::{Console, coloured_warning};
use super::min_versions::MinVersions;
use crate::formats::Edit;
use crate::resolve::install::Install;
use crate::spec::sdk::SdkLibraryName;
use crate::spec::text::{one_line, show};
use crate::system::machine::Machine;
use folder::{Folder, failed, same_contents};

/// One file of a bundle.
#[derive(Default)]
pub(super) struct Shipped {
    name: String,
    /// Its other names, which become links.
    aliases: Vec<String>,
    source: PathBuf,
    size: u64,
    edits: Vec<Edit>,
    /// Of the copy, in hex.
    sha256: String,
}

/// A bundle whose files are written, and don't have their places yet.
pub(super) struct Bundle {
    folder: Folder,
    /// A program is the last.
    files: Vec<Shipped>,
    /// Paths in the folder.
    licences: Vec<PathBuf>,
    sbom: PathBuf,
    pub(super) warnings: Vec<String>,
}

impl Shipped {
    fn names(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.aliases)
    }
}

/// One entry for each file, given each name that the folder must have and the file for it.
pub(super) fn gather<'a>(
    wanted: impl IntoIterator<Item = (&'a str, &'a Path)>,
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
                source: source.to_owned(),
                size: metadata.len(),
                ..Shipped::default()
            });
        }
    }
    Ok(files)
}

impl Bundle {
    /// `title` names the bill of materials.
    pub(super) fn stage(
        machine: &Machine,
        mut files: Vec<Shipped>,
        program: Option<Shipped>,
        title: &str,
        dir: &Path,
    ) -> Result<Bundle, String> {
        let installs = installs_of(machine, &files);
        let packages = packages::of(machine, &files, &installs);
        let mut warnings = left_out(machine, &files, &installs);
        warnings.extend(packages::without_licence(&files, &packages));
        let libraries = files.len();
        files.extend(program);

        let folder = Folder::open(dir)?;
        copy::all(&mut files, folder.staging())?;
        let mut licences = Vec::new();
        for (source, name) in packages
            .iter()
            .flat_map(packages::SourcePackage::licence_files)
        {
            let copy = folder.staging().join(&name);
            if !licences.contains(&name) {
                fs::create_dir_all(copy.with_file_name(""))
                    .and_then(|()| fs::write(&copy, fs::read(source)?))
                    .map_err(failed(source))?;
                licences.push(name);
            }
        }
        let sbom = PathBuf::from(format!("{title}.cdx.json"));
        let text = sbom::render(
            files.get(libraries),
            &files[..libraries],
            &packages,
            &dir.join(&sbom),
        );
        fs::write(folder.staging().join(&sbom), text).map_err(failed(dir))?;
        Ok(Bundle {
            folder,
            files,
            licences,
            sbom,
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
                crate::formats::program(&self.folder.staging().join(&file.name), &machine.target)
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
        let names: Vec<PathBuf> = self
            .files
            .iter()
            .flat_map(Shipped::names)
            .map(PathBuf::from)
            .collect();
        let all = [&self.licences[..], std::slice::from_ref(&self.sbom), &names].concat();
        let replaceable = sbom::ours(&dir.join(&self.sbom)).map(|_| self.sbom.as_path());
        self.folder.publish(&all, replaceable)?;
        for name in names {
            console.progress(&format!("bundled {}\n", show(&dir.join(name))));
        }
        let count = |count: usize, noun: &str| {
            format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
        };
        console.progress(&format!(
            "total: {}, {}, with {} and {}\n",
            count(self.files.len(), "file"),
            HumanBytes(self.files.iter().map(|file| file.size).sum()),
            count(self.licences.len(), "licence text"),
            show(&self.sbom)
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
