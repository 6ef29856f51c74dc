//! Whose files mlfind takes when nobody has pointed at them.
//!
//! A place that mlfind guesses, such as a parent folder's `.venv` or a `lib` beside the program,
//! may lie in `/tmp`, where any user can make it. It counts only if it has a trusted owner. So does
//! any name that mlfind comes upon in such a folder, even around a place that someone has named.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::spec::show;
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

/// A file or folder that was passed over, because another user may have put it there.
#[derive(Clone, PartialEq)]
pub(crate) struct UntrustedOwner {
    pub(crate) path: PathBuf,
    pub(crate) owner: u32,
}

impl fmt::Display for UntrustedOwner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, owner) = (show(&self.path), self.owner);
        write!(
            f,
            "{path} was passed over: it belongs to user {owner}, who is not trusted here"
        )
    }
}

/// Who is trusted, besides root, the current user and the owner of the program.
#[derive(Default)]
pub(crate) struct Trust {
    /// The package that is being built, and its manifest. Their owners are trusted.
    pub(crate) package_files: Vec<PathBuf>,
}

impl Trust {
    /// The first name on the way from `dir` down to `path` that has no trusted owner.
    ///
    /// What a trusted owner keeps in a folder is that owner's choice. So after the first name, only
    /// those in folders that anyone can write to are checked.
    pub(crate) fn untrusted_owner(&self, dir: &Path, path: &Path) -> Option<UntrustedOwner> {
        path.strip_prefix(dir).ok()?;
        // The caller of a privileged program may have linked it into any folder.
        let is_checked = |entry: &&Path| {
            let folder = entry.parent().unwrap_or(entry);
            is_privileged() || folder == dir || folder.starts_with(dir) && is_public(folder)
        };
        let entries: Vec<&Path> = path.ancestors().filter(is_checked).collect();
        entries.into_iter().rev().find_map(|entry| {
            let folder = entry.parent().unwrap_or(entry);
            let owner = owner_of(entry).filter(|owner| !self.is_trusted_in(folder, *owner))?;
            Some(UntrustedOwner {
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
        // Whoever owns a folder above the program or the package could replace that as well.
        user == ROOT
            || is_current_user(user)
            || dir.ancestors().any(owns)
            || owns_program()
            || self.package_files.iter().any(|file| owns(file))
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
