//! The public types. They sit on top: nothing in another folder builds or takes one of them.

#[cfg(feature = "link")]
mod builders;
mod built;
mod finder;
#[cfg(feature = "load")]
mod gpu;
mod host;
#[cfg(feature = "load")]
#[doc(hidden)]
pub mod lazy;
mod library;
#[cfg(feature = "link")]
mod link;
#[cfg(feature = "link")]
mod link_library;
#[cfg(feature = "load")]
mod load;
mod model;

mod report;

pub use built::{Built, Linked};
pub use finder::Finder;
#[cfg(feature = "load")]
pub use gpu::Gpu;
pub use host::Host;
pub use library::Library;
#[cfg(feature = "link")]
pub(crate) use link::inherit;
pub use model::Model;

pub use report::{Outcome, Rejection};
