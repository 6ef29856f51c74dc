//! Translates bounds on dated releases (24.11) into bounds on the version that the files carry.

use super::clause::Test;
use super::{Version, VersionReq};

/// A year and a month.
type Date = [u64; 2];

/// A release that is named by its date, while its files carry another number.
pub(crate) struct Release {
    pub(crate) date: Date,
    /// The lowest version that its files may carry.
    pub(crate) first: [u64; 2],
    /// The first version that they can't carry.
    pub(crate) end: [u64; 2],
}

impl VersionReq {
    /// Rewrites each bound that is written as a date. `releases` are oldest first. The error is the
    /// text of a bound that names no release.
    pub(crate) fn translate_dates(&mut self, releases: &[Release]) -> Result<(), String> {
        if releases.is_empty() {
            return Ok(());
        }
        for clause in &mut self.clauses {
            if clause.looks_like_a_date() {
                clause.test =
                    translate(&clause.test, releases).ok_or_else(|| clause.text.clone())?;
            }
        }
        Ok(())
    }
}

fn translate(test: &Test, releases: &[Release]) -> Option<Test> {
    let date = |v: &Version| [v.part(0), v.part(1)];
    let month_after = |v: &Version| [v.part(0), v.part(1) + 1];
    let newest = releases.last()?;
    // The lowest version of any release from `v` on. Past the table, that is whatever comes next.
    let first = |v: &Version| {
        let release = releases.iter().find(|release| release.date >= date(v));
        Version::of(release.map_or(&newest.end, |release| &release.first))
    };
    // The version after those of all the releases before `end`.
    let past = |end: Date| {
        let release = releases.iter().rfind(|release| release.date < end);
        Version::of(release.map_or(&[0, 0], |release| &release.end))
    };
    let range = |start: &Version, end: &Version| {
        // `=24.11.0` ends within the month that it starts in.
        let end = date(end).max(month_after(start));
        releases
            .iter()
            .find(|release| (date(start)..end).contains(&release.date))?;
        Some((first(start), past(end)))
    };
    match test {
        Test::AtLeast(v) => Some(Test::AtLeast(first(v))),
        Test::Below(v) => Some(Test::Below(first(v))),
        Test::Above(v) => Some(Test::AtLeast(past(month_after(v)))),
        Test::AtMost(v) => Some(Test::Below(past(month_after(v)))),
        Test::Is(v) => range(v, v).map(|(start, end)| Test::Within(start, end)),
        Test::Within(v, end) => range(v, end).map(|(start, end)| Test::Within(start, end)),
        Test::IsNot(v) => range(v, v).map(|(start, end)| Test::Outside(start, end)),
        Test::Outside(v, end) => range(v, end).map(|(start, end)| Test::Outside(start, end)),
        Test::Spelled(_) => Some(test.clone()),
    }
}
