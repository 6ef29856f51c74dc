//! Commands for this machine's package managers and shell.

use std::path::{Path, PathBuf};

use crate::inspect::read_text;
use crate::resolve::evidence::site_packages;
use crate::resolve::install::Install;
use crate::runtime::host::release_value;
use crate::sdk::{Manager, Package, Sdk};
use crate::search::Search;
use crate::search::disk::{self, below};
use crate::text::{plain, push_new, quote};

pub(super) enum Installer {
    /// Into an environment's prefix.
    Pip(PathBuf),
    /// Into a `.venv` that is yet to be made, and that is found without being activated.
    NewVenv(PathBuf),
    Conda(PathBuf),
    Apt {
        debian: Option<u64>,
    },
}

fn word(path: &Path) -> Option<String> {
    plain(path).map(quote)
}

pub(super) fn set(variable: &str, path: &Path) -> String {
    match word(path).filter(|_| !variable.contains(['-', '.'])) {
        Some(path) if cfg!(windows) => format!("$env:{variable} = \"{}\"", path.trim_matches('"')),
        Some(path) => format!("export {variable}={path}"),
        None => format!("set {variable} to {}", crate::text::show(path)),
    }
}

pub(super) fn without(variables: &[String], command: String) -> String {
    match variables {
        [] => command,
        _ if cfg!(windows) => format!("$env:{} = $null; {command}", variables.join(" = $env:")),
        _ => format!("unset {} && {command}", variables.join(" ")),
    }
}

/// Package managers install for the machine that they run on, so a cross build gets none.
impl Installer {
    /// The one that made `install`.
    pub(super) fn of(search: &Search, install: &Install) -> Option<Installer> {
        let conda = install
            .root
            .ancestors()
            .take(3)
            .find(|prefix| prefix.join("conda-meta").is_dir());
        match site_packages(&install.root) {
            _ if !search.is_native => None,
            Some(site) => {
                let mut prefixes = ["lib*/python*/*", "Lib/*"]
                    .iter()
                    .filter_map(|pattern| disk::strip(site, pattern));
                let is_system = |prefix: &&Path| {
                    ["/usr", "/usr/local"]
                        .iter()
                        .any(|system| *prefix == Path::new(system))
                };
                prefixes
                    .next()
                    .filter(|prefix| !is_system(prefix))
                    .map(|prefix| Installer::Pip(prefix.to_owned()))
            }
            None if install.root == search.on_target("usr") => Installer::apt(search),
            None => conda.map(|prefix| Installer::Conda(prefix.to_owned())),
        }
    }

    pub(super) fn active(search: &Search) -> Vec<Installer> {
        let mut installers = Vec::new();
        for batch in search
            .environments()
            .into_iter()
            .filter(|_| search.is_native)
        {
            for prefix in batch
                .places
                .into_iter()
                .filter(|prefix| prefix.is_absolute() && prefix.is_dir())
            {
                installers.extend(
                    (batch.label == "CONDA_PREFIX").then(|| Installer::Conda(prefix.clone())),
                );
                installers.push(Installer::Pip(prefix));
            }
        }
        installers
    }

    /// Those that need no environment.
    pub(super) fn fresh(search: &Search) -> Vec<Installer> {
        let venv = search
            .env
            .peek("CARGO_MANIFEST_DIR")
            .map(|package| Path::new(&package).join(".venv"));
        // A crate from a registry is no place for one.
        let venv = venv.filter(|venv| !venv.with_file_name(".cargo-ok").exists());
        let venv = search
            .is_native
            .then(|| Installer::NewVenv(venv.unwrap_or_else(|| ".venv".into())));
        Installer::apt(search).into_iter().chain(venv).collect()
    }

    fn apt(search: &Search) -> Option<Installer> {
        let release =
            read_text(&search.on_target("etc/os-release")).filter(|_| search.is_native)?;
        let value = |key| release_value(&release, key).unwrap_or_default();
        let debian = value("VERSION_ID")
            .parse()
            .ok()
            .filter(|_| value("ID") == "debian");
        format!("{} {}", value("ID"), value("ID_LIKE"))
            .contains("debian")
            .then_some(Installer::Apt { debian })
    }

    pub(super) fn manager(&self) -> Manager {
        match *self {
            Installer::Pip(_) | Installer::NewVenv(_) => Manager::Pip,
            Installer::Conda(_) => Manager::Conda,
            Installer::Apt { debian } => Manager::Apt { debian },
        }
    }

