//! What would make a failed requirement fit on this machine.

mod commands;

use std::ops::ControlFlow;

use super::catalog::Reach;
use super::explain::Review;
use super::install::{Install, Owned};
use super::reason::Reason;
use super::{Choice, Goal, Refusal, Resolver};
use crate::sdk::{self, HEADERS, Order, STATIC, Sdk};
use crate::text::{push_new, show};
use crate::{Version, VersionReq};
use commands::Installer;

/// An SDK that must be installed, or added to.
struct Lack {
    sdk: &'static Sdk,
    /// The version of the install that only lacks `extras`.
    present: Option<Version>,
    extras: Vec<&'static str>,
    bounds: VersionReq,
}

/// What stands between the nearest candidate and success.
#[derive(Default)]
struct Repair {
    lacks: Vec<Lack>,
    /// The toolkit major that its libraries were built for.
    toolkit: Option<u64>,
    /// What no package of an SDK would bring.
    other: Vec<String>,
}

pub(super) fn suggest(
    resolver: &Resolver,
    goal: &Goal,
    choice: &Choice,
    review: &Review,
    variable: Option<&str>,
) -> Vec<String> {
    let (search, sdk) = (resolver.search, goal.sdk());
    let mut fixes = Vec::new();
    let is_blocked = |refusal: &Refusal| {
        refusal
            .reasons
            .iter()
            .all(|reason| matches!(reason, Reason::Taken(_)))
    };
    let has_earlier = goal.only.is_some()
        || choice
            .members
            .iter()
            .any(|member| member.goal.only.is_some());
    if review.refusals.iter().any(is_blocked)
        || has_earlier && !review.refusals.is_empty() && fits_afresh(resolver, goal, choice)
    {
        fixes.push(
            "ask for these SDKs in one call of `link_all`, which chooses them together".to_owned(),
        );
    }
    if let (Some(variable), Some((fitting, index))) = (variable, review.fitting.first()) {
        fixes.push(commands::set(
            variable,
            &fitting.members[*index].install.root,
        ));
    }

    let nearest = review
        .refusals
        .iter()
        .find_map(|refusal| Some((refusal.install.as_ref()?, repair(refusal, goal)?)));
    let Some((install, repair)) = nearest else {
        return [fixes, afresh(resolver, goal, choice, variable)].concat();
    };
    let toolkit = repair.toolkit.or(install.toolkit.map(|(_, major)| major));
    let toolkit = toolkit.or_else(|| toolkit_here(resolver, sdk, choice));
    let is_own = repair.lacks.iter().any(|lack| lack.sdk == sdk);
    let mut installers = Vec::from_iter(Installer::of(search, install));
    if !is_own {
        installers.extend(Installer::active(search));
    }
    // A variable that is set keeps new packages from being seen.
    let hidden = repair
        .lacks
        .iter()
        .filter(|lack| lack.present.is_none() && lack.sdk != sdk);
    let variables: Vec<String> = hidden
        .filter_map(|lack| resolver.deciding_variable(lack.sdk))
        .collect();
    match installers
        .iter()
        .find_map(|installer| command(resolver, installer, &repair.lacks, toolkit))
    {
        Some(command) => fixes.push(commands::without(&variables, command)),
        // What can't be added to may be replaced.
        None if is_own => fixes.extend(anew(resolver, goal, choice, variable).0),
        None => {}
    }
    fixes.extend(
        repair
            .lacks
            .iter()
            .map(|lack| by_hand(lack, toolkit, variable.filter(|_| lack.sdk == sdk))),
    );
    fixes.extend(repair.other);
    fixes
}

fn afresh(
    resolver: &Resolver,
    goal: &Goal,
    choice: &Choice,
    variable: Option<&str>,
) -> Vec<String> {
    let (command, by_hand) = anew(resolver, goal, choice, variable);
    // Someone who has set a variable more likely mistyped it than lacks the SDK.
    if variable.is_some() {
        [Some(by_hand), command]
    } else {
        [command, Some(by_hand)]
    }
    .into_iter()
    .flatten()
    .collect()
}

