//! Where views lie, and how one is made.
//!
//! Cargo sees variables, and never the libraries behind them. So a view is named by a hash of its
//! contents, and other contents get another path. It is filled under a temporary name and then
//! renamed, and a whole view is never changed or removed.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::layout::{Entries, Entry};
use crate::formats::{fingerprint, read_text};
use crate::link::stage::{self, Content, failed};
use crate::link::view;
use crate::resolve::Selection;
use crate::spec::{Error, plain, show};
use crate::system::store::Lasting;
use crate::system::{FileUse, Machine, is_there, parent};

/// Changes whenever the same inputs would give other files.
const FORMAT: &str = concat!("2 ", env!("CARGO_PKG_VERSION"));

/// Lists the files in `private`, so that a view which a cleaner has thinned out is noticed.
const PRIVATE_FILES: &str = "private/files";

/// The folder of the views that are to last so long: those of `run` in the cache, and those of `env`,
/// which nothing would make again, among the data.
pub(super) fn dir(machine: &Machine, lasting: Lasting) -> Result<PathBuf, Error> {
    let dir = lasting.dir(&machine.env, &machine.disk)?;
    // nvcc puts its home into shell commands, and lists of folders have no way to quote.
    if plain(&dir).is_none_or(|text| text.contains(['$', '`', '"', '\\', ':', ';'])) {
        return Err(Error::invalid(format!(
            "a view can't lie in {}: compilers misread a path with $ ` \" \\ : ; or bytes that are not text; set {} to another folder",
            show(parent(&dir)),
            lasting.variable()
        )));
    }
    Ok(dir)
}

/// The name of the view that has these entries.
pub(super) fn name(machine: &Machine, selection: &Selection, entries: &Entries) -> String {
    let stamp = |path: &Path| format!("{path:?} {:?}", fingerprint(path));
    let mut lines = vec![format!(
        "{FORMAT} {} {}",
        machine.target.triple, machine.settings.run_path as u8
    )];
    for member in &selection.members {
        lines.push(format!(
            "{} {:?}",
            member.request.requirement.only_extras(),
            member.install.version
        ));
        lines.extend(member.install.version_header.as_deref().map(stamp));
    }
    for library in &selection.load_plan.libraries {
        let contents = if library.provenance.is_in_system() && !library.provenance.is_sdks() {
            String::new()
        } else {
            stamp(&library.file.path)
        };
        lines.push(format!("{:?} {contents}", library.location.path()));
    }
    for (path, entry) in entries {
        let contents = match entry {
            Entry::Link(to) if path.iter().nth(1).is_some_and(|folder| folder != "include") => {
                stamp(to)
            }
            Entry::Link(to) | Entry::Alias(to) => to.display().to_string(),
            Entry::Text(text) | Entry::FailingArchive(_, text) => text.clone(),
            Entry::DriverStub(member) => member
                .files
                .iter()
                .map(|linked| &linked.file.path)
                .chain(&member.driver_headers)
                .map(|file| stamp(file))
                .collect(),
            Entry::LinkerScript => String::new(),
        };
        lines.push(format!("{} {contents}", path.display()));
    }
    // The order of the requirements makes no difference.
    lines.sort();
    format!("{:x}", Sha256::digest(lines.join("\0")))[..16].to_owned()
}

/// Makes the view at `dir`, unless it is there and whole. Many processes may do so at once.
pub(super) fn make(
    machine: &Machine,
    selection: &Selection,
    entries: &Entries,
    dir: &Path,
) -> Result<(), Error> {
    if is_whole(entries, dir) {
        return Ok(());
    }
    let store = parent(dir);
    fs::create_dir_all(store).map_err(failed(store))?;
    let work = tempfile::TempDir::with_prefix_in(".partial-", store).map_err(failed(store))?;
    let new = work.path().join("new");
    fill(machine, selection, entries, &new, dir)?;
    if fs::rename(&new, dir).is_ok() || is_whole(entries, dir) {
        return Ok(());
    }
    // What is there has lost files. Another process may be mending it too.
    let _ = fs::rename(dir, work.path().join("old"));
    match fs::rename(&new, dir) {
        Err(error) if !is_whole(entries, dir) => Err(failed(dir)(error)),
        _ => Ok(()),
    }
}

fn is_whole(entries: &Entries, dir: &Path) -> bool {
    read_text(&dir.join(PRIVATE_FILES)).is_some_and(|private| {
        let private = private.lines().map(|name| Path::new("private").join(name));
        private
            .chain(entries.keys().cloned())
            .all(|path| is_there(&dir.join(path)))
    })
}

/// Writes a view into `work`, for use at `dir`.
fn fill(
    machine: &Machine,
    selection: &Selection,
    entries: &Entries,
    work: &Path,
    dir: &Path,
) -> Result<(), Error> {
    let mut inputs = view::linker_inputs(machine, selection)?;
    let stubs = inputs.len();
    // A program links only stubs, and would not start if a real file has gone since. So the script
    // also names a link to each, which the linker quotes if it leads nowhere.
    for (index, library) in selection.load_plan.shipped().enumerate() {
        if library.is_preloaded_without_rpath {
            let name = format!("the-SDK-has-changed--run-mlfind-env-again.{index}.so");
            inputs.push((name, Content::LinkTo(library.location.path())));
        }
    }
    stage::for_linker(&inputs, &work.join("private"))?;
    let names: Vec<&str> = inputs.iter().map(|(name, _)| name.as_str()).collect();
    stage::write(&work.join(PRIVATE_FILES), names.join("\n").as_bytes())?;
    // Zig's linker takes no quotes, so they are there only where they must be.
    let word = |name: &&str| match format!("{}/private/{name}", dir.display()) {
        path if path
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte)) =>
        {
            path
        }
        path => format!("\"{path}\""),
    };
    let words = |names: &[&str]| Vec::from_iter(names.iter().map(word)).join(" ");
    let mut script = format!("INPUT( {} )\n", words(&names[..stubs]));
    if names.len() > stubs {
        script += &format!("INPUT( AS_NEEDED( {} ) )\n", words(&names[stubs..]));
    }

    for (path, entry) in entries {
        let content = match entry {
            // Only an archive that was asked for is worth reading for what rust-lld would skip.
            Entry::Link(to) if is_linked_statically(selection, to) => {
                view::archive_content(machine, to)
            }
            Entry::Link(to) => Content::LinkTo(to.clone()),
            Entry::Alias(to) => {
                Content::LinkTo(Path::new(&"../".repeat(path.iter().count() - 1)).join(to))
            }
            Entry::Text(text) => Content::Bytes(text.clone().into_bytes()),
            Entry::LinkerScript => Content::Bytes(script.clone().into_bytes()),
            Entry::DriverStub(member) => Content::Bytes(view::stub_of_driver(machine, member)?),
            Entry::FailingArchive(member, complaint) => {
                Content::Bytes(view::failing_archive(machine, member, complaint)?)
            }
        };
        let path = work.join(path);
        fs::create_dir_all(parent(&path)).map_err(failed(&path))?;
        stage::one(&content, &path)?;
    }
    Ok(())
}

fn is_linked_statically(selection: &Selection, path: &Path) -> bool {
    let mut files = selection.members.iter().flat_map(|member| &member.files);
    files.any(|linked| matches!(linked.file_use, FileUse::Archive(_)) && linked.file.path == path)
}
