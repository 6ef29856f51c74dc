//! GPUs, and the code that libraries carry for them.

use std::fmt;
use std::str::FromStr;

use crate::spec::text::one_line;
use crate::spec::version::{Version, VersionReq};

/// A GPU's compute capability: 89 is `sm_89`, of major 8 and minor 9.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GpuArchitecture(pub(crate) u32);

/// A GPU, as its driver lists it.
#[derive(Clone, Debug)]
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

/// The GPUs that an SDK supports, from one release on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct GpuRange {
    pub(crate) since: [u64; 2],
    pub(crate) oldest: GpuArchitecture,
    pub(crate) newest: GpuArchitecture,
    /// One in between that came out later, or 0.
    pub(crate) except: GpuArchitecture,
}

impl GpuRange {
    /// For `newest`, where no later GPU is known to be refused.
    pub(crate) const OPEN: u32 = 999;

    pub(crate) const fn new(since: [u64; 2], oldest: u32, newest: u32, except: u32) -> GpuRange {
        GpuRange {
            since,
            oldest: GpuArchitecture(oldest),
            newest: GpuArchitecture(newest),
            except: GpuArchitecture(except),
        }
    }

    /// The row of `table` for this version.
    pub(crate) fn of(table: &[GpuRange], version: &Version) -> Option<GpuRange> {
        table
            .iter()
            .rfind(|range| range.since <= [version.part(0), version.part(1)])
            .copied()
    }

    pub(crate) fn has(self, gpu: GpuArchitecture) -> bool {
        (self.oldest..=self.newest).contains(&gpu) && gpu != self.except
    }

    /// The releases in `table` that support `gpu`.
    pub(crate) fn releases_for(table: &[GpuRange], gpu: GpuArchitecture) -> VersionReq {
        let Some(first) = table.iter().position(|range| range.has(gpu)) else {
            return VersionReq::default();
        };
        match table[first..].iter().find(|range| !range.has(gpu)) {
            Some(end) => VersionReq::between(&table[first].since, &end.since),
            None => VersionReq::at_least(&table[first].since),
        }
    }
}

impl GpuArchitecture {
    /// Jetson Thor was 101 until CUDA 13 made it 110.
    fn renumbered(self) -> GpuArchitecture {
        if self.0 == 101 {
            GpuArchitecture(110)
        } else {
            self
        }
    }

    fn is_jetson(self) -> bool {
        [32, 53, 62, 72, 87].contains(&self.0)
    }
}

impl DeviceCode {
    /// Whether it runs on `gpu`. `toolkit` is the release that compiled it, and `ceiling` the newest
    /// that the driver supports.
    pub(crate) fn serves(
        self,
        gpu: GpuArchitecture,
        toolkit: Option<&Version>,
        ceiling: Option<&Version>,
    ) -> bool {
        let (built, gpu) = (self.architecture.renumbered(), gpu.renumbered());
        // A Jetson takes only its own machine code, but for Orin from CUDA 13.2 on.
        let is_like_others =
            gpu.0 == 87 && toolkit.is_some_and(|toolkit| *toolkit >= Version::of(&[13, 2]));
        let fits = match (self.scope, self.form) {
            (CodeScope::Exact, _) => built == gpu,
            (CodeScope::Plain, CodeForm::Ptx(..)) => built <= gpu,
            _ if built.is_jetson() || gpu.is_jetson() && !is_like_others => built == gpu,
            _ => built <= gpu && built.0 / 10 == gpu.0 / 10,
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
