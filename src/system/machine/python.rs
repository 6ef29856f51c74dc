//! The Python on `PATH`.

use std::path::PathBuf;

use super::Machine;
use crate::system::disk;

impl Machine {
    /// The site-packages folders of the Python on `PATH`, in its own order.
    pub(crate) fn python_packages(&self) -> &[PathBuf] {
        self.python_packages.get_or_init(|| self.ask_python())
    }

    /// On Windows, `python3` may be the Store's stub, which gives no answer.
    fn ask_python(&self) -> Vec<PathBuf> {
        let answer = |name: &str| {
            // `sys` is built in, so no file in the current folder can stand in for it.
            let mut command = self.env.command(self.env.which(name)?.as_os_str());
            command
                .args(["-c", "import sys; print(*sys.path, sep='\\n')"])
                .env("PYTHONIOENCODING", "utf-8");
            self.ask(name, &mut command)
                .filter(|output| output.failure.is_none() && !output.stdout.is_empty())
        };
        let output = ["python3", "python"].into_iter().find_map(answer);
        let paths = output
            .iter()
            .flat_map(|output| output.stdout.lines())
            .map(PathBuf::from);
        paths
            .filter(|path| path.is_absolute() && disk::site_packages(path) == Some(path))
            .collect()
    }
}
