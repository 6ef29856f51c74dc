//! How a selection is linked, as data.
//!
//! An SDK's own folder never goes on the link path: a broad one would shadow other crates'
//! libraries. Each library gets a name of its own in one private folder instead.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::stand_in;
use crate::error::{Error, ErrorKind};
use crate::inspect;
use crate::loader::{LoadedLibrary, Moment, Naming};
use crate::machine::disk;
use crate::machine::env::Env;
use crate::sdk::Objects;
use crate::select::{FileUse, RunPath, SdkFile, Selected};
use crate::solve::Selection;
use crate::target::{Format, Kind, Target};
use crate::text::{file_name, one_line, show};

/// All that linking a selection takes.
#[derive(Default)]
pub(super) struct Plan {
    /// What the private folder holds, by file name.
    pub(super) files: Vec<(String, Content)>,
    /// The libraries for rustc, in link order. These reach dependent crates.
    pub(super) libs: Vec<Lib>,
    /// Arguments that come last on the linker's line, in groups that belong together. These reach
    /// only the package's own programs.
    pub(super) args: Vec<Vec<String>>,
    /// The run path, as the program will have it.
    pub(super) run_path: Vec<String>,
    /// What must lie beside a Windows program: each name, and the file to copy.
    pub(super) dlls: Vec<(String, PathBuf)>,
}

/// What a staged file is.
pub(super) enum Content {
    LinkTo(PathBuf),
    Bytes(Vec<u8>),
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
    run_path: RunPath,
    plan: Plan,
}

impl Plan {
    pub(super) fn of(selection: &Selection, run_path: RunPath, env: &Env) -> Result<Plan, Error> {
        let mut planner = Planner {
            selection,
            target: &selection.target,
            run_path,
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
                FileUse::Linked | FileUse::Driver if selection.target.format() == Format::Pe => {
                    planner.add_dll(file)
                }
                FileUse::Driver => planner.add_driver(file),
                _ => {}
            }
        }
        planner.add_system_libraries(env);
        for library in selection.load_plan.libraries.iter().rev() {
            planner.add_loaded(library)?;
        }
        planner.add_run_path();
        Ok(planner.plan)
    }
}

