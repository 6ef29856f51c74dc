//! The small loader behind `load_lazy!`. It runs on a customer's machine, and follows the
//! [recipe](crate::formats::recipe) that the build script wrote. It has no finder and no fixes.
//! `--program` makes the same [`Search`].

mod gpu;
mod install;
mod places;
mod search;
pub(crate) mod tables;
mod version;

use std::ffi::CString;
use std::sync::atomic::Ordering;

use crate::spec::{Error, ErrorKind};
use crate::system::{Running, Turn, images};
pub(crate) use search::{Found, Search};

/// Loads the SDK `name`, and binds every function of it and of its toolkit that any crate of the
/// program can call, or none.
pub(crate) fn load(name: &str) -> Result<Found, Error> {
    let _turn = Turn::wait();
    let (recipes, slots) = tables::of_program();
    let functions = Vec::from_iter(slots.iter().map(|(_, function)| function.clone()));
    let search = Search::new(&recipes, name, &functions, Running::this_process())?;
    let found = search.run()?;
    let failed = |why: String| search.error(ErrorKind::Incompatible, &[why]);
    // Once loaded, a library answers to its name, so each finds those before it wherever they lie.
    for library in found.libraries.iter().filter(|library| !library.is_plugin) {
        match images::open(&library.path) {
            Err(error) if library.is_required => return Err(failed(error.to_string())),
            _ => {}
        }
    }
    search.start_runtime(&found).map_err(failed)?;

    let mut addresses = Vec::new();
    for (slot, function) in slots.iter().filter(|(_, function)| search.covers(function)) {
        let name = CString::new(&*function.name).unwrap_or_default();
        let address = match &found.driver {
            Some(driver) if search.is_drivers(function) => driver.symbol(&name),
            _ => found
                .library(&function.stem)
                .and_then(|library| images::symbol(library, &name)),
        };
        match address {
            Some(address) => addresses.push((slot, address)),
            None if search.functions.contains(function) => {
                return Err(failed(format!(
                    "its library {} has no function {}",
                    function.stem, function.name
                )));
            }
            None => {}
        }
    }
    for (slot, address) in addresses {
        slot.store(address.as_ptr(), Ordering::Release);
    }
    Ok(found)
}
