//! From an install and a request to the files that a program will use.

mod compiler;
mod family;
mod files;
mod headers;
mod plugins;
mod request;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::install::Install;
use super::sources::Source;
use crate::spec::{
    HEADERS, KernelCompiler, Kind, LAZY, Lazy, Part, STATIC, Sdk, SdkLibraryName, ToolkitMajor,
    Version,
};
use crate::system::{File, FileUse, LoadTime, Machine, Member, Reason, SdkFile};
pub(crate) use request::{Checks, Leniency, Purpose, Request};

/// An install as one request would use it, with all that is wrong with it by itself.
pub(crate) struct Selected {
    pub(crate) install: Arc<Install>,
    pub(crate) request: Request,
    /// The extras that it has, of those that were asked for, and `headers`.
    pub(crate) extras: Vec<&'static str>,
    /// Archives are in link order. Of shared libraries, the main one is first.
    pub(crate) files: Vec<SdkFile>,
    pub(crate) include_dirs: Vec<PathBuf>,
    /// The macros to compile with, and their values.
    pub(crate) defines: Vec<(&'static str, &'static str)>,
    /// The headers that it lacks, whether or not they were asked for.
    pub(crate) missing_headers: Vec<Reason>,
    /// A header of its toolkit that its own headers include, if it has no copy.
    pub(crate) borrowed_header: Option<BorrowedHeader>,
    /// The libraries of other SDKs that its files depend on.
    pub(crate) needs: Vec<SdkLibraryName>,
    /// The toolkit that it is, or is built for: by its packaging, or else by the names in `needs`.
    pub(crate) toolkit: Option<ToolkitMajor>,
    /// The stems of the sub-libraries that it should have and doesn't.
    pub(crate) missing_sub_libraries: Vec<&'static str>,
    /// The toolkit's compiler, if it was asked for.
    pub(crate) compiler: Option<(PathBuf, &'static KernelCompiler)>,
    /// The headers that declare the driver's functions, if the driver was asked for.
    pub(crate) driver_headers: Vec<PathBuf>,
    pub(crate) faults: Vec<Reason>,
    /// What is doubtful about its files, but no reason to refuse them.
    pub(crate) doubts: Vec<Reason>,
}

/// A header of an SDK's toolkit, and the SDK's own header that includes it.
#[derive(Clone, Copy)]
pub(crate) struct BorrowedHeader {
    pub(crate) header: &'static str,
    pub(crate) included_by: &'static str,
}

impl Selected {
    pub(crate) fn new(machine: &Machine, install: &Arc<Install>, request: &Request) -> Selected {
        let sdk = install.sdk;
        let requirement = &request.requirement;
        let parts: Vec<&Part> = sdk
            .extras
            .iter()
            .filter(|part| request.needs(part.extra))
            .collect();
        let mut selected = Selected {
            install: install.clone(),
            request: request.clone(),
            extras: parts.iter().map(|part| part.extra).collect(),
            files: Vec::new(),
            include_dirs: Vec::new(),
            defines: Vec::new(),
            missing_headers: Vec::new(),
            borrowed_header: None,
            needs: Vec::new(),
            toolkit: None,
            missing_sub_libraries: Vec::new(),
            faults: Vec::new(),
            doubts: Vec::new(),
            compiler: None,
            driver_headers: Vec::new(),
        };
        if request.kind() == Kind::Archive {
            selected.extras.push(STATIC);
        }
        if requirement.requires(LAZY) {
            selected.extras.push(LAZY);
        }
        if !requirement.is_met_by(install.version.as_ref()) {
            let found = install.version.clone();
            selected.faults.push(Reason::Version {
                sdk,
                found,
                bounds: requirement.bounds.clone(),
            });
        }
        if install.source == Source::Pinned {
            selected
                .faults
                .extend(machine.behind_pin(sdk, &install.place));
        }
        files::select(machine, &mut selected, &parts);
        headers::select(machine, &mut selected, &parts);
        selected.needs = selected.libraries_of_other_sdks();

        selected.toolkit = install
            .toolkit
            .or(selected.needs.iter().find_map(SdkLibraryName::toolkit));
        if selected.has_lazy_providers() {
            selected.needs.clear();
        }
        selected
    }

