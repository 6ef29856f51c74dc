//! How a selection is linked, as data. Each way of linking has a file, behind [`Linking`].
//!
//! An SDK's own folder never goes on the link path: a broad folder would shadow other crates'
//! libraries. Each library gets a name of its own in one private folder instead.

mod apple;
mod archives;
pub(crate) mod elf;
mod lazy;
mod windows;

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use super::extension::Extension;
use super::package::Audience;
use super::stage::{Content, hash};
use crate::formats::record::Record;
use crate::formats::{self, Export};
use crate::resolve::{Selected, Selection};
use crate::spec::{
    Error, ErrorKind, Format, Objects, SdkLibraryName, Target, file_name, show, sort,
};
use crate::system::{Env, File, FileUse, LoadedLibrary, RunPath, SdkFile, loader_of};

/// One way of linking: a file format, with its linkers.
trait Linking {
    /// Links one of an SDK's own files that is no archive, in the order of the SDKs.
    fn add_file(&self, builder: &mut Builder, file: &SdkFile) -> Result<(), Error>;

    /// Links the driver of `member` by the names of its functions alone.
    fn add_driver_stub(
        &self,
        _: &mut Builder,
        _member: &Selected,
        _functions: Vec<String>,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// Links the shared libraries of the load plan, and says where programs are to find them.
    fn add_shared_libraries(&self, builder: &mut Builder) -> Result<(), Error>;

    /// How the name of a static library ends.
    fn archive_ending(&self) -> &'static str {
        ".a"
    }

    /// What stands for a static library in the private folder.
    fn archive_content(&self, archive: &File) -> Content {
        Content::LinkTo(archive.path.clone())
    }

    /// What static libraries leave to the program. `None` if they name that themselves.
    fn runtimes(&self) -> Option<&Runtimes>;
}

/// The libraries of the system that static libraries call.
struct Runtimes {
    /// The C++ runtime.
    cxx: &'static str,
    /// The frameworks that go with the C++ runtime.
    frameworks: &'static [&'static str],
    others: &'static [&'static str],
}

fn linking_of(target: &Target) -> &'static dyn Linking {
    match (target.format(), target.os, target.env) {
        (Format::Pe, _, "msvc") => &windows::Msvc,
        (Format::Pe, ..) => &windows::MinGw,
        (Format::MachO, ..) => &apple::Apple,
        (Format::Elf, "android", _) => &elf::ANDROID,
        (Format::Elf, "linux", "gnu") => &elf::GNU_LINUX,
        (Format::Elf, ..) => &elf::OTHER,
    }
}

/// All that linking a selection takes.
#[derive(Default)]
pub(super) struct Plan {
    /// What the private folder holds, by file name.
    pub(super) files: Vec<(String, Content)>,
    /// The shared ELF libraries, in link order. A view has the same stubs in a script of its own.
    #[cfg(feature = "cli")]
    shared: Vec<elf::SharedLibrary>,
    /// The assembly of each lazy library's jump table, by the library's stem.
    pub(super) jump_tables: Vec<(&'static str, String)>,
    /// The object that `args` name by its path, and that shows the linker that a program has them.
    pub(super) key_object: Option<(String, Content)>,
    /// The libraries for rustc, in link order. These reach dependent crates.
    pub(super) libs: Vec<Lib>,
    /// Arguments that come last on the linker's line, in groups that belong together. These reach
    /// only the package's own programs, and those that inherit.
    pub(super) args: Vec<Vec<String>>,
    /// The run path, as the program will have it.
    pub(super) run_path: Vec<String>,
    /// Whether programs name the libraries by their paths, and so do without `args`.
    pub(super) names_paths: bool,
    /// Whether the libraries must lie beside the programs in the target folder.
    pub(super) beside_programs: Option<Beside>,
}

/// How libraries get beside programs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Beside {
    Links,
    Copies,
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
        // No archive is bundled into the crate: it may run to a gigabyte.
        let kind = match self.kind {
            LibKind::Shared => "dylib",
            LibKind::Archive(Objects::Used) => "static:-bundle",
            LibKind::Archive(Objects::All) => "static:-bundle,+whole-archive",
            LibKind::Framework => "framework",
        };
        write!(f, "{kind}={}", self.name)
    }
}

