//! Linking for ELF targets.
//!
//! A package's own programs get linker arguments, and so an RPATH. A dependent's programs get only
//! the libraries, so they name each by its full path; [`entries`] has how. Where that can't work,
//! the [`anchor`] stops their link.

mod entries;
#[cfg(feature = "cli")]
pub(crate) mod view;

use super::{Beside, Builder, LibKind, Linking, Runtimes, staged_name};
use crate::formats::record::{Record, RecordedSdk};
use crate::formats::write::anchor::{self, Claim};
use crate::formats::write::link_stub::{self, Versions};
use crate::formats::{self, Export, archive};
use crate::link::package::Audience;
use crate::link::stage::{Content, hash};
use crate::resolve::Selected;
use crate::spec::{Error, Lazy, file_name};
use crate::system::{File, FileUse, LoadTime, LoadedLibrary, RunPath, SdkFile, loader_of};
#[cfg(feature = "cli")]
pub(super) use entries::SharedLibrary;

pub(super) struct Elf {
    runtimes: Runtimes,
    /// Whether the machine that runs the program may have the folders of this machine. An Android
    /// app's libraries are packed with it.
    has_our_folders: bool,
}

pub(super) static GNU_LINUX: Elf = Elf {
    runtimes: Runtimes {
        cxx: "stdc++",
        frameworks: &[],
        others: &["pthread", "dl", "rt", "m", "gcc_s", "c"],
    },
    has_our_folders: true,
};

pub(super) static ANDROID: Elf = Elf {
    runtimes: Runtimes {
        cxx: "c++_shared",
        frameworks: &[],
        others: &["log", "z", "dl", "m", "c"],
    },
    has_our_folders: false,
};

pub(super) static OTHER: Elf = Elf {
    runtimes: Runtimes {
        cxx: "stdc++",
        frameworks: &[],
        others: &["c"],
    },
    has_our_folders: true,
};

/// How the programs of a plan get their libraries.
///
/// | Programs | Linker | `DT_NEEDED` has | Preloads |
/// |---|---|---|---|
/// | The package's own | any but zig | the SONAME, with an RPATH | what the RPATH doesn't secure |
/// | The package's own | zig | the full path | all that a dependent does |
/// | Dependents' | any | the full path | all that the loader would miss with no RPATH |
///
/// Full paths are of no use on musl and Android, under `MLFIND_RPATH=none`, or for a library with
/// another SONAME. Dependents then need the run path, and the anchor stops a link without it.
#[derive(Clone, Copy)]
struct Programs {
    can_name_paths: bool,
    names_paths: bool,
    is_zig: bool,
    has_dependents: bool,
}

/// Why the linker is given a library.
enum Need {
    /// Every program must have a `DT_NEEDED` entry for it.
    Preloaded,
    /// It is there from the start, and is none that the toolchain offers by itself. The program may
    /// call it, as inline code in an SDK's headers does.
    Callable,
    /// Only a program with no RPATH must have an entry for it.
    ByDependents,
}

impl Programs {
    fn of(builder: &Builder) -> Programs {
        let job = builder.job;
        let is_zig = links_with_zig(builder);
        let can_name_paths = loader_of(&job.selection.target).conventions().can_pin
            && job.run_path != RunPath::None
            && job.selection.load_plan.needs_run_path.is_none();
        Programs {
            can_name_paths,
            names_paths: can_name_paths && (is_zig || job.files_for == Audience::Dependents),
            is_zig,
            has_dependents: job.audience == Audience::Dependents,
        }
    }

    fn need_of(self, library: &LoadedLibrary) -> Option<Need> {
        if library.is_preloaded_with_rpath || self.is_zig && library.is_preloaded_without_rpath {
            Some(Need::Preloaded)
        } else if library.load_time == LoadTime::Start && !library.provenance.is_in_system() {
            Some(Need::Callable)
        } else if self.can_name_paths && self.has_dependents && library.is_preloaded_without_rpath {
            Some(Need::ByDependents)
        } else {
            None
        }
    }
}

