//! Which members of a set a fault comes from.

use std::ops::{BitOr, BitOrAssign};

/// A set of members, by their places in the list of selected installs. The search tries other
/// installs only for those that are to blame. A set that has later members sorts later.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Blame(u128);

impl Blame {
    /// How many members a call may ask for. The rest of the bits are for their dependencies.
    pub(crate) const MAX_REQUESTS: usize = 100;

    pub(crate) const NOBODY: Blame = Blame(0);

    pub(crate) fn of(member: usize) -> Blame {
        Blame(1 << member)
    }

    pub(crate) fn has(self, member: usize) -> bool {
        self.0 & (1 << member) != 0
    }

    pub(crate) fn without(self, member: usize) -> Blame {
        Blame(self.0 & !(1 << member))
    }

    /// The earliest member, or 0 if there is none.
    pub(crate) fn first(self) -> usize {
        (self.0.trailing_zeros() % u128::BITS) as usize
    }
}

impl BitOr for Blame {
    type Output = Blame;

    fn bitor(self, other: Blame) -> Blame {
        Blame(self.0 | other.0)
    }
}

impl BitOrAssign for Blame {
    fn bitor_assign(&mut self, other: Blame) {
        self.0 |= other.0;
    }
}
