//! The package that each file of a bundle came in, and that package's licence texts. Only a record
//! tells: a wheel's, conda's, dpkg's, an earlier bundle's bill, or the SDK's table of its own files.

mod conda;
mod debian;
mod wheel;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Shipped;
use super::bill::Bill;
use super::copy::sha256;
use crate::formats::record::RecordedSdk;
use crate::resolve::Install;
use crate::spec::{Sdk, SdkLibraryName, Version, base_name, file_name};
use crate::system::{Machine, disk};

/// A wheel, a conda or Debian package, or a vendor's archive.
#[derive(Default)]
pub(super) struct SourcePackage {
    /// As a bill has it, without the files.
    pub(super) component: Value,
    /// Each text, with its path below the package's folder in `licenses`.
    texts: Vec<(PathBuf, PathBuf)>,
    /// Where the package can be had, if its texts are no longer on this machine.
    url: Option<String>,
    /// The sources of the bundle's files that it has.
    pub(super) files: Vec<PathBuf>,
    /// Those that it lists with another hash.
    changed: Vec<PathBuf>,
}

/// The files whose packages are sought.
struct Sought<'a> {
    machine: &'a Machine,
    /// Those that have no package yet, and lie below the folder that is asked.
    files: Vec<&'a Path>,
    shipped: &'a [Shipped],
}

impl Sought<'_> {
    /// In hex. The copy has been hashed already.
    fn sha256(&self, file: &Path) -> String {
        let copy = self
            .shipped
            .iter()
            .find(|copy| copy.source == file && copy.edits.is_empty());
        copy.map_or_else(
            || sha256(file).unwrap_or_default(),
            |copy| copy.sha256.clone(),
        )
    }
}

/// Gives the packages that are installed in a folder and that have some of the files.
type Database = fn(&Sought, &Path) -> Vec<SourcePackage>;

/// The packages of `shipped`, and of the SDKs that are `linked_in`. The nearest folder that knows a file
/// has the say.
pub(super) fn of(
    machine: &Machine,
    shipped: &[Shipped],
    installs: &[Install],
    linked_in: &[RecordedSdk],
) -> Vec<SourcePackage> {
    let archives = Vec::from_iter(linked_in.iter().filter_map(|built| {
        Some(Install::around(
            machine,
            built.requirement.sdk,
            machine.open(&built.path).ok()?,
        ))
    }));
    let sources = shipped
        .iter()
        .map(|file| &file.source)
        .chain(archives.iter().map(|install| &install.main.path));
    let mut unknown = Vec::from_iter(sources.map(PathBuf::as_path));
    let dirs: BTreeSet<&Path> = unknown
        .iter()
        .flat_map(|file| file.ancestors().skip(1))
        .collect();
    let mut packages: Vec<SourcePackage> = Vec::new();
    let mut ask = |dir: &Path, database: &dyn Fn(&Sought) -> Vec<SourcePackage>| {
        let files = Vec::from_iter(unknown.iter().copied().filter(|file| file.starts_with(dir)));
        if files.is_empty() {
            return;
        }
        for mut package in database(&Sought {
            machine,
            files,
            shipped,
        }) {
            package
                .files
                .retain(|file| unknown.contains(&file.as_path()));
            unknown.retain(|file| !package.files.iter().any(|listed| listed == file));
            packages.push(package);
        }
    };
    for dir in dirs.into_iter().rev() {
        for database in [
            billed as Database,
            wheel::packages,
            conda::packages,
            debian::packages,
        ] {
            ask(dir, &|sought| database(sought, dir));
        }
    }
    for install in installs.iter().chain(&archives) {
        let root = disk::real(&install.root).unwrap_or_else(|_| install.root.clone());
        ask(&root, &|sought| vec![archive(sought, install, &root)]);
    }
    for built in linked_in {
        let at = packages
            .iter()
            .position(|package| package.files.contains(&built.path))
            .unwrap_or_else(|| {
                packages.push(generic(built.requirement.sdk, built.version.as_ref()));
                packages.len() - 1
            });
        packages[at].component["properties"] =
            json!([{ "name": "mlfind:linked", "value": "static" }]);
    }
    for package in packages
        .iter_mut()
        .filter(|package| package.files.is_empty())
    {
        package.texts.clear();
    }
    packages
}

/// What the bill of an earlier bundle says of the files beside it.
fn billed(sought: &Sought, dir: &Path) -> Vec<SourcePackage> {
    let mut packages: Vec<SourcePackage> = Vec::new();
    for bill in Bill::all_in(dir, Path::new(""))
        .iter()
        .filter(|bill| sought.machine.disk.admits(dir, &dir.join(&bill.path)))
    {
        for entry in bill.entries.iter().filter(|entry| !entry.package.is_null()) {
            let at = packages
                .iter()
                .position(|package| package.component == entry.package)
                .unwrap_or_else(|| {
                    packages.push(SourcePackage {
                        component: entry.package.clone(),
                        ..SourcePackage::default()
                    });
                    packages.len() - 1
                });
            let (package, path) = (&mut packages[at], dir.join(&entry.path));
            if let Ok(name) = entry.path.strip_prefix(licence_dir(package.name())) {
                if path.is_file() {
                    package.texts.push((path, name.to_owned()));
                }
            } else if sought.files.contains(&path.as_path()) && sought.sha256(&path) == entry.sha256
            {
                package.files.push(path);
            }
        }
    }
    packages
}

fn generic(sdk: &Sdk, version: Option<&Version>) -> SourcePackage {
    SourcePackage::new("generic", sdk.name, version.map(Version::to_string), &[])
}

