//! How a link stub gets past `--as-needed`, which drops a library that serves no undefined symbol.
//!
//! An object refers to a symbol that only this stub has: the keeper. The linker takes the first
//! library that has a symbol, so no two stubs in a program may share a keeper, whichever crates
//! wrote them. Yet the loader must find it, and the real library may have no symbol to spare.
//!
//! So the keeper is called `abort@<the stub's SONAME>@`. GNU ld, LLD and mold match it by that whole
//! name, and write only what precedes the first `@` into the program. The loader finds `abort` in
//! any C library. The last `@` keeps GNU ld from asking for a version of that name.

use super::anchor;
use super::ar::{self, Member};
use crate::formats::Binary;

/// The symbols that keep one link stub.
pub(crate) struct Keeper {
    /// What the program refers to.
    pub(crate) symbol: String,
    /// What keeps the stub under gold; see [`Keeper::archive_for_gold`].
    pub(crate) symbol_for_gold: String,
}

impl Keeper {
    pub(crate) fn of(soname: &str) -> Keeper {
        // `@@` would mark a default version, and the name would be plain `abort`.
        let unique = soname.replace('%', "%25").replace('@', "%40");
        Keeper {
            symbol: format!("abort@{unique}@"),
            symbol_for_gold: format!("mlfind.keep.{unique}"),
        }
    }

    /// An archive that follows the stub, and that only gold takes anything from.
    ///
    /// gold reads the keeper as a version of `abort`, which the stub lacks, and so takes the first
    /// member. That refers to the stub's other symbol, which is enough for gold to keep the stub.
    /// The second member then defines that symbol, so that the loader is never asked for it.
    pub(crate) fn archive_for_gold(&self, like: &Binary) -> Vec<u8> {
        let first = [self.symbol.clone()];
        let second = [
            self.symbol_for_gold.clone(),
            format!("{}.end", self.symbol_for_gold),
        ];
        ar::gnu(&[
            Member {
                name: "refer.o".to_owned(),
                contents: anchor::pointers(like, &first, &second, 0, None),
                symbols: first.to_vec(),
            },
            Member {
                name: "define.o".to_owned(),
                contents: anchor::pointers(like, &second, &[], 0, None),
                symbols: second[1..].to_vec(),
            },
        ])
    }
}
