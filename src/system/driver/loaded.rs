//! The driver, loaded and started. Its errors are sentences for a customer.

use std::ffi::{CStr, c_void};
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};

use super::{DriverStatus, driver_dirs};
use crate::formats;
use crate::spec::{
    Device, Driver, Format, Severity, Target, Version, file_name, holds_stubs, one_line, show,
};
use crate::system::disk::{self, Disk, parent};
use crate::system::env::Env;
use crate::system::gpu::GpuNeed;
use crate::system::images;

/// The process that has started the driver, or 0.
static STARTED_BY: AtomicU32 = AtomicU32::new(0);

/// A driver's library that is in this process.
#[derive(Clone)]
pub(crate) struct LoadedDriver {
    driver: &'static Driver,
    path: PathBuf,
    pub(crate) status: DriverStatus,
}

impl LoadedDriver {
    /// Takes the copy that the process holds, or else loads this machine's. Fails if that can't run
    /// this version of the toolkit.
    pub(crate) fn open(
        driver: &'static Driver,
        env: &Env,
        toolkit: Option<&Version>,
    ) -> Result<LoadedDriver, String> {
        let path = held(driver).or_else(|| installed(driver, env));
        let mut status = DriverStatus::Missing;
        if let Some(path) = &path {
            images::open(path)
                .map_err(|error| format!("the {} is damaged: {error}", driver.title))?;
            status = DriverStatus::of_loaded(driver, path);
        }
        if let Some(fault) = status
            .fault(driver, toolkit)
            .filter(|fault| fault.severity() == Severity::Error)
        {
            return Err(fault.to_string());
        }
        let path = path.unwrap_or_default();
        // It opens these by name and has no run path, so it would miss them in a folder that the
        // loader doesn't search. Every PTX would then get error 221.
        let disk = Disk::default();
        for start in driver.compilers {
            if let Some(compiler) = disk.glob(parent(&path), &format!("{start}*")).first() {
                let _ = images::open(compiler);
            }
        }
        Ok(LoadedDriver {
            driver,
            path,
            status,
        })
    }

    pub(crate) fn symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        images::symbol(&self.path, name)
    }

    /// Starts the driver. It has at least one device.
    pub(crate) fn devices(&self) -> Result<Vec<Device>, String> {
        let title = self.driver.title;
        // The driver's threads are gone after a fork, and any call may crash.
        let this = std::process::id();
        let earlier = STARTED_BY.compare_exchange(0, this, Ordering::SeqCst, Ordering::SeqCst);
        if earlier.is_err_and(|starter| starter != this) {
            return Err(format!(
                "this process was forked after its parent had started the {title}, which does not survive a fork"
            ));
        }
        // SAFETY: the library is the driver's, by its name.
        match unsafe { (self.driver.devices)(&|name| self.symbol(name)) } {
            Ok(devices) if devices.is_empty() => Err(format!(
                "the {title} finds no device: this machine has no GPU, or the program may not use it"
            )),
            Ok(devices) => Ok(devices),
            Err(why) => Err(format!("the {title}, {}, {why}", show(&self.path))),
        }
    }

    /// The first device that meets all of `needs`, or what each device lacks.
    pub(crate) fn device_for(&self, needs: &[GpuNeed]) -> Result<Device, String> {
        let devices = self.devices()?;
        if let Some(fault) = needs
            .iter()
            .find_map(|need| need.ptx_fault(self.driver, &self.status))
        {
            return Err(fault);
        }
        let mut reasons = Vec::new();
        for device in devices {
            match needs
                .iter()
                .find_map(|need| need.fault(device.architecture, self.status.ceiling()))
            {
                Some(fault) => reasons.push(format!(
                    "{} is not supported: {fault}",
                    one_line(&device.name)
                )),
                None => return Ok(device),
            }
        }
        reasons.dedup();
        Err(reasons.join("; "))
    }
}

/// Its file may be called `libcuda.so` or `libcuda.so.535.54`, so the SONAME tells.
fn held(driver: &Driver) -> Option<PathBuf> {
    let stem = driver.soname.split('.').next()?;
    images::loaded().into_iter().find(|path| {
        let name = file_name(path);
        let soname = || formats::native(path).ok()?.name;
        driver.is_called(&name)
            || name.starts_with(stem) && soname().is_some_and(|name| driver.is_called(&name))
    })
}

/// The library that the loader would take, or else one where drivers are installed. Never a stub.
fn installed(driver: &Driver, env: &Env) -> Option<PathBuf> {
    let host = Target::host();
    if host.format() == Format::Pe {
        return Some(env.system32()?.join(driver.dll)).filter(|path| formats::native(path).is_ok());
    }
    let of_loader = images::system_dirs(&|name| name == driver.soname);
    let dirs = driver_dirs(
        driver,
        env.peek("LD_LIBRARY_PATH"),
        &of_loader,
        Path::new("/"),
    );
    dirs.iter().map(|dir| dir.join(driver.soname)).find(|path| {
        let is_stub = disk::real(path).is_ok_and(|real| holds_stubs(parent(&real)));
        !is_stub
            && formats::native(path).is_ok_and(|binary| binary.architecture == host.architecture)
    })
}