/// A vendor's archive has its texts at its root. Anyone's libraries may have been put there too.
fn archive(sought: &Sought, install: &Install, root: &Path) -> SourcePackage {
    let (machine, sdk) = (sought.machine, install.sdk);
    let mut package = generic(sdk, install.version.as_ref());
    if is_the_sdks_alone(machine, install, root) {
        let texts = machine
            .disk
            .glob(root, "*")
            .into_iter()
            .filter(|text| has_usual_name(text) && text.is_file());
        package.texts = texts
            .map(|text| (text.clone(), file_name(&text).into()))
            .collect();
    }
    let is_its_own = |file: &&&Path| {
        let name = file_name(file);
        let is_plugin = |stem: &str| {
            sdk.parse_name(&name, stem).is_some()
                || stem.contains('*') && disk::fits(base_name(stem), &name)
        };
        **file == install.main.path
            || SdkLibraryName::of(&name).is_some_and(|name| name.sdk == sdk)
            || sdk
                .opens
                .iter()
                .any(|row| row.sdk == sdk && is_plugin(row.stem))
    };
    package.files = sought
        .files
        .iter()
        .filter(is_its_own)
        .map(|file| file.to_path_buf())
        .collect();
    package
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
    // What was copied into a toolkit is not under the toolkit's licence.
    let is_toolkits = sdk.built_on.is_some_and(|toolkit| {
        !machine
            .named_in(toolkit, install.main.dir(), toolkit.main.stem)
            .is_empty()
    });
    is_vendors && !is_project && !is_toolkits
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

/// A warning for each file that goes out with no licence text, or with no package.
pub(super) fn warnings(files: &[Shipped], packages: &[SourcePackage]) -> Vec<String> {
    let mut warnings = Vec::new();
    for Shipped { name, source, .. } in files {
        let package = packages
            .iter()
            .find(|package| package.files.contains(source));
        let changed_from = packages
            .iter()
            .find(|package| package.changed.contains(source));
        let hint = match (package, changed_from) {
            (Some(package), _) if !package.texts.is_empty() => continue,
            (Some(SourcePackage { url: Some(url), .. }), _) => {
                format!("; its package has the texts: {url}")
            }
            (_, Some(wheel)) => format!(
                ", which is not the file that the wheel {} installed",
                wheel.name()
            ),
            (Some(_), _) => String::new(),
            (None, _) => ", and no package lists it, so it is billed as unknown".to_owned(),
        };
        warnings.push(format!("no licence was found for {name}{hint}"));
    }
    for package in packages
        .iter()
        .filter(|package| package.is_linked_in() && package.texts.is_empty())
    {
        warnings.push(format!(
            "no licence was found for {}, which is linked into the program",
            package.name()
        ));
    }
    warnings
}

/// The folder of a package's texts. A package's records can't lead out of `licenses`.
pub(super) fn licence_dir(package: &str) -> PathBuf {
    Path::new("licenses").join(
        escaped(package.trim_start_matches('.'))
            .replace("%2B", "+")
            .replace(':', "%3A"),
    )
}

impl SourcePackage {
    /// `kind` is the type in its purl, with the namespace if it has one: `pypi`, `deb/debian`. The
    /// qualifiers are in the order of their keys.
    fn new(
        kind: &str,
        name: &str,
        version: Option<String>,
        qualifiers: &[(&str, Option<String>)],
    ) -> SourcePackage {
        let mut component = json!({ "type": "library", "name": name });
        let mut purl = format!("pkg:{kind}/{}", escaped(name));
        if let Some(version) = version {
            purl += &format!("@{}", escaped(&version));
            component["version"] = json!(version);
        }
        let qualifiers = qualifiers
            .iter()
            .filter_map(|(key, value)| Some(format!("{key}={}", escaped(value.as_ref()?))));
        for (index, qualifier) in qualifiers.enumerate() {
            purl += &format!("{}{qualifier}", if index == 0 { '?' } else { '&' });
        }
        component["purl"] = json!(purl);
        SourcePackage {
            component,
            ..SourcePackage::default()
        }
    }

    /// `expression` is in SPDX's syntax, and `name` in the package's own words.
    fn set_licence(&mut self, expression: Option<String>, name: Option<String>) {
        let expression = expression.map(|expression| json!([{ "expression": expression }]));
        if let Some(licences) =
            expression.or(name.map(|name| json!([{ "license": { "name": name } }])))
        {
            self.component["licenses"] = licences;
        }
    }

    fn name(&self) -> &str {
        self.component["name"].as_str().unwrap_or_default()
    }

    pub(super) fn is_linked_in(&self) -> bool {
        !self.component["properties"].is_null()
    }

    /// Each text, with its path from the bill.
    pub(super) fn licence_files(&self) -> impl Iterator<Item = (&Path, PathBuf)> {
        self.texts.iter().map(|(text, name)| {
            let parts = name
                .components()
                .filter(|part| matches!(part, std::path::Component::Normal(_)));
            (
                text.as_path(),
                licence_dir(self.name()).join(parts.collect::<PathBuf>()),
            )
        })
    }
}

/// Percent-encodes all but the characters that a purl leaves alone.
fn escaped(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'.' | b'-' | b'_' | b'~' | b':' => char::from(byte).to_string(),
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

/// The value of a `Key: value` line, as wheels and Debian write them.
fn header(text: &str, key: &str) -> Option<String> {
    let mut lines = text.lines().take_while(|line| !line.is_empty());
    let value = lines
        .find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?
        .trim();
    (!value.is_empty()).then(|| value.to_owned())
}
