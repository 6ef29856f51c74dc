//! GPUs, and the code that libraries carry for them.

use std::fmt;
use std::str::FromStr;

use crate::spec::text::one_line;
use crate::spec::version::Version;

/// A GPU's compute capability: 89 is `sm_89`, of major 8 and minor 9.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GpuArchitecture(pub(crate) u32);

/// A GPU, as its driver lists it.
#[derive(Clone)]
pub(crate) struct Device {
    pub(crate) index: u32,
    pub(crate) name: String,
    pub(crate) architecture: GpuArchitecture,
}

/// One kind of device code in a library.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DeviceCode {
    pub(crate) form: CodeForm,
    pub(crate) architecture: GpuArchitecture,
    pub(crate) scope: CodeScope,
}

/// Whether device code is compiled.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CodeForm {
    /// Machine code, or SASS.
    Machine,
    /// PTX with this major and minor version of its instruction set. The driver compiles it.
    Ptx(u16, u16),
}

/// What the letter after an architecture says.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CodeScope {
    Plain,
    /// `sm_100f`: only for GPUs of that major, even as PTX.
    Family,
    /// `sm_90a`: only for that very architecture.
    Exact,
}

impl DeviceCode {
    /// Whether it runs on `gpu`. `ceiling` is the newest toolkit that the driver supports.
    pub(crate) fn serves(self, gpu: GpuArchitecture, ceiling: Option<&Version>) -> bool {
        let own = self.architecture;
        let fits = match (self.scope, self.form) {
            (CodeScope::Exact, _) => own == gpu,
            (CodeScope::Plain, CodeForm::Ptx(..)) => own <= gpu,
            _ => own <= gpu && own.0 / 10 == gpu.0 / 10,
        };
        match (self.form, ceiling) {
            (CodeForm::Ptx(major, minor), Some(ceiling)) => {
                fits && toolkit_of_ptx(major, minor) <= *ceiling
            }
            _ => fits,
        }
    }
}

/// The first toolkit that has this version of PTX. CUDA 12.5 and 12.6 share PTX 8.5.
fn toolkit_of_ptx(major: u16, minor: u16) -> Version {
    let skipped = u64::from(major == 8 && minor > 5);
    Version::of(&[u64::from(major) + 4, u64::from(minor) + skipped])
}

/// Takes `sm_89`, and what other tools write for it: `89`, `8.9`, `sm89` and `compute_89`.
impl FromStr for GpuArchitecture {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_ascii_lowercase();
        let number = lower.trim_start_matches("sm").trim_start_matches("compute");
        let number = number
            .trim_start_matches(['_', '-'])
            .trim_end_matches(['a', 'f']);
        let digits = match number.split_once('.') {
            Some((major, minor)) if minor.len() == 1 => format!("{major}{minor}"),
            _ => number.to_owned(),
        };
        match digits.parse() {
            Ok(number @ 20..=999) => Ok(GpuArchitecture(number)),
            _ => Err(format!(
                "`{}` is no GPU architecture; write sm_89 for compute capability 8.9",
                one_line(text)
            )),
        }
    }
}

impl fmt::Display for GpuArchitecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.0)
    }
}

impl fmt::Display for DeviceCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = match self.scope {
            CodeScope::Plain => "",
            CodeScope::Family => "f",
            CodeScope::Exact => "a",
        };
        write!(f, "{}{letter}", self.architecture)?;
        match self.form {
            CodeForm::Machine => Ok(()),
            CodeForm::Ptx(major, minor) => {
                write!(f, " (PTX of CUDA {})", toolkit_of_ptx(major, minor))
            }
        }
    }
}
