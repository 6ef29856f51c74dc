//! The wheels that `mlfind lock` must add to a set. They come from the same rows as the fixes.

use super::installer::bounds_for;
use super::offers;
use super::repair::{Lack, Repair};
use crate::formats::project::normalized;
use crate::resolve::{Reach, Request, Resolution};
use crate::spec::{Gap, Manager, Sdk, quote};
use crate::system::{Machine, Reason};

/// A wheel to ask the resolver for.
#[derive(Clone, PartialEq)]
pub(crate) struct Wheel {
    pub(crate) sdk: &'static Sdk,
    pub(crate) name: String,
    /// As pip writes them.
    pub(crate) bounds: String,
}

/// The wheels that the first unmet request lacks. With none unmet, those of the libraries that some
/// programs open. The error is for what no wheel has.
pub(crate) fn lacking(resolution: &Resolution) -> Result<Vec<Wheel>, String> {
    let Resolution {
        solver,
        selection,
        unmet,
    } = resolution;
    let mut wanted = Vec::new();
    if let Some(unmet) = unmet.first() {
        let request = &unmet.request;
        let review = solver.review(request, &unmet.beside, Reach::BUILD);
        let mut members = unmet.beside.members.iter();
        let in_set = members
            .find_map(|member| member.toolkit)
            .or_else(|| offers::toolkit_for_all(solver, request, Manager::Pip));
        match review.refusals.iter().find_map(Repair::of) {
            Some(repair) => wanted.push((request, repair.toolkit.or(in_set), repair.lacks)),
            None if review
                .refusals
                .iter()
                .all(|refusal| refusal.install.is_none()) =>
            {
                wanted.push((request, in_set, vec![Lack::of(request)]))
            }
            None => {}
        }
    }
    if unmet.is_empty() {
        for warning in &selection.warnings {
            let (member, reason) = (
                &selection.members[warning.member],
                &warning.diagnostic.reason,
            );
            if let Reason::MissingOpened { .. } = reason {
                let repair = Repair::of_reasons(
                    &member.install,
                    &selection.members,
                    std::slice::from_ref(reason),
                );
                wanted.extend(repair.map(|repair| (&member.request, repair.toolkit, repair.lacks)));
            }
        }
    }

    let mut wheels = Vec::new();
    for (request, toolkit, lacks) in wanted {
        for lack in &lacks {
            let packages = offers::wheels(solver.machine, request, lack, toolkit);
            if packages.is_empty() && !unmet.is_empty() {
                return Err(no_wheel(solver.machine, request, lack));
            }
            wheels.extend(packages.iter().map(|package| {
                Wheel {
                    sdk: lack.sdk,
                    name: normalized(&package.name),
                    bounds: bounds_for(lack.sdk, package)
                        .unwrap_or_default()
                        .and(&package.usable)
                        .to_string(),
                }
            }));
        }
    }
    Ok(wheels)
}

fn no_wheel(machine: &Machine, request: &Request, lack: &Lack) -> String {
    match offers::gap(machine, request, std::slice::from_ref(lack)) {
        Some(Gap::Anywhere(why) | Gap::InWheels(why)) => why,
        None => format!(
            "no wheel has {} for {}\n  fix: lock its maker's archive: mlfind lock {} --url URL",
            request.requirement,
            machine.target.triple,
            quote(&request.requirement.to_string())
        ),
    }
}
