//! A list of bounds that must all hold.

use std::fmt;
use std::str::FromStr;

use super::Version;
use super::clause::{Clause, Test, at_and_just_above};
use crate::spec::collections::add_new;
use crate::spec::error::Error;

/// Bounds on a [`Version`], separated by commas: `>=1.17,<2`.
///
/// `== != <= >= < > ~= ===` and `.*` mean what they do to pip; `^`, `~` and `=` what they do to
/// Cargo. The empty text, and `*`, allow every version.
///
/// ```
/// use mlfind::VersionReq;
///
/// let bounds: VersionReq = ">=1.17, <2".parse()?;
/// assert!(bounds.matches(&"1.23.2".parse()?));
/// assert!(bounds.intersect(&"<1.9".parse()?).is_err());
/// # Ok::<(), mlfind::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct VersionReq {
    pub(super) clauses: Vec<Clause>,
}

impl VersionReq {
    /// Whether `version` meets every bound. Pre-releases count like any other version.
    pub fn matches(&self, version: &Version) -> bool {
        self.clauses
            .iter()
            .all(|clause| clause.test.passes(version))
    }

    /// The bounds of both, or an error that quotes both if no version could meet them.
    pub fn intersect(&self, other: &VersionReq) -> Result<VersionReq, Error> {
        let both = self.and(other);
        if both.can_be_met() {
            Ok(both)
        } else {
            Err(Error::incompatible(format!(
                "no version meets both `{self}` and `{other}`"
            )))
        }
    }

    /// The bounds of both, whether or not any version meets them.
    pub(crate) fn and(&self, other: &VersionReq) -> VersionReq {
        let mut both = self.clone();
        add_new(&mut both.clauses, other.clauses.clone());
        both
    }

    /// The bounds of both if some version meets them, and else these.
    pub(crate) fn narrowed(&self, other: &VersionReq) -> VersionReq {
        self.intersect(other).unwrap_or_else(|_| self.clone())
    }

    pub(crate) fn is_any(&self) -> bool {
        self.clauses.is_empty()
    }

    pub(crate) fn can_be_met(&self) -> bool {
        self.samples().iter().any(|version| self.matches(version))
    }

    /// A version from every range within which none of the bounds changes its answer.
    fn samples(&self) -> Vec<Version> {
        let mut edges = vec![Version::of(&[0]).earliest()];
        for clause in &self.clauses {
            edges.extend(clause.test.edges());
        }
        let depth = edges.iter().map(|edge| edge.release().len()).max();
        let mut samples = Vec::new();
        for edge in &edges {
            samples.extend_from_slice(&at_and_just_above(edge, depth.unwrap_or(0) + 1));
        }
        samples
    }

    /// The same bounds, without those that the others imply.
    pub(crate) fn simplified(&self) -> VersionReq {
        let samples = self.samples();
        let mut kept = self.clone();
        for index in (0..kept.clauses.len()).rev() {
            let clause = kept.clauses.remove(index);
            let refuses_more =
                |version: &Version| !clause.test.passes(version) && kept.matches(version);
            if samples.iter().any(refuses_more) {
                kept.clauses.insert(index, clause);
            }
        }
        kept
    }

    /// Every version that starts with `numbers`.
    pub(crate) fn series(numbers: &[u64]) -> VersionReq {
        let start = Version::of(numbers);
        let end = start.next(start.0.release.len());
        VersionReq {
            clauses: vec![Clause {
                text: format!("=={start}.*"),
                test: Test::Within(start.earliest(), end),
            }],
        }
    }

    /// From the release `start` on.
    pub(crate) fn at_least(start: &[u64]) -> VersionReq {
        VersionReq {
            clauses: vec![Clause::at_least(Version::of(start))],
        }
    }

    /// From the release `start` up to, but without, the release `end`.
    pub(crate) fn between(start: &[u64], end: &[u64]) -> VersionReq {
        VersionReq {
            clauses: vec![
                Clause::at_least(Version::of(start)),
                Clause::below(Version::of(end)),
            ],
        }
    }

    /// Every release of one major version.
    pub(crate) fn major(major: u64) -> VersionReq {
        VersionReq::between(&[major], &[major + 1])
    }

    /// Whether some version meets both these bounds and `other`.
    pub(crate) fn overlaps(&self, other: &VersionReq) -> bool {
        self.and(other).can_be_met()
    }

    /// Whether every version that meets these bounds meets `other` too.
    pub(crate) fn implies(&self, other: &VersionReq) -> bool {
        let samples = self.and(other).samples();
        samples
            .iter()
            .all(|version| !self.matches(version) || other.matches(version))
    }

    /// Whether an install is known to meet the bounds. A full version has `parts` numbers, and
    /// those that the install's files don't tell may be anything.
    pub(crate) fn is_met_by(&self, version: Option<&Version>, parts: usize) -> bool {
        match version {
            Some(version) => {
                self.matches(version) && !self.depends_on_unknown_numbers(version, parts)
            }
            None => self.is_any(),
        }
    }

    /// Whether some bound turns on a number that `known` leaves out: `<1.20.1` for 1.20.
    pub(crate) fn depends_on_unknown_numbers(&self, known: &Version, parts: usize) -> bool {
        let length = known.0.release.len();
        if length >= parts {
            return false;
        }
        let is_inside = |edge: &Version| edge > known && edge.prefix(length) == *known;
        self.clauses.iter().any(|clause| match &clause.test {
            // `==1.20` is how such an install is pinned, but `==1.20.0` asks for the zero. A major
            // alone is too little to pin.
            Test::Is(bound) | Test::AtMost(bound) if bound == known => {
                length == 1 || bound.0.release.len() > length
            }
            test => test.edges().iter().any(is_inside),
        })
    }

    /// The `>=` bound that `version` falls short of, in the numbering that the files use.
    pub(crate) fn floor_above(&self, version: &Version) -> Option<String> {
        self.clauses.iter().find_map(|clause| {
            match (&clause.test, clause.text.strip_prefix(">=")?) {
                (test, _) if test.passes(version) => None,
                (Test::AtLeast(floor), written) if written.parse().ok().as_ref() != Some(floor) => {
                    Some(format!("{floor} (release {written})"))
                }
                (_, written) => Some(written.to_owned()),
            }
        })
    }
}

impl FromStr for VersionReq {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        super::check_length(text)?;
        let mut clauses = Vec::new();
        for clause in text.split(',').map(str::trim) {
            if !clause.is_empty() && clause != "*" {
                clauses.push(Clause::parse(clause)?);
            }
        }
        Ok(VersionReq { clauses })
    }
}

impl fmt::Display for VersionReq {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clauses: Vec<&str> = self.clauses.iter().map(|clause| &*clause.text).collect();
        f.pad(&clauses.join(","))
    }
}

impl fmt::Debug for VersionReq {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
