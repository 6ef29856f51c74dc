//! The environment, as a value. Reading a variable is what makes Cargo watch it.

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::sync::Arc;

use super::trust;
use crate::spec::{Target, push_new};

/// Variables that stand in for those of the process.
pub(crate) type Supplied = Arc<[(OsString, OsString)]>;

/// The variables that one search sees.
#[derive(Clone)]
pub(crate) struct Env {
    pub(crate) supplied: Option<Supplied>,
    /// The names that were read, set or not, for Cargo to watch.
    pub(crate) read: Rc<RefCell<Vec<String>>>,
}

impl Env {
    /// `None` stands for the variables of the process. A privileged process has none: whoever
    /// started it chose them.
    pub(crate) fn new(mut supplied: Option<Supplied>) -> Self {
        if trust::is_privileged() {
            supplied.get_or_insert_default();
        }
        Env {
            supplied,
            read: Rc::default(),
        }
    }

    /// Reads a variable, and records that it was read. An empty one counts as unset.
    pub(crate) fn get(&self, name: &str) -> Option<OsString> {
        push_new(&mut self.read.borrow_mut(), name.to_owned());
        self.peek(name)
    }

    /// Reads without a record: for what Cargo sets, and for what differs between a shell and an
    /// editor, which would keep rebuilding each other's work.
    pub(crate) fn peek(&self, name: &str) -> Option<OsString> {
        let same = |key: &OsStr| key == name || cfg!(windows) && key.eq_ignore_ascii_case(name);
        let value = match &self.supplied {
            Some(variables) => variables
                .iter()
                .rfind(|(key, _)| same(key))
                .map(|(_, value)| value.clone()),
            None => std::env::var_os(name),
        };
        value.filter(|value| !value.as_encoded_bytes().trim_ascii().is_empty())
    }

    pub(crate) fn all(&self) -> Vec<(OsString, OsString)> {
        self.supplied.as_ref().map_or_else(
            || std::env::vars_os().collect(),
            |variables| variables.to_vec(),
        )
    }

    pub(crate) fn in_build_script(&self) -> bool {
        ["TARGET", "HOST", "OUT_DIR"]
            .iter()
            .all(|name| self.peek(name).is_some())
    }

    /// Those of `names` that are set, as they were spelled. Any name that is scoped to the target
    /// comes before every plain one.
    pub(crate) fn scoped(&self, names: &[&str], target: &Target) -> Vec<(String, OsString)> {
        let is_host = self
            .peek("HOST")
            .map_or_else(|| target.is_native(), |host| *host == *target.triple);
        let kind = if is_host { "HOST_" } else { "TARGET_" };
        let scopes = [
            ("", &*target.suffixes[0]),
            ("", &target.suffixes[1]),
            (kind, ""),
            ("", ""),
        ];
        let mut set = Vec::new();
        for (before, after) in scopes {
            for name in names {
                let name = format!("{before}{name}{after}");
                set.extend(self.get(&name).map(|value| (name, value)));
            }
            if !set.is_empty() {
                break;
            }
        }
        set
    }

    /// The value of `name` for the target, under the narrowest of its names that is set.
    pub(crate) fn first_scoped(&self, name: &str, target: &Target) -> Option<OsString> {
        self.scoped(&[name], target).pop().map(|(_, value)| value)
    }

    /// Where Windows keeps its own DLLs.
    pub(crate) fn system32(&self) -> Option<PathBuf> {
        Some(Path::new(&self.peek("SystemRoot")?).join("System32"))
    }

    /// A command that gets these variables.
    pub(crate) fn command(&self, program: &OsStr) -> Command {
        let mut command = Command::new(program);
        if let Some(variables) = &self.supplied {
            command.env_clear().envs(variables.iter().cloned());
        }
        command
    }
}

/// The entries of a list like `PATH`. An empty or relative one would mean the current folder.
pub(crate) fn folders(list: Option<OsString>) -> Vec<PathBuf> {
    std::env::split_paths(&list.unwrap_or_default())
        .filter(|entry| entry.is_absolute())
        .collect()
}
