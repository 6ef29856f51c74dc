//! The variables that lead other build scripts to a view, and their spellings for `sh` and Cargo.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::View;
use super::layout::has;
use crate::machine::Machine;
use crate::sdk::ViewValue;
use crate::solve::Selection;
use crate::sources::view::RECORD;

/// What becomes of one variable.
pub(super) enum Change {
    Set(OsString),
    /// These folders go in front of its list.
    Prepend(Vec<PathBuf>),
    Unset,
}

pub(super) type Variables = Vec<(String, Change)>;

/// Each list, with the folders of an SDK that go on it.
const LISTS: [(&str, &[&str]); 4] = [
    ("PATH", &["bin"]),
    ("PKG_CONFIG_PATH", &["lib/pkgconfig"]),
    ("CMAKE_PREFIX_PATH", &[""]),
    // This serves crates that name no folder, or only `/usr/local/cuda`.
    ("LIBRARY_PATH", &["lib", "lib/stubs"]),
];

pub(super) fn of(machine: &Machine, selection: &Selection, view: &View) -> Variables {
    let mut members: Vec<_> = selection.users_members().collect();
    members.sort_by_key(|member| member.sdk().name);
    let path = |sdk: &str, below: &str| {
        let path: PathBuf = Path::new(sdk).join(below).components().collect();
        has(&view.entries, &path).then(|| view.dir.join(path))
    };
    let mut variables = Variables::new();
    for member in &members {
        let sdk = member.sdk();
        let own = sdk.variable("ROOT");
        for (name, value) in [(&*own, ViewValue::Path(""))]
            .iter()
            .chain(sdk.view.variables)
        {
            let value: Option<OsString> = match *value {
                ViewValue::Path(below) => path(sdk.name, below).map(Into::into),
                ViewValue::MainLibrary => Some(member.install.main.path.clone().into()),
                ViewValue::Text(text) => Some(text.into()),
                ViewValue::Define { name: wanted, .. } => member
                    .defines
                    .iter()
                    .find(|(own, _)| *own == wanted)
                    .map(|(_, value)| value.into()),
                ViewValue::Version(spell) => users_own(machine, name, &own)
                    .or_else(|| Some(spell(member.install.version.as_ref()?).into())),
                ViewValue::Gpu(spell) => machine.settings.gpu.map(|gpu| spell(gpu).into()),
                ViewValue::Unset => {
                    variables.push((name.to_string(), Change::Unset));
                    None
                }
            };
            variables.extend(value.map(|value| (name.to_string(), Change::Set(value))));
        }
    }
    for (name, folders) in LISTS {
        let dirs = members.iter().flat_map(|member| {
            folders
                .iter()
                .filter_map(|below| path(member.sdk().name, below))
        });
        let dirs: Vec<PathBuf> = dirs.collect();
        if !dirs.is_empty() {
            variables.push((name.to_owned(), Change::Prepend(dirs)));
        }
    }
    variables
}

/// The value of `name`, unless an earlier view has set it, as it has the variable `root`.
fn users_own(machine: &Machine, name: &str, root: &str) -> Option<OsString> {
    let is_in_a_view = machine
        .env
        .peek(root)
        .is_some_and(|root| is_of_a_view(root.as_ref()));
    if is_in_a_view {
        None
    } else {
        machine.env.peek(name)
    }
}

fn is_of_a_view(dir: &Path) -> bool {
    dir.is_absolute()
        && dir
            .ancestors()
            .take(3)
            .any(|above| above.join(RECORD).exists())
}

impl Change {
    /// The value that the variable `name` gets. The folders of earlier views leave a list.
    pub(super) fn value(&self, name: &str) -> Option<OsString> {
        match self {
            Change::Set(value) => Some(value.clone()),
            Change::Prepend(dirs) => {
                let old = std::env::var_os(name).filter(|old| !old.is_empty());
                let others = old
                    .iter()
                    .flat_map(std::env::split_paths)
                    .filter(|dir| !is_of_a_view(dir));
                std::env::join_paths(dirs.iter().cloned().chain(others)).ok()
            }
            Change::Unset => None,
        }
    }
}

fn text(name: &str, value: OsString) -> Result<String, String> {
    value
        .into_string()
        .map_err(|_| format!("{name} would have a path that is not UTF-8; use `mlfind run`"))
}

/// For `eval` in `sh`, `bash` or `zsh`.
pub(super) fn for_shell(variables: &Variables) -> Result<String, String> {
    let quoted = |name: &str, value: OsString| {
        Ok::<_, String>(format!("'{}'", text(name, value)?.replace('\'', "'\\''")))
    };
    let line = |(name, change): &(String, Change)| {
        Ok(match change {
            Change::Set(value) => format!("export {name}={}\n", quoted(name, value.clone())?),
            Change::Prepend(dirs) => {
                let dirs = quoted(name, std::env::join_paths(dirs).unwrap_or_default())?;
                format!("export {name}={dirs}\"${{{name}:+:${name}}}\"\n")
            }
            Change::Unset => format!("unset {name}\n"),
        })
    };
    variables.iter().map(line).collect()
}

/// The table `[env]` of Cargo's configuration. It can't extend a list, so a list has this shell's
/// value too, and `PATH` is left out.
pub(super) fn for_cargo(variables: &Variables) -> Result<String, String> {
    let mut table = "[env]\n".to_owned();
    for (name, change) in variables.iter().filter(|(name, _)| name != "PATH") {
        table += &match change.value(name) {
            // A string of JSON is one of TOML too.
            Some(value) => format!(
                "{name} = {{ value = {}, force = true }}\n",
                serde_json::Value::from(text(name, value)?)
            ),
            None => format!("# {name} must not be set\n"),
        };
    }
    Ok(table)
}
