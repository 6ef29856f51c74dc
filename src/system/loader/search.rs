//! One search of the loader, for one name. The steps and their order are the
//! [system's](crate::system::loader_rules).

use std::path::{Path, PathBuf};

use crate::formats::{Binary, FileError};
use crate::spec::{Kind, add_new, base_name, push_new};
use crate::system::disk;
use crate::system::loader_rules::{SearchScope, SearchStep, Skips};
use crate::system::machine::{File, Machine};

/// What is known of how a program is started. Of a program that is yet to be linked, nothing is.
#[derive(Default)]
pub(crate) struct Launch {
    /// The folders in `LD_LIBRARY_PATH`, or its like.
    pub(crate) library_path: Vec<PathBuf>,
    /// The folder that relative paths count from.
    pub(crate) current_dir: Option<PathBuf>,
    /// The folder of the program, which is dyld's `@executable_path` and the first that Windows
    /// searches.
    pub(crate) program_dir: Option<PathBuf>,
    /// Whether the program is setuid or setgid, so that the loader distrusts its `$ORIGIN`.
    pub(crate) is_secure: bool,
    /// Whether `LD_BIND_NOW` has every function looked up at the start.
    pub(crate) binds_now: bool,
    /// Whether the loader's cache counts as it is now. Otherwise every folder that the cache is
    /// made from counts, since the cache may be made again before the program runs.
    pub(crate) reads_cache: bool,
    /// Whether it is started on another machine, whose driver is none of this machine's business.
    pub(crate) is_elsewhere: bool,
}

/// What the loader comes upon first.
pub(super) enum Hit {
    Library {
        file: File,
        /// Whether it was found in the loader's cache or default folders.
        is_systems: bool,
        /// Whether a file in the loader's variable would have come first.
        can_be_replaced: bool,
    },
    /// A file that is no library, at which the loader gives up.
    Broken(PathBuf, FileError),
    Nothing,
}

/// Whether a binary's own run path has the folder that it lies in.
pub(crate) fn looks_beside_itself(machine: &Machine, binary: &Binary) -> bool {
    let tokens = machine.conventions().origin_tokens;
    let entries = machine.loader.run_path(binary);
    entries
        .iter()
        .any(|entry| tokens.contains(&entry.trim_end_matches(['/', '.'])))
}

/// The library that the system offers by this name, once its cache is up to date.
pub(crate) fn in_system(machine: &Machine, name: &str) -> Option<File> {
    machine.library_in(machine.system_dirs(), name)
}

impl Launch {
    /// The scope of a binary that is loaded from `origin`, on behalf of `parent`.
    pub(crate) fn scope(
        &self,
        machine: &Machine,
        binary: &Binary,
        origin: &Path,
        parent: Option<&SearchScope>,
    ) -> SearchScope {
        let mut scope = SearchScope {
            origin: origin.to_owned(),
            has_runpath: binary.has_runpath,
            ..SearchScope::default()
        };
        for entry in machine.loader.run_path(binary) {
            for dir in self.expand(machine, entry, origin) {
                let is_distrusted = self.is_secure && binary.is_program && entry.starts_with('$');
                if !is_distrusted || machine.is_default_dir(&dir) {
                    push_new(&mut scope.run_path, dir);
                }
            }
        }
        if let Some(parent) = parent {
            if machine.loader.passes_run_path_down(parent) {
                scope.inherited.clone_from(&parent.run_path);
            }
            add_new(&mut scope.inherited, parent.inherited.clone());
        }
        scope
    }

