//! What libraries export and import, with each answer worked out once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

use super::Machine;
use super::disk::File;
use crate::inspect::{Fault, Import, SymbolTable};

/// The answers so far.
#[derive(Default)]
pub(super) struct Symbols {
    /// Those of `lacks_something_of`, by the real paths of its two files.
    lacks: RefCell<HashMap<[PathBuf; 2], bool>>,
}

impl Machine {
    /// Whether a program that was linked against `other` might miss something in `file`, another copy
    /// of the same ELF library. Symbol versions tell where both have them; else the symbols do.
    pub(crate) fn lacks_something_of(&self, file: &File, other: &File) -> bool {
        let (own, others) = (&file.binary.defines, &other.binary.defines);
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

fn lacks_a_symbol_of(file: &File, other: &File) -> Result<bool, Fault> {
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
