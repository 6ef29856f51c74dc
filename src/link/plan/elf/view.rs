//! What the linker gets when a crate names a library of a view.
//!
//! The same link stubs as for a dependent, after two more files:
//!
//! - `hook.o` refers to one symbol for each SDK.
//! - `keep.a` defines those, and has the note and the references that make `--as-needed` keep each
//!   stub.
//!
//! A jump table defines its SDK's symbol first. So in a program that links all of them with `lazy`,
//! the linker leaves `keep.a` alone and drops every stub, even where the view is searched first.

use std::path::Path;

use super::{GNU_LINUX, driver_stub};
use crate::formats::record::Record;
use crate::formats::write::anchor;
use crate::formats::write::ar::{self, Member};
use crate::link::package::Audience;
use crate::link::plan::{Job, Language, Linking, Plan, lazy};
use crate::link::stage::Content;
use crate::link::thunks::marker_symbol;
use crate::resolve::{Selected, Selection};
use crate::spec::Error;
use crate::system::{Machine, RunPath};

/// The files that link the shared libraries of `selection`, in the linker's order.
pub(crate) fn linker_inputs(
    machine: &Machine,
    selection: &Selection,
) -> Result<Vec<(String, Content)>, Error> {
    let run_path = machine.settings.run_path;
    if let (Some(library), false) = (
        &selection.load_plan.needs_run_path,
        run_path == RunPath::None,
    ) {
        let text = format!(
            "a view can't give programs a run path, and {library} needs one: its file has another SONAME"
        );
        return Err(Error::incompatible(text).with_fixes(vec![
            "call mlfind::link in the program's own build script".to_owned(),
        ]));
    }
    let plan = Plan::of(Job {
        selection,
        env: &machine.env,
        run_path,
        package: "a view",
        link_dir: Path::new(""),
        audience: Audience::Dependents,
        files_for: Audience::Dependents,
        language: Language::C,
        extension: None,
    })?;
    let keepers: Vec<String> = plan
        .shared
        .iter()
        .filter_map(|library| library.keeper.clone())
        .collect();
    let stubs = plan.shared.into_iter().flat_map(|library| library.inputs);

    let like = &selection.members[0].install.main.binary;
    let mut record = Record::of(selection, "");
    for recorded in &mut record.sdks {
        recorded.requirement = recorded.requirement.only_extras();
    }
    let note = if run_path == RunPath::None {
        record.without_paths()
    } else {
        record.with_files(selection)
    };
    let hooks: Vec<String> = selection
        .direct_members()
        .map(|member| marker_symbol(member.sdk().main.stem))
        .collect();
    let hook = anchor::pointers(like, &[], &hooks, anchor::HIDDEN, None);
    let keep = anchor::pointers(like, &hooks, &keepers, 0, Some(note.to_string().as_bytes()));
    let keep = ar::gnu(&[Member {
        name: "keep.o".to_owned(),
        contents: keep,
        symbols: hooks,
    }]);
    let first = [("hook.o", hook), ("keep.a", keep)]
        .map(|(name, bytes)| (name.to_owned(), Content::Bytes(bytes)));
    Ok(first.into_iter().chain(stubs).collect())
}

/// A link stub of the driver that `member` has asked for.
pub(crate) fn stub_of_driver(machine: &Machine, member: &Selected) -> Result<Vec<u8>, Error> {
    Ok(driver_stub(
        member,
        lazy::driver_functions(&machine.target, member)?,
    ))
}

/// Stands for a static library that the install lacks. A program that calls a function of the main
/// library through it fails to link, and the linker quotes `complaint`.
pub(crate) fn failing_archive(
    machine: &Machine,
    member: &Selected,
    complaint: &str,
) -> Result<Vec<u8>, Error> {
    let main = &member.install.main;
    let symbols = lazy::functions_of(&machine.target, main)?;
    let contents = anchor::pointers(
        &main.binary,
        &symbols,
        &[complaint.to_owned()],
        anchor::HIDDEN,
        None,
    );
    Ok(ar::gnu(&[Member {
        name: "missing.o".to_owned(),
        contents,
        symbols,
    }]))
}

/// What stands for the static library at `path`.
pub(crate) fn archive_content(machine: &Machine, path: &Path) -> Content {
    machine.open(path).map_or_else(
        |_| Content::LinkTo(path.to_owned()),
        |file| GNU_LINUX.archive_content(&file),
    )
}
