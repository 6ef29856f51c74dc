//! What a view holds. Each SDK has a folder in the layout of its maker's archive:
//!
//! ```text
//! cuda/bin/        links to nvcc and its tools
//! cuda/include/    links, merged from every component
//! cuda/lib/        libcudart.so and the like, links to the archives, stubs/ and pkgconfig/
//! private/         the link stubs that the libraries lead to
//! ```
//!
//! Each `.so` is a linker script, and all have the same text. So a program that names any of them
//! loads every library that was asked for, by its full path, and starts when the view is gone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::resolve::sources::view::RECORD;
use crate::resolve::{Selected, Selection, Source};
use crate::spec::{Kind, Manager, PackageQuery, STATIC, Version, VersionReq, file_name, push_new};
use crate::system::store::Lasting;
use crate::system::{FileUse, Machine, disk, parent};

/// Marks a view whose install a later view must keep: one that `run` has made for the command that
/// is running, or one whose variables have replaced the user's own. Any other view was only the
/// best choice at its time.
pub(super) const BINDING: &str = ".mlfind-binding";

/// The files of a view, by their paths in it.
pub(super) type Entries = BTreeMap<PathBuf, Entry>;

/// One file of a view. Those that take work are made only for a new view.
pub(super) enum Entry {
    /// A link to a real file or folder.
    Link(PathBuf),
    /// A link to another path of the view.
    Alias(PathBuf),
    Text(String),
    LinkerScript,
    /// A link stub of the driver that this selection of a toolkit has.
    DriverStub(Arc<Selected>),
    /// An archive that fails a link with this message.
    FailingArchive(Arc<Selected>, String),
}

/// The folder of one SDK in the making.
struct Folder<'a> {
    machine: &'a Machine,
    member: &'a Arc<Selected>,
    entries: Entries,
}

pub(super) fn of(machine: &Machine, selection: &Selection, store: Lasting) -> Entries {
    let mut all = Entries::new();
    for (index, member) in selection.members.iter().enumerate() {
        if !member.request.is_direct() {
            continue;
        }
        let mut folder = Folder {
            machine,
            member,
            entries: Entries::new(),
        };
        folder.merge(Path::new("include"), &selection.include_dirs(index));
        folder.add_libraries(selection);
        folder.add_opened(selection);
        folder.add_driver();
        folder.add_archives();
        folder.add_compiler();
        folder.add_records();
        if store == Lasting::Cache || member.install.source == Source::Variable {
            folder.add(BINDING, Entry::Text(String::new()));
        }
        folder.add_aliases();
        let root = Path::new(member.sdk().name);
        all.extend(folder.entries.into_iter().map(|(path, entry)| match entry {
            Entry::Alias(to) => (root.join(path), Entry::Alias(root.join(to))),
            entry => (root.join(path), entry),
        }));
    }
    all
}

/// Whether a view has a file at `path`, or a folder with files.
pub(super) fn has(entries: &Entries, path: &Path) -> bool {
    entries
        .range(path.to_owned()..)
        .next()
        .is_some_and(|(first, _)| first.starts_with(path))
}