    /// The folders that an entry of a run path stands for. The kernel resolves `..` after any link
    /// before it. An absolute path may mean the sysroot or this machine.
    pub(crate) fn expand(&self, machine: &Machine, entry: &str, origin: &Path) -> Vec<PathBuf> {
        let tokens = machine.conventions().origin_tokens;
        let from_origin = tokens.iter().find_map(|token| entry.strip_prefix(token));
        if let Some(rest) = entry.strip_prefix("@executable_path") {
            let dir = self
                .program_dir
                .as_ref()
                .map(|dir| dir.join(rest.trim_start_matches('/')));
            return Vec::from_iter(dir.and_then(|dir| machine.disk.real_dir(&dir)));
        }
        let mut entry = from_origin.unwrap_or(entry).to_owned();
        if entry.contains('$') {
            for (token, value) in machine.loader.tokens(&machine.system()) {
                entry = entry
                    .replace(&format!("${{{token}}}"), &value)
                    .replace(&format!("${token}"), &value);
            }
        }
        let mut dirs = Vec::new();
        if from_origin.is_some() {
            let mut dir = origin.as_os_str().to_owned();
            dir.push(entry);
            dirs.push(PathBuf::from(dir));
        } else if entry.starts_with('/') || Path::new(&entry).is_absolute() {
            let dir = PathBuf::from(entry);
            let sysroot = machine.sysroot().filter(|root| !dir.starts_with(root));
            dirs.extend(sysroot.map(|root| disk::rooted(root, &dir)));
            dirs.push(dir);
        } else {
            dirs.extend(self.current_dir.as_ref().map(|current| current.join(entry)));
        }
        dirs.iter()
            .filter_map(|dir| machine.disk.real_dir(dir))
            .collect()
    }

    /// The steps of the search for the dependency `name`. `program` is the run path of a program
    /// that is yet to be linked.
    pub(super) fn steps(
        &self,
        machine: &Machine,
        scope: &SearchScope,
        program: &[PathBuf],
        name: &str,
    ) -> Vec<SearchStep> {
        match name.rsplit_once('/') {
            Some(_)
                if name.starts_with('$')
                    && (self.is_secure || !machine.conventions().expands_names) =>
            {
                Vec::new()
            }
            Some((dir, _)) if !dir.starts_with("@rpath") => {
                vec![SearchStep::Dirs(self.expand(
                    machine,
                    &format!("{dir}/"),
                    &scope.origin,
                ))]
            }
            _ if machine.conventions().has_run_paths => {
                machine.loader.search_order(scope, program, name)
            }
            _ => machine.loader.search_order(
                scope,
                &[self.program_dir.as_slice(), program].concat(),
                name,
            ),
        }
    }

    /// Searches as the loader does, for the dependency `name` of the binary with this scope.
    pub(super) fn find(
        &self,
        machine: &Machine,
        scope: &SearchScope,
        program: &[PathBuf],
        name: &str,
    ) -> Hit {
        let file_name = base_name(name);
        let mut can_be_replaced = false;
        for step in self.steps(machine, scope, program, name) {
            let is_systems = matches!(step, SearchStep::System);
            let found = match step {
                SearchStep::Dirs(dirs) => first_in(machine, &dirs, file_name),
                SearchStep::Variable => {
                    can_be_replaced = true;
                    first_in(machine, &self.library_path, file_name)
                }
                SearchStep::System => {
                    let cached = if self.reads_cache {
                        machine.in_loader_cache(name).map(Ok)
                    } else {
                        first_in(machine, machine.configured_dirs(), name).filter(Result::is_ok)
                    };
                    cached.or_else(|| first_in(machine, machine.default_dirs(), name))
                }
            };
            match found {
                Some(Ok(file)) => {
                    return Hit::Library {
                        file,
                        is_systems,
                        can_be_replaced,
                    };
                }
                Some(Err((path, error))) => return Hit::Broken(path, error),
                None => {}
            }
        }
        Hit::Nothing
    }
}

/// The first file called `name` in `dirs` that the loader doesn't pass over.
fn first_in(
    machine: &Machine,
    dirs: &[PathBuf],
    name: &str,
) -> Option<Result<File, (PathBuf, FileError)>> {
    let skips = machine.conventions().skips;
    for dir in dirs {
        let mut dirs = machine.loader.preferred_subfolders(&machine.system(), dir);
        dirs.push(dir.clone());
        for dir in &dirs {
            let path = dir.join(name);
            match machine.library(dir, name) {
                Some(file) if file.binary.kind == Kind::Shared => return Some(Ok(file)),
                _ if skips == Skips::AllUnfit => {}
                Some(_) => return Some(Err((path, FileError::NotALibrary))),
                None => match machine.open(&path) {
                    Ok(_) if skips == Skips::Nothing => {
                        return Some(Err((path, FileError::OtherCpu)));
                    }
                    Ok(_) | Err(FileError::Io(_) | FileError::DanglingLink) => {}
                    Err(error) => return Some(Err((path, error))),
                },
            }
        }
    }
    None
}
