//! Warnings where the release of a crate of bindings doesn't suit the install that was chosen.

use std::path::Path;

use super::{OnFailure, Solver};
use crate::formats::project::cargo;
use crate::formats::text_after;
use crate::resolve::select::Selected;
use crate::spec::{BINDINGS, Bindings, ProblemKind, Version, first_dotted};
use crate::system::Reason;

/// The release of the crate that a program was built with. The paths in its panic messages tell.
pub(crate) fn release_in(program: &Path, bindings: &Bindings) -> Option<Version> {
    let after = text_after(program, &format!("/{}-", bindings.package), &|after| {
        after.starts_with(char::is_numeric)
    })?;
    first_dotted(&after)?.parse().ok()
}

pub(super) fn warnings(solver: &Solver, selected: &Selected) -> Vec<Reason> {
    let (machine, install) = (solver.machine, &selected.install);
    let mut texts = Vec::new();
    for bindings in BINDINGS {
        if bindings.sdk != install.sdk || !selected.request.is_direct() {
            continue;
        }
        let running = solver.query.sources.running.module.as_deref();
        let root = machine
            .project_root()
            .filter(|root| machine.disk.has_trusted(root, "Cargo.lock"));
        let releases = match (running, root) {
            (Some(module), _) => Vec::from_iter(release_in(module, bindings)),
            (None, Some(root)) => {
                cargo::locked_releases(&root.join("Cargo.lock"), bindings.package)
            }
            (None, None) => Vec::new(),
        };
        let Some(installed) = &install.version else {
            continue;
        };
        // A view chooses the crate's feature, and a running program has been built with one.
        let is_settled = running.is_some() || solver.query.on_failure == OnFailure::NoBuild;
        for release in releases {
            let newest = bindings
                .behind(&release, installed)
                .filter(|newest| !is_settled || newest.part(0) < installed.part(0));
            texts.extend(newest.map(|newest| bindings.too_old(&release, &newest, installed)));
            let eager = &bindings.eager;
            if let Some(text) = bindings.would_panic(&release) {
                let library = install.shared(machine, eager.stem).into_iter().next();
                let has = library.and_then(|file| machine.has_export(&file, eager.function));
                if installed.part(0) == eager.sdk_major && has == Some(false) {
                    texts.push(text);
                }
            }
        }
    }
    texts
        .into_iter()
        .map(|text| Reason::other(ProblemKind::Version, text))
        .collect()
}
