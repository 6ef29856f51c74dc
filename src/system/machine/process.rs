//! Other programs, which may hang or print without end.

use std::ffi::OsString;
use std::io::{self, Read};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use crate::system::trust;

/// How much a program may print on each of its outputs, in bytes.
const MAX_OUTPUT: usize = 1 << 20;
/// How long a tool that has passed a limit is not asked again.
const QUARANTINE: Duration = Duration::from_secs(60);

/// The tools that have passed a limit: which limit, and when.
static QUARANTINED: Mutex<Vec<(OsString, NoOutput, Instant)>> = Mutex::new(Vec::new());

/// What a program that has ended left behind.
pub(crate) struct Output {
    /// How it ended, unless with success.
    pub(crate) failure: Option<String>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// Why a program has left nothing behind.
#[derive(Clone)]
pub(crate) enum NoOutput {
    /// It was still running after this long.
    Hung(Duration),
    TooMuch,
    NotStarted(String),
    /// This process is privileged, and starts no other.
    Forbidden,
}

/// Reads after the program's name.
impl fmt::Display for NoOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NoOutput::Hung(limit) => write!(f, "gave no answer within {} s", limit.as_secs_f32()),
            NoOutput::TooMuch => write!(f, "printed more than {} MB", MAX_OUTPUT >> 20),
            NoOutput::NotStarted(error) => write!(f, "can't be run: {error}"),
            NoOutput::Forbidden => f.write_str("is not run by a privileged program"),
        }
    }
}

/// As [`run`], for a question to a tool. A tool that has passed a limit is not run a second time.
pub(crate) fn ask(command: &mut Command, limit: Duration) -> Result<Output, NoOutput> {
    let quarantined = || QUARANTINED.lock().unwrap_or_else(PoisonError::into_inner);
    let tool = command.get_program().to_owned();
    for (known, why, when) in quarantined().iter() {
        if *known == tool && when.elapsed() < QUARANTINE {
            return Err(why.clone());
        }
    }
    let start = Instant::now();
    let result = run(command, limit);
    match result {
        Err(NoOutput::TooMuch) => quarantined().push((tool, NoOutput::TooMuch, Instant::now())),
        // A tool that answered, but left a child holding its output, has cost the same wait.
        _ if start.elapsed() >= limit => {
            quarantined().push((tool, NoOutput::Hung(limit), Instant::now()))
        }
        _ => {}
    }
    result
}

/// Runs a program to its end. It is killed, with all that it has started, after `limit` or if it
/// prints too much.
pub(crate) fn run(command: &mut Command, limit: Duration) -> Result<Output, NoOutput> {
    if trust::is_privileged() {
        return Err(NoOutput::Forbidden);
    }
    let deadline = Instant::now() + limit;
    command
        .env("LC_ALL", "C")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut job =
        ProcessGroup::start(command).map_err(|error| NoOutput::NotStarted(error.to_string()))?;

    let (sender, receiver) = mpsc::channel();
    let stdout = job
        .child
        .stdout
        .take()
        .map(|pipe| Box::new(pipe) as Box<dyn Read + Send>);
    let stderr = job
        .child
        .stderr
        .take()
        .map(|pipe| Box::new(pipe) as Box<dyn Read + Send>);
    for (index, pipe) in stdout.into_iter().chain(stderr).enumerate() {
        let sender = sender.clone();
        in_background(Box::new(move || {
            let mut bytes = Vec::new();
            let _ = pipe.take(MAX_OUTPUT as u64 + 1).read_to_end(&mut bytes);
            drop(sender.send((index, bytes)));
        }));
    }
    drop(sender);
    let mut texts = [String::new(), String::new()];
    while let Ok((index, bytes)) =
        receiver.recv_timeout(deadline.saturating_duration_since(Instant::now()))
    {
        if bytes.len() > MAX_OUTPUT {
            return Err(NoOutput::TooMuch);
        }
        texts[index] = String::from_utf8_lossy(&bytes).into_owned();
    }
    loop {
        match job.child.try_wait() {
            Ok(Some(status)) => {
                let [stdout, stderr] = texts;
                let failure = (!status.success()).then(|| status.to_string());
                return Ok(Output {
                    failure,
                    stdout,
                    stderr,
                });
            }
            Ok(None) if Instant::now() < deadline => thread::sleep(Duration::from_micros(200)),
            _ => return Err(NoOutput::Hung(limit)),
        }
    }
}

/// A program and all that it starts. They are killed when this is dropped, or this process dies.
struct ProcessGroup {
    child: Child,
    /// On Unix, a shell that leads the job's process group, and kills that group when its input
    /// closes. A group of its own gets no Ctrl-C from the terminal, so it needs this watchdog.
    watchdog: Option<Child>,
}

impl ProcessGroup {
    fn start(command: &mut Command) -> io::Result<ProcessGroup> {
        let mut watchdog = ProcessGroup::watchdog_for(command);
        match command.spawn() {
            Ok(child) => Ok(ProcessGroup { child, watchdog }),
            Err(error) => {
                watchdog.as_mut().map(Child::wait);
                Err(error)
            }
        }
    }

    #[cfg(unix)]
    fn watchdog_for(command: &mut Command) -> Option<Child> {
        use std::os::unix::process::CommandExt;
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", "read line; kill -9 0"])
            .env_clear()
            .process_group(0);
        shell
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let watchdog = shell.spawn().ok()?;
        command.process_group(watchdog.id() as i32);
        Some(watchdog)
    }

    #[cfg(not(unix))]
    fn watchdog_for(_: &mut Command) -> Option<Child> {
        None
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // A program that is stuck in a driver may not die, so it is not waited for.
        let _ = self.child.kill();
        // `wait` closes the watchdog's input first.
        self.watchdog.as_mut().map(Child::wait);
    }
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
