//! Cargo's configuration files, as a build in the current folder would read them.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::path::PathBuf;

use crate::formats::project::cargo::CargoConfig;
use crate::system::Machine;

/// Those in `.cargo` here and above, then that in Cargo's home. An earlier file outranks a later one.
pub(super) fn files(machine: &Machine) -> Vec<CargoConfig> {
    let here = machine.package_dir().unwrap_or_default();
    let mut dirs: Vec<PathBuf> = here
        .ancestors()
        .filter(|dir| machine.disk.has_trusted(dir, ".cargo"))
        .map(|dir| dir.join(".cargo"))
        .collect();
    let usual_home = || Some(PathBuf::from(machine.env.peek("HOME")?).join(".cargo"));
    dirs.extend(
        machine
            .env
            .peek("CARGO_HOME")
            .map(PathBuf::from)
            .or_else(usual_home),
    );
    let file = |dir: &PathBuf| {
        ["config", "config.toml"]
            .map(|name| dir.join(name))
            .into_iter()
            .find(|file| file.is_file())
    };
    dirs.iter()
        .filter_map(file)
        .map(|file| CargoConfig::read(&file))
        .collect()
}

/// The variables that a build script would get: the shell's, and those of the table `[env]`.
pub(super) fn build_variables(machine: &Machine) -> BTreeMap<OsString, OsString> {
    let mut variables = BTreeMap::from_iter(machine.env.all());
    let mut seen = HashSet::new();
    let files = files(machine).into_iter();
    for variable in files.flat_map(|config| config.variables) {
        let name = OsString::from(variable.name);
        if seen.insert(name.clone()) && (variable.is_forced || !variables.contains_key(&name)) {
            variables.insert(name, variable.value);
        }
    }
    variables
}
