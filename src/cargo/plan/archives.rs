//! Static libraries, and what they leave to the program.

use super::{Content, LibKind, Planner};
use crate::inspect::archive;
use crate::machine::disk::File;
use crate::sdk::Objects;
use crate::select::{FileUse, SdkFile, Selected};
use crate::target::Format;
use crate::text::one_line;

fn archive_count(member: &Selected) -> usize {
    member
        .files
        .iter()
        .filter(|file| matches!(file.file_use, FileUse::Archive(_)))
        .count()
}

impl Planner<'_> {
    pub(super) fn add_archive(&mut self, archive: &SdkFile, objects: Objects) {
        let is_msvc = self.target.env == "msvc";
        let path = &archive.file.path;
        let ending = if is_msvc { ".lib" } else { ".a" };
        let name = self.stage(
            path,
            self.archive_content(&archive.file),
            ending,
            archive.stem,
        );
        // Named again at the end, it serves a shim that the build script compiles later.
        if objects == Objects::Used && !is_msvc {
            self.push_args(&[&format!("-l{name}")]);
        }
        self.push_lib(LibKind::Archive(objects), &name);
    }

    /// What stands for an archive in the folder that the linker searches.
    fn archive_content(&self, archive: &File) -> Content {
        let path = archive.path.clone();
        // A linker looks for the objects of a thin archive from where it has found that.
        if archive.binary.is_thin {
            return Content::Bytes(format!("INPUT(\"{}\")\n", path.display()).into_bytes());
        }
        let edits = match self.target.format() {
            Format::Elf => archive::constructor_edits(&path).unwrap_or_default(),
            _ => Vec::new(),
        };
        if edits.is_empty() {
            Content::LinkTo(path)
        } else {
            Content::Edited(path, edits)
        }
    }

    /// The C++ runtime and the parts of the C library that the archives call.
    pub(super) fn add_system_libraries(&mut self) {
        let members = || self.selection.users_members();
        if self.target.env == "msvc" || members().all(|member| archive_count(member) == 0) {
            return;
        }
        let needs_cxx =
            members().any(|member| archive_count(member) > usize::from(member.sdk().archive_is_c));
        let (usual_cxx, others): (_, &[&str]) = match (self.target.os, self.target.format()) {
            (_, Format::MachO) => ("c++", &[]),
            (_, Format::Pe) => ("stdc++", &["ws2_32"]),
            ("android", _) => ("c++_shared", &["log", "z", "dl", "m", "c"]),
            ("linux", _) if self.target.env == "gnu" => {
                ("stdc++", &["pthread", "dl", "rt", "m", "gcc_s", "c"])
            }
            _ => ("stdc++", &["c"]),
        };
        let named_cxx = self
            .env
            .first_scoped("CXXSTDLIB", self.target)
            .map(|name| one_line(&name.to_string_lossy()));
        let mut names = others.to_vec();
        if needs_cxx {
            names.insert(0, named_cxx.as_deref().unwrap_or(usual_cxx));
        } else {
            names.retain(|name| *name != "gcc_s");
        }

        // A later call's archives need them again, so the group starts with the last archive.
        let mut group = self.plan.args.last().cloned().unwrap_or_default();
        for name in names {
            // The standard library names these two itself, and statically where it must.
            if !["c", "gcc_s"].contains(&name) {
                self.push_lib(LibKind::Shared, name);
            }
            group.push(format!("-l{name}"));
        }
        self.plan.args.push(group);
        if needs_cxx && self.target.format() == Format::MachO {
            self.push_lib(LibKind::Framework, "Foundation");
        }
    }
}
