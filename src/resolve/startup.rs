//! What the loader will do when the program starts, and later when an SDK opens its plugins.
//!
//! The program gets an RPATH, and lists as its own dependency every library that the loader would
//! not otherwise find where it was chosen. So each name resolves first on that run path, which in
//! turn grows with what is found; the walk is repeated until the run path stands still.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::install::{Owned, is_the_drivers};
use super::member::{Duty, Member};
use super::reason::{Chain, Reason};
use super::{Blame, Resolver, loader};
use crate::sdk::Sdk;
use crate::search::Search;
use crate::search::disk::{File, file_name, parent};
use crate::search::names::holds_stubs;
use crate::target::Format;
use crate::text::push_new;

const MOST_DEPTH: usize = 128;
const MOST_ROUNDS: usize = 16;

/// A library that the process will hold.
#[derive(Clone)]
pub(crate) struct Load {
    pub(crate) file: File,
    /// The folder and the name that the loader finds it by.
    pub(crate) dir: PathBuf,
    pub(crate) name: String,
    /// The target has it without any help.
    pub(crate) is_system: bool,
    /// What a member has it for, if it isn't only a dependency.
    pub(crate) duty: Option<Duty>,
    pub(crate) is_sdks: bool,
    pub(crate) at_start: bool,
    /// Whoever needs it would not find it, or not this one, unless the program lists it.
    pub(crate) is_pinned: bool,
    /// The same, once everything is moved into one folder.
    pub(crate) is_pinned_in_bundle: bool,
    /// The loader would find another file by its name.
    pub(crate) is_shadowed: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Startup {
    pub(crate) run_dirs: Vec<PathBuf>,
    /// Each comes after those that it needs.
    pub(crate) loads: Vec<Load>,
    /// Something that is needed is left to the machine that runs the program.
    pub(crate) has_loose_ends: bool,
    pub(super) faults: Vec<(Blame, Reason)>,
    /// With the index of the member that they concern.
    pub(super) warnings: Vec<(usize, Reason)>,
    /// SDKs that are needed and have no member yet.
    pub(super) open: Vec<(Blame, &'static Sdk)>,
}

struct Walk<'a> {
    search: &'a Search,
    set: &'a [Arc<Member>],
    /// SDKs that will have no member. Their lesser parts may still be found like any library.
    absent: &'a [&'static Sdk],
    out: Startup,
    /// The members on whose account each run folder is there.
    dir_blame: Vec<Blame>,
    /// Where in `loads` each file is, once all that it needs is there too.
    seen: HashMap<PathBuf, Option<usize>>,
    chain: Vec<String>,
    at_start: bool,
}

