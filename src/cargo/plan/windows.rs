//! Linking for Windows. There is no run path, and only the program's own folder is searched before
//! System32, so the DLLs are copied beside the programs.

use super::{Beside, Builder, Linking, Runtimes};
use crate::error::Error;
use crate::machine::settings::RunPath;
use crate::select::{FileUse, SdkFile};
use crate::target::Kind;

/// Microsoft's linker takes a DLL's import library.
pub(super) struct Msvc;

/// GNU linkers take the DLL itself, and not every import library that MSVC has made.
pub(super) struct MinGw;

fn is_linked(file: &SdkFile) -> bool {
    matches!(file.file_use, FileUse::Linked | FileUse::Driver)
}

fn copy_dlls(builder: &mut Builder) -> Result<(), Error> {
    if builder.job.run_path != RunPath::None {
        builder.plan.beside_programs = Some(Beside::Copies);
    }
    Ok(())
}

impl Linking for Msvc {
    fn add_file(&self, builder: &mut Builder, dll: &SdkFile) {
        if is_linked(dll) {
            builder.link_directly(
                &dll.import.as_ref().unwrap_or(&dll.file).path,
                ".lib",
                dll.stem,
            );
        }
    }

    fn add_shared_libraries(&self, builder: &mut Builder) -> Result<(), Error> {
        copy_dlls(builder)
    }

    fn archive_ending(&self) -> &'static str {
        ".lib"
    }

    fn runtimes(&self) -> Option<&Runtimes> {
        None
    }
}

impl Linking for MinGw {
    fn add_file(&self, builder: &mut Builder, dll: &SdkFile) {
        if is_linked(dll) {
            let ending = if dll.file.binary.kind == Kind::Shared {
                ".dll"
            } else {
                ".dll.a"
            };
            let name = builder.link_directly(&dll.file.path, ending, dll.stem);
            builder.push_args(&[&format!("-l{name}")]);
        }
    }

    fn add_shared_libraries(&self, builder: &mut Builder) -> Result<(), Error> {
        copy_dlls(builder)
    }

    fn runtimes(&self) -> Option<&Runtimes> {
        Some(&Runtimes {
            cxx: "stdc++",
            frameworks: &[],
            others: &["ws2_32"],
        })
    }
}
