//! Static libraries, and what they leave to the program.

use super::{Builder, LibKind, Linking};
use crate::link::stage::Content;
use crate::resolve::Selected;
use crate::spec::{Objects, one_line};
use crate::system::{FileUse, SdkFile};

pub(super) fn add(
    linking: &dyn Linking,
    builder: &mut Builder,
    archive: &SdkFile,
    objects: Objects,
) {
    let path = &archive.file.path;
    let ending = linking.archive_ending();
    // A linker looks for the objects of a thin archive from where it has found that archive.
    let content = if archive.file.binary.is_thin {
        Content::Bytes(format!("INPUT(\"{}\")\n", path.display()).into_bytes())
    } else {
        linking.archive_content(&archive.file)
    };
    let name = builder.stage(path, content, ending);
    builder.stage_plain_name((archive.stem, ending), (&name, ending));
    // Named again at the end, it serves a shim that the build script compiles later. MSVC's linker
    // takes no notice of the order.
    if objects == Objects::Used && linking.runtimes().is_some() {
        builder.push_args(&[&format!("-l{name}")]);
    }
    builder.push_lib(LibKind::Archive(objects), &name);
}

fn archive_count(member: &Selected) -> usize {
    member
        .files
        .iter()
        .filter(|file| matches!(file.file_use, FileUse::Archive(_)))
        .count()
}

/// Links the C++ runtime and the parts of the C library that the archives call.
pub(super) fn add_runtimes(linking: &dyn Linking, builder: &mut Builder) {
    let selection = builder.job.selection;
    let members = || selection.direct_members();
    let Some(runtimes) = linking.runtimes() else {
        return;
    };
    if members().all(|member| archive_count(member) == 0) {
        return;
    }
    let needs_cxx =
        members().any(|member| archive_count(member) > usize::from(member.sdk().archive_is_c));
    let named_cxx = builder.job.env.first_scoped("CXXSTDLIB", &selection.target);
    let named_cxx = named_cxx.map(|name| one_line(&name.to_string_lossy()));
    let mut names = runtimes.others.to_vec();
    if needs_cxx {
        names.insert(0, named_cxx.as_deref().unwrap_or(runtimes.cxx));
    } else {
        names.retain(|name| *name != "gcc_s");
    }
    // A later call's archives need them again, so the group starts with the last archive.
    let mut group = builder.plan.args.last().cloned().unwrap_or_default();
    for name in names {
        // The standard library names these two itself, and statically where it must.
        if !["c", "gcc_s"].contains(&name) {
            builder.push_lib(LibKind::Shared, name);
        }
        group.push(format!("-l{name}"));
    }
    builder.plan.args.push(group);
    if needs_cxx {
        for framework in runtimes.frameworks {
            builder.push_lib(LibKind::Framework, framework);
        }
    }
}