/// What a plan is made for.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub(super) selection: &'a Selection,
    pub(super) env: &'a Env,
    pub(super) run_path: RunPath,
    /// The name of the package whose build script this is.
    pub(super) package: &'a str,
    /// The private folder.
    pub(super) link_dir: &'a Path,
    /// Who may link the plan's `libs`.
    pub(super) audience: Audience,
    /// Who the plan's `files` are for. A dependent that calls `inherit` counts as an own program.
    pub(super) files_for: Audience,
    pub(super) language: Language,
    /// The Python extension that is being built on wheels, if one is.
    pub(super) extension: Option<&'a Extension>,
}

/// What a program is written in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Language {
    Rust,
    /// It has no `load_lazy!`, so the extra `lazy` counts for nothing.
    C,
}

/// A plan in the making.
struct Builder<'a> {
    job: Job<'a>,
    plan: Plan,
    /// A function of each DLL that programs must import, whether or not they call it.
    kept_imports: Vec<String>,
}

impl Plan {
    /// The files to stage, the key object among them.
    pub(super) fn all_files(&self) -> Vec<(String, Content)> {
        [&self.files, self.key_object.as_slice()].concat()
    }

    pub(super) fn of(job: Job) -> Result<Plan, Error> {
        let linking = linking_of(&job.selection.target);
        let whole = job.selection;
        let linked = if job.language == Language::Rust {
            whole.as_linked()
        } else {
            Cow::Borrowed(whole)
        };
        let mut builder = Builder {
            job: Job {
                selection: &linked,
                ..job
            },
            plan: Plan::default(),
            kept_imports: Vec::new(),
        };
        // What is built on a toolkit comes before it: linkers read archives once, in order.
        let mut members: Vec<_> = whole.direct_members().collect();
        sort(&mut members, &|a, b| {
            a.sdk().is_toolkit().cmp(&b.sdk().is_toolkit())
        });
        for member in members {
            let has_jump_table = job.language == Language::Rust && member.has_jump_table();
            for file in &member.files {
                match file.file_use {
                    FileUse::Archive(objects) => {
                        archives::add(linking, &mut builder, file, objects)
                    }
                    _ if has_jump_table => {}
                    _ => linking.add_file(&mut builder, file)?,
                }
            }
            if has_jump_table {
                lazy::add(linking, &mut builder, member, &whole.load_plan)?;
            } else if member.has_only_driver_headers() {
                let functions = lazy::driver_functions(&whole.target, member)?;
                linking.add_driver_stub(&mut builder, member, functions)?;
            }
        }
        archives::add_runtimes(linking, &mut builder);
        linking.add_shared_libraries(&mut builder)?;
        Ok(builder.plan)
    }
}

/// The name to link the library at `path` by. It stays the same from call to call, so that a later
/// call can correct the file.
fn private_name(path: &Path) -> String {
    let file = file_name(path);
    let is_plain = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
    let stem: String = file
        .trim_start_matches("lib")
        .chars()
        .take_while(is_plain)
        .collect();
    format!(
        "mlfind_{stem}_{:016x}",
        hash(path.as_os_str().as_encoded_bytes())
    )
}

fn exports(target: &Target, file: &File) -> Result<Vec<Export>, Error> {
    formats::exports(&file.path, target)
        .map_err(|error| Error::new(ErrorKind::Io, format!("{} {error}", show(&file.path))))
}

/// The file that a linker looks for when it is told to link `name`.
fn staged_name(name: &str, ending: &str) -> String {
    if ending == ".lib" {
        format!("{name}{ending}")
    } else {
        format!("lib{name}{ending}")
    }
}

impl<'a> Builder<'a> {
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

    /// Stages `content` in place of the library at `path`, and returns the name to link it by.
    fn stage(&mut self, path: &Path, content: Content, ending: &str) -> String {
        let name = private_name(path);
        self.plan.files.push((staged_name(&name, ending), content));
        name
    }

    /// Has another crate's `-lcudart` find the staged library `name`. Each is a name and an ending.
    fn stage_plain_name(&mut self, plain: (&str, &str), name: (&str, &str)) {
        let link = Content::LinkTo(staged_name(name.0, name.1).into());
        self.plan.files.push((staged_name(plain.0, plain.1), link));
    }

