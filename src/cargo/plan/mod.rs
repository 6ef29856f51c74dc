//! How a selection is linked, as data.
//!
//! An SDK's own folder never goes on the link path: a broad one would shadow other crates'
//! libraries. Each library gets a name of its own in one private folder instead.

mod archives;
mod marking;
mod run_path;
mod shared;

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::package::Audience;
use crate::error::Error;
use crate::inspect::Edit;
use crate::machine::env::Env;
use crate::machine::settings::RunPath;
use crate::sdk::Objects;
use crate::select::{FileUse, SdkFile};
use crate::solve::Selection;
use crate::target::{Format, Kind, Target};
use crate::text::file_name;

/// All that linking a selection takes.
#[derive(Default)]
pub(super) struct Plan {
    /// What the private folder holds for a program that gets `args`, by file name.
    pub(super) files: Vec<(String, Content)>,
    /// What it holds instead for programs that don't get them. Empty if that is the same.
    pub(super) files_for_dependents: Vec<(String, Content)>,
    /// The libraries for rustc, in link order. These reach dependent crates.
    pub(super) libs: Vec<Lib>,
    /// Arguments that come last on the linker's line, in groups that belong together. These reach
    /// only the package's own programs, and those that inherit.
    pub(super) args: Vec<Vec<String>>,
    /// The run path, as the program will have it.
    pub(super) run_path: Vec<String>,
    /// What must lie beside the programs in the target folder: each name, and the file.
    pub(super) beside_programs: Vec<(String, PathBuf)>,
    /// What the build should say about dependents' programs.
    pub(super) warning: Option<String>,
}

/// What a staged file is.
#[derive(Clone)]
pub(super) enum Content {
    /// A link to a file, or to another name in the same folder.
    LinkTo(PathBuf),
    Bytes(Vec<u8>),
    /// A copy of a file, with some bytes changed.
    Edited(PathBuf, Vec<Edit>),
}

/// A library for rustc to link.
pub(super) struct Lib {
    pub(super) kind: LibKind,
    pub(super) name: String,
}

/// How rustc links a library.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LibKind {
    Shared,
    Archive(Objects),
    Framework,
}

/// The value of a `rustc-link-lib` directive.
impl fmt::Display for Lib {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // No archive is bundled into the crate: one may run to a gigabyte.
        let kind = match self.kind {
            LibKind::Shared => "dylib",
            LibKind::Archive(Objects::Used) => "static:-bundle",
            LibKind::Archive(Objects::All) => "static:-bundle,+whole-archive",
            LibKind::Framework => "framework",
        };
        write!(f, "{kind}={}", self.name)
    }
}

/// A plan in the making.
struct Planner<'a> {
    selection: &'a Selection,
    target: &'a Target,
    env: &'a Env,
    run_path: RunPath,
    /// Whether programs with no run path get the libraries by their full paths.
    serves_dependents: bool,
    /// A symbol of each library that a program with no run path must list.
    keep: Vec<String>,
    plan: Plan,
}

impl Plan {
    pub(super) fn of(
        selection: &Selection,
        run_path: RunPath,
        audience: Audience,
        env: &Env,
    ) -> Result<Plan, Error> {
        let target = &selection.target;
        let wants_full_paths = audience == Audience::Dependents && run_path != RunPath::None;
        let mut planner = Planner {
            selection,
            target,
            env,
            run_path,
            serves_dependents: wants_full_paths && takes_full_paths(target),
            keep: Vec::new(),
            plan: Plan::default(),
        };
        // What is built on a toolkit comes before it: linkers read archives once, in order.
        let (toolkits, others): (Vec<_>, Vec<_>) = selection
            .users_members()
            .partition(|member| member.sdk().is_toolkit());
        for file in others
            .iter()
            .chain(&toolkits)
            .flat_map(|member| &member.files)
        {
            match file.file_use {
                FileUse::Archive(objects) => planner.add_archive(file, objects),
                FileUse::Linked | FileUse::Driver if target.format() == Format::Pe => {
                    planner.add_dll(file)
                }
                FileUse::Driver => planner.add_driver(file),
                _ => {}
            }
        }
        planner.add_system_libraries();
        if target.format() != Format::Pe {
            for library in selection.load_plan.libraries.iter().rev() {
                planner.add_shared(library)?;
            }
            planner.add_run_path();
        }
        planner.add_marker();
        planner.add_files_beside_programs();
        if wants_full_paths {
            planner.plan.warning = planner.warning_for_dependents();
        }
        Ok(planner.plan)
    }
}

