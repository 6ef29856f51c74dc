//! Other programs, which may hang or print without end.

use std::ffi::OsString;
use std::io::{self, Read};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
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

    let read = |pipe: Option<Box<dyn Read + Send>>| {
        Background::start(Box::new(move || {
            let mut bytes = Vec::new();
            pipe.map(|pipe| pipe.take(MAX_OUTPUT as u64 + 1).read_to_end(&mut bytes));
            bytes
        }))
    };
    let stdout = read(job.child.stdout.take().map(|pipe| Box::new(pipe) as _));
    let stderr = read(job.child.stderr.take().map(|pipe| Box::new(pipe) as _));
    let mut texts = [None, None];
    loop {
        for (text, pipe) in texts.iter_mut().zip([&stdout, &stderr]) {
            match pipe.take() {
                Some(bytes) if bytes.len() > MAX_OUTPUT => return Err(NoOutput::TooMuch),
                Some(bytes) => *text = Some(String::from_utf8_lossy(&bytes).into_owned()),
                None => {}
            }
        }
        let left = deadline.saturating_duration_since(Instant::now());
        if texts.contains(&None) && !left.is_zero() {
            thread::park_timeout(left);
        } else if let Ok(Some(status)) = job.child.try_wait() {
            let [stdout, stderr] = texts;
            return Ok(Output {
                failure: (!status.success()).then(|| status.to_string()),
                stdout: stdout.unwrap_or_default(),
                stderr: stderr.unwrap_or_default(),
            });
        } else if left.is_zero() {
            return Err(NoOutput::Hung(limit));
        } else {
            thread::sleep(Duration::from_micros(200));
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

/// Work on another thread, so that the caller can stop waiting for it. A channel would do, but is 100 kB
/// of code in each build script.
pub(crate) struct Background<T>(Arc<Mutex<Option<T>>>);

impl<T: Send + 'static> Background<T> {
    /// The caller's thread is unparked when `work` is done.
    pub(crate) fn start(work: Box<dyn FnOnce() -> T + Send>) -> Self {
        let result = Arc::new(Mutex::new(None));
        let (shared, caller) = (result.clone(), thread::current());
        let task: Box<dyn FnOnce() + Send> = Box::new(move || {
            let answer = work();
            *shared.lock().unwrap_or_else(PoisonError::into_inner) = Some(answer);
            caller.unpark();
        });
        // If there is no thread to be had, no answer comes.
        let _ = thread::Builder::new().spawn(task);
        Background(result)
    }

    fn take(&self) -> Option<T> {
        self.0.lock().ok()?.take()
    }

    #[cfg(feature = "link")]
    pub(crate) fn wait(&self, limit: Duration) -> Result<T, NoOutput> {
        let start = Instant::now();
        loop {
            match (self.take(), limit.checked_sub(start.elapsed())) {
                (Some(answer), _) => return Ok(answer),
                (None, Some(left)) => thread::park_timeout(left),
                (None, None) => return Err(NoOutput::Hung(limit)),
            }
        }
    }
}
