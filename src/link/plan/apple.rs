//! Linking for macOS and iOS.
//!
//! A program asks dyld for a library by the install name that the library gave the linker. To have
//! it ask for another name, the linker is given a link stub: a `.tbd` file with the library's
//! symbols and that name.

use std::path::Path;

use super::{Beside, Builder, Job, LibKind, Linking, Runtimes};
use crate::formats::write::ar;
use crate::formats::write::macho::{note_object, tbd};
use crate::link::package::Audience;
use crate::link::stage::Content;
use crate::spec::Error;
use crate::system::{LoadedLibrary, Machine, RunPath, SdkFile, disk};

pub(super) struct Apple;

impl Linking for Apple {
    fn add_file(&self, _: &mut Builder, _: &SdkFile) -> Result<(), Error> {
        Ok(())
    }

    fn add_shared_libraries(&self, builder: &mut Builder) -> Result<(), Error> {
        let job = builder.job;
        let serves_dependents =
            job.audience == Audience::Dependents && job.run_path != RunPath::None;
        builder.plan.names_paths = serves_dependents && job.files_for == Audience::Dependents;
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
            let Job { env, selection, .. } = builder.job;
            let machine = Machine::new(env.clone(), selection.settings, target.clone(), None);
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
        Some(install_name) if run_path != RunPath::Origin => install_name.clone(),
        _ if by_path || run_path == RunPath::Absolute && !library.is_found_by_name => {
            builder.path_of(library)
        }
        _ => format!("@rpath/{}", library.location.name),
    }
}
