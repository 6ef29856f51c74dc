//! What goes into the [marker](crate::cargo::marker).

use super::{Content, Lib, LibKind, Planner, hash, staged_name};
use crate::cargo::dependencies::Choice;
use crate::cargo::marker::{self, Claim};
use crate::runtime::note::Note;
use crate::sdk::Objects;
use crate::target::Format;

impl Planner<'_> {
    pub(super) fn add_marker(&mut self) {
        let Some(first) = self.selection.members.first() else {
            return;
        };
        if self.target.format() != Format::Elf {
            return;
        }
        let like = &first.install.main.binary;
        let claims = self.claims();
        let note = Note::of(self.selection, self.run_path).to_bytes();
        // Each crate has a marker of its own, and all their folders are on one search path.
        let out_dir = self.env.peek("OUT_DIR").unwrap_or_default();
        let name = format!(
            "mlfind_marker_{:08x}",
            hash(out_dir.as_encoded_bytes()) as u32
        );
        let file = |keep: &[String]| {
            (
                staged_name(&name, ".a"),
                Content::Bytes(marker::archive(like, &note, keep, &claims)),
            )
        };
        self.plan.files.push(file(&[]));
        if self.serves_dependents {
            self.plan.files_for_dependents.push(file(&self.keep));
        }
        // GNU ld keeps a library only for what comes before it.
        self.plan.libs.insert(
            0,
            Lib {
                kind: LibKind::Archive(Objects::All),
                name,
            },
        );
    }

    fn claims(&self) -> Vec<Claim> {
        if self.selection.settings.skips_checks {
            return Vec::new();
        }
        let claim = |choice: Choice| Claim {
            complaint: choice.complaint(),
            install: hash(choice.install_key().as_bytes()),
            claimant: choice.to_string(),
        };
        self.selection
            .users_members()
            .map(|member| claim(Choice::of(member, self.env)))
            .collect()
    }
}
