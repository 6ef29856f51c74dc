//! Paths of keys into a TOML file.

use std::path::Path;

use toml::de::{DeTable, DeValue};

use crate::formats::read_text;

/// A value in a TOML file, or the lack of one.
#[derive(Clone, Copy)]
pub(super) struct Toml<'a>(Option<&'a DeValue<'a>>);

impl<'a> Toml<'a> {
    pub(super) const MISSING: Toml<'static> = Toml(None);

    /// Parses a file for `take`. Of a file with syntax errors, the rest is read: it is for the
    /// file's own tool to complain.
    pub(super) fn read<T>(path: &Path, take: impl FnOnce(Toml) -> T) -> T {
        Toml::parse(&read_text(path).unwrap_or_default(), take)
    }

    pub(super) fn parse<T>(text: &str, take: impl FnOnce(Toml) -> T) -> T {
        let (table, _errors) = DeTable::parse_recoverable(text);
        take(Toml(Some(&DeValue::Table(table.into_inner()))))
    }

    /// The value at a path such as `tool.uv`.
    pub(super) fn get(self, path: &str) -> Toml<'a> {
        let step = |value: Option<&'a DeValue<'a>>, key| Some(value?.get(key)?.get_ref());
        Toml(path.split('.').fold(self.0, step))
    }

    pub(super) fn exists(self) -> bool {
        self.0.is_some()
    }

    pub(super) fn text(self) -> Option<&'a str> {
        self.0?.as_str()
    }

    pub(super) fn boolean(self) -> Option<bool> {
        self.0?.as_bool()
    }

    /// The items, if it is an array.
    pub(super) fn items(self) -> Vec<Toml<'a>> {
        let items = self.0.and_then(DeValue::as_array).into_iter().flatten();
        items.map(|item| Toml(Some(item.get_ref()))).collect()
    }

    /// The strings among its items.
    pub(super) fn texts(self) -> Vec<&'a str> {
        self.items().into_iter().filter_map(Toml::text).collect()
    }

    /// The keys and their values, if it is a table.
    pub(super) fn entries(self) -> Vec<(&'a str, Toml<'a>)> {
        let entries = self.0.and_then(DeValue::as_table).into_iter().flatten();
        entries
            .map(|(key, value)| (&**key.get_ref(), Toml(Some(value.get_ref()))))
            .collect()
    }
}