    fn libraries_of_other_sdks(&self) -> Vec<SdkLibraryName> {
        let mut names = Vec::new();
        for SdkFile { file, file_use, .. } in &self.files {
            if !matches!(file_use, FileUse::OptionalPlugin | FileUse::Driver) {
                names.extend(file.needed_of_sdks());
            }
        }
        names.retain(|name| name.sdk != self.sdk());
        names
    }

    pub(crate) fn sdk(&self) -> &'static Sdk {
        self.install.sdk
    }

    pub(crate) fn has(&self, extra: &str) -> bool {
        self.extras.contains(&extra)
    }

    /// Whether the program calls it through a jump table, and so starts without it.
    pub(crate) fn has_jump_table(&self) -> bool {
        self.request.requirement.has_jump_table()
    }

    /// Whether what its providers need of other SDKs is left to the machine that runs the program.
    pub(crate) fn has_lazy_providers(&self) -> bool {
        self.sdk().lazy == Lazy::Providers && self.has(LAZY)
    }

    /// Whether the driver is to be linked by its headers alone, for want of a library or a stub.
    pub(crate) fn has_only_driver_headers(&self) -> bool {
        !self.driver_headers.is_empty() && self.files_used_as(FileUse::Driver).next().is_none()
    }

    /// The C++ standard that its headers need, if its API is C++.
    #[cfg(feature = "link")]
    pub(crate) fn cxx_standard(&self) -> Option<&'static str> {
        self.sdk().cxx_standard(self.install.version.as_ref())
    }

    /// Its files that are used in this way.
    pub(crate) fn files_used_as(&self, file_use: FileUse) -> impl Iterator<Item = &SdkFile> {
        self.files
            .iter()
            .filter(move |file| file.file_use == file_use)
    }

    /// Its request, now for this install only.
    pub(crate) fn settled(&self) -> Request {
        self.request.settled_on(Some(&self.install))
    }

    /// Whether it can't do without an install of `sdk`.
    pub(crate) fn depends_on(&self, sdk: &'static Sdk) -> bool {
        self.needs.iter().any(|name| name.sdk == sdk) || self.needs_headers_of() == Some(sdk)
    }

    /// Its toolkit, if its own headers were asked for and include that toolkit's.
    pub(crate) fn needs_headers_of(&self) -> Option<&'static Sdk> {
        if self.borrowed_header.is_some() && self.request.requirement.requires(HEADERS) {
            return self.sdk().built_on;
        }
        None
    }
}

impl Member for Selected {
    fn sdk(&self) -> &'static Sdk {
        self.install.sdk
    }

    fn version(&self) -> Option<&Version> {
        self.install.version.as_ref()
    }

    fn toolkit(&self) -> Option<ToolkitMajor> {
        self.install.toolkit
    }

    fn root(&self) -> &Path {
        &self.install.root
    }

    fn main(&self) -> &File {
        &self.install.main
    }

    fn lib_dirs(&self) -> &[PathBuf] {
        &self.install.lib_dirs
    }

    fn files(&self) -> &[SdkFile] {
        &self.files
    }

    fn provide(&self, machine: &Machine, name: &SdkLibraryName) -> Option<File> {
        self.install.provide(machine, name)
    }

    fn load_time(&self) -> Option<LoadTime> {
        match self.request.purpose {
            _ if !self.request.is_direct() => None,
            Purpose::Load => Some(LoadTime::Dlopen),
            Purpose::Compile | Purpose::Link => Some(LoadTime::Start),
        }
    }

    fn has_lazy_providers(&self) -> bool {
        Selected::has_lazy_providers(self)
    }

    fn links_driver(&self) -> bool {
        self.sdk()
            .driver_part()
            .is_some_and(|part| self.has(part.extra))
    }
}
