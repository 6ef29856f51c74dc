//! A Python extension that maturin builds on an SDK's wheels. It ships none of their files: its wheel
//! depends on those wheels, and its run path leads from the module to them.

use std::path::{Path, PathBuf};

use crate::formats::project::{Dependency, Group, PythonProject, normalized};
use crate::formats::read_text;
use crate::resolve::Selection;
use crate::spec::{Error, Manager, Sdk, Version, VersionReq, push_new, show};
use crate::system::{InstalledPackage, Machine, RunPath, disk, parent, site_packages};

pub(super) struct Extension {
    /// Its `pyproject.toml`.
    pub(super) manifest: PathBuf,
    /// How many folders below `site-packages` the module lies.
    depth: usize,
    /// The project's own environment.
    venv: PathBuf,
    pub(super) warning: Option<String>,
}

impl Extension {
    /// `None` unless maturin is building a module on wheels. It is an error if the module's own wheel
    /// would install without one of those.
    pub(super) fn of(machine: &Machine, selection: &Selection) -> Result<Option<Extension>, Error> {
        let is_possible = machine.extension_python().is_some()
            && machine.conventions().has_run_paths
            && machine.settings.run_path == RunPath::Absolute;
        let mut shipped = selection.load_plan.shipped();
        let site = shipped.find_map(|library| site_packages(&library.file.path));
        let (Some(site), true) = (site, is_possible) else {
            return Ok(None);
        };
        let of_maturin = |dir: &Path| {
            let project = machine.python_project(dir);
            Some((project.maturin.clone()?, project))
        };
        let at_or_above = |dir: &PathBuf| of_maturin(dir).or_else(|| of_maturin(parent(dir)));
        let Some((maturin, project)) = machine.project_dirs().iter().find_map(at_or_above) else {
            return Ok(None);
        };
        // Then maturin copies the libraries into the wheel.
        if maturin.auditwheel.as_deref() == Some("repair") {
            return Ok(None);
        }
        let manifest = project.dir.join("pyproject.toml");
        let lines = missing_dependencies(machine, selection, &project, site);
        if !lines.is_empty() {
            let text = format!(
                "this Python extension would not import where only its own dependencies are installed: it links the libraries of {}",
                lines.join(", ")
            );
            return Err(Error::incompatible(text).with_fixes(vec![
                format!("put {} in `dependencies` under [project] in {}", lines.join(", "), show(&manifest)),
                "set auditwheel = \"repair\" under [tool.maturin], so that `maturin build` copies the libraries in".to_owned(),
            ]));
        }
        let warning = "`maturin build` will copy the SDK into this wheel, which depends on it already; fix: set auditwheel = \"skip\" under [tool.maturin]";
        Ok(Some(Extension {
            manifest,
            // A module with no package gets one of its own name.
            depth: maturin.module_name.matches('.').count().max(1),
            venv: machine.uv_environment(&project.dir),
            warning: maturin.auditwheel.is_none().then(|| warning.to_owned()),
        }))
    }

    /// The way from the installed module to `path`, if that is in a wheel.
    pub(super) fn way_to(&self, path: &Path) -> Option<String> {
        let inside = path.strip_prefix(site_packages(path)?).ok()?;
        Some(format!("{}{}", "../".repeat(self.depth), inside.display()))
    }

    /// Where a module that was left in the source tree, as by `maturin develop`, finds the folder `dir` of
    /// a wheel. pip and uv build in an environment that they then delete, so there it is the project's.
    pub(super) fn while_developing(&self, dir: &Path) -> Option<String> {
        let site = site_packages(dir)?;
        let prefix = disk::strip(site, "lib*/python*/site-packages").unwrap_or(site);
        let is_temporary = |name: &str| name.starts_with(".tmp") || name.contains("build-env-");
        let mut last_names = prefix.iter().rev().take(2);
        if !last_names.any(|name| is_temporary(&name.to_string_lossy())) {
            return dir.to_str().map(str::to_owned);
        }
        let lasting = self.venv.join(dir.strip_prefix(prefix).ok()?);
        self.venv.is_dir().then_some(lasting.to_str()?.to_owned())
    }
}

/// A line for `project.dependencies`, for each wheel that the module loads and that installing it may not
/// bring in a release that will do.
fn missing_dependencies(
    machine: &Machine,
    selection: &Selection,
    project: &PythonProject,
    site: &Path,
) -> Vec<String> {
    let wheels = machine.wheels_in(site);
    let listed = Vec::from_iter(
        project
            .dependencies
            .iter()
            .filter(|listed| listed.group == Group::Main && listed.manager == Manager::Pip),
    );
    let mut lines = Vec::new();
    for member in &selection.members {
        for file in &member.files {
            let is_loaded = selection
                .load_plan
                .shipped()
                .any(|library| library.file.is(&file.file));
            let mut owners = member
                .install
                .packages
                .iter()
                .filter(|wheel| is_loaded && wheel.lists(&file.file) == Some(true));
            let Some((wheel, bounds)) =
                owners.find_map(|wheel| Some((wheel, bounds_for(member.sdk(), wheel)?)))
            else {
                continue;
            };
            let is_met = match listed.iter().find(|listed| listed.name == wheel.name) {
                Some(listed) => listed
                    .bounds
                    .as_ref()
                    .is_none_or(|listed| listed.implies(&bounds.0)),
                None => listed
                    .iter()
                    .any(|listed| brings(&wheels, listed, &wheel.name)),
            };
            if !is_met {
                push_new(&mut lines, format!("\"{}{}\"", wheel.name, bounds.1));
            }
        }
    }
    lines
}

/// The releases of `wheel` whose files have the same names, and the bounds to write for them. A toolkit's
/// names change with each major version, and those of other SDKs may change with any release.
fn bounds_for(sdk: &'static Sdk, wheel: &InstalledPackage) -> Option<(VersionReq, String)> {
    let version = wheel.version.as_ref()?;
    let major = version.part(0);
    if !sdk.is_toolkit() && sdk.built_on.is_none() {
        let release = VersionReq::series(version.release());
        Some((release, format!("=={}", Version::of(version.release()))))
    } else if sdk.is_toolkit() && wheel.name.ends_with(char::is_numeric) {
        // The wheel's own name has the toolkit's major version.
        Some((VersionReq::default(), format!(">={version}")))
    } else {
        Some((
            VersionReq::series(&[major]),
            format!(">={version},<{}", major + 1),
        ))
    }
}

/// Whether installing `listed` installs the wheel `name` too, by what the installed wheels require.
fn brings(wheels: &[InstalledPackage], listed: &Dependency, name: &str) -> bool {
    let mut reached = vec![(listed.name.clone(), listed.extras.clone())];
    let mut next = 0;
    while let Some((current, extras)) = reached.get(next).cloned() {
        next += 1;
        let wheel = wheels.iter().find(|wheel| wheel.name == current);
        let metadata = wheel
            .and_then(|wheel| read_text(&wheel.record.join("METADATA")))
            .unwrap_or_default();
        let lines = metadata.lines();
        for line in lines.filter_map(|line| line.strip_prefix("Requires-Dist:")) {
            let extra = line
                .split_once("extra ==")
                .and_then(|(_, rest)| rest.split(['"', '\'']).nth(1));
            if extra.is_none_or(|extra| extras.contains(&normalized(extra))) {
                let needed = Dependency::parse(line, Group::Main);
                push_new(&mut reached, (needed.name, needed.extras));
            }
        }
    }
    reached.iter().any(|(reached, _)| reached == name)
}