impl Folder<'_> {
    fn add(&mut self, path: impl Into<PathBuf>, entry: Entry) {
        self.entries.entry(path.into()).or_insert(entry);
    }

    /// Fills `into` with links to all that `dirs` hold. Where several have a file, the first wins.
    fn merge(&mut self, into: &Path, dirs: &[PathBuf]) {
        /// A link to a folder above itself would lead on for ever.
        const MAX_DEPTH: usize = 16;
        let mut sources: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
        for dir in dirs {
            for entry in &self.machine.disk.list(dir).entries {
                sources
                    .entry(into.join(&entry.name))
                    .or_default()
                    .push(dir.join(&entry.name));
            }
        }
        for (path, mut sources) in sources {
            if sources.len() > 1 && sources[0].is_dir() && path.iter().count() < MAX_DEPTH {
                self.merge(&path, &sources);
            } else {
                self.add(path, Entry::Link(sources.remove(0)));
            }
        }
    }

    fn add_libraries(&mut self, selection: &Selection) {
        let sdk = self.member.sdk();
        let parts = selection.load_plan.parts_at_start(sdk);
        let stems: Vec<&str> = parts.iter().map(|(stem, _)| *stem).collect();
        if stems.is_empty() {
            return;
        }
        for stem in [&stems[..], sdk.link_names, sdk.view.more_names].concat() {
            self.add(format!("lib/lib{stem}.so"), Entry::LinkerScript);
        }
        for stem in stems {
            self.add_pkg_config(stem, "lib", stem);
        }
        for module in sdk.layout.pkg_config {
            if !module.contains('*') {
                self.add_pkg_config(module, "lib", sdk.main.stem);
            }
        }
    }

    /// `dlopen` can't read a linker script. A library that is opened through a link looks for its
    /// dependencies and plugins beside that link.
    fn add_opened(&mut self, selection: &Selection) {
        let install = self.member.install.clone();
        let Some((dir, stem)) = install.sdk.view.opened else {
            return;
        };
        let main_stem = install.sdk.main.stem;
        let mut links = Vec::new();
        for (part, library) in selection.load_plan.parts_at_start(install.sdk) {
            if part == stem {
                links.push((format!("lib{stem}.so"), library.location.path()));
            }
        }
        for library in selection.load_plan.shipped() {
            links.push((library.location.name.clone(), library.location.path()));
        }
        for pattern in [
            format!("lib{main_stem}_*"),
            format!("{main_stem}-*"),
            "*.json".to_owned(),
        ] {
            let paths = self.machine.disk.glob(install.main.dir(), &pattern);
            links.extend(paths.into_iter().map(|path| (file_name(&path), path)));
        }
        links.retain(|(name, _)| *name != format!("lib{main_stem}.so"));
        for (name, file) in links {
            self.add(Path::new(dir).join(name), Entry::Link(file));
        }
    }

    /// conda's modules have the toolkit's version in their names, and other packagers' don't.
    fn add_pkg_config(&mut self, module: &str, dir: &str, stem: &str) {
        let sdk = self.member.sdk();
        let version = self
            .member
            .install
            .version
            .as_ref()
            .map_or("0".to_owned(), ToString::to_string);
        let defines = self
            .member
            .defines
            .iter()
            .map(|(name, value)| format!(" -D{name}={value}"));
        let text = format!(
            "prefix=${{pcfiledir}}/../..\nlibdir=${{prefix}}/{dir}\nincludedir=${{prefix}}/include\n\n\
             Name: {module}\nDescription: {}\nVersion: {version}\n\
             Libs: -L${{libdir}} -l{stem}\nCflags: -I${{includedir}}{}\n",
            sdk.title,
            String::from_iter(defines)
        );
        if sdk.is_toolkit() {
            self.add(
                format!("lib/pkgconfig/{module}-{version}.pc"),
                Entry::Text(text.clone()),
            );
        }
        self.add(format!("lib/pkgconfig/{module}.pc"), Entry::Text(text));
    }

    /// The driver costs nothing until a crate names it, so it is there whether or not it was asked
    /// for.
    fn add_driver(&mut self) {
        let sdk = self.member.sdk();
        let Some((driver, part)) = sdk.driver.zip(sdk.driver_part()) else {
            return;
        };
        let with_driver = Selected::new(
            self.machine,
            &self.member.install,
            &self.member.request.with(part.extra),
        );
        if with_driver.has_only_driver_headers()
            || with_driver.files_used_as(FileUse::Driver).next().is_some()
        {
            let dir = format!("lib/{}", driver.stub_dir);
            self.add(
                format!("{dir}/lib{}.so", part.stem),
                Entry::DriverStub(Arc::new(with_driver)),
            );
            self.add_pkg_config(part.stem, &dir, part.stem);
        }
    }

    fn add_archives(&mut self) {
        let member = self.member;
        let sdk = member.sdk();
        let parts = sdk
            .parts()
            .filter(|part| part.extra.is_empty() || member.has(part.extra));
        let stems = parts
            .flat_map(|part| part.archives)
            .flat_map(|archive| archive.stems);
        let archives = [sdk.view.archives, sdk.view.optional_archives];
        for stem in stems.chain(archives.into_iter().flatten()) {
            // Beside `libx.so`, some crates would prefer a `libx.a` that was never checked.
            let is_rival = self
                .entries
                .contains_key(Path::new(&format!("lib/lib{stem}.so")));
            let mut archives = member
                .install
                .files(self.machine, stem, Kind::Archive)
                .into_iter()
                .flatten();
            if let (Some(file), false) = (archives.next(), is_rival) {
                self.add(format!("lib/lib{stem}.a"), Entry::Link(file.path));
            }
        }
        for stem in sdk.view.optional_archives {
            self.add(
                format!("lib/lib{stem}.a"),
                Entry::Text("!<arch>\n".to_owned()),
            );
        }
        // Crates with kernels link a toolkit's runtime statically unless they are told otherwise.
        if let (true, Some(archive)) = (sdk.is_toolkit(), sdk.main.archives.first()) {
            let name = format!("lib{}.a", archive.stems[0]);
            let complaint = format!(
                "mlfind: this {} has no {name}. {}",
                sdk.title,
                self.where_archives_are()
            );
            self.add(
                format!("lib/{name}"),
                Entry::FailingArchive(member.clone(), complaint),
            );
        }
    }

    fn where_archives_are(&self) -> String {
        let install = &self.member.install;
        let same_major = install.major().map(VersionReq::major).unwrap_or_default();
        let is_wheel = install
            .database
            .as_ref()
            .is_some_and(|database| database.manager == Manager::Pip);
        let packages = install.sdk.packages_for(&PackageQuery {
            manager: if is_wheel {
                Manager::Pip
            } else {
                Manager::Conda
            },
            target: &self.machine.target,
            is_for_linking: true,
            present: None,
            extras: &[STATIC],
            missing_headers: &[],
            bounds: &same_major,
            toolkit: install.toolkit,
            ceiling: None,
            driver_runs: None,
            gpu: None,
        });
        match packages.last() {
            Some(package) if is_wheel => format!(
                "The wheel {}{} has it",
                package.name,
                package.bounds.simplified()
            ),
            Some(package) => format!(
                "conda-forge has it in {}, and so does the full toolkit",
                package.name
            ),
            None => "The full toolkit has it".to_owned(),
        }
    }

    /// The compiler takes its home from the path that it was called by, and resolves no link.
    fn add_compiler(&mut self) {
        let Some((path, compiler)) = &self.member.compiler else {
            return;
        };
        let real = disk::real(path).unwrap_or_else(|_| path.clone());
        self.add(
            format!("bin/{}", file_name(path)),
            Entry::Link(path.clone()),
        );
        for tool in self.member.sdk().view.tools {
            if let Some(found) = [path, &real]
                .map(|program| parent(program).join(tool))
                .into_iter()
                .find(|tool| tool.exists())
            {
                self.add(format!("bin/{tool}"), Entry::Link(found));
            }
        }
        let prefixes = &self.member.install.prefixes;
        let home = prefixes
            .iter()
            .find(|prefix| prefix.join(compiler.helper).is_file());
        if let (Some(home), Some((folder, _))) = (home, compiler.helper.split_once('/')) {
            self.add(folder, Entry::Link(home.join(folder)));
        }
    }

    /// The files that tell other finders the version, and mlfind the real install.
    fn add_records(&mut self) {
        let install = &self.member.install;
        if let Some(version) = &install.version {
            let three = Version::of(&[0, 1, 2].map(|part| version.part(part)));
            for (name, before, after) in install.sdk.view.version_files {
                self.add(name, Entry::Text(format!("{before}{three}{after}")));
            }
        }
        let main = &install.main;
        let mut places = vec![main.found.clone()];
        let around_headers = self.member.include_dirs.iter().map(|dir| parent(dir));
        let prefixes = install.prefixes.iter().map(PathBuf::as_path);
        for prefix in prefixes.chain(around_headers) {
            if !main.found.starts_with(prefix) && !main.path.starts_with(prefix) {
                push_new(&mut places, prefix.to_owned());
            }
        }
        places[1..].sort();
        self.add(
            RECORD,
            Entry::Text(
                places
                    .iter()
                    .map(|place| format!("{}\n", place.display()))
                    .collect(),
            ),
        );
    }

    fn add_aliases(&mut self) {
        let cpu = self.machine.target.architecture.cpu;
        let aliases = self.member.sdk().view.aliases;
        for (alias, folder) in [("lib64", "lib")].iter().chain(aliases) {
            if has(&self.entries, Path::new(folder)) {
                self.add(alias.replace("{cpu}", cpu), Entry::Alias(folder.into()));
            }
        }
    }
}
