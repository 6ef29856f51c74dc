//! What another install must be like, so that it is not refused for the same reason.

use crate::spec::file_name;
use crate::system::{GpuFault, Reason, family, glibc_with};

/// Reads after "an install of ONNX Runtime that". `None` where the requirement itself says it.
pub(super) fn of(reason: &Reason) -> Option<String> {
    Some(match reason {
        Reason::Unreadable(file, _) => format!("has a whole {}", file_name(file)),
        Reason::WrongTarget { wanted, .. } => format!("is built for {wanted}"),
        Reason::WrongKind { wanted, .. } => format!("has a {wanted} library"),
        Reason::NoLibrary { wanted, .. } => format!("has {wanted}"),
        Reason::MissingPart {
            extra: "", file, ..
        } => format!("has {file}"),
        Reason::NoEntryPoint { function, .. } => format!("exports {function}"),
        Reason::NotBuiltWith { extra, .. } => format!("is built with its {extra} provider"),
        Reason::MissingVersion {
            newest: Some(newest),
            ..
        } if glibc_with(newest).is_some() => {
            format!(
                "is built for glibc {} or older",
                &newest[family(newest).len()..]
            )
        }
        Reason::MissingVersion {
            newest: Some(newest),
            ..
        } => format!("needs at most {newest}"),
        Reason::MissingVersion { wanted, .. } => format!("does not need {wanted}"),
        Reason::MissingSymbols { symbols, .. } => {
            format!("does not need the symbol {}", symbols[0])
        }
        Reason::VersionOfNoDependency { library, .. } => {
            format!("has no version need on {library}")
        }
        Reason::Gpu { gpu, .. } => {
            format!("has code for {gpu}")
        }
        Reason::Untrusted(_) => "belongs to you".to_owned(),
        _ => return None,
    })
}

/// Whether the reason lies in how a release was built, so that installing it again changes nothing.
pub(super) fn is_of_the_release(reason: &Reason) -> bool {
    matches!(
        reason,
        Reason::MissingVersion { .. }
            | Reason::MissingSymbols { .. }
            | Reason::VersionOfNoDependency { .. }
            | Reason::Gpu {
                fault: GpuFault::NoCode { .. },
                ..
            }
    )
}

/// Whether a file that has been lost or overwritten could be behind the reason.
pub(super) fn may_be_damage(reason: &Reason) -> bool {
    use Reason::*;
    matches!(
        reason,
        Unreadable(..)
            | WrongTarget { .. }
            | WrongKind { .. }
            | NoLibrary { .. }
            | Version { .. }
            | MissingPart { .. }
            | MissingHeader { .. }
            | MissingSdkLibrary { .. }
            | MissingLibrary { .. }
            | MissingOpened { .. }
            | NoEntryPoint { .. }
    )
}
