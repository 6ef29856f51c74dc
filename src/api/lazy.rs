//! `load_lazy!`, and what it expands to.

use super::Loaded;
use crate::lazy;
pub use crate::lazy::tables::{FunctionText, Tables};
use crate::spec::Error;

/// Finds and loads an SDK that the build script linked with the extra `lazy`, and binds every
/// function of it that the program can call. It gives a `Result<Loaded, Error>`.
///
/// ```ignore
/// // build.rs has mlfind::link("cuda[lazy,driver,cublas]");
/// match mlfind::load_lazy!("cuda") {
///     Ok(cuda) => on_the_gpu(),
///     Err(why) => on_the_cpu(), // "CUDA can't be used: no NVIDIA driver is installed"
/// }
/// ```
///
/// It takes the major version that was built against, within the bounds of the requirement.
/// It binds the functions of every crate in the program, or after an error none.
/// It starts no process, and may be used twice and from several threads. A call of the SDK
/// before it has succeeded prints the function's name, and exits with 127.
///
/// The macro also holds the jump table. So it belongs in the crate whose build script calls `link`
/// or `inherit`, and with no use of it anywhere, a program that calls the SDK does not link.
#[macro_export]
macro_rules! load_lazy {
    ($sdk:expr $(,)?) => {{
        const _: &str = $crate::__record!();
        $crate::__tables!().register(::core::option_env!("MLFIND_RECIPE"));
        $crate::__lazy::load($sdk)
    }};
}

/// Assembles the crate's jump tables, and gives them as [`Tables`]. The targets are those of
/// `Target::has_jump_table`.
#[cfg(all(
    any(target_arch = "x86_64", target_arch = "aarch64"),
    any(target_os = "linux", windows),
    target_pointer_width = "64",
    target_endian = "little"
))]
#[doc(hidden)]
#[macro_export]
macro_rules! __tables {
    () => {{
        mod mlfind_thunks {
            ::core::arch::global_asm!(
                ::core::include_str!(::core::env!("MLFIND_THUNKS")),
                unbound = sym $crate::__lazy::unbound,
            );

            // This runs before `main`, so that a macro in any other crate fills these tables too.
            // It also has GNU ld, which reads each archive once, take the thunks in a program that
            // can reach the SDK and never the macro.
            #[used]
            #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
            #[cfg_attr(not(windows), unsafe(link_section = ".init_array"))]
            static CONSTRUCTOR: extern "C" fn() = register;

            extern "C" fn register() {
                TABLES.register(::core::option_env!("MLFIND_RECIPE"));
            }

            unsafe extern "C" {
                #[link_name = ::core::env!("MLFIND_TABLES")]
                pub(super) safe static TABLES: $crate::__lazy::Tables;
            }
        }
        &mlfind_thunks::TABLES
    }};
}

/// No other target has a jump table.
#[cfg(not(all(
    any(target_arch = "x86_64", target_arch = "aarch64"),
    any(target_os = "linux", windows),
    target_pointer_width = "64",
    target_endian = "little"
)))]
#[doc(hidden)]
#[macro_export]
macro_rules! __tables {
    () => {
        $crate::__lazy::Tables::NONE
    };
}

/// The body of [`load_lazy!`].
pub fn load(name: &str) -> Result<Loaded, Error> {
    lazy::load(name).map(Loaded)
}

/// Where a slot leads until it is filled. Windows takes the same thunks, so it gets this ABI too.
#[cfg(target_arch = "x86_64")]
pub extern "sysv64" fn unbound(function: FunctionText) -> ! {
    function.exit()
}

/// Where a slot leads until it is filled.
#[cfg(not(target_arch = "x86_64"))]
pub extern "C" fn unbound(function: FunctionText) -> ! {
    function.exit()
}
