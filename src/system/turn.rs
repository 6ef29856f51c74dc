//! One thread at a time chooses an install and loads it. Two that chose at once would each see that
//! the process holds no copy, and load one.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

/// The process in which a thread has the turn, or 0. A mutex would stay locked in a child that was
/// forked while another thread held it.
static HOLDER: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static HAS_TURN: Cell<bool> = const { Cell::new(false) };
}

pub(crate) struct Turn {
    is_nested: bool,
}

impl Turn {
    /// A thread that has the turn gets it again: a library's initializer may call `load`.
    pub(crate) fn wait() -> Turn {
        let is_nested = HAS_TURN.replace(true);
        let this = std::process::id();
        while !is_nested && HOLDER.swap(this, Ordering::SeqCst) == this {
            std::thread::sleep(Duration::from_millis(1));
        }
        Turn { is_nested }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if !self.is_nested {
            HAS_TURN.set(false);
            HOLDER.store(0, Ordering::SeqCst);
        }
    }
}
