//! Poetry.

use super::pyproject::in_table;
use super::toml_file::Toml;
use super::{Dependency, Group, Subcommand, Tool};
use crate::spec::Manager;

pub(super) static TOOL: Tool = Tool {
    program: "poetry",
    markers: &["poetry.lock"],
    is_configured: |pyproject| {
        let backend = pyproject.get("build-system.build-backend").text();
        pyproject.get("tool.poetry").exists() || backend == Some("poetry.core.masonry.api")
    },
    table: "tool.poetry",
    manifest: None,
    dependencies,
    lock_file: "poetry.lock",
    locked: super::locked_packages,
    managers: &[(Manager::Pip, "")],
    project_option: "--directory",
    sync: "install --no-root",
    group_option: |group, subcommand| match (group, subcommand) {
        (Group::Main, _) | (Group::Extra(_), Subcommand::Remove) => None,
        (Group::Extra(_), Subcommand::Sync) => Some("--extras {}"),
        (Group::Extra(_), Subcommand::Add) => Some("--optional {}"),
        (Group::Named(_), Subcommand::Sync) => Some("--with {}"),
        (Group::Named(_), _) => Some("--group {}"),
    },
    reinstall_option: None,
};

fn dependencies(poetry: Toml) -> Vec<Dependency> {
    let mut all = in_table(poetry.get("dependencies"), Manager::Pip, Group::Main);
    for (name, group) in poetry.get("group").entries() {
        all.extend(in_table(
            group.get("dependencies"),
            Manager::Pip,
            Group::Named(name.to_owned()),
        ));
    }
    all
}
