//! The package that each file of a bundle came in, and that package's licence texts.

mod conda;
mod debian;
mod wheel;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::Shipped;
use crate::resolve::install::Install;
use crate::spec::text::file_name;
use crate::system::machine::Machine;

/// A wheel, a conda or Debian package, or a vendor's archive.
#[derive(Default)]
pub(super) struct SourcePackage {
    /// The type in its purl, with the namespace if it has one: `pypi`, `deb/debian`.
    kind: String,
    pub(super) name: String,
    pub(super) version: Option<String>,
    /// The qualifiers of its purl, in the order of their keys.
    qualifiers: Vec<(&'static str, String)>,
    pub(super) licence_name: Option<String>,
    /// Each text, with its path below the package's folder in `licenses`.
    texts: Vec<(PathBuf, PathBuf)>,
    /// Where the package can be had, if its texts are no longer on this machine.
    url: Option<String>,
    /// The sources of the bundle's files that it has.
    pub(super) files: Vec<PathBuf>,
}

/// Gives the packages that are installed in a folder and that have some of these files below it.
type Database = fn(&Machine, &Path, &[&Path]) -> Vec<SourcePackage>;

/// The packages of `files`. The nearest folder that knows a file has the say.
pub(super) fn of(machine: &Machine, files: &[Shipped], installs: &[Install]) -> Vec<SourcePackage> {
    let mut packages: Vec<SourcePackage> = Vec::new();
    let mut unknown: Vec<&Path> = files.iter().map(|file| file.source.as_path()).collect();
    let dirs: BTreeSet<&Path> = unknown
        .iter()
        .flat_map(|file| file.ancestors().skip(1))
        .collect();
    let mut ask = |dir: &Path, database: &dyn Fn(&[&Path]) -> Vec<SourcePackage>| {
        let below: Vec<&Path> = unknown
            .iter()
            .copied()
            .filter(|file| file.starts_with(dir))
            .collect();
        if below.is_empty() {
            return;
        }
        for mut package in database(&below) {
            package
                .files
                .retain(|file| unknown.contains(&file.as_path()));
            unknown.retain(|file| !package.files.iter().any(|listed| listed == file));
            if !package.files.is_empty() {
                packages.push(package);
            }
        }
    };
    for dir in dirs.into_iter().rev() {
        for database in [
            wheel::packages as Database,
            conda::packages,
            debian::packages,
        ] {
            ask(dir, &|files| database(machine, dir, files));
        }
    }
    for install in installs {
        let root = install
            .root
            .canonicalize()
            .unwrap_or_else(|_| install.root.clone());
        ask(&root, &|files| {
            vec![archive(machine, install, &root, files)]
        });
    }
    packages.sort_by(|a, b| a.name.cmp(&b.name));
    packages
}

/// A vendor's archive has its texts at its root. Anyone's libraries may have been put there too.
fn archive(machine: &Machine, install: &Install, root: &Path, files: &[&Path]) -> SourcePackage {
    let mut texts = Vec::new();
    if is_the_sdks_alone(machine, install, root) {
        texts = machine.disk.glob(root, "*");
        texts.retain(|text| has_usual_name(text) && text.is_file());
    }
    let is_its_own = |file: &&&Path| {
        !texts.is_empty()
            || crate::spec::sdk::SdkLibraryName::of(&file_name(file))
                .is_some_and(|name| name.sdk == install.sdk)
    };
    SourcePackage {
        kind: "generic".to_owned(),
        name: install.sdk.name.to_owned(),
        version: install.version.as_ref().map(ToString::to_string),
        files: files
            .iter()
            .filter(is_its_own)
            .map(|file| file.to_path_buf())
            .collect(),
        texts: texts
            .iter()
            .map(|text| (text.clone(), file_name(text).into()))
            .collect(),
        ..SourcePackage::default()
    }
}

/// Whether `root` is a vendor's archive, and not a project that keeps the SDK in its `lib`.
fn is_the_sdks_alone(machine: &Machine, install: &Install, root: &Path) -> bool {
    let has = |name: &str| !machine.disk.glob(root, name).is_empty();
    let is_project = [
        "Cargo.toml",
        "pyproject.toml",
        "package.json",
        "CMakeLists.txt",
        ".git",
    ]
    .into_iter()
    .any(has);
    let sdk = install.sdk;
    let is_vendors = file_name(root).to_lowercase().contains(sdk.name)
        || sdk.versions.files.iter().any(|(name, _)| has(name))
        || install
            .version_header
            .as_ref()
            .is_some_and(|header| header.starts_with(root));
    is_vendors && !is_project
}

/// Whether the whole name of a file is one that vendors give a licence text or a list of notices.
fn has_usual_name(path: &Path) -> bool {
    const USUAL: &str = "license licence licenses copying copyright eula notice notices \
        thirdpartynotices thirdpartylicenses thirdpartyprograms acknowledgements";
    let name = file_name(path).to_ascii_lowercase();
    let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, "txt"));
    let stem = stem.replace(['-', '_'], "");
    ["txt", "md", "rst", "html", "pdf"].contains(&ending)
        && USUAL.split(' ').any(|usual| usual == stem)
}

