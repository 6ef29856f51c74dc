//! What the linker is given, so that a program gets the right `DT_NEEDED` entries for one library.
//!
//! The linker writes a library's SONAME into `DT_NEEDED`. To have it write something else, such as
//! `/opt/cuda/lib/libcudart.so.12`, it is given a [link stub](super::link_stub) with that SONAME.
//!
//! A library with symbol versions gets two entries. The first has the path, and loads the file. The
//! second has the real SONAME, is served by the file that the first has loaded, and carries the
//! version needs. Those can't be on the first: glibc aborts on a version need whose name has
//! `$ORIGIN`, which is what a bundle makes of the path.
//!
//! rustc links with `--as-needed`, which would drop an entry that no code calls. So the stubs come
//! in a linker script, after an object that refers to one symbol of the first stub.

use crate::formats::Export;
use crate::formats::write::anchor;
use crate::formats::write::keeper::Keeper;
use crate::formats::write::link_stub::{self, Versions};
use crate::link::plan::{self, Builder, private_name, staged_name};
use crate::link::stage::{Content, hash};
use crate::spec::{Error, SdkLibraryName};
use crate::system::{LoadedLibrary, loader_of};

/// What the linker is given for one shared library.
#[derive(Clone)]
pub(in crate::link::plan) struct SharedLibrary {
    /// The symbol that keeps its first stub. `None` if the linker gets the real file.
    pub(super) keeper: Option<String>,
    /// Its stubs or the real file, by name, in the linker's order.
    pub(super) inputs: Vec<(String, Content)>,
}

/// Stages the files that make a program ask the loader for `entry`, and returns the name to link
/// them by.
pub(super) fn stage(
    builder: &mut Builder,
    library: &LoadedLibrary,
    entry: &str,
) -> Result<String, Error> {
    let file = &library.file;
    let own_name = SdkLibraryName::of(&file.own_name());
    // A program that needed ONNX Runtime's `VERS_1.23.2` would start on that very release only.
    let release_tag = own_name
        .as_ref()
        .and_then(|name| name.sdk.versions.symbol_prefix);
    let is_tag = |version: &str| release_tag.is_some_and(|tag| version.starts_with(tag));
    let is_real = file.binary.name.as_deref() == Some(entry)
        && !file
            .binary
            .version_definitions
            .iter()
            .any(|version| is_tag(version));
    let shared = if is_real {
        let link = Content::LinkTo(file.path.clone());
        SharedLibrary {
            keeper: None,
            inputs: vec![(staged_name(&private_name(&file.path), ".so"), link)],
        }
    } else {
        stubs(builder, library, entry, &is_tag)?
    };
    let content = match &shared.keeper {
        Some(keeper) => script(builder, library, keeper, &shared.inputs),
        None => Content::LinkTo(file.path.clone()),
    };
    #[cfg(feature = "cli")]
    builder.plan.shared.push(shared);
    let name = builder.stage(&file.path, content, ".so");

    let stems = builder.plain_stems(library);
    for stem in &stems {
        // `cargo run` puts the private folder on the loader's path, where a program that opens
        // `libcudart.so` must not get a script. Linkers also try `.a`, and then go by the contents.
        builder.stage_plain_name((stem, if is_real { ".so" } else { ".a" }), (&name, ".so"));
    }
    if stems.is_empty() && library.replaces_system_copy {
        // Another crate's `-lstdc++` may come first, and would have the system's copy loaded.
        // `libgcc_s.so` is a script that brings more, and the standard library links it last.
        let stem = library
            .location
            .name
            .strip_prefix("lib")
            .and_then(|name| name.split_once(".so"));
        if let Some((stem, _)) = stem.filter(|(stem, _)| *stem != "gcc_s") {
            builder.stage_plain_name((stem, ".so"), (&name, ".so"));
        }
    }
    Ok(name)
}

/// Stages `stubs` and the object that keeps them, and returns the script that names them.
fn script(
    builder: &mut Builder,
    library: &LoadedLibrary,
    keeper: &str,
    stubs: &[(String, Content)],
) -> Content {
    let keep = anchor::keep_object(&library.file.binary, keeper);
    let mut files = vec![(format!("keep.{}", stubs[0].0), Content::Bytes(keep))];
    files.extend_from_slice(stubs);
    let names = Vec::from_iter(files.iter().map(|(name, _)| name.as_str())).join(" ");
    // The last stub is the first again.
    files.pop();
    builder.plan.files.extend(files);
    Content::Bytes(format!("INPUT( {names} )\n").into_bytes())
}

fn stubs(
    builder: &Builder,
    library: &LoadedLibrary,
    entry: &str,
    is_tag: &dyn Fn(&str) -> bool,
) -> Result<SharedLibrary, Error> {
    let real = &library.file.binary;
    // Even a library that this crate only preloads gets its symbols: another crate may call it, and the
    // linker takes the first stub that it finds.
    let mut exports = plan::exports(&builder.job.selection.target, &library.file)?;
    let is_versioned = |export: &Export| {
        export
            .version_name(real)
            .is_some_and(|version| !is_tag(version))
    };
    let matches_sonames = loader_of(&builder.job.selection.target)
        .conventions()
        .matches_sonames;
    let soname = real
        .name
        .as_deref()
        .filter(|soname| matches_sonames && *soname != entry && !soname.contains('/'));
    let keeper = Keeper::of(entry);
    let keepers = [&keeper.symbol, &keeper.symbol_for_gold].map(|name| Export::named(name.clone()));

    let mut inputs = Vec::new();
    match soname {
        Some(soname) if exports.iter().any(is_versioned) => {
            inputs.push((
                "path-stub.so",
                link_stub::write(real, entry, &keepers, Versions::DropAll),
            ));
            inputs.push((
                "soname-stub.so",
                link_stub::write(real, soname, &exports, Versions::Drop(is_tag)),
            ));
        }
        _ => {
            exports.extend(keepers);
            let versions = if entry.starts_with('$') {
                Versions::DropAll
            } else {
                Versions::Drop(is_tag)
            };
            inputs.push(("stub.so", link_stub::write(real, entry, &exports, versions)));
        }
    }
    inputs.push(("gold.so", keeper.archive_for_gold(real)));
    // A linker finds these beside the script, or on its search path. Zig searches only for names
    // that end in `.so`, and then goes by the contents like the others.
    let start = format!(
        "{}_{:016x}",
        private_name(&library.file.path),
        hash(entry.as_bytes())
    );
    // Zig reads a script backwards, and the stub with the path must come first either way.
    inputs.push(inputs[0].clone());
    let named = inputs
        .into_iter()
        .map(|(ending, bytes)| (format!("{start}.{ending}"), Content::Bytes(bytes)));
    Ok(SharedLibrary {
        keeper: Some(keeper.symbol),
        inputs: named.collect(),
    })
}
