//! What keeps an install from being linked, though it could be loaded.

use std::path::Path;

use super::Selection;
use crate::resolve::select::Selected;
use crate::spec::{Format, Kind, Target, ViewValue, plain};
use crate::system::{FileUse, Loader, Machine, Reason, Settings};

impl Selection {
    /// What would keep a selection that was not made for linking from being linked in the usual
    /// way.
    #[cfg(feature = "link")]
    pub(crate) fn link_obstacle(&self) -> Option<Reason> {
        for member in self.direct_members() {
            let obstacles = link_obstacles(&self.target, member, Settings::DEFAULT);
            if !obstacles.is_empty() {
                return obstacles.into_iter().next();
            }
        }
        let loader = crate::system::loader_of(&self.target);
        let bad_dir = self
            .load_plan
            .run_path
            .iter()
            .find(|dir| !can_be_on_run_path(loader, dir));
        bad_dir.cloned().map(Reason::BadRunDir)
    }
}

pub(super) fn link_obstacles(
    target: &Target,
    selected: &Selected,
    settings: Settings,
) -> Vec<Reason> {
    let archives = selected.files.iter().map(|linked| &linked.file);
    let mismatched =
        archives.filter(|file| file.binary.needs_shared_crt && settings.c_library == Kind::Archive);
    let mut reasons = Vec::from_iter(mismatched.map(|file| Reason::SharedCrt(file.path.clone())));
    for linked in selected.files_used_as(FileUse::Linked) {
        if target.format() == Format::Elf && settings.c_library == Kind::Archive {
            return vec![Reason::StaticProgram(selected.sdk())];
        }
        // There, the name of an import depends on the size of its arguments, which no DLL tells.
        if target.env == "msvc" && target.architecture.cpu == "x86" && linked.import.is_none() {
            let import = target.library_name(linked.stem, Kind::Import);
            reasons.push(Reason::NoImportLibrary {
                dll: linked.file.file_name(),
                import,
            });
        }
    }
    reasons
}

/// Whether the name of `dir` survives a Cargo directive and means the same to the loader.
pub(super) fn can_be_on_run_path(loader: &dyn Loader, dir: &Path) -> bool {
    !loader.conventions().has_run_paths
        || plain(dir).is_some_and(|dir| loader.can_have_on_run_path(dir))
}

/// In a build script: a crate of the project that would compile against the install with the wrong
/// value for a macro.
pub(super) fn wrong_crate_setting(machine: &Machine, selected: &Selected) -> Option<Reason> {
    let rules = &selected.sdk().view;
    let wrong = rules.variables.iter().find_map(|&(variable, rule)| {
        let ViewValue::Define { name, usual } = rule else {
            return None;
        };
        let &(_, value) = selected
            .defines
            .iter()
            .find(|(defined, _)| *defined == name)?;
        (machine.env.get(variable).unwrap_or(usual.into()) != value).then_some((variable, value))
    });
    let (variable, value) = wrong?;
    // With such a variable, the crate finds the SDK in another way, and asks that for the value.
    let is_overruled = rules
        .variables
        .iter()
        .any(|(name, rule)| matches!(rule, ViewValue::Unset) && machine.env.get(name).is_some());
    if is_overruled || !machine.env.in_build_script() {
        return None;
    }
    let root = machine.project_root()?;
    let package = rules
        .watchful_crates
        .iter()
        .find(|package| machine.cargo_lock_lists(root, package))?;
    Some(Reason::CrateSetting {
        package,
        variable,
        value,
    })
}
