//! pixi. Its tables are in `pixi.toml`, or under `tool.pixi` in `pyproject.toml`.

use super::pyproject::in_table;
use super::toml_file::Toml;
use super::{Dependency, Group, Locked, Subcommand, Tool, normalized};
use crate::spec::{Manager, base_name};

pub(super) static TOOL: Tool = Tool {
    program: "pixi",
    markers: &["pixi.toml"],
    is_configured: |pyproject| pyproject.get("tool.pixi").exists(),
    table: "tool.pixi",
    manifest: Some("pixi.toml"),
    dependencies,
    lock_file: "pixi.lock",
    locked,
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

/// The lock is YAML, with a URL for each package. Its file is named like
/// `onnxruntime-cpp-1.24.2-h0_cpu.conda` or `onnxruntime-1.23.2-cp311-cp311-linux_x86_64.whl`.
fn locked(text: &str, wanted: &dyn Fn(&str) -> bool) -> Vec<Locked> {
    let package = |line: &str| {
        let (key, url) = line.split_once(": ")?;
        let file = base_name(url);
        let (name, version) = match key.trim_start() {
            "- conda" => file.rsplit_once('-')?.0.rsplit_once('-')?,
            "- pypi" => file
                .split_once('-')
                .and_then(|(name, rest)| Some((name, rest.split_once('-')?.0)))?,
            _ => return None,
        };
        let name = normalized(name);
        wanted(&name).then(|| Locked {
            name,
            version: version.replace("%2B", "+").parse().ok(),
        })
    };
    text.lines().filter_map(package).collect()
}

fn dependencies(manifest: Toml) -> Vec<Dependency> {
    let mut features = vec![(Group::Main, manifest)];
    for (name, feature) in manifest.get("feature").entries() {
        features.push((Group::Named(name.to_owned()), feature));
    }
    let mut all = Vec::new();
    for (group, feature) in features {
        let mut tables = vec![("", feature)];
        tables.extend(feature.get("target").entries());
        for (platform, table) in tables {
            for (key, manager) in [
                ("dependencies", Manager::Conda),
                ("pypi-dependencies", Manager::Pip),
            ] {
                for mut dependency in in_table(table.get(key), manager, group.clone()) {
                    dependency.is_conditional |= !platform.is_empty();
                    all.push(dependency);
                }
            }
        }
    }
    all
}
