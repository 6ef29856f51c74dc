//! `load_lazy!`: finds an SDK on the machine that runs the program, loads it, and fills the jump
//! table that `cargo/thunks.rs` has written.

mod search;
mod wording;

use std::ffi::{CStr, CString, c_char, c_void};
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::load;
use crate::formats::lazy_function::LazyFunction;
use crate::formats::record::Record;
use crate::resolve::solve::Selection;
use crate::resolve::sources::Running;
use crate::spec::error::{Error, ErrorKind};
use crate::spec::sdk::Sdk;
use crate::spec::version::Version;
use crate::system::images;
use crate::system::machine::Machine;
pub(crate) use search::Search;

/// The jump tables of one crate. Only the assembly that mlfind writes makes one.
#[doc(hidden)]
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

/// The text of a [`LazyFunction`] in a jump table. Null in a linker's padding.
#[doc(hidden)]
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

    fn slots(&self) -> Vec<(&Slot, LazyFunction)> {
        // SAFETY: the assembly has `count` pairs of labels, each with only slots between them.
        let slots = unsafe {
            let tables = std::slice::from_raw_parts(self.bounds, self.count).iter();
            tables.flat_map(|&[first, end]| {
                std::slice::from_raw_parts(first, end.offset_from(first) as usize)
            })
        };
        slots
            .filter_map(|slot| Some((slot, slot.function.read()?)))
            .collect()
    }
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
            let text = format!(
                "{name} was called before mlfind::load_lazy!({:?}) had loaded {}",
                sdk.name, sdk.title
            );
            let _ = writeln!(std::io::stderr(), "{text}");
        }
        std::process::exit(127)
    }
}

/// Binds every function of `sdk` and of its toolkit that the program can call, or none. The
/// selection is `None` if the program needs only the driver.
pub(crate) fn load(
    machine: &Machine,
    record: &Record,
    sdk: &'static Sdk,
    tables: &Tables,
) -> Result<Option<Arc<Selection>>, Error> {
    let _turn = load::Turn::wait();
    let slots = tables.slots();
    let functions: Vec<LazyFunction> = slots.iter().map(|(_, function)| function.clone()).collect();
    let search = Search::new(machine, record, sdk, &functions)?;
    let found = search.run(Running::this_process(images::loaded()))?;
    if let Some(selection) = &found.selection {
        load::load(machine, selection)
            .map_err(|error| search.error(error.kind(), &[error.to_string()]))?;
        if let Some(why) = would_crash(selection) {
            return Err(search.error(ErrorKind::Incompatible, &[why]));
        }
    }

    let mut addresses = Vec::new();
    for (slot, function) in slots.iter().filter(|(_, function)| search.covers(function)) {
        let name = CString::new(&*function.name).unwrap_or_default();
        let address = match (&found.driver, &found.selection) {
            (Some(driver), _) if function.is_drivers() => driver.symbol(&name),
            (_, Some(selection)) => search::library_of(selection, function)
                .and_then(|library| images::symbol(&library.location.path(), &name)),
            _ => None,
        };
        match address {
            Some(address) => addresses.push((slot, address)),
            None if search.requires(function) => return Err(search.lacking(function)),
            None => {}
        }
    }
    for (slot, address) in addresses {
        slot.address.store(address.as_ptr(), Ordering::Release);
    }
    Ok(found.selection)
}

/// Why a provider of the first member would crash as it loads, though the driver has a device.
fn would_crash(selection: &Selection) -> Option<String> {
    let install = &selection.members[0].install;
    if install.version >= Some(Version::of(install.sdk.providers_crash_before))
        || !install.sdk.has_providers()
    {
        return None;
    }
    let toolkit = selection.toolkit()?.toolkit;
    let runtime = selection.members[selection.position(toolkit)?]
        .files
        .first()?
        .location
        .path();
    let driver = toolkit.driver?;
    // SAFETY: the library is the toolkit's main one, and has just been loaded.
    let error = unsafe { (driver.runtime_error)(&|name| images::symbol(&runtime, name)) }?;
    Some(format!(
        "{} does not start on the {} (error {error})",
        toolkit.title, driver.title
    ))
}
