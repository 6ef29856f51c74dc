//! The target's own file system, as far as it can be seen from here.

use std::path::{Path, PathBuf};

use super::Search;
use super::disk::{self, below, parent};
use crate::inspect::read_text;
use crate::target::Format;
use crate::text::push_new;

const MOST_CONF_FILES: usize = 256;

impl Search {
    /// A sysroot counts only if it has a C library: some toolchains name `/`, or an empty folder.
    pub(crate) fn sysroot(&self) -> Option<&Path> {
        let find = || {
            let named = self.named_sysroot();
            let asked = || {
                self.is_cross_elf()
                    .then(|| self.compiler().sysroot.clone())
                    .flatten()
            };
            let root = disk::real(&named.or_else(asked)?)
                .ok()
                .filter(|root| root.parent().is_some())?;
            let has_libc = |dir: &PathBuf| {
                let names = &self.list(dir).names;
                names
                    .iter()
                    .any(|(name, _)| name.starts_with("libc.so") || name.starts_with("ld-musl"))
            };
            self.default_dirs_in(&root)
                .iter()
                .any(has_libc)
                .then_some(root)
        };
        self.sysroot
            .get_or_init(|| (self.target.format() == Format::Elf).then(find).flatten())
            .as_deref()
    }

    /// The sysroot that a variable or the compiler's flags name.
    pub(crate) fn named_sysroot(&self) -> Option<PathBuf> {
        self.named_sysroot
            .get_or_init(|| self.read_sysroot())
            .clone()
    }

    fn read_sysroot(&self) -> Option<PathBuf> {
        let variable = |name| self.env.first_scoped(name, &self.target);
        let flags = ["CFLAGS", "CC", "CXXFLAGS"]
            .into_iter()
            .filter_map(variable)
            .find_map(|flags| {
                let flags = flags.into_string().ok()?;
                let after = flags
                    .rsplit_once("--sysroot")
                    .or(flags.rsplit_once("-isysroot"))?
                    .1;
                after
                    .trim_start_matches(['=', ' '])
                    .split_whitespace()
                    .next()
                    .map(PathBuf::from)
            });
        flags.or_else(|| {
            ["PKG_CONFIG_SYSROOT_DIR", "SDKTARGETSYSROOT"]
                .into_iter()
                .find_map(variable)
                .map(Into::into)
        })
    }

    fn is_cross_elf(&self) -> bool {
        !self.is_native && self.target.format() == Format::Elf
    }

    /// Where the target's `/` is. Without one, what the target has is unknown.
    pub(crate) fn root(&self) -> Option<&Path> {
        self.sysroot().or(self.is_native.then_some(Path::new("/")))
    }

    /// A path on the target, or else on this machine, which may hold the target's libraries too.
    pub(crate) fn on_target(&self, absolute: &str) -> PathBuf {
        below(self.root().unwrap_or(Path::new("/")), absolute)
    }

    fn default_dirs_in(&self, root: &Path) -> Vec<PathBuf> {
        let multiarch = self.target.multiarch();
        let mut dirs = Vec::new();
        for dir in [&format!("lib/{multiarch}"), "lib64", "lib"] {
            for base in [root.to_owned(), root.join("usr")] {
                dirs.extend(
                    disk::real(&below(&base, dir))
                        .ok()
                        .filter(|dir| !dirs.contains(dir)),
                );
            }
        }
        dirs
    }

    /// The folders that the target's loader searches unasked. In a cross build with no sysroot, the
    /// toolchain's own libraries stand in for them.
    pub(crate) fn default_dirs(&self) -> &[PathBuf] {
        self.default_dirs.get_or_init(|| match self.root() {
            _ if self.target.format() != Format::Elf => Vec::new(),
            Some(root) => self.default_dirs_in(root),
            None => {
                let multiarch = self.on_target(&format!("usr/lib/{}", self.target.multiarch()));
                let mut dirs = self.compiler().lib_dirs.clone();
                dirs.extend(disk::real(&multiarch));
                dirs
            }
        })
    }

    /// The folders in `ld.so.conf`. They come before the default ones, but only once `ldconfig`
    /// has run, so a library there still gets a run path.
    pub(crate) fn configured_dirs(&self) -> &[PathBuf] {
        self.configured_dirs.get_or_init(|| {
            let mut dirs = Vec::new();
            let Some(root) = self.root().filter(|_| self.target.format() == Format::Elf) else {
                return dirs;
            };
            let mut files = vec![root.join("etc/ld.so.conf")];
            for _ in 0..MOST_CONF_FILES {
                let Some(file) = files.pop() else { break };
                for line in read_text(&file).unwrap_or_default().lines() {
                    let line = line.split('#').next().unwrap_or_default().trim();
                    if let Some(pattern) = line.strip_prefix("include").map(str::trim) {
                        let base = if pattern.starts_with('/') {
                            root
                        } else {
                            parent(&file)
                        };
                        files.extend(self.glob(base, pattern).into_iter().rev());
                    } else if let (true, Ok(dir)) =
                        (line.starts_with('/'), disk::real(&below(root, line)))
                    {
                        push_new(&mut dirs, dir);
                    }
                }
            }
            dirs
        })
    }
}
