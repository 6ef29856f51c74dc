//! A list of bounds that must all hold.

use std::fmt;
use std::str::FromStr;

use super::clause::{Clause, Test, at_and_just_above};
use super::version::Version;
use crate::Error;
use crate::text::push_new;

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

    pub(crate) fn and(&self, other: &VersionReq) -> VersionReq {
        let mut both = self.clone();
        for clause in &other.clauses {
            push_new(&mut both.clauses, clause.clone());
        }
        both
    }

    pub(crate) fn is_any(&self) -> bool {
        self.clauses.is_empty()
    }

    pub(crate) fn can_be_met(&self) -> bool {
        let mut edges = vec![Version::of(&[0]).earliest()];
        let mut depth = 0;
        for edge in self.clauses.iter().flat_map(|clause| clause.test.edges()) {
            depth = depth.max(edge.release.len());
            edges.push(edge);
        }
        edges.iter().any(|edge| {
            at_and_just_above(edge, depth + 1)
                .iter()
                .any(|version| self.matches(version))
        })
    }

    /// Every version that starts with `numbers`.
    pub(crate) fn series(numbers: &[u64]) -> VersionReq {
        let start = Version::of(numbers);
        let end = start.next(start.release.len());
        VersionReq {
            clauses: vec![Clause {
                text: format!("=={start}.*"),
                test: Test::Within(start.earliest(), end),
            }],
        }
    }

    /// From the release `start` up to, but without, the release `end`.
    pub(crate) fn between(start: &[u64], end: Option<&[u64]>) -> VersionReq {
        let start = Version::of(start);
        let mut clauses = vec![Clause {
            text: format!(">={start}"),
            test: Test::AtLeast(start),
        }];
        clauses.extend(end.map(Version::of).map(|end| Clause {
            text: format!("<{end}"),
            test: Test::Below(end),
        }));
        VersionReq { clauses }
    }

    /// Whether an install is known to meet the bounds. Of some, only the major number is known.
    pub(crate) fn is_met_by(&self, version: Option<&Version>) -> bool {
        let Some(version) = version else {
            return self.is_any();
        };
        let [major] = *version.release() else {
            return self.matches(version);
        };
        let inside = |edge: &Version| edge.part(0) == major && edge > version;
        self.matches(version)
            && self.matches(&Version::of(&[major, 1]))
            && !self
                .clauses
                .iter()
                .any(|clause| clause.test.edges().iter().any(inside))
    }

    /// The `>=` bound that `version` falls short of, as it was written.
    pub(crate) fn floor_above(&self, version: &Version) -> Option<&str> {
        let mut failed = self
            .clauses
            .iter()
            .filter(|clause| !clause.test.passes(version));
        failed.find_map(|clause| clause.text.strip_prefix(">="))
    }

    /// The same bounds in the operators that both pip and conda know.
    ///
    /// With `coarse`, our versions have only that many numbers while the packages' have more, so
    /// that 12.9 stands for 12.9.*. `None` if a bound pins more numbers than ours have.
    pub(crate) fn for_packages(&self, coarse: Option<usize>) -> Option<String> {
        let mut bounds = Vec::new();
        for Clause { text, test } in &self.clauses {
            let is_tighter = |other: &Clause| match (test, &other.test) {
                (Test::AtLeast(own), Test::AtLeast(other)) => other > own,
                (Test::AtLeast(own), Test::Is(other)) => other >= own,
                (Test::Below(own), Test::Below(other) | Test::Is(other)) => other < own,
                _ => false,
            };
            if self.clauses.iter().any(is_tighter) {
                continue;
            }
            let bound = match (test, coarse) {
                (Test::Is(v), Some(parts)) if *v != v.prefix(parts) => return None,
                (Test::Is(v), Some(parts)) => format!("=={}.*", v.prefix(parts)),
                (Test::IsNot(v), Some(parts)) => format!("!={}.*", v.prefix(parts)),
                (Test::AtMost(v), Some(parts)) => format!("<{}", v.next(parts)),
                (Test::Above(v), Some(parts)) => format!(">={}", v.next(parts)),
                (Test::AtLeast(v), Some(parts)) if *v > v.prefix(parts) => {
                    format!(">={}", v.next(parts))
                }
                (Test::Within(start, end), _) => format!(
                    ">={},<{end}",
                    Version {
                        dev: None,
                        ..start.clone()
                    }
                ),
                (Test::Is(v), None) => format!("=={v}"),
                (Test::Spelled(spelled), None) => format!("=={spelled}"),
                (Test::Spelled(spelled), Some(_)) => format!("=={spelled}.*"),
                _ => text.clone(),
            };
            push_new(&mut bounds, bound);
        }
        Some(bounds.join(","))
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