/// Whether the target's loader takes a path as a library's name, and then lets that library answer
/// to its own name too. musl's and Android's don't, and Windows needs none.
fn takes_full_paths(target: &Target) -> bool {
    target.format() == Format::MachO || (target.os, target.env) == ("linux", "gnu")
}

/// The name to link the library at `path` by. It stays the same from call to call, so that a later
/// one can correct the file.
fn private_name(path: &Path) -> String {
    let file = file_name(path);
    let stem: String = file
        .trim_start_matches("lib")
        .chars()
        .take_while(|c| c.is_ascii_alphanumeric() || *c == '_')
        .collect();
    format!(
        "mlfind_{stem}_{:08x}",
        hash(path.as_os_str().as_encoded_bytes()) as u32
    )
}

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    hasher.finish()
}

/// The file that a linker looks for when it is told to link `name`.
fn staged_name(name: &str, ending: &str) -> String {
    if ending == ".lib" {
        format!("{name}{ending}")
    } else {
        format!("lib{name}{ending}")
    }
}

impl Planner<'_> {
    fn push_args(&mut self, group: &[&str]) {
        self.plan
            .args
            .push(group.iter().map(|arg| arg.to_string()).collect());
    }

    fn push_lib(&mut self, kind: LibKind, name: &str) {
        self.plan.libs.push(Lib {
            kind,
            name: name.to_owned(),
        });
    }

    /// Stages a link to the library at `path`, for every program, and returns the name to link it
    /// by. It also gets the plain name `stem`, so that another crate's `-l` finds the same
    /// file.
    fn stage_link(&mut self, path: &Path, ending: &str, stem: &str) -> String {
        self.stage(path, Content::LinkTo(path.to_owned()), ending, stem)
    }

    /// As `stage_link`, with `content` in place of the library at `path`.
    fn stage(&mut self, path: &Path, content: Content, ending: &str, stem: &str) -> String {
        let name = private_name(path);
        let alias = match &content {
            Content::Edited(..) => Content::LinkTo(staged_name(&name, ending).into()),
            _ => content.clone(),
        };
        for file in [
            (staged_name(&name, ending), content),
            (staged_name(stem, ending), alias),
        ] {
            if self.serves_dependents {
                self.plan.files_for_dependents.push(file.clone());
            }
            self.plan.files.push(file);
        }
        name
    }

    fn add_dll(&mut self, dll: &SdkFile) {
        if self.target.env == "msvc" {
            let name = self.stage_link(
                &dll.import.as_ref().unwrap_or(&dll.file).path,
                ".lib",
                dll.stem,
            );
            return self.push_lib(LibKind::Shared, &name);
        }
        // GNU linkers take the DLL itself, and not every import library that MSVC has made.
        let ending = if dll.file.binary.kind == Kind::Shared {
            ".dll"
        } else {
            ".dll.a"
        };
        let name = self.stage_link(&dll.file.path, ending, dll.stem);
        self.push_args(&[&format!("-l{name}")]);
        self.push_lib(LibKind::Shared, &name);
    }

    /// The driver is kept only if it is called: no program must fail to start for want of one
    /// otherwise.
    fn add_driver(&mut self, driver: &SdkFile) {
        let name = self.stage_link(&driver.file.path, ".so", driver.stem);
        self.push_args(&[&format!("-l{name}")]);
        self.push_lib(LibKind::Shared, &name);
    }

    /// Windows has no run path, and looks in System32 before `PATH`; only the program's own folder
    /// comes earlier. Elsewhere, a program that names its libraries by its own folder looks only
    /// there.
    fn add_files_beside_programs(&mut self) {
        let is_windows = self.target.format() == Format::Pe && self.run_path != RunPath::None;
        if is_windows || self.serves_dependents && self.run_path == RunPath::Origin {
            for library in self
                .selection
                .load_plan
                .shipped()
                .filter(|library| !library.provenance.is_in_system())
            {
                let files = library
                    .named_files()
                    .map(|(name, file)| (name.to_owned(), file.to_owned()));
                self.plan.beside_programs.extend(files);
            }
        }
    }
}
