//! Other programs, which may hang or print without end.

use std::ffi::OsString;
use std::fmt;
use std::io::{self, Read};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

/// How long a tool may take to answer a question.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);
/// How much of each of a program's outputs is read, in bytes.
pub(crate) const MOST_OUTPUT: u64 = 1 << 20;

/// How long a tool that has hung is not asked again.
const QUARANTINE: Duration = Duration::from_secs(60);

/// The tools that have hung, and when.
static HUNG: Mutex<Vec<(OsString, Instant)>> = Mutex::new(Vec::new());

/// What a program that has ended left behind.
pub(crate) struct Output {
    /// How it ended, unless with success.
    pub(crate) failure: Option<String>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// Why a program has left nothing behind.
pub(crate) enum NoOutput {
    /// It was still running after this long.
    Hung(Duration),
    NotStarted(io::Error),
}

/// Reads after the program's name.
impl fmt::Display for NoOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NoOutput::Hung(limit) => write!(f, "gave no answer within {} s", limit.as_secs()),
            NoOutput::NotStarted(error) => write!(f, "can't be run: {error}"),
        }
    }
}

/// As [`run`], for a question to a tool. One that has hung is not waited for a second time.
pub(crate) fn ask(command: &mut Command, limit: Duration) -> Result<Output, NoOutput> {
    let hung = || HUNG.lock().unwrap_or_else(PoisonError::into_inner);
    let tool = command.get_program().to_owned();
    if hung()
        .iter()
        .any(|(known, when)| *known == tool && when.elapsed() < QUARANTINE)
    {
        return Err(NoOutput::Hung(limit));
    }
    let start = Instant::now();
    let result = run(command, limit);
    // One that answered, but left a child holding its output, has cost the same wait.
    if start.elapsed() >= limit {
        hung().push((tool, Instant::now()));
    }
    result
}

/// Runs a program to its end, or stops it after `limit`.
pub(crate) fn run(command: &mut Command, limit: Duration) -> Result<Output, NoOutput> {
    let deadline = Instant::now() + limit;
    command
        .env("LC_ALL", "C")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut child = command.spawn().map_err(NoOutput::NotStarted)?;
    let stdout = child.stdout.take().map(|pipe| drain(Box::new(pipe)));
    let stderr = child.stderr.take().map(|pipe| drain(Box::new(pipe)));
    let [stdout, stderr] = [stdout, stderr].map(|text| {
        text?
            .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            .ok()
    });
    // What it has started may hold its output open after it has ended.
    if stdout.is_none() || stderr.is_none() {
        stop(&mut child);
    }
    loop {
        match child.try_wait() {
            Ok(Some(status)) => {
                if !status.success() && Instant::now() >= deadline {
                    return Err(NoOutput::Hung(limit));
                }
                let failure = if status.success() {
                    None
                } else {
                    Some(status.to_string())
                };
                return Ok(Output {
                    failure,
                    stdout: stdout.unwrap_or_default(),
                    stderr: stderr.unwrap_or_default(),
                });
            }
            Ok(None) if Instant::now() < deadline => thread::sleep(Duration::from_micros(200)),
            _ => {
                stop(&mut child);
                return Err(NoOutput::Hung(limit));
            }
        }
    }
}

/// Kills a program and all that it has started. One that is stuck in a driver may not die, so it is
/// not waited for.
fn stop(child: &mut Child) {
    #[cfg(unix)]
    {
        const SIGKILL: i32 = 9;
        unsafe extern "C" {
            safe fn kill(process: i32, signal: i32) -> i32;
        }
        // The child leads a group of its own, and keeps its number until it is waited for.
        kill(-(child.id() as i32), SIGKILL);
    }
    let _ = child.kill();
}

fn drain(pipe: Box<dyn Read + Send>) -> mpsc::Receiver<String> {
    in_background(Box::new(move || {
        let mut bytes = Vec::new();
        let _ = pipe.take(MOST_OUTPUT).read_to_end(&mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }))
}

/// Does `work` on another thread, so that the caller can stop waiting for it.
pub(crate) fn in_background<T: Send + 'static>(
    work: Box<dyn FnOnce() -> T + Send>,
) -> mpsc::Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    let task: Box<dyn FnOnce() + Send> = Box::new(move || drop(sender.send(work())));
    // If there is no thread to be had, the receiver reports that nothing will come.
    let _ = thread::Builder::new().spawn(task);
    receiver
}
