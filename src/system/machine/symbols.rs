//! What libraries export and import, with each answer worked out once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

use super::Machine;
use super::file::File;
use crate::formats::{Binding, FileError, Import, SymbolTable, VersionNeed, text_after};
use crate::spec::sdk::Sdk;
use crate::system::disk::PathMap;

/// How many libraries are kept open. A process may have as few as 256 files.
const MAX_OPEN: usize = 128;

/// The answers so far.
#[derive(Default)]
pub(super) struct SymbolCache {
    /// Those of `lacks_something_of`, by the real paths of its two files.
    lacks: RefCell<HashMap<[PathBuf; 2], bool>>,
    /// Those of `unresolved`, by the real paths of the user and its suppliers.
    unresolved: RefCell<HashMap<Vec<OsString>, Vec<Import>>>,
    tables: RefCell<PathMap<SymbolTable>>,
    /// Those of `name_among_strings`, by the real path and the stem.
    names: RefCell<HashMap<(PathBuf, &'static str), Option<String>>>,
}

/// Imports that no library has served yet.
///
/// Each supplier costs the lesser of two ways: to look every import up in its hash table, or to
/// look each of its exports up among the imports. So thousands of libraries take linear time.
#[derive(Default)]
pub(crate) struct Unresolved {
    /// The binaries that the imports are of, each with the caller's number for it.
    dependents: Vec<(File, usize)>,
    /// Each import with its place in `dependents`, or `None` once it is served.
    slots: Vec<Option<(usize, Import)>>,
    served: usize,
    /// The places in `slots`, by the imports' names. It is made when it is first of use.
    by_name: Option<HashMap<String, Vec<usize>>>,
}

impl Unresolved {
    pub(crate) fn add(&mut self, dependent: &File, number: usize, imports: Vec<Import>) {
        let place = self.dependents.len();
        self.dependents.push((dependent.clone(), number));
        self.slots
            .extend(imports.into_iter().map(|import| Some((place, import))));
        self.by_name = None;
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.served == self.slots.len()
    }

    /// Each import that is left, with the number of its binary.
    pub(crate) fn remaining(&self) -> impl Iterator<Item = (usize, &Import)> {
        self.slots
            .iter()
            .flatten()
            .map(|(dependent, import)| (self.dependents[*dependent].1, import))
    }

    fn strike_off(&mut self, table: &mut SymbolTable, supplier: &File, heeds_versions: bool) {
        for place in self.places_to_try(table) {
            let Some((dependent, import)) = &self.slots[place] else {
                continue;
            };
            let (dependent, _) = &self.dependents[*dependent];
            let version = import
                .version_need
                .map(|need| dependent.binary.version_needs[need].version.as_str());
            let version = if heeds_versions { version } else { None };
            // A program defines each variable that it copies from a library.
            let is_own_copy = dependent.binary.is_program && dependent.path == supplier.path;
            if !is_own_copy
                && table.has(import, version, &supplier.binary.version_definitions) != Ok(false)
            {
                self.slots[place] = None;
                self.served += 1;
            }
        }
        if 2 * self.served > self.slots.len() {
            self.slots.retain(Option::is_some);
            self.served = 0;
            self.by_name = None;
        }
    }

    fn places_to_try(&mut self, table: &mut SymbolTable) -> Vec<usize> {
        let is_small = table.len().saturating_mul(4) < self.slots.len() as u64;
        let Some(Ok(exports)) = is_small.then(|| table.defined_names()) else {
            return (0..self.slots.len()).collect();
        };
        let by_name = self.by_name.get_or_insert_with(|| {
            let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
            for (place, slot) in self.slots.iter().enumerate() {
                if let Some((_, import)) = slot {
                    by_name.entry(import.name.clone()).or_default().push(place);
                }
            }
            by_name
        });
        exports
            .iter()
            .filter_map(|name| by_name.get(name))
            .flatten()
            .copied()
            .collect()
    }
}

impl Machine {
    /// The symbols that the ELF binary `dependent` needs and none of `suppliers` has, of those whose
    /// version passes `wanted`. A search asks about the same files for each install that it tries,
    /// so the answer is kept, and every call must pass the same `wanted`.
    pub(crate) fn unresolved(
        &self,
        dependent: &File,
        suppliers: &[&File],
        wanted: &dyn Fn(Option<&VersionNeed>) -> bool,
    ) -> Vec<Import> {
        let work_out = || {
            let mut unresolved = Unresolved::default();
            self.with_table(dependent, &mut |table| {
                unresolved.add(
                    dependent,
                    0,
                    table.imports(&dependent.binary, wanted).unwrap_or_default(),
                )
            });
            for supplier in suppliers {
                self.strike_off(&mut unresolved, supplier);
            }
            unresolved
                .remaining()
                .map(|(_, import)| import.clone())
                .collect()
        };
        let key = [&dependent]
            .into_iter()
            .chain(suppliers)
            .map(|file| file.path.clone().into());
        let mut known = self.symbols.unresolved.borrow_mut();
        known.entry(key.collect()).or_insert_with(work_out).clone()
    }

