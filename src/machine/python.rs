//! The Python on `PATH`.

use std::path::PathBuf;

use super::{Machine, disk};

impl Machine {
    /// The site-packages folders of the Python on `PATH`, in its own order.
    pub(crate) fn python_packages(&self) -> &[PathBuf] {
        self.python_packages.get_or_init(|| self.ask_python())
    }

    fn ask_python(&self) -> Vec<PathBuf> {
        let Some(python) = self
            .env
            .which("python3")
            .or_else(|| self.env.which("python"))
        else {
            return Vec::new();
        };
        // `sys` is built in, so no file in the current folder can stand in for it.
        let mut command = self.env.command(python.as_os_str());
        command
            .args(["-c", "import sys; print(*sys.path, sep='\\n')"])
            .env("PYTHONIOENCODING", "utf-8");
        let Some(output) = self.ask("python3", &mut command) else {
            return Vec::new();
        };
        let paths = output.stdout.lines().map(PathBuf::from);
        paths
            .filter(|path| path.is_absolute() && disk::strip(path, "*-packages").is_some())
            .collect()
    }
}
