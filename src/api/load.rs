//! The calls that open a library at run time.

use std::ffi::c_void;
use std::ptr::NonNull;

use super::{Finder, Library};
use crate::resolve::select::Purpose;
use crate::runtime::load;
use crate::spec::error::Error;

impl Finder {
    /// As [`load`](crate::load).
    pub fn load(&self, requirement: &str) -> Result<Library, Error> {
        let _turn = load::Turn::wait();
        let selection = self.select_one(requirement, Purpose::Load)?;
        load::load(&self.machine()?, &selection)?;
        Ok(Library::of(&selection, 0))
    }
}

impl Library {
    /// The address of a function or variable in this library or one of its extras, once it has been
    /// [loaded](crate::load).
    pub fn symbol(&self, name: &str) -> Option<NonNull<c_void>> {
        load::symbol(self.selected()?, name)
    }
}
