//! What a build script says for any target, without that target's toolchain.

use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::{Consumer, Tree, command, run};

/// A program that calls `link_all` on its arguments.
fn script() -> &'static PathBuf {
    static SCRIPT: OnceLock<PathBuf> = OnceLock::new();
    SCRIPT.get_or_init(|| {
        let main = "let all: Vec<String> = std::env::args().skip(1).collect();
            mlfind::link_all(&all.iter().map(String::as_str).collect::<Vec<_>>());";
        let tree = Tree::new();
        let consumer = Consumer::new(&tree, "script", "", main).at_run_time("link");
        consumer.build().ok();
        consumer.program()
    })
}

impl Tree {
    /// The directives of a build whose profile folder is `target/debug`.
    pub(crate) fn directives(&self, target: &str, requirement: &str, settings: &[&str]) -> String {
        let out_dir = self.dir("target/debug/build/package-0/out").at("target/debug/build/package-0/out");
        let mut script = command(script());
        script.envs(self.machine(settings)).env("OUT_DIR", out_dir).env("OPT_LEVEL", "0").env("DEBUG", "false");
        run(script.env("TARGET", target).env("HOST", mlfind::Finder::new().triple().unwrap()).arg(requirement)).ok()
    }

    /// The file that the linker is given for the one library that `directives` name.
    pub(crate) fn linked(&self, directives: &str) -> PathBuf {
        let name = directives.lines().find_map(|line| line.strip_prefix("cargo:rustc-link-lib=dylib="));
        let name = name.unwrap_or_else(|| panic!("{directives}"));
        let files = fs::read_dir(self.at("target/debug/build/package-0/out/mlfind/link")).unwrap();
        let mut files = files.map(|entry| entry.unwrap().path());
        files.find(|path| path.to_str().unwrap().contains(name)).unwrap().canonicalize().unwrap()
    }
}
