//! The recipe: all that `load_lazy!` knows of the SDKs. A build script writes it from the SDK tables,
//! so that a customer's program holds none of them.
//!
//! It is one line. Each row ends in `|`, and has tabs between its cells: an SDK's name, a key, and
//! values. The recipes of several crates are joined as they are. `write/recipe.rs` has every key.

use crate::spec::push_new;

/// The rows for one SDK, without its name.
pub(crate) struct Recipe<'a> {
    pub(crate) name: &'a str,
    rows: Vec<Vec<&'a str>>,
}

impl<'a> Recipe<'a> {
    /// The rows that `text` has for the SDK `name`.
    pub(crate) fn of(text: &'a str, name: &'a str) -> Recipe<'a> {
        let mut rows = Vec::new();
        for row in text.split('|') {
            let mut cells = row.split('\t');
            if cells
                .next()
                .is_some_and(|sdk| sdk.eq_ignore_ascii_case(name))
            {
                push_new(&mut rows, cells.collect());
            }
        }
        Recipe { name, rows }
    }

    /// The values of each row that has this key.
    pub(crate) fn rows(&self, key: &str) -> Vec<&[&'a str]> {
        let rows = self.rows.iter().filter(|row| row.first() == Some(&key));
        rows.map(|row| &row[1..]).collect()
    }

    /// The values of all those rows, in one list.
    pub(crate) fn values(&self, key: &str) -> Vec<&'a str> {
        self.rows(key).concat()
    }

    pub(crate) fn value(&self, key: &str) -> Option<&'a str> {
        self.values(key).first().copied()
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        !self.rows(key).is_empty()
    }

    pub(crate) fn title(&self) -> &'a str {
        self.value("title").unwrap_or(self.name)
    }
}
