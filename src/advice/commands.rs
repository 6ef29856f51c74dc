//! The command that has an installer install some packages.

use std::path::Path;

use super::in_project;
use super::installer::{Installer, Wanted, bounds_for, is_installed};
use super::shell::{self, word};
use crate::formats::project::is_made_by_uv;
use crate::spec::{push_new, quote};
use crate::system::{Machine, below, disk};

/// `None` if a bound or a path can't be written in a command.
pub(super) fn install(
    machine: &Machine,
    installer: &Installer,
    packages: &[Wanted],
) -> Option<String> {
    let mut words = Vec::new();
    for (sdk, package) in packages {
        push_new(
            &mut words,
            quote(&format!("{}{}", package.name, bounds_for(sdk, package)?)),
        );
    }
    let words = words.join(" ");
    match installer {
        Installer::Pip(prefix) => with_pip(machine, prefix, packages, &words),
        Installer::NewVenv(prefix) => in_new_venv(prefix, &words),
        Installer::Project {
            tool,
            project,
            manager,
        } => {
            let state = if installer.makes_environment(machine) {
                in_project::State::Fresh
            } else {
                in_project::State::Synced
            };
            in_project::command(machine, tool, project, *manager, state, packages)
        }
        Installer::Conda(prefix) => {
            let mut tools = ["conda", "mamba", "micromamba"].into_iter();
            let tool = tools
                .find(|tool| machine.env.which(tool).is_some())
                .unwrap_or("conda");
            Some(format!(
                "{tool} install -y -p {} -c conda-forge {words}",
                word(prefix)?
            ))
        }
        Installer::Apt { .. } => {
            let sudo = machine.env.which("sudo").map_or("", |_| "sudo ");
            Some(format!("{sudo}apt-get install -y {words}"))
        }
    }
}

/// For a command that puts its wheels over whatever is there.
fn no_deps(packages: &[Wanted]) -> &'static str {
    if packages
        .iter()
        .any(|(_, package)| package.needs_dependencies)
    {
        ""
    } else {
        " --no-deps"
    }
}

fn in_new_venv(prefix: &Path, words: &str) -> Option<String> {
    let (python, in_venv) = if cfg!(windows) {
        ("py", "Scripts/python")
    } else {
        ("python3", "bin/python")
    };
    let mut install = format!(
        "{} -m pip install {words}",
        shell::program(&below(prefix, in_venv))?
    );
    // With no project known, only an active environment is searched.
    if !prefix.is_absolute() && !cfg!(windows) {
        install += " && . .venv/bin/activate";
    }
    Some(shell::and(
        &format!("{python} -m venv {}", word(prefix)?),
        &install,
    ))
}

fn with_pip(machine: &Machine, prefix: &Path, packages: &[Wanted], words: &str) -> Option<String> {
    let is_installed = |name: &str| is_installed(machine, prefix, name);
    let pythons =
        ["bin/python", "Scripts/python.exe", "python.exe"].map(|python| below(prefix, python));
    let Some(python) = pythons.iter().find(|python| python.is_file()) else {
        return without_python(machine, prefix, &format!("{words}{}", no_deps(packages)));
    };
    let (pip, uninstall, place) = if is_installed("pip") {
        (
            format!("{} -m pip", shell::program(python)?),
            "uninstall -y",
            String::new(),
        )
    } else if is_made_by_uv(prefix) {
        (
            "uv pip".to_owned(),
            "uninstall",
            format!(" --python {}", word(python)?),
        )
    } else {
        // With no pip of its own, any other can put the files there.
        (
            format!(
                "{} -m pip --python {}",
                if cfg!(windows) { "py" } else { "python3" },
                word(python)?
            ),
            "uninstall -y",
            String::new(),
        )
    };
    // pip believes its records, though the files may be gone or be another wheel's.
    let mut again = String::new();
    if packages
        .iter()
        .any(|(_, package)| is_installed(&package.name))
    {
        again = format!(" --force-reinstall{}", no_deps(packages));
    }
    let install = format!("{pip} install {words}{again}{place}");
    let mut replaced = packages.iter().filter_map(|(_, package)| package.replaces);
    Some(match replaced.find(|name| is_installed(name)) {
        Some(name) => shell::and(&format!("{pip} {uninstall} {name}{place}"), &install),
        None => install,
    })
}

/// For a folder that is shaped like an environment, and has no Python.
fn without_python(machine: &Machine, prefix: &Path, words: &str) -> Option<String> {
    let (python, usual) = if cfg!(windows) {
        ("py", "Lib/site-packages")
    } else {
        ("python3", "lib/python3/site-packages")
    };
    let site = machine.site_packages_in(prefix).into_iter().next();
    let site = site.unwrap_or_else(|| below(prefix, usual));
    let place = match disk::strip(&site, "lib/python3.*/*") {
        Some(_) => format!("--ignore-installed --prefix {}", word(prefix)?),
        None => format!("--upgrade --target {}", word(&site)?),
    };
    Some(format!("{python} -m pip install {words} {place}"))
}
