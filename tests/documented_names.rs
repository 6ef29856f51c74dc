//! Every name that the manual shows, with its type, under the feature that promises it. This file only
//! has to compile, and `suite/public_api.rs` compiles it with each feature alone.
#![allow(unused_imports, dead_code)]

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

use mlfind::*;

type Found<T> = Result<T, Error>;

const _: fn(&Error) -> ErrorKind = Error::kind;
const _: fn(&Error) -> &[String] = Error::fixes;
const _: fn(&VersionReq, &Version) -> bool = VersionReq::matches;
const _: fn(&Requirement) -> &str = Requirement::name;
use mlfind::assert_api_level as _;

#[cfg(any(feature = "find", feature = "link"))]
mod search {
    use super::*;

    const _: fn(&str) -> Found<Library> = find;
    const _: [fn(Finder, PathBuf) -> Finder; 3] = [Finder::root, Finder::project, Finder::model];
    const _: fn(Finder, &str) -> Finder = Finder::target;
    const _: fn(Finder, bool) -> Finder = Finder::exhaustive;
    const _: fn(&Finder, &str) -> Found<Library> = Finder::find;
    const _: fn(&Finder, &[&str]) -> Found<Vec<Outcome>> = Finder::report;
    const _: fn(&Finder) -> Found<Vec<Outcome>> = Finder::survey;
    const _: fn(&Finder) -> Found<Host> = Finder::host;

    const _: [fn(&Library) -> &str; 3] = [Library::name, Library::source, Library::found_through];
    const _: [fn(&Library) -> &Path; 2] = [Library::path, Library::root];
    const _: [fn(&Library) -> &[PathBuf]; 2] = [Library::include_dirs, Library::plugin_dirs];
    const _: fn(&Library) -> Option<&Version> = Library::version;
    const _: fn(&Library, &str) -> bool = Library::has;
    const _: fn(&Library) -> &[Problem] = Library::warnings;
    const _: fn(&Library) -> Vec<Library> = Library::companions;
    const _: fn(&Library) -> Vec<(&str, &Path)> = Library::runtime_files;

    const _: fn(&Host, &Library) -> Vec<Problem> = Host::check;
    const _: fn(PathBuf) -> Found<Model> = Model::open;
    const _: fn(&Model) -> Option<&Requirement> = Model::requirement;
    const _: fn(&Outcome) -> &[Rejection] = Outcome::rejected;
    const _: fn(ProblemKind, String) -> Problem = Problem::new;
}

#[cfg(feature = "find")]
mod find {
    use super::*;
    use mlfind::built as _;

    const _: fn(&Built) -> Found<Vec<Problem>> = Built::verify;
    const _: fn(Built) -> Built = Built::same_minor;
    const _: fn(&Built) -> &[Linked] = Built::libraries;
    const _: fn(&Linked) -> &Requirement = Linked::requirement;
}

#[cfg(feature = "link")]
mod link {
    use super::*;

    const _: fn(&str) -> Library = link;
    const _: fn(&str) -> Found<Library> = try_link;
    const _: fn(&[&str]) -> Vec<Library> = link_all;
    const _: fn(&[&str]) -> Found<Vec<Library>> = try_link_all;
    const _: fn(PathBuf) -> Library = link_library;
    const _: fn(PathBuf) -> Found<Library> = try_link_library;
    const _: fn() = inherit;
    const _: fn(&Finder, &str) -> Library = Finder::link;
    const _: fn(&Finder, &str) -> Found<Library> = Finder::try_link;
    const _: fn(&Finder, PathBuf) -> Library = Finder::link_library;
    const _: fn(&Finder, PathBuf) -> Found<Library> = Finder::try_link_library;
    const _: [fn(&Library) -> cc::Build; 2] = [Library::cc, Library::nvcc];
    const _: fn(&Library, PathBuf) -> Found<Option<String>> = Library::prove;
}

#[cfg(feature = "lazy")]
mod lazy {
    use super::*;
    use mlfind::load_lazy as _;

    const _: [fn(&Loaded) -> &Path; 2] = [Loaded::path, Loaded::root];
    const _: fn(&Loaded) -> Option<&Version> = Loaded::version;
    const _: fn(&Loaded) -> &[Problem] = Loaded::warnings;
    const _: fn(&Loaded, &str) -> Option<NonNull<c_void>> = Loaded::symbol;
    const _: fn(&Loaded) -> Found<Gpu> = Loaded::gpu;
    const _: fn(&Gpu) -> u32 = Gpu::index;
    const _: [fn(&Gpu) -> &str; 2] = [Gpu::name, Gpu::architecture];
}

#[cfg(feature = "load")]
mod load {
    use super::*;

    const _: fn(&str) -> Found<Library> = load;
    const _: fn(&Finder, &str) -> Found<Library> = Finder::load;
    const _: fn(&Library, &str) -> Option<NonNull<c_void>> = Library::symbol;
    const _: fn(&Library) -> Found<Gpu> = Library::gpu;
}
