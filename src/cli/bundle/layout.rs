//! Where in a bundle's folder the program and the libraries go.

use std::path::{Component, Path, PathBuf};

/// Both folders are relative to the bundle's, and have no `.` or `..`.
#[derive(Clone, Default)]
pub(in crate::cli) struct Layout {
    pub(in crate::cli) bin: PathBuf,
    pub(in crate::cli) lib: PathBuf,
}

impl Layout {
    /// Reads the value of `--bin-dir` or `--lib-dir`.
    pub(in crate::cli) fn folder(text: &str) -> Result<PathBuf, String> {
        if text.contains([':', '$', '\\']) && !cfg!(windows) || text.contains(char::is_control) {
            return Err(
                "a run path can't name a folder that has `:`, `$`, `\\` or a control character"
                    .to_owned(),
            );
        }
        let mut folder = PathBuf::new();
        for part in Path::new(text).components() {
            match part {
                Component::Normal(name) => folder.push(name),
                Component::CurDir => {}
                Component::ParentDir if folder.pop() => {}
                _ => return Err("it must be relative to the bundle's folder and stay inside it, as usr/lib/app does".to_owned()),
            }
        }
        Ok(folder)
    }

    /// The folder of the bills and the licences. A Mac app can't be signed with text among its code.
    pub(super) fn texts(&self) -> PathBuf {
        if self.lib.ends_with("Contents/Frameworks") {
            self.lib.with_file_name("Resources")
        } else {
            self.lib.clone()
        }
    }

    /// How the program names the libraries' folder, where `origin` stands for its own.
    pub(super) fn lib_from(&self, origin: &str) -> String {
        match relative(&self.bin, &self.lib).as_str() {
            "" => origin.to_owned(),
            path => format!("{origin}/{path}"),
        }
    }
}

/// The way from the folder `from` to `to`, with `/` between names.
pub(super) fn relative(from: &Path, to: &Path) -> String {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let up = from.iter().skip(shared).map(|_| "..".into());
    let names = Vec::from_iter(up.chain(to.iter().skip(shared).map(|name| name.to_string_lossy())));
    names.join("/")
}
