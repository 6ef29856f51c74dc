//! Linking for macOS and iOS.
//!
//! A program asks dyld for a library by the install name that the library gave the linker. To have
//! it ask for another name, the linker is given a link stub: a `.tbd` file with the library's
//! symbols and that name.

use std::path::Path;

use super::{Beside, Builder, Content, LibKind, Linking, Runtimes};
use crate::cargo::package::Audience;
use crate::error::Error;
use crate::inspect::Export;
use crate::loader::LoadedLibrary;
use crate::machine::disk;
use crate::machine::settings::RunPath;

use crate::select::SdkFile;
use crate::target::Target;

pub(super) struct Apple;

impl Linking for Apple {
    fn add_file(&self, _: &mut Builder, _: &SdkFile) {}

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
        let stub = tbd(
            &builder.job.selection.target,
            &install_name,
            &super::exports(&builder.job.selection.target, file)?,
        );
        (".tbd", Content::Bytes(stub))
    };
    let name = builder.stage(&file.path, content, ending);
    if let Some(stem) = builder.plain_stem(library) {
        builder.stage_plain_name((stem, ending), (&name, ending));
    }
    builder.push_lib(LibKind::Shared, &name);
    Ok(())
}

/// What the program is to ask dyld for.
fn install_name(builder: &Builder, library: &LoadedLibrary) -> String {
    let is_absolute = builder.job.run_path == RunPath::Absolute;
    let by_path = builder.plan.names_paths && !library.provenance.is_in_system();
    if by_path || is_absolute && !library.is_found_by_name {
        return builder.path_of(library);
    }
    let leads_to_it =
        |name: &str| disk::real(Path::new(name)).is_ok_and(|path| path == library.file.path);
    match &library.file.binary.name {
        Some(own) if is_absolute && leads_to_it(own) => own.clone(),
        _ => format!("@rpath/{}", library.location.name),
    }
}

/// A link stub in the text form that Apple's linkers take.
fn tbd(target: &Target, install_name: &str, symbols: &[Export]) -> Vec<u8> {
    let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let cpu = target.architecture.cpu.replace("aarch64", "arm64");
    let is_simulator = target.triple.ends_with("-sim") || target.os == "ios" && cpu == "x86_64";
    let targets = format!(
        "[ {cpu}-{}{} ]",
        target.os,
        if is_simulator { "-simulator" } else { "" }
    );
    let symbols: Vec<String> = symbols.iter().map(|symbol| quoted(&symbol.name)).collect();
    let lines = [
        "--- !tapi-tbd".to_owned(),
        "tbd-version: 4".to_owned(),
        format!("targets: {targets}"),
        format!("install-name: {}", quoted(install_name)),
        "current-version: 0".to_owned(),
        "compatibility-version: 0".to_owned(),
        "exports:".to_owned(),
        format!("  - targets: {targets}"),
        format!("    symbols: [ {} ]", symbols.join(", ")),
        "...\n".to_owned(),
    ];
    lines.join("\n").into_bytes()
}
