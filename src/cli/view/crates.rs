//! What Cargo will make of a crate that reads a view's variables.

use std::ffi::OsString;

use serde_json::Value;

use crate::spec::file_name;
use crate::system::{Machine, process};

/// How many times as long as any other tool Cargo may take, since it may have to download.
const TIMEOUTS: u32 = 24;

/// The release for `package` to build for, given that the SDK's is `installed`: the newest of that
/// major version for which the crate has a feature, such as `cuda-12090` for 12090. `None` if the
/// project has chosen such a feature itself, or doesn't have the crate.
pub(super) fn release_for(
    machine: &Machine,
    command: &[OsString],
    package: &str,
    prefix: &str,
    installed: u64,
) -> Option<u64> {
    let root = machine
        .project_root()
        .filter(|root| machine.disk.has_trusted(root, "Cargo.toml"));
    let options = cargo_options(command);
    let has_other_manifest = options
        .iter()
        .any(|option| option.starts_with("--manifest-path"));
    if !has_other_manifest
        && root?.join("Cargo.lock").exists()
        && !machine.cargo_lock_lists(root?, package)
    {
        return None;
    }
    // Without a command that turns it on, an optional crate is taken to be meant.
    let with_all = [&options[..], &["--all-features".to_owned()]].concat();
    let (known, chosen) =
        features(machine, &options, package).or_else(|| features(machine, &with_all, package))?;
    let number = |feature: &String| feature.strip_prefix(prefix)?.parse::<u64>().ok();
    if chosen.iter().any(|feature| number(feature).is_some()) {
        return None;
    }
    let same_major = known
        .iter()
        .filter_map(number)
        .filter(|known| known / 1000 == installed / 1000);
    same_major.filter(|known| *known <= installed).max()
}

/// The options of a Cargo command that bear on which features are on.
fn cargo_options(command: &[OsString]) -> Vec<String> {
    let mut options = Vec::new();
    if command
        .first()
        .is_none_or(|program| !file_name(program.as_ref()).starts_with("cargo"))
    {
        return options;
    }
    let words = command
        .iter()
        .map(|word| word.to_string_lossy().into_owned());
    let mut words = words.take_while(|word| word != "--");
    while let Some(word) = words.next() {
        match word.split('=').next().unwrap_or_default() {
            "--features" | "-F" | "--manifest-path" if !word.contains('=') => {
                options.push(word);
                options.extend(words.next());
            }
            "--path" => {
                let dir = word
                    .split_once('=')
                    .map(|(_, dir)| dir.to_owned())
                    .or_else(|| words.next());
                options.extend(dir.map(|dir| format!("--manifest-path={dir}/Cargo.toml")));
            }
            "--features"
            | "--manifest-path"
            | "--all-features"
            | "--no-default-features"
            | "--offline"
            | "--locked"
            | "--frozen" => options.push(word),
            _ if word.starts_with("-F") => options.push(word),
            _ => {}
        }
    }
    options
}

/// The features that `package` has, and those that are on.
fn features(
    machine: &Machine,
    options: &[String],
    package: &str,
) -> Option<(Vec<String>, Vec<String>)> {
    let output = tempfile::NamedTempFile::new().ok()?;
    // The answer may be over the limit on what a tool prints.
    let mut cargo = machine.env.command("sh".as_ref());
    cargo
        .args([
            "-c",
            r#"exec "${CARGO:-cargo}" metadata --format-version 1 "$@" >"$0""#,
        ])
        .arg(output.path());
    cargo
        .args(["--filter-platform", &machine.target.triple])
        .args(options);
    process::run(&mut cargo, TIMEOUTS * machine.settings.tool_timeout).ok()?;
    let metadata: Value = serde_json::from_reader(std::io::BufReader::new(output)).ok()?;
    let listed = metadata["packages"]
        .as_array()?
        .iter()
        .find(|listed| listed["name"] == package)?;
    let node = metadata["resolve"]["nodes"]
        .as_array()?
        .iter()
        .find(|node| node["id"] == listed["id"])?;
    let chosen = node["features"]
        .as_array()?
        .iter()
        .filter_map(Value::as_str);
    Some((
        listed["features"].as_object()?.keys().cloned().collect(),
        chosen.map(str::to_owned).collect(),
    ))
}
