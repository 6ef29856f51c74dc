//! What libraries export and import, with each answer worked out once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;

use super::Machine;
use super::disk::File;
use crate::inspect::{
    ArchiveSymbols, FileError, Import, SymbolTable, VersionNeed, archive, text_after,
};
use crate::sdk::Sdk;

/// How many libraries are kept open. A process may have as few as 256 files.
const MAX_OPEN: usize = 128;

/// The answers so far.
#[derive(Default)]
pub(super) struct SymbolCache {
    /// Those of `lacks_something_of`, by the real paths of its two files.
    lacks: RefCell<HashMap<[PathBuf; 2], bool>>,
    /// Those of `unresolved_cached`, by the real paths of the user and its suppliers.
    unresolved: RefCell<HashMap<Vec<OsString>, Vec<Import>>>,
    archives: RefCell<HashMap<PathBuf, Option<Rc<ArchiveSymbols>>>>,
    tables: RefCell<HashMap<OsString, SymbolTable>>,
    /// Those of `name_among_strings`, by the real path and the stem.
    names: RefCell<HashMap<(PathBuf, &'static str), Option<String>>>,
}

impl Machine {
    /// As [`unresolved`](Machine::unresolved), but the answer is kept: a search asks about the same
    /// files for each install that it tries. Every call must pass the same `wanted`.
    pub(crate) fn unresolved_cached(
        &self,
        user: &File,
        suppliers: &[&File],
        wanted: &dyn Fn(Option<&VersionNeed>) -> bool,
    ) -> Vec<Import> {
        let files = [&user].into_iter().chain(suppliers);
        let key: Vec<OsString> = files.map(|file| file.path.clone().into()).collect();
        let mut known = self.symbols.unresolved.borrow_mut();
        known
            .entry(key)
            .or_insert_with(|| self.unresolved(user, suppliers, wanted))
            .clone()
    }

    /// The symbols that the ELF library `user` needs and none of `suppliers` has, of those whose
    /// version passes `wanted`. What can't be read is taken to need nothing, and to have
    /// everything.
    pub(crate) fn unresolved(
        &self,
        user: &File,
        suppliers: &[&File],
        wanted: &dyn Fn(Option<&VersionNeed>) -> bool,
    ) -> Vec<Import> {
        let mut imports = Vec::new();
        self.with_table(user, &mut |table| {
            imports = table.imports(&user.binary, wanted).unwrap_or_default()
        });
        for supplier in suppliers {
            self.strike_off(&mut imports, &user.binary.version_needs, supplier);
        }

        imports
    }

    /// Takes from `imports` those that `supplier` has. `version_needs` are the versions that they refer
    /// to.
    pub(crate) fn strike_off(
        &self,
        imports: &mut Vec<Import>,
        version_needs: &[VersionNeed],
        supplier: &File,
    ) {
        if imports.is_empty() {
            return;
        }
        let is_readable = self.with_table(supplier, &mut |table| {
            imports.retain(|import| {
                let version = import
                    .version_need
                    .map(|version_need| version_needs[version_need].version.as_str());
                table.has(import, version, &supplier.binary.version_definitions) == Ok(false)
            });
        });
        if !is_readable {
            imports.clear();
        }
    }

    /// Whether the library's symbols could be opened for `work`.
    fn with_table(&self, file: &File, work: &mut dyn FnMut(&mut SymbolTable)) -> bool {
        let mut tables = self.symbols.tables.borrow_mut();
        if let Some(table) = tables.get_mut(file.path.as_os_str()) {
            work(table);
            return true;
        }
        let Ok(mut table) = SymbolTable::open(&file.path) else {
            return false;
        };
        work(&mut table);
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

    /// The symbols of a static library, if it is of ELF objects that can all be read.
    pub(crate) fn archive_symbols(&self, file: &File) -> Option<Rc<ArchiveSymbols>> {
        let mut archives = self.symbols.archives.borrow_mut();
        let known = archives.entry(file.path.clone());
        known
            .or_insert_with(|| archive::symbols(&file.path).ok().map(Rc::new))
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
