//! What the loader will do with a program that is built already. Here nothing is chosen: each name
//! gets the first file that the loader comes upon.

use std::path::PathBuf;

use super::rules::{self, Hit, SearchScope};
use super::versions;
use crate::machine::Machine;
use crate::machine::disk::File;
use crate::reason::{Chain, Reason};
use crate::sdk::is_driver_library;
use crate::target::Format;
use crate::text::{base_name, file_name};

/// Far more libraries than any program loads.
const MAX_LIBRARIES: usize = 4096;

/// The files that a program loads when it starts, and why it wouldn't.
pub(crate) struct Startup {
    /// The program, and then its libraries in the order of loading.
    pub(crate) images: Vec<Image>,
    pub(crate) faults: Vec<Reason>,
}

/// A program, or one of its libraries.
pub(crate) struct Image {
    pub(crate) file: File,
    /// The name that it is asked for by.
    pub(crate) name: String,
    /// The index of the image that asks for it first.
    parent: Option<usize>,
    scope: SearchScope,
}

impl Startup {
    /// `loader_path` are the folders of `LD_LIBRARY_PATH`, or its like.
    pub(crate) fn of(machine: &Machine, program: File, loader_path: &[PathBuf]) -> Startup {
        let scope = SearchScope::new(machine, &program.binary, program.dir());
        let first = Image {
            name: program.file_name(),
            file: program,
            parent: None,
            scope,
        };
        let mut startup = Startup {
            images: vec![first],
            faults: Vec::new(),
        };
        let mut user = 0;
        while user < startup.images.len().min(MAX_LIBRARIES) {
            for needed in &startup.images[user].file.binary.clone().needed {
                startup.load(machine, user, needed, loader_path);
            }
            user += 1;
        }
        if startup.faults.is_empty() && machine.target.format() == Format::Elf {
            startup.check_symbols(machine);
        }
        startup
    }

    fn ancestry(&self, index: usize) -> impl Iterator<Item = &Image> {
        std::iter::successors(Some(&self.images[index]), |image| {
            Some(&self.images[image.parent?])
        })
    }

    fn chain(&self, user: usize, needed: Option<&str>) -> Chain {
        let mut names: Vec<String> = self
            .ancestry(user)
            .map(|image| image.name.clone())
            .collect();
        names.reverse();
        names.extend(needed.map(str::to_owned));
        Chain(names)
    }

    fn load(&mut self, machine: &Machine, user: usize, needed: &str, loader_path: &[PathBuf]) {
        let answers = |image: &&Image| {
            image.name == needed || image.file.binary.name.as_deref() == Some(needed)
        };
        let file = match self.images[1..].iter().find(answers) {
            Some(image) => image.file.clone(),
            None => match self.search(machine, user, needed, loader_path) {
                Hit::Library(file, dir) => {
                    let scope = SearchScope::new(machine, &file.binary, &dir);
                    self.images.push(Image {
                        file: file.clone(),
                        name: needed.to_owned(),
                        parent: Some(user),
                        scope,
                    });
                    file
                }
                // Other systems keep their own libraries where no file shows them.
                _ if machine.target.format() != Format::Elf
                    && rules::is_part_of_the_system(machine, needed) =>
                {
                    return;
                }
                Hit::Broken | Hit::Nothing => {
                    let reason = Reason::MissingLibrary {
                        chain: self.chain(user, Some(needed)),
                        unfit: None,
                    };
                    if !self.faults.iter().any(|said| reason.repeats(said)) {
                        self.faults.push(reason);
                    }
                    return;
                }
            },
        };
        for unmet in versions::unmet(&self.images[user].file.binary, needed, &file.binary) {
            let chain = self.chain(user, Some(needed));
            self.faults.push(Reason::MissingVersion {
                chain,
                wanted: unmet.wanted,
                file: file.found.clone(),
                newest: unmet.newest,
            });
        }
    }

    fn search(&self, machine: &Machine, user: usize, needed: &str, loader_path: &[PathBuf]) -> Hit {
        let ancestry: Vec<&SearchScope> = self.ancestry(user).map(|image| &image.scope).collect();
        let own = rules::search_dirs(machine, &ancestry, needed, &[]);
        if needed.contains('/') {
            let found = own
                .into_iter()
                .find_map(|dir| Some(Hit::Library(machine.library(&dir, base_name(needed))?, dir)));
            return found.unwrap_or(Hit::Nothing);
        }
        let dirs = if ancestry[0].has_runpath {
            [loader_path, &own]
        } else {
            [&own, loader_path]
        };
        rules::look(machine, &dirs.concat(), needed)
    }

    fn check_symbols(&mut self, machine: &Machine) {
        let files: Vec<&File> = self.images.iter().map(|image| &image.file).collect();
        for (index, image) in self.images.iter().enumerate() {
            if machine.is_default_dir(image.file.dir())
                || is_driver_library(&file_name(&image.file.found))
            {
                continue;
            }
            let symbols: Vec<String> = machine
                .unresolved(&image.file, &files, &|_| true)
                .into_iter()
                .map(|import| import.name)
                .collect();
            if !symbols.is_empty() {
                self.faults.push(Reason::MissingSymbols {
                    chain: self.chain(index, None),
                    symbols,
                    suspects: Vec::new(),
                });
            }
        }
    }
}
