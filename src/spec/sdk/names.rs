//! Reading the file names of the SDKs' libraries.

use std::sync::LazyLock;

use super::{ALL, Part, Sdk};
use crate::spec::ToolkitMajor;
use crate::spec::target::Kind;
use crate::spec::text::{base_name, dotted};

/// What a library's file name says.
pub(crate) struct FileName {
    /// `.lib` is taken for an import library; only its contents tell it from a static one.
    pub(crate) kind: Kind,
    /// `[12, 9]` for `libx.so.12.9`.
    pub(crate) numbers: Vec<u64>,
}

/// The name of an SDK's library, as another library asks for it.
#[derive(Clone)]
pub(crate) struct SdkLibraryName {
    pub(crate) sdk: &'static Sdk,
    pub(crate) stem: &'static str,
    /// `None` for a plugin.
    pub(crate) part: Option<&'static Part>,
    /// The whole file name.
    pub(crate) name: String,
    /// The first number in the name.
    pub(crate) number: Option<u64>,
}

impl Sdk {
    /// Reads `name` as one of the names of this SDK's library `stem`, for any system.
    pub(crate) fn parse_name(&self, name: &str, stem: &str) -> Option<FileName> {
        FileName::parse(name, stem, self.layout.dll_numbers)
    }
}

impl FileName {
    /// `dll_numbers` reads what stands between the stem and the ending of a DLL's name.
    pub(crate) fn parse(
        name: &str,
        stem: &str,
        dll_numbers: fn(&str) -> Option<Vec<u64>>,
    ) -> Option<FileName> {
        let name = name.strip_prefix("lib").unwrap_or(name);
        if !name.get(..stem.len())?.eq_ignore_ascii_case(stem) {
            return None;
        }
        let rest = name[stem.len()..].to_ascii_lowercase();
        let (kind, numbers) = if let Some(rest) = rest.strip_prefix(".so") {
            (Kind::Shared, numbers_after('.', rest)?)
        } else if let Some(rest) = rest.strip_suffix(".dylib") {
            (Kind::Shared, numbers_after('.', rest)?)
        } else if rest == ".a" {
            (Kind::Archive, Vec::new())
        } else if let Some(rest) = rest.strip_suffix(".dll") {
            (Kind::Shared, dll_numbers(rest)?)
        } else {
            let rest = rest.strip_suffix(".lib").or(rest.strip_suffix(".dll.a"))?;
            (Kind::Import, dll_numbers(rest)?)
        };
        Some(FileName { kind, numbers })
    }
}

/// The numbers of `text`, which is empty, or a separator and dotted numbers.
pub(super) fn numbers_after(separator: char, text: &str) -> Option<Vec<u64>> {
    if text.is_empty() {
        return Some(Vec::new());
    }
    dotted(text.strip_prefix(separator)?)
}

type KnownLibrary = (&'static Sdk, &'static str, Option<&'static Part>);

/// The parts and plugins of every SDK, by the [`letter`] that their stems start with.
static LIBRARIES: LazyLock<Vec<Vec<KnownLibrary>>> = LazyLock::new(|| {
    let mut libraries = vec![Vec::new(); 32];
    for &sdk in ALL {
        for part in sdk.parts() {
            libraries[letter(part.stem)].push((sdk, part.stem, Some(part)));
        }
        for stem in sdk.plugin_stems() {
            libraries[letter(stem)].push((sdk, stem, None));
        }
    }
    libraries
});

/// The place of the first letter in the alphabet. Most names are no SDK's, and that tells it soonest.
fn letter(stem: &str) -> usize {
    usize::from(stem.as_bytes().first().unwrap_or(&0) % 32)
}

impl SdkLibraryName {
    /// `None` if no SDK has a library of this name.
    pub(crate) fn of(needed: &str) -> Option<SdkLibraryName> {
        let name = base_name(needed);
        let lower = name.to_ascii_lowercase();
        let start = letter(lower.strip_prefix("lib").unwrap_or(&lower));
        LIBRARIES[start].iter().find_map(|&(sdk, stem, part)| {
            let parsed = sdk.parse_name(&lower, stem)?;
            Some(SdkLibraryName {
                sdk,
                stem,
                part,
                name: name.to_owned(),
                number: parsed.numbers.first().copied(),
            })
        })
    }

    pub(crate) fn is_main(&self) -> bool {
        self.stem == self.sdk.main.stem
    }

    /// The major version of its SDK. The number in the name of a toolkit's library need not be that.
    pub(crate) fn major(&self) -> Option<u64> {
        if self.sdk.is_toolkit() {
            Some(self.toolkit()?.major)
        } else {
            self.number
        }
    }

    /// The one major version of its toolkit that has a library of this name.
    pub(crate) fn toolkit(&self) -> Option<ToolkitMajor> {
        let rows = self.part?.numbers.iter();
        let mut rows = rows.filter(|(_, number)| Some(*number) == self.number);
        match (rows.next(), rows.next()) {
            (Some((major, _)), None) => Some(self.sdk.in_major(*major)),
            _ => None,
        }
    }
}
