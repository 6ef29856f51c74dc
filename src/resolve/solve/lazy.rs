//! What a program loads by itself, when it calls some of its SDKs through a jump table.

use std::sync::Arc;

use super::Solver;
use crate::resolve::select::Selected;
use crate::spec::{SdkLibraryName, sdk};
use crate::system::{Blame, LoadPlan, LoadedLibrary, Reason};

/// The member `user` loads the member `lazy` when the program starts.
pub(super) struct Conflict {
    user: usize,
    lazy: usize,
}

impl Conflict {
    pub(super) fn fault(&self, set: &[Arc<Selected>]) -> (Blame, Reason) {
        let reason = Reason::NotLazy {
            user: set[self.user].sdk(),
            lazy: set[self.lazy].sdk(),
        };
        (Blame::of(self.user) | Blame::of(self.lazy), reason)
    }
}

impl Solver<'_> {
    /// The load plan for the members of `set` that are linked as usual, and for what those need.
    /// `None` if that is all of them.
    pub(super) fn eager_plan(&self, set: &[Arc<Selected>]) -> Result<Option<LoadPlan>, Conflict> {
        if !set.iter().any(|member| member.has_jump_table()) {
            return Ok(None);
        }
        let is_eager =
            |index: &usize| set[*index].request.is_direct() && !set[*index].has_jump_table();
        let mut eager: Vec<usize> = (0..set.len()).filter(is_eager).collect();
        let mut visited = 0;
        while let Some(&user) = eager.get(visited) {
            visited += 1;
            for (index, other) in set.iter().enumerate() {
                let is_needed = set[user].needs.iter().any(|name| name.sdk == other.sdk());
                let is_opened = set[user]
                    .sdk()
                    .opened_by_name()
                    .any(|row| row.sdk == other.sdk());
                if other.has_jump_table() && is_needed {
                    return Err(Conflict { user, lazy: index });
                } else if !other.has_jump_table()
                    && (is_needed || is_opened)
                    && !eager.contains(&index)
                {
                    eager.push(index);
                }
            }
        }

        let members: Vec<Arc<Selected>> = eager.iter().map(|index| set[*index].clone()).collect();
        let mut absent = sdk::ALL.to_vec();
        absent.retain(|sdk| members.iter().all(|member| member.sdk() != *sdk));
        let mut plan = self.simulate(&members, &absent).unwrap_or_default().plan;
        // A run path may still lead to a lazy SDK's library.
        let lazy_owner = |library: &LoadedLibrary| {
            let sdk = SdkLibraryName::of(&library.location.name)?.sdk;
            set.iter()
                .position(|member| member.sdk() == sdk && member.has_jump_table())
        };
        if let Some(lazy) = plan.at_start().find_map(lazy_owner) {
            return Err(Conflict {
                user: eager[0],
                lazy,
            });
        }
        plan.libraries
            .retain(|library| lazy_owner(library).is_none());
        Ok(Some(plan))
    }
}