pub(super) fn simulate(
    resolver: &Resolver,
    set: &[Arc<Member>],
    absent: &[&'static Sdk],
) -> Startup {
    let (search, out, seen) = (resolver.search, Startup::default(), HashMap::new());
    let mut walk = Walk {
        search,
        set,
        absent,
        out,
        dir_blame: vec![],
        seen,
        chain: vec![],
        at_start: true,
    };
    for dir in &resolver.run_dirs {
        walk.add_run_dir(dir, 0);
    }
    for (index, member) in set.iter().enumerate() {
        for piece in member
            .pieces
            .iter()
            .filter(|piece| matches!(piece.duty, Duty::Linked | Duty::SubLibrary))
        {
            walk.place(&piece.file, 1 << index);
        }
    }
    for _ in 0..MOST_ROUNDS {
        let run_dirs = walk.out.run_dirs.clone();
        (walk.out, walk.seen) = (
            Startup {
                run_dirs: run_dirs.clone(),
                ..Startup::default()
            },
            HashMap::new(),
        );
        walk.members();
        if walk.out.run_dirs == run_dirs {
            break;
        }
    }
    walk.out
}

impl Walk<'_> {
    fn members(&mut self) {
        for at_start in [true, false] {
            self.at_start = at_start;
            for (index, member) in self.set.iter().enumerate() {
                for piece in &member.pieces {
                    let is_linked =
                        matches!(piece.duty, Duty::Linked | Duty::Driver) && member.goal.is_asked;
                    match piece.duty {
                        _ if is_linked != at_start => {}
                        Duty::Archive { .. } => {}
                        Duty::Driver => self.driver(&piece.file, index),
                        duty => self.piece(member, index, &piece.file, duty),
                    }
                }
            }
        }
    }

    /// Only a driver in a folder that the loader doesn't search gets a run path.
    fn driver(&mut self, file: &File, member: usize) {
        self.out.has_loose_ends = true;
        let dir = parent(&file.found);
        let is_real = !holds_stubs(dir)
            && !holds_stubs(file.dir())
            && self.search.target.format() == Format::Elf;
        let known = [self.search.default_dirs(), self.search.configured_dirs()].concat();
        let is_loadable = file
            .binary
            .name
            .as_ref()
            .is_some_and(|name| self.search.library(dir, name).is_some());
        if is_real && is_loadable && !known.iter().any(|known| known == dir) {
            self.add_run_dir(dir, 1 << member);
        }
    }

    fn piece(&mut self, member: &Member, index: usize, file: &File, duty: Duty) {
        let mut load = match duty {
            Duty::Provider | Duty::Backend => {
                self.load(file, parent(&file.found), &file_name(&file.found))
            }
            _ => self.place(file, 1 << index),
        };
        load.is_sdks = true;
        if duty == Duty::SubLibrary {
            let main = &member.install.main;
            load.is_pinned =
                !loader::finds(self.search, main, main.dir(), &load, &self.out.run_dirs);
        }
        let before = self.out.faults.len();
        self.chain = vec![load.name.clone()];
        if let Some(at) = self.visit(load, 1 << index) {
            let known = &mut self.out.loads[at].duty;
            *known = known.or(Some(duty));
        }
        if duty == Duty::Backend {
            self.out.warnings.extend(
                self.out
                    .faults
                    .drain(before..)
                    .map(|(_, reason)| (index, reason)),
            );
        }
    }

    fn load(&self, file: &File, dir: &Path, name: &str) -> Load {
        Load {
            file: file.clone(),
            dir: dir.to_owned(),
            name: name.to_owned(),
            is_system: false,
            duty: None,
            is_sdks: false,
            at_start: self.at_start,
            is_pinned: false,
            is_pinned_in_bundle: false,
            is_shadowed: false,
        }
    }

    /// Puts an SDK's own file where the loader will find it.
    fn place(&mut self, file: &File, blame: Blame) -> Load {
        let (dir, name) = loader::address(self.search, file);
        let mut load = Load {
            is_sdks: true,
            ..self.load(file, &dir, &name)
        };
        load.is_system = loader::is_default(self.search, &dir);
        if !load.is_system {
            self.add_run_dir(&dir, blame);
        }
        if self.search.target.format() != Format::Pe {
            let first = self.on_run_path(&name).map(|(_, file)| file);
            let first = first.or_else(|| loader::in_system(self.search, &name).next());
            load.is_shadowed = first.is_some_and(|first| !first.is(file));
        }
        load
    }

    fn add_run_dir(&mut self, dir: &Path, blame: Blame) {
        if !self
            .out
            .run_dirs
            .iter()
            .any(|known| known.as_os_str() == dir.as_os_str())
        {
            self.out.run_dirs.push(dir.to_owned());
            self.dir_blame.push(blame);
        }
    }

    fn on_run_path(&self, name: &str) -> Option<(Blame, File)> {
        let mut dirs = self.out.run_dirs.iter().zip(&self.dir_blame);
        dirs.find_map(|(dir, blame)| Some((*blame, self.search.library(dir, name)?)))
    }

    /// Returns where in `loads` it is, unless it is still being walked: libraries may need each other.
    fn visit(&mut self, load: Load, blame: Blame) -> Option<usize> {
        if let Some(seen) = self.seen.get(&load.file.path) {
            let known = &mut self.out.loads[(*seen)?];
            known.is_pinned |= load.is_pinned;
            known.is_pinned_in_bundle |= load.is_pinned_in_bundle;
            return *seen;
        } else if self.chain.len() > MOST_DEPTH {
            self.fault(blame, Reason::TooDeep(Chain(self.chain.clone())));
            return None;
        }
        self.seen.insert(load.file.path.clone(), None);
        // What the system's own libraries need is the system's business.
        if load.is_sdks || !load.is_system {
            for needed in &load.file.binary.needed {
                self.chain.push(needed.clone());
                self.need(&load, needed, blame);
                self.chain.pop();
            }
        }
        self.seen
            .insert(load.file.path.clone(), Some(self.out.loads.len()));
        self.out.loads.push(load);
        Some(self.out.loads.len() - 1)
    }

    fn fault(&mut self, blame: Blame, reason: Reason) {
        // One word on each missing library is enough, however many need it.
        let is_said = |(_, known): &(Blame, Reason)| match (known, &reason) {
            (Reason::Gap { chain: a, .. }, Reason::Gap { chain: b, .. })
            | (Reason::Missing { chain: a, .. }, Reason::Missing { chain: b, .. }) => {
                a.last() == b.last()
            }
            (Reason::TooDeep(_), Reason::TooDeep(_)) => true,
            _ => false,
        };
        if !self.out.faults.iter().any(is_said) {
            self.out.faults.push((blame, reason));
        }
    }

    fn need(&mut self, by: &Load, needed: &str, blame: Blame) {
        let search = self.search;
        if loader::is_the_systems(search, needed) {
            if let Some(file) = loader::c_library(search, needed) {
                self.check_floors(by, needed, &file, blame);
            }
            return;
        } else if is_the_drivers(needed) {
            self.out.has_loose_ends |= self.at_start;
            return;
        }
        let found = match Owned::of(needed) {
            Some(owned) => self.find_owned(by, needed, &owned, blame),
            None => self.find_plain(by, needed, blame).or_else(|| {
                self.out.has_loose_ends |= self.at_start;
                if search.root().is_some() {
                    let unfit = loader::unfit(search, by, needed, &self.out.run_dirs).map(Box::new);
                    // Another choice of any member could have brought a folder that has it, but
                    // no build should rest on that.
                    self.fault(
                        blame,
                        Reason::Missing {
                            chain: Chain(self.chain.clone()),
                            unfit,
                        },
                    );
                }
                None
            }),
        };
        let Some((mut load, blame)) = found else {
            return;
        };
        self.check_floors(by, needed, &load.file, blame);
        if search.target.format() == Format::Elf && (!load.is_system || load.is_shadowed) {
            load.is_pinned = self.at_start
                || load.name != needed
                || !loader::finds(search, &by.file, &by.dir, &load, &self.out.run_dirs);
            let looks_beside = by
                .file
                .binary
                .paths
                .iter()
                .any(|path| path.trim_end_matches(['/', '.']) == "$ORIGIN");
            load.is_pinned_in_bundle =
                load.name != needed || by.file.binary.has_runpath && !looks_beside;
        }
        self.visit(load, blame);
    }

    fn find_owned(
        &mut self,
        by: &Load,
        needed: &str,
        owned: &Owned,
        mut blame: Blame,
    ) -> Option<(Load, Blame)> {
        match self.set.iter().position(|member| member.sdk() == owned.sdk) {
            Some(index) => {
                blame |= 1 << index;
                if let Some(file) = self.set[index].install.provide(self.search, owned) {
                    return Some((self.place(&file, blame), blame));
                }
            }
            None if !self.absent.contains(&owned.sdk) => {
                push_new(&mut self.out.open, (blame, owned.sdk));
                return None;
            }
            None if owned.is_main() => {}
            None => {
                if let Some(found) = self.find_plain(by, needed, blame) {
                    return Some(found);
                }
            }
        }
        self.out.has_loose_ends |= self.at_start;
        self.fault(
            blame,
            Reason::Gap {
                chain: Chain(self.chain.clone()),
                sdk: owned.sdk,
                found: Vec::new(),
            },
        );
        None
    }

    fn find_plain(&mut self, by: &Load, needed: &str, blame: Blame) -> Option<(Load, Blame)> {
        let (name, own) = loader::ask(by, needed);
        if let Some((also, file)) = self.on_run_path(name).filter(|_| !needed.starts_with('/')) {
            return Some((self.load(&file, parent(&file.found), name), blame | also));
        }
        let meets = |file: &File| loader::unmet(&by.file, needed, file).is_empty();
        let (file, is_system) = loader::find(self.search, self.set, name, &own, &meets)?;
        let dir = parent(&file.found);
        let is_system = is_system || needed.starts_with('/');
        if !is_system {
            self.add_run_dir(dir, blame);
        }
        Some((
            Load {
                is_system,
                ..self.load(&file, dir, name)
            },
            blame,
        ))
    }

    fn check_floors(&mut self, by: &Load, needed: &str, file: &File, blame: Blame) {
        for (wanted, newest) in loader::unmet(&by.file, needed, file) {
            let chain = Chain(self.chain.clone());
            self.fault(
                blame,
                Reason::Floor {
                    chain,
                    wanted,
                    file: file.found.clone(),
                    newest,
                },
            );
        }
    }
}