impl Elf {
    /// What a program's `DT_NEEDED` entry for `library` is to say.
    fn needed_entry(&self, builder: &Builder, library: &LoadedLibrary) -> String {
        let is_off_run_path = builder.job.run_path == RunPath::Absolute
            && self.has_our_folders
            && !library.is_found_by_name;
        if is_off_run_path || builder.plan.names_paths && !library.provenance.is_in_system() {
            builder.path_of(library)
        } else {
            library.location.name.clone()
        }
    }
}

/// Zig's linker makes every run path a RUNPATH, which serves only the program's own entries and
/// comes after `LD_LIBRARY_PATH`.
fn links_with_zig(builder: &Builder) -> bool {
    let linker = builder.job.env.peek("RUSTC_LINKER").unwrap_or_default();
    file_name(linker.as_ref()).starts_with("zig")
}

impl Linking for Elf {
    /// The driver is kept only if it is called: no other program must fail to start for want of it.
    fn add_file(&self, builder: &mut Builder, file: &SdkFile) -> Result<(), Error> {
        if file.file_use == FileUse::Driver {
            let name = builder.link_as(
                &file.file.path,
                Content::LinkTo(file.file.path.clone()),
                ".so",
                file.stem,
            );
            builder.push_args(&[&format!("-l{name}")]);
        }
        Ok(())
    }

    fn add_driver_stub(
        &self,
        builder: &mut Builder,
        member: &Selected,
        functions: Vec<String>,
    ) -> Result<(), Error> {
        let Some(part) = member.sdk().driver_part() else {
            return Ok(());
        };
        let stub = driver_stub(member, functions);
        let name = builder.stage(&member.driver_headers[0], Content::Bytes(stub), ".so");
        // `cargo run` puts the private folder on the loader's path, where no stub may answer for
        // the driver. Linkers also try `.a`, and then go by the contents.
        let script = format!("INPUT({})\n", staged_name(&name, ".so"));
        builder.plan.files.push((
            staged_name(part.stem, ".a"),
            Content::Bytes(script.into_bytes()),
        ));
        builder.push_lib(LibKind::Shared, &name);
        builder.push_args(&[&format!("-l{name}")]);
        Ok(())
    }

    fn add_shared_libraries(&self, builder: &mut Builder) -> Result<(), Error> {
        let job = builder.job;
        let load_plan = &job.selection.load_plan;
        let target = &job.selection.target;
        let programs = Programs::of(builder);
        builder.plan.names_paths = programs.names_paths;

        let mut allows_undefined =
            load_plan.allows_undefined || job.selection.sysroot.is_some() && !target.is_native();
        for library in builder.libraries() {
            let Some(need) = programs.need_of(library) else {
                continue;
            };
            let entry = self.needed_entry(builder, library);
            let name = entries::stage(builder, library, &entry)?;
            // Named again at the end, it serves a shim that the build script compiles later.
            match need {
                Need::Preloaded => builder.push_args(&[
                    "-Wl,--no-as-needed",
                    &format!("-l{name}"),
                    "-Wl,--as-needed",
                ]),
                Need::Callable => {
                    builder.push_args(&[&format!("-l{name}")]);
                    // GNU ld has its own idea of where a library is that the program doesn't preload.
                    allows_undefined = true;
                }
                Need::ByDependents => {}
            }
            builder.push_lib(LibKind::Shared, &name);
        }

        if self.has_our_folders || job.run_path == RunPath::Origin {
            builder.plan.run_path = builder.run_path();
        }
        for dir in builder.plan.run_path.clone() {
            // `-Wl` splits at commas.
            if dir.contains(',') {
                builder.push_args(&["-Xlinker", &format!("-rpath={dir}")]);
            } else {
                builder.push_args(&[&format!("-Wl,-rpath,{dir}")]);
            }
        }
        if self.has_our_folders && !builder.plan.run_path.is_empty() {
            // An RPATH, unlike a RUNPATH, also serves what plugins need.
            builder.push_args(&["-Wl,--disable-new-dtags"]);
        }
        if allows_undefined {
            builder.push_args(&["-Wl,--allow-shlib-undefined"]);
        }
        if job.run_path == RunPath::Origin {
            builder.plan.beside_programs = Some(Beside::Links);
        }
        add_anchor(builder, programs);
        Ok(())
    }

