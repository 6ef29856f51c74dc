//! The libraries that this process holds, as the system's loader lists them.

use std::ffi::{CStr, c_void};
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

use super::disk::parent;
use crate::spec::{Error, one_line, show};

/// The path of each library, in the order that they were loaded.
pub(crate) fn loaded() -> Vec<PathBuf> {
    system::loaded()
}

/// Loads a library for good: these libraries start threads and register exit handlers, and don't
/// survive unloading.
#[cfg(feature = "lazy")]
pub(crate) fn open(path: &Path) -> Result<(), Error> {
    // SAFETY: running the SDK's initializers is what the caller asks for. Binding every symbol now
    // turns a missing one into an error here, not a crash later.
    #[cfg(unix)]
    let library =
        unsafe { libloading::os::unix::Library::open(Some(path), libloading::os::unix::RTLD_NOW) };
    // SAFETY: as above. With this flag, what it needs is looked for in its own folder first.
    #[cfg(windows)]
    let library = unsafe {
        libloading::os::windows::Library::load_with_flags(
            path,
            libloading::os::windows::LOAD_WITH_ALTERED_SEARCH_PATH,
        )
    };
    library.map(std::mem::forget).map_err(|error| {
        let cause = std::error::Error::source(&error)
            .map_or_else(|| error.to_string(), ToString::to_string);
        Error::incompatible(format!(
            "{} could not be loaded: {}",
            show(path),
            one_line(&cause)
        ))
    })
}

/// The file of the program or the cdylib that this copy of mlfind is linked into.
pub(crate) fn this_module() -> Option<PathBuf> {
    let library =
        system::containing(this_module as *const c_void).filter(|path| loaded().contains(path));
    crate::system::disk::real(&library.or_else(|| std::env::current_exe().ok())?).ok()
}

/// The folders in which the loader's cache has a library whose name is `wanted`, and then its default
/// folders. Empty on Windows.
#[cfg(feature = "lazy")]
pub(crate) fn system_dirs(wanted: &dyn Fn(&str) -> bool) -> Vec<PathBuf> {
    let host = crate::spec::target::Target::host();
    let mut dirs = Vec::new();
    if host.os != "linux" {
        return dirs;
    }
    let cache =
        crate::formats::loader_cache::read(Path::new("/etc/ld.so.cache"), host.architecture);
    for (name, paths) in cache.unwrap_or_default().values {
        if wanted(&name) {
            dirs.extend(paths.iter().map(|path| parent(path).to_owned()));
        }
    }
    let multiarch = format!("/usr/lib/{}", host.multiarch());
    dirs.extend([&*multiarch, "/usr/lib64", "/usr/lib"].map(PathBuf::from));
    dirs
}

/// Looks a name up in a library that is loaded already. Nothing new is loaded.
pub(crate) fn symbol(library: &Path, name: &CStr) -> Option<NonNull<c_void>> {
    NonNull::new(system::symbol(library, name)?)
}

#[cfg(any(target_os = "linux", target_os = "android", target_vendor = "apple"))]
mod system {
    use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    const RTLD_LAZY: c_int = 1;
    const RTLD_NOLOAD: c_int = if cfg!(target_vendor = "apple") {
        0x10
    } else {
        4
    };

    unsafe extern "C" {
        fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
        fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    }

    pub(super) fn symbol(library: &Path, name: &CStr) -> Option<*mut c_void> {
        let path = CString::new(library.as_os_str().as_bytes()).ok()?;
        // SAFETY: both strings end in zero, and `RTLD_NOLOAD` runs no code. The handle is never
        // closed, so that the address stays good.
        unsafe {
            let handle = dlopen(path.as_ptr(), RTLD_LAZY | RTLD_NOLOAD);
            if handle.is_null() {
                None
            } else {
                Some(dlsym(handle, name.as_ptr()))
            }
        }
    }

    pub(super) fn containing(address: *const c_void) -> Option<PathBuf> {
        unsafe extern "C" {
            /// A `Dl_info` is four pointers, and the first is the file's name.
            fn dladdr(address: *const c_void, info: *mut [*const c_char; 4]) -> c_int;
        }
        let mut info = [std::ptr::null(); 4];
        // SAFETY: `info` has the layout of a `Dl_info`, whose name is null or ends in zero.
        unsafe {
            dladdr(address, &mut info);
            path(info[0])
        }
    }

    /// # Safety
    /// `name` is null or ends in zero.
    unsafe fn path(name: *const c_char) -> Option<PathBuf> {
        if name.is_null() {
            return None;
        }
        // SAFETY: the caller's promise.
        let name = unsafe { CStr::from_ptr(name) };
        Some(OsStr::from_bytes(name.to_bytes()).into())
    }

