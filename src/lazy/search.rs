//! What `load_lazy!` will take on this machine, or why nothing will do. Only the driver is loaded here.

use std::ffi::{CStr, c_void};
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

use super::install::{Install, Library, Want};
use super::places::Candidate;
use crate::formats::lazy_function::LazyFunction;
use crate::formats::recipe::Recipe;
use crate::spec::{
    Demand, Device, Driver, Error, ErrorKind, FileName, Kind, Problem, ProblemKind, Version,
    VersionReq, add_new, dotted, drivers, file_name, one_line, push_new,
};
use crate::system::{Disk, Env, GpuNeed, LoadedDriver, Running, disk, images};

/// A message names at most this many installs that won't do.
const MAX_INSTALLS: usize = 3;

/// The search for one lazy SDK of a program.
pub(crate) struct Search<'a> {
    /// That SDK, and those that it may need. The last is the toolkit.
    pub(super) sdks: Vec<Recipe<'a>>,
    pub(super) driver: &'static Driver,
    /// The functions of those that the program is known to call.
    pub(super) functions: Vec<LazyFunction>,
    pub(super) running: Running,
    pub(super) env: Env,
    pub(super) disk: Disk,
}

/// What a search has found.
#[derive(Clone)]
pub(crate) struct Found {
    /// Of the SDK that was asked for. The paths are empty if the program needs no install of it.
    pub(crate) main: PathBuf,
    pub(crate) root: PathBuf,
    pub(crate) version: Option<Version>,
    /// In the order to load them.
    pub(crate) libraries: Vec<Library>,
    pub(crate) warnings: Vec<Problem>,
    /// `None` if there is none, and the program can do without.
    pub(super) driver: Option<LoadedDriver>,
    driver_table: &'static Driver,
    pub(super) toolkit: Option<Version>,
    pub(super) gpu_needs: Vec<GpuNeed>,
}

impl Found {
    pub(super) fn library(&self, stem: &str) -> Option<&Path> {
        Some(
            &self
                .libraries
                .iter()
                .find(|library| library.stem == stem)?
                .path,
        )
    }

    pub(crate) fn symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        let in_libraries = self
            .libraries
            .iter()
            .find_map(|library| images::symbol(&library.path, name));
        in_libraries.or_else(|| self.driver.as_ref()?.symbol(name))
    }

    /// Starts the driver, and gives the first device that the program will run on.
    pub(crate) fn device(&self) -> Result<Device, String> {
        LoadedDriver::open(self.driver_table, &Env::new(None), self.toolkit.as_ref())?
            .device_for(&self.gpu_needs)
    }
}