/// How to get a whole new install: by a command, if one is known, and by hand.
fn anew(
    resolver: &Resolver,
    goal: &Goal,
    choice: &Choice,
    variable: Option<&str>,
) -> (Option<String>, String) {
    let (search, sdk) = (resolver.search, goal.sdk());
    let required = goal
        .requirement
        .extras
        .iter()
        .filter(|extra| !extra.optional)
        .map(|extra| extra.name);
    let mut lacks = vec![Lack {
        sdk,
        present: None,
        extras: required.collect(),
        bounds: goal.requirement.bounds.clone(),
    }];
    let toolkit = toolkit_here(resolver, sdk, choice);
    // Its headers include the toolkit's, which its packages don't bring.
    if let Some(sdk) = sdk
        .toolkit
        .filter(|_| toolkit.is_none() && lacks[0].extras.contains(&HEADERS))
    {
        lacks.push(Lack {
            sdk,
            present: None,
            extras: vec![HEADERS],
            bounds: VersionReq::default(),
        });
    }
    let mut installers = Installer::active(search)
        .into_iter()
        .chain(Installer::fresh(search));
    let command = installers.find_map(|installer| command(resolver, &installer, &lacks, toolkit));
    let variables = Vec::from_iter(variable.map(str::to_owned));
    (
        command.map(|command| commands::without(&variables, command)),
        by_hand(&lacks[0], toolkit, variable),
    )
}

/// Whether all would fit if the earlier calls had not settled on their installs.
fn fits_afresh(resolver: &Resolver, goal: &Goal, choice: &Choice) -> bool {
    let earlier = choice
        .members
        .iter()
        .map(|member| &member.goal)
        .filter(|g| g.is_asked && g.sdk() != goal.sdk());
    let goals: Vec<Goal> = earlier
        .chain([goal])
        .map(|goal| Goal {
            only: None,
            ..goal.clone()
        })
        .collect();
    resolver.solve(&goals, Reach::Normal).is_some()
}

/// `None` if the install itself is wrong.
fn repair(refusal: &Refusal, goal: &Goal) -> Option<Repair> {
    let install = refusal.install.as_ref()?;
    let mut repair = Repair::default();
    for reason in &refusal.reasons {
        match reason {
            Reason::MissingPart { extra, .. } if !extra.is_empty() => repair.add(install, extra),
            Reason::MissingHeader {
                wanted_by: Some(_), ..
            } if install.sdk.toolkit.is_some() => {
                let toolkit = install.sdk.toolkit?;
                match refusal.set.iter().find(|member| member.sdk() == toolkit) {
                    Some(member) => repair.add(&member.install, HEADERS),
                    None => push_new(&mut repair.lack(toolkit).extras, HEADERS),
                }
            }
            Reason::MissingHeader { .. } => repair.add(install, HEADERS),
            Reason::NoHeaderAt { variable, header } => {
                repair.other.push(format!(
                    "set {variable} to the folder that has {header}, or unset it"
                ));
            }
            Reason::HeaderVersion { library, .. } => {
                let (variable, title) = (install.sdk.variable("INCLUDE"), install.sdk.title);
                repair.other.push(format!(
                    "set {variable} to the headers of {title} {library}"
                ));
            }
            Reason::Gap { chain, sdk, .. } if *sdk != install.sdk => {
                let owned = Owned::of(chain.last())?;
                let member = refusal.set.iter().find(|member| member.sdk() == *sdk);
                let toolkit = owned
                    .part
                    .zip(owned.number)
                    .and_then(|(part, number)| part.toolkit_of(number));
                repair.toolkit = repair.toolkit.or(toolkit);
                let is_own = |install: &Install| {
                    !owned.is_main() && !install.is_foreign(owned.part, owned.number)
                };
                let lack = repair.lack(sdk);
                match member.filter(|member| is_own(&member.install) && owned.part.is_some()) {
                    Some(member) => lack.present = member.install.version.clone(),
                    None => {
                        let major = toolkit.or(owned.number.filter(|_| !sdk.is_toolkit()));
                        let bounds =
                            major.map(|major| VersionReq::between(&[major], Some(&[major + 1])));
                        lack.bounds = lack.bounds.and(&bounds.unwrap_or_default());
                    }
                }
                lack.extras.extend(
                    owned
                        .part
                        .map(|part| part.extra)
                        .filter(|extra| !extra.is_empty()),
                );
            }
            Reason::Missing { chain, .. } => repair.other.push(format!(
                "install the package that has {}, or put that file in {}",
                chain.last(),
                show(install.main.dir())
            )),
            Reason::Toolkit {
                toolkit,
                own,
                other,
            } if own.0 != install.describe() && !install.sdk.is_toolkit() => {
                let member = refusal
                    .set
                    .iter()
                    .find(|member| member.install.describe() == own.0)?;
                let bounds = member
                    .install
                    .major()
                    .map(|major| VersionReq::between(&[major], Some(&[major + 1])));
                repair.toolkit = Some(other.1);
                repair.lack(member.sdk()).bounds = bounds
                    .filter(|_| member.sdk() != *toolkit)
                    .unwrap_or_default();
            }
            _ => return None,
        }
    }
    let mut toolkits = refusal
        .set
        .iter()
        .filter_map(|member| member.install.toolkit.filter(|_| member.sdk().is_toolkit()));
    repair.toolkit = repair.toolkit.or(toolkits.next().map(|(_, major)| major));
    for lack in repair
        .lacks
        .iter_mut()
        .filter(|lack| lack.sdk == goal.sdk())
    {
        lack.bounds = lack.bounds.and(&goal.requirement.bounds);
    }
    Some(repair)
}

