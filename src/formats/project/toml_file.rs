//! Paths of keys into a TOML file.

use std::path::Path;

use toml::de::{DeTable, DeValue};

use crate::formats::read_text;

/// A value in a TOML file, or the lack of one.
#[derive(Clone, Copy)]
pub(crate) struct Toml<'a>(Option<&'a DeValue<'a>>);

impl<'a> Toml<'a> {
    pub(crate) const MISSING: Toml<'static> = Toml(None);

    /// Parses a file for `take`. Of a file with syntax errors, the rest is read: it is for the
    /// file's own tool to complain.
    pub(crate) fn read<T>(path: &Path, take: impl FnOnce(Toml) -> T) -> T {
        Toml::parse(&read_text(path).unwrap_or_default(), take)
    }

    pub(crate) fn parse<T>(text: &str, take: impl FnOnce(Toml) -> T) -> T {
        let (table, _errors) = DeTable::parse_recoverable(text);
        take(Toml(Some(&DeValue::Table(table.into_inner()))))
    }

    /// As `parse`, for a file that is mlfind's own to complain of.
    pub(crate) fn parse_whole<T>(
        text: &str,
        take: impl FnOnce(Toml) -> Result<T, String>,
    ) -> Result<T, String> {
        match DeTable::parse(text) {
            Ok(table) => take(Toml(Some(&DeValue::Table(table.into_inner())))),
            Err(error) => {
                let before = text
                    .get(..error.span().unwrap_or_default().start)
                    .unwrap_or_default();
                Err(format!(
                    "line {} is not TOML: {}",
                    before.matches('\n').count() + 1,
                    error.message()
                ))
            }
        }
    }

    /// The value at a path such as `tool.uv`.
    pub(crate) fn get(self, path: &str) -> Toml<'a> {
        let step = |value: Option<&'a DeValue<'a>>, key| Some(value?.get(key)?.get_ref());
        Toml(path.split('.').fold(self.0, step))
    }

    pub(crate) fn exists(self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn text(self) -> Option<&'a str> {
        self.0?.as_str()
    }

    pub(crate) fn number(self) -> Option<u64> {
        self.0?.as_integer()?.as_str().parse().ok()
    }

    pub(crate) fn boolean(self) -> Option<bool> {
        self.0?.as_bool()
    }

    /// The items, if it is an array.
    pub(crate) fn items(self) -> Vec<Toml<'a>> {
        let Some(DeValue::Array(items)) = self.0 else {
            return Vec::new();
        };
        items
            .iter()
            .map(|item| Toml(Some(item.get_ref())))
            .collect()
    }

    /// The strings among its items.
    pub(crate) fn texts(self) -> Vec<&'a str> {
        self.items().into_iter().filter_map(Toml::text).collect()
    }

    /// The keys and their values, if it is a table.
    pub(crate) fn entries(self) -> Vec<(&'a str, Toml<'a>)> {
        let mut entries = Vec::new();
        if let Some(DeValue::Table(table)) = self.0 {
            for (key, value) in table {
                entries.push((&**key.get_ref(), Toml(Some(value.get_ref()))));
            }
        }
        entries
    }
}
