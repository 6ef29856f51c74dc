//! What the tests share.

mod consumer;
pub(crate) mod foreign;
pub(crate) mod gpu;
mod loading;
pub(crate) mod models;
mod random;
mod script;
pub(crate) mod server;
mod tree;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex};

pub(crate) use consumer::{Consumer, LINKERS, Linker};
use mlfind::{Error, Library};
pub(crate) use random::Random;
pub(crate) use tree::{SITE, Tree};

pub(crate) const REPO: &str = env!("CARGO_MANIFEST_DIR");

#[track_caller]
pub(crate) fn says(text: impl Display, words: &[&str]) {
    let text = text.to_string();
    for word in words {
        assert!(text.contains(word), "no `{word}` in:\n{text}");
    }
}

#[track_caller]
pub(crate) fn refused(result: Result<Library, Error>, words: &[&str]) -> Error {
    let error = result.unwrap_err();
    says(&error, words);
    error
}

#[track_caller]
pub(crate) fn version(result: Result<Library, Error>) -> String {
    result.unwrap().version().unwrap().to_string()
}

/// The triple of this machine.
pub(crate) fn host() -> String {
    mlfind::Finder::new().triple().unwrap()
}

pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}\n{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub(crate) fn failed(self) -> String {
        assert_ne!(self.code, Some(0), "{}\n{}", self.stdout, self.stderr);
        self.stderr
    }
}

#[track_caller]
pub(crate) fn run(command: &mut Command) -> Ran {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ran {
        code: output.status.code(),
        stdout,
        stderr,
    }
}

/// A command that has what tools need, and nothing that points at an SDK.
pub(crate) fn command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    let is_kept = |name: &str| {
        let starts = [
            "RUSTUP_",
            "CARGO_HOME",
            "CARGO_HTTP",
            "CARGO_REGISTR",
            "CARGO_NET",
            "PIP_",
            "UV_",
            "PIXI_",
            "POETRY_",
            "CONDA_SSL",
            "REQUESTS_CA",
            "SSL_",
            "LIBCLANG",
        ];
        ["PATH", "HOME", "TMPDIR"].contains(&name)
            || starts.iter().any(|start| name.starts_with(start))
            || name.to_lowercase().ends_with("_proxy")
    };
    command
        .env_clear()
        .envs(std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_kept)));
    command
}

/// The target folder of the crates that this test builds. Cargo locks it for each build, so tests
/// that run at once get different folders. There are few, since each compiles mlfind again.
pub(crate) fn target_dir() -> PathBuf {
    static LANES: LazyLock<Mutex<[Arc<usize>; 4]>> =
        LazyLock::new(|| Mutex::new(std::array::from_fn(Arc::new)));
    thread_local! {
        static LANE: Arc<usize> = LANES.lock().unwrap().iter().min_by_key(|lane| Arc::strong_count(lane)).unwrap().clone();
    }
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("consumers-{}", LANE.with(|lane| **lane)))
}

pub(crate) fn probe_path() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_mlfind"))
}

pub(crate) fn probe(arguments: &[&str], variables: &[(String, String)]) -> Ran {
    run(command(probe_path())
        .args(arguments)
        .envs(variables.iter().cloned())
        .current_dir("/"))
}