impl<'a> Search<'a> {
    /// `functions` are those in the program's jump tables.
    pub(crate) fn new(
        recipes: &'a str,
        name: &'a str,
        functions: &[LazyFunction],
        running: Running,
    ) -> Result<Self, Error> {
        let name = name.trim();
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric()) {
            return Err(Error::invalid(format!(
                "load_lazy! takes only an SDK's name, and not `{}`: extras and bounds go in the build script",
                one_line(name)
            )));
        }
        let mut names = Vec::new();
        add_new(&mut names, Recipe::of(recipes, name).values("lazy"));
        let sdks = Vec::from_iter(names.into_iter().map(|name| Recipe::of(recipes, name)));
        let soname = sdks.last().and_then(|toolkit| toolkit.value("driver"));
        let Some(driver) = drivers().find(|driver| Some(driver.soname) == soname) else {
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("this program was not built to load `{name}` lazily"),
            ));
        };
        let mut search = Search {
            sdks,
            driver,
            functions: Vec::new(),
            running,
            env: Env::new(None),
            disk: Disk::default(),
        };
        let mut functions = LazyFunction::required(functions);
        functions.retain(|function| search.covers(function));
        search.functions = functions;
        Ok(search)
    }

    pub(super) fn toolkit(&self) -> &Recipe<'a> {
        &self.sdks[self.sdks.len() - 1]
    }

    /// Whether `function` is of an SDK that this search is for.
    pub(super) fn covers(&self, function: &LazyFunction) -> bool {
        self.sdks.iter().any(|sdk| sdk.name == function.sdk)
    }

    pub(super) fn is_drivers(&self, function: &LazyFunction) -> bool {
        self.toolkit().values("driver").contains(&&*function.stem)
    }

    /// The numbers in `name`, if it is that of the shared library `stem`.
    pub(super) fn numbers_in(&self, name: &str, stem: &str) -> Option<Vec<u64>> {
        let parsed = FileName::parse(name, stem, self.driver.dll_numbers)?;
        (parsed.kind == Kind::Shared).then_some(parsed.numbers)
    }

    /// The files in `dir` that are called like the library `stem`, each with the first number in its
    /// name. One with no number is a link for linkers, so it counts only if it is alone.
    pub(super) fn files_in(&self, dir: &Path, stem: &str) -> Vec<(PathBuf, Option<u64>)> {
        let mut files = self.named_like(
            &self
                .disk
                .glob(dir, &format!("{}{stem}*", std::env::consts::DLL_PREFIX)),
            stem,
        );
        if files.len() > 1 {
            files.retain(|(_, number)| number.is_some());
        }
        files.dedup_by_key(|(_, number)| *number);
        files
    }

    /// The same of the libraries that the process holds.
    pub(super) fn held(&self, stem: &str) -> Vec<(PathBuf, Option<u64>)> {
        self.named_like(&self.running.loaded, stem)
    }

    fn named_like(&self, paths: &[PathBuf], stem: &str) -> Vec<(PathBuf, Option<u64>)> {
        let read = |path: &PathBuf| {
            Some((
                path.clone(),
                self.numbers_in(&file_name(path), stem)?.first().copied(),
            ))
        };
        paths.iter().filter_map(read).collect()
    }

    /// What a library asks for by needing `name`, if that is of one of the SDKs.
    pub(super) fn want_of(&self, name: &str, demand: Demand) -> Option<Want> {
        self.sdks
            .iter()
            .flat_map(|sdk| sdk.rows("library"))
            .find_map(|row| {
                let number = self.numbers_in(name, row[0])?.first().copied();
                Some(Want {
                    stem: row[0].to_owned(),
                    number,
                    demand,
                })
            })
    }

    /// The error has every reason at once: a customer should not learn of them one by one.
    pub(crate) fn run(&self) -> Result<Found, Error> {
        let mut found = Found {
            main: PathBuf::new(),
            root: PathBuf::new(),
            version: None,
            libraries: Vec::new(),
            warnings: Vec::new(),
            driver: None,
            driver_table: self.driver,
            toolkit: None,
            gpu_needs: Vec::new(),
        };
        let mut wants = Vec::new();
        let mut reasons = Vec::new();
        let mut kind = ErrorKind::NotFound;
        for sdk in &self.sdks {
            for pair in sdk.values("wants").chunks_exact(2) {
                wants.push(Want {
                    stem: pair[0].to_owned(),
                    number: None,
                    demand: Demand::named(pair[1]),
                });
            }
            let mut version = self.major(sdk, &wants).map(|major| Version::of(&[major]));
            match self.choose(sdk, &wants) {
                Ok(None) => {
                    let is_missed = |want: &Want| {
                        want.demand == Demand::Sometimes
                            && sdk.values("library").contains(&&*want.stem)
                    };
                    let text = format!("{} was not found, so some calls may fail", sdk.title());
                    found.warnings.extend(
                        wants
                            .iter()
                            .any(is_missed)
                            .then(|| Problem::new(ProblemKind::Dependency, text)),
                    );
                }
                Ok(Some(install)) => {
                    if sdk.name == self.sdks[0].name {
                        found.main = disk::real(&install.candidate.main).unwrap_or_default();
                        found.root = install.root;
                        found.version.clone_from(&install.version);
                    }
                    version = install.version;
                    wants.extend(install.wants);
                    found.libraries = [install.libraries, found.libraries].concat();
                    found.warnings.extend(
                        install
                            .warnings
                            .iter()
                            .map(|text| Problem::new(ProblemKind::Incomplete, text)),
                    );
                }
                Err(error) => {
                    if error.kind() == ErrorKind::Incompatible {
                        kind = error.kind();
                    }
                    reasons.insert(0, error.to_string());
                }
            }
            found
                .gpu_needs
                .extend(self.gpu_needs(sdk, version.as_ref(), &found.libraries));
            found.toolkit = version;
        }
        self.add_code_needs(&mut found);
        if reasons.is_empty() {
            kind = ErrorKind::Incompatible;
        }
        match self.open_driver(found.toolkit.as_ref(), &reasons) {
            Ok(driver) => found.driver = driver,
            Err(why) => reasons.insert(0, why),
        }
        if !reasons.is_empty() {
            return Err(self.error(kind, &reasons));
        }
        let fault = found
            .driver
            .as_ref()
            .and_then(|driver| driver.status.fault(self.driver, found.toolkit.as_ref()));
        found
            .warnings
            .extend(fault.map(|fault| Problem::new(ProblemKind::Driver, fault)));
        Ok(found)
    }

    /// The major version that the build had, or else that another SDK's library asks for.
    fn major(&self, sdk: &Recipe, wants: &[Want]) -> Option<u64> {
        let built = sdk
            .value("built")
            .and_then(|built| dotted(built)?.first().copied());
        built.or_else(|| {
            wants
                .iter()
                .filter(|want| Some(&*want.stem) == sdk.value("main"))
                .find_map(|want| want.number)
        })
    }

    /// The first install of `sdk` that has its part of `wants`. `None` if the program can do without.
    fn choose<'s>(&'s self, sdk: &'s Recipe, wants: &[Want]) -> Result<Option<Install<'s>>, Error> {
        let mut of_sdk = wants.to_vec();
        of_sdk.retain(|want| sdk.rows("library").iter().any(|row| row[0] == want.stem));
        if of_sdk.is_empty() {
            return Ok(None);
        }
        let (major, toolkit) = (self.major(sdk, wants), self.major(self.toolkit(), wants));
        let mut bounds = major
            .map(|major| VersionReq::series(&[major]))
            .unwrap_or_default();
        let mut wanted = format!(
            "{} {}",
            sdk.title(),
            major.map(|major| major.to_string()).unwrap_or_default()
        );
        for text in sdk.values("bounds") {
            let more = text.parse()?;
            if !bounds.implies(&more) {
                bounds = bounds.and(&more);
                wanted += &format!(" ({text})");
            }
        }
        // No other install can replace one that the process holds.
        let mut held = self.held(sdk.value("main").unwrap_or_default());
        held.retain(|(_, number)| number.is_none() || *number == major);
        let candidates = match held.into_iter().next() {
            Some((main, _)) => vec![Candidate { main, guess: None }],
            None => self.candidates(sdk),
        };

        let (mut others, mut unfit) = (Vec::new(), Vec::new());
        for candidate in candidates {
            let mut install = match Install::new(self, sdk, candidate) {
                Ok(install) => install,
                Err(why) => {
                    push_new(&mut unfit, why);
                    continue;
                }
            };
            let known = install
                .version
                .as_ref()
                .map(|version| VersionReq::series(version.release()));
            if known.as_ref().is_some_and(|known| !known.overlaps(&bounds)) {
                push_new(&mut others, install.describe());
            } else if let Some(other) = self
                .built_for(sdk, &install.candidate.main)
                .filter(|other| toolkit.is_some_and(|major| major != *other))
            {
                push_new(
                    &mut unfit,
                    format!(
                        "{} is for {} {other}",
                        install.describe(),
                        self.toolkit().title()
                    ),
                );
            } else if let Err(why) = install.complete(&of_sdk) {
                push_new(
                    &mut unfit,
                    format!("{} is incomplete or unfit: {why}", install.describe()),
                );
            } else {
                if sdk.has("bounds") && !known.is_some_and(|known| known.implies(&bounds)) {
                    install.warnings.push(format!(
                        "the files of {} don't tell whether it is {wanted}",
                        install.describe()
                    ));
                }
                return Ok(Some(install));
            }
        }
        if of_sdk.iter().all(|want| want.demand != Demand::Always) {
            return Ok(None);
        }
        let kind = if others.is_empty() && unfit.is_empty() {
            ErrorKind::NotFound
        } else {
            ErrorKind::Incompatible
        };
        let wanted = wanted.trim_end();
        others.truncate(MAX_INSTALLS);
        if unfit.is_empty() && others.is_empty() {
            unfit.push(format!("{wanted} was not found"));
        } else if unfit.is_empty() {
            unfit.push(format!(
                "{wanted} is needed, but there is only {}",
                others.join(", and ")
            ));
        }
        unfit.extend(self.disk.passed_over().iter().map(ToString::to_string));
        unfit.truncate(MAX_INSTALLS);
        Err(Error::new(kind, unfit.join("; ")))
    }

    pub(super) fn error(&self, kind: ErrorKind, reasons: &[String]) -> Error {
        let sdk = &self.sdks[0];
        let what = if sdk.has("provider") {
            "use the GPU"
        } else {
            "be used"
        };
        Error::new(
            kind,
            format!("{} can't {what}: {}", sdk.title(), reasons.join("; ")),
        )
    }
}
