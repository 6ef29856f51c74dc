//! The one shape of every failure.

use super::explain::Review;
use super::reason::Reason;
use super::{Goal, Refusal};
use crate::search::Search;
use crate::text::{one_line, push_new, show};
use crate::{Error, ErrorKind};

/// `probe --all` shows the rest.
const MOST_REFUSALS: usize = 12;

pub(super) fn error(
    search: &Search,
    goal: &Goal,
    review: &Review,
    variable: Option<&str>,
    fixes: &[String],
) -> Error {
    let mut lines = vec![format!(
        "no {} fits {}",
        goal.requirement, search.target.triple
    )];
    for refusal in review.refusals.iter().take(MOST_REFUSALS) {
        lines.push(format!("  refused {}", refusal.heading()));
        lines.extend(refusal.reasons.iter().map(|reason| format!("    {reason}")));
    }
    if let Some(more @ 1..) = review.refusals.len().checked_sub(MOST_REFUSALS) {
        lines.push(format!("  and {more} more"));
    }

    let mut searched = Vec::new();
    for label in review.searched.iter().filter(|label| {
        review
            .refusals
            .iter()
            .all(|refusal| refusal.label != **label)
    }) {
        push_new(&mut searched, label.as_str());
    }
    match variable {
        Some(variable) => lines.push(format!("  {variable} is set, so no other place counts")),
        None if searched.is_empty() => {}
        None if review.refusals.is_empty() => {
            lines.push(format!("  searched: {}", searched.join(", ")))
        }
        None => lines.push(format!("  also searched: {}", searched.join(", "))),
    }
    for (choice, index) in review.fitting.iter().take(MOST_REFUSALS) {
        let install = &choice.members[*index].install;
        lines.push(format!(
            "  would fit: {} ({})",
            install.describe(),
            install.label
        ));
    }
    lines.extend(
        search
            .notes
            .borrow()
            .iter()
            .map(|note| format!("  note: {note}")),
    );
    for (index, fix) in fixes.iter().enumerate() {
        lines.push(format!(
            "  {}: {fix}",
            if index == 0 { "fix" } else { " or" }
        ));
    }

    let is_library = |refusal: &Refusal| {
        refusal.install.is_some()
            || refusal
                .reasons
                .iter()
                .any(|reason| matches!(reason, Reason::WrongTarget { .. }))
    };
    let kind = if review.refusals.iter().any(is_library) {
        ErrorKind::Incompatible
    } else {
        ErrorKind::NotFound
    };
    Error::new(
        kind,
        lines
            .iter()
            .map(|line| one_line(line))
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

impl Refusal {
    fn heading(&self) -> String {
        let what = match self
            .install
            .as_ref()
            .map(|install| (&install.version, show(&install.root)))
        {
            Some((Some(version), root)) => format!("{version} in {root}"),
            Some((None, root)) => format!("an unknown version in {root}"),
            None => show(&self.path),
        };
        format!("{what} ({})", self.label)
    }
}
