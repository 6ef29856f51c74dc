//! Finds, checks and links ML libraries: ONNX Runtime, CUDA, cuDNN, TensorRT, NCCL, libtorch,
//! OpenVINO and Arm NN.
//!
//! If [`link`] returns, every program that is built on the crate links, starts without
//! `LD_LIBRARY_PATH`, and loads the library that was chosen. If not, the build stops with one
//! message: what was found, why each find was refused, and what to run.
//!
//! ```no_run
//! // In build.rs:
//! # #[cfg(feature = "link")]
//! mlfind::link("onnxruntime[cuda]>=1.20");
//! ```
//!
//! A [`Requirement`] is written as for pip. [`Finder`] has the same calls with options, and the
//! report that the command `mlfind` prints. The manual is in the `docs` folder.
//!
//! | Feature | Gives |
//! |---|---|
//! | none | [`Version`], [`VersionReq`], [`Requirement`], [`assert_api_level!`] |
//! | `find` | [`find`], [`Finder`], [`Model`], `built!`; needs no compiler |
//! | `link` (default) | [`link`], [`link_all`], [`link_library`], [`inherit`], [`Library::cc`]; and all of `find` but `built!` |
//! | `fetch` | `link`, and the build script downloads what `mlfind.lock` names; needs curl |
//! | `bindgen` | `Library::bindgen`; needs libclang |
//! | `lazy` | `load_lazy!`, with no finder: a small loader for a customer's program |
//! | `load` | `load` and `Library::gpu`: open a library at run time; and `find` and `lazy` |
//! | `cli` | The command `mlfind` |

#![cfg_attr(not(feature = "link"), allow(rustdoc::broken_intra_doc_links))]

// `docs/architecture.md` says what each folder does, and which others it may import. All features
// build on `spec`, `formats` and `system`, and only the command uses every part of those.
#[cfg(feature = "search")]
mod advice;
mod api;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "fetch")]
mod fetch;
#[cfg(any(feature = "search", feature = "lazy"))]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod formats;
#[cfg(feature = "lazy")]
mod lazy;
#[cfg(feature = "link")]
mod link;
#[cfg(feature = "search")]
mod resolve;
#[cfg(feature = "find")]
mod runtime;
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod spec;
#[cfg(any(feature = "search", feature = "lazy"))]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod system;

#[cfg(feature = "lazy")]
#[doc(hidden)]
pub use api::lazy as __lazy;
#[doc(hidden)]
pub use api::level::__assert_api_level;
#[cfg(feature = "find")]
pub use api::{Built, Linked};
#[cfg(feature = "search")]
pub use api::{Finder, Host, Library, Model, Outcome, Rejection};
#[cfg(feature = "lazy")]
pub use api::{Gpu, Loaded};
/// The release of `bindgen` that [`Library::bindgen`] uses.
#[cfg(feature = "bindgen")]
pub use bindgen;
/// The release of `cc` that [`Library::cc`] uses.
#[cfg(feature = "link")]
pub use cc;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::command;
pub use spec::error::{Error, ErrorKind};
pub use spec::problem::{Problem, ProblemKind};
pub use spec::requirement::Requirement;
pub use spec::version::{Version, VersionReq};

/// In a build script: finds an install that fits, and tells Cargo how to link it.
///
/// The choice agrees with those of earlier calls, and sets the cfg `mlfind_<name>` and one for each
/// extra. If nothing fits, it fails the build and does not return. With `DOCS_RS` set it searches
/// nothing and returns a library with no files. With `MLFIND_DEFER=1` it does the same if nothing
/// fits, and leaves the failure to the linker.
///
/// It prints `rerun-if` lines, and any such line stops Cargo from watching the whole package: name
/// the files that the script itself reads.
///
/// ```no_run
/// let armnn = mlfind::link("armnn[tflite-parser,onnx-parser?]>=20.08");
/// armnn.cc().file("src/shim.cpp").compile("shim");
/// println!("cargo:rerun-if-changed=src/shim.cpp");
/// ```
#[cfg(feature = "link")]
pub fn link(requirement: &str) -> Library {
    Finder::new().link(requirement)
}

/// As [`link`], but returns the error, and then nothing is linked.
///
/// ```no_run
/// if let Err(why) = mlfind::try_link("cuda>=12") {
///     println!("cargo:warning=building without CUDA ({:?})", why.kind());
/// }
/// ```
#[cfg(feature = "link")]
pub fn try_link(requirement: &str) -> Result<Library, Error> {
    Finder::new().try_link(requirement)
}

/// As [`link`] for several requirements, whose installs are chosen together; the earlier ones get
/// their first choice. Returns a library for each requirement whose marker holds, in order.
///
/// ```no_run
/// mlfind::link_all(&["onnxruntime", "cuda[cublas]; target_os != 'macos'"]);
/// ```
#[cfg(feature = "link")]
pub fn link_all(requirements: &[&str]) -> Vec<Library> {
    Finder::new().link_all(requirements)
}

/// As [`link_all`], but returns the error, and then nothing is linked.
#[cfg(feature = "link")]
pub fn try_link_all(requirements: &[&str]) -> Result<Vec<Library>, Error> {
    Finder::new().try_link_all(requirements)
}

/// As [`link`], for a shared library that is none of mlfind's SDKs: your own, or a vendor's.
///
/// The file is checked, every program above the crate loads it by its full path, and `--bundle`
/// ships it. Its dependencies may lie beside it with no run path. If it needs an SDK that mlfind
/// knows, that is chosen in the release that the library demands, and programs get one copy of it.
/// A relative path counts from the package's folder.
///
/// ```no_run
/// mlfind::link_library("vendor/lib/libsherpa-onnx-c-api.so");
/// ```
#[cfg(feature = "link")]
pub fn link_library(file: impl AsRef<std::path::Path>) -> Library {
    Finder::new().link_library(file)
}

/// As [`link_library`], but returns the error, and then nothing is linked.
#[cfg(feature = "link")]
pub fn try_link_library(file: impl AsRef<std::path::Path>) -> Result<Library, Error> {
    Finder::new().try_link_library(file)
}

/// In the build script of a crate that depends on a `-sys` crate: gives this crate's programs the
/// run path and the `built!` record of what that crate linked.
///
/// They start without this too, naming each library by its full path. With a run path they can fall
/// back on the system's copy. After [`link`] in a package that has a library and a program, it does
/// the same for that program.
///
/// If this crate has a `links` key, its own dependents can inherit the same in turn.
#[cfg(feature = "link")]
pub fn inherit() {
    api::inherit();
}

/// Finds an install that fits. It prints nothing, writes nothing and loads nothing.
///
/// ```no_run
/// let cuda = mlfind::find("cuda[headers]~=12.4")?;
/// println!("{:?}", cuda.include_dirs());
/// # Ok::<(), mlfind::Error>(())
/// ```
#[cfg(feature = "search")]
pub fn find(requirement: &str) -> Result<Library, Error> {
    Finder::new().find(requirement)
}

/// Finds an install that fits, loads what it needs in order, and opens it by its full path.
///
/// It may be called twice, and from several threads. The libraries stay loaded, and answer to
/// their names when another crate opens them.
///
/// ```no_run
/// let cuda = mlfind::load("cuda>=12")?;
/// let get_version = cuda.symbol("cudaRuntimeGetVersion");
/// # Ok::<(), mlfind::Error>(())
/// ```
#[cfg(feature = "load")]
pub fn load(requirement: &str) -> Result<Library, Error> {
    Finder::new().load(requirement)
}
