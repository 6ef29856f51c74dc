//! The command that has an installer install some packages.

use std::path::Path;

use super::installer::Installer;
use super::shell::{self, word};
use crate::inspect::read_text;
use crate::machine::Machine;
use crate::machine::disk::{self, below};
use crate::machine::project::{ProjectTool, is_made_by_uv};
use crate::sdk::{Manager, Package, Sdk};
use crate::text::{push_new, quote};

/// Packages to install.
struct Shopping<'a> {
    machine: &'a Machine,
    packages: Vec<&'a Package>,
    /// Each with its bounds, as words of a command.
    words: String,
}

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
    let shopping = Shopping {
        machine,
        packages: packages.iter().map(|(_, package)| package).collect(),
        words: words.join(" "),
    };
    let words = &shopping.words;
    match installer {
        Installer::Pip(prefix) => shopping.with_pip(prefix),
        Installer::NewVenv(prefix) => shopping.in_new_venv(prefix),
        Installer::Project { tool, dir, manager } => shopping.in_project(*tool, dir, *manager),
        Installer::Conda(prefix) => {
            let tool = ["conda", "mamba", "micromamba"]
                .into_iter()
                .find(|tool| machine.env.which(tool).is_some());
            Some(format!(
                "{} install -y -p {} -c conda-forge {words}",
                tool.unwrap_or("conda"),
                word(prefix)?
            ))
        }
        Installer::Apt { .. } => {
            let sudo = if machine.env.which("sudo").is_some() {
                "sudo "
            } else {
                ""
            };
            Some(format!("{sudo}apt-get install -y {words}"))
        }
    }
}

/// A package's name without its extras.
fn bare(name: &str) -> &str {
    name.split('[').next().unwrap_or(name)
}

impl Shopping<'_> {
    /// Whether the environment at `prefix` has a record of the wheel `name`.
    fn is_installed(&self, prefix: &Path, name: &str) -> bool {
        let pattern = format!("{}-*.dist-info", bare(name).replace('-', "_"));
        self.machine
            .site_packages_in(prefix)
            .iter()
            .any(|site| !self.machine.glob(site, &pattern).is_empty())
    }

    /// The wheels that own the same files as those to install.
    fn replaced(&self) -> impl Iterator<Item = &'static str> {
        self.packages.iter().filter_map(|package| package.replaces)
    }

    /// For a command that puts its wheels over whatever is there.
    fn no_deps(&self) -> &'static str {
        if self
            .packages
            .iter()
            .any(|package| package.needs_dependencies)
        {
            ""
        } else {
            " --no-deps"
        }
    }

    fn in_new_venv(&self, prefix: &Path) -> Option<String> {
        let (python, own) = if cfg!(windows) {
            ("py", "Scripts/python")
        } else {
            ("python3", "bin/python")
        };
        let mut install = format!(
            "{} -m pip install {}",
            shell::program(&below(prefix, own))?,
            self.words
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

    fn with_pip(&self, prefix: &Path) -> Option<String> {
        let pythons =
            ["bin/python", "Scripts/python.exe", "python.exe"].map(|python| below(prefix, python));
        let Some(python) = pythons.iter().find(|python| python.is_file()) else {
            return self.without_python(prefix);
        };

        let (pip, uninstall, place) = if self.is_installed(prefix, "pip") {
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
                format!("python3 -m pip --python {}", word(python)?),
                "uninstall -y",
                String::new(),
            )
        };
        // pip believes its records, though the files may be gone or be another wheel's.
        let mut again = String::new();
        if self
            .packages
            .iter()
            .any(|package| self.is_installed(prefix, &package.name))
        {
            again = format!(" --force-reinstall{}", self.no_deps());
        }
        let install = format!("{pip} install {}{again}{place}", self.words);
        Some(
            match self.replaced().find(|name| self.is_installed(prefix, name)) {
                Some(name) => shell::and(&format!("{pip} {uninstall} {name}{place}"), &install),
                None => install,
            },
        )
    }

    /// For a folder that is shaped like an environment, and has no Python.
    fn without_python(&self, prefix: &Path) -> Option<String> {
        let usual = if cfg!(windows) {
            "Lib/site-packages"
        } else {
            "lib/python3/site-packages"
        };
        let site = self
            .machine
            .site_packages_in(prefix)
            .into_iter()
            .next()
            .unwrap_or_else(|| below(prefix, usual));
        let place = match disk::strip(&site, "lib/python3.*/*") {
            Some(_) => format!("--ignore-installed --prefix {}", word(prefix)?),
            None => format!("--upgrade --target {}", word(&site)?),
        };
        let python = if cfg!(windows) { "py" } else { "python3" };
        Some(format!(
            "{python} -m pip install {}{} {place}",
            self.words,
            self.no_deps()
        ))
    }

    fn in_project(&self, tool: ProjectTool, dir: &Path, manager: Manager) -> Option<String> {
        let (program, option, kind) = match (tool, manager) {
            (ProjectTool::Uv, _) => ("uv", "--project", ""),
            (ProjectTool::Poetry, _) => ("poetry", "--directory", ""),
            (ProjectTool::Pixi, Manager::Pip) => ("pixi", "--manifest-path", " --pypi"),
            (ProjectTool::Pixi, _) => ("pixi", "--manifest-path", ""),
        };
        let place = format!("{option} {}", word(dir)?);
        let mut command = format!("{program} add{kind} {} {place}", self.words);
        if tool == ProjectTool::Uv {
            let prefix = self.machine.uv_environment(dir);
            for package in self
                .packages
                .iter()
                .filter(|package| self.is_installed(&prefix, &package.name))
            {
                command += &format!(
                    " --upgrade-package {0} --reinstall-package {0}",
                    bare(&package.name)
                );
            }
        }
        let manifest: String = ["pixi.toml", "pyproject.toml"]
            .iter()
            .filter_map(|name| read_text(&dir.join(name)))
            .collect();
        let lists = |name: &str| {
            manifest
                .split(|c: char| !c.is_alphanumeric() && !"-_".contains(c))
                .any(|listed| listed == name)
        };
        if let Some(name) = self.replaced().find(|name| lists(name)) {
            command = shell::and(&format!("{program} remove{kind} {name} {place}"), &command);
        }
        // pixi takes wheels only where it has a Python.
        if !kind.is_empty() && !lists("python") && !lists("requires-python") {
            command = shell::and(&format!("pixi add python {place}"), &command);
        }
        Some(command)
    }
}
