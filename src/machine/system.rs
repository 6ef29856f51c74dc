//! The target's own file system, as far as it can be seen from here, and where its loader searches.

use std::path::{Path, PathBuf};

use once_cell::unsync::OnceCell;

use super::Machine;
use super::disk::{self, File, below, parent};
use super::env::folders;
use crate::inspect::read_text;
use crate::sdk::holds_stubs;
use crate::target::Format;
use crate::text::push_new;

/// How many files `ld.so.conf` may include; they may include each other.
const MAX_CONF_FILES: usize = 256;

/// What has been found out about the target's file system so far.
#[derive(Default)]
pub(super) struct SystemDirs {
    named_sysroot: OnceCell<Option<PathBuf>>,
    sysroot: OnceCell<Option<PathBuf>>,
    default_dirs: OnceCell<Vec<PathBuf>>,
    configured_dirs: OnceCell<Vec<PathBuf>>,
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
        if self.target.format() != Format::Elf {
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
            self.list(dir)
                .entries
                .iter()
                .any(|entry| is_libc(&entry.lower))
        };
        if self.default_dirs_in(&root).iter().any(has_libc) {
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

    /// A path on the target, or else on this machine, which may hold the target's libraries too.
    pub(crate) fn on_target(&self, absolute: &str) -> PathBuf {
        below(self.root().unwrap_or(Path::new("/")), absolute)
    }

    /// Where Windows keeps its own DLLs.
    pub(crate) fn system32(&self) -> Option<PathBuf> {
        Some(Path::new(&self.env.peek("SystemRoot")?).join("System32"))
    }

    /// What `$LIB` stands for in a run path: where below `/usr` the system keeps its C library.
    pub(crate) fn lib_token(&self) -> String {
        self.lib_token_in(self.root().unwrap_or(Path::new("/")))
    }

    fn lib_token_in(&self, root: &Path) -> String {
        let has_libc = |dir: &String| {
            ["", "usr/"]
                .iter()
                .any(|base| below(root, &format!("{base}{dir}/libc.so.6")).exists())
        };
        let mut dirs = [
            format!("lib/{}", self.target.multiarch()),
            "lib64".to_owned(),
        ]
        .into_iter();
        dirs.find(has_libc).unwrap_or_else(|| "lib".to_owned())
    }

    fn default_dirs_in(&self, root: &Path) -> Vec<PathBuf> {
        let multiarch = format!("lib/{}", self.target.multiarch());
        // A system with multiarch folders, such as Debian, does not search `lib64`.
        let names: &[&str] = if self.lib_token_in(root) == multiarch {
            &[&multiarch, "lib"]
        } else {
            &[&multiarch, "lib64", "lib"]
        };
        let mut dirs = Vec::new();
        for name in names {
            for base in [root.to_owned(), root.join("usr")] {
                if let Some(dir) = self.real_dir(&below(&base, name)) {
                    push_new(&mut dirs, dir);
                }
            }
        }
        dirs
    }

    /// The folders that the target's loader searches unasked. In a cross build with no sysroot, the
    /// toolchain's own libraries stand in for them.
    pub(crate) fn default_dirs(&self) -> &[PathBuf] {
        self.system
            .default_dirs
            .get_or_init(|| match (self.target.format(), self.root()) {
                (Format::Elf, Some(root)) => self.default_dirs_in(root),
                (Format::Elf, None) => {
                    let mut dirs = self.compiler().lib_dirs.clone();
                    dirs.extend(disk::real(
                        &self.on_target(&format!("usr/lib/{}", self.target.multiarch())),
                    ));
                    dirs
                }
                (Format::Pe, Some(_)) => Vec::from_iter(self.system32()),
                _ => Vec::new(),
            })
    }

    /// The first library of this name in the default folders.
    pub(crate) fn in_default_dirs(&self, name: &str) -> Option<File> {
        self.default_dirs()
            .iter()
            .find_map(|dir| self.library(dir, name))
    }

    /// The folders in `ld.so.conf`. They come before the default ones, but only once `ldconfig`
    /// has run, so a library there still gets a run path.
    pub(crate) fn configured_dirs(&self) -> &[PathBuf] {
        self.system
            .configured_dirs
            .get_or_init(|| match self.root() {
                Some(root) if self.target.format() == Format::Elf => self.read_loader_conf(root),
                _ => Vec::new(),
            })
    }

    fn read_loader_conf(&self, root: &Path) -> Vec<PathBuf> {
        let mut dirs = Vec::new();
        let mut files = vec![root.join("etc/ld.so.conf")];
        for _ in 0..MAX_CONF_FILES {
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
                } else if line.starts_with('/') {
                    if let Some(dir) = self.real_dir(&below(root, line)) {
                        push_new(&mut dirs, dir);
                    }
                }
            }
        }
        dirs
    }

    /// The variable that adds to the loader's search.
    pub(crate) fn loader_variable(&self) -> &'static str {
        match self.target.format() {
            Format::Elf => "LD_LIBRARY_PATH",
            Format::MachO => "DYLD_LIBRARY_PATH",
            Format::Pe => "PATH",
        }
    }

    /// The folders of the loader's variable that may hold an SDK.
    pub(crate) fn loader_path(&self) -> Vec<PathBuf> {
        let mut dirs = folders(match self.target.format() {
            Format::Pe => self.env.peek("PATH"),
            _ if self.is_native => self.env.get(self.loader_variable()),
            _ => None,
        });
        // Cargo puts its own folders in front, and they may hold what an earlier build staged.
        let is_cargos = |dir: &Path| {
            dir.ancestors()
                .take(7)
                .any(|above| above.join(".cargo-lock").exists())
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
