//! The rules that a set of installs must pass. Choosing, explaining, waiving and the command all
//! ask here.

use std::path::PathBuf;
use std::sync::Arc;

use super::obstacles::{can_be_on_run_path, link_obstacles, wrong_crate_setting};
use super::{Selection, Solver, Warning, gpu};
use crate::resolve::install::Install;
use crate::resolve::select::{Checks, Leniency, Purpose, Selected};
use crate::resolve::sources::{Held, variables};
use crate::spec::{GpuArchitecture, HEADERS, Kind, Sdk, sdk};
use crate::system::{
    Blame, BuiltFor, File, InstallSet, LoadPlan, Machine, Member, NeededSdk, Prediction, Reason,
    RunPath, loader,
};

/// What the rules make of a set.
pub(super) enum Verdict {
    /// It can't be judged until this SDK has an install, or is declared absent.
    Needs(NeededSdk),
    Refused(Vec<(Blame, Reason)>),
    Accepted(Arc<Selection>),
}

/// The faults of a set, sorted into those that count and those that are let through.
struct Faults<'a> {
    set: &'a [Arc<Selected>],
    standing: Vec<(Blame, Reason)>,
    waived: Vec<Warning>,
}

impl<'a> Faults<'a> {
    fn of(set: &'a [Arc<Selected>]) -> Self {
        Faults {
            set,
            standing: Vec::new(),
            waived: Vec::new(),
        }
    }

    /// Adds a fault that one member has by itself.
    fn add_own(&mut self, member: usize, reason: Reason) {
        if self.set[member].request.leniency != Leniency::Strict && reason.can_be_waived() {
            self.waived.push(Warning::new(member, reason));
        } else {
            self.standing.push((Blame::of(member), reason));
        }
    }

    /// Adds a fault of the members in `blame` together.
    fn add_shared(&mut self, blame: Blame, reason: Reason) {
        let is_lenient = |member: &usize| {
            blame.has(*member) && self.set[*member].request.leniency == Leniency::AllFaults
        };
        match (0..self.set.len()).find(is_lenient) {
            Some(member) if reason.can_be_waived() => {
                self.waived.push(Warning::new(member, reason))
            }
            _ => self.standing.push((blame, reason)),
        }
    }

    /// Adds the faults of one member that show without a walk: its own, and those that
    /// it has with an earlier member.
    fn add_plain_faults(&mut self, machine: &Machine, member: usize) {
        let selected = &self.set[member];
        let mut reasons = selected.faults.clone();
        if selected.request.purpose == Purpose::Link {
            reasons.extend(link_obstacles(&machine.target, selected, machine.settings));
            reasons.extend(wrong_crate_setting(machine, selected));
        }
        for reason in reasons {
            self.add_own(member, reason);
        }
        for (index, earlier) in self.set[..member].iter().enumerate() {
            if let Some(reason) = toolkit_clash(selected, earlier) {
                self.add_shared(Blame::of(member) | Blame::of(index), reason);
            }
        }
    }

    /// Adds what keeps the libraries of `plan` from running on a GPU of this architecture.
    fn add_missing_gpu_code(&mut self, plan: &LoadPlan, architecture: GpuArchitecture) {
        let builder = self.set.iter().position(|member| member.toolkit.is_some());
        let needs = gpu::needs(&gpu::used_by(self.set), &plan.libraries, gpu::Stage::Build);
        for reason in gpu::faults(needs, architecture) {
            let is_owner = |member: &Arc<Selected>| matches!(&reason, Reason::Gpu { sdk, .. } if *sdk == member.sdk());
            let owner = self.set.iter().position(is_owner);
            self.add_own(owner.or(builder).unwrap_or(0), reason);
        }
    }

    /// Adds what keeps one member's headers from including its toolkit's.
    fn add_borrowed_headers(&mut self, member: usize) {
        let selected = &self.set[member];
        let (Some(sdk), Some(borrowed)) = (selected.needs_headers_of(), selected.borrowed_header)
        else {
            return;
        };
        let not_found = Reason::MissingHeader {
            sdk,
            header: borrowed.header,
            included_by: Some(borrowed.included_by),
        };
        let Some(index) = self.set.iter().position(|other| other.sdk() == sdk) else {
            return self.add_own(member, not_found);
        };
        let toolkit = &self.set[index];
        let reasons = if toolkit.include_dirs.is_empty() {
            vec![not_found]
        } else {
            toolkit.missing_headers_for(selected.sdk())
        };
        for reason in reasons {
            self.add_shared(Blame::of(member) | Blame::of(index), reason);
        }
    }
}

