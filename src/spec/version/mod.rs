//! Versions as PEP 440 defines them, and bounds on them. No I/O.

mod clause;
mod packaging;
mod releases;
mod specifier;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use super::error::Error;
use super::text::{dotted, first_dotted, one_line};
pub(crate) use releases::Release;
pub use specifier::VersionReq;

/// The most bytes that a version, a list of bounds or a requirement may have.
const MAX_LENGTH: usize = 2048;

pub(crate) fn check_length(text: &str) -> Result<(), Error> {
    if text.len() <= MAX_LENGTH {
        return Ok(());
    }
    let start: String = text.chars().take(40).collect();
    Err(Error::invalid(format!(
        "`{}…` is longer than the limit of {MAX_LENGTH} bytes",
        one_line(&start)
    )))
}

/// A version as PEP 440 defines it: `1.23.2`, `20.08`, `2!1.0rc1.post2.dev3+cu12`.
///
/// Parts compare as numbers, and trailing zeros don't count.
///
/// ```
/// use mlfind::Version;
///
/// assert!("12.10".parse::<Version>()? > "12.9".parse()?);
/// assert_eq!("1.17".parse::<Version>()?, "1.17.0".parse()?);
/// # Ok::<(), mlfind::Error>(())
/// ```
#[derive(Clone)]
pub struct Version(Box<Parts>);

/// Boxed, since errors and reasons hold versions.
#[derive(Clone, Default)]
struct Parts {
    epoch: u64,
    release: Vec<u64>,
    pre: Option<(Stage, u64)>,
    post: Option<u64>,
    dev: Option<u64>,
    local: Vec<Local>,
    /// How its maker writes it, where that has leading zeros. It counts only for display.
    spelling: Option<Box<str>>,
}

/// An index into [`STAGES`].
type Stage = usize;
const STAGES: [&str; 3] = ["a", "b", "rc"];

/// Declared in the order they sort.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Local {
    Word(String),
    Number(u64),
}

impl Version {
    /// The dotted numbers: `[1, 23, 2]` for `1.23.2rc1`. Never empty.
    pub fn release(&self) -> &[u64] {
        &self.0.release
    }

    /// `release` must have a number.
    pub(crate) fn of(release: &[u64]) -> Self {
        Version(Box::default()).with(|new| new.release = release.to_vec())
    }

    /// `None` if there are no numbers, as in the name `libcudart.so`.
    pub(crate) fn known(release: &[u64]) -> Option<Self> {
        (!release.is_empty()).then(|| Version::of(release))
    }

    /// Reads `1.2.3`, and nothing else.
    pub(crate) fn dotted(text: &str) -> Option<Self> {
        Version::known(&dotted(text)?)
    }

    /// The first run of digits and dots in `text`.
    pub(crate) fn first_in(text: &str) -> Option<Self> {
        Version::dotted(first_dotted(text)?)
    }

    /// Reads dotted numbers, and keeps their leading zeros for display: `535.261.03`.
    pub(crate) fn as_spelled(text: &str) -> Option<Self> {
        Some(Version::dotted(text)?.with(|new| new.spelling = Some(text.into())))
    }

    /// A copy with some parts changed.
    fn with(&self, change: impl FnOnce(&mut Parts)) -> Self {
        let mut copy = self.clone();
        change(&mut copy.0);
        copy
    }

    /// At most the first `length` numbers, and nothing after them.
    pub(crate) fn truncated(&self, length: usize) -> Self {
        Version::of(&self.release()[..length.min(self.release().len())])
    }

    /// Whether it has a second number. A file's name often tells only the first.
    pub(crate) fn has_minor(&self) -> bool {
        self.release().len() > 1
    }

    /// Whether the numbers that both have are the same.
    pub(crate) fn agrees_with(&self, other: &Version) -> bool {
        self.release()
            .iter()
            .zip(other.release())
            .all(|(a, b)| a == b)
    }

    /// One of the dotted numbers; those left out are zero.
    pub(crate) fn part(&self, index: usize) -> u64 {
        self.0.release.get(index).copied().unwrap_or(0)
    }

    /// The first `length` numbers, padded with zeros, and nothing after them.
    pub(super) fn prefix(&self, length: usize) -> Self {
        let mut prefix = Version::of(self.release());
        prefix.0.epoch = self.0.epoch;
        prefix.0.release.resize(length, 0);
        prefix
    }

    /// The release after all that share the first `length` numbers.
    pub(super) fn next(&self, length: usize) -> Self {
        let mut next = self.prefix(length);
        next.0.release[length - 1] += 1;
        next
    }

    /// The lowest version that counts as leading up to this one.
    pub(super) fn earliest(&self) -> Self {
        self.with(|new| new.dev = Some(0))
    }

    pub(super) fn is_plain(&self) -> bool {
        self.0.pre.is_none()
            && self.0.post.is_none()
            && self.0.dev.is_none()
            && self.0.local.is_empty()
    }

    /// Compares everything but the local label.
    pub(super) fn cmp_public(&self, other: &Self) -> Ordering {
        let numbers = self
            .0
            .epoch
            .cmp(&other.0.epoch)
            .then(self.significant().cmp(other.significant()));
        numbers.then(self.suffix_key().cmp(&other.suffix_key()))
    }

