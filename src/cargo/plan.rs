//! How a choice is linked, as data.
//!
//! An SDK's own folder never goes on the link path: a broad one would shadow other crates'
//! libraries. Each library gets a name of its own in one private folder instead.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::stand_in;
use crate::inspect::{self, Kind};
use crate::resolve::{Choice, Duty, Load, Member, Piece};
use crate::search::env::Env;
use crate::search::{disk, names};
use crate::target::Format;
use crate::text::{one_line, plain, push_new, show};
use crate::{Error, ErrorKind, Library, Problem, ProblemKind};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RunPath {
    Absolute,
    Origin,
    None,
}

pub(super) enum Content {
    LinkTo(PathBuf),
    Bytes(Vec<u8>),
}

#[derive(Default)]
pub(super) struct Plan {
    /// What the private folder holds.
    pub(super) files: Vec<(String, Content)>,
    /// The kind and the name of each library, for rustc. These reach dependent crates.
    pub(super) libs: Vec<(&'static str, String)>,
    /// Arguments that come last on the linker's line, in groups that belong together.
    pub(super) args: Vec<Vec<String>>,
    /// The run path, as the program will have it.
    pub(super) run_path: Vec<String>,
    /// What must lie beside a Windows program.
    pub(super) dlls: Vec<(String, PathBuf)>,
}

impl RunPath {
    pub(super) fn of(env: &Env) -> Result<RunPath, Error> {
        let value = env.text("MLFIND_RPATH").unwrap_or_default();
        match value.to_ascii_lowercase().trim_matches(['"', '\'']) {
            "" | "absolute" => Ok(RunPath::Absolute),
            "origin" => Ok(RunPath::Origin),
            "none" => Ok(RunPath::None),
            _ => Err(Error::invalid(format!(
                "MLFIND_RPATH is `{}`; it takes absolute, origin or none",
                one_line(&value)
            ))),
        }
    }
}

/// What keeps a library that fits from being linked. `link` adds this to the caller's checks.
pub(super) fn obstacles(library: &Library, mode: RunPath, static_crt: bool) -> Vec<Problem> {
    let (Some((choice, _)), Some(member)) = (&library.place, library.member()) else {
        return Vec::new();
    };
    let (target, mut problems) = (&choice.target, Vec::new());
    let mut refuse = |kind, text: String| push_new(&mut problems, Problem::new(kind, text));
    for piece in member
        .pieces
        .iter()
        .filter(|piece| piece.duty == Duty::Linked)
    {
        if target.env == "msvc" && piece.import.is_none() {
            let (dll, import) = (
                piece.file.file_name(),
                names::plain(piece.stem, Kind::Import, target),
            );
            let ways = "use an SDK that has one, build for a windows-gnu target, or open it with mlfind::load";
            refuse(
                ProblemKind::Incomplete,
                format!("{dll} has no import library {import}, which MSVC needs; {ways}"),
            );
        } else if static_crt && target.format() == Format::Elf {
            let ways = format!(
                "ask for {}[static], or set RUSTFLAGS=-Ctarget-feature=-crt-static",
                library.name()
            );
            refuse(
                ProblemKind::WrongTarget,
                format!("a program with a static C library can't load it; {ways}"),
            );
        }
    }
    let run_dirs = choice
        .startup
        .run_dirs
        .iter()
        .filter(|_| mode == RunPath::Absolute && target.format() != Format::Pe);
    for dir in run_dirs {
        let has_token = |text: &str| {
            ["ORIGIN", "LIB", "PLATFORM"]
                .iter()
                .any(|name| text.replace("${", "$").contains(&format!("${name}")))
        };
        let text = plain(dir).filter(|text| {
            target.format() != Format::Elf || !text.contains(':') && !has_token(text)
        });
        if text.is_none() {
            let why = "it has a colon, a `$` name, a control character, a space at its end or bytes that are not UTF-8";
            refuse(
                ProblemKind::Other,
                format!(
                    "{} can't be on a run path: {why}; move or rename it",
                    show(dir)
                ),
            );
        }
    }
    problems
}

impl Plan {
    pub(super) fn of(choice: &Choice, mode: RunPath, env: &Env) -> Result<Plan, Error> {
        let mut plan = Plan::default();
        let asked = || choice.members.iter().filter(|member| member.goal.is_asked);
        // What is built on another SDK comes before it: linkers read archives once, in order.
        for member in asked()
            .filter(|m| !m.sdk().is_toolkit())
            .chain(asked().filter(|m| m.sdk().is_toolkit()))
        {
            for piece in &member.pieces {
                match piece.duty {
                    Duty::Archive { whole } => plan.archive(choice, piece, whole),
                    Duty::Linked | Duty::Driver if choice.target.format() == Format::Pe => {
                        plan.dll(choice, piece)
                    }
                    // No program must fail to start for want of a driver that it never calls.
                    Duty::Driver => {
                        let name = plan.stage(
                            &piece.file.path,
                            ".so",
                            Content::LinkTo(piece.file.path.clone()),
                        );
                        plan.args.push(vec![format!("-l{name}")]);
                        plan.libs.push(("dylib", name));
                    }
                    _ => {}
                }
            }
        }
        plan.system_libraries(choice, asked().map(|member| &**member).collect(), env);
        for load in choice.startup.loads.iter().rev() {
            let is_linked = load.duty == Some(Duty::Linked) && load.at_start;
            match choice.target.format() {
                Format::Pe if mode == RunPath::None || load.is_system => {}
                Format::Pe => plan.dlls.push((load.name.clone(), load.file.path.clone())),
                _ if is_linked
                    || load.is_pinned
                    || load.is_pinned_in_bundle && mode == RunPath::Origin =>
                {
                    plan.shared(choice, load, mode)?;
                }
                _ => {}
            }
        }
        plan.run_path(choice, mode);
        Ok(plan)
    }