impl Solver<'_> {
    /// Holds `set` against every rule. `absent` are SDKs that it is to do without.
    pub(super) fn judge(&self, set: &[Arc<Selected>], absent: &[&'static Sdk]) -> Verdict {
        let mut faults = Faults::of(set);
        for member in 0..set.len() {
            faults.add_plain_faults(self.machine, member);
        }
        // No install of a toolkit serves two SDKs that are built for different majors of it.
        let is_direct_sdk =
            |member: usize| set[member].request.is_direct() && !set[member].sdk().is_toolkit();
        let is_beyond_help = |(blame, reason): &(Blame, Reason)| {
            matches!(reason, Reason::Toolkit { .. })
                && (0..set.len()).all(|member| !blame.has(member) || is_direct_sdk(member))
        };
        if faults.standing.iter().any(is_beyond_help) {
            return Verdict::Refused(faults.standing);
        }
        if let Some(needed) = next_dependency(set, absent) {
            return Verdict::Needs(needed);
        }
        let prediction = match self.simulate(set, absent) {
            Ok(prediction) => prediction,
            Err(needed) => return Verdict::Needs(needed),
        };
        for (member, selected) in set.iter().enumerate() {
            faults.add_borrowed_headers(member);
            for why_unsafe in [Self::untrusted_file, Self::other_copy] {
                if let Some(reason) = why_unsafe(self, selected, &prediction.plan) {
                    faults.add_own(member, reason);
                }
            }
        }
        for (blame, reason) in [self.bad_run_dirs(set, &prediction), prediction.faults].concat() {
            faults.add_shared(blame, reason);
        }
        if let Some(architecture) = self.machine.settings.gpu {
            faults.add_missing_gpu_code(&prediction.plan, architecture);
        }
        let eager_plan = self.eager_plan(set).unwrap_or_else(|conflict| {
            let (blame, reason) = conflict.fault(set);
            faults.add_shared(blame, reason);
            None
        });
        if !faults.standing.is_empty() {
            return Verdict::Refused(faults.standing);
        }

        let mut selection = self.selection(set.to_vec(), prediction.plan);
        selection.eager_plan = eager_plan;
        let warnings = prediction.warnings.into_iter();
        selection.warnings = warnings
            .map(|(blame, reason)| Warning::new(blame.first(), reason))
            .collect();
        let mut selection = Arc::new(selection);
        // The caller's checks see only installs that fit otherwise.
        self.add_callers_faults(&selection, &mut faults);
        if !faults.standing.is_empty() {
            return Verdict::Refused(faults.standing);
        }
        Arc::make_mut(&mut selection).waived = faults.waived;
        Verdict::Accepted(selection)
    }

    /// What the loader would make of a program that uses `set`, and no install of the SDKs in `absent`.
    pub(super) fn simulate(
        &self,
        set: &[Arc<Selected>],
        absent: &[&'static Sdk],
    ) -> Result<Prediction, NeededSdk> {
        let as_member = |selected: &Arc<Selected>| selected.clone() as Arc<dyn Member>;
        loader::simulate(InstallSet {
            machine: self.machine,
            members: &Vec::from_iter(set.iter().map(as_member)),
            is_confined: &|sdk| variables::deciding(self.machine, sdk).is_some(),
            absent,
            earlier_run_path: &self.query.earlier_run_path,
            instead: &|name| self.instead(name, set),
        })
    }

    /// Checks the newest install of `set` against the others, without walking `DT_NEEDED`. Returns the
    /// members to blame for a conflict. This spares the search most of its walks.
    pub(super) fn quick_conflict(&self, set: &[Arc<Selected>]) -> Option<Blame> {
        let (new, earlier) = set.split_last()?;
        let mut faults = Faults::of(set);
        faults.add_plain_faults(self.machine, earlier.len());
        if let Some(blame) = faults.standing.iter().map(|(blame, _)| *blame).min() {
            return Some(blame);
        }
        if set
            .iter()
            .any(|member| member.request.leniency == Leniency::AllFaults)
        {
            return None;
        }
        let index = earlier
            .iter()
            .position(|other| self.shortfall(other, new) + self.shortfall(new, other) > 0)?;
        Some(Blame::of(index) | Blame::of(earlier.len()))
    }

    /// How many of the things that `user` needs of the SDK of `supplier` that install lacks.
    pub(super) fn shortfall(&self, user: &Selected, supplier: &Selected) -> usize {
        let needs = user.needs.iter().filter(|name| name.sdk == supplier.sdk());
        let libraries = needs.filter(|name| supplier.install.provide(self.machine, name).is_none());
        let lacks_headers =
            user.needs_headers_of() == Some(supplier.sdk()) && !supplier.has(HEADERS);
        libraries.count() + usize::from(lacks_headers)
    }

    /// A file that the program would use, and that another user may have put there: in a place that
    /// was guessed, or in a folder like `/tmp` around a place that was named.
    fn untrusted_file(&self, member: &Selected, plan: &LoadPlan) -> Option<Reason> {
        let install = &member.install;
        let place = if install.source.is_guess(&install.place) {
            &install.place
        } else {
            let mut dirs = [&install.root, &install.place].into_iter();
            dirs.find(|dir| self.machine.disk.is_public(dir))?
        };
        let mut paths = Vec::from_iter(plan.libraries.iter().map(|library| &library.file.found));
        paths.extend(member.files.iter().map(|file| &file.file.found));
        paths.extend(&member.include_dirs);
        paths.extend(member.compiler.as_ref().map(|(path, _)| path));
        paths.retain(|path| !path.starts_with(&install.place) || *place == install.place);
        let owner = |path: &&PathBuf| self.machine.disk.untrusted_owner(place, path);
        paths.iter().find_map(owner).map(Reason::Untrusted)
    }

    /// In a running program: a library of the member's SDK that the process holds, and of which the
    /// member would be a second copy. Only a release with another SONAME can be loaded beside it,
    /// and only if the request rules out the release that is held.
    fn other_copy(&self, member: &Selected, plan: &LoadPlan) -> Option<Reason> {
        let machine = self.machine;
        let request = &member.request;
        let held = self.catalog.sources.running.held(machine, member.sdk());
        let is_other_copy = |held: &Held| {
            let is_held = |file: &File| held.file.as_ref().is_some_and(|held| held.is(file));
            let mut files = plan.libraries.iter().map(|library| &library.file);
            if let Some(namesake) = files.find(|file| file.own_name() == held.name.name) {
                return !is_held(namesake);
            }
            let would_do = |file: File| {
                request.requirement.is_met_by(
                    Install::around(machine, member.sdk(), file)
                        .version
                        .as_ref(),
                )
            };
            let is_asked_for = request.is_direct() && request.kind() == Kind::Shared;
            held.name.is_main() && is_asked_for && held.file.clone().is_some_and(would_do)
        };
        let holds_this_install = held.iter().any(|held| {
            held.file
                .as_ref()
                .is_some_and(|file| file.is(&member.install.main))
        });
        let mut others = held
            .into_iter()
            .filter(|held| !(holds_this_install && held.name.is_main()));
        others
            .find(is_other_copy)
            .map(|held| Reason::AlreadyLoaded(held.path))
    }

    fn add_callers_faults(&self, selection: &Arc<Selection>, faults: &mut Faults) {
        let Some(check) = &self.query.check else {
            return;
        };
        for (member, selected) in selection.members.iter().enumerate() {
            if selected.request.checks == Checks::Callers {
                for problem in check(selection, member) {
                    faults.add_own(member, Reason::Other(problem));
                }
            }
        }
    }

    /// The folders that a linked program would have to name, and can't.
    fn bad_run_dirs(&self, set: &[Arc<Selected>], prediction: &Prediction) -> Vec<(Blame, Reason)> {
        let is_linked = |member: &Arc<Selected>| member.request.purpose == Purpose::Link;

        if self.machine.settings.run_path != RunPath::Absolute || !set.iter().any(is_linked) {
            return Vec::new();
        }
        let bad = prediction
            .named_dirs
            .iter()
            .filter(|(_, dir)| !can_be_on_run_path(self.machine.loader, dir));
        bad.map(|(blame, dir)| (*blame, Reason::BadRunDir(dir.clone())))
            .collect()
    }
}

/// An SDK that a member needs and the set lacks, with the first member that needs it.
fn next_dependency(set: &[Arc<Selected>], absent: &[&'static Sdk]) -> Option<NeededSdk> {
    let is_open =
        |sdk: &&'static Sdk| !absent.contains(sdk) && set.iter().all(|member| member.sdk() != *sdk);
    sdk::ALL.iter().copied().filter(is_open).find_map(|sdk| {
        let member = set.iter().position(|member| member.depends_on(sdk))?;
        Some(NeededSdk {
            sdk,
            by: Blame::of(member),
        })
    })
}

/// Why two installs can't be in one process, if they are for different majors of one toolkit.
pub(super) fn toolkit_clash(a: &Selected, b: &Selected) -> Option<Reason> {
    // If a member needs another major than the toolkit's, the walk names the libraries that it
    // lacks.
    let is_told_by_walk = |user: &Selected, toolkit: &Selected| {
        toolkit.sdk().is_toolkit() && user.install.toolkit.is_none() && !user.has_lazy_providers()
    };
    if is_told_by_walk(a, b) || is_told_by_walk(b, a) {
        return None;
    }
    let first = a.toolkit?;
    let other = b.toolkit?;
    if first.toolkit != other.toolkit || first.major == other.major {
        return None;
    }
    let built_for = |selected: &Selected, toolkit| BuiltFor {
        sdk: selected.sdk(),
        description: selected.install.describe(),
        toolkit,
    };
    Some(Reason::Toolkit {
        candidate: built_for(a, first),
        other: built_for(b, other),
    })
}
