//! The packages of a Python: the one on `PATH`, or the one that an extension is being built for.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::Machine;
use crate::system::disk;

const NAMES: [&str; 2] = ["python3", "python"];

impl Machine {
    /// The site-packages folders of the Python on `PATH`, in its own order. On Windows, `python3` may be
    /// the Store's stub, which gives no answer.
    pub(crate) fn python_packages(&self) -> &[PathBuf] {
        let ask = |name: &str| self.ask_python(name, self.env.which(name)?.as_os_str());
        self.python_packages
            .get_or_init(|| NAMES.into_iter().find_map(ask).unwrap_or_default())
    }

    pub(crate) fn has_python(&self) -> bool {
        NAMES.iter().any(|name| self.env.which(name).is_some())
    }

    /// The Python that maturin is building an extension for.
    pub(crate) fn extension_python(&self) -> Option<OsString> {
        if !self.env.in_build_script() {
            return None;
        }
        self.env.get("PYO3_BUILD_EXTENSION_MODULE")?;
        self.env.get("PYO3_PYTHON").or(Some("python3".into()))
    }

    /// The site-packages folders of that Python. pip gives it those of an isolated build through variables.
    pub(crate) fn extension_packages(&self) -> &[PathBuf] {
        let ask = || match self.extension_python() {
            Some(python) if self.is_native => self.ask_python("PYO3_PYTHON", &python),
            _ => None,
        };
        self.extension_packages
            .get_or_init(|| ask().unwrap_or_default())
    }

    fn ask_python(&self, title: &str, python: &OsStr) -> Option<Vec<PathBuf>> {
        // `sys` is built in, so no file in the current folder can stand in for it.
        let mut command = self.env.command(python);
        command
            .args(["-c", "import sys; print(*sys.path, sep='\\n')"])
            .env("PYTHONIOENCODING", "utf-8");
        let output = self
            .ask(title, &mut command)
            .filter(|output| output.failure.is_none() && !output.stdout.is_empty())?;
        let paths = output.stdout.lines().map(PathBuf::from);
        Some(
            paths
                .filter(|path| path.is_absolute() && disk::site_packages(path) == Some(path))
                .collect(),
        )
    }
}
