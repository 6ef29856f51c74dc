//! The NVIDIA driver. Its "CUDA version" is the newest toolkit it can run, never an installed one.

use std::ffi::c_int;

use super::{Driver, DriverAnswer, DriverVersion, Symbols, cuda};
use crate::text::first_dotted;
use crate::version::Version;

pub(super) static DRIVER: Driver = Driver {
    title: "NVIDIA driver",
    soname: "libcuda.so.1",
    dll: "nvcuda.dll",
    family: "libnvidia-",
    has_symbol: |name| {
        let after = name.strip_prefix("cu").or(name.strip_prefix("nvml"));
        after.is_some_and(|rest| rest.starts_with(char::is_uppercase))
    },
    // A toolkit's `compat` folder is left out: it works only with some GPUs.
    places: &[
        "/usr/lib/wsl/lib",
        "/run/opengl-driver/lib",
        "/usr/lib/aarch64-linux-gnu/tegra",
        "/usr/lib/aarch64-linux-gnu/nvidia",
        "/usr/local/nvidia/lib64",
    ],
    stub_dir: "stubs",
    report: "/proc/driver/nvidia/version",
    other_scale: "/etc/nv_tegra_release",
    tool: "nvidia-smi",
    from_tool,
    from_text,
    ceiling,
    ask,
};

/// The driver branch that came with each toolkit.
const BRANCHES: &[(u64, [u64; 2])] = &[
    (410, [10, 0]),
    (418, [10, 1]),
    (440, [10, 2]),
    (450, [11, 0]),
    (455, [11, 1]),
    (460, [11, 2]),
    (465, [11, 3]),
    (470, [11, 4]),
    (495, [11, 5]),
    (510, [11, 6]),
    (515, [11, 7]),
    (520, [11, 8]),
    (525, [12, 0]),
    (530, [12, 1]),
    (535, [12, 2]),
    (545, [12, 3]),
    (550, [12, 4]),
    (555, [12, 5]),
    (560, [12, 6]),
    (570, [12, 8]),
    (575, [12, 9]),
    (580, [13, 0]),
    (590, [13, 1]),
    (595, [13, 2]),
    (610, [13, 3]),
    (615, [13, 4]),
    (620, [13, 5]),
];

/// `None` past the table: such a driver is unknown, not too old.
fn ceiling(driver: &Version) -> Option<Version> {
    let branch = driver.part(0);
    let (newest, _) = BRANCHES.last()?;
    if branch >= newest + 5 {
        return None;
    }
    let (_, toolkit) = BRANCHES.iter().rfind(|(first, _)| *first <= branch)?;
    Some(Version::of(toolkit))
}

/// The version in `word`, if it has two numbers or more.
fn version_in(word: &str) -> Option<Version> {
    Version::as_spelled(first_dotted(word)?).filter(|version| version.release().len() >= 2)
}

/// The first dotted number that can be a driver's. WSL's `libcuda.so.1.1` has none.
fn from_text(text: &str) -> Option<Version> {
    let words = text.lines().next()?.split_whitespace();
    words
        .filter_map(version_in)
        .find(|version| version.part(0) >= 100)
}

/// Drivers from 610 on use the second label of each pair.
fn from_tool(output: &str) -> DriverVersion {
    let after = |labels: [&str; 2]| {
        let (_, rest) = labels.iter().find_map(|label| output.split_once(label))?;
        version_in(
            rest.trim_start_matches([':', ' '])
                .split_whitespace()
                .next()?,
        )
    };
    DriverVersion {
        version: after(["Driver Version", "KMD Version"]),
        ceiling: after(["CUDA Version", "CUDA UMD Version"]),
    }
}

unsafe fn ask(symbols: Symbols) -> DriverAnswer {
    const STUB_LIBRARY: c_int = 34;
    let Some(get) = symbols(c"cuDriverGetVersion") else {
        return DriverAnswer::Unknown;
    };
    let mut number = 0;
    // SAFETY: this is the declaration of `cuda.h`; the call is allowed before `cuInit`.
    let status = unsafe {
        let get: unsafe extern "system" fn(*mut c_int) -> c_int = std::mem::transmute(get);
        get(&mut number)
    };
    match status {
        STUB_LIBRARY => DriverAnswer::Stub,
        0 if number > 0 => DriverAnswer::Ceiling(Version::of(&cuda::decode(number as u64))),
        _ => DriverAnswer::Unknown,
    }
}
