//! Linking a library that the build script names by its file.

use std::path::Path;
use std::sync::Arc;

use super::link::unless_deferred;
use super::{Finder, Library};
use crate::link::{Script, directives};
use crate::resolve::{Install, OnFailure, Purpose, Query, Request, Selection, Source};
use crate::spec::{
    Error, ErrorKind, Kind, Requirement, SdkLibraryName, Version, VersionReq, file_name, sdk, show,
};
use crate::system::{File, Launch, Machine, is_there, usable};

impl Finder {
    /// As [`link_library`](crate::link_library).
    pub fn link_library(&self, file: impl AsRef<Path>) -> Library {
        self.link_file(file.as_ref(), OnFailure::Stops)
            .unwrap_or_else(|error| directives::fail(&error, &self.environment()))
    }

    /// As [`try_link_library`](crate::try_link_library).
    pub fn try_link_library(&self, file: impl AsRef<Path>) -> Result<Library, Error> {
        self.link_file(file.as_ref(), OnFailure::BuildGoesOn)
    }

    fn link_file(&self, path: &Path, on_failure: OnFailure) -> Result<Library, Error> {
        let path = std::path::absolute(path).map_err(|error| {
            Error::invalid(format!("`{}` names no library: {error}", show(path)))
        })?;
        let known = SdkLibraryName::of(&file_name(&path)).filter(SdkLibraryName::is_main);
        let requirement =
            Requirement::any(known.map_or_else(|| sdk::for_custom_library(&path), |name| name.sdk));
        let env = self.environment();
        Script::call(&env, &mut |script| {
            let machine = self.machine_with(env.clone())?;
            let requirements = std::slice::from_ref(&requirement);
            let selection =
                unless_deferred(script, &machine, requirements, on_failure, &mut |script| {
                    self.link_opened(script, &machine, &path, &requirement, on_failure)
                })?;
            Ok(match &selection {
                Some(selection) => Library::for_requirement(selection, &requirement),
                None => Library::without_files(&requirement),
            })
        })
    }

    fn link_opened(
        &self,
        script: &mut Script,
        machine: &Machine,
        path: &Path,
        requirement: &Requirement,
        on_failure: OnFailure,
    ) -> Result<Arc<Selection>, Error> {
        let file = usable(machine, path, Kind::Shared).map_err(|reason| {
            // Cargo can't watch for a file that is not there yet.
            script.rerun_next_time();
            let kind = if is_there(path) {
                ErrorKind::Incompatible
            } else {
                ErrorKind::NotFound
            };
            Error::new(kind, reason.to_string()).with_fixes(vec![format!(
                "give link_library a shared library for {}",
                machine.target.triple
            )])
        })?;
        let mut query = Query {
            on_failure,
            ..self.plain_query(Vec::new())
        };
        for name in file.needed_of_sdks() {
            if name.is_main() && name.sdk != requirement.sdk {
                let copy = copy_beside(machine, &file, &name).map(|copy| (name.sdk, copy.found));
                query.sources.beside_custom_library.extend(copy);
                query
                    .requests
                    .extend(demanded_release(machine, &file, &name));
            }
        }
        let install = Install {
            source: Source::Root,
            label: "link_library".to_owned(),
            ..Install::around(machine, requirement.sdk, file)
        };
        query.requests.push(
            Request::direct(requirement.clone(), Purpose::Link)
                .settled_on(Some(&Arc::new(install))),
        );
        script.link(machine, query)
    }
}

/// The SDK's main library `name`, if `library` has it on its run path or in its own folder.
fn copy_beside(machine: &Machine, library: &File, name: &SdkLibraryName) -> Option<File> {
    let dir = machine.found_dir(library);
    let mut dirs = Launch::default()
        .scope(machine, &library.binary, &dir, None)
        .run_path;
    dirs.push(dir);
    machine.library_in(&dirs, &name.name)
}

/// The request for the one release of an SDK that `library` runs on, if a version need such as
/// `VERS_1.23.2` names that.
fn demanded_release(machine: &Machine, library: &File, name: &SdkLibraryName) -> Option<Request> {
    let prefix = name.sdk.versions.symbol_prefix?;
    let mut needs = library
        .binary
        .version_needs
        .iter()
        .filter(|need| need.library == name.name);
    let release = needs.find_map(|need| Version::dotted(need.version.strip_prefix(prefix)?))?;
    machine.note(format!(
        "{} was linked against {} {release}, and loads with no other release",
        show(&library.found),
        name.sdk.title
    ));
    let mut request = Request::dependency(name.sdk);
    request.requirement.bounds = VersionReq::series(release.release());
    Some(request)
}
