//! The machine that the program runs on.

use std::path::Path;

use crate::inspect::read_text;
use crate::resolve::against_driver;
use crate::search::Search;
use crate::search::driver::Installed;
use crate::text::{first_numbers, one_line};
use crate::{Library, Problem, ProblemKind, Version, sdk};

/// This machine: its system, C library, compiler and GPU driver. See [`Finder::host`](crate::Finder::host).
///
/// ```no_run
/// let host = mlfind::Finder::new().host()?;
/// for warning in host.check(&mlfind::find("cuda")?) {
///     eprintln!("warning: {warning}");
/// }
/// # Ok::<(), mlfind::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Host {
    os: &'static str,
    distribution: Option<(String, Option<Version>)>,
    libc: Option<(&'static str, Option<Version>)>,
    compiler: Option<String>,
    driver: Option<Installed>,
}

impl Host {
    pub(crate) fn of(host: &Search, target: &Search) -> Host {
        let compiler =
            target
                .compiler()
                .identity
                .as_ref()
                .map(|(name, banner)| match banner.as_str() {
                    "" => name.clone(),
                    _ => format!("{name} ({banner})"),
                });
        let driver = sdk::ALL
            .iter()
            .find_map(|sdk| host.driver(sdk.driver?, true));
        Host {
            compiler,
            driver,
            ..Host::system(host)
        }
    }

    /// What can be had without starting a process.
    pub(crate) fn system(host: &Search) -> Host {
        Host {
            os: host.target.os,
            distribution: distribution(host),
            libc: libc(host),
            compiler: None,
            driver: None,
        }
    }

    /// Rust's `target_os`: `linux`, `windows`, `macos`.
    pub fn os(&self) -> &str {
        self.os
    }

    /// `Debian GNU/Linux`, `macOS`, `Windows`.
    pub fn distribution(&self) -> Option<&str> {
        self.distribution.as_ref().map(|(name, _)| name.as_str())
    }

    /// The distribution's version. A rolling one has none.
    pub fn distribution_version(&self) -> Option<&Version> {
        self.distribution.as_ref()?.1.as_ref()
    }

    /// `glibc` or `musl`, on Linux.
    pub fn libc(&self) -> Option<&str> {
        self.libc.as_ref().map(|(name, _)| *name)
    }

    /// The version of glibc.
    pub fn libc_version(&self) -> Option<&Version> {
        self.libc.as_ref()?.1.as_ref()
    }

    /// The target's C compiler, for people. Always `None` without the feature `link`.
    pub fn compiler(&self) -> Option<&str> {
        self.compiler.as_deref()
    }

    /// Whether the NVIDIA driver is installed, whether or not its version could be read.
    pub fn has_driver(&self) -> bool {
        self.driver.is_some()
    }

    /// The NVIDIA driver's version.
    pub fn driver_version(&self) -> Option<&Version> {
        self.driver.as_ref()?.version.as_ref()
    }

    /// The newest CUDA that the driver supports in full. It says nothing of what is installed.
    pub fn driver_ceiling(&self) -> Option<&Version> {
        self.driver.as_ref()?.ceiling.as_ref()
    }

    /// Warnings where this machine is below what the library's makers support, or its driver is.
    pub fn check(&self, library: &Library) -> Vec<Problem> {
        let is_for_here = library
            .place
            .as_ref()
            .is_some_and(|(choice, _)| choice.target.is_native());
        library
            .version()
            .filter(|_| is_for_here)
            .map_or_else(Vec::new, |version| self.warnings(library.sdk, version))
    }

    pub(crate) fn warnings(&self, sdk: &sdk::Sdk, version: &Version) -> Vec<Problem> {
        let mut warnings = Vec::new();
        let own = [
            self.libc().zip(self.libc_version()),
            self.distribution().zip(self.distribution_version()),
        ];
        for (name, has) in own.into_iter().flatten() {
            let mut floors = sdk.host_floors.iter().filter(|floor| floor.of == name);
            let oldest = floors
                .find(|floor| *version >= Version::of(&floor.since))
                .map(|floor| Version::of(floor.oldest));
            if let Some(oldest) = oldest.filter(|oldest| has < oldest) {
                let text = format!(
                    "{} {version} supports {name} from {oldest} on, and this is {has}",
                    sdk.title
                );
                warnings.push(Problem::new(ProblemKind::Host, text));
            }
        }
        let driver = sdk.driver.zip(self.driver.as_ref());
        warnings.extend(
            driver.and_then(|(driver, has)| Some(against_driver(sdk, version, driver, has)?.0)),
        );
        warnings
    }
}

/// A value of `os-release` or `lsb-release`.
pub(crate) fn release_value(text: &str, key: &str) -> Option<String> {
    let value = text.lines().rev().find_map(|line| {
        line.trim()
            .strip_prefix(key)?
            .trim_start()
            .strip_prefix('=')
    })?;
    Some(one_line(value.trim().trim_matches(['"', '\'']))).filter(|value| !value.is_empty())
}

fn distribution(host: &Search) -> Option<(String, Option<Version>)> {
    let version = |text: &str| first_numbers(text).map(|numbers| Version::of(&numbers));
    match host.target.os {
        "macos" => {
            let list =
                read_text(&host.on_target("System/Library/CoreServices/SystemVersion.plist"))?;
            Some((
                "macOS".to_owned(),
                version(list.split_once("<key>ProductVersion</key>")?.1),
            ))
        }
        "windows" => {
            let kernel = host.library(
                &Path::new(&host.env.peek("SystemRoot")?).join("System32"),
                "kernel32.dll",
            );
            Some((
                "Windows".to_owned(),
                kernel.and_then(|file| file.binary.stamp.get(..3).map(Version::of)),
            ))
        }
        _ => {
            let files = [
                ("etc/os-release", ["NAME", "ID"], "VERSION_ID"),
                ("usr/lib/os-release", ["NAME", "ID"], "VERSION_ID"),
                ("etc/lsb-release", ["DISTRIB_ID"; 2], "DISTRIB_RELEASE"),
            ];
            files.into_iter().find_map(|(file, names, number)| {
                let text = read_text(&host.on_target(file))?;
                let name = names.iter().find_map(|key| release_value(&text, key))?;
                Some((
                    name,
                    release_value(&text, number).and_then(|text| version(&text)),
                ))
            })
        }
    }
}

fn libc(host: &Search) -> Option<(&'static str, Option<Version>)> {
    if host.target.os != "linux" {
        return None;
    }
    let Some(file) = host
        .default_dirs()
        .iter()
        .find_map(|dir| host.library(dir, "libc.so.6"))
    else {
        return Some((
            if host.target.env == "musl" {
                "musl"
            } else {
                "glibc"
            },
            running_glibc(),
        ));
    };
    // A release that adds no symbol defines no version, so the running library knows better.
    let defined = file
        .binary
        .defines
        .iter()
        .filter_map(|name| first_numbers(name.strip_prefix("GLIBC_")?))
        .max();
    let running = running_glibc().filter(|_| host.sysroot().is_none());
    Some((
        "glibc",
        running.or(defined.map(|numbers| Version::of(&numbers))),
    ))
}

fn running_glibc() -> Option<Version> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            safe fn gnu_get_libc_version() -> *const std::ffi::c_char;
        }
        // SAFETY: it returns a static string.
        unsafe { std::ffi::CStr::from_ptr(gnu_get_libc_version()) }
            .to_str()
            .ok()?
            .parse()
            .ok()
    }
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    None
}