    /// The name stays the same from call to call, so that a later one can correct the file.
    fn stage(&mut self, path: &Path, ending: &str, content: Content) -> String {
        let mut hash = DefaultHasher::new();
        path.hash(&mut hash);
        let file = disk::file_name(path);
        let stem = file
            .trim_start_matches("lib")
            .chars()
            .take_while(|c| c.is_ascii_alphanumeric() || *c == '_');
        let name = format!(
            "mlfind_{}_{:08x}",
            stem.collect::<String>(),
            hash.finish() as u32
        );
        self.files.push((
            format!(
                "{}{name}{ending}",
                if ending == ".lib" { "" } else { "lib" }
            ),
            content,
        ));
        name
    }

    fn shared(&mut self, choice: &Choice, load: &Load, mode: RunPath) -> Result<(), Error> {
        let (file, is_elf) = (&load.file, choice.target.format() == Format::Elf);
        let in_full =
            (mode == RunPath::Absolute).then(|| on_target(choice, &load.dir.join(&load.name)));
        let own = file.binary.name.as_deref();
        let name = match &in_full {
            Some(path) if load.is_shadowed => path.clone(),
            _ if is_elf => load.name.clone(),
            Some(_)
                if own.is_some_and(|own| {
                    disk::real(Path::new(own)).is_ok_and(|path| path == file.path)
                }) =>
            {
                own.unwrap_or_default().to_owned()
            }
            _ => format!("@rpath/{}", load.name),
        };
        // A program asks for a library by the name that the library gave the linker. Where the
        // loader would find nothing by that name, or another file, a stand-in gives a better one.
        let staged = if own == Some(&name) {
            self.stage(
                &file.path,
                if is_elf { ".so" } else { ".dylib" },
                Content::LinkTo(file.path.clone()),
            )
        } else {
            let unreadable =
                |fault| Error::new(ErrorKind::Io, format!("{} {fault}", show(&file.path)));
            let mut symbols = inspect::symbols(&file.path, &choice.target).map_err(unreadable)?;
            symbols.retain(|symbol| symbol.defined);
            match is_elf {
                true => self.stage(
                    &file.path,
                    ".so",
                    Content::Bytes(stand_in::elf(&file.binary, &name, &symbols)),
                ),
                false => self.stage(
                    &file.path,
                    ".tbd",
                    Content::Bytes(stand_in::tbd(&choice.target, &name, &symbols)),
                ),
            }
        };
        // Named again at the end, it is kept though no Rust code calls it, and serves a shim that
        // the build script compiles later.
        if is_elf {
            self.args.push(vec![format!(
                "-Wl,--push-state,--no-as-needed,-l{staged},--pop-state"
            )]);
        }
        self.libs.push(("dylib", staged));
        Ok(())
    }

    fn dll(&mut self, choice: &Choice, piece: &Piece) {
        let is_dll = piece.file.binary.kind == Kind::Shared;
        let (file, ending) = match (&piece.import, choice.target.env) {
            (import, "msvc") => (import.as_ref().unwrap_or(&piece.file), ".lib"),
            // GNU linkers take the DLL itself, and not every import library that MSVC has made.
            _ => (&piece.file, if is_dll { ".dll" } else { ".dll.a" }),
        };
        let name = self.stage(&file.path, ending, Content::LinkTo(file.path.clone()));
        self.args
            .extend((ending != ".lib").then(|| vec![format!("-l{name}")]));
        self.libs.push(("dylib", name));
    }

