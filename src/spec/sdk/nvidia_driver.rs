//! The NVIDIA driver. Its "CUDA version" is the newest toolkit it can run, never an installed one.

use std::ffi::{CStr, c_int, c_uint};
use std::mem::transmute;

use super::{Device, Driver, DriverAnswer, DriverVersion, GpuArchitecture, Symbols, cuda};
use crate::spec::text::first_dotted;
use crate::spec::version::Version;

pub(super) static DRIVER: Driver = Driver {
    title: "NVIDIA driver",
    toolkit: "CUDA",
    soname: "libcuda.so.1",
    dll: "nvcuda.dll",
    family: &[
        "libnvidia-",
        "libnvcuvid.",
        "libnvoptix.",
        "libcudadebugger.",
        "libegl_nvidia.",
        "libglx_nvidia.",
        "libglesv2_nvidia.",
        "libvdpau_nvidia.",
        // On a Jetson.
        "libnvdla_",
        "libnvcudla.",
        "libnvos.",
        "libnvrm_",
        "libnvsci",
        // On Windows, and under WSL.
        "nvml.dll",
        "nvcuvid.dll",
        "nvencodeapi",
        "nvofapi",
        "nvapi64.",
        "nvoptix.dll",
        "libdxcore.",
    ],
    compilers: &[
        "libnvidia-gpucomp.so.",
        "libnvidia-ptxjitcompiler.so.1",
        "libnvidia-nvvm.so.4",
        "libnvidia-nvvm70.so.4",
    ],
    dll_numbers: cuda::dll_numbers,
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
    // 32.0.15.6094 is 560.94.
    from_resource: |stamp| {
        let digits = stamp.part(2) % 10 * 10_000 + stamp.part(3);
        Version::as_spelled(&format!("{}.{:02}", digits / 100, digits % 100))
            .filter(|driver| driver.part(0) >= 100)
    },
    ceiling,
    ask,
    devices,
    runtime_error,
    oldest_for: |toolkit| {
        let release = [toolkit.part(0), toolkit.part(1)];
        BRANCHES
            .iter()
            .find(|(_, brought)| *brought >= release)
            .map(|(branch, _)| *branch)
    },
    headers: &["cuda.h", "cudaGL.h", "cudaEGL.h", "cudaVDPAU.h"],
    functions_in,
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
    Version::as_spelled(first_dotted(word)?).filter(|version| version.has_minor())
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
        let get: unsafe extern "system" fn(*mut c_int) -> c_int = transmute(get);
        get(&mut number)
    };
    match status {
        STUB_LIBRARY => DriverAnswer::Stub,
        0 if number > 0 => DriverAnswer::Ceiling(cuda::decode(number as u64)),
        _ => DriverAnswer::Unknown,
    }
}

unsafe fn devices(symbols: Symbols) -> Result<Vec<Device>, String> {
    const NO_DEVICE: c_int = 100;
    const COMPUTE_MAJOR: c_int = 75;
    const COMPUTE_MINOR: c_int = 76;
    let find =
        |name: &CStr| symbols(name).ok_or(format!("has no function {}", name.to_string_lossy()));
    let check = |status: c_int| {
        let cause = match status {
            0 => return Ok(()),
            802 => "is waiting for one of its services; start nvidia-fabricmanager",
            803 => {
                "does not match its kernel module; if that is a `compat` copy, take its folder off the loader's path, and otherwise restart the machine"
            }
            804 => {
                "is a `compat` copy, which does not support this GPU; take its folder off the loader's path"
            }
            _ => "can't be started",
        };
        Err(format!("{cause} (error {status})"))
    };
    // SAFETY: these are the declarations of `cuda.h`, and the buffer is as long as the call is
    // told.
    unsafe {
        let init: extern "system" fn(c_uint) -> c_int = transmute(find(c"cuInit")?);
        match init(0) {
            NO_DEVICE => return Ok(Vec::new()),
            status => check(status)?,
        }
        let get_count: extern "system" fn(&mut c_int) -> c_int =
            transmute(find(c"cuDeviceGetCount")?);
        let mut count = 0;
        check(get_count(&mut count))?;
        let describe = |index: c_int| {
            let get: extern "system" fn(&mut c_int, c_int) -> c_int =
                transmute(find(c"cuDeviceGet")?);
            let get_name: extern "system" fn(*mut u8, c_int, c_int) -> c_int =
                transmute(find(c"cuDeviceGetName")?);
            let get_attribute: extern "system" fn(&mut c_int, c_int, c_int) -> c_int =
                transmute(find(c"cuDeviceGetAttribute")?);
            let (mut device, mut major, mut minor, mut name) = (0, 0, 0, [0; 256]);
            check(get(&mut device, index))?;
            check(get_name(name.as_mut_ptr(), name.len() as c_int - 1, device))?;
            check(get_attribute(&mut major, COMPUTE_MAJOR, device))?;
            check(get_attribute(&mut minor, COMPUTE_MINOR, device))?;
            let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
            Ok(Device {
                index: index as u32,
                name: name.to_string_lossy().into_owned(),
                architecture: GpuArchitecture(major.saturating_mul(10).saturating_add(minor) as u32),
            })
        };
        (0..count).map(describe).collect()
    }
}

unsafe fn runtime_error(symbols: Symbols) -> Option<i32> {
    // SAFETY: this is the declaration of `cuda_runtime_api.h`.
    let get_count: extern "system" fn(&mut c_int) -> c_int =
        unsafe { transmute(symbols(c"cudaGetDeviceCount")?) };
    Some(get_count(&mut 0)).filter(|status| *status != 0)
}

/// Every word like `cuInit`. One that a macro wraps also has a form for per-thread streams.
fn functions_in(header: &str) -> Vec<String> {
    // Only `cudaProfiler.h` declares these, and that comes in a package of its own.
    let profiler = ["cuProfilerInitialize", "cuProfilerStart", "cuProfilerStop"];
    let mut names = Vec::from(profiler.map(str::to_owned));
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    for (at, _) in header.match_indices("cu") {
        let (before, rest) = header.split_at(at);
        if before.ends_with(is_word) || !rest[2..].starts_with(|c: char| c.is_ascii_uppercase()) {
            continue;
        }
        let name = &rest[..rest.find(|c| !is_word(c)).unwrap_or(rest.len())];
        names.push(name.to_owned());
        for (wrapper, ending) in [("__CUDA_API_PTSZ(", "_ptsz"), ("__CUDA_API_PTDS(", "_ptds")] {
            if before.trim_end().ends_with(wrapper) {
                names.push(format!("{name}{ending}"));
            }
        }
    }
    names
}
