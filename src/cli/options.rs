//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueHint};

use super::bundle::Layout;
use super::pins;
use crate::spec::{GpuArchitecture, HEADERS, Requirement, STATIC, sdk};

/// Explains what mlfind finds on this machine.
///
/// With no requirement, it surveys the machine and every SDK. In a checkout, run it as
/// `cargo run --example probe -- ...`.
#[derive(Parser)]
#[command(
    name = "mlfind",
    version,
    after_help = reference(),
    args_override_self = true,
    args_conflicts_with_subcommands = true,
    disable_help_subcommand = true,
    max_term_width = 100
)]
pub(super) struct Options {
    #[command(flatten)]
    pub(super) wanted: Wanted,

    /// Require what this model needs; may be repeated
    #[arg(long = "model", value_name = "FILE")]
    pub(super) models: Vec<PathBuf>,

    /// Tell whether a built program will start here, without running it
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with_all = ["requirements", "files", "models", "all", "freeze", "check"]
    )]
    pub(super) program: Option<PathBuf>,

    /// Show every install, not only the one that wins
    #[arg(long)]
    pub(super) all: bool,

    /// Print JSON
    #[arg(long, conflicts_with = "freeze")]
    json: bool,

    /// Print pins of what was found, for -r on another machine
    #[arg(long)]
    freeze: bool,

    /// Compile, link and run a tiny program for each SDK
    #[arg(long)]
    pub(super) check: bool,

    /// With --check, leave the sources and commands in DIR
    #[arg(long, value_name = "DIR", requires = "check", value_hint = ValueHint::DirPath)]
    pub(super) keep: Option<PathBuf>,

    /// Copy the libraries and their licences into DIR; with --program, the program too
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(super) bundle: Option<PathBuf>,

    /// With --bundle, where in DIR the program goes: usr/bin
    #[arg(long, value_name = "DIR", requires_all = ["bundle", "program"], value_parser = Layout::folder)]
    bin_dir: Option<PathBuf>,

    /// With --bundle, where in DIR the libraries go, if not beside the program: usr/lib/app
    #[arg(long, value_name = "DIR", requires = "bundle", value_parser = Layout::folder)]
    lib_dir: Option<PathBuf>,

    #[command(subcommand)]
    pub(super) action: Option<Action>,
}

/// What is to be found, and for which machine.
#[derive(Args, Default)]
pub(super) struct Wanted {
    /// Written as for pip, in quotes for the shell: 'onnxruntime[cuda]>=1.20'
    #[arg(value_name = "REQUIREMENT")]
    pub(super) requirements: Vec<String>,

    /// Read requirements from FILE, one a line; # starts a comment
    #[arg(short = 'r', value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Find libraries for another Rust target; a suffix such as .2.28 names its oldest glibc
    #[arg(long = "target", value_name = "TRIPLE")]
    pub(super) targets: Vec<String>,

    /// Require code for this GPU, which need not be here: sm_89
    #[arg(long, value_name = "ARCH")]
    pub(super) gpu: Option<GpuArchitecture>,
}

#[derive(Args)]
pub(super) struct LockOptions {
    /// Lock a vendor's .tar.gz, .tgz or .zip for one target, in place of wheels
    #[arg(long)]
    pub(super) url: Option<String>,

    /// Take the newest releases, even where the lock has some
    #[arg(long)]
    pub(super) upgrade: bool,
}

/// The subcommands.
#[derive(Subcommand)]
pub(super) enum Action {
    /// Pin the files of some SDKs in mlfind.lock, for each --target: mlfind lock onnxruntime
    Lock {
        #[command(flatten)]
        wanted: Wanted,
        #[command(flatten)]
        options: LockOptions,
    },
    /// Download what mlfind.lock names, and mend what is damaged
    Fetch {
        #[command(flatten)]
        wanted: Wanted,
    },
    /// Run a build that doesn't use mlfind on the chosen SDKs: mlfind run cuda -- cargo test
    Run {
        #[command(flatten)]
        wanted: Wanted,
        /// The command and its arguments
        #[arg(last = true, required = true, value_name = "COMMAND")]
        command: Vec<OsString>,
    },
    /// Print the variables that `run` would set, for a shell: eval "$(mlfind env cuda)"
    Env {
        #[command(flatten)]
        wanted: Wanted,
        /// Print the table [env] for .cargo/config.toml instead
        #[arg(long)]
        cargo: bool,
    },
    /// Print a script that completes mlfind's options in a shell
    Completions { shell: clap_complete::Shell },
    /// What `--program` runs to start the driver, given the libraries that the program loads at the start
    #[command(hide = true)]
    LazyVerdict {
        program: PathBuf,
        loaded: Vec<PathBuf>,
    },
}

