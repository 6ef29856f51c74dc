//! What `load_lazy!` will take on this machine, or why nothing will do. `--program` asks the same.
//! Only the driver is loaded here.

use std::collections::HashSet;
use std::ffi::CString;
use std::sync::Arc;

use super::wording;
use crate::formats;
use crate::formats::lazy_function::LazyFunction;
use crate::formats::record::{Record, RecordedSdk};
use crate::resolve::select::{Purpose, Request};
use crate::resolve::solve::{Query, Selection, Solver};
use crate::resolve::sources::{Running, Sources};
use crate::runtime::gpu::LoadedDriver;
use crate::spec::error::{Error, ErrorKind};
use crate::spec::problem::{Problem, ProblemKind};
use crate::spec::requirement::{Need, Origin, Requirement};
use crate::spec::sdk::{LAZY, Part, Role, STATIC, Sdk};
use crate::spec::version::{Version, VersionReq};
use crate::system::loader::LoadedLibrary;
use crate::system::machine::Machine;

/// The search for one lazy SDK of a program.
pub(crate) struct Search<'a> {
    machine: &'a Machine,
    /// What the build linked of that SDK, and then of its toolkit.
    built: Vec<&'a RecordedSdk>,
    /// The functions of those that the program is known to call.
    functions: Vec<LazyFunction>,
}

/// What a search has found.
pub(crate) struct Found {
    /// `None` if the program has all but the driver in itself.
    pub(crate) selection: Option<Arc<Selection>>,
    /// `None` if there is none, and the program can do without.
    pub(crate) driver: Option<LoadedDriver>,
}

impl<'a> Search<'a> {
    /// `functions` are those in the program's jump tables.
    pub(crate) fn new(
        machine: &'a Machine,
        record: &'a Record,
        sdk: &'static Sdk,
        functions: &[LazyFunction],
    ) -> Result<Self, Error> {
        // Where a build has only assumed an SDK, as on docs.rs, it has no version.
        let is_lazy = |built: &RecordedSdk| {
            built.requirement.requires(LAZY)
                && (built.version.is_some() || !built.requirement.has_jump_table())
        };
        let mut built: Vec<&RecordedSdk> = record
            .sdks
            .iter()
            .filter(|built| built.requirement.sdk == sdk && is_lazy(built))
            .collect();
        let Some(first) = built.first() else {
            let text = format!("this program was not built to load {} lazily", sdk.title);
            return Err(Error::new(ErrorKind::NotFound, text));
        };
        let toolkit = sdk
            .toolkit_with(&first.requirement.extras())
            .filter(|toolkit| *toolkit != sdk);
        built.extend(record.sdks.iter().filter(|built| {
            Some(built.requirement.sdk) == toolkit
                && built.origin == Origin::Direct
                && !built.requirement.requires(STATIC)
        }));
        let mut search = Search {
            machine,
            built,
            functions: Vec::new(),
        };
        search.functions = LazyFunction::required(functions)
            .into_iter()
            .filter(|function| search.covers(function))
            .collect();
        Ok(search)
    }

