//! Commands in this machine's shell: `sh`, or on Windows PowerShell.

use std::path::Path;

use crate::spec::{plain, quote, show};

/// `path` as one word, if a command can hold it.
pub(super) fn word(path: &Path) -> Option<String> {
    plain(path).map(quote)
}

/// How to set a variable to a path.
pub(crate) fn set(variable: &str, path: &Path) -> String {
    let is_shell_name = !variable.contains(['-', '.']);
    match word(path) {
        Some(path) if is_shell_name && cfg!(windows) => {
            let path = if path.starts_with(['"', '\'']) {
                path
            } else {
                format!("\"{path}\"")
            };
            format!("$env:{variable} = {path}")
        }
        Some(path) if is_shell_name => format!("export {variable}={path}"),
        _ => format!("set {variable} to {}", show(path)),
    }
}

/// How to put a folder in front of the list in a variable.
pub(crate) fn prepend(variable: &str, dir: &Path) -> String {
    match word(dir) {
        Some(_) if cfg!(windows) => format!("{} + \";$env:{variable}\"", set(variable, dir)),
        Some(dir) => format!("export {variable}={dir}${{{variable}:+:${variable}}}"),
        None => format!("add {} to {variable}", show(dir)),
    }
}

/// `path` as the first word of a command. PowerShell would print a quoted one, and not run it.
pub(super) fn program(path: &Path) -> Option<String> {
    let word = word(path)?;
    Some(if cfg!(windows) && word.starts_with(['"', '\'']) {
        format!("& {word}")
    } else {
        word
    })
}

/// Runs `second` if `first` succeeds. Windows PowerShell 5.1 has no `&&`.
pub(super) fn and(first: &str, second: &str) -> String {
    if cfg!(windows) {
        format!("{first}; if ($?) {{ {second} }}")
    } else {
        format!("{first} && {second}")
    }
}

pub(super) fn unset(variables: &[String]) -> String {
    if cfg!(windows) {
        let names: Vec<String> = variables
            .iter()
            .map(|name| format!("${{env:{name}}}"))
            .collect();
        format!("{} = $null", names.join(" = "))
    } else {
        format!("unset {}", variables.join(" "))
    }
}

/// Unsets the variables, if there are any, and then runs `command`.
pub(super) fn unset_and(variables: &[String], command: String) -> String {
    if variables.is_empty() {
        command
    } else {
        and(&unset(variables), &command)
    }
}
