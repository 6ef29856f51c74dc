//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use mlfind::Requirement;

use super::pins;

pub(super) const HELP: &str = "\
Explains what mlfind finds on this machine.

Usage: mlfind [OPTIONS] [REQUIREMENT]...
       mlfind --program FILE [--bundle DIR] [--json]
   or, in a checkout: cargo run --example probe -- ...

With no requirement, it surveys the machine and every SDK. A requirement is written as for pip,
in quotes for the shell: 'onnxruntime[cuda]>=1.20'. The SDKs are armnn, onnxruntime, cuda, cudnn,
tensorrt, libtorch, openvino and nccl.

Options:
  -r FILE           Read requirements from FILE, one a line; # starts a comment
  --model FILE      Require what this model needs; may be repeated
  --program FILE    Tell whether a built program will start here, without running it
  --target TRIPLE   Find libraries for another Rust target
  --all             Show every install, not only the one that wins
  --json            Print JSON
  --freeze          Print pins of what was found, for -r on another machine
  --check           Compile, link and run a tiny program for each SDK
  --keep DIR        With --check, leave the sources and commands in DIR
  --bundle DIR      Copy what a program needs at run time into DIR; with --program, that too
  -h, --help        Print this

Exit status: 0 all met, or a survey; 1 not met; 2 bad usage or a malformed requirement.
";

/// What the command line asks for.
#[derive(Default)]
pub(super) struct Options {
    /// `None` asks for a survey.
    pub(super) requirements: Option<Vec<String>>,
    pub(super) target: Option<String>,
    pub(super) all: bool,
    pub(super) format: Format,
    pub(super) check: bool,
    pub(super) keep: Option<PathBuf>,
    pub(super) bundle: Option<PathBuf>,
    pub(super) models: Vec<PathBuf>,
    pub(super) program: Option<PathBuf>,
}

/// What goes to standard output.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Format {
    #[default]
    Table,
    Json,
    Pins,
}

impl Options {
    fn set_format(&mut self, format: Format) -> Result<(), String> {
        if ![Format::Table, format].contains(&self.format) {
            return Err("--json and --freeze are two formats; choose one".to_owned());
        }
        self.format = format;
        Ok(())
    }

    pub(super) fn is_survey(&self) -> bool {
        self.requirements.is_none() && self.models.is_empty()
    }

    /// Refuses options that make no sense together.
    fn validate(&self) -> Result<(), &'static str> {
        if self.keep.is_some() && !self.check {
            Err("--keep goes with --check")
        } else if self.program.is_some()
            && (!self.is_survey() || self.check || self.all || self.format == Format::Pins)
        {
            Err("--program goes only with --bundle, --json and --target")
        } else if self.bundle.is_some() && self.is_survey() && self.program.is_none() {
            Err("--bundle needs the requirements that the program links, or --program")
        } else {
            Ok(())
        }
    }
}

/// Reads the command line. `None` asks for help.
pub(super) fn parse() -> Result<Option<Options>, String> {
    let mut options = Options::default();
    let mut arguments = std::env::args_os().skip(1);
    while let Some(argument) = arguments.next() {
        let argument = argument.into_string().map_err(|argument| {
            format!(
                "{argument:?} is not UTF-8; such a path goes after its option with a space, not \
                 `=`"
            )
        })?;
        let (flag, mut attached) = match argument.split_once('=') {
            Some((flag, value)) if flag.starts_with("--") => (flag, Some(OsString::from(value))),
            _ => (argument.as_str(), None),
        };
        let mut value = || {
            let next = || {
                arguments
                    .next()
                    .filter(|value| !value.as_encoded_bytes().starts_with(b"--"))
            };
            attached
                .take()
                .or_else(next)
                .filter(|value| !value.is_empty())
                .ok_or(format!("{flag} needs a value"))
        };
        match flag {
            "-h" | "--help" => return Ok(None),
            "--all" => options.all = true,
            "--json" => options.set_format(Format::Json)?,
            "--freeze" => options.set_format(Format::Pins)?,
            "--check" => options.check = true,
            "--keep" => options.keep = Some(value()?.into()),
            "--bundle" => options.bundle = Some(value()?.into()),
            "--model" => options.models.push(value()?.into()),
            "--program" => options.program = Some(value()?.into()),
            "--target" => options.target = Some(value()?.to_string_lossy().into_owned()),
            "-r" => options
                .requirements
                .get_or_insert_default()
                .extend(pins::read(value()?.as_ref())?),
            "--" => {}
            _ if flag.starts_with('-') => {
                return Err(format!(
                    "unknown option `{}`; see --help",
                    flag.escape_debug()
                ));
            }
            _ => {
                argument
                    .parse::<Requirement>()
                    .map_err(|error| error.to_string())?;
                options
                    .requirements
                    .get_or_insert_default()
                    .push(argument.clone());
            }
        }
        if attached.is_some() {
            return Err(format!("{flag} takes no value"));
        }
    }
    options.validate()?;
    Ok(Some(options))
}
