//! Warnings about a set that fits.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use super::catalog::Reach;
use super::{Goal, Member, Resolver};
use crate::inspect::Kind;
use crate::sdk::{Driver, Sdk};
use crate::search::driver::Installed;
use crate::search::{Search, Source, disk, names, variables};
use crate::text::show;
use crate::{Problem, ProblemKind, Version};

pub(super) fn warnings(resolver: &Resolver, set: &[Arc<Member>]) -> Vec<(usize, Problem)> {
    let search = resolver.search;
    let mut warnings = Vec::new();
    for (index, member) in set.iter().enumerate() {
        let sdk = member.sdk();
        let driver =
            sdk.driver
                .zip(member.install.version.as_ref())
                .and_then(|(driver, version)| {
                    Some(against_driver(sdk, version, driver, &search.driver(driver, false)?)?.0)
                });
        let problems = disagreements(search, member)
            .into_iter()
            .chain(sub_libraries(resolver, member))
            .chain(driver);
        warnings.extend(problems.map(|problem| (index, problem)));
    }
    warnings
}

/// What is wrong with running a toolkit on a driver, and whether it can't run at all.
pub(crate) fn against_driver(
    sdk: &Sdk,
    version: &Version,
    driver: &Driver,
    has: &Installed,
) -> Option<(Problem, bool)> {
    let ceiling = has.ceiling.as_ref().filter(|ceiling| *ceiling < version)?;
    let is_fatal = ceiling.part(0) < version.part(0);
    let which = has
        .version
        .as_ref()
        .map_or_else(String::new, |version| format!(" {version}"));
    let effect = if is_fatal {
        "will not run on it"
    } else {
        "runs on it, but not its newest features"
    };
    let (title, toolkit) = (driver.title, sdk.title);
    let text = format!(
        "the {title}{which} supports {toolkit} up to {ceiling}; {toolkit} {version} {effect}"
    );
    Some((Problem::new(ProblemKind::Driver, text), is_fatal))
}

fn disagreements(search: &Search, member: &Member) -> Vec<Problem> {
    let install = &member.install;
    if install.source != Source::Variable {
        return Vec::new();
    }
    let set = variables::places(search, install.sdk);
    let Some((first, rest)) = set.split_first() else {
        return Vec::new();
    };
    let is_related = |path: &Path| {
        let Ok(path) = disk::real(path) else {
            return false;
        };
        let holds_headers = member
            .include_dirs
            .iter()
            .any(|dir| dir.parent() == Some(&path));
        let holds_it = || {
            let dirs = search
                .homes(install.sdk, &path)
                .into_iter()
                .flat_map(|home| search.lib_dirs(install.sdk, &home));
            dirs.into_iter()
                .any(|dir| disk::real(&dir).is_ok_and(|dir| dir == install.main.dir()))
        };
        path == install.main.path || path == install.root || holds_headers || holds_it()
    };
    let differing = rest
        .iter()
        .filter(|other| !other.paths.iter().any(|path| is_related(path)));
    let warn = |other: &variables::Setting| {
        let (first, name, path, root) = (
            &first.name,
            &other.name,
            show(&other.paths[0]),
            show(&install.root),
        );
        Problem::new(
            ProblemKind::Conflict,
            format!("{first} ({root}) and {name} ({path}) disagree; {first} is used"),
        )
    };
    differing.map(warn).collect()
}

/// The main library opens these by name, so another install's would be taken in their place.
fn sub_libraries(resolver: &Resolver, member: &Member) -> Option<Problem> {
    let (search, install) = (resolver.search, &member.install);
    let names: Vec<String> = member
        .lacks
        .iter()
        .map(|stem| names::plain(stem, Kind::Shared, &search.target))
        .collect();
    let mut text = format!(
        "{} lacks {}",
        install.describe(),
        Some(names.join(", ")).filter(|text| !text.is_empty())?
    );
    resolver.each(
        &Goal::companion(install.sdk),
        &[],
        Reach::Elsewhere,
        &mut |candidate| {
            let Ok(other) = &candidate.install else {
                return ControlFlow::Continue(());
            };
            let has = |stem: &&str| !other.versions_of(search, stem).is_empty();
            if other.major() != install.major() || !member.lacks.iter().any(has) {
                return ControlFlow::Continue(());
            }
            text += &format!(
                "; it may load that of {}, and mix the two",
                other.describe()
            );
            ControlFlow::Break(())
        },
    );
    Some(Problem::new(ProblemKind::Incomplete, text))
}