    /// Links `content` in place of the library at `path`. It also gets the plain name `stem`.
    /// Returns its own name.
    fn link_as(&mut self, path: &Path, content: Content, ending: &str, stem: &str) -> String {
        let name = self.stage(path, content, ending);
        self.stage_plain_name((stem, ending), (&name, ending));
        self.push_lib(LibKind::Shared, &name);
        name
    }

    /// The names that another crate's `-l` gives `library`, if that is an SDK's or the user's own.
    fn plain_stems(&self, library: &LoadedLibrary) -> Vec<&'static str> {
        let mut members = self.job.selection.members.iter();
        match members.find(|member| member.install.main.is(&library.file)) {
            Some(member) => [&[member.sdk().main.stem], member.sdk().link_names].concat(),
            None => Vec::from_iter(
                SdkLibraryName::of(&library.file.own_name()).and_then(|name| Some(name.part?.stem)),
            ),
        }
    }

    /// The note that programs get, of what they were built against.
    fn note(&self) -> String {
        let job = self.job;
        let record = Record::of(job.selection, job.package);
        match job.run_path {
            RunPath::None => record.without_paths(),
            _ if job.extension.is_some() => record.with_files(job.selection).without_paths(),
            _ => record.with_files(job.selection),
        }
        .to_string()
    }

    /// Each crate has an anchor archive of its own, and all their folders are on one search path.
    fn anchor_name(&self) -> String {
        format!(
            "mlfind_anchor_{:016x}",
            hash(self.job.link_dir.as_os_str().as_encoded_bytes())
        )
    }

    /// Has every program link all of `archive`, before any library. Unlike a linker argument, an
    /// archive travels to dependent crates.
    fn add_anchor(&mut self, archive: Vec<u8>, ending: &str) {
        let name = self.anchor_name();
        self.plan
            .files
            .push((staged_name(&name, ending), Content::Bytes(archive)));
        self.plan.libs.insert(
            0,
            Lib {
                kind: LibKind::Archive(Objects::All),
                name,
            },
        );
    }

    /// The libraries of the load plan, each before those that it needs.
    fn libraries(&self) -> impl Iterator<Item = &'a LoadedLibrary> + use<'a> {
        self.job.selection.load_plan.libraries.iter().rev()
    }

    /// How a binary names its own folder.
    fn origin(&self) -> &'static str {
        loader_of(&self.job.selection.target)
            .conventions()
            .origin_tokens[0]
    }

    /// The folders of the run path, as the program is to have them.
    fn run_path(&self) -> Vec<String> {
        let load_plan = &self.job.selection.load_plan;
        let origin = self.origin();
        match self.job.run_path {
            // A lazy program has no library, and looks in this folder for its download.
            _ if load_plan.libraries.is_empty()
                && load_plan.run_path.is_empty()
                && self.job.selection.settings.from_origin.is_empty() =>
            {
                Vec::new()
            }
            RunPath::Origin => match self.job.selection.settings.from_origin {
                "" => vec![origin.to_owned(), format!("{origin}/lib")],
                way => vec![format!("{origin}{way}")],
            },
            RunPath::Absolute => {
                let mut dirs =
                    Vec::from_iter(load_plan.run_path.iter().map(|dir| self.on_target(dir)));
                if let Some(extension) = self.job.extension {
                    for dir in &load_plan.run_path {
                        dirs.extend(extension.while_developing(dir));
                    }
                }
                dirs
            }
            RunPath::None => Vec::new(),
        }
    }

    /// The path by which a program that has no run path asks for a library.
    fn path_of(&self, library: &LoadedLibrary) -> String {
        match self.job.run_path {
            RunPath::Origin => format!(
                "{}{}/{}",
                self.origin(),
                self.job.selection.settings.from_origin,
                library.location.name
            ),
            _ => self.on_target(&library.location.path()),
        }
    }

    /// A path as the machine that runs the program will know it.
    fn on_target(&self, path: &Path) -> String {
        if let Some(way) = self
            .job
            .extension
            .and_then(|extension| extension.way_to(path))
        {
            return format!("{}/{way}", self.origin());
        }
        let selection = self.job.selection;
        let path = match selection
            .sysroot
            .as_ref()
            .and_then(|root| path.strip_prefix(root).ok())
        {
            Some(inside) if !selection.target.is_native() => Path::new("/").join(inside),
            _ => path.to_owned(),
        };
        path.to_string_lossy().into_owned()
    }
}
