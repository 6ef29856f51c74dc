//! What goes into the [marker](crate::cargo::marker).

use super::{Content, Lib, LibKind, Planner, hash, staged_name};

use crate::cargo::marker::{self, Claim};
use crate::machine::settings::RunPath;
use crate::runtime::record::{Record, RecordedSdk};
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
        let record = Record::of(self.selection, "");
        let note = match self.run_path {
            RunPath::None => record.without_paths(),
            _ => record.with_files(self.selection),
        }
        .to_string()
        .into_bytes();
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
        let claim = |choice: &RecordedSdk| Claim {
            complaint: format!(
                "mlfind: two crates chose different installs of {}. Make their requirements agree, or set {}",
                choice.requirement.sdk.title,
                choice.requirement.sdk.variable("ROOT")
            ),
            install: hash(choice.install_key().as_bytes()),
            claimant: choice.describe(),
        };
        Record::of(
            self.selection,
            &self
                .env
                .peek("CARGO_PKG_NAME")
                .unwrap_or_default()
                .to_string_lossy(),
        )
        .choices()
        .map(claim)
        .collect()
    }
}
