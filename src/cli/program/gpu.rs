//! Whether a built program would use a GPU on this machine.

use std::path::{Path, PathBuf};

use super::ProgramReport;
use crate::formats::lazy_function::LazyFunction;
use crate::formats::write::recipe::recipe;
use crate::lazy::Search;
use crate::resolve::gpu;
use crate::resolve::solve::gpu::{Stage, Used};
use crate::runtime::launch;
use crate::spec::{LAZY, SdkLibraryName, Target, Version, one_line};
use crate::system::{GpuNeed, Machine, Reason, Running, process};

/// Does what each `load_lazy!` of `program` and its `gpu()` would do, short of loading an SDK. That
/// starts the driver. Gives the device that the program would get, for people.
fn lazy_verdict(program: &Path, loaded: &[PathBuf]) -> Result<String, String> {
    let (_, record) = launch::open(program, &Target::host()).map_err(|error| error.to_string())?;
    let functions = LazyFunction::in_program(program).map_err(|error| error.to_string())?;
    let recipes = recipe(&record);
    let running = Running {
        loaded: loaded.to_vec(),
        program: Some(program.to_owned()),
        module: Some(program.to_owned()),
        started_as: None,
    };
    let mut verdict = String::new();
    for lazy in &record.sdks {
        if !lazy.requirement.requires(LAZY) {
            continue;
        }
        let found = Search::new(
            &recipes,
            lazy.requirement.name(),
            &functions,
            running.clone(),
        )
        .and_then(|search| search.run());
        let device = found.map_err(|error| error.to_string())?.device()?;
        verdict = format!("{} ({})", one_line(&device.name), device.architecture);
    }
    Ok(verdict)
}

/// The verdict as the last line of the output, after whatever the driver has printed.
pub(crate) fn verdict_line(program: &Path, loaded: &[PathBuf]) -> String {
    match lazy_verdict(program, loaded) {
        Ok(device) => format!("\nyes {device}\n"),
        Err(why) => format!("\nno {}\n", why.replace('\n', " ")),
    }
}

impl ProgramReport {
    /// For a program that links its GPU libraries, only files are read.
    pub(super) fn judge_gpu(&mut self, machine: &Machine) {
        if !machine.target.is_native() || machine.settings.gpu.is_some() {
            return;
        }
        if self
            .record
            .sdks
            .iter()
            .any(|sdk| sdk.requirement.requires(LAZY))
        {
            self.gpu = Some(self.ask_driver(machine));
        } else if let Some(driver) = self.used().iter().find_map(|(sdk, ..)| sdk.driver) {
            let fault = machine.driver(driver).fault(driver, None);
            self.gpu = fault
                .filter(|fault| fault.is_absence())
                .map(|fault| Err(fault.to_string()));
        }
    }

    /// Gets the [`lazy_verdict`] from another process, since a driver may hang or crash as it starts.
    fn ask_driver(&self, machine: &Machine) -> Result<String, String> {
        let this = std::env::current_exe().map_err(|error| error.to_string())?;
        let mut command = machine.env.command(this.as_os_str());
        command
            .arg("lazy-verdict")
            .arg(&self.path)
            .args(self.plan.at_start().map(|library| library.location.path()));
        let output = process::run(&mut command, machine.settings.tool_timeout)
            .map_err(|why| format!("the GPU's driver {why}"))?;
        match output
            .stdout
            .lines()
            .last()
            .and_then(|line| line.split_once(' '))
        {
            Some(("yes", device)) => Ok(device.to_owned()),
            Some(("no", why)) => Err(why.to_owned()),
            _ => Err("the GPU's driver crashed as it started".to_owned()),
        }
    }

    /// Under `--gpu`, all that would keep the program from running on that GPU.
    pub(super) fn gpu_faults(&self, machine: &Machine) -> Vec<Reason> {
        let Some(architecture) = machine.settings.gpu else {
            return Vec::new();
        };
        let used = self.used();
        let mut needs = gpu::needs(&used, &self.plan.libraries, Stage::Run);
        if let Some((sdk, toolkit, _)) = used.into_iter().find(|(sdk, ..)| sdk.is_toolkit()) {
            needs.push((
                sdk,
                GpuNeed::Code {
                    file: self.path.clone(),
                    toolkit,
                },
            ));
        }
        gpu::faults(needs, architecture)
    }

    /// The SDKs that the program was built with, and else the toolkit that its libraries name.
    fn used(&self) -> Vec<Used> {
        let recorded = self.record.sdks.iter();
        let mut used = Vec::from_iter(recorded.map(|sdk| {
            (
                sdk.requirement.sdk,
                sdk.version.clone(),
                sdk.requirement.extras(),
            )
        }));
        for library in &self.plan.libraries {
            let needed = library.file.binary.needed.iter();
            for name in needed.chain([&library.location.name]) {
                let name = SdkLibraryName::of(name)
                    .filter(|name| used.iter().all(|(sdk, ..)| *sdk != name.sdk));
                used.extend(name.and_then(|name| {
                    Some((
                        name.sdk,
                        Some(Version::of(&[name.toolkit()?.major])),
                        Vec::new(),
                    ))
                }));
            }
        }
        used
    }
}