    fn sdk(&self) -> &'static Sdk {
        self.built[0].requirement.sdk
    }

    fn built_major(&self, sdk: &Sdk) -> Option<u64> {
        let built = self
            .built
            .iter()
            .find(|built| built.requirement.sdk == sdk)?;
        Some(built.version.as_ref()?.part(0))
    }

    /// Whether `function` is of an SDK that this search is for.
    pub(super) fn covers(&self, function: &LazyFunction) -> bool {
        self.built
            .iter()
            .any(|built| built.requirement.sdk == function.sdk)
    }

    /// Whether the program can't do without `function`.
    pub(super) fn requires(&self, function: &LazyFunction) -> bool {
        self.functions.contains(function)
    }

    /// The parts that the build asked for.
    fn parts(&self) -> impl Iterator<Item = &'static Part> {
        let parts = |built: &&RecordedSdk| {
            let sdk = built.requirement.sdk;
            built
                .requirement
                .extras()
                .into_iter()
                .filter_map(|extra| sdk.part(extra))
        };
        self.built.iter().flat_map(parts)
    }

    /// The error has every reason at once: a customer should not learn of them one by one.
    pub(crate) fn run(&self, running: Running) -> Result<Found, Error> {
        let sources = Sources {
            running,
            ..Sources::default()
        };
        let solver = Solver::new(
            self.machine,
            Query {
                sources,
                check: Some(Box::new(|selection, member| {
                    self.missing_functions(selection, member)
                })),
                ..Query::default()
            },
        );
        let (selection, unmet) = solver.choose(self.requests());
        let mut reasons = Vec::new();
        let mut kind = ErrorKind::NotFound;
        for unmet in &unmet {
            let (sentence, has_install) =
                wording::why_unmet(&solver, unmet, self.built_major(unmet.request.sdk()));
            reasons.push(sentence);
            if has_install {
                kind = ErrorKind::Incompatible;
            }
        }
        let selection = unmet.is_empty().then_some(selection);

        // Kernels come with the static runtime, so a program that has only those needs no install.
        let has_only_kernels = self.sdk().is_toolkit()
            && self
                .parts()
                .any(|part| matches!(part.role, Role::Compiler(_)))
            && !self.parts().any(|part| matches!(part.role, Role::Linked));
        // A provider may crash as it loads where there is no driver.
        let needs_gpu = self
            .parts()
            .any(|part| matches!(part.role, Role::Driver | Role::Provider { .. }));
        if has_only_kernels {
            reasons.clear();
        }
        match self.driver(selection.as_deref(), needs_gpu || selection.is_none()) {
            Ok(driver) if reasons.is_empty() => return Ok(Found { selection, driver }),
            Ok(_) => {}
            Err(why) => reasons.insert(0, why),
        }
        let kind = if selection.is_some() {
            ErrorKind::Incompatible
        } else {
            kind
        };
        Err(self.error(kind, &reasons))
    }

    /// For each SDK, its libraries in the major version that was built against.
    fn requests(&self) -> Vec<Request> {
        let mut requests: Vec<Request> = Vec::new();
        for built in &self.built {
            let sdk = built.requirement.sdk;
            if requests.iter().all(|request| request.sdk() != sdk) {
                let mut requirement = Requirement::any(sdk);
                requirement.bounds = self
                    .built_major(sdk)
                    .map(|major| VersionReq::series(&[major]))
                    .unwrap_or_default();
                requests.push(Request::direct(requirement, Purpose::Load));
            }
            let parts = built
                .requirement
                .extras()
                .into_iter()
                .filter_map(|extra| sdk.part(extra));
            for part in
                parts.filter(|part| matches!(part.role, Role::Linked | Role::Provider { .. }))
            {
                for request in requests.iter_mut().filter(|request| request.sdk() == sdk) {
                    request.requirement.add(part.extra, Need::Required);
                }
            }
        }
        requests
    }

    /// The driver, if it can run the toolkit. With `needs_gpu` it must be there, and have a device.
    fn driver(
        &self,
        selection: Option<&Selection>,
        needs_gpu: bool,
    ) -> Result<Option<LoadedDriver>, String> {
        let toolkit = self.sdk().toolkit_with(&self.built[0].requirement.extras());
        let Some((toolkit, table)) = toolkit.and_then(|toolkit| Some((toolkit, toolkit.driver?)))
        else {
            return Ok(None);
        };
        let driver = match LoadedDriver::open(self.machine, table) {
            Err(_) if !needs_gpu => return Ok(None),
            driver => driver?,
        };
        let found = selection.and_then(Selection::toolkit_version);
        if let Some(version) =
            found.or(self.built_major(toolkit).map(|major| Version::of(&[major])))
        {
            driver.runs(toolkit, &version)?;
        }
        let is_missing = |function: &&LazyFunction| {
            function.is_drivers()
                && driver
                    .symbol(&CString::new(&*function.name).unwrap_or_default())
                    .is_none()
        };
        if let Some(function) = self.functions.iter().find(is_missing) {
            return Err(format!(
                "the {} is too old: it has no function {}",
                table.title, function.name
            ));
        }
        if needs_gpu {
            driver.devices()?;
        }
        Ok(Some(driver))
    }

    /// The first function that the program calls and one member's files lack.
    fn missing_functions(&self, selection: &Selection, member: usize) -> Vec<Problem> {
        let sdk = selection.members[member].sdk();
        let mut own: Vec<&LazyFunction> = self
            .functions
            .iter()
            .filter(|function| function.sdk == sdk && !function.is_drivers())
            .collect();
        own.sort_by_key(|function| &function.stem);
        for functions in own.chunk_by(|a, b| a.stem == b.stem) {
            let library = library_of(selection, functions[0]);
            let exports = library
                .and_then(|library| formats::exports(&library.file.path, &selection.target).ok());
            let names: HashSet<String> = exports
                .into_iter()
                .flatten()
                .map(|export| export.name)
                .collect();
            if let Some(function) = functions
                .iter()
                .find(|function| !names.contains(&function.name))
            {
                let file = library.map_or(&function.stem, |library| &library.location.name);
                let text = format!("{file} is too old: it has no function {}", function.name);
                return vec![Problem::new(ProblemKind::Incomplete, text)];
            }
        }
        Vec::new()
    }

    pub(super) fn lacking(&self, function: &LazyFunction) -> Error {
        let text = format!(
            "its library {} has no function {}",
            function.stem, function.name
        );
        self.error(ErrorKind::Incompatible, &[text])
    }

    pub(super) fn error(&self, kind: ErrorKind, reasons: &[String]) -> Error {
        let sdk = self.sdk();
        let subject = if sdk.has_providers() {
            format!("{} can't use the GPU", sdk.title)
        } else {
            format!("{} can't be used", sdk.title)
        };
        Error::new(kind, format!("{subject}: {}", reasons.join("; ")))
    }
}

/// The library of `selection` that should have `function`.
pub(super) fn library_of<'a>(
    selection: &'a Selection,
    function: &LazyFunction,
) -> Option<&'a LoadedLibrary> {
    let mut libraries = selection.load_plan.libraries.iter();
    libraries.find(|library| {
        function
            .sdk
            .parse_name(&library.file.own_name(), &function.stem)
            .is_some()
    })
}
