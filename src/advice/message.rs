//! The one shape of every failure: what was asked, each refusal, and where else mlfind looked.

use super::Diagnosis;
use crate::resolve::{OnFailure, Purpose, Refusal};
use crate::spec::{Error, ErrorKind, one_line, push_new, show};
use crate::system::{DEFER, Reason};

/// `mlfind --all` shows the rest.
const MAX_REFUSALS: usize = 12;

/// The message, up to its fixes.
pub(super) fn error(diagnosis: &Diagnosis) -> Error {
    let machine = diagnosis.solver.machine;
    let review = &diagnosis.review;
    let (sdk, triple) = (diagnosis.request.sdk(), &machine.target.triple);
    let mut lines = vec![if sdk.is_custom {
        format!("{} would not load on {triple}", sdk.title)
    } else {
        format!("no {} fits {triple}", diagnosis.request.requirement)
    }];
    let models = diagnosis.models();
    lines.extend(models.filter_map(|model| Some(format!("  because {}", model.why_bound()?))));
    for refusal in review.refusals.iter().take(MAX_REFUSALS) {
        lines.push(format!(
            "  refused {} ({})",
            subject(refusal),
            refusal.label
        ));
        lines.extend(refusal.reasons.iter().map(|reason| format!("    {reason}")));
    }
    if review.refusals.len() > MAX_REFUSALS {
        lines.push(format!(
            "  and {} more",
            review.refusals.len() - MAX_REFUSALS
        ));
    }
    lines.extend(where_else(diagnosis));
    for (selection, index) in review.fitting.iter().take(MAX_REFUSALS) {
        let install = &selection.members[*index].install;
        lines.push(format!(
            "  would fit: {} ({})",
            install.describe(),
            install.label
        ));
    }
    lines.extend(machine.notes().iter().map(|note| format!("  note: {note}")));

    let can_defer = diagnosis.request.purpose == Purpose::Link
        && diagnosis.solver.query.on_failure != OnFailure::NoBuild;
    if can_defer && !machine.settings.defers {
        lines.push(format!(
            "  note: {DEFER}=1 lets check and clippy pass without it"
        ));
    }

    let kind = if review.refusals.iter().any(is_a_library) {
        ErrorKind::Incompatible
    } else {
        ErrorKind::NotFound
    };
    let lines: Vec<String> = lines.iter().map(|line| one_line(line)).collect();
    Error::new(kind, lines.join("\n"))
}

fn subject(refusal: &Refusal) -> String {
    let Some(install) = &refusal.install else {
        return show(&refusal.path);
    };
    match &install.version {
        Some(version) => format!("{version} in {}", show(&install.root)),
        None if install.sdk.is_custom => show(&install.main.found),
        None => format!("an unknown version in {}", show(&install.root)),
    }
}

/// The line about the places that had nothing to refuse.
fn where_else(diagnosis: &Diagnosis) -> Option<String> {
    if let Some(variable) = &diagnosis.variable {
        return Some(format!("  {variable} is set, so no other place counts"));
    }
    if super::lock::is_final(diagnosis) {
        let is_trial = diagnosis.solver.catalog.sources.trial.is_some();
        return (!is_trial)
            .then(|| "  the project's mlfind.lock has it, so no other place counts".to_owned());
    }
    if let Some(pin) = diagnosis.solver.machine.pin_of(diagnosis.request.sdk()) {
        return Some(format!(
            "  the project pins {}, so only its environment counts",
            pin.name
        ));
    }
    let review = &diagnosis.review;
    let mut labels = Vec::new();
    for label in &review.searched {
        if review
            .refusals
            .iter()
            .all(|refusal| refusal.label != *label)
        {
            push_new(&mut labels, label.as_str());
        }
    }
    if labels.is_empty() {
        return None;
    }
    let also = if review.refusals.is_empty() {
        ""
    } else {
        "also "
    };
    Some(format!("  {also}searched: {}", labels.join(", ")))
}

fn is_a_library(refusal: &Refusal) -> bool {
    refusal.install.is_some()
        || refusal
            .reasons
            .iter()
            .any(|reason| matches!(reason, Reason::WrongTarget { .. }))
}
