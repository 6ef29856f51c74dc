//! Puts a locked set into the store: downloads its files, checks them, and unpacks them.
//!
//! A set is made in a hidden folder and then renamed, so it appears whole or not at all.

mod download;
mod unpack;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use crate::formats::project::lock::{LockedFile, LockedSet};
use crate::spec::{Error, ErrorKind, file_name, show};
use crate::system::{FolderLock, Machine, Supplied, disk, switch};
use download::Mirror;

/// In a set's folder, the list of its files. Each line has a CRC-32 and a path.
const CONTENTS: &str = "contents";
const MAX_THREADS: usize = 6;

/// How files are got.
pub(crate) struct Fetcher<'a> {
    /// The variables for curl, if they are not this process's.
    env: Option<Supplied>,
    mirror: Option<Mirror>,
    /// The variable that forbids a download, if one does.
    offline: Option<&'static str>,
    /// How long a server may send nothing.
    patience: Duration,
    /// Gets the size of each piece that arrives.
    progress: &'a (dyn Fn(u64) + Sync),
}

/// A hidden folder in the store, which one process has at a time. It goes when this is dropped.
pub(crate) struct Workspace {
    dir: PathBuf,
    _lock: FolderLock,
}

fn failed(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |error| {
        let fix = "make room there, or set XDG_DATA_HOME to a folder that has some and that you may write to";
        Error::new(
            ErrorKind::Io,
            format!("can't write {}: {error}", show(path)),
        )
        .with_fixes(vec![fix.to_owned()])
    }
}

impl<'a> Fetcher<'a> {
    pub(crate) fn new(
        machine: &Machine,
        progress: &'a (dyn Fn(u64) + Sync),
    ) -> Result<Fetcher<'a>, Error> {
        let env = &machine.env;
        let mut offline = env.peek("DOCS_RS").map(|_| "DOCS_RS");
        for name in ["MLFIND_OFFLINE", "CARGO_NET_OFFLINE"] {
            if switch(name, &env.peek(name).unwrap_or_default())? {
                offline = Some(name);
            }
        }
        Ok(Fetcher {
            env: env.supplied.clone(),
            mirror: Mirror::of(env)?,
            offline,
            patience: 6 * machine.settings.tool_timeout,
            progress,
        })
    }

    /// Makes the folder `dir` of the store for `set`, unless it is there or another process does so first.
    pub(crate) fn fetch(&self, set: &LockedSet, dir: &Path) -> Result<(), Error> {
        let work = Workspace::open(dir)?;
        if !dir.is_dir() {
            self.add(&work, &set.files)?;
            work.publish(dir)?;
        }
        Ok(())
    }

    /// Unpacks `files` into the workspace's set, several at once. Returns them with their hashes and sizes.
    pub(crate) fn add(
        &self,
        work: &Workspace,
        files: &[LockedFile],
    ) -> Result<Vec<LockedFile>, Error> {
        // The largest is taken first, so that the threads end together.
        let mut queue = Vec::from_iter(files);
        queue.sort_by_key(|file| file.size);
        let (queue, done) = (Mutex::new(queue), Mutex::new(Vec::new()));
        let one = |file: &LockedFile| {
            let download = work.dir.join(format!(
                "download-{}",
                files
                    .iter()
                    .position(|other| std::ptr::eq(other, file))
                    .unwrap_or(0)
            ));
            let file = self.download(file, &download)?;
            let unpacked = unpack::archive(&file, &download, &work.set())?;
            let _ = fs::remove_file(download);
            Ok((file, unpacked))
        };
        let next = || queue.lock().ok()?.pop();
        std::thread::scope(|scope| {
            for _ in 0..files.len().min(MAX_THREADS) {
                scope.spawn(|| {
                    while let Some(result) = next().map(one) {
                        if let (Err(_), Ok(mut queue)) = (&result, queue.lock()) {
                            queue.clear();
                        }
                        let _ = done.lock().map(|mut done| done.push(result));
                    }
                });
            }
        });
        let done: Result<Vec<_>, Error> =
            done.into_inner().unwrap_or_default().into_iter().collect();
        let (files, unpacked): (Vec<_>, Vec<_>) = done?.into_iter().unzip();
        unpack::finish(&work.set(), unpacked)?;
        Ok(files)
    }
}

impl Workspace {
    /// Waits for the workspace beside `dir`, and clears what a process that was killed has left there.
    pub(crate) fn open(dir: &Path) -> Result<Workspace, Error> {
        let dir = dir.with_file_name(format!(".partial-{}", file_name(dir)));
        let work = Workspace {
            _lock: FolderLock::wait(&dir).map_err(failed(&dir))?,
            dir,
        };
        work.clear()?;
        Ok(work)
    }

    /// The folder that is to become a set's.
    pub(crate) fn set(&self) -> PathBuf {
        self.dir.join("set")
    }

    pub(crate) fn clear(&self) -> Result<(), Error> {
        for path in disk::entries(&self.dir) {
            let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
        }
        fs::create_dir(self.set()).map_err(failed(&self.dir))
    }

    /// Makes its set the folder `dir`, in place of one that is damaged.
    pub(crate) fn publish(self, dir: &Path) -> Result<(), Error> {
        unpack::backdate(&self.set());
        let _ = fs::rename(dir, self.dir.join("damaged"));
        fs::rename(self.set(), dir).map_err(failed(dir))
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.dir);
    }
}

/// Whether each file of the set in `dir` is as it was unpacked.
#[cfg(feature = "cli")]
pub(crate) fn is_whole(dir: &Path) -> bool {
    let is_unchanged = |(crc, name): (&str, &str)| {
        let found = fs::File::open(dir.join(name))
            .and_then(|mut file| unpack::copy(&mut file, &mut std::io::sink()));
        found.is_ok_and(|found| crc == "link" || crc == format!("{found:08x}"))
            || crc == "link" && dir.join(name).is_dir()
    };
    let contents = fs::read_to_string(dir.join(CONTENTS));
    // A later wheel may have replaced a file, and then its line comes later.
    contents.is_ok_and(|text| {
        let latest = std::collections::BTreeMap::from_iter(
            text.lines()
                .filter_map(|line| line.split_once(' '))
                .map(|(crc, name)| (name, crc)),
        );
        latest
            .into_iter()
            .all(|(name, crc)| is_unchanged((crc, name)))
    })
}