impl Repair {
    fn lack(&mut self, sdk: &'static Sdk) -> &mut Lack {
        let at = self
            .lacks
            .iter()
            .position(|lack| lack.sdk == sdk)
            .unwrap_or_else(|| {
                self.lacks.push(Lack {
                    sdk,
                    present: None,
                    extras: Vec::new(),
                    bounds: VersionReq::default(),
                });
                self.lacks.len() - 1
            });
        &mut self.lacks[at]
    }

    fn add(&mut self, install: &Install, extra: &'static str) {
        let lack = self.lack(install.sdk);
        lack.present = install.version.clone();
        push_new(&mut lack.extras, extra);
        if install.main.binary.kind != crate::inspect::Kind::Shared {
            push_new(&mut lack.extras, STATIC);
        }
    }
}

/// The major version of the toolkit that was chosen, or else that is here.
fn toolkit_here(resolver: &Resolver, of: &'static Sdk, choice: &Choice) -> Option<u64> {
    let mut chosen = choice
        .members
        .iter()
        .filter_map(|member| member.install.toolkit);
    let mut major = chosen.next().map(|(_, major)| major);
    let is_concerned = of.toolkit.is_some() || of.extras.iter().any(|part| part.is_provider());
    if let Some(toolkit) = sdk::ALL
        .iter()
        .find(|sdk| sdk.is_toolkit())
        .filter(|_| is_concerned && major.is_none())
    {
        resolver.each(
            &Goal::companion(toolkit),
            &[],
            Reach::Normal,
            &mut |candidate| {
                major = candidate
                    .install
                    .as_ref()
                    .ok()
                    .and_then(|install| install.major());
                if major.is_some() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            },
        );
    }
    major
}

/// One command for all that is lacking, if the packages for all of it are known.
fn command(
    resolver: &Resolver,
    installer: &Installer,
    lacks: &[Lack],
    toolkit: Option<u64>,
) -> Option<String> {
    let uses_driver = |lack: &Lack| {
        let has_provider = lack
            .extras
            .iter()
            .filter_map(|extra| lack.sdk.part(extra))
            .any(|part| part.is_provider());
        lack.sdk.driver.is_some() || lack.sdk.toolkit.is_some() || has_provider
    };
    let driver = sdk::ALL
        .iter()
        .find_map(|sdk| sdk.driver)
        .filter(|_| toolkit.is_none() && lacks.iter().any(uses_driver));
    let ceiling = driver
        .and_then(|driver| resolver.search.driver(driver, true)?.ceiling)
        .map(|ceiling| ceiling.part(0));
    let target = &resolver.search.target;
    let (manager, platform) = (installer.manager(), (target.os, target.machine.arch));
    let mut packages = Vec::new();
    for Lack {
        sdk,
        present,
        extras,
        bounds,
    } in lacks
    {
        let order = Order {
            manager,
            platform,
            present: present.as_ref(),
            extras,
            bounds,
            toolkit,
            ceiling,
        };
        let more = Some((sdk.packages)(&order)).filter(|more| !more.is_empty())?;
        packages.extend(more.into_iter().map(|package| (*sdk, package)));
    }
    installer
        .command(resolver.search, &packages)
        .filter(|_| !lacks.is_empty())
}

fn by_hand(lack: &Lack, toolkit: Option<u64>, variable: Option<&str>) -> String {
    let sdk = lack.sdk;
    if let (Some(version), [HEADERS]) = (&lack.present, &lack.extras[..]) {
        return format!(
            "set {} to the headers of {} {version}",
            sdk.variable("INCLUDE"),
            sdk.title
        );
    }
    let mut text = format!(
        "set {} to an install of {}",
        variable.map_or_else(|| sdk.variable("ROOT"), str::to_owned),
        sdk.title
    );
    if !lack.bounds.is_any() {
        text += &format!(" {}", lack.bounds);
    }
    if let Some((toolkit, major)) = sdk.toolkit.zip(toolkit) {
        text += &format!(" for {} {major}", toolkit.title);
    }
    if !lack.extras.is_empty() {
        text += &format!(" that has {}", lack.extras.join(", "));
    }
    text
}