    /// Takes from `unresolved` the symbols that `supplier` has. A file that can't be read is taken
    /// to have them all.
    pub(crate) fn strike_off(&self, unresolved: &mut Unresolved, supplier: &File) {
        if !unresolved.is_empty()
            && !self.with_table(supplier, &mut |table| {
                unresolved.strike_off(table, supplier, self.conventions().checks_version_needs)
            })
        {
            *unresolved = Unresolved::default();
        }
    }

    /// When the loader looks up each of these imports of `dependent`.
    pub(crate) fn bindings(
        &self,
        dependent: &File,
        imports: &[Import],
    ) -> impl Fn(&Import) -> Binding + use<> {
        let mut bindings = HashMap::new();
        self.with_table(dependent, &mut |table| {
            bindings = table.bindings(imports).unwrap_or_default()
        });
        move |import| {
            bindings
                .get(&import.index)
                .copied()
                .unwrap_or(Binding::AtLoad)
        }
    }

    /// Whether the library's symbols could be opened for `work`.
    fn with_table(&self, file: &File, work: &mut dyn FnMut(&mut SymbolTable)) -> bool {
        let mut tables = self.symbols.tables.borrow_mut();
        let kept = tables.remove(file.path.as_os_str());
        let Some(mut table) = kept.or_else(|| SymbolTable::open(&file.path).ok()) else {
            return false;
        };
        work(&mut table);
        table.forget_pages();
        if tables.len() == MAX_OPEN {
            tables.clear();
        }
        tables.insert(file.path.clone().into(), table);
        true
    }

    /// The whole name of the library `stem` of `sdk`, as the strings of `file` have it.
    pub(crate) fn name_among_strings(
        &self,
        file: &File,
        sdk: &Sdk,
        stem: &'static str,
    ) -> Option<String> {
        let search = || {
            let rest = text_after(&file.path, stem, &|rest| {
                sdk.parse_name(&format!("{stem}{rest}"), stem).is_some()
            })?;
            let prefix = if rest.ends_with(".dll") { "" } else { "lib" };
            Some(format!("{prefix}{stem}{rest}"))
        };
        let mut names = self.symbols.names.borrow_mut();
        names
            .entry((file.path.clone(), stem))
            .or_insert_with(search)
            .clone()
    }

    /// Whether a program that was linked against `other` might miss something in `file`, another
    /// copy of the same ELF library. Symbol versions tell where both have them; else the
    /// symbols do.
    pub(crate) fn lacks_something_of(&self, file: &File, other: &File) -> bool {
        let own = &file.binary.version_definitions;
        let others = &other.binary.version_definitions;
        if file.is(other) {
            return false;
        }
        if !own.is_empty() && !others.is_empty() {
            return others[1..].iter().any(|version| !own.contains(version));
        }
        let mut known = self.symbols.lacks.borrow_mut();
        let key = [file.path.clone(), other.path.clone()];
        *known
            .entry(key)
            .or_insert_with(|| lacks_a_symbol_of(file, other).unwrap_or(false))
    }
}

fn lacks_a_symbol_of(file: &File, other: &File) -> Result<bool, FileError> {
    let mut table = SymbolTable::open(&file.path)?;
    for export in SymbolTable::open(&other.path)?.exports()? {
        // Some linkers export these markers of their own, and some don't.
        let is_linkers =
            ["_init", "_fini", "_end", "_edata", "__bss_start"].contains(&export.name.as_str());
        if !is_linkers && !table.has(&Import::of(export.name), None, &[])? {
            return Ok(true);
        }
    }
    Ok(false)
}
