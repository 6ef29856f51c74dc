//! Whose files mlfind takes when nobody has pointed at them.
//!
//! A place that mlfind guesses, such as a parent folder's `.venv` or a `lib` beside the program,
//! may lie in `/tmp`, where any user can make it. It counts only if it has a trusted owner. So does
//! any name that mlfind comes upon in such a folder, even around a place that someone has named.

use std::path::{Path, PathBuf};

use super::Machine;
use super::disk::{below, parent};
use crate::inspect::read_text;
use crate::reason::{Reason, Stranger};
use crate::text::push_new;
pub(crate) use system::{gains_rights, is_public};
use system::{is_current_user, owner_of};

const ROOT: u32 = 0;

/// Whether the process has more rights than whoever started it: it is setuid or setgid, or has file
/// capabilities.
pub(crate) fn is_privileged() -> bool {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    {
        use std::ffi::c_ulong;
        const AT_SECURE: c_ulong = 23;
        unsafe extern "C" {
            safe fn getauxval(key: c_ulong) -> c_ulong;
        }
        getauxval(AT_SECURE) != 0
    }
    #[cfg(all(unix, not(any(target_os = "linux", target_os = "android"))))]
    {
        unsafe extern "C" {
            safe fn issetugid() -> std::ffi::c_int;
        }
        issetugid() != 0
    }
    #[cfg(not(unix))]
    false
}

impl Machine {
    /// Whether `path`, which mlfind has guessed at below the folder `dir`, counts. If it doesn't,
    /// the user will be told.
    pub(crate) fn trusts(&self, dir: &Path, path: &Path) -> bool {
        let Some(stranger) = self.stranger_on_the_way(dir, path) else {
            return true;
        };
        push_new(
            &mut self.passed_over.borrow_mut(),
            Reason::Untrusted(stranger),
        );
        false
    }

    /// Whether `path`, which mlfind has come upon from the folder `base`, counts: no name that leads
    /// there from `base` is another user's in a folder that anyone can write to.
    pub(crate) fn admits(&self, base: &Path, path: &Path) -> bool {
        let new_names = path
            .ancestors()
            .take_while(|entry| !base.starts_with(entry));
        new_names
            .into_iter()
            .all(|entry| !self.is_public(parent(entry)) || self.trusts(parent(entry), entry))
    }

    /// The text of the file `relative` below `dir`, if it is there and counts.
    pub(crate) fn read_below(&self, dir: &Path, relative: &str) -> Option<String> {
        let path = below(dir, relative);
        read_text(&path).filter(|_| self.admits(dir, &path))
    }

    /// Whether `dir` has a file or folder of this name that counts.
    pub(crate) fn has_trusted(&self, dir: &Path, name: &str) -> bool {
        let path = dir.join(name);
        path.exists() && self.trusts(dir, &path)
    }

    pub(crate) fn passed_over(&self) -> Vec<Reason> {
        self.passed_over.borrow().clone()
    }

    /// The first name on the way from `dir` down to `path` that has no trusted owner.
    ///
    /// What a trusted owner keeps in a folder is that owner's choice. So after the first name, only
    /// those in folders that anyone can write to are checked.
    pub(crate) fn stranger_on_the_way(&self, dir: &Path, path: &Path) -> Option<Stranger> {
        path.strip_prefix(dir).ok()?;
        // The caller of a privileged program may have linked it into any folder.
        let is_checked = |entry: &&Path| {
            let folder = parent(entry);
            is_privileged() || folder == dir || folder.starts_with(dir) && is_public(folder)
        };
        let entries: Vec<&Path> = path.ancestors().filter(is_checked).collect();
        entries.into_iter().rev().find_map(|entry| {
            let owner =
                owner_of(entry).filter(|owner| !self.is_trusted_in(parent(entry), *owner))?;
            Some(Stranger {
                path: entry.to_owned(),
                owner,
            })
        })
    }

    /// Whether the files of `user` count in `dir`, which has the program or the package at or
    /// below it.
    fn is_trusted_in(&self, dir: &Path, user: u32) -> bool {
        let owns = |path: &Path| owner_of(path) == Some(user);
        let owns_program = || std::env::current_exe().is_ok_and(|program| owns(&program));
        if is_privileged() {
            return user == ROOT || owns_program();
        }
        let owns_package = || {
            let mut manifest = self.env.peek("CARGO_MANIFEST_DIR").map(PathBuf::from);
            manifest = manifest.map(|package| package.join("Cargo.toml"));
            manifest
                .into_iter()
                .chain(self.package_dir())
                .any(|path| owns(&path))
        };
        // Whoever owns a folder above the program or the package could replace that as well.
        user == ROOT
            || is_current_user(user)
            || dir.ancestors().any(owns)
            || owns_program()
            || owns_package()
    }
}

#[cfg(unix)]
mod system {
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    unsafe extern "C" {
        safe fn geteuid() -> u32;
        safe fn getegid() -> u32;
    }

    /// Whether every user can add files to `dir`, as to `/tmp`.
    pub(crate) fn is_public(dir: &Path) -> bool {
        dir.metadata().is_ok_and(|dir| dir.mode() & 0o002 != 0)
    }

    /// Whether `program` is setuid or setgid to another user or group than ours.
    pub(crate) fn gains_rights(program: &Path) -> bool {
        program.metadata().is_ok_and(|file| {
            file.mode() & 0o4000 != 0 && file.uid() != geteuid()
                || file.mode() & 0o2010 == 0o2010 && file.gid() != getegid()
        })
    }

    /// The owner of `path` itself, and not of what it links to.
    pub(super) fn owner_of(path: &Path) -> Option<u32> {
        Some(path.symlink_metadata().ok()?.uid())
    }

    pub(super) fn is_current_user(user: u32) -> bool {
        user == geteuid()
    }
}

/// Owners are not checked on Windows.
#[cfg(not(unix))]
mod system {
    use std::path::Path;

    pub(crate) fn is_public(_: &Path) -> bool {
        false
    }

    pub(crate) fn gains_rights(_: &Path) -> bool {
        false
    }

    pub(super) fn owner_of(_: &Path) -> Option<u32> {
        None
    }

    pub(super) fn is_current_user(_: u32) -> bool {
        true
    }
}
