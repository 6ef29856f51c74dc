//! The command that has an installer install some packages.

use std::path::{Path, PathBuf};

use super::installer::Installer;
use super::shell::word;
use crate::inspect::read_text;
use crate::machine::Machine;
use crate::machine::disk::{self, below};
use crate::sdk::{Package, Sdk};
use crate::text::{push_new, quote};

/// `None` if a bound or a path can't be written in a command.
pub(super) fn install(
    machine: &Machine,
    installer: &Installer,
    packages: &[(&Sdk, Package)],
) -> Option<String> {
    let mut words = Vec::new();
    for (sdk, package) in packages {
        let coarse = if sdk.versions.packages_are_finer {
            Some(sdk.versions.parts)
        } else {
            None
        };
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
    Some(match installer {
        Installer::Pip(prefix) => pip(machine, prefix, packages, &words)?,
        Installer::NewVenv(prefix) => {
            let (python, own) = if cfg!(windows) {
                ("py", "Scripts/python")
            } else {
                ("python3", "bin/python")
            };
            let (venv, own) = (word(prefix)?, word(&below(prefix, own))?);
            let activate = if prefix.is_absolute() || cfg!(windows) {
                ""
            } else {
                " && . .venv/bin/activate"
            };
            format!("{python} -m venv {venv} && {own} -m pip install {words}{activate}")
        }
        Installer::Conda(prefix) => {
            let tool = ["conda", "mamba", "micromamba"]
                .into_iter()
                .find(|tool| machine.env.which(tool).is_some());
            format!(
                "{} install -y -p {} -c conda-forge {words}",
                tool.unwrap_or("conda"),
                word(prefix)?
            )
        }
        Installer::Apt { .. } => {
            let sudo = if machine.env.which("sudo").is_some() {
                "sudo "
            } else {
                ""
            };
            format!("{sudo}apt-get install -y {words}")
        }
    })
}

fn pip(
    machine: &Machine,
    prefix: &Path,
    packages: &[(&Sdk, Package)],
    words: &str,
) -> Option<String> {
    let sites: Vec<PathBuf> = ["lib/python*/site-packages", "Lib/site-packages"]
        .iter()
        .flat_map(|site| machine.glob(prefix, site))
        .collect();
    let has = |name: &str| {
        let pattern = format!(
            "{}-*.dist-info",
            name.split('[').next().unwrap_or(name).replace('-', "_")
        );
        sites
            .iter()
            .any(|site| !machine.glob(site, &pattern).is_empty())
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
