//! The command `mlfind`.

mod bundle;
mod cargo_config;
mod check;
mod console;
mod findings;
mod json;
mod lock;
mod min_versions;
mod options;
mod pins;
mod program;
mod report;
mod table;
mod view;

use std::process::ExitCode;

use crate::api::Finder;
use crate::spec::{Error, ErrorKind};
use console::{Console, coloured, print_error};
use options::{Action, Options, OutputFormat};

const NOT_MET: u8 = 1;
const BAD_USAGE: u8 = 2;

/// Why the command stops early, and with which exit status.
struct Stop {
    status: u8,
    why: String,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        let status = match error.kind() {
            ErrorKind::InvalidInput => BAD_USAGE,
            _ => NOT_MET,
        };
        Stop {
            status,
            why: error.to_string(),
        }
    }
}

/// A step that failed after the options were understood.
impl From<String> for Stop {
    fn from(why: String) -> Stop {
        Stop {
            status: NOT_MET,
            why,
        }
    }
}

/// The `main` of the binary `mlfind` and of the example `probe`.
pub fn command() -> ExitCode {
    let options = Options::read();
    let console = Console::new(
        options
            .as_ref()
            .map_or(OutputFormat::Table, Options::format),
    );
    let stop = |status, message: &str| {
        print_error(message);
        let mut own_arguments = std::env::args_os().take_while(|argument| argument != "--");
        if own_arguments.any(|argument| argument == "--freeze") {
            console.print(pins::FAILED);
        }
        status
    };
    let status = match options.map(|options| run(&options, &console)) {
        Ok(Ok(true)) => 0,
        Ok(Ok(false)) => NOT_MET,
        Ok(Err(Stop { status, why })) => stop(status, &coloured(&format!("error: {why}"))),
        Err(misuse) if misuse.use_stderr() => stop(BAD_USAGE, &misuse.render().ansi().to_string()),
        Err(help) => {
            console.print(&help.render().ansi().to_string());
            0
        }
    };
    if let Some(error) = console.failure() {
        print_error(&coloured(&format!(
            "error: can't write the output: {error}"
        )));
        return ExitCode::from(status.max(NOT_MET));
    }
    ExitCode::from(status)
}

/// Whether all went well.
fn run(options: &Options, console: &Console) -> Result<bool, Stop> {
    if let Some(Action::Completions { shell }) = options.action {
        console.print(&Options::completions(shell));
        return Ok(true);
    }
    if let Some(Action::LazyVerdict { program, loaded }) = &options.action {
        console.print(&program::gpu::verdict_line(program, loaded));
        return Ok(true);
    }
    let mut finder = Finder::new().exhaustive(options.all);
    finder.gpu = options.wanted.gpu;
    let takes_several = matches!(
        options.action,
        Some(Action::Lock { .. } | Action::Fetch { .. })
    );
    if !takes_several {
        if let Some(target) = options.wanted.targets.last() {
            finder = finder.target(target);
        }
    }
    for model in &options.models {
        finder = finder.model(model);
    }
    // See what a build in this folder would see. Under `cargo run`, the package would be mlfind.
    if let Ok(here) = std::env::current_dir() {
        finder = finder.project(here);
    }
    // A built program gets no variable from Cargo.
    if options.program.is_none() {
        let variables = cargo_config::build_variables(&finder.machine()?);
        if variables != std::env::vars_os().collect() {
            finder = finder.env(variables);
        }
    }
    let requirements = &options.wanted.requirements;
    if let Some(Action::Run { .. } | Action::Env { .. }) = options.action {
        finder.fetch = Some(lock::fetch::if_missing);
    }
    match (&options.action, &options.program) {
        (
            Some(Action::Lock {
                options: lock_options,
                ..
            }),
            _,
        ) => lock::run(&finder, &options.wanted, lock_options, console),
        (Some(Action::Fetch { .. }), _) => lock::fetch::run(&finder, &options.wanted, console),
        (Some(Action::Run { command, .. }), _) => view::run(&finder, requirements, command),
        (Some(Action::Env { cargo: true, .. }), _) => {
            view::env(&finder, requirements, view::Syntax::Cargo, console)
        }
        (Some(Action::Env { .. }), _) => {
            view::env(&finder, requirements, view::Syntax::Shell, console)
        }
        (_, Some(file)) => program::output::run(&finder, file, options, console),
        (_, None) => report::run(&finder, options, console),
    }
}
