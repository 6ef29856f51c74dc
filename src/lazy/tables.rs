//! The jump tables that `link/thunks.rs` has written, as the running program has them.

use std::ffi::{CStr, c_char, c_void};
use std::io::Write;
use std::sync::atomic::AtomicPtr;
use std::sync::{PoisonError, RwLock};

use crate::formats::lazy_function::LazyFunction;

/// The recipe and the tables of each crate in the program that has the macro.
static CRATES: RwLock<Vec<(&str, &Tables)>> = RwLock::new(Vec::new());

/// The jump tables of one crate. Only the assembly that mlfind writes makes one.
#[repr(C)]
pub struct Tables {
    /// For each library, its first slot and the end of its last.
    bounds: *const [*const Slot; 2],
    count: usize,
}

#[repr(C)]
struct Slot {
    address: AtomicPtr<c_void>,
    function: FunctionText,
}

/// The text of a lazy function in a jump table. Null in a linker's padding.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct FunctionText(*const c_char);

// SAFETY: the tables are static, and only their atomics change.
unsafe impl Sync for Tables {}

impl Tables {
    /// For a target that has no thunks.
    pub const NONE: &Tables = &Tables {
        bounds: std::ptr::dangling(),
        count: 0,
    };

    /// Makes a crate known to every `load_lazy!` of the program.
    pub fn register(&'static self, recipe: Option<&'static str>) {
        let entry = (recipe.unwrap_or_default(), self);
        let is_this = |known: &(&str, &Tables)| known.0 == entry.0 && std::ptr::eq(known.1, self);
        // Readers don't wait for each other, so a child that is forked meanwhile won't either.
        if !CRATES
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .any(is_this)
        {
            CRATES
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .push(entry);
        }
    }
}

/// The recipes of all crates, and each slot of their tables with its function.
pub(super) fn of_program() -> (String, Vec<(&'static AtomicPtr<c_void>, LazyFunction)>) {
    let mut recipes = String::new();
    let mut slots = Vec::new();
    for (recipe, tables) in CRATES.read().unwrap_or_else(PoisonError::into_inner).iter() {
        recipes += recipe;
        // SAFETY: the assembly has `count` pairs of labels.
        for &[first, end] in unsafe { std::slice::from_raw_parts(tables.bounds, tables.count) } {
            // SAFETY: there are only slots between the labels of a pair.
            let table =
                unsafe { std::slice::from_raw_parts(first, end.offset_from(first) as usize) };
            for slot in table {
                slots.extend(
                    slot.function
                        .read()
                        .map(|function| (&slot.address, function)),
                );
            }
        }
    }
    (recipes, slots)
}

impl FunctionText {
    fn read(self) -> Option<LazyFunction> {
        if self.0.is_null() {
            return None;
        }
        // SAFETY: the assembly ends each text with a zero.
        LazyFunction::parse(unsafe { CStr::from_ptr(self.0) }.to_str().ok()?)
    }

    /// What a thunk does until its slot is filled. 127 is what the loader exits with for a missing
    /// symbol.
    pub(crate) fn exit(self) -> ! {
        if let Some(LazyFunction { sdk, name, .. }) = self.read() {
            let _ = writeln!(
                std::io::stderr(),
                "{name} was called before mlfind::load_lazy!(\"{sdk}\") had succeeded"
            );
        }
        std::process::exit(127)
    }
}
