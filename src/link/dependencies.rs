//! What a build script passes to those of its dependents, and gets from those of its dependencies.
//! Cargo carries this metadata only from a direct dependency that has a `links` key.

use super::directives::Directives;
use crate::formats::record::{self, Record, RecordedSdk, field};
use crate::spec::{Error, Origin, add_new, one_line, show, sort};
use crate::system::{Env, parent};

/// All that one build script passes on, its dependencies' share included. It is written as a
/// [record](crate::formats::record) with more keys.
#[derive(Clone, Default)]
pub(super) struct Inherited {
    pub(super) record: Record,
    /// The linker's arguments, in groups that belong together. The key `arg` starts a group, and
    /// `and` adds to it.
    pub(super) args: Vec<Vec<String>>,
    /// Under the key `rpath`.
    pub(super) run_path: Vec<String>,
    /// Under the key `dir`: folders of libraries that are staged for a program with the run path.
    pub(super) link_dirs: Vec<String>,
    /// Under the key `thunks`: the files of assembly that have the jump tables.
    pub(super) thunks: Vec<String>,
}

impl Inherited {
    /// What the direct dependencies have passed on. `None` if none of them uses mlfind.
    pub(super) fn from_dependencies(env: &Env) -> Option<Inherited> {
        let mut variables = env.all();
        variables.retain(|(name, _)| {
            let name = name.as_encoded_bytes();
            name.starts_with(b"DEP_") && name.ends_with(b"_MLFIND_RECORD")
        });
        sort(&mut variables, &|a, b| a.0.cmp(&b.0));
        let each = variables
            .iter()
            .map(|(_, value)| Inherited::parse(&value.to_string_lossy()));
        each.reduce(|mut all, next| {
            all.add(next);
            all
        })
    }

    fn parse(text: &str) -> Inherited {
        let mut inherited = Inherited {
            record: Record::parse(text),
            ..Inherited::default()
        };
        for (key, value) in record::fields(text) {
            match (key, inherited.args.last_mut()) {
                ("arg", _) => inherited.args.push(vec![value]),
                ("and", Some(group)) => group.push(value),
                ("rpath", _) => inherited.run_path.push(value),
                ("thunks", _) => inherited.thunks.push(value),
                ("dir", _) => inherited.link_dirs.push(value),
                _ => {}
            }
        }
        inherited
    }

    /// Adds what `other` has and this lacks.
    pub(super) fn add(&mut self, other: Inherited) {
        self.record.add(other.record);
        add_new(&mut self.args, other.args);
        add_new(&mut self.run_path, other.run_path);
        add_new(&mut self.link_dirs, other.link_dirs);
        add_new(&mut self.thunks, other.thunks);
    }

    pub(super) fn publish(&self, directives: &mut Directives) {
        let mut text = self.record.to_string();
        for group in &self.args {
            for (index, arg) in group.iter().enumerate() {
                text += &field(if index == 0 { "arg" } else { "and" }, arg);
            }
        }
        text.extend(self.run_path.iter().map(|dir| field("rpath", dir)));
        text.extend(self.link_dirs.iter().map(|dir| field("dir", dir)));
        text.extend(self.thunks.iter().map(|file| field("thunks", file)));
        directives.set("mlfind_record", &text);
        directives.set("rpath", &self.run_path.join(":"));
    }
}

impl Record {
    /// The installs that crates have asked for and linked.
    pub(super) fn choices(&self) -> impl Iterator<Item = &RecordedSdk> {
        self.sdks
            .iter()
            .filter(|sdk| sdk.origin == Origin::Direct && sdk.path.is_absolute())
    }

    /// Fails if two crates have chosen different installs of one SDK: a process can hold only one.
    pub(super) fn check_agreement(&self) -> Result<(), Error> {
        for (index, later) in self.choices().enumerate() {
            let sdk = later.requirement.sdk;
            let differs = |earlier: &&RecordedSdk| {
                earlier.requirement.sdk == sdk && earlier.install_key() != later.install_key()
            };
            let Some(earlier) = self.choices().take(index).find(differs) else {
                continue;
            };
            let mut text = format!(
                "two crates chose different installs of {}, and a program can hold only one",
                sdk.title
            );
            for choice in [earlier, later] {
                text += &format!("\n  {}: {}", choice.describe(), show(&choice.path));
            }
            let fix = match earlier.requirement.merge(&later.requirement) {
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
}

impl RecordedSdk {
    /// The same for every choice of one install, whether of its archive or its shared library.
    pub(super) fn install_key(&self) -> String {
        format!(
            "{} {:?} {}",
            self.requirement.name(),
            self.version,
            show(parent(&self.path))
        )
    }

    /// Who has chosen what, for people.
    pub(super) fn describe(&self) -> String {
        let version = self
            .version
            .as_ref()
            .map_or("an unknown version".to_owned(), ToString::to_string);
        format!(
            "{} asks for {} and links {version}",
            one_line(&self.package),
            self.requirement
        )
    }
}
