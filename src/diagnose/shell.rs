//! Commands in this machine's shell: `sh`, or on Windows PowerShell.

use std::path::Path;

use crate::text::{plain, quote, show};

/// `path` as one word, if a command can hold it.
pub(super) fn word(path: &Path) -> Option<String> {
    plain(path).map(quote)
}

/// How to set a variable to a path.
pub(super) fn set(variable: &str, path: &Path) -> String {
    let is_shell_name = !variable.contains(['-', '.']);
    match word(path) {
        Some(path) if is_shell_name && cfg!(windows) => {
            format!("$env:{variable} = \"{}\"", path.trim_matches('"'))
        }
        Some(path) if is_shell_name => format!("export {variable}={path}"),
        _ => format!("set {variable} to {}", show(path)),
    }
}

/// Unsets the variables, then runs `command`.
pub(super) fn unset_and(variables: &[String], command: String) -> String {
    match variables {
        [] => command,
        _ if cfg!(windows) => format!("$env:{} = $null; {command}", variables.join(" = $env:")),
        _ => format!("unset {} && {command}", variables.join(" ")),
    }
}
