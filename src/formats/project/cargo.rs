//! `Cargo.toml` and `Cargo.lock`.

use std::path::{Path, PathBuf};

use super::toml_file::Toml;
use super::{locked_package, normalized};
use crate::formats::read_text;
use crate::spec::Version;

/// What mlfind needs of a `Cargo.toml`.
#[derive(Default)]
pub(crate) struct CargoManifest {
    /// Whether the package makes a library that another build links in. A `cdylib` is linked at
    /// once, like a program.
    pub(crate) has_library: bool,
    pub(crate) has_cdylib: bool,
    pub(crate) has_program: bool,
    /// The folder that `package.workspace` names.
    pub(crate) named_workspace: Option<PathBuf>,
    workspace: Option<Workspace>,
}

/// The folders in a `[workspace]` table.
struct Workspace {
    members: Vec<PathBuf>,
    exclude: Vec<PathBuf>,
}

impl CargoManifest {
    /// Reads the manifest in `dir`.
    pub(crate) fn read(dir: &Path) -> CargoManifest {
        Toml::read(&dir.join("Cargo.toml"), |manifest| {
            let is_discovered = |switch, path| {
                manifest.get(switch).boolean() != Some(false) && dir.join(path).exists()
            };
            let lib = manifest.get("lib");
            let crate_types =
                [lib.get("crate-type").texts(), lib.get("crate_type").texts()].concat();
            let is_cdylib =
                !crate_types.is_empty() && crate_types.iter().all(|kind| *kind == "cdylib");
            let folders = |key| {
                manifest
                    .get(key)
                    .texts()
                    .iter()
                    .map(|path| dir.join(path))
                    .collect()
            };
            CargoManifest {
                has_library: !is_cdylib
                    && (lib.exists() || is_discovered("package.autolib", "src/lib.rs")),
                has_cdylib: crate_types.contains(&"cdylib"),
                has_program: manifest.get("bin").exists()
                    || is_discovered("package.autobins", "src/main.rs")
                    || is_discovered("package.autobins", "src/bin"),
                named_workspace: manifest
                    .get("package.workspace")
                    .text()
                    .map(|path| dir.join(path)),
                workspace: manifest.get("workspace").exists().then(|| Workspace {
                    members: folders("workspace.members"),
                    exclude: folders("workspace.exclude"),
                }),
            }
        })
    }

    /// Whether it is the root of a workspace that takes in the package in `dir`. As for Cargo, a
    /// path in `members` outranks one in `exclude`.
    pub(crate) fn is_workspace_of(&self, dir: &Path) -> bool {
        let covers = |folders: &[PathBuf]| folders.iter().any(|folder| dir.starts_with(folder));
        self.workspace
            .as_ref()
            .is_some_and(|workspace| covers(&workspace.members) || !covers(&workspace.exclude))
    }
}

/// The releases of a package in the `Cargo.lock` at `path`.
pub(crate) fn locked_releases(path: &Path, package: &str) -> Vec<Version> {
    // Parsing is slow in a build script, so only the tables that have the name are parsed.
    let text = read_text(path).unwrap_or_default();
    let mut releases = Vec::new();
    for table in text.split("[[package]]") {
        if table.lines().take(2).any(|line| line.contains(package)) {
            let locked = locked_package(table).filter(|locked| locked.name == normalized(package));
            releases.extend(locked.map(|locked| locked.version.unwrap_or(Version::of(&[0]))));
        }
    }
    releases
}

/// A package of a `Cargo.lock`.
#[cfg(feature = "cli")]
pub(crate) struct LockedCrate {
    pub(crate) name: String,
    /// Whether it comes from a path, as the project's own crates do.
    pub(crate) is_local: bool,
    pub(crate) dependencies: Vec<String>,
}

/// The packages that have one of these `names`, or depend on a package that has. Any other table
/// that mentions one is among them too.
#[cfg(feature = "cli")]
pub(crate) fn locked_crates(path: &Path, names: &[&str]) -> Vec<LockedCrate> {
    // A dependency has its version after its name, if the file has two of that name.
    let name = |text: &&str| text.split(' ').next().unwrap_or_default().to_owned();
    let read = |package: Toml| {
        let dependencies = package.get("dependencies").texts();
        Some(LockedCrate {
            name: package.get("name").text()?.to_owned(),
            is_local: !package.get("source").exists(),
            dependencies: dependencies.iter().map(name).collect(),
        })
    };
    let text = read_text(path).unwrap_or_default();
    text.split("[[package]]")
        .filter(|table| names.iter().any(|name| table.contains(name)))
        .filter_map(|table| Toml::parse(table, read))
        .collect()
}

/// The manifest or folder that Cargo's command line names, if it names one.
#[cfg(target_os = "linux")]
pub(crate) fn named_in_command<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    let mut arguments = arguments
        .iter()
        .copied()
        .take_while(|argument| *argument != "--");
    while let Some(argument) = arguments.next() {
        for option in ["--manifest-path", "--path", "-m"] {
            match argument.strip_prefix(option) {
                Some("") => return arguments.next(),
                Some(attached) if attached.starts_with('=') => return Some(&attached[1..]),
                Some(attached) if option == "-m" => return Some(attached),
                _ => {}
            }
        }
    }
    None
}

/// What the command needs of a `.cargo/config.toml`.
#[cfg(feature = "cli")]
pub(crate) struct CargoConfig {
    /// The table `[env]`.
    pub(crate) variables: Vec<ConfigVariable>,
    /// `build.build-dir`, or else `build.target-dir`.
    pub(crate) build_dir: Option<PathBuf>,
}

#[cfg(feature = "cli")]
pub(crate) struct ConfigVariable {
    pub(crate) name: String,
    pub(crate) value: std::ffi::OsString,
    /// Whether it replaces a variable of the shell.
    pub(crate) is_forced: bool,
}

#[cfg(feature = "cli")]
impl CargoConfig {
    /// Relative paths count from the folder that has `.cargo`.
    pub(crate) fn read(file: &Path) -> CargoConfig {
        let base = file.ancestors().nth(2).unwrap_or(file);
        let variable = |(name, entry): (&str, Toml)| {
            let text = entry.text().or(entry.get("value").text())?;
            let is_on = |key| entry.get(key).boolean() == Some(true);
            Some(ConfigVariable {
                name: name.to_owned(),
                value: if is_on("relative") {
                    base.join(text).into()
                } else {
                    text.into()
                },
                is_forced: is_on("force"),
            })
        };
        Toml::read(file, |config| {
            let build_dir = config
                .get("build.build-dir")
                .text()
                .or(config.get("build.target-dir").text());
            CargoConfig {
                variables: config
                    .get("env")
                    .entries()
                    .into_iter()
                    .filter_map(variable)
                    .collect(),
                build_dir: build_dir.map(|dir| base.join(dir)),
            }
        })
    }
}
