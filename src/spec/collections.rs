//! The crate's one map and one sort. A build script compiles those of std anew for each type that they
//! are used with, at 10 to 20 kB of code each time. These hand the work to a single copy.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, BuildHasherDefault, Hasher, RandomState};
use std::sync::LazyLock;

/// Values by names or paths, in the order that they were inserted.
pub(crate) struct Map<T> {
    places: HashMap<OsString, usize, BuildHasherDefault<WordHasher>>,
    pub(crate) values: Vec<T>,
}

pub(crate) type Set = Map<()>;

/// Answers that are worked out once.
pub(crate) struct Cache<T>(RefCell<Map<T>>);

/// Multiplies eight bytes at a time, which unoptimized is many times as fast as SipHash. It starts from
/// a random number, since files supply some of the keys.
struct WordHasher(u64);

impl<T> Map<T> {
    pub(crate) fn get(&self, key: impl AsRef<OsStr>) -> Option<&T> {
        Some(&self.values[*self.places.get(key.as_ref())?])
    }

    pub(crate) fn has(&self, key: impl AsRef<OsStr>) -> bool {
        self.places.contains_key(key.as_ref())
    }

    /// The value for `key`, which is `new` if it had none.
    pub(crate) fn entry(&mut self, key: impl AsRef<OsStr>, new: T) -> &mut T {
        let next = self.values.len();
        let place = *self.places.entry(key.as_ref().into()).or_insert(next);
        if place == next {
            self.values.push(new);
        }
        &mut self.values[place]
    }
}

impl Set {
    /// Whether `key` is new.
    pub(crate) fn insert(&mut self, key: impl AsRef<OsStr>) -> bool {
        let before = self.values.len();
        self.entry(key, ());
        self.values.len() > before
    }
}

impl<T: Clone> Cache<T> {
    /// `work_out` may ask the same cache about another key.
    pub(crate) fn get(&self, key: impl AsRef<OsStr>, work_out: &dyn Fn() -> T) -> T {
        if let Some(known) = self.0.borrow().get(key.as_ref()) {
            return known.clone();
        }
        let answer = work_out();
        self.0.borrow_mut().entry(key.as_ref(), answer).clone()
    }
}

impl<T> Default for Map<T> {
    fn default() -> Self {
        Map {
            places: HashMap::default(),
            values: Vec::new(),
        }
    }
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Cache(RefCell::default())
    }
}

impl Default for WordHasher {
    fn default() -> Self {
        static SEED: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(0));
        WordHasher(*SEED)
    }
}

impl Hasher for WordHasher {
    fn write(&mut self, mut bytes: &[u8]) {
        while let &[a, b, c, d, e, f, g, h, ref rest @ ..] = bytes {
            self.write_u64(u64::from_le_bytes([a, b, c, d, e, f, g, h]));
            bytes = rest;
        }
        let mut last = 0;
        while let [byte, rest @ ..] = bytes {
            (last, bytes) = (last << 8 | *byte as u64, rest);
        }
        self.write_u64(last);
    }

    fn write_u64(&mut self, word: u64) {
        let product = (self.0 ^ word) as u128 * 0x9e37_79b9_7f4a_7c15;
        self.0 = product as u64 ^ (product >> 64) as u64;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// A stable sort.
pub(crate) fn sort<T>(items: &mut [T], compare: &dyn Fn(&T, &T) -> Ordering) {
    for (a, b) in swaps(items.len(), &|a, b| compare(&items[a], &items[b])) {
        items.swap(a, b);
    }
}

/// The swaps that put `count` items in order.
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    let mut sources = Vec::from_iter(0..count);
    sources.sort_by(|a, b| compare(*a, *b));
    let mut swaps = Vec::new();
    for start in 0..count {
        // Each cycle of the permutation is gone round once.
        let mut at = start;
        while sources[at] != start {
            swaps.push((at, sources[at]));
            let next = sources[at];
            (sources[at], at) = (at, next);
        }
        sources[at] = at;
    }
    swaps
}

/// Appends `item` unless it is there already. For short lists whose order matters.
pub(crate) fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// The same for each of `items`.
pub(crate) fn add_new<T: PartialEq>(list: &mut Vec<T>, items: Vec<T>) {
    for item in items {
        push_new(list, item);
    }
}
