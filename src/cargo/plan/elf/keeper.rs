//! The symbol that a program refers to only so that `--as-needed` keeps a link stub.
//!
//! - The stub has it with no version, so it must be no versioned function that the program calls.
//! - The linker takes the first library that has it, so no other library may.
//! - The loader looks it up, so it must be there in later releases too.

use super::super::{Builder, hash};
use super::links_with_zig;
use crate::inspect::{Export, Import, SymbolTable};
use crate::loader::{LoadedLibrary, Provenance};
use crate::sdk::SdkLibraryName;

/// How many of a library's functions are tried for one that no other library has.
const MAX_TRIES: usize = 32;
/// For a library with no symbol to spare, the stub claims one of these. Every C library has them,
/// each in one version, and the loader finds them there.
const SPARE: &str = "a64l l64a lcong48 seed48 srand48 drand48 erand48 jrand48 lrand48 mrand48 \
    nrand48 insque remque swab getsubopt ctermid cuserid lfind lsearch hcreate hdestroy hsearch \
    tdelete tfind tsearch twalk wcpcpy wcpncpy wcscspn wcspbrk wcsspn wcstok wcswidth wctob \
    iswalnum iswalpha iswblank iswcntrl iswgraph iswlower iswpunct iswupper iswxdigit toascii";

pub(super) fn choose(
    builder: &mut Builder,
    library: &LoadedLibrary,
    exports: &[Export],
    is_versioned: &dyn Fn(&Export) -> bool,
) -> String {
    let is_plain_function = |export: &&Export| {
        // Linkers give every library an `_init` and a `_fini`.
        let is_the_linkers = ["_init", "_fini"].contains(&&*export.name);
        export.is_default && export.is_strong_function() && !is_versioned(export) && !is_the_linkers
    };
    let functions = exports
        .iter()
        .filter(is_plain_function)
        .map(|export| &*export.name);
    let entry_point =
        SdkLibraryName::of(&library.location.name).and_then(|name| name.part?.entry_point);
    if let Some(name) = functions.clone().find(|name| Some(*name) == entry_point) {
        return name.to_owned();
    }
    // A short name is likelier to be of the C interface, and to stay.
    let mut names: Vec<&str> = functions.take(MAX_TRIES).collect();
    names.sort_by_key(|name| name.len());

    // GNU ld defines a symbol that is named like each version, and that no code uses. Its value is
    // 0, which only glibc from 2.28 on takes for a definition.
    let defines = |library: &LoadedLibrary| {
        library
            .file
            .binary
            .version_definitions
            .iter()
            .any(|version| version == "GLIBC_2.28")
    };
    if builder.libraries().any(defines) && !links_with_zig(builder) {
        let mut is_own = symbols_of(library);
        let versions = library.file.binary.version_definitions.iter().skip(1);
        names.extend(
            versions
                .take(MAX_TRIES)
                .map(String::as_str)
                .filter(|name| is_own(name)),
        );
    }

    for other in builder.libraries() {
        if other.file.path != library.file.path && other.provenance != Provenance::System {
            let mut is_others = symbols_of(other);
            names.retain(|name| !is_others(name));
        }
    }
    names
        .first()
        .copied()
        .unwrap_or_else(|| spare(builder))
        .to_owned()
}

/// One that no other library of this plan gets, and that another crate's plan is unlikely to use.
fn spare(builder: &mut Builder) -> &'static str {
    let spares: Vec<&str> = SPARE.split_whitespace().collect();
    let first = hash(builder.job.package.as_bytes()) as u16 as usize;
    builder.spares_taken += 1;
    spares[(first + builder.spares_taken) % spares.len()]
}

/// Tells whether the library defines a symbol.
fn symbols_of(library: &LoadedLibrary) -> impl FnMut(&str) -> bool + use<> {
    let mut table = SymbolTable::open(&library.file.path).ok();
    move |name| {
        let import = Import::of(name.to_owned());
        table
            .as_mut()
            .is_some_and(|table| table.has(&import, None, &[]) == Ok(true))
    }
}