    pub(super) fn command(&self, search: &Search, packages: &[(&Sdk, Package)]) -> Option<String> {
        let mut words = Vec::new();
        for (sdk, package) in packages {
            let coarse = sdk
                .versions
                .packages_are_finer
                .then_some(sdk.versions.parts);
            push_new(
                &mut words,
                quote(&format!(
                    "{}{}",
                    package.name,
                    package.bounds.for_packages(coarse)?
                )),
            );
        }
        let words = words.join(" ");
        Some(match self {
            Installer::Pip(prefix) => pip(search, prefix, packages, &words)?,
            Installer::NewVenv(prefix) => {
                let (python, own) = if cfg!(windows) {
                    ("py", "Scripts/python")
                } else {
                    ("python3", "bin/python")
                };
                let (venv, own) = (word(prefix)?, word(&below(prefix, own))?);
                let activate = match prefix.is_absolute() || cfg!(windows) {
                    true => "",
                    false => " && . .venv/bin/activate",
                };
                format!("{python} -m venv {venv} && {own} -m pip install {words}{activate}")
            }
            Installer::Conda(prefix) => {
                let tool = ["conda", "mamba", "micromamba"]
                    .into_iter()
                    .find(|tool| search.env.which(tool).is_some());
                format!(
                    "{} install -y -p {} -c conda-forge {words}",
                    tool.unwrap_or("conda"),
                    word(prefix)?
                )
            }
            Installer::Apt { .. } => {
                let sudo = if search.env.which("sudo").is_some() {
                    "sudo "
                } else {
                    ""
                };
                format!("{sudo}apt-get install -y {words}")
            }
        })
    }
}

fn pip(
    search: &Search,
    prefix: &Path,
    packages: &[(&Sdk, Package)],
    words: &str,
) -> Option<String> {
    let sites: Vec<PathBuf> = ["lib/python*/site-packages", "Lib/site-packages"]
        .iter()
        .flat_map(|site| search.glob(prefix, site))
        .collect();
    let has = |name: &str| {
        let pattern = format!(
            "{}-*.dist-info",
            name.split('[').next().unwrap_or(name).replace('-', "_")
        );
        sites
            .iter()
            .any(|site| !search.glob(site, &pattern).is_empty())
    };
    let python =
        ["bin/python", "Scripts/python.exe", "python.exe"].map(|python| below(prefix, python));
    let python = python.iter().find(|python| python.is_file());
    let is_uvs = read_text(&prefix.join("pyvenv.cfg"))
        .is_some_and(|text| text.lines().any(|l| l.starts_with("uv ")));
    let (before, after) = match python {
        Some(python) if has("pip") => (format!("{} -m pip", word(python)?), String::new()),
        Some(python) if is_uvs => ("uv pip".to_owned(), format!(" --python {}", word(python)?)),
        // With no pip of its own, any other can put the files there.
        Some(python) => (
            format!("python3 -m pip --python {}", word(python)?),
            String::new(),
        ),
        None => {
            let target = match sites.first() {
                Some(site) => site.clone(),
                None => below(
                    prefix,
                    if cfg!(windows) {
                        "Lib/site-packages"
                    } else {
                        "lib/python3/site-packages"
                    },
                ),
            };
            let place = match disk::strip(&target, "lib/python3.*/*") {
                Some(_) => format!("--ignore-installed --prefix {}", word(prefix)?),
                None => format!("--upgrade --target {}", word(&target)?),
            };
            let deps = if words.contains('[') {
                ""
            } else {
                " --no-deps"
            };
            return Some(format!("python3 -m pip install {words}{deps} {place}"));
        }
    };
    let replaced = packages
        .iter()
        .filter_map(|(_, package)| package.replaces)
        .find(|name| has(name));
    let yes = if after.is_empty() { " -y" } else { "" };
    let first = replaced.map_or_else(String::new, |name| {
        format!("{before} uninstall{yes} {name}{after} && ")
    });
    // pip believes its records, though the files may be gone or be another wheel's.
    let again = if packages.iter().any(|(_, package)| has(&package.name)) {
        " --force-reinstall --no-deps"
    } else {
        ""
    };
    Some(format!("{first}{before} install {words}{again}{after}"))
}
