//! What the files of an install tell of its version, and of the toolkit that it is built for.

use std::path::{Path, PathBuf};

use super::Search;
use crate::formats::Binary;
use crate::formats::recipe::Recipe;
use crate::spec::{Version, file_name};
use crate::system::{
    Evidence, disk, parent, site_packages, toolkit_in_constants, toolkit_in_names,
};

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
        let mut known = Evidence::new(sdk.value("version-parts")?.parse().ok()?);
        // A second number in a SONAME, as in `libcudart.so.11.0`, is no minor version.
        let numbers = |name: &str| self.numbers_in(name, stem).unwrap_or_default();
        known.add(Version::known(&numbers(&soname)).map(|version| version.truncated(1)));
        if let numbers @ [_, _, _, ..] = &numbers(&file_name(&real))[..] {
            known.add(Version::known(numbers));
        }
        if let Some(prefix) = sdk.value("version-symbols") {
            known.add_definitions(binary, prefix);
        }
        known.add_bill(&self.disk, &real);
        for wheel in self.wheels(sdk, &real) {
            let (_, version) = wheel.split_once('-').unwrap_or_default();
            known.add(Version::first_in(version));
        }
        for row in sdk.rows("version-file") {
            let [name, before] = row else { continue };
            known.add_file(&self.disk, prefixes, name, before);
        }
        known.version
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
        let in_names = toolkit_in_names(&sdk.values("toolkit-marks"), &self.wheels(sdk, main));
        in_names.or_else(|| {
            let first = |stem: &&str| self.files_in(parent(main), stem).into_iter().next();
            let (library, _) = sdk.values("toolkit-libraries").iter().find_map(first)?;
            toolkit_in_constants(&sdk.values("toolkit-texts"), &library)
        })
    }
}
