//! Every name that the manual shows, with its type. This file only has to compile.
#![cfg(all(feature = "link", feature = "load"))]

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

use mlfind::{
    Built, Error, ErrorKind, Finder, Gpu, Host, Library, Linked, Model, Outcome, Problem,
    ProblemKind, Rejection, Requirement, Version,
};

type Found<T> = Result<T, Error>;

const _: fn(&str) -> Library = mlfind::link;
const _: fn(&[&str]) -> Vec<Library> = mlfind::link_all;
const _: fn(&[&str]) -> Found<Vec<Library>> = mlfind::try_link_all;
const _: [fn(&str) -> Found<Library>; 3] = [mlfind::try_link, mlfind::find, mlfind::load];
const _: fn() = mlfind::inherit;

const _: [fn(Finder, PathBuf) -> Finder; 3] = [Finder::root, Finder::project, Finder::model];
const _: fn(Finder, &str) -> Finder = Finder::target;
const _: fn(Finder, bool) -> Finder = Finder::exhaustive;
const _: fn(&Finder, &str) -> Library = Finder::link;
const _: [fn(&Finder, &str) -> Found<Library>; 3] = [Finder::try_link, Finder::find, Finder::load];
const _: fn(&Finder, &[&str]) -> Found<Vec<Outcome>> = Finder::report;
const _: fn(&Finder) -> Found<Vec<Outcome>> = Finder::survey;
const _: fn(&Finder) -> Found<Host> = Finder::host;

const _: [fn(&Library) -> &str; 3] = [Library::name, Library::source, Library::found_through];
const _: [fn(&Library) -> &Path; 2] = [Library::path, Library::root];
const _: [fn(&Library) -> &[PathBuf]; 2] = [Library::include_dirs, Library::plugin_dirs];
const _: [fn(&Library) -> mlfind::cc::Build; 2] = [Library::cc, Library::nvcc];
const _: fn(&Library) -> Option<&Version> = Library::version;
const _: fn(&Library, &str) -> bool = Library::has;
const _: fn(&Library) -> &[Problem] = Library::warnings;
const _: fn(&Library) -> Vec<Library> = Library::companions;
const _: fn(&Library) -> Vec<(&str, &Path)> = Library::runtime_files;
const _: fn(&Library, &str) -> Option<NonNull<c_void>> = Library::symbol;
const _: fn(&Library, PathBuf) -> Found<Option<String>> = Library::prove;

const _: fn(&Built) -> Found<Vec<Problem>> = Built::verify;
const _: fn(Built) -> Built = Built::same_minor;
const _: fn(&Built) -> &[Linked] = Built::libraries;
const _: fn(&Linked) -> &Requirement = Linked::requirement;
const _: fn(&Host, &Library) -> Vec<Problem> = Host::check;
const _: fn(PathBuf) -> Found<Model> = Model::open;
const _: fn(&Model) -> Option<&Requirement> = Model::requirement;
const _: fn(&Outcome) -> &[Rejection] = Outcome::rejected;
const _: fn(&Error) -> ErrorKind = Error::kind;
const _: fn(&Error) -> &[String] = Error::fixes;
const _: fn(ProblemKind, String) -> Problem = Problem::new;

const _: fn(PathBuf) -> Library = mlfind::link_library;
const _: fn(PathBuf) -> Found<Library> = mlfind::try_link_library;
const _: fn(&Finder, PathBuf) -> Library = Finder::link_library;
const _: fn(&Finder, PathBuf) -> Found<Library> = Finder::try_link_library;
const _: fn(&Library) -> Found<Gpu> = Library::gpu;
const _: fn(&Gpu) -> u32 = Gpu::index;
const _: [fn(&Gpu) -> &str; 2] = [Gpu::name, Gpu::architecture];
