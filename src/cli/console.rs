//! Standard output and standard error, with colour on a terminal.

use std::io::{self, Write};
use std::sync::OnceLock;

use clap::builder::styling::{AnsiColor, Style};

use super::options::OutputFormat;

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default();

/// Where the command prints. A write that fails is remembered, and fails the command at its end.
pub(super) struct Console {
    pub(super) format: OutputFormat,
    failure: OnceLock<io::Error>,
}

impl Console {
    pub(super) fn new(format: OutputFormat) -> Console {
        Console {
            format,
            failure: OnceLock::new(),
        }
    }

    /// Prints to standard output. A reader that has left, as `head` does, is no failure.
    pub(super) fn print(&self, text: &str) {
        let mut stdout = anstream::stdout().lock();
        let written = stdout
            .write_all(text.as_bytes())
            .and_then(|()| stdout.flush());
        match written {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                drop(self.failure.set(error))
            }
            _ => {}
        }
    }

    /// Prints a line of progress: to standard error, if standard output has data.
    pub(super) fn progress(&self, line: &str) {
        if self.prints_data() {
            print_error(line);
        } else {
            self.print(line);
        }
    }

    /// Whether standard output is for a program to read.
    pub(super) fn prints_data(&self) -> bool {
        self.format != OutputFormat::Table
    }

    /// Why some output is missing, if any is.
    pub(super) fn failure(&self) -> Option<&io::Error> {
        self.failure.get()
    }
}

/// Prints to standard error. There is nowhere to report it if that fails.
pub(super) fn print_error(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// The message of a failure, with its first line in red and its fixes in green.
pub(super) fn coloured(message: &str) -> String {
    let mut text = String::new();
    for (index, line) in message.lines().enumerate() {
        let style = match line.trim_start().split_once(": ") {
            _ if index == 0 => RED.bold(),
            Some(("fix" | "or", _)) => GREEN,
            Some(("warning", _)) => YELLOW,
            _ => Style::new(),
        };
        text += &format!("{style}{line}{style:#}\n");
    }
    text
}

pub(super) fn coloured_warning(warning: &str) -> String {
    format!("{YELLOW}warning: {warning}{YELLOW:#}\n")
}
