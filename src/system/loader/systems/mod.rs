//! A file for each system's loader.

mod bionic;
mod dyld;
mod elf;
mod glibc;
mod musl;
mod windows;

use crate::spec::target::{Format, Target};
use crate::system::machine::conventions::Loader;

/// The loader of `target`. The BSDs and other ELF systems are taken to follow glibc's rules.
pub(crate) fn loader_of(target: &Target) -> &'static dyn Loader {
    match (target.format(), target.os, target.env) {
        (Format::Pe, ..) => &windows::Windows,
        (Format::MachO, ..) => &dyld::Dyld,
        (Format::Elf, "android", _) => &bionic::Bionic,
        (Format::Elf, _, "musl" | "ohos") => &musl::Musl,
        (Format::Elf, ..) => &glibc::Glibc,
    }
}
