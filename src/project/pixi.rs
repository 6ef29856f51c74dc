//! pixi. Its tables are in `pixi.toml`, or under `tool.pixi` in `pyproject.toml`.

use std::path::Path;

use super::pyproject::in_table;
use super::toml_file::Toml;
use super::{Dependency, Group, Subcommand, Tool};
use crate::sdk::Manager;

pub(super) static TOOL: Tool = Tool {
    program: "pixi",
    markers: &["pixi.toml"],
    is_configured: |pyproject| pyproject.get("tool.pixi").exists(),
    dependencies,
    lock_file: None,
    managers: &[(Manager::Conda, ""), (Manager::Pip, " --pypi")],
    project_option: "--manifest-path",
    sync: "install",
    // `install` takes environments, which need not be named like their features.
    group_option: |group, subcommand| match (group, subcommand) {
        (Group::Main, _) => None,
        (_, Subcommand::Sync) => Some("--all"),
        _ => Some("--feature {}"),
    },
    reinstall_option: None,
};

fn dependencies(dir: &Path, pyproject: Toml) -> Vec<Dependency> {
    let mut all = Toml::read(&dir.join("pixi.toml"), in_manifest);
    all.extend(in_manifest(pyproject.get("tool.pixi")));
    // pixi takes its Python from `requires-python` too.
    if let Some(bounds) = pyproject.get("project.requires-python").text() {
        all.push(Dependency {
            name: "python".to_owned(),
            manager: Manager::Conda,
            extras: Vec::new(),
            bounds: bounds.parse().ok(),
            group: Group::Main,
        });
    }
    all
}

fn in_manifest(manifest: Toml) -> Vec<Dependency> {
    let mut features = vec![(Group::Main, manifest)];
    for (name, feature) in manifest.get("feature").entries() {
        features.push((Group::Named(name.to_owned()), feature));
    }
    let mut all = Vec::new();
    for (group, feature) in features {
        let targets = feature.get("target").entries().into_iter();
        for tables in [feature]
            .into_iter()
            .chain(targets.map(|(_, target)| target))
        {
            all.extend(in_table(
                tables.get("dependencies"),
                Manager::Conda,
                group.clone(),
            ));
            all.extend(in_table(
                tables.get("pypi-dependencies"),
                Manager::Pip,
                group.clone(),
            ));
        }
    }
    all
}
