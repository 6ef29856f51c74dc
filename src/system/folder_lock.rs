//! One process at a time changes a folder. The system lets the lock go when that process dies.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Held until it is dropped.
pub(crate) struct FolderLock {
    _file: File,
}

impl FolderLock {
    /// Makes `dir` if need be, and waits for its lock.
    #[cfg(unix)]
    pub(crate) fn wait(dir: &Path) -> io::Result<FolderLock> {
        use std::os::fd::AsRawFd;
        use std::os::unix::fs::MetadataExt;
        const LOCK_EX: std::ffi::c_int = 2;
        unsafe extern "C" {
            safe fn flock(file: std::ffi::c_int, operation: std::ffi::c_int) -> std::ffi::c_int;
        }
        loop {
            fs::create_dir_all(dir)?;
            let file = File::open(dir)?;
            // Some network file systems have no locks, and there the work goes on without one.
            if flock(file.as_raw_fd(), LOCK_EX) != 0
                && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
            {
                continue;
            }
            // Whoever had the lock may have removed the folder.
            let locked = file.metadata()?.ino();
            if dir.metadata().is_ok_and(|now| now.ino() == locked) {
                return Ok(FolderLock { _file: file });
            }
        }
    }

    /// Makes `dir` if need be, and waits for its lock: a file that only one process can have open.
    #[cfg(windows)]
    pub(crate) fn wait(dir: &Path) -> io::Result<FolderLock> {
        use std::os::windows::fs::OpenOptionsExt;
        const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;
        const ERROR_SHARING_VIOLATION: i32 = 32;
        loop {
            fs::create_dir_all(dir)?;
            let mut options = File::options();
            options
                .write(true)
                .create(true)
                .share_mode(0)
                .custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
            match options.open(dir.join(".mlfind-busy")) {
                Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) => {
                    std::thread::sleep(std::time::Duration::from_millis(100));
                }
                opened => return opened.map(|file| FolderLock { _file: file }),
            }
        }
    }
}
