//! Translates bounds on dated releases (24.11) into bounds on the version that the files carry.

use super::clause::Test;
use super::{Version, VersionReq};
use crate::Error;
use crate::sdk::{Release, Sdk};

pub(super) fn translate(sdk: &Sdk, bounds: &mut VersionReq) -> Result<(), Error> {
    let table = sdk.versions.releases;
    let Some(newest) = table.last() else {
        return Ok(());
    };
    let date = |v: &Version| [v.part(0), v.part(1)];
    let month_after = |v: &Version| [v.part(0), v.part(1) + 1];
    // The lowest version of any release from `v` on. Past the table, that is whatever comes next.
    let first = |v: &Version| {
        Version::of(
            table
                .iter()
                .find(|r| r.date >= date(v))
                .map_or(&newest.end, |r| &r.first),
        )
    };
    // The version after those of all the releases before `end`.
    let past = |end: [u64; 2]| {
        Version::of(
            table
                .iter()
                .rfind(|r| r.date < end)
                .map_or(&[0, 0], |r: &Release| &r.end),
        )
    };

    for clause in bounds
        .clauses
        .iter_mut()
        .filter(|clause| clause.looks_like_a_date())
    {
        let range = |start: &Version, end: [u64; 2]| {
            if table.iter().any(|r| (date(start)..end).contains(&r.date)) {
                return Ok((first(start), past(end)));
            }
            let [year, month] = newest.date;
            Err(Error::invalid(format!(
                "`{}` names no {} release that mlfind knows (the newest is {year}.{month:02}); \
                 bound the version in its header instead, as in `{}>={}`",
                clause.text, sdk.title, sdk.name, newest.first[0],
            )))
        };
        // `=24.11.0` ends within the month that it starts in.
        let end_of = |start: &Version, end: &Version| date(end).max(month_after(start));
        clause.test = match &clause.test {
            Test::AtLeast(v) => Test::AtLeast(first(v)),
            Test::Below(v) => Test::Below(first(v)),
            Test::Above(v) => Test::AtLeast(past(month_after(v))),
            Test::AtMost(v) => Test::Below(past(month_after(v))),
            Test::Is(v) => range(v, month_after(v)).map(|(start, end)| Test::Within(start, end))?,
            Test::Within(v, end) => {
                range(v, end_of(v, end)).map(|(start, end)| Test::Within(start, end))?
            }
            Test::IsNot(v) => {
                range(v, month_after(v)).map(|(start, end)| Test::Outside(start, end))?
            }
            Test::Outside(v, end) => {
                range(v, end_of(v, end)).map(|(start, end)| Test::Outside(start, end))?
            }
            Test::Spelled(_) => continue,
        };
    }
    Ok(())
}