    fn archive(&mut self, choice: &Choice, piece: &Piece, whole: bool) {
        let ending = if choice.target.env == "msvc" {
            ".lib"
        } else {
            ".a"
        };
        let name = self.stage(
            &piece.file.path,
            ending,
            Content::LinkTo(piece.file.path.clone()),
        );
        self.args
            .extend((!whole && ending == ".a").then(|| vec![format!("-l{name}")]));
        // Not bundled: an archive may run to a gigabyte.
        self.libs.push((
            if whole {
                "static:-bundle,+whole-archive"
            } else {
                "static:-bundle"
            },
            name,
        ));
    }

    /// What archives leave to the program.
    fn system_libraries(&mut self, choice: &Choice, members: Vec<&Member>, env: &Env) {
        let archives = |member: &Member| {
            member
                .pieces
                .iter()
                .filter(|p| matches!(p.duty, Duty::Archive { .. }))
                .count()
        };
        if choice.target.env == "msvc" || members.iter().all(|member| archives(member) == 0) {
            return;
        }
        let (cxx, others): (_, &[&str]) = match (choice.target.os, choice.target.format()) {
            (_, Format::MachO) => ("c++", &[]),
            (_, Format::Pe) => ("stdc++", &["ws2_32"]),
            ("android", _) => ("c++_shared", &["log", "z", "dl", "m", "c"]),
            ("linux", _) if choice.target.env == "gnu" => {
                ("stdc++", &["pthread", "dl", "rt", "m", "gcc_s", "c"])
            }
            _ => ("stdc++", &["c"]),
        };
        let cxx = env
            .first_scoped("CXXSTDLIB", &choice.target)
            .map_or(cxx.to_owned(), |name| one_line(&name.to_string_lossy()));
        let needs_cxx = members
            .iter()
            .any(|member| archives(member) > usize::from(member.sdk().archive_is_c));
        let mut group = Vec::new();
        for name in needs_cxx
            .then_some(&*cxx)
            .into_iter()
            .chain(others.iter().copied())
        {
            // The standard library names these two itself, and statically where it must.
            if !["c", "gcc_s"].contains(&name) {
                self.libs.push(("dylib", name.to_owned()));
            }
            group.extend((name != "gcc_s" || needs_cxx).then(|| format!("-l{name}")));
        }
        // A later call's archives need them again, so the group starts with the last archive.
        self.args
            .push([self.args.last().cloned().unwrap_or_default(), group].concat());
        self.libs.extend(
            (needs_cxx && choice.target.format() == Format::MachO)
                .then(|| ("framework", "Foundation".into())),
        );
    }

    fn run_path(&mut self, choice: &Choice, mode: RunPath) {
        let format = choice.target.format();
        let origin = if format == Format::Elf {
            "$ORIGIN"
        } else {
            "@loader_path"
        };
        self.run_path = match mode {
            _ if format == Format::Pe
                || choice.startup.loads.is_empty() && choice.startup.run_dirs.is_empty() =>
            {
                vec![]
            }
            RunPath::Origin => vec![origin.to_owned(), format!("{origin}/lib")],
            // An app's libraries are packed with it, and no folder of this machine is on the device.
            RunPath::Absolute if choice.target.os != "android" => choice
                .startup
                .run_dirs
                .iter()
                .map(|dir| on_target(choice, dir))
                .collect(),
            _ => vec![],
        };
        for dir in &self.run_path {
            self.args.push(match format {
                _ if !dir.contains(',') => vec![format!("-Wl,-rpath,{dir}")],
                Format::Elf => vec!["-Xlinker".into(), format!("-rpath={dir}")],
                _ => ["-Xlinker", "-rpath", "-Xlinker", dir]
                    .map(str::to_owned)
                    .to_vec(),
            });
        }
        if format == Format::Elf {
            // An RPATH, unlike a RUNPATH, serves what plugins need too.
            let wants_rpath = !self.run_path.is_empty() && choice.target.os != "android";
            self.args
                .extend(wants_rpath.then(|| vec!["-Wl,--disable-new-dtags".to_owned()]));
            self.args.extend(
                choice
                    .startup
                    .has_loose_ends
                    .then(|| vec!["-Wl,--allow-shlib-undefined".to_owned()]),
            );
        }
    }
}

/// A path as the machine that runs the program will know it.
fn on_target(choice: &Choice, path: &Path) -> String {
    let root = choice
        .sysroot
        .as_ref()
        .filter(|_| !choice.target.is_native());
    let inside = root.and_then(|root| path.strip_prefix(root).ok());
    inside
        .map_or_else(|| path.to_owned(), |inside| Path::new("/").join(inside))
        .to_string_lossy()
        .into_owned()
}
