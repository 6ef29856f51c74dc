//! This machine's operating system and C library, read from its files.

use super::Machine;
use crate::formats::read_text;
use crate::spec::{Platform, Problem, ProblemKind, Sdk, Version, one_line};

/// A distribution or a C library.
#[derive(Clone, Debug)]
pub(crate) struct Component {
    pub(crate) name: String,
    pub(crate) version: Option<Version>,
}

/// The system that a machine runs.
#[derive(Clone, Debug)]
pub(crate) struct OperatingSystem {
    /// Rust's `target_os`.
    pub(crate) os: &'static str,
    pub(crate) distribution: Option<Component>,
    /// On Linux.
    pub(crate) libc: Option<Component>,
}

impl OperatingSystem {
    /// Warnings where the system is older than the makers of this release support.
    pub(crate) fn warnings_for(&self, sdk: &Sdk, version: &Version) -> Vec<Problem> {
        let mut warnings = Vec::new();
        for (platform, name) in [(Platform::Glibc, "glibc"), (Platform::Windows, "Windows")] {
            let floor = sdk
                .host_floors
                .iter()
                .find(|floor| floor.of == platform && *version >= Version::of(&floor.since));
            let (Some(floor), Some(has)) = (floor, self.version_of(platform)) else {
                continue;
            };
            let oldest = Version::of(floor.oldest);
            if *has < oldest {
                let text = format!(
                    "{} {version} supports {name} from {oldest} on, and this is {has}",
                    sdk.title
                );
                warnings.push(Problem::new(ProblemKind::Host, text));
            }
        }
        warnings
    }

    /// The version of `platform`, if this machine has that and it can be told. Of C libraries, only
    /// glibc has one.
    pub(crate) fn version_of(&self, platform: Platform) -> Option<&Version> {
        let component = match (platform, self.os) {
            (Platform::Glibc, "linux") => &self.libc,
            (Platform::MacOs, "macos") | (Platform::Windows, "windows") => &self.distribution,
            _ => return None,
        };
        component.as_ref()?.version.as_ref()
    }
}

impl Machine {
    /// Starts no process.
    pub(crate) fn operating_system(&self) -> OperatingSystem {
        let (distribution, libc) = match self.target.os {
            "macos" => (self.macos(), None),
            "windows" => (self.windows(), None),
            "linux" => (self.distribution(), Some(self.libc())),
            _ => (self.distribution(), None),
        };
        OperatingSystem {
            os: self.target.os,
            distribution,
            libc,
        }
    }

    /// The oldest macOS that a program is built for: the one that Cargo is told of, or else this one.
    pub(crate) fn oldest_macos(&self) -> Option<Version> {
        let named = self.env.get("MACOSX_DEPLOYMENT_TARGET");
        let named = named.and_then(|text| text.to_str()?.parse().ok());
        named.or_else(|| self.operating_system().version_of(Platform::MacOs).cloned())
    }

    fn macos(&self) -> Option<Component> {
        let list = read_text(&self.on_target("System/Library/CoreServices/SystemVersion.plist"))?;
        let (_, after) = list.split_once("<key>ProductVersion</key>")?;
        Some(Component {
            name: "macOS".to_owned(),
            version: Version::first_in(after),
        })
    }

    fn windows(&self) -> Option<Component> {
        let kernel = self.library(&self.env.system32()?, "kernel32.dll");
        let version = kernel.and_then(|file| Some(file.binary.stamp.as_ref()?.truncated(3)));
        Some(Component {
            name: "Windows".to_owned(),
            version,
        })
    }

    fn distribution(&self) -> Option<Component> {
        let files = [
            ("etc/os-release", ["NAME", "ID"], "VERSION_ID"),
            ("usr/lib/os-release", ["NAME", "ID"], "VERSION_ID"),
            ("etc/lsb-release", ["DISTRIB_ID"; 2], "DISTRIB_RELEASE"),
        ];
        files
            .into_iter()
            .find_map(|(file, name_keys, version_key)| {
                let text = read_text(&self.on_target(file))?;
                let name = name_keys.iter().find_map(|key| release_value(&text, key))?;
                let version =
                    release_value(&text, version_key).and_then(|text| Version::first_in(&text));
                Some(Component { name, version })
            })
    }

    fn libc(&self) -> Component {
        let Some(file) = self.in_default_dirs("libc.so.6") else {
            let name = if self.target.env == "musl" {
                "musl"
            } else {
                "glibc"
            };
            return Component {
                name: name.to_owned(),
                version: running_glibc(),
            };
        };
        // A release that adds no symbol defines no version, so the running library knows better.
        let running = if self.sysroot().is_none() {
            running_glibc()
        } else {
            None
        };
        let defined = file
            .binary
            .version_definitions
            .iter()
            .filter_map(|name| Version::first_in(name.strip_prefix("GLIBC_")?));
        Component {
            name: "glibc".to_owned(),
            version: running.or(defined.max()),
        }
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

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn running_glibc() -> Option<Version> {
    unsafe extern "C" {
        safe fn gnu_get_libc_version() -> *const std::ffi::c_char;
    }
    // SAFETY: it returns a static string.
    let text = unsafe { std::ffi::CStr::from_ptr(gnu_get_libc_version()) };
    text.to_str().ok()?.parse().ok()
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn running_glibc() -> Option<Version> {
    None
}