    /// The dotted numbers without trailing zeros.
    fn significant(&self) -> &[u64] {
        let mut release = &self.0.release[..];
        while let [rest @ .., 0] = release {
            release = rest;
        }
        release
    }

    /// Orders the suffixes of one release: dev, pre-release, final, post.
    fn suffix_key(&self) -> [u64; 4] {
        let (stage, number) = match self.0.pre {
            Some((stage, number)) => (stage as u64 + 1, number),
            None if self.0.post.is_none() && self.0.dev.is_some() => (0, 0),
            None => (u64::MAX, 0),
        };
        [
            stage,
            number,
            self.0.post.map_or(0, |post| post + 1),
            self.0.dev.unwrap_or(u64::MAX),
        ]
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        check_length(text)?;
        let lower = text.trim().to_ascii_lowercase();
        let mut cursor = Cursor(&lower);
        match cursor.version() {
            Some(version) if cursor.0.is_empty() => Ok(version),
            _ => {
                let why = match cursor.0.chars().next() {
                    Some('0'..='9') => "a number is too large".to_owned(),
                    Some(c) => format!("unexpected {c:?}"),
                    None => "a number is missing".to_owned(),
                };
                Err(Error::invalid(format!(
                    "`{}` is not a version: {why}",
                    one_line(text.trim())
                )))
            }
        }
    }
}

const SEPARATORS: [char; 3] = ['.', '-', '_'];

/// What is left to parse.
struct Cursor<'a>(&'a str);

impl Cursor<'_> {
    fn version(&mut self) -> Option<Version> {
        self.eat("v");
        let mut version = Version::of(&[self.number()?]);
        if self.eat("!") {
            version.0.epoch = std::mem::replace(&mut version.0.release[0], self.number()?);
        }
        while let Some(number) = self.number_after(&['.']) {
            version.0.release.push(number);
        }
        // Longer spellings come before the shorter ones that they start with.
        for (stage, words) in [
            (0, &["alpha", "a"][..]),
            (1, &["beta", "b"]),
            (2, &["preview", "pre", "rc", "c"]),
        ] {
            if let Some(number) = self.tagged(words) {
                version.0.pre = Some((stage, number));
                break;
            }
        }
        version.0.post = self
            .number_after(&['-'])
            .or_else(|| self.tagged(&["post", "rev", "r"]));
        version.0.dev = self.tagged(&["dev"]);
        if self.eat("+") {
            for segment in self.0.split(SEPARATORS) {
                if segment.is_empty() || !segment.bytes().all(|b| b.is_ascii_alphanumeric()) {
                    return None;
                }
                version.0.local.push(
                    segment
                        .parse()
                        .map_or_else(|_| Local::Word(segment.to_owned()), Local::Number),
                );
            }
            self.0 = "";
        }
        Some(version)
    }

    /// Steps over `word`, if it comes next.
    fn eat(&mut self, word: &str) -> bool {
        let Some(rest) = self.0.strip_prefix(word) else {
            return false;
        };
        self.0 = rest;
        true
    }

    /// At most `i64::MAX`, which leaves room to name the number after it.
    fn number(&mut self) -> Option<u64> {
        let rest = self.0.trim_start_matches(|c: char| c.is_ascii_digit());
        let number: i64 = self.0[..self.0.len() - rest.len()].parse().ok()?;
        self.0 = rest;
        Some(number as u64)
    }

    fn number_after(&mut self, separators: &[char]) -> Option<u64> {
        let mut ahead = Cursor(self.0.strip_prefix(separators)?);
        let number = ahead.number()?;
        self.0 = ahead.0;
        Some(number)
    }

    /// A suffix such as `rc1`, `-rc.1` or `rc`.
    fn tagged(&mut self, words: &[&str]) -> Option<u64> {
        let rest = self.0.strip_prefix(SEPARATORS).unwrap_or(self.0);
        let rest = words.iter().find_map(|word| rest.strip_prefix(word))?;
        self.0 = rest.strip_prefix(SEPARATORS).unwrap_or(rest);
        Some(self.number().unwrap_or(0))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(spelling) = &self.0.spelling {
            return f.pad(spelling);
        }
        let mut text = if self.0.epoch == 0 {
            String::new()
        } else {
            format!("{}!", self.0.epoch)
        };
        for (index, number) in self.0.release.iter().enumerate() {
            text += &format!("{}{number}", if index == 0 { "" } else { "." });
        }
        if let Some((stage, number)) = self.0.pre {
            text += &format!("{}{number}", STAGES[stage]);
        }
        if let Some(post) = self.0.post {
            text += &format!(".post{post}");
        }
        if let Some(dev) = self.0.dev {
            text += &format!(".dev{dev}");
        }
        for (index, segment) in self.0.local.iter().enumerate() {
            text.push(if index == 0 { '+' } else { '.' });
            match segment {
                Local::Word(word) => text += word,
                Local::Number(number) => text += &number.to_string(),
            }
        }
        f.pad(&text)
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.cmp_public(other)
            .then(self.0.local.cmp(&other.0.local))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

impl Hash for Version {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (
            self.0.epoch,
            self.significant(),
            self.suffix_key(),
            &self.0.local,
        )
            .hash(state);
    }
}