    /// rust-lld never runs the constructors in `.ctors`, so it gets a copy with `.init_array`.
    fn archive_content(&self, archive: &File) -> Content {
        let edits = archive::constructor_edits(&archive.path).unwrap_or_default();
        if edits.is_empty() {
            Content::LinkTo(archive.path.clone())
        } else {
            Content::Edited(archive.path.clone(), edits)
        }
    }

    fn runtimes(&self) -> Option<&Runtimes> {
        Some(&self.runtimes)
    }
}

/// A link stub with these functions of the driver of `member`.
fn driver_stub(member: &Selected, functions: Vec<String>) -> Vec<u8> {
    let soname = member.sdk().driver.map_or("", |driver| driver.soname);
    let exports: Vec<Export> = functions.into_iter().map(Export::named).collect();
    link_stub::write(
        &member.install.main.binary.blank(),
        soname,
        &exports,
        Versions::DropAll,
    )
}

fn add_anchor(builder: &mut Builder, programs: Programs) {
    let job = builder.job;
    let Some(first) = job.selection.members.first() else {
        return;
    };
    let like = &first.install.main.binary;
    let record = Record::of(job.selection, job.package);
    let mut all = Vec::new();
    if !job.selection.settings.skips_checks {
        for choice in record.choices() {
            all.extend(claims(choice));
        }
        for library in builder.libraries().filter(|library| library.must_be_unique) {
            all.push(claim_on_file(&library.file, job.package));
        }
    }
    let name = builder.anchor_name();

    let mut guard = None;
    if !builder.plan.names_paths && !builder.plan.run_path.is_empty() {
        let why = why_it_needs_the_run_path(builder, programs);
        let key = format!("{name}.o");
        builder.push_args(&[&job.link_dir.join(&key).to_string_lossy()]);
        builder.plan.key_object = Some((key, Content::Bytes(anchor::key_object(like, &why))));
        guard = Some(why);
    }
    let archive = anchor::archive(like, builder.note().as_bytes(), guard.as_deref(), &all);
    builder.add_anchor(archive, ".a");
}

/// What the linker is to say to a program that has got the libraries, and not the run path.
fn why_it_needs_the_run_path(builder: &Builder, programs: Programs) -> String {
    let job = builder.job;
    let package = job.package;
    let inherit = format!(
        "Call `mlfind::inherit();` in its build.rs; {package} needs a `links` key for that"
    );
    let why = match &job.selection.load_plan.needs_run_path {
        _ if programs.can_name_paths => format!(
            "was set up for its own programs. If it has gained a library, run `cargo clean -p {package}`; if it calls `mlfind::inherit()`, give it a `links` key"
        ),
        Some(library) => format!("needs a run path, as {library} has no such SONAME. {inherit}"),
        None => format!(
            "needs a run path on {}. {inherit}",
            job.selection.target.triple
        ),
    };
    format!("mlfind: this program would not start, because {package} {why}")
}

fn claims(choice: &RecordedSdk) -> Vec<Claim> {
    let sdk = choice.requirement.sdk;
    let claim = |complaint: String, key: String| Claim {
        complaint: format!("mlfind: {complaint}"),
        install: hash(key.as_bytes()),
        claimant: choice.describe(),
    };
    let mut claims = vec![claim(
        format!(
            "two crates chose different installs of {}. Make their requirements agree, or set {}",
            sdk.title,
            sdk.variable("ROOT")
        ),
        choice.install_key(),
    )];
    if sdk.lazy == Lazy::Thunks {
        claims.push(claim(
            format!("one crate links {} with `lazy`, and another without. Make their requirements agree", sdk.title),
            format!("{} {}", sdk.name, choice.requirement.has_jump_table()),
        ));
    }
    claims
}

fn claim_on_file(library: &File, package: &str) -> Claim {
    let name = library.own_name();
    let contents = formats::sample(&library.path).unwrap_or_default();
    Claim {
        complaint: format!(
            "mlfind: two crates bring different files called {name}, and a process can hold only one. Build both libraries on one {name}, or link it into one of them statically"
        ),
        install: hash(&[name.as_bytes(), &contents].concat()),
        claimant: format!("{package} brings its own {name}"),
    }
}