    #[cfg(not(target_vendor = "apple"))]
    pub(super) fn loaded() -> Vec<PathBuf> {
        /// The start of a `dl_phdr_info`.
        #[repr(C)]
        struct Info {
            address: usize,
            name: *const c_char,
        }
        type Visit = unsafe extern "C" fn(*const Info, usize, *mut c_void) -> c_int;
        unsafe extern "C" {
            fn dl_iterate_phdr(visit: Visit, paths: *mut c_void) -> c_int;
        }
        unsafe extern "C" fn visit(info: *const Info, _: usize, paths: *mut c_void) -> c_int {
            // SAFETY: the loader passes a valid record, and the list that it was given.
            unsafe { (*paths.cast::<Vec<PathBuf>>()).extend(path((*info).name)) };
            0
        }
        let mut paths: Vec<PathBuf> = Vec::new();
        // SAFETY: `visit` takes the list for what it is, and only during the call.
        unsafe { dl_iterate_phdr(visit, (&raw mut paths).cast()) };
        paths
    }

    #[cfg(target_vendor = "apple")]
    pub(super) fn loaded() -> Vec<PathBuf> {
        unsafe extern "C" {
            safe fn _dyld_image_count() -> u32;
            safe fn _dyld_get_image_name(index: u32) -> *const c_char;
        }
        // SAFETY: dyld gives a string, or null past the end.
        (0.._dyld_image_count())
            .filter_map(|index| unsafe { path(_dyld_get_image_name(index)) })
            .collect()
    }
}

#[cfg(windows)]
mod system {
    use std::ffi::{CStr, OsString, c_char, c_void};
    use std::os::windows::ffi::{OsStrExt, OsStringExt};
    use std::path::{Path, PathBuf};

    type Handle = *mut c_void;
    const MAX_MODULES: usize = 4096;
    const LONGEST_PATH: usize = 32_768;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetCurrentProcess() -> Handle;
        fn K32EnumProcessModules(
            process: Handle,
            modules: *mut Handle,
            size: u32,
            needed: *mut u32,
        ) -> i32;
        fn GetModuleFileNameW(module: Handle, name: *mut u16, size: u32) -> u32;
        fn GetModuleHandleW(name: *const u16) -> Handle;
        fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut Handle) -> i32;
        fn GetProcAddress(module: Handle, name: *const c_char) -> *mut c_void;
    }

    pub(super) fn loaded() -> Vec<PathBuf> {
        let mut modules = vec![std::ptr::null_mut(); MAX_MODULES];
        let mut needed = 0;
        // SAFETY: the size is that of the buffer.
        unsafe {
            K32EnumProcessModules(
                GetCurrentProcess(),
                modules.as_mut_ptr(),
                size_of_val(&modules[..]) as u32,
                &mut needed,
            )
        };
        modules.truncate(needed as usize / size_of::<Handle>());
        modules.into_iter().map(path).collect()
    }

    fn path(module: Handle) -> PathBuf {
        let mut name = vec![0; LONGEST_PATH];
        // SAFETY: the size is that of the buffer.
        let length = unsafe { GetModuleFileNameW(module, name.as_mut_ptr(), LONGEST_PATH as u32) };
        OsString::from_wide(&name[..length as usize]).into()
    }

    pub(super) fn containing(address: *const c_void) -> Option<PathBuf> {
        const FROM_ADDRESS_WITHOUT_COUNTING: u32 = 4 | 2;
        let mut module = std::ptr::null_mut();
        // SAFETY: with these flags the call only looks the address up.
        let is_found =
            unsafe { GetModuleHandleExW(FROM_ADDRESS_WITHOUT_COUNTING, address, &mut module) } != 0;
        is_found.then(|| path(module))
    }

    pub(super) fn symbol(library: &Path, name: &CStr) -> Option<*mut c_void> {
        let path: Vec<u16> = library.as_os_str().encode_wide().chain([0]).collect();
        // SAFETY: both strings end in zero.
        unsafe {
            let module = GetModuleHandleW(path.as_ptr());
            if module.is_null() {
                None
            } else {
                Some(GetProcAddress(module, name.as_ptr()))
            }
        }
    }
}

/// Elsewhere nothing is seen, and `verify` warns that nothing is loaded.
#[cfg(not(any(
    target_os = "linux",
    target_os = "android",
    target_vendor = "apple",
    windows
)))]
mod system {
    pub(super) fn loaded() -> Vec<std::path::PathBuf> {
        Vec::new()
    }

    pub(super) fn containing(_: *const std::ffi::c_void) -> Option<std::path::PathBuf> {
        None
    }

    pub(super) fn symbol(_: &std::path::Path, _: &std::ffi::CStr) -> Option<*mut std::ffi::c_void> {
        None
    }
}