impl Planner<'_> {
    fn push_arg(&mut self, arg: &str) {
        self.plan.args.push(vec![arg.to_owned()]);
    }

    fn push_lib(&mut self, kind: LibKind, name: &str) {
        self.plan.libs.push(Lib {
            kind,
            name: name.to_owned(),
        });
    }

    /// Puts a file for the library at `path` into the private folder, and returns the name to link it
    /// by. That name stays the same from call to call, so that a later one can correct the file.
    fn stage(&mut self, path: &Path, ending: &str, content: Content) -> String {
        let mut hash = DefaultHasher::new();
        path.hash(&mut hash);
        let file = file_name(path);
        let stem: String = file
            .trim_start_matches("lib")
            .chars()
            .take_while(|c| c.is_ascii_alphanumeric() || *c == '_')
            .collect();
        let name = format!("mlfind_{stem}_{:08x}", hash.finish() as u32);
        let prefix = if ending == ".lib" { "" } else { "lib" };
        self.plan
            .files
            .push((format!("{prefix}{name}{ending}"), content));
        name
    }

    fn stage_link(&mut self, path: &Path, ending: &str) -> String {
        self.stage(path, ending, Content::LinkTo(path.to_owned()))
    }

    fn add_archive(&mut self, archive: &SdkFile, objects: Objects) {
        let is_msvc = self.target.env == "msvc";
        let name = self.stage_link(&archive.file.path, if is_msvc { ".lib" } else { ".a" });
        // Named again at the end, it serves a shim that the build script compiles later.
        if objects == Objects::Used && !is_msvc {
            self.push_arg(&format!("-l{name}"));
        }
        self.push_lib(LibKind::Archive(objects), &name);
    }

    fn add_dll(&mut self, dll: &SdkFile) {
        if self.target.env == "msvc" {
            let name = self.stage_link(&dll.import.as_ref().unwrap_or(&dll.file).path, ".lib");
            return self.push_lib(LibKind::Shared, &name);
        }
        // GNU linkers take the DLL itself, and not every import library that MSVC has made.
        let ending = if dll.file.binary.kind == Kind::Shared {
            ".dll"
        } else {
            ".dll.a"
        };
        let name = self.stage_link(&dll.file.path, ending);
        self.push_arg(&format!("-l{name}"));
        self.push_lib(LibKind::Shared, &name);
    }

    /// The driver is kept only if it is called: no program must fail to start for want of one otherwise.
    fn add_driver(&mut self, driver: &SdkFile) {
        let name = self.stage_link(&driver.file.path, ".so");
        self.push_arg(&format!("-l{name}"));
        self.push_lib(LibKind::Shared, &name);
    }

    /// What archives leave to the program.
    fn add_system_libraries(&mut self, env: &Env) {
        let archives = |member: &Selected| {
            member
                .files
                .iter()
                .filter(|file| matches!(file.file_use, FileUse::Archive(_)))
                .count()
        };
        if self.target.env == "msvc"
            || self
                .selection
                .users_members()
                .all(|member| archives(member) == 0)
        {
            return;
        }
        let (usual_cxx, others): (_, &[&str]) = match (self.target.os, self.target.format()) {
            (_, Format::MachO) => ("c++", &[]),
            (_, Format::Pe) => ("stdc++", &["ws2_32"]),
            ("android", _) => ("c++_shared", &["log", "z", "dl", "m", "c"]),
            ("linux", _) if self.target.env == "gnu" => {
                ("stdc++", &["pthread", "dl", "rt", "m", "gcc_s", "c"])
            }
            _ => ("stdc++", &["c"]),
        };
        let named_cxx = env
            .first_scoped("CXXSTDLIB", self.target)
            .map(|name| one_line(&name.to_string_lossy()));
        let needs_cxx = self
            .selection
            .users_members()
            .any(|member| archives(member) > usize::from(member.sdk().archive_is_c));
        let mut names = others.to_vec();
        if needs_cxx {
            names.insert(0, named_cxx.as_deref().unwrap_or(usual_cxx));
        } else {
            names.retain(|name| *name != "gcc_s");
        }

        // A later call's archives need them again, so the group starts with the last archive.
        let mut group = self.plan.args.last().cloned().unwrap_or_default();
        for name in names {
            // The standard library names these two itself, and statically where it must.
            if !["c", "gcc_s"].contains(&name) {
                self.push_lib(LibKind::Shared, name);
            }
            group.push(format!("-l{name}"));
        }
        self.plan.args.push(group);
        if needs_cxx && self.target.format() == Format::MachO {
            self.push_lib(LibKind::Framework, "Foundation");
        }
    }

    fn add_loaded(&mut self, library: &LoadedLibrary) -> Result<(), Error> {
        let format = self.target.format();
        if format == Format::Pe {
            if self.run_path != RunPath::None && !library.provenance.is_in_system() {
                self.plan
                    .dlls
                    .push((library.location.name.clone(), library.file.path.clone()));
            }
        } else if library.listing.applies(self.run_path) {
            let name = self.stage_shared(library)?;
            // Named again at the end, it is kept though no Rust code calls it, and serves a shim that
            // the build script compiles later.
            if format == Format::Elf {
                self.push_arg(&format!(
                    "-Wl,--push-state,--no-as-needed,-l{name},--pop-state"
                ));
            }
            self.push_lib(LibKind::Shared, &name);
        } else if format == Format::Elf && is_callable_dependency(library) {
            // The linker keeps it only if the program calls it, as inline code in the SDK's headers may.
            let name = self.stage_shared(library)?;
            self.push_arg(&format!("-l{name}"));
            self.push_lib(LibKind::Shared, &name);
        }
        Ok(())
    }

    /// What the program is to ask the loader for.
    fn name_for_loader(&self, library: &LoadedLibrary) -> String {
        let is_absolute = self.run_path == RunPath::Absolute;
        if is_absolute && library.naming == Naming::ByPath {
            return self.on_target(&library.location.path());
        }
        if self.target.format() == Format::Elf {
            return library.location.name.clone();
        }
        match &library.file.binary.name {
            Some(own)
                if is_absolute
                    && disk::real(Path::new(own)).is_ok_and(|path| path == library.file.path) =>
            {
                own.clone()
            }
            _ => format!("@rpath/{}", library.location.name),
        }
    }

    /// A program asks for a library by the name that the library gave the linker. Where the loader
    /// would find nothing by that name, or another file, a stand-in gives a better one.
    fn stage_shared(&mut self, library: &LoadedLibrary) -> Result<String, Error> {
        let (file, is_elf) = (&library.file, self.target.format() == Format::Elf);
        let name = self.name_for_loader(library);
        if file.binary.name.as_ref() == Some(&name) {
            return Ok(self.stage_link(&file.path, if is_elf { ".so" } else { ".dylib" }));
        }
        let unreadable = |fault| Error::new(ErrorKind::Io, format!("{} {fault}", show(&file.path)));
        let mut symbols = inspect::symbols(&file.path, self.target).map_err(unreadable)?;
        symbols.retain(|symbol| symbol.defined);
        Ok(if is_elf {
            self.stage(
                &file.path,
                ".so",
                Content::Bytes(stand_in::elf(&file.binary, &name, &symbols)),
            )
        } else {
            self.stage(
                &file.path,
                ".tbd",
                Content::Bytes(stand_in::tbd(self.target, &name, &symbols)),
            )
        })
    }

    fn add_run_path(&mut self) {
        let (format, load_plan) = (self.target.format(), &self.selection.load_plan);
        let origin = if format == Format::Elf {
            "$ORIGIN"
        } else {
            "@loader_path"
        };
        let run_path = match self.run_path {
            _ if format == Format::Pe
                || load_plan.libraries.is_empty() && load_plan.run_path.is_empty() =>
            {
                Vec::new()
            }
            RunPath::Origin => vec![origin.to_owned(), format!("{origin}/lib")],
            // An app's libraries are packed with it, and no folder of this machine is on the device.
            RunPath::Absolute if self.target.os != "android" => load_plan
                .run_path
                .iter()
                .map(|dir| self.on_target(dir))
                .collect(),
            RunPath::Absolute | RunPath::None => Vec::new(),
        };
        for dir in &run_path {
            // `-Wl` splits at commas.
            self.plan.args.push(match format {
                _ if !dir.contains(',') => vec![format!("-Wl,-rpath,{dir}")],
                Format::Elf => vec!["-Xlinker".into(), format!("-rpath={dir}")],
                _ => ["-Xlinker", "-rpath", "-Xlinker", dir]
                    .map(str::to_owned)
                    .to_vec(),
            });
        }
        if format == Format::Elf && !run_path.is_empty() && self.target.os != "android" {
            // An RPATH, unlike a RUNPATH, also serves what plugins need.
            self.push_arg("-Wl,--disable-new-dtags");
        }
        // GNU ld checks what the libraries need, with its own idea of where their dependencies are.
        let has_unlisted = load_plan.libraries.iter().any(|library| {
            is_callable_dependency(library) && !library.listing.applies(self.run_path)
        });
        if format == Format::Elf && (load_plan.has_loose_ends || has_unlisted) {
            self.push_arg("-Wl,--allow-shlib-undefined");
        }
        self.plan.run_path = run_path;
    }

    /// A path as the machine that runs the program will know it.
    fn on_target(&self, path: &Path) -> String {
        let path = match self
            .selection
            .sysroot
            .as_ref()
            .and_then(|root| path.strip_prefix(root).ok())
        {
            Some(inside) if !self.target.is_native() => Path::new("/").join(inside),
            _ => path.to_owned(),
        };
        path.to_string_lossy().into_owned()
    }
}

/// Whether a library is there from the start, and is none that the toolchain offers by itself.
fn is_callable_dependency(library: &LoadedLibrary) -> bool {
    library.moment == Moment::Start && !library.provenance.is_in_system()
}