/// What goes to standard output.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OutputFormat {
    Table,
    Json,
    Pins,
}

/// The end of `--help`.
fn reference() -> String {
    let mut text = "SDKs and their extras (each also has `headers` and `static`):\n".to_owned();
    for sdk in sdk::ALL {
        let mut extras = sdk.extra_names();
        extras.retain(|extra| ![HEADERS, STATIC].contains(extra));
        let lines: Vec<String> = extras.chunks(7).map(|line| line.join(" ")).collect();
        text += format!("  {:13}{}", sdk.name, lines.join(&format!("\n{:15}", ""))).trim_end();
        text.push('\n');
    }
    text + "
Variables, where <NAME> is an SDK's name in capitals:
  <NAME>_ROOT          Where the SDK is installed
  <NAME>_LIB           Where its libraries are
  <NAME>_INCLUDE       Where its headers are
  <NAME>_STATIC=1      Link its static libraries
  MLFIND_RPATH         Where a program looks for libraries: absolute, origin, none or $ORIGIN/DIR
  MLFIND_DEFER=1       If nothing fits, let `cargo check` pass and the link fail
  MLFIND_SKIP_CHECKS=1 If nothing fits, take an install in spite of its faults
  MLFIND_TOOL_TIMEOUT  Seconds to wait for a compiler, Python or other tool (default 5)
  MLFIND_OFFLINE=1     Download nothing
  MLFIND_MIRROR        A folder or a server that has the files of mlfind.lock
  XDG_DATA_HOME        Where fetched SDKs and the views of `env` lie; XDG_CACHE_HOME has those of `run`

Exit status: 0 all met, or a survey; 1 not met; 2 bad usage or a malformed requirement."
}

impl Options {
    /// Reads the command line, and the files that `-r` names.
    pub(super) fn read() -> Result<Options, clap::Error> {
        let matches = Options::command().try_get_matches()?;
        let mut options = Options::from_arg_matches(&matches)?;
        let misused = |why: String| clap::Error::raw(ErrorKind::InvalidValue, why + "\n");

        if let Some(
            Action::Run { wanted, .. }
            | Action::Env { wanted, .. }
            | Action::Lock { wanted, .. }
            | Action::Fetch { wanted },
        ) = &mut options.action
        {
            options.wanted = std::mem::take(wanted);
        }
        let own_matches = match matches.subcommand() {
            Some(("run" | "env" | "lock" | "fetch", subcommand)) => subcommand,
            _ => &matches,
        };
        options.wanted.read_files(own_matches).map_err(misused)?;

        if options.bundle.is_some() && options.program.is_none() && options.is_survey() {
            let why = "--bundle needs the requirements that the program links, or --program";
            return Err(misused(why.to_owned()));
        }
        Ok(options)
    }

    pub(super) fn format(&self) -> OutputFormat {
        match (self.json, self.freeze) {
            (true, _) => OutputFormat::Json,
            (_, true) => OutputFormat::Pins,
            _ => OutputFormat::Table,
        }
    }

    pub(super) fn layout(&self) -> Layout {
        let bin = self.bin_dir.clone().unwrap_or_default();
        Layout {
            lib: self.lib_dir.clone().unwrap_or(bin.clone()),
            bin,
        }
    }

    pub(super) fn is_survey(&self) -> bool {
        self.wanted.requirements.is_empty() && self.models.is_empty()
    }

    /// The script that completes the options in `shell`.
    pub(super) fn completions(shell: clap_complete::Shell) -> String {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Options::command(), "mlfind", &mut script);
        String::from_utf8_lossy(&script).into_owned()
    }
}

impl Wanted {
    /// Checks each requirement, and adds those of the files. An earlier requirement gets its first
    /// choice, so files and arguments keep their order.
    fn read_files(&mut self, matches: &ArgMatches) -> Result<(), String> {
        let positions = |id| matches.indices_of(id).into_iter().flatten();
        let mut all = Vec::new();
        for (position, text) in positions("requirements").zip(self.requirements.drain(..)) {
            if Action::has_subcommand(&text) {
                return Err(format!(
                    "`{text}` goes first, and its options after it: mlfind {text} [OPTIONS] ..."
                ));
            }
            text.parse::<Requirement>()
                .map_err(|error| error.to_string())?;
            all.push((position, vec![text]));
        }
        for (position, file) in positions("files").zip(&self.files) {
            all.push((position, pins::read(file)?));
        }
        all.sort();
        self.requirements = all.into_iter().flat_map(|(_, texts)| texts).collect();
        Ok(())
    }
}
