//! The dependencies in `pyproject.toml` that do not belong to one tool.

use super::toml_file::Toml;
use super::{Dependency, Group, normalized};
use crate::spec::{Manager, VersionReq};

pub(super) fn dependencies(pyproject: Toml) -> Vec<Dependency> {
    let mut all = in_list(pyproject.get("project.dependencies"), Group::Main);
    for (name, list) in pyproject.get("project.optional-dependencies").entries() {
        all.extend(in_list(list, Group::Extra(name.to_owned())));
    }
    for (name, list) in pyproject.get("dependency-groups").entries() {
        all.extend(in_list(list, Group::Named(name.to_owned())));
    }
    // pixi takes its Python from here too.
    if let Some(bounds) = pyproject.get("project.requires-python").text() {
        all.push(Dependency {
            name: "python".to_owned(),
            manager: Manager::Conda,
            extras: Vec::new(),
            bounds: bounds.parse().ok(),
            group: Group::Main,
            is_conditional: false,
        });
    }
    all
}

pub(super) fn in_list(list: Toml, group: Group) -> Vec<Dependency> {
    list.texts()
        .into_iter()
        .map(|text| Dependency::parse(text, group.clone()))
        .collect()
}

impl Dependency {
    /// Reads a text such as `onnxruntime-gpu[cuda] >= 1.20; sys_platform == 'linux'`.
    pub(crate) fn parse(text: &str, group: Group) -> Dependency {
        let is_conditional = text.contains(';');
        let text = text.split(';').next().unwrap_or(text).trim();
        let name_end = text.find(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
        let (name, rest) = text.split_at(name_end.unwrap_or(text.len()));
        let bracketed = rest
            .trim_start()
            .strip_prefix('[')
            .and_then(|rest| rest.split_once(']'));
        let (extras, bounds) = bracketed.unwrap_or(("", rest));
        Dependency {
            name: normalized(name),
            manager: Manager::Pip,
            extras: extras
                .split(',')
                .map(normalized)
                .filter(|extra| !extra.is_empty())
                .collect(),
            bounds: bounds.trim().trim_matches(['(', ')']).parse().ok(),
            group,
            is_conditional,
        }
    }
}

/// Reads a table as Poetry and pixi write them: `onnxruntime = "1.23.*"`, or
/// `onnxruntime = { version = "^1.20" }`.
pub(super) fn in_table(table: Toml, manager: Manager, group: Group) -> Vec<Dependency> {
    let bounds = |text: &str| -> Option<VersionReq> {
        if text.trim_start().starts_with(|c: char| c.is_ascii_digit()) {
            format!("=={text}").parse().ok()
        } else {
            text.parse().ok()
        }
    };
    let read = |(name, value): (&str, Toml)| Dependency {
        name: normalized(name),
        manager,
        extras: value
            .get("extras")
            .texts()
            .into_iter()
            .map(normalized)
            .collect(),
        bounds: value
            .text()
            .or(value.get("version").text())
            .and_then(bounds),
        group: group.clone(),
        is_conditional: !value.items().is_empty()
            || ["markers", "platform", "python", "optional"]
                .iter()
                .any(|key| value.get(key).exists()),
    };
    table.entries().into_iter().map(read).collect()
}
