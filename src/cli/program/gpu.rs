//! Whether a built program would use a GPU on this machine.

use super::ProgramReport;
use crate::formats::lazy_function::LazyFunction;
use crate::resolve::solve::gpu;
use crate::resolve::sources::Running;
use crate::runtime::gpu::{LoadedDriver, no_driver};
use crate::runtime::lazy::Search;
use crate::spec::sdk::{HOST_DRIVER, LAZY, Sdk, SdkLibraryName, ToolkitMajor};
use crate::spec::text::{one_line, push_new};
use crate::system::loader::LoadTime;
use crate::system::machine::Machine;
use crate::system::reason::Reason;

impl ProgramReport {
    /// Does what each `load_lazy!` of the program would do, short of loading an SDK. That starts
    /// the driver. For a program that links its GPU libraries, only files are read.
    pub(super) fn judge_gpu(&mut self, machine: &Machine) {
        let mut lazy = Vec::new();
        for recorded in self
            .record
            .sdks
            .iter()
            .filter(|sdk| sdk.requirement.requires(LAZY))
        {
            push_new(&mut lazy, recorded.requirement.sdk);
        }
        if !machine.target.is_native() || machine.settings.gpu.is_some() {
            return;
        }
        let verdicts: Vec<_> = lazy
            .iter()
            .map(|sdk| self.judge_lazy(&machine.at_customer(), sdk))
            .collect();
        self.gpu = verdicts
            .iter()
            .find(|verdict| verdict.is_err())
            .or(verdicts.first())
            .cloned();
        let driver = self.toolkit().and_then(|toolkit| toolkit.toolkit.driver);
        if let Some(driver) =
            driver.filter(|driver| lazy.is_empty() && machine.driver(driver).is_none())
        {
            self.gpu = Some(Err(no_driver(driver)));
        }
    }

    /// The device that the program would get, for people.
    fn judge_lazy(&self, machine: &Machine, sdk: &'static Sdk) -> Result<String, String> {
        let functions = LazyFunction::in_program(&self.path).map_err(|error| error.to_string())?;
        let at_start = self
            .plan
            .libraries
            .iter()
            .filter(|library| library.load_time == LoadTime::Start);
        let running = Running {
            loaded: at_start.map(|library| library.location.path()).collect(),
            program: Some(self.path.clone()),
            started_as: None,
        };
        let found = Search::new(machine, &self.record, sdk, &functions)
            .and_then(|search| search.run(running));
        let found = found.map_err(|error| error.to_string())?;
        let driver = match found.driver {
            Some(driver) => driver,
            None => LoadedDriver::open(machine, HOST_DRIVER)?,
        };
        let device = match &found.selection {
            Some(selection) => {
                driver.device_for(&selection.load_plan.libraries, selection.toolkit())
            }
            None => driver.device_for(&[], self.toolkit()),
        }?;
        Ok(format!(
            "{} ({})",
            one_line(&device.name),
            device.architecture
        ))
    }

    /// Under `--gpu`, each of the program's libraries that has no code for that GPU.
    pub(super) fn gpu_faults(&self, machine: &Machine) -> Vec<Reason> {
        let faults = machine
            .settings
            .gpu
            .map(|gpu| gpu::faults(&self.plan.libraries, self.toolkit(), gpu, None));
        faults
            .into_iter()
            .flatten()
            .map(|(_, reason)| reason)
            .collect()
    }

    /// The toolkit that the program was built with, or that its libraries name.
    fn toolkit(&self) -> Option<ToolkitMajor> {
        let recorded = self
            .record
            .sdks
            .iter()
            .filter(|sdk| sdk.requirement.sdk.is_toolkit());
        let mut recorded = recorded.filter_map(|sdk| {
            Some(ToolkitMajor {
                toolkit: sdk.requirement.sdk,
                major: sdk.version.as_ref()?.part(0),
            })
        });
        let needed = self.plan.libraries.iter().flat_map(|library| {
            library
                .file
                .binary
                .needed
                .iter()
                .chain([&library.location.name])
        });
        let mut named = needed.filter_map(|name| SdkLibraryName::of(name));
        recorded.next().or_else(|| {
            named.find_map(|name| {
                Some(ToolkitMajor {
                    toolkit: name.sdk,
                    major: name.toolkit_major()?,
                })
            })
        })
    }
}
