//! Copies a bundle's files on all cores, editing and hashing them on the way.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Mutex;
use std::thread;

use indicatif::{ProgressBar, ProgressStyle};
use sha2::{Digest, Sha256};

use super::Shipped;
use super::folder::failed;

/// Small enough to stay in the CPU's cache from the read to the write.
const CHUNK: usize = 256 << 10;
const MAX_THREADS: usize = 8;
const BAR: &str = "{wide_bar} {bytes} of {total_bytes}, {eta} left  {msg:32!}";

/// Copies each file into `dir`, and sets its `sha256`. A terminal gets a progress bar.
pub(super) fn all(files: &mut [Shipped], dir: &Path) -> Result<(), String> {
    let bar = ProgressBar::new(files.iter().map(|file| file.size).sum());
    bar.set_style(ProgressStyle::with_template(BAR).map_err(|error| error.to_string())?);
    // The largest is taken first, so that the threads end together.
    let mut queue: Vec<&mut Shipped> = files.iter_mut().collect();
    queue.sort_by_key(|file| file.size);
    let queue = Mutex::new(queue);
    let next = || queue.lock().ok()?.pop();
    let work = || {
        while let Some(file) = next() {
            bar.set_message(file.name.clone());
            file.sha256 = one(file, dir, &bar).map_err(failed(&file.source))?;
        }
        Ok(())
    };
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let result = thread::scope(|scope| {
        let running: Vec<_> = (0..threads.min(MAX_THREADS))
            .map(|_| scope.spawn(work))
            .collect();
        running.into_iter().try_for_each(|thread| {
            thread
                .join()
                .unwrap_or_else(|_| Err("a copy panicked".to_owned()))
        })
    });
    bar.finish_and_clear();
    result
}

/// Returns the hash of the copy.
fn one(file: &Shipped, dir: &Path, bar: &ProgressBar) -> io::Result<String> {
    let own_dir = dir.join(&file.dir);
    std::fs::create_dir_all(&own_dir)?;
    let mut source = File::open(&file.source)?;
    let mut options = File::options();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
        // The setuid and setgid bits would now give our own rights away.
        options.mode(source.metadata()?.mode() & 0o777);
    }
    let mut copy = options
        .write(true)
        .create_new(true)
        .open(dir.join(file.path()))?;
    let mut hash = Sha256::new();
    let mut buffer = vec![0; CHUNK];
    let mut start = 0;
    loop {
        let size = source.read(&mut buffer)?;
        if size == 0 {
            break;
        }
        let end = start + size as u64;
        for edit in &file.edits {
            edit.apply(&mut buffer[..size], start);
        }
        hash.update(&buffer[..size]);
        copy.write_all(&buffer[..size])?;
        bar.inc(size as u64);
        start = end;
    }
    // The loader would take two copies for two libraries.
    for alias in &file.aliases {
        #[cfg(unix)]
        std::os::unix::fs::symlink(&file.name, own_dir.join(alias))?;
        #[cfg(not(unix))]
        std::fs::hard_link(own_dir.join(&file.name), own_dir.join(alias))?;
    }
    Ok(format!("{:x}", hash.finalize()))
}

/// In hex.
pub(super) fn sha256(path: &Path) -> io::Result<String> {
    let mut hash = Sha256::new();
    io::copy(
        &mut io::BufReader::with_capacity(CHUNK, File::open(path)?),
        &mut hash,
    )?;
    Ok(format!("{:x}", hash.finalize()))
}
