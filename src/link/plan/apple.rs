//! Linking for macOS and iOS.
//!
//! A program asks dyld for a library by the install name that the library gave the linker. To have
//! it ask for another name, the linker is given a link stub: a `.tbd` file with the library's
//! symbols and that name.

use std::path::Path;

use super::{Beside, Builder, Content, LibKind, Linking, Runtimes};
use crate::formats::write::ar;
use crate::formats::{Export, ExportKind, MACHO_NOTE_SECTION};
use crate::link::package::Audience;
use crate::resolve::select::SdkFile;
use crate::spec::error::Error;
use crate::spec::target::Target;
use crate::system::disk;
use crate::system::loader::{LoadedLibrary, loader_of};
use crate::system::machine::Machine;
use crate::system::machine::settings::RunPath;

pub(super) struct Apple;

impl Linking for Apple {
    fn add_file(&self, _: &mut Builder, _: &SdkFile) -> Result<(), Error> {
        Ok(())
    }

    fn add_shared_libraries(&self, builder: &mut Builder) -> Result<(), Error> {
        let job = builder.job;
        let serves_dependents =
            job.audience == Audience::Dependents && job.run_path != RunPath::None;
        builder.plan.names_paths = serves_dependents && !job.has_run_path;
        for library in builder.libraries() {
            if library.is_preloaded_with_rpath
                || serves_dependents && library.is_preloaded_without_rpath
            {
                add_library(builder, library)?;
            }
        }
        builder.plan.run_path = builder.run_path();
        for dir in builder.run_path() {
            // `-Wl` splits at commas.
            if dir.contains(',') {
                builder.push_args(&["-Xlinker", "-rpath", "-Xlinker", &dir]);
            } else {
                builder.push_args(&[&format!("-Wl,-rpath,{dir}")]);
            }
        }
        if job.run_path == RunPath::Origin {
            builder.plan.beside_programs = Some(Beside::Links);
        }
        builder.add_anchor(
            ar::bsd(
                "note.o",
                &note_object(&job.selection.target, &builder.note()),
            ),
            ".a",
        );
        Ok(())
    }

    fn runtimes(&self) -> Option<&Runtimes> {
        Some(&Runtimes {
            cxx: "c++",
            frameworks: &["Foundation"],
            others: &[],
        })
    }
}

fn add_library(builder: &mut Builder, library: &LoadedLibrary) -> Result<(), Error> {
    let file = &library.file;
    let install_name = install_name(builder, library);
    let (ending, content) = if file.binary.name.as_ref() == Some(&install_name) {
        (".dylib", Content::LinkTo(file.path.clone()))
    } else {
        let target = &builder.job.selection.target;
        let exports = if file.binary.reexported.is_empty() {
            super::exports(target, file)?
        } else {
            let machine = Machine::new(
                builder.job.env.clone(),
                builder.job.selection.settings,
                target.clone(),
                loader_of(target),
                None,
            );
            machine.exports_through(file).0
        };
        (".tbd", Content::Bytes(tbd(target, &install_name, &exports)))
    };
    let name = builder.stage(&file.path, content, ending);
    for stem in builder.plain_stems(library) {
        builder.stage_plain_name((stem, ending), (&name, ending));
    }
    builder.push_lib(LibKind::Shared, &name);
    Ok(())
}

/// What the program is to ask dyld for.
fn install_name(builder: &Builder, library: &LoadedLibrary) -> String {
    let run_path = builder.job.run_path;
    // Homebrew's names lead through `opt`, which outlasts an upgrade. The real folder doesn't.
    let leads_to_it = |name: &&String| {
        name.starts_with('/')
            && disk::real(Path::new(name)).is_ok_and(|path| path == library.file.path)
    };
    let by_path = builder.plan.names_paths && !library.provenance.is_in_system();
    match library.file.binary.name.as_ref().filter(leads_to_it) {
        Some(own) if run_path != RunPath::Origin => own.clone(),
        _ if by_path || run_path == RunPath::Absolute && !library.is_found_by_name => {
            builder.path_of(library)
        }
        _ => format!("@rpath/{}", library.location.name),
    }
}

/// An object with one section, which has the note and outlasts `-dead_strip`. It names no platform,
/// and so fits any.
fn note_object(target: &Target, note: &str) -> Vec<u8> {
    const MH_OBJECT: u32 = 1;
    const LC_SEGMENT_64: u32 = 0x19;
    const S_ATTR_NO_DEAD_STRIP: u32 = 0x1000_0000;
    const COMMAND_SIZE: u32 = 72 + 80;
    const NOTE_AT: u32 = 32 + COMMAND_SIZE;
    let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let name = |name: &str| format!("{name:\0<16}").into_bytes();
    let (cpu, subtype) = if target.architecture.cpu == "x86_64" {
        (0x0100_0007, 3)
    } else {
        (0x0100_000c, 0)
    };
    let size = (note.len() + 1).next_multiple_of(8) as u32;
    let mut object = [
        words(&[0xfeed_facf, cpu, subtype, MH_OBJECT, 1, COMMAND_SIZE, 0, 0]),
        words(&[LC_SEGMENT_64, COMMAND_SIZE]),
        name(""),
        // Its place and size in memory and in the file, its protection, and the count of sections.
        words(&[0, 0, size, 0, NOTE_AT, 0, size, 0, 7, 7, 1, 0]),
        name(MACHO_NOTE_SECTION),
        name("__TEXT"),
        words(&[
            0,
            0,
            size,
            0,
            NOTE_AT,
            0,
            0,
            0,
            S_ATTR_NO_DEAD_STRIP,
            0,
            0,
            0,
        ]),
        note.as_bytes().to_vec(),
    ]
    .concat();
    object.resize((NOTE_AT + size) as usize, 0);
    object
}

/// A link stub in the text form that Apple's linkers take.
fn tbd(target: &Target, install_name: &str, symbols: &[Export]) -> Vec<u8> {
    let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let cpu = target.architecture.cpu.replace("aarch64", "arm64");
    let targets = format!("[ {cpu}-{} ]", target.platform());
    let list = |kind: ExportKind| {
        let names = symbols
            .iter()
            .filter(|symbol| symbol.is(kind))
            .map(|symbol| quoted(&symbol.name));
        format!("[ {} ]", Vec::from_iter(names).join(", "))
    };
    let lines = [
        "--- !tapi-tbd".to_owned(),
        "tbd-version: 4".to_owned(),
        format!("targets: {targets}"),
        format!("install-name: {}", quoted(install_name)),
        "current-version: 0".to_owned(),
        "compatibility-version: 0".to_owned(),
        "exports:".to_owned(),
        format!("  - targets: {targets}"),
        format!("    symbols: {}", list(ExportKind::Function)),
        format!("    weak-symbols: {}", list(ExportKind::Weak)),
        format!(
            "    thread-local-symbols: {}",
            list(ExportKind::ThreadLocal)
        ),
        "...\n".to_owned(),
    ];
    lines.join("\n").into_bytes()
}
