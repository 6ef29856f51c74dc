//! What someone meant, who has written a requirement as they would for another tool.

use crate::spec::sdk::{self, Sdk};

const SYSTEMS: &[&str] = &[
    "linux",
    "windows",
    "macos",
    "android",
    "ios",
    "freebsd",
    "netbsd",
    "openbsd",
    "nto",
    "emscripten",
    "wasi",
    "none",
];
const PYTHON_SYSTEMS: &[&str] = &["linux", "win32", "darwin", "android", "ios", "freebsd"];
const CPUS: &[&str] = &[
    "x86_64",
    "x86",
    "aarch64",
    "arm",
    "riscv64",
    "riscv32",
    "powerpc64",
    "powerpc",
    "s390x",
    "wasm32",
    "wasm64",
];
/// Each name that Rust and Python, or two systems, have for one thing.
const SYNONYMS: &[&[&str]] = &[
    &["macos", "darwin", "osx"],
    &["windows", "win32"],
    &["x86_64", "amd64", "x64"],
    &["aarch64", "arm64"],
];

/// Why `name` is no SDK's.
pub(super) fn why_unknown(name: &str) -> String {
    let names: Vec<&str> = sdk::ALL.iter().map(|sdk| sdk.name).collect();
    let names = names.join(", ");
    if name.is_empty() {
        return format!("it does not start with a name; the SDKs are {names}");
    }
    match for_package(&name.to_lowercase().replace('-', "_")) {
        Some(meant) => {
            format!("`{name}` is unknown; for that package write `{meant}`; the SDKs are {names}")
        }
        None => format!(
            "`{name}` is unknown; the SDKs are {names}; for any other library, call mlfind::link_library with its file"
        ),
    }
}

/// The requirement that a package of this name would meet.
fn for_package(package: &str) -> Option<String> {
    let matched = |sdk: &Sdk| {
        sdk.layout
            .package_names
            .iter()
            .filter(|start| package.starts_with(*start))
            .map(|start| start.len())
            .max()
    };
    let sdk = sdk::ALL
        .iter()
        .filter(|sdk| matched(sdk).is_some())
        .max_by_key(|sdk| matched(sdk))?;
    let names = |word: &str| package.split('_').any(|part| part == word);
    let mut extras = sdk.extras.iter();
    Some(
        match extras.find(|part| names(part.extra) || names("gpu") && part.built_on.is_some()) {
            Some(part) => format!("{}[{}]", sdk.name, part.extra),
            None => sdk.name.to_owned(),
        },
    )
}

/// The value that was likely meant, if no target gives the marker `key` this `value`.
pub(super) fn for_marker(key: &str, value: &str) -> Option<&'static str> {
    let known = match key {
        "target_os" => SYSTEMS,
        "sys_platform" => PYTHON_SYSTEMS,
        "platform_system" => &["linux", "windows", "darwin"],
        "target_arch" => CPUS,
        "target_env" => &["gnu", "musl", "msvc"],
        _ => &["x86_64", "aarch64", "amd64", "arm64"],
    };
    let value = value.to_lowercase();
    if known.contains(&value.as_str()) {
        return None;
    }
    let are_synonyms = |known: &&str| {
        SYNONYMS
            .iter()
            .any(|names| names.contains(known) && names.contains(&value.as_str()))
    };
    known
        .iter()
        .copied()
        .find(|known| are_synonyms(known) || known.len() > 3 && is_one_slip_from(known, &value))
}

/// Whether one letter was left out, added, changed or swapped with the next.
fn is_one_slip_from(right: &str, typed: &str) -> bool {
    let start = right
        .bytes()
        .zip(typed.bytes())
        .take_while(|(a, b)| a == b)
        .count();
    let right = &right.as_bytes()[start..];
    let typed = &typed.as_bytes()[start..];
    match (right, typed) {
        ([a, b, rest @ ..], [c, d, other @ ..]) if (a, b, rest) == (d, c, other) => true,
        _ => {
            right.get(1..) == Some(typed)
                || typed.get(1..) == Some(right)
                || right.get(1..) == typed.get(1..)
        }
    }
}
