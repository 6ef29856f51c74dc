//! The calls that open a library at run time.

use std::ffi::c_void;
use std::ptr::NonNull;

use super::{Finder, Gpu, Library};
use crate::resolve::{Purpose, Selection, gpu};
use crate::runtime::load;
use crate::spec::{Error, ToolkitMajor, Version};
use crate::system::{Env, GpuNeed, LoadedDriver, Turn, images};

impl Finder {
    /// As [`load`](crate::load).
    pub fn load(&self, requirement: &str) -> Result<Library, Error> {
        let _turn = Turn::wait();
        let selection = self.select_one(requirement, Purpose::Load)?;
        load::load(&self.machine()?, &selection)?;
        Ok(Library::of(&selection, 0))
    }
}

impl Library {
    /// Starts the driver, and returns the first GPU that this library and its companions have code
    /// for. The error is one sentence that a customer can act on.
    ///
    /// ```no_run
    /// match mlfind::load("cuda[cublas]")?.gpu() {
    ///     Ok(gpu) => println!("using device {}: {gpu}", gpu.index()),
    ///     Err(why) => println!("using the CPU: {why}"),
    /// }
    /// # Ok::<(), mlfind::Error>(())
    /// ```
    ///
    /// It reads the libraries' lists of kernels, which takes about 0.1 s from a cold disk. The program's own
    /// kernels are judged too, if it has a `.nv_fatbin`.
    pub fn gpu(&self) -> Result<Gpu, Error> {
        let toolkit = self.sdk.toolkit_with(self.extras());
        let Some((driver, selection)) = toolkit
            .and_then(|toolkit| toolkit.driver)
            .zip(self.selection())
        else {
            return Err(Error::incompatible(format!(
                "this {} has no part that runs on a GPU",
                self.sdk.title
            )));
        };
        let toolkit = toolkit_version(selection);
        let needs = gpu::needs(
            &gpu::used_by(&selection.members),
            &selection.load_plan.libraries,
            gpu::Stage::Run,
        );
        let mut needs = Vec::from_iter(needs.into_iter().map(|(_, need)| need));
        needs.extend(images::this_module().map(|file| GpuNeed::Code {
            file,
            toolkit: toolkit.clone(),
        }));
        let driver = LoadedDriver::open(driver, &Env::new(selection.env.clone()), toolkit.as_ref());
        let device = driver.and_then(|driver| driver.device_for(&needs));
        device.map(Gpu::of).map_err(Error::incompatible)
    }

    /// The address of a function or variable in this library or one of its extras, once it has been
    /// [loaded](crate::load).
    pub fn symbol(&self, name: &str) -> Option<NonNull<c_void>> {
        load::symbol(self.selected()?, name)
    }
}

/// The version of the toolkit that the members are, or are built for: of its install, or else only its major.
fn toolkit_version(selection: &Selection) -> Option<Version> {
    let ToolkitMajor { toolkit, major } =
        selection.members.iter().find_map(|member| member.toolkit)?;
    let installed = selection
        .position(toolkit)
        .and_then(|index| selection.members[index].install.version.clone());
    Some(installed.unwrap_or_else(|| Version::of(&[major])))
}
