//! uv.

use std::path::Path;

use super::{Group, Subcommand, Tool, pyproject};
use crate::formats::read_text;
use crate::spec::Manager;

pub(super) static TOOL: Tool = Tool {
    program: "uv",
    markers: &["uv.lock"],
    is_configured: |pyproject| pyproject.get("tool.uv").exists(),
    table: "tool.uv",
    manifest: None,
    dependencies: |table| {
        pyproject::in_list(
            table.get("dev-dependencies"),
            Group::Named("dev".to_owned()),
        )
    },
    lock_file: "uv.lock",
    locked: super::locked_packages,
    managers: &[(Manager::Pip, "")],
    project_option: "--project",
    sync: "sync",
    group_option: |group, subcommand| match (group, subcommand) {
        (Group::Main, _) => None,
        (Group::Extra(_), Subcommand::Sync) => Some("--extra {}"),
        (Group::Extra(_), _) => Some("--optional {}"),
        (Group::Named(_), _) => Some("--group {}"),
    },
    reinstall_option: Some("--reinstall-package"),
};

/// Whether uv has made the virtual environment at `prefix`.
pub(crate) fn has_made(prefix: &Path) -> bool {
    let settings = read_text(&prefix.join("pyvenv.cfg")).unwrap_or_default();
    let mut pairs = settings.lines().filter_map(|line| line.split_once('='));
    pairs.any(|(key, _)| key.trim() == "uv")
}
