//! The record of what a build script linked.
//!
//! It is one line of fields with tabs between them: the target, and then for each SDK its role
//! (`linked` or `companion`), its version or `-`, and its requirement, with spaces between those.
//! A build script and its program may have different releases of mlfind, so fields are only added.

use std::fmt;

use crate::requirement::Requirement;
use crate::select::{Origin, Selected};
use crate::text::{one_line, push_new};
use crate::version::Version;

/// What one build script, and those that it inherits from, have linked.
#[derive(Clone, Default)]
pub(crate) struct Record {
    pub(crate) target: String,
    pub(crate) entries: Vec<Entry>,
    /// The fields that this release can't read. They are passed on as they are.
    pub(crate) unread: Vec<String>,
}

/// One SDK in a record.
#[derive(Clone, PartialEq)]
pub(crate) struct Entry {
    pub(crate) origin: Origin,
    pub(crate) version: Option<Version>,
    pub(crate) requirement: Requirement,
}

impl Record {
    pub(crate) fn parse(text: &str) -> Record {
        let mut fields = text.split('\t');
        let mut record = Record {
            target: fields.next().unwrap_or_default().to_owned(),
            ..Record::default()
        };
        for field in fields {
            match Entry::parse(field) {
                Some(entry) => record.entries.push(entry),
                None => record.unread.push(field.to_owned()),
            }
        }
        record
    }

    /// Adds what `other` has and this one lacks.
    pub(crate) fn add(&mut self, other: &Record) {
        for entry in &other.entries {
            push_new(&mut self.entries, entry.clone());
        }
        for field in &other.unread {
            push_new(&mut self.unread, field.clone());
        }
    }
}

impl Entry {
    pub(crate) fn of(selected: &Selected) -> Entry {
        let request = &selected.request;
        Entry {
            origin: request.origin,
            version: selected.install.version.clone(),
            requirement: request.requirement.clone(),
        }
    }

    pub(crate) fn parse(field: &str) -> Option<Entry> {
        let (role, rest) = field.split_once(' ')?;
        let (version, requirement) = rest.split_once(' ')?;
        Some(Entry {
            origin: if role == "linked" {
                Origin::User
            } else {
                Origin::Dependency
            },
            version: version.parse().ok(),
            requirement: requirement.parse().ok()?,
        })
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = if self.origin == Origin::User {
            "linked"
        } else {
            "companion"
        };
        let version = self
            .version
            .as_ref()
            .map_or_else(|| "-".to_owned(), Version::to_string);
        write!(
            f,
            "{role} {version} {}",
            one_line(&self.requirement.to_string())
        )
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.target)?;
        for entry in &self.entries {
            write!(f, "\t{entry}")?;
        }
        self.unread
            .iter()
            .try_for_each(|field| write!(f, "\t{field}"))
    }
}
