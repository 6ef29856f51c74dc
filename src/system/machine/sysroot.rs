//! The target's own file system, as far as it can be seen from here, and where its loader searches.

use std::path::{Path, PathBuf};

use once_cell::unsync::OnceCell;

use super::Machine;
use super::file::File;
use crate::formats::loader_cache;
use crate::spec::{Map, holds_stubs};
use crate::system::disk::{self, below, parent, rooted};
use crate::system::env::folders;
use crate::system::loader_rules::System;

/// What has been found out about the target's file system so far.
#[derive(Default)]
pub(super) struct SystemDirs {
    named_sysroot: OnceCell<Option<PathBuf>>,
    sysroot: OnceCell<Option<PathBuf>>,
    default_dirs: OnceCell<Vec<PathBuf>>,
    configured_dirs: OnceCell<Vec<PathBuf>>,
    all: OnceCell<Vec<PathBuf>>,
    loader_cache: OnceCell<Map<(String, Vec<PathBuf>)>>,
}

impl Machine {
    /// The folder that stands for the target's `/`, if that is not this machine's.
    pub(crate) fn sysroot(&self) -> Option<&Path> {
        self.system
            .sysroot
            .get_or_init(|| self.find_sysroot())
            .as_deref()
    }

    /// A sysroot counts only if it has a C library: some toolchains name `/`, or an empty folder.
    fn find_sysroot(&self) -> Option<PathBuf> {
        if !self.conventions().has_sysroots {
            return None;
        }
        let root = match self.named_sysroot() {
            Some(named) => named,
            None if self.is_native => return None,
            None => self.compiler().sysroot.as_deref()?,
        };
        let root = disk::real(root)
            .ok()
            .filter(|root| root.parent().is_some())?;
        let is_libc = |name: &str| name.starts_with("libc.so") || name.starts_with("ld-musl");
        let has_libc = |dir: &PathBuf| {
            self.disk
                .list(dir)
                .entries
                .iter()
                .any(|entry| is_libc(&entry.lower))
        };
        if self
            .loader
            .default_dirs(&self.system_at(&root))
            .iter()
            .any(has_libc)
        {
            Some(root)
        } else {
            None
        }
    }

    /// The sysroot that a variable or the compiler's flags name, whatever it holds.
    pub(crate) fn named_sysroot(&self) -> Option<&Path> {
        let variable = |name| self.env.first_scoped(name, &self.target);
        let read = || {
            let mut flags = ["CFLAGS", "CC", "CXXFLAGS"]
                .into_iter()
                .filter_map(variable);
            let in_flags = flags.find_map(|flags| sysroot_in(flags.to_str()?));
            in_flags.or_else(|| {
                ["PKG_CONFIG_SYSROOT_DIR", "SDKTARGETSYSROOT"]
                    .into_iter()
                    .find_map(variable)
                    .map(Into::into)
            })
        };
        self.system.named_sysroot.get_or_init(read).as_deref()
    }

    /// Where the target's `/` is. Without one, what the target has is unknown.
    pub(crate) fn root(&self) -> Option<&Path> {
        match self.sysroot() {
            None if self.is_native => Some(Path::new("/")),
            sysroot => sysroot,
        }
    }

    /// What the loader's rules are told of the target.
    pub(crate) fn system(&self) -> System<'_> {
        self.system_at(self.root().unwrap_or(Path::new("/")))
    }

    fn system_at<'a>(&'a self, root: &'a Path) -> System<'a> {
        System {
            disk: &self.disk,
            env: &self.env,
            target: &self.target,
            root,
            is_native: self.is_native,
        }
    }

    /// A path on the target, or else on this machine, which may hold the target's libraries too.
    pub(crate) fn on_target(&self, absolute: &str) -> PathBuf {
        below(self.system().root, absolute)
    }

    /// The folders that the target's loader searches unasked. In a cross build with no sysroot, the
    /// toolchain's own libraries stand in for them.
    pub(crate) fn default_dirs(&self) -> &[PathBuf] {
        self.system.default_dirs.get_or_init(|| match self.root() {
            Some(root) => self.loader.default_dirs(&self.system_at(root)),
            None if self.conventions().has_sysroots => {
                let mut dirs = self.compiler().lib_dirs.clone();
                dirs.extend(disk::real(
                    &self.on_target(&format!("usr/lib/{}", self.target.multiarch())),
                ));
                dirs
            }
            None => Vec::new(),
        })
    }

    /// The first library of this name in the default folders.
    pub(crate) fn in_default_dirs(&self, name: &str) -> Option<File> {
        self.library_in(self.default_dirs(), name)
    }

    /// The folders in `ld.so.conf`. They come before the default ones, but only once `ldconfig`
    /// has run, so a library there still gets a run path.
    pub(crate) fn configured_dirs(&self) -> &[PathBuf] {
        self.system
            .configured_dirs
            .get_or_init(|| match self.root() {
                Some(root) => self.loader.configured_dirs(&self.system_at(root)),
                None => Vec::new(),
            })
    }

    /// The folders that the loader searches last, once its cache is up to date.
    pub(crate) fn system_dirs(&self) -> &[PathBuf] {
        let both = || [self.configured_dirs(), self.default_dirs()].concat();
        self.system.all.get_or_init(both)
    }

    /// The library that the loader takes from `ld.so.cache` for this name.
    pub(crate) fn in_loader_cache(&self, name: &str) -> Option<File> {
        let (root, path) = (self.root()?, self.on_target("etc/ld.so.cache"));
        let read = || loader_cache::read(&path, self.target.architecture).unwrap_or_default();
        let cached = || {
            let entry = self.system.loader_cache.get_or_init(read).get(name);
            entry.cloned().unwrap_or_default().1
        };
        let open = |path: &PathBuf| self.library(&rooted(root, parent(path)), name);
        let paths = self.loader.in_cache(&self.system(), &cached);
        paths.iter().find_map(open)
    }

    /// The folders of the loader's variable that may hold an SDK.
    pub(crate) fn loader_path(&self) -> Vec<PathBuf> {
        let mut dirs = folders(match self.conventions().variable {
            // A shell and an editor differ in `PATH`, so Cargo must not watch it.
            "PATH" => self.env.peek("PATH"),
            variable if self.is_native => self.env.get(variable),
            _ => None,
        });
        // Cargo puts its own folders in front, and they may hold what an earlier build staged.
        let is_cargos = |dir: &Path| {
            dir.ancestors()
                .take(7)
                .any(|above| self.disk.has_trusted(above, ".cargo-lock"))
        };
        // Windows keeps old copies of some SDKs for its own use.
        let is_windows_own = |dir: &Path| {
            ["System32", "System32/*", "SysWOW64"]
                .iter()
                .any(|name| disk::strip(dir, name).is_some())
        };
        dirs.retain(|dir| !holds_stubs(dir) && !is_windows_own(dir) && !is_cargos(dir));
        dirs
    }
}

/// The last sysroot that a compiler's flags name. They may be quoted as in a shell.
fn sysroot_in(flags: &str) -> Option<PathBuf> {
    // On Windows a backslash parts folders, and escapes nothing.
    let flags = flags.replace(std::path::MAIN_SEPARATOR, "/");
    let mut words = shlex::Shlex::new(&flags);
    let mut sysroot = None;
    while let Some(word) = words.next() {
        match word
            .strip_prefix("--sysroot")
            .or(word.strip_prefix("-isysroot"))
        {
            Some("") => sysroot = words.next(),
            Some(attached) => sysroot = Some(attached.trim_start_matches('=').to_owned()),
            None => {}
        }
    }
    sysroot.map(PathBuf::from)
}
