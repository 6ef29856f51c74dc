//! mlfind's own variables, parsed once for each call.

use std::ffi::OsStr;
use std::time::Duration;

use crate::spec::{Error, GpuArchitecture, Kind, one_line};
use crate::system::env::Env;

/// The switch that lets a build go on, as far as the linker, when nothing fits.
pub(crate) const DEFER: &str = "MLFIND_DEFER";
const SKIP_CHECKS: &str = "MLFIND_SKIP_CHECKS";
const RPATH: &str = "MLFIND_RPATH";
const TOOL_TIMEOUT: &str = "MLFIND_TOOL_TIMEOUT";

/// How the user wants mlfind to behave.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) run_path: RunPath,
    /// Under [`RunPath::Origin`], the way from the program to its libraries: empty, or like `/../lib`.
    pub(crate) from_origin: &'static str,
    /// How the program links the C library: shared, or as an archive under `crt-static`.
    pub(crate) c_library: Kind,
    /// Whether a failure of `link` is left to the linker.
    pub(crate) defers: bool,
    /// Whether an install with faults is taken if no other fits.
    pub(crate) skips_checks: bool,
    /// How long a tool may take to answer a question.
    pub(crate) tool_timeout: Duration,
    /// The GPU that the libraries must have code for.
    pub(crate) gpu: Option<GpuArchitecture>,
}

/// The values of `MLFIND_RPATH`: where a program looks for its libraries.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RunPath {
    /// In the chosen installs' own folders.
    Absolute,
    /// In its own folder, or in one that it names from there.
    Origin,
    /// Only where the system does.
    None,
}

impl Settings {
    pub(crate) const DEFAULT: Settings = Settings {
        run_path: RunPath::Absolute,
        from_origin: "",
        c_library: Kind::Shared,
        defers: false,
        skips_checks: false,
        tool_timeout: Duration::from_secs(5),
        gpu: None,
    };

    pub(crate) fn read(env: &Env) -> Result<Settings, Error> {
        let mut settings = Settings::DEFAULT;
        if let Some(value) = env.get(RPATH) {
            settings.run_path = match word(&value).as_str() {
                "" | "absolute" => RunPath::Absolute,
                "origin" => RunPath::Origin,
                "none" => RunPath::None,
                _ => {
                    let choices = "absolute, origin, none, or one folder like '$ORIGIN/../lib', in single quotes for the shell";
                    settings.from_origin =
                        from_origin(&value).ok_or_else(|| misspelt(RPATH, &value, choices))?;
                    RunPath::Origin
                }
            };
        }
        if let Some(value) = env.get(DEFER) {
            settings.defers = switch(DEFER, &value)?;
        }
        if let Some(value) = env.get(SKIP_CHECKS) {
            settings.skips_checks = switch(SKIP_CHECKS, &value)?;
        }
        if let Some(value) = env.get(TOOL_TIMEOUT) {
            settings.tool_timeout = match word(&value).trim_end_matches('s').parse() {
                Ok(seconds @ 0.01..=3600.0) => Duration::from_secs_f64(seconds),
                _ => return Err(misspelt(TOOL_TIMEOUT, &value, "seconds, from 0.01 to 3600")),
            };
        }
        let features = env.peek("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
        if features
            .to_string_lossy()
            .split(',')
            .any(|feature| feature == "crt-static")
        {
            settings.c_library = Kind::Archive;
        }
        Ok(settings)
    }
}

/// What follows `$ORIGIN` in a value that is one folder from there.
fn from_origin(value: &OsStr) -> Option<&'static str> {
    let text = value
        .to_str()?
        .trim()
        .trim_matches(['"', '\''])
        .trim_end_matches('/');
    let rest = ["$ORIGIN", "${ORIGIN}", "@loader_path"]
        .iter()
        .find_map(|token| text.strip_prefix(token))?;
    let is_one_folder = (rest.is_empty() || rest.starts_with('/'))
        && !rest.contains(|c: char| c.is_control() || ":$".contains(c));
    // It is read once for each call, and this keeps the settings `Copy`.
    is_one_folder.then(|| &*rest.to_owned().leak())
}

/// Reads the value of the variable `name` as yes or no.
pub(crate) fn switch(name: &str, value: &OsStr) -> Result<bool, Error> {
    match word(value).as_str() {
        "1" | "true" | "yes" | "y" | "on" => Ok(true),
        "0" | "false" | "no" | "n" | "off" | "" => Ok(false),
        _ => Err(misspelt(
            name,
            value,
            "1, true, yes or on; or 0, false, no or off",
        )),
    }
}

/// A value in lower case, without the quotes that `cmd.exe` and Docker's env files leave on it.
fn word(value: &OsStr) -> String {
    value
        .to_string_lossy()
        .trim()
        .trim_matches(['"', '\''])
        .to_ascii_lowercase()
}

fn misspelt(name: &str, value: &OsStr, choices: &str) -> Error {
    let value = one_line(value.to_string_lossy().trim());
    Error::invalid(format!("{name} is `{value}`; it takes {choices}"))
}
