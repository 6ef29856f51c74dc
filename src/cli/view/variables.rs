//! The variables that lead other build scripts to a view, and their spellings for `sh` and Cargo.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::layout::{BINDING, has};
use super::{View, crates};
use crate::formats::read_text;
use crate::resolve::Selection;
use crate::resolve::sources::view::{RECORD, folder_of};
use crate::spec::{ViewValue, sdk};
use crate::system::{Machine, disk, folders as folders_in};

/// What becomes of one variable.
pub(super) enum Change {
    Set(OsString),
    /// `dirs` go in front of its list, and `stale` leave it.
    Prepend {
        dirs: Vec<PathBuf>,
        stale: Vec<PathBuf>,
    },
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

pub(super) fn of(
    machine: &Machine,
    selection: &Selection,
    view: &View,
    command: &[OsString],
) -> Variables {
    let mut members: Vec<_> = selection.direct_members().collect();
    members.sort_by_key(|member| member.sdk().name);
    let path = |sdk: &str, below: &str| {
        let path: PathBuf = Path::new(sdk).join(below).components().collect();
        has(&view.entries, &path).then(|| view.dir.join(path))
    };
    let mut variables = Variables::new();
    for member in &members {
        let sdk = member.sdk();
        let root_name = sdk.variable("ROOT");
        let is_in_a_view = std::env::var_os(&root_name)
            .is_some_and(|root| folder_of(machine, root.as_ref()).is_some());
        let root = [(&*root_name, ViewValue::Path(""))];
        for (name, rule) in root.iter().chain(sdk.view.variables) {
            let value: Option<OsString> = match *rule {
                ViewValue::Path(below) => path(sdk.name, below).map(Into::into),
                ViewValue::MainLibrary => Some(member.install.main.path.clone().into()),
                ViewValue::Text(text) => Some(text.into()),
                ViewValue::Define { name: wanted, .. } => member
                    .defines
                    .iter()
                    .find(|(defined, _)| *defined == wanted)
                    .map(|(_, value)| value.into()),
                ViewValue::CrateRelease {
                    package,
                    prefix,
                    number,
                } => {
                    let for_crate = || {
                        crates::release_for(
                            machine,
                            command,
                            package,
                            prefix,
                            number(member.install.version.as_ref()?),
                        )
                    };
                    match machine.env.peek(name) {
                        Some(users) if !is_in_a_view => Some(users),
                        _ => for_crate().map(|release| release.to_string().into()),
                    }
                }
                ViewValue::Gpu(spell) => machine.settings.gpu.map(|gpu| spell(gpu).into()),
                ViewValue::Unset => None,
            };
            let old = std::env::var_os(name);
            let is_stale = match rule {
                ViewValue::Unset => true,
                ViewValue::CrateRelease { .. } => is_in_a_view && old.is_some(),
                _ => old.is_some_and(|old| folder_of(machine, old.as_ref()).is_some()),
            };
            match value {
                Some(value) => variables.push((name.to_string(), Change::Set(value))),
                None if is_stale => variables.push((name.to_string(), Change::Unset)),
                None => {}
            }
        }
    }
    for (name, folders) in LISTS {
        let dirs = members.iter().flat_map(|member| {
            folders
                .iter()
                .filter_map(|below| path(member.sdk().name, below))
        });
        let dirs: Vec<PathBuf> = dirs.collect();
        // The views of other SDKs stay, as under a nested `run`.
        let is_replaced = |view: &Path| {
            members
                .iter()
                .any(|member| view.ends_with(member.sdk().name))
        };
        let mut stale = folders_in(std::env::var_os(name));
        stale.retain(|dir| folder_of(machine, dir).is_some_and(is_replaced));
        if !dirs.is_empty() || !stale.is_empty() {
            variables.push((name.to_owned(), Change::Prepend { dirs, stale }));
        }
    }
    let archives = members
        .iter()
        .filter(|member| member.has(sdk::STATIC))
        .filter_map(|member| path(member.sdk().name, "lib"));
    variables.extend(rustflags(machine, archives.collect()));
    variables
}

/// rustc looks for a crate's `static=` library itself, and in no folder of `LIBRARY_PATH`.
fn rustflags(machine: &Machine, dirs: Vec<PathBuf>) -> Option<(String, Change)> {
    const SEARCH: &str = "-Lnative=";
    dirs.first()?;
    // Cargo adds the second variable to the flags in its configuration, and heeds neither beside the first.
    let name = if std::env::var_os("RUSTFLAGS").is_some() {
        "RUSTFLAGS"
    } else {
        "CARGO_BUILD_RUSTFLAGS"
    };
    let old = std::env::var(name).unwrap_or_default();
    let is_of_a_view = |flag: &&str| {
        flag.strip_prefix(SEARCH)
            .is_some_and(|dir| folder_of(machine, dir.as_ref()).is_some())
    };
    let mut flags = Vec::from_iter(
        old.split_whitespace()
            .filter(|flag| !is_of_a_view(flag))
            .map(str::to_owned),
    );
    flags.extend(
        dirs.iter()
            .map(|dir| format!("{SEARCH}{}", dir.display()))
            .filter(|flag| !flag.contains(char::is_whitespace)),
    );
    Some((name.to_owned(), Change::Set(flags.join(" ").into())))
}

/// The variables of `machine`, less those that an earlier `mlfind env` has set on no variable's word.
/// `None` if there are none such.
pub(super) fn without_earlier_views(machine: &Machine) -> Option<Vec<(OsString, OsString)>> {
    let mut variables = machine.env.all();
    let count = variables.len();
    for sdk in sdk::ALL {
        let root = sdk.variable("ROOT");
        let Some(dir) = machine.env.peek(&root).map(PathBuf::from) else {
            continue;
        };
        let Some(view) = folder_of(machine, &dir).filter(|view| !view.join(BINDING).exists())
        else {
            continue;
        };
        let record = read_text(&view.join(RECORD)).unwrap_or_default();
        let main = Path::new(record.lines().next().unwrap_or_default());
        variables.retain(|(name, value)| {
            let is_views = *name == *root || sdk.variables.places.iter().any(|place| name == place);
            let path = Path::new(value);
            let is_main = || {
                path == main || disk::real(main).is_ok_and(|real| real == path) || !path.exists()
            };
            !(is_views && (path.starts_with(view) || is_main()))
        });
    }
    (variables.len() < count).then_some(variables)
}

impl Change {
    /// The value that the variable `name` gets.
    pub(super) fn value(&self, name: &str) -> Option<OsString> {
        match self {
            Change::Set(value) => Some(value.clone()),
            Change::Prepend { dirs, stale } => {
                let old = std::env::var_os(name).filter(|old| !old.is_empty());
                let others = old
                    .iter()
                    .flat_map(std::env::split_paths)
                    .filter(|dir| !stale.contains(dir));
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
            Change::Prepend { dirs, stale } if stale.is_empty() => {
                let dirs = quoted(name, std::env::join_paths(dirs).unwrap_or_default())?;
                format!("export {name}={dirs}\"${{{name}:+:${name}}}\"\n")
            }
            _ => match change.value(name) {
                Some(value) => format!("export {name}={}\n", quoted(name, value)?),
                None => format!("unset {name}\n"),
            },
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
