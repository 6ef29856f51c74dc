//! The include folders that an install's headers need, and whether they are complete.

use std::path::PathBuf;

use super::{BorrowedHeader, Purpose, Selected};
use crate::formats::{self, header};
use crate::resolve::install::Install;
use crate::spec::{HEADERS, Part, Sdk, push_new};
use crate::system::{FileUse, Machine, Reason, below, disk};

/// Fills in the include folders and defines for the main library and these extras.
pub(super) fn select(machine: &Machine, selected: &mut Selected, extras: &[&Part]) {
    let install = selected.install.clone();
    if install.sdk.is_custom {
        return selected.include_dirs.clone_from(&install.include_dirs);
    }
    let is_required = selected.request.needs(HEADERS);
    // Where nothing is compiled against them, wrong headers are simply not reported.
    let must_be_right = is_required || selected.request.purpose != Purpose::Load;
    if let Some(fault) = &install.header_fault {
        if must_be_right {
            selected.faults.push(fault.clone());
        }
        return;
    }

    let (sdk, header) = (install.sdk, install.sdk.main.header.unwrap_or_default());
    match (own_dir(&install), &install.named_includes) {
        (Some(main_dir), _) => {
            for dir in include_dirs(&install, main_dir, extras, selected) {
                let real = machine.disk.real_dir(dir);
                push_new(&mut selected.include_dirs, real.unwrap_or(dir.clone()));
            }
            selected.defines = defines(machine, selected);
        }
        (None, Some(setting)) if must_be_right => {
            return selected.faults.push(Reason::NoHeaderAt {
                variable: setting.name.clone(),
                header,
            });
        }
        (None, _) => selected.missing_headers.push(missing(sdk, header, None)),
    }
    if selected.missing_headers.is_empty() {
        selected.extras.push(HEADERS);
    } else if is_required {
        selected.faults.extend_from_slice(&selected.missing_headers);
    }
}

fn missing(sdk: &'static Sdk, header: &'static str, included_by: Option<&'static str>) -> Reason {
    Reason::MissingHeader {
        sdk,
        header,
        included_by,
    }
}

/// The first of the install's include folders that has `header`.
fn holding<'a>(install: &'a Install, header: &str) -> Option<&'a PathBuf> {
    install
        .include_dirs
        .iter()
        .find(|dir| below(dir, header).is_file())
}

/// Where the install has `header`.
pub(super) fn path_of(install: &Install, header: &str) -> Option<PathBuf> {
    Some(below(holding(install, header)?, header))
}

/// Whether the install has the header `including`, and that includes `header`.
fn includes(install: &Install, including: &str, header: &str) -> bool {
    path_of(install, including).is_some_and(|path| header::includes(&path, header))
}

impl Selected {
    /// The headers that this toolkit lacks for those of `borrower`, which may lead further than its
    /// own: `nccl.h` includes `cuda_fp16.h`, and that includes `nv/target`.
    pub(crate) fn missing_headers_for(&self, borrower: &Sdk) -> Vec<Reason> {
        let (install, mut reasons) = (&self.install, self.missing_headers.clone());
        for &(included_by, header) in borrower.headers.needs {
            if holding(install, header).is_none() && includes(install, included_by, header) {
                push_new(
                    &mut reasons,
                    missing(install.sdk, header, Some(included_by)),
                );
            }
        }
        reasons
    }
}

/// The include folder with the install's version header, or else with its main header.
fn own_dir(install: &Install) -> Option<&PathBuf> {
    let has_version_header = |dir: &&PathBuf| {
        let Some(header) = &install.version_header else {
            return false;
        };
        let mut names = install.sdk.headers.with_version.iter();
        names.any(|name| disk::strip(header, &name.replace("{major}", "*")) == Some(dir))
    };
    let with_version = install.include_dirs.iter().find(has_version_header);
    with_version.or_else(|| holding(install, install.sdk.main.header?))
}

/// The folders to compile with, starting with `main_dir`. Notes in `selected` the headers that none has.
fn include_dirs<'a>(
    install: &'a Install,
    main_dir: &'a PathBuf,
    extras: &[&Part],
    selected: &mut Selected,
) -> Vec<&'a PathBuf> {
    let sdk = install.sdk;
    let mut dirs = vec![main_dir];
    // Some packages keep the header with the version apart from the main one, or have only that.
    dirs.extend(sdk.main.header.and_then(|header| holding(install, header)));
    for header in extras.iter().filter_map(|part| part.header) {
        match holding(install, header) {
            Some(dir) => dirs.push(dir),
            None => selected.missing_headers.push(missing(sdk, header, None)),
        }
    }
    let mut needs = sdk.headers.needs.to_vec();
    for part in extras {
        needs.extend_from_slice(part.header_needs);
    }
    for (included_by, header) in needs {
        match holding(install, header) {
            Some(dir) => dirs.push(dir),
            None if selected.borrowed_header.is_some()
                || !includes(install, included_by, header) => {}
            None if sdk.built_on.is_some() => {
                selected.borrowed_header = Some(BorrowedHeader {
                    header,
                    included_by,
                })
            }
            None => {
                let reason = missing(sdk, header, Some(included_by));
                push_new(&mut selected.missing_headers, reason);
            }
        }
    }
    for along in sdk.headers.along {
        let ending_so = install
            .include_dirs
            .iter()
            .find(|dir| disk::strip(dir, along).is_some());
        dirs.extend(ending_so.or_else(|| holding(install, along)));
    }
    // Whoever lists several folders means them all.
    let named = install.named_includes.as_ref();
    for path in named.map_or(&[][..], |setting| &setting.paths) {
        if path.is_absolute()
            && path.is_dir()
            && !main_dir.starts_with(path)
            && !path.starts_with(main_dir)
        {
            dirs.push(path);
        }
    }
    dirs
}

fn defines(machine: &Machine, selected: &Selected) -> Vec<(&'static str, &'static str)> {
    let mut defines = Vec::new();
    for define in selected.sdk().headers.defines {
        let library = selected
            .files_used_as(FileUse::Linked)
            .find(|linked| linked.stem == define.library);
        if let Some(Ok(exports)) =
            library.map(|library| formats::exports(&library.file.path, &machine.target))
        {
            let names: Vec<String> = exports.into_iter().map(|export| export.name).collect();
            defines.push((define.name, (define.value)(&names)));
        }
    }
    defines
}