/// A warning for each file that goes out with no licence text.
pub(super) fn without_licence(files: &[Shipped], packages: &[SourcePackage]) -> Vec<String> {
    let warning = |file: &Shipped| {
        let package = packages
            .iter()
            .find(|package| package.files.contains(&file.source));
        let hint = match package {
            Some(package) if !package.texts.is_empty() => return None,
            Some(SourcePackage { url: Some(url), .. }) => {
                format!("; its package has the texts: {url}")
            }
            _ => String::new(),
        };
        Some(format!("no licence was found for {}{hint}", file.name))
    };
    files.iter().filter_map(warning).collect()
}

impl SourcePackage {
    /// Each text, with its path in the bundle. A package's records can't lead out of its folder.
    pub(super) fn licence_files(&self) -> impl Iterator<Item = (&Path, PathBuf)> {
        let dir = Path::new("licenses")
            .join(escaped(self.name.trim_start_matches('.')).replace("%2B", "+"));
        self.texts.iter().map(move |(text, name)| {
            let parts = name
                .components()
                .filter(|part| matches!(part, std::path::Component::Normal(_)));
            (text.as_path(), dir.join(parts.collect::<PathBuf>()))
        })
    }

    pub(super) fn purl(&self) -> String {
        let mut purl = format!("pkg:{}/{}", self.kind, escaped(&self.name));
        if let Some(version) = &self.version {
            purl += &format!("@{}", escaped(version));
        }
        for (index, (key, value)) in self.qualifiers.iter().enumerate() {
            purl += &format!(
                "{}{key}={}",
                if index == 0 { '?' } else { '&' },
                escaped(value)
            );
        }
        purl
    }
}

/// Percent-encodes all but the characters that a purl leaves alone.
fn escaped(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'.' | b'-' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(escape).collect()
}

/// Whether a file that a package's record lists is called like a licence text or a list of notices.
fn is_licence(path: &Path) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let is_code = [".py", ".pyc", ".pyi", ".h", ".hpp", ".so"]
        .iter()
        .any(|ending| name.ends_with(ending));
    !is_code
        && [
            "license",
            "licence",
            "copying",
            "copyright",
            "eula",
            "notice",
            "third-party-programs",
        ]
        .iter()
        .any(|word| name.contains(word))
}

/// The paths in a folder, in order.
fn entries(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The value of a `Key: value` line, as wheels and Debian write them.
fn header(text: &str, key: &str) -> Option<String> {
    let mut lines = text.lines().take_while(|line| !line.is_empty());
    let value = lines
        .find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?
        .trim();
    (!value.is_empty()).then(|| value.to_owned())
}
