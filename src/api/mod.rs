//! The public types. They sit on top: nothing in another folder builds or takes one of them.

#[cfg(feature = "link")]
mod builders;
#[cfg(feature = "find")]
mod built;
#[cfg(feature = "search")]
pub(crate) mod finder;
#[cfg(feature = "lazy")]
mod gpu;
#[cfg(feature = "search")]
mod host;
#[cfg(feature = "lazy")]
#[doc(hidden)]
pub mod lazy;
pub(crate) mod level;
#[cfg(feature = "search")]
mod library;
#[cfg(feature = "link")]
mod link;
#[cfg(feature = "link")]
mod link_library;
#[cfg(feature = "load")]
mod load;
#[cfg(feature = "lazy")]
mod loaded;
#[cfg(feature = "search")]
mod model;
#[cfg(feature = "search")]
mod report;
#[cfg(all(test, feature = "link", target_os = "linux"))]
mod solver_tests;
#[cfg(all(test, feature = "link", target_os = "linux"))]
mod tests;

#[cfg(feature = "find")]
pub use built::{Built, Linked};
#[cfg(feature = "search")]
pub use finder::Finder;
#[cfg(feature = "lazy")]
pub use gpu::Gpu;
#[cfg(feature = "search")]
pub use host::Host;
#[cfg(feature = "search")]
pub use library::Library;
#[cfg(feature = "link")]
pub(crate) use link::inherit;
#[cfg(feature = "lazy")]
pub use loaded::Loaded;
#[cfg(feature = "search")]
pub use model::Model;
#[cfg(feature = "search")]
pub use report::{Outcome, Rejection};
