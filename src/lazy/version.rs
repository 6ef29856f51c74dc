//! What the files of an install tell of its version, and of the toolkit that it is built for.

use std::path::{Path, PathBuf};

use super::Search;
use crate::formats::recipe::Recipe;
use crate::formats::{self, Binary, bill};
use crate::spec::text::{dotted, file_name, first_numbers};
use crate::spec::version::{Version, refine};
use crate::system::disk::{self, parent, site_packages};

impl Search<'_> {
    /// The version of the install that has this main library and these prefixes.
    pub(super) fn version(
        &self,
        sdk: &Recipe,
        main: &Path,
        binary: &Binary,
        prefixes: &[PathBuf],
    ) -> Option<Version> {
        let stem = sdk.value("main")?;
        let real = disk::real(main).ok()?;
        let soname = binary.name.clone().unwrap_or_else(|| file_name(main));
        // A second number in a SONAME, as in `libcudart.so.11.0`, is no minor version.
        let mut known = self.numbers_in(&soname, stem).unwrap_or_default();
        known.truncate(1);
        refine(
            &mut known,
            self.numbers_in(&file_name(&real), stem)
                .filter(|numbers| numbers.len() > 2)
                .unwrap_or_default(),
        );
        for prefix in sdk.values("version-symbols") {
            for name in &binary.version_definitions {
                refine(
                    &mut known,
                    name.strip_prefix(prefix)
                        .and_then(dotted)
                        .unwrap_or_default(),
                );
            }
        }
        refine(
            &mut known,
            bill::version_of(&self.disk.glob(parent(&real), bill::PATTERN), &real)
                .unwrap_or_default(),
        );
        for wheel in self.wheels(sdk, &real) {
            refine(
                &mut known,
                wheel
                    .split_once('-')
                    .and_then(|(_, rest)| first_numbers(rest))
                    .unwrap_or_default(),
            );
        }
        for row in sdk.rows("version-file") {
            let [name, before] = row else { continue };
            for text in prefixes
                .iter()
                .filter_map(|prefix| self.disk.read_below(prefix, name))
            {
                refine(
                    &mut known,
                    text.split_once(before)
                        .and_then(|(_, rest)| first_numbers(rest))
                        .unwrap_or_default(),
                );
            }
        }
        known.truncate(sdk.value("version-parts")?.parse().ok()?);
        (!known.is_empty()).then(|| Version::of(&known))
    }

    /// The names of the records of the SDK's wheels, in the `site-packages` that `main` is in.
    fn wheels(&self, sdk: &Recipe, main: &Path) -> Vec<String> {
        let Some((site, wheel)) = site_packages(main).zip(sdk.value("wheel")) else {
            return Vec::new();
        };
        self.disk
            .glob(site, &format!("{wheel}*.dist-info"))
            .iter()
            .map(|record| file_name(record))
            .collect()
    }

    /// The major version of its toolkit that the install with this main library is built for.
    pub(super) fn built_for(&self, sdk: &Recipe, main: &Path) -> Option<u64> {
        let number = |text: &str| {
            text.split(|c: char| !c.is_ascii_digit())
                .next()?
                .parse()
                .ok()
        };
        if let [wheel] = &self.wheels(sdk, main)[..] {
            if let Some(major) = sdk
                .values("toolkit-marks")
                .iter()
                .find_map(|mark| number(wheel.rsplit_once(mark)?.1))
            {
                return Some(major);
            }
        }
        let mut files = sdk
            .values("toolkit-libraries")
            .into_iter()
            .flat_map(|stem| self.files_in(parent(main), stem));
        let (file, _) = files.next()?;
        sdk.values("toolkit-texts").iter().find_map(|text| {
            number(&formats::text_after(&file, text, &|after| {
                number(after).is_some()
            })?)
        })
    }
}
