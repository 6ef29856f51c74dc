//! Linking for Windows. There is no run path, and only the program's own folder is searched before
//! System32, so the DLLs are copied beside the programs.

use super::{Beside, Builder, Linking, Runtimes};
use crate::formats::write::ar::{self, Member};
use crate::formats::write::coff::{self, Section, Symbol};
use crate::formats::write::import_library;
use crate::formats::{Export, PE_NOTE_SECTION};
use crate::link::stage::Content;
use crate::resolve::Selected;
use crate::spec::{Error, Kind};
use crate::system::{FileUse, RunPath, SdkFile};

/// Microsoft's linker takes a DLL's import library.
pub(super) struct Msvc;

/// GNU linkers take the DLL itself, and not every import library that MSVC has made.
pub(super) struct MinGw;

fn is_linked(file: &SdkFile) -> bool {
    matches!(file.file_use, FileUse::Linked | FileUse::Driver)
}

/// Has every program import `function` of `dll`. The driver is imported only if it is called.
fn keep(builder: &mut Builder, dll: &SdkFile, function: Option<String>) {
    // On 32-bit x86, the name of an import is not that of the export.
    if dll.file_use == FileUse::Linked && builder.job.selection.target.architecture.bits == 64 {
        builder.kept_imports.extend(function);
    }
}

/// The shortest name is likeliest to be of the C interface, and to stay in later releases.
fn a_function(exports: &[Export]) -> Option<String> {
    let functions = exports.iter().filter(|export| export.is_function());
    functions
        .map(|export| &export.name)
        .min_by_key(|name| (name.starts_with('?'), name.len()))
        .cloned()
}

/// Adds the anchor, and has the DLLs copied.
fn finish(builder: &mut Builder, ending: &str) -> Result<(), Error> {
    if builder.job.run_path != RunPath::None {
        builder.plan.beside_programs = Some(Beside::Copies);
    }
    // A linker imports no DLL that nothing refers to, such as `torch_cuda.dll`. So the anchor has
    // the address of the note and of one import of each, in a section that even GNU ld never drops.
    let mut symbols = vec![Symbol::new(PE_NOTE_SECTION, 1, coff::STATIC)];
    symbols.extend(
        builder
            .kept_imports
            .iter()
            .map(|name| Symbol::new(&format!("__imp_{name}"), 0, coff::EXTERNAL)),
    );
    let addresses = Section {
        relocations: (0..symbols.len()).map(|index| (4 * index, index)).collect(),
        ..Section::new(".xdata", coff::READ_ONLY, vec![0; 4 * symbols.len()])
    };
    let note = Section::new(
        PE_NOTE_SECTION,
        coff::READ_ONLY,
        format!("{}\0", builder.note()).into_bytes(),
    );
    let contents = coff::object(&builder.job.selection.target, &[note, addresses], symbols);
    builder.add_anchor(
        ar::gnu(&[Member {
            name: "note.obj".to_owned(),
            contents,
            symbols: Vec::new(),
        }]),
        ending,
    );
    Ok(())
}

/// Links the driver's DLL through an import library of its `functions`.
fn link_driver(
    builder: &mut Builder,
    member: &Selected,
    functions: Vec<String>,
    ending: &str,
) -> Result<(), Error> {
    if let Some((driver, part)) = member.sdk().driver.zip(member.sdk().driver_part()) {
        let exports: Vec<Export> = functions.into_iter().map(Export::named).collect();
        let library = import_library::write(&builder.job.selection.target, driver.dll, &exports);
        builder.link_as(
            &member.driver_headers[0],
            Content::Bytes(library),
            ending,
            part.stem,
        );
    }
    Ok(())
}

impl Linking for Msvc {
    fn add_file(&self, builder: &mut Builder, dll: &SdkFile) -> Result<(), Error> {
        if !is_linked(dll) {
            return Ok(());
        }
        let target = &builder.job.selection.target;
        let own_import = (dll.file.binary.kind != Kind::Shared).then_some(&dll.file);
        let (content, function) = match dll.import.as_ref().or(own_import) {
            Some(import) => (
                Content::LinkTo(import.path.clone()),
                import.binary.import_symbol.clone(),
            ),
            // Wheels have only the DLL.
            None => {
                let exports = super::exports(target, &dll.file)?;
                (
                    Content::Bytes(import_library::write(target, &dll.location.name, &exports)),
                    a_function(&exports),
                )
            }
        };
        builder.link_as(&dll.file.path, content, ".lib", dll.stem);
        keep(builder, dll, function);
        Ok(())
    }

    fn add_driver_stub(
        &self,
        builder: &mut Builder,
        member: &Selected,
        functions: Vec<String>,
    ) -> Result<(), Error> {
        link_driver(builder, member, functions, ".lib")
    }

    fn add_shared_libraries(&self, builder: &mut Builder) -> Result<(), Error> {
        finish(builder, ".lib")
    }

    fn archive_ending(&self) -> &'static str {
        ".lib"
    }

    fn runtimes(&self) -> Option<&Runtimes> {
        None
    }
}

impl Linking for MinGw {
    fn add_file(&self, builder: &mut Builder, dll: &SdkFile) -> Result<(), Error> {
        if !is_linked(dll) {
            return Ok(());
        }
        let mut ending = ".dll.a";
        if dll.file.binary.kind == Kind::Shared {
            ending = ".dll";
            keep(
                builder,
                dll,
                a_function(&super::exports(&builder.job.selection.target, &dll.file)?),
            );
        }
        let name = builder.link_as(
            &dll.file.path,
            Content::LinkTo(dll.file.path.clone()),
            ending,
            dll.stem,
        );
        builder.push_args(&[&format!("-l{name}")]);
        Ok(())
    }

    fn add_driver_stub(
        &self,
        builder: &mut Builder,
        member: &Selected,
        functions: Vec<String>,
    ) -> Result<(), Error> {
        link_driver(builder, member, functions, ".dll.a")
    }

    fn add_shared_libraries(&self, builder: &mut Builder) -> Result<(), Error> {
        finish(builder, ".a")
    }

    fn runtimes(&self) -> Option<&Runtimes> {
        Some(&Runtimes {
            cxx: "stdc++",
            frameworks: &[],
            others: &["ws2_32"],
        })
    }
}
