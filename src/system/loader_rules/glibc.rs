//! glibc's loader. For a `DT_NEEDED` entry, or the name given to `dlopen`, it takes:
//!
//! 1. A library that is loaded already, if that has this SONAME or was asked for by this name.
//! 2. For a name with a slash, that file, after `$ORIGIN` is expanded. Nothing else is tried.
//! 3. Unless the library that asks has a RUNPATH: its RPATH, then the RPATH of the library that
//!    loaded it, and so on up to the program.
//! 4. `LD_LIBRARY_PATH`, unless the program is setuid or setgid.
//! 5. The RUNPATH of the library that asks. No other library inherits it.
//! 6. `/etc/ld.so.cache`, which `ldconfig` makes from the folders in `/etc/ld.so.conf`.
//! 7. The default folders, such as `/lib64` and `/usr/lib64`.
//!
//! In each folder, `glibc-hwcaps/x86-64-v3` and its like come first, if the CPU has that level. A
//! file for another CPU is passed over, and any other unfit file ends the search.
//!
//! Source: the manual page ld.so(8).

use std::path::{Path, PathBuf};

use super::{Conventions, Loader, SearchScope, SearchStep, System, elf};
use crate::formats::read_text;
use crate::spec::{is_in_c_library, sort};
use crate::system::disk::parent;

/// How many files `ld.so.conf` may include; they may include each other.
const MAX_CONF_FILES: usize = 256;
const HWCAPS: &str = "glibc-hwcaps";

pub(super) struct Glibc;

impl Loader for Glibc {
    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            expands_names: true,
            can_pin: true,
            binds_lazily: true,
            ..elf::CONVENTIONS
        }
    }

    fn is_system_library(&self, name: &str) -> bool {
        is_in_c_library(name)
    }

    fn default_dirs(&self, system: &System) -> Vec<PathBuf> {
        elf::usual_dirs(system)
    }

    fn configured_dirs(&self, system: &System) -> Vec<PathBuf> {
        let (root, mut dirs) = (system.root, Vec::new());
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
                    files.extend(system.disk.glob(base, pattern).into_iter().rev());
                } else if line.starts_with('/') {
                    dirs.push(line.to_owned());
                }
            }
        }
        elf::existing(system, &dirs)
    }

    fn in_cache(&self, system: &System, cached: &dyn Fn() -> Vec<PathBuf>) -> Vec<PathBuf> {
        let (levels, mut paths) = (cpu_levels(system), cached());
        // One for no level comes last, and one for a level that the CPU lacks is left out.
        let rank = |path: &PathBuf| {
            let is_plain = !parent(parent(path)).ends_with(HWCAPS);
            let level = levels
                .iter()
                .position(|level| parent(path).ends_with(level));
            level.or(is_plain.then_some(levels.len()))
        };
        paths.retain(|path| rank(path).is_some());
        sort(&mut paths, &|a, b| rank(a).cmp(&rank(b)));
        paths
    }

    fn preferred_subfolders(&self, system: &System, dir: &Path) -> Vec<PathBuf> {
        let Some(hwcaps) = system.disk.real_dir(&dir.join(HWCAPS)) else {
            return Vec::new();
        };
        cpu_levels(system)
            .iter()
            .map(|level| hwcaps.join(level))
            .collect()
    }

    fn tokens(&self, system: &System) -> Vec<(&'static str, String)> {
        vec![
            ("LIB", elf::lib_dir_name(system)),
            ("PLATFORM", system.target.architecture.cpu.to_owned()),
        ]
    }

    fn passes_run_path_down(&self, scope: &SearchScope) -> bool {
        !scope.has_runpath
    }

    fn search_order(&self, scope: &SearchScope, program: &[PathBuf], _: &str) -> Vec<SearchStep> {
        use SearchStep::*;
        if scope.has_runpath {
            vec![Variable, Dirs(scope.run_path.clone()), System]
        } else {
            vec![Dirs(scope.all_run_paths(program)), Variable, System]
        }
    }

    fn can_have_on_run_path(&self, dir: &str) -> bool {
        elf::can_have_on_run_path(dir)
    }
}

/// The folders in `glibc-hwcaps` that this machine's CPU can use, the best first.
fn cpu_levels(system: &System) -> &'static [&'static str] {
    if !system.is_native {
        return &[];
    }
    #[cfg(target_arch = "x86_64")]
    {
        use std::is_x86_feature_detected as has;
        let v2 = has!("sse4.2") && has!("popcnt") && has!("cmpxchg16b");
        let v3 = v2 && has!("avx2") && has!("bmi2") && has!("fma") && has!("movbe");
        let v4 = v3 && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
        let lacking = [v4, v3, v2].iter().filter(|has| !**has).count();
        &["x86-64-v4", "x86-64-v3", "x86-64-v2"][lacking..]
    }
    #[cfg(not(target_arch = "x86_64"))]
    &[]
}
