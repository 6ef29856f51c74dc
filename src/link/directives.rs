//! The only writer of standard output.
//!
//! Every directive but the error has one colon: two are refused when the crate that is being built
//! declares a `rust-version` below 1.77.

use std::io::Write;
use std::path::Path;

use crate::spec::{Error, Set, one_line, plain};
use crate::system::Env;

/// What a build script has said, so that a later call says only what is new.
#[derive(Default)]
pub(super) struct Directives {
    said: Set,
    pending: String,
}

impl Directives {
    /// Says a directive whose last value counts. The value must have no line break.
    pub(super) fn set(&mut self, key: &str, value: &str) {
        self.pending += &format!("cargo:{key}={value}\n");
    }

    /// Says a directive, unless it has been said.
    pub(super) fn once(&mut self, key: &str, value: &str) {
        self.say(line(key, value));
    }

    /// Says directives that belong together, unless that very group has been said.
    pub(super) fn group(&mut self, key: &str, values: &[String]) {
        self.say(values.iter().map(|value| line(key, value)).collect());
    }

    fn say(&mut self, lines: String) {
        if self.said.insert(&lines) {
            self.pending += &lines;
        }
    }

    /// A path that can't be written on one line is left out.
    pub(super) fn path(&mut self, key: &str, path: &Path) {
        if let Some(path) = plain(path) {
            self.once(key, path);
        }
    }

    pub(super) fn flush(&mut self) {
        print!("{}", std::mem::take(&mut self.pending));
    }
}

fn line(key: &str, value: &str) -> String {
    format!("cargo:{key}={}\n", one_line(value))
}

/// Shows a warning at once.
pub(crate) fn warn(text: &str) {
    print!("{}", line("warning", text));
}

/// In a build script, prints `cargo::error=` lines and exits 0: any other exit makes Cargo dump all
/// of the script's output. Anywhere else, prints the error and exits 1.
pub(crate) fn fail(error: &Error, env: &Env) -> ! {
    // Cargo sets `OUT_DIR` for tests too, and a shell may have `TARGET` and `HOST`.
    if !env.in_build_script() || env.peek("OPT_LEVEL").is_none() {
        // The test harness would swallow what `eprintln!` prints.
        let _ = writeln!(std::io::stderr(), "error: {error}");
        std::process::exit(1);
    }
    for line in error.to_string().lines() {
        println!("cargo::error={line}");
    }
    std::process::exit(0)
}

/// Has Cargo watch the headers and variables that bindgen reads.
#[cfg(feature = "bindgen")]
#[derive(Debug)]
pub(crate) struct BindgenWatcher;

#[cfg(feature = "bindgen")]
impl bindgen::callbacks::ParseCallbacks for BindgenWatcher {
    fn header_file(&self, path: &str) {
        self.include_file(path);
    }

    fn include_file(&self, path: &str) {
        let mut directives = Directives::default();
        let path = Path::new(path);
        // A header that is given as text has no file, and to watch one would rerun every build.
        if path.exists() {
            directives.path("rerun-if-changed", path);
        }
        directives.flush();
    }

    fn read_env_var(&self, name: &str) {
        let mut directives = Directives::default();
        directives.once("rerun-if-env-changed", name);
        directives.flush();
    }
}
