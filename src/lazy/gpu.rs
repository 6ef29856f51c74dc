//! What a lazy program asks of the driver and of a GPU.

use std::ffi::CString;

use super::install::Library;
use super::{Found, Search};
use crate::formats::recipe::Recipe;
use crate::spec::{GpuRange, Version, dotted};
use crate::system::{GpuNeed, LoadedDriver, Release, compiler_version, disk, images};

impl Search<'_> {
    /// What one SDK, in this version, asks of a GPU by its tables.
    pub(super) fn gpu_needs(
        &self,
        sdk: &Recipe,
        version: Option<&Version>,
        libraries: &[Library],
    ) -> Vec<GpuNeed> {
        let mut table = Vec::new();
        for row in sdk.values("gpus") {
            if let Some(&[major, minor, oldest, newest, except]) = dotted(row).as_deref() {
                table.push(GpuRange::new(
                    [major, minor],
                    oldest as u32,
                    newest as u32,
                    except as u32,
                ));
            }
        }
        let release = |title: &str, version: Version| Release {
            title: title.to_owned(),
            version,
            table: table.clone(),
        };
        let Some(version) = version else {
            return Vec::new();
        };
        if !sdk.has("driver") {
            return vec![GpuNeed::Known(release(sdk.title(), version.clone()))];
        }
        let mut needs = vec![GpuNeed::Toolkit(release(sdk.title(), version.clone()))];
        let files = Vec::from_iter(
            libraries
                .iter()
                .filter_map(|library| disk::real(&library.path).ok()),
        );
        for row in sdk.rows("compiler") {
            match row {
                // A compiler with no library has run in the build.
                [title] => needs.extend(sdk.value("built").and_then(|built| {
                    Some(GpuNeed::Ptx((*title).to_owned(), built.parse().ok()?))
                })),
                [title, stems @ ..] => {
                    let version =
                        compiler_version(self.driver, stems, &files).unwrap_or(version.clone());
                    needs.push(GpuNeed::Known(release(title, version.clone())));
                    needs.push(GpuNeed::Ptx((*title).to_owned(), version));
                }
                [] => {}
            }
        }
        needs
    }

    /// Adds the files whose device code tells where they run: some libraries, and the program.
    pub(super) fn add_code_needs(&self, found: &mut Found) {
        let stems = self.sdks.iter().flat_map(|sdk| sdk.values("gpu-code"));
        let mut files =
            Vec::from_iter(stems.filter_map(|stem| Some(found.library(stem)?.to_owned())));
        files.extend(self.running.module.clone());
        let toolkit = &found.toolkit;
        found
            .gpu_needs
            .extend(files.into_iter().map(|file| GpuNeed::Code {
                file,
                toolkit: toolkit.clone(),
            }));
    }

    /// The driver, if it can run the toolkit. It is started only if the program needs a device and
    /// there are no `reasons` against the SDK: a process that has started it can't fork.
    pub(super) fn open_driver(
        &self,
        toolkit: Option<&Version>,
        reasons: &[String],
    ) -> Result<Option<LoadedDriver>, String> {
        let needs_gpu = self.sdks.iter().any(|sdk| sdk.has("needs-gpu"));
        if !needs_gpu
            && reasons.is_empty()
            && LoadedDriver::open(self.driver, &self.env, None).is_err()
        {
            return Ok(None);
        }
        let driver = LoadedDriver::open(self.driver, &self.env, toolkit)?;
        for function in &self.functions {
            if !self.is_drivers(function) {
                continue;
            }
            if driver
                .symbol(&CString::new(&*function.name).unwrap_or_default())
                .is_none()
            {
                return Err(format!(
                    "the {} is too old: it has no function {}",
                    self.driver.title, function.name
                ));
            }
        }
        if needs_gpu && reasons.is_empty() {
            driver.devices()?;
        }
        Ok(Some(driver))
    }

    /// Starts the toolkit's loaded runtime, for a provider that would crash if that failed.
    pub(super) fn start_runtime(&self, found: &Found) -> Result<(), String> {
        let runtime = found.library(self.toolkit().value("main").unwrap_or_default());
        let (Some(runtime), true) = (runtime, self.sdks[0].has("needs-runtime")) else {
            return Ok(());
        };
        // SAFETY: the library is the toolkit's main one, and has been loaded.
        match unsafe { (self.driver.runtime_error)(&|name| images::symbol(runtime, name)) } {
            Some(error) => Err(format!(
                "{} does not start on the {} (error {error})",
                self.toolkit().title(),
                self.driver.title
            )),
            None => Ok(()),
        }
    }
}
