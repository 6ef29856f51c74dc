//! What libraries export and import, with each answer worked out once.

use std::cell::RefCell;
use std::ffi::OsString;

use super::Machine;
use super::file::File;
use crate::formats::{Binding, FileError, Import, SymbolTable, VersionNeed, text_after};
use crate::spec::{Cache, Map, Sdk};

/// How many libraries are kept open. A process may have as few as 256 files.
const MAX_OPEN: usize = 128;

/// The answers so far.
#[derive(Default)]
pub(super) struct SymbolCache {
    /// Those of `lacks_something_of`, by the real paths of its two files.
    lacks: Cache<bool>,
    /// Those of `unresolved`, by the real paths of the user and its suppliers.
    unresolved: Cache<Vec<Import>>,
    tables: RefCell<Map<Option<SymbolTable>>>,
    /// Those of `name_among_strings`, by the real path and the stem.
    names: Cache<Option<String>>,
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
    by_name: Option<Map<Vec<usize>>>,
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
    pub(crate) fn remaining(&self) -> Vec<(usize, Import)> {
        let left = |slot: &Option<_>| {
            slot.clone()
                .map(|(place, import): (usize, _)| (self.dependents[place].1, import))
        };
        self.slots.iter().filter_map(left).collect()
    }

    /// The imports that are left, where all are of one binary.
    pub(crate) fn into_imports(self) -> Vec<Import> {
        Vec::from_iter(self.remaining().into_iter().map(|(_, import)| import))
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
            let mut by_name = Map::default();
            for (place, slot) in self.slots.iter().enumerate() {
                if let Some((_, import)) = slot {
                    by_name.entry(&import.name, Vec::new()).push(place);
                }
            }
            by_name
        });
        let mut places = Vec::new();
        for name in &exports {
            places.extend_from_slice(by_name.get(name).map_or(&[], Vec::as_slice));
        }
        places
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
            unresolved.into_imports()
        };
        self.symbols
            .unresolved
            .get(key(&[&[dependent], suppliers].concat()), &work_out)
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

    /// When the loader looks up each symbol of `dependent`, by its index. Empty if that can't be told.
    pub(crate) fn bindings(&self, dependent: &File) -> Vec<Binding> {
        let mut bindings = Vec::new();
        self.with_table(dependent, &mut |table| {
            bindings = table.bindings().unwrap_or_default()
        });
        bindings
    }

    /// Whether the library's symbols could be opened for `work`.
    fn with_table(&self, file: &File, work: &mut dyn FnMut(&mut SymbolTable)) -> bool {
        let mut tables = self.symbols.tables.borrow_mut();
        if tables.values.len() == MAX_OPEN {
            *tables = Map::default();
        }
        let table = tables.entry(&file.path, None);
        if table.is_none() {
            *table = SymbolTable::open(&file.path).ok();
        }
        let Some(table) = table else { return false };
        work(table);
        table.forget_pages();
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
        self.symbols.names.get(file.path.join(stem), &search)
    }

    /// Whether a program that was linked against `other` might miss something in `file`, another
    /// copy of the same ELF library. Symbol versions tell where both have them; else the
    /// symbols do.
    pub(crate) fn lacks_something_of(&self, file: &File, other: &File) -> bool {
        let versions = &file.binary.version_definitions;
        let others = &other.binary.version_definitions;
        if file.is(other) {
            return false;
        }
        if !versions.is_empty() && !others.is_empty() {
            return others[1..]
                .iter()
                .any(|version| !versions.contains(version));
        }
        let compare = || lacks_a_symbol_of(file, other).unwrap_or(false);
        self.symbols.lacks.get(key(&[file, other]), &compare)
    }
}

/// The real paths of `files`, as one key. No path has a zero in it.
fn key(files: &[&File]) -> OsString {
    let mut key = OsString::new();
    for file in files {
        key.extend([file.path.as_os_str(), "\0".as_ref()]);
    }
    key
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
