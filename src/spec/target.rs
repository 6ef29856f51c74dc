//! The machine that a program is built for. Every decision follows it, never the host's `cfg!`.

use std::env::consts;
use std::fmt;

use super::error::Error;
use super::text::{one_line, starts_with_any};
use super::version::Version;

/// Whether the ELF library `name` is a part of the C library. Those come from the system, whatever
/// lies around.
pub(crate) fn is_in_c_library(name: &str) -> bool {
    let starts = [
        "libc.so",
        "libc.musl",
        "libm.so",
        "libdl.so",
        "libpthread.so",
        "librt.so",
        "libutil.so",
        "libxnet.so",
        "libresolv.so",
        "libmvec.so",
        "libanl.so",
        "ld-linux",
        "ld-musl",
        "ld64.so",
    ];
    starts_with_any(name, &starts)
}

/// The forms that a library comes in.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Shared,
    Archive,
    /// A Windows import library, which stands for a DLL when a program is linked.
    Import,
}

/// A system's file format for binaries.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Format {
    #[default]
    Elf,
    Pe,
    MachO,
}

/// What a binary must agree with a target on.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Architecture {
    pub(crate) format: Format,
    /// Rust's `target_arch`.
    pub(crate) cpu: &'static str,
    pub(crate) bits: u8,
    pub(crate) big_endian: bool,
}

/// A Rust target triple, taken apart.
#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) triple: String,
    /// How a variable that is scoped to it ends: with the triple as it is, and as a shell can
    /// spell it.
    pub(crate) suffixes: [String; 2],
    pub(crate) architecture: Architecture,
    /// Rust's `target_os` and `target_env`.
    pub(crate) os: &'static str,
    pub(crate) env: &'static str,
    /// The oldest glibc that the program is for, as in zig's `x86_64-unknown-linux-gnu.2.28`.
    pub(crate) glibc: Option<Version>,
}

pub(crate) const UNKNOWN: &str = "unknown";

/// As a `.tbd` file spells it.
pub(crate) const IOS_SIMULATOR: &str = "ios-simulator";

/// How a triple starts, its `target_arch`, its word size and whether it is big-endian.
const CPUS: &[(&str, &str, u8, bool)] = &[
    ("x86_64", "x86_64", 64, false),
    ("x86", "x86", 32, false),
    ("i386", "x86", 32, false),
    ("i586", "x86", 32, false),
    ("i686", "x86", 32, false),
    ("aarch64_be", "aarch64", 64, true),
    ("aarch64", "aarch64", 64, false),
    // Its programs load the DLLs of x86-64, and none of aarch64.
    ("arm64ec", "x86_64", 64, false),
    ("arm64", "aarch64", 64, false),
    ("armeb", "arm", 32, true),
    ("arm", "arm", 32, false),
    ("thumb", "arm", 32, false),
    ("riscv64", "riscv64", 64, false),
    ("riscv32", "riscv32", 32, false),
    ("powerpc64le", "powerpc64", 64, false),
    ("powerpc64", "powerpc64", 64, true),
    ("powerpc", "powerpc", 32, true),
    ("s390x", "s390x", 64, true),
    ("loongarch64", "loongarch64", 64, false),
    ("wasm32", "wasm32", 32, false),
    ("wasm64", "wasm64", 64, false),
];

/// A word of a triple and the `target_os` that it means. Android's triples also say `linux`.
const SYSTEMS: &[(&str, &str)] = &[
    ("android", "android"),
    ("linux", "linux"),
    ("windows", "windows"),
    ("darwin", "macos"),
    ("macos", "macos"),
    ("ios", "ios"),
    ("freebsd", "freebsd"),
    ("netbsd", "netbsd"),
    ("openbsd", "openbsd"),
    ("nto", "nto"),
    ("emscripten", "emscripten"),
    ("wasi", "wasi"),
    ("none", "none"),
];

/// The glibc in a triple of zig's, or in the name of the linker that `cargo zigbuild` makes for it:
/// `zigcc-x86_64-unknown-linux-gnu.2.28-1a2b.sh`.
pub(crate) fn glibc_in(text: &str) -> Option<Version> {
    let (_, version) = text.split_once("-linux-gnu")?.1.split_once('.')?;
    let version = version.split('-').next()?.trim_end_matches(".sh");
    Version::dotted(version).filter(Version::has_minor)
}

impl Target {
    /// Reads any triple; what it doesn't recognize is `unknown`, and no library fits that.
    pub(crate) fn of(triple: &str) -> Target {
        let glibc = glibc_in(triple);
        let triple = match (&glibc, triple.split_once('.')) {
            (Some(_), Some((plain, _))) => plain,
            _ => triple,
        };
        let has = |word: &str| triple.split('-').skip(1).any(|part| part.starts_with(word));
        let (_, arch, bits, big_endian) = CPUS
            .iter()
            .copied()
            .find(|cpu| triple.starts_with(cpu.0))
            .unwrap_or(("", UNKNOWN, 64, false));
        let os = SYSTEMS
            .iter()
            .find(|(word, _)| has(word))
            .map_or(UNKNOWN, |(_, os)| os);
        let env = ["gnu", "musl", "msvc", "ohos", "uclibc"]
            .into_iter()
            .find(|env| has(env))
            .unwrap_or("");
        let format = match os {
            "windows" => Format::Pe,
            _ if has("apple") => Format::MachO,
            _ => Format::Elf,
        };
        let bits = if triple.ends_with("x32") || triple.ends_with("ilp32") {
            32
        } else {
            bits
        };
        let suffixes = [
            format!("_{triple}"),
            format!("_{}", triple.replace(['-', '.'], "_")),
        ];
        Target {
            triple: triple.to_owned(),
            suffixes,
            architecture: Architecture {
                format,
                cpu: arch,
                bits,
                big_endian,
            },
            os,
            env,
            glibc,
        }
    }

