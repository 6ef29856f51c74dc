//! What the files of an install tell of its version, and of the toolkit that it is built for. A build and
//! `load_lazy!` both read them here.

use std::path::{Path, PathBuf};

use super::disk::{Disk, parent};
use crate::formats::{self, Binary, bill};
use crate::spec::Version;

/// What is known of one version so far. Each source may add numbers, if it agrees with those before it.
pub(crate) struct Evidence {
    pub(crate) version: Option<Version>,
    /// How many numbers the SDK's versions have.
    parts: usize,
}

impl Evidence {
    pub(crate) fn new(parts: usize) -> Evidence {
        Evidence {
            version: None,
            parts,
        }
    }

    pub(crate) fn agrees_with(&self, other: &Version) -> bool {
        self.version.iter().all(|known| known.agrees_with(other))
    }

    fn length(&self) -> usize {
        self.version
            .as_ref()
            .map_or(0, |known| known.release().len())
    }

    pub(crate) fn add(&mut self, more: Option<Version>) {
        let Some(more) = more else { return };
        if more.release().len() > self.length() && self.agrees_with(&more) {
            self.version = Some(more.truncated(self.parts));
        }
    }

    /// Adds the newest version definition that starts with `prefix`, such as `VERS_1.23.2`.
    pub(crate) fn add_definitions(&mut self, library: &Binary, prefix: &str) {
        let read = |name: &String| Version::dotted(name.strip_prefix(prefix)?);
        self.add(library.version_definitions.iter().filter_map(read).max());
    }

    /// Adds what the bill of a bundle says of the real file `library`.
    pub(crate) fn add_bill(&mut self, disk: &Disk, library: &Path) {
        let bills = disk.glob(parent(library), bill::PATTERN);
        self.add(bill::version_of(&bills, library));
    }

    /// Adds what follows the text `before` in the file `name` of each prefix, such as `version.json`.
    pub(crate) fn add_file(&mut self, disk: &Disk, prefixes: &[PathBuf], name: &str, before: &str) {
        for prefix in prefixes {
            if self.length() < self.parts {
                let text = disk.read_below(prefix, name).unwrap_or_default();
                let (_, after) = text.split_once(before).unwrap_or_default();
                self.add(Version::first_in(after));
            }
        }
    }
}

/// The toolkit major after one of `marks` in the names of folders or wheels: the 12 of `nvidia_cudnn_cu12`.
pub(crate) fn toolkit_in_names(marks: &[&str], names: &[String]) -> Option<u64> {
    let major_in = |name: &String| {
        let (_, after) = marks.iter().find_map(|mark| name.rsplit_once(mark))?;
        leading_number(after)
    };
    let mut majors = names.iter().filter_map(major_in);
    let first = majors.next()?;
    // Wheels for two toolkits overwrite each other's files, so two marks say nothing.
    majors.all(|major| major == first).then_some(first)
}

/// The toolkit major after one of `texts` among a library's constants: the 12 of `libcublasLt.so.12`.
pub(crate) fn toolkit_in_constants(texts: &[&str], library: &Path) -> Option<u64> {
    let is_number = |after: &str| leading_number(after).is_some();
    let search = |text: &&str| formats::text_after(library, text, &is_number);
    leading_number(&texts.iter().find_map(search)?)
}

fn leading_number(text: &str) -> Option<u64> {
    let digits = text.split(|c: char| !c.is_ascii_digit()).next()?;
    digits.parse().ok()
}
