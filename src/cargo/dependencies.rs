//! What a build script passes to those of its dependents, and gets from those of its dependencies.
//! Cargo carries this metadata only from a direct dependency that has a `links` key.

use std::fmt;
use std::path::PathBuf;

use super::directives::Directives;
use crate::error::Error;
use crate::machine::disk::parent;
use crate::machine::env::Env;
use crate::runtime::record::{Entry, Record};
use crate::sdk::Sdk;
use crate::select::Selected;
use crate::text::{one_line, push_new, show};

/// In a value, this parts the groups.
const BETWEEN_GROUPS: &str = "\t";
/// In a value, this parts the items of a group.
const BETWEEN_ITEMS: &str = "\x1f";

/// All that one build script passes on, its dependencies' share included.
#[derive(Clone, Default)]
pub(super) struct Inherited {
    pub(super) record: Record,
    /// The linker's arguments, in groups that belong together.
    pub(super) args: Vec<Vec<String>>,
    pub(super) run_path: Vec<String>,
    /// Folders of staged libraries with plain names, for a program that has the run path.
    pub(super) plain_dirs: Vec<String>,
    pub(super) choices: Vec<Choice>,
}

/// The install that one crate has chosen for one SDK.
#[derive(Clone, PartialEq)]
pub(super) struct Choice {
    package: String,
    entry: Entry,
    /// The main library.
    pub(super) path: PathBuf,
}

impl Inherited {
    /// What the direct dependencies have passed on. `None` if none of them uses mlfind.
    pub(super) fn of_dependencies(env: &Env) -> Option<Inherited> {
        let mut keys: Vec<String> = env
            .all()
            .into_iter()
            .filter_map(|(name, _)| name.into_string().ok())
            .collect();
        keys.retain(|key| key.starts_with("DEP_") && key.ends_with("_MLFIND_BUILT"));
        keys.sort();
        let each = keys
            .iter()
            .map(|key| Inherited::read(env, key.trim_end_matches("MLFIND_BUILT")));
        each.reduce(|mut all, next| {
            all.add(next);
            all
        })
    }

    fn read(env: &Env, prefix: &str) -> Inherited {
        let value = |key: &str| {
            env.peek(&format!("{prefix}{key}"))
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        let list = |key: &str, separator: &str| -> Vec<String> {
            value(key)
                .split(separator)
                .filter(|item| !item.is_empty())
                .map(str::to_owned)
                .collect()
        };
        let items = |group: &String| group.split(BETWEEN_ITEMS).map(str::to_owned).collect();
        Inherited {
            record: Record::parse(&value("MLFIND_BUILT")),
            args: list("MLFIND_ARGS", BETWEEN_GROUPS)
                .iter()
                .map(items)
                .collect(),
            run_path: list("RPATH", ":"),
            plain_dirs: list("MLFIND_PLAIN", BETWEEN_GROUPS),
            choices: list("MLFIND_CHOICES", BETWEEN_GROUPS)
                .iter()
                .filter_map(|group| Choice::parse(group))
                .collect(),
        }
    }

    /// Adds what `other` has and this lacks.
    pub(super) fn add(&mut self, other: Inherited) {
        fn add_new<T: PartialEq>(list: &mut Vec<T>, more: Vec<T>) {
            for item in more {
                push_new(list, item);
            }
        }
        self.record.add(&other.record);
        add_new(&mut self.args, other.args);
        add_new(&mut self.run_path, other.run_path);
        add_new(&mut self.plain_dirs, other.plain_dirs);
        add_new(&mut self.choices, other.choices);
    }

    pub(super) fn publish(&self, directives: &mut Directives) {
        let args: Vec<String> = self
            .args
            .iter()
            .map(|group| group.join(BETWEEN_ITEMS))
            .collect();
        let items = |choice: &Choice| {
            [
                choice.package.clone(),
                choice.entry.to_string(),
                show(&choice.path),
            ]
            .join(BETWEEN_ITEMS)
        };
        let choices: Vec<String> = self.choices.iter().map(items).collect();
        directives.set("mlfind_built", &self.record.to_string());
        directives.set("mlfind_args", &args.join(BETWEEN_GROUPS));
        directives.set("mlfind_plain", &self.plain_dirs.join(BETWEEN_GROUPS));
        directives.set("mlfind_choices", &choices.join(BETWEEN_GROUPS));
        directives.set("rpath", &self.run_path.join(":"));
    }
}

/// Fails if two of these are different installs of one SDK, since a process can hold only one.
pub(super) fn check_agreement(choices: &[Choice]) -> Result<(), Error> {
    for (index, later) in choices.iter().enumerate() {
        let differs = |earlier: &&Choice| {
            earlier.sdk() == later.sdk() && earlier.install_key() != later.install_key()
        };
        let Some(earlier) = choices[..index].iter().find(differs) else {
            continue;
        };

        let sdk = later.sdk();
        let requirements = [earlier, later].map(|choice| &choice.entry.requirement);
        let mut text = format!(
            "two crates chose different installs of {}, and a program can hold only one",
            sdk.title
        );
        for choice in [earlier, later] {
            text += &format!("\n  {choice}: {}", show(&choice.path));
        }
        let fix = match requirements[0].merge(requirements[1]) {
            Ok(both) => format!(
                "set {} to one install that meets {both}",
                sdk.variable("ROOT")
            ),
            Err(error) => format!("change the requirement of one crate: {error}"),
        };
        return Err(Error::incompatible(text).with_fixes(vec![fix]));
    }
    Ok(())
}

impl Choice {
    pub(super) fn of(selected: &Selected, env: &Env) -> Choice {
        let package = env
            .peek("CARGO_PKG_NAME")
            .unwrap_or_else(|| "a crate".into());
        Choice {
            package: one_line(&package.to_string_lossy()),
            entry: Entry::of(selected),
            path: selected.install.main.path.clone(),
        }
    }

    fn parse(group: &str) -> Option<Choice> {
        let mut items = group.split(BETWEEN_ITEMS);
        Some(Choice {
            package: items.next()?.to_owned(),
            entry: Entry::parse(items.next()?)?,
            path: items.next()?.into(),
        })
    }

    pub(super) fn sdk(&self) -> &'static Sdk {
        self.entry.requirement.sdk
    }

    /// The same for every choice of one install, whether of its archive or its shared library.
    pub(super) fn install_key(&self) -> String {
        format!(
            "{} {:?} {}",
            self.sdk().name,
            self.entry.version,
            show(parent(&self.path))
        )
    }

    /// What the linker is to say if another crate has chosen differently.
    pub(super) fn complaint(&self) -> String {
        let title = self.sdk().title;
        let variable = self.sdk().variable("ROOT");
        format!(
            "mlfind: two crates chose different installs of {title}. Make their requirements \
             agree, or set {variable}"
        )
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = self
            .entry
            .version
            .as_ref()
            .map_or_else(|| "an unknown version".to_owned(), ToString::to_string);
        write!(
            f,
            "{} asks for {} and links {version}",
            self.package, self.entry.requirement
        )
    }
}
