//! Why an SDK can't be loaded, for a customer: what is needed and what was found, and no word of
//! the tools that build programs.

use crate::resolve::install::catalog::Reach;
use crate::resolve::solve::{Refusal, Solver, Unmet};
use crate::resolve::sources::Source;
use crate::spec::sdk::SdkLibraryName;
use crate::spec::text::{push_new, show};
use crate::system::reason::Reason;

/// How many installs a sentence names.
const MAX_INSTALLS: usize = 3;

/// A sentence on a request that can't be met, and whether any install of its SDK was found. `major`
/// is the version that the program was built against.
pub(super) fn why_unmet(solver: &Solver, unmet: &Unmet, major: Option<u64>) -> (String, bool) {
    let sdk = unmet.request.sdk();
    let mut refusals = solver
        .review(&unmet.request, &unmet.beside, Reach::BUILD)
        .refusals;
    let source = |refusal: &Refusal| refusal.install.as_ref().map(|install| install.source);
    // No other install can replace one that the process holds.
    if refusals
        .iter()
        .any(|refusal| source(refusal) == Some(Source::Process))
    {
        refusals.retain(|refusal| source(refusal) == Some(Source::Process));
    }
    let is_other_major = |refusal: &Refusal| {
        refusal
            .reasons
            .iter()
            .any(|reason| matches!(reason, Reason::Version { .. }))
    };
    let wanted = match major {
        Some(major) => format!("{} {major}", sdk.title),
        None => sdk.title.to_owned(),
    };

    let mut others = Vec::new();
    let mut damaged = Vec::new();
    for refusal in &refusals {
        match (&refusal.install, &refusal.reasons[..]) {
            (Some(install), _) if is_other_major(refusal) => {
                push_new(&mut others, install.describe())
            }
            (Some(install), reasons) => {
                let mut each = Vec::new();
                for reason in reasons {
                    push_new(&mut each, plainly(reason));
                }
                if sdk.has_providers() {
                    return (each.join("; "), true);
                }
                return (
                    format!(
                        "{} is incomplete or unfit: {}",
                        install.describe(),
                        each.join("; ")
                    ),
                    true,
                );
            }
            (None, [reason @ (Reason::Unreadable(..) | Reason::WrongTarget { .. })]) => {
                push_new(&mut damaged, reason.to_string())
            }
            (None, _) => {}
        }
    }
    others.truncate(MAX_INSTALLS);
    let mut sentence = match &others[..] {
        [] => format!("{wanted} was not found"),
        _ => format!(
            "{wanted} is needed, but there is only {}",
            others.join(", and ")
        ),
    };
    for reason in damaged
        .into_iter()
        .chain(
            solver
                .machine
                .disk
                .passed_over()
                .iter()
                .map(ToString::to_string),
        )
        .take(MAX_INSTALLS)
    {
        sentence += &format!("; {reason}");
    }
    if let Some((variable, refusal)) = solver.catalog.deciding_variable(sdk).zip(refusals.first()) {
        sentence += &format!(
            "; {variable} is set, so only {} counts",
            show(&refusal.path)
        );
    }
    (sentence, !others.is_empty())
}

/// A reason, without the words of a requirement.
fn plainly(reason: &Reason) -> String {
    match reason {
        Reason::MissingPart { file, .. } => format!("the file {file} is missing"),
        Reason::MissingSdkLibrary { chain, sdk, found } => {
            let name = SdkLibraryName::of(chain.last());
            let major = name.and_then(|name| {
                if sdk.is_toolkit() {
                    name.toolkit_major()
                } else {
                    name.number
                }
            });
            let wanted = format!(
                "{}{}",
                sdk.title,
                major.map(|major| format!(" {major}")).unwrap_or_default()
            );
            match &found[..] {
                [] => format!(
                    "{} was not found",
                    if sdk.is_toolkit() { sdk.title } else { &wanted }
                ),
                _ => format!(
                    "{} of {wanted} is needed, but there is only {}",
                    chain.last(),
                    found.join(", and ")
                ),
            }
        }
        Reason::NotBuiltWith { file, .. } => format!("{} is a build for the CPU", show(file)),
        _ => reason.to_string(),
    }
}
