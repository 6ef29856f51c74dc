//! The record of a selection.

use std::path::PathBuf;

use crate::formats;
use crate::formats::record::{Record, RecordedFile, RecordedSdk};
use crate::resolve::{Selected, Selection};
use crate::spec::{Origin, Requirement};

impl Record {
    /// What a selection has, with the paths of this machine.
    pub(crate) fn of(selection: &Selection, package: &str) -> Record {
        let mut record = Record {
            target: selection.target.triple.clone(),
            ..Record::default()
        };
        // What a library of the user's own loads at the start must be the program's only copy too.
        let has_own = selection
            .members
            .iter()
            .any(|member| member.sdk().is_custom);
        for member in &selection.members {
            if member.sdk().is_custom {
                continue;
            }
            let mut recorded = RecordedSdk::of(member, package);
            let mut at_start = selection.load_plan.at_start();
            if has_own && at_start.any(|library| library.file.is(&member.install.main)) {
                recorded.origin = Origin::Direct;
            }
            record.sdks.push(recorded);
        }
        record
    }

    /// The same, with the files to ship.
    pub(crate) fn with_files(mut self, selection: &Selection) -> Record {
        for library in selection.load_plan.shipped() {
            let read = || formats::fingerprint(&library.file.path);
            let fingerprint = *library.file.binary.fingerprint.get_or_init(read);
            for (name, source) in library.named_files() {
                self.files.push(RecordedFile {
                    name: name.to_owned(),
                    source: source.to_owned(),
                    fingerprint,
                });
            }
        }
        self
    }
}

impl RecordedSdk {
    fn of(selected: &Selected, package: &str) -> RecordedSdk {
        RecordedSdk {
            requirement: selected.request.requirement.clone(),
            version: selected.install.version.clone(),
            origin: selected.request.origin,
            package: package.to_owned(),
            path: selected.install.main.path.clone(),
            found: selected.install.source.name().to_owned(),
        }
    }

    /// An SDK that the build takes to be there without a look, as on docs.rs.
    pub(crate) fn assumed(requirement: &Requirement) -> RecordedSdk {
        RecordedSdk {
            requirement: requirement.clone(),
            version: None,
            origin: Origin::Direct,
            package: String::new(),
            path: PathBuf::new(),
            found: String::new(),
        }
    }
}
