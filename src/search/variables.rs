//! Source 1: the SDK's own variables.

use std::ffi::OsString;
use std::path::PathBuf;

use super::disk::parent;
use super::env::is_yes;
use super::{Batch, Search, Source, typed};
use crate::sdk::Sdk;
use crate::target::Format;
use crate::text::{one_line, show};

/// A variable that is set, under the name that it was set by.
pub(crate) struct Setting {
    pub(crate) name: String,
    pub(crate) paths: Vec<PathBuf>,
}

fn setting(search: &Search, (name, value): (String, OsString)) -> Option<Setting> {
    let mut paths = Vec::new();
    for entry in typed::list(&value, &search.env) {
        if !entry.tried_in.is_empty() {
            let folders: Vec<String> = entry.tried_in.iter().map(|folder| show(folder)).collect();
            search.note(format!(
                "{name} has the relative path `{}`, which is not in {}; give an absolute path",
                one_line(&entry.path.to_string_lossy()),
                folders.join(" or "),
            ));
        }
        paths.push(entry.path);
    }
    (!paths.is_empty()).then_some(Setting { name, paths })
}

fn settings(search: &Search, names: &[&str]) -> Vec<Setting> {
    search
        .env
        .scoped(names, &search.target)
        .into_iter()
        .filter_map(|set| setting(search, set))
        .collect()
}

/// The variables that say where the SDK is. The first one decides.
pub(crate) fn places(search: &Search, sdk: &Sdk) -> Vec<Setting> {
    let (lib, root) = (sdk.variable("LIB"), sdk.variable("ROOT"));
    let first = sdk
        .variables
        .at_run_time
        .filter(|_| !search.env.in_build_script());
    let mut names = vec![&*lib, &*root];
    names.extend(first);
    names.extend(
        sdk.variables
            .places
            .iter()
            .filter(|name| Some(**name) != first),
    );
    settings(search, &names)
}

pub(crate) fn includes(search: &Search, sdk: &Sdk) -> Option<Setting> {
    let own = sdk.variable("INCLUDE");
    settings(search, &[&[&*own], sdk.variables.includes].concat())
        .into_iter()
        .next()
}

pub(crate) fn wants_static(search: &Search, sdk: &Sdk) -> bool {
    search
        .env
        .first_scoped(&sdk.variable("STATIC"), &search.target)
        .is_some_and(|value| is_yes(&value))
}

pub(super) fn batches(search: &Search, sdk: &Sdk) -> Vec<Batch> {
    let mut batches = Vec::new();
    let mut set = places(search, sdk).into_iter();
    if let Some(first) = set.next() {
        let mut batch = Batch::new(Source::Variable, &first.name, first.paths);
        // With `_LIB` for the libraries, `_ROOT` still says where the headers are.
        let root = set
            .next()
            .filter(|second| second.name.contains(&sdk.variable("ROOT")));
        batch.includes =
            root.map_or_else(Vec::new, |root| search.include_dirs(sdk, &root.paths, None));
        batches.push(batch);
    }
    if let Some(family) = sdk
        .variables
        .family
        .filter(|_| search.target.format() == Format::Pe)
    {
        let names = search
            .env
            .all()
            .into_iter()
            .filter_map(|(name, _)| name.into_string().ok());
        let names: Vec<String> = names.filter(|name| name.starts_with(family)).collect();
        let set = names
            .into_iter()
            .filter_map(|name| setting(search, (name.clone(), search.env.get(&name)?)));
        let paths: Vec<PathBuf> = set.flat_map(|setting| setting.paths).collect();
        batches.extend(
            (!paths.is_empty()).then(|| Batch::new(Source::Variable, &format!("{family}*"), paths)),
        );
    }
    batches
}

/// Where other variables hint that the SDK may be: around its headers, or in its toolkit.
pub(super) fn around(search: &Search, sdk: &Sdk) -> Vec<Batch> {
    let mut batches = Vec::new();
    if let Some(Setting { name, paths }) = includes(search, sdk) {
        let prefixes = paths
            .iter()
            .filter(|path| path.is_absolute())
            .map(|path| parent(path).to_owned());
        batches.push(Batch::new(
            Source::Beside,
            &format!("beside {name}"),
            prefixes.collect(),
        ));
    }
    if let Some(Setting { name, paths }) = sdk
        .toolkit
        .and_then(|toolkit| places(search, toolkit).into_iter().next())
    {
        batches.push(Batch::new(Source::Beside, &name, paths));
    }
    batches
}