    /// Reads a triple that a person typed.
    pub(crate) fn parse(text: &str) -> Result<Target, Error> {
        let target = Target::of(&text.trim().to_ascii_lowercase());
        let plain = target
            .triple
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let arch = target.architecture.cpu;
        let is_bad_suffix = target.os == "linux" && target.triple.contains('.');
        if plain
            && !is_bad_suffix
            && arch != UNKNOWN
            && (target.os != UNKNOWN || arch.starts_with("wasm"))
        {
            return Ok(target);
        }
        Err(Error::invalid(format!(
            "`{}` is not a target that mlfind knows; write a Rust triple, such as \
             aarch64-unknown-linux-gnu, or with its oldest glibc, aarch64-unknown-linux-gnu.2.28",
            one_line(text)
        )))
    }

    /// The machine that this code runs on.
    pub(crate) fn host() -> Target {
        let arch = match consts::ARCH {
            "x86" => "i686",
            "arm" => "armv7",
            "riscv64" => "riscv64gc",
            "powerpc64" if cfg!(target_endian = "little") => "powerpc64le",
            arch => arch,
        };
        let env = if cfg!(target_env = "musl") {
            "musl"
        } else if cfg!(target_env = "msvc") {
            "msvc"
        } else {
            "gnu"
        };
        let abi = if cfg!(target_abi = "eabihf") {
            "eabihf"
        } else if cfg!(target_abi = "eabi") {
            "eabi"
        } else {
            ""
        };
        Target::of(&match consts::OS {
            "linux" => format!("{arch}-unknown-linux-{env}{abi}"),
            "android" => format!("{arch}-linux-android{abi}"),
            "windows" => format!("{arch}-pc-windows-{env}"),
            "macos" => format!("{arch}-apple-darwin"),
            "ios" => format!("{arch}-apple-ios"),
            os => format!("{arch}-unknown-{os}"),
        })
    }

    pub(crate) fn format(&self) -> Format {
        self.architecture.format
    }

    /// Whether this machine's libraries are the target's. Windows has one ABI for C.
    pub(crate) fn is_native(&self) -> bool {
        let host = Target::host();
        self.architecture == host.architecture
            && self.os == host.os
            && (self.env == host.env || self.os == "windows")
    }

    /// The plainest file name that the library `stem` has here.
    pub(crate) fn library_name(&self, stem: &str, kind: Kind) -> String {
        match (kind, self.format()) {
            (Kind::Shared, Format::Elf) => format!("lib{stem}.so"),
            (Kind::Shared, Format::MachO) => format!("lib{stem}.dylib"),
            (Kind::Shared, Format::Pe) => format!("{stem}.dll"),
            (Kind::Archive, _) if self.env != "msvc" => format!("lib{stem}.a"),
            (Kind::Archive | Kind::Import, _) => format!("{stem}.lib"),
        }
    }

    /// Whether mlfind can write the jump table for the extra `lazy`.
    pub(crate) fn has_jump_table(&self) -> bool {
        let Architecture {
            cpu,
            bits,
            big_endian,
            ..
        } = self.architecture;
        let is_plain_64_bit = bits == 64 && !big_endian && !self.triple.starts_with("arm64ec");
        is_plain_64_bit
            && matches!(cpu, "x86_64" | "aarch64")
            && matches!(self.os, "linux" | "windows")
    }

    /// Its system, where a simulator counts as a system of its own.
    pub(crate) fn platform(&self) -> &'static str {
        let is_simulator = self.triple.ends_with("-sim") || self.architecture.cpu == "x86_64";
        if self.os == "ios" && is_simulator {
            IOS_SIMULATOR
        } else {
            self.os
        }
    }

    pub(crate) fn has_hard_float(&self) -> bool {
        self.triple.ends_with("hf")
    }

    /// Debian's name for the target's folders: `x86_64-linux-gnu`.
    pub(crate) fn multiarch(&self) -> String {
        let cpu = match self.architecture.cpu {
            "x86" => "i386",
            "powerpc64" if !self.architecture.big_endian => "powerpc64le",
            arch => arch,
        };
        format!(
            "{cpu}-linux-{}",
            self.triple.rsplit('-').next().unwrap_or_default()
        )
    }

    /// The value of a requirement's marker. The last three are spelled as Python spells them.
    pub(crate) fn marker(&self, key: &str) -> String {
        let value = match (key, self.os, self.architecture.cpu) {
            ("target_arch", _, UNKNOWN) => self.triple.split('-').next().unwrap_or_default(),
            ("target_arch", _, arch) => arch,
            ("target_env", ..) => self.env,
            ("sys_platform", "windows", _) => "win32",
            ("sys_platform" | "platform_system", "macos", _) => "darwin",
            ("platform_machine", "windows", "x86_64") => "amd64",
            ("platform_machine", "windows" | "macos" | "ios", "aarch64") => "arm64",
            ("platform_machine", "linux" | "android", "x86") => "i686",
            ("platform_machine", _, "arm") if self.triple.contains("v7") => "armv7l",
            ("platform_machine", _, "powerpc64") if !self.architecture.big_endian => "ppc64le",
            ("platform_machine", _, arch) => arch,
            (_, os, _) => os,
        };
        value.to_owned()
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format = match self.format {
            Format::Elf => "ELF",
            Format::Pe => "Windows PE",
            Format::MachO => "Apple Mach-O",
        };
        let order = if self.big_endian { "big-endian " } else { "" };
        write!(f, "{} ({}-bit {order}{format})", self.cpu, self.bits)
    }
}
